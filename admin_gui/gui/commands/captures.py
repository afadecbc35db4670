"""The command that looks into a capture of the replicator's messages."""

from __future__ import annotations

from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.authoring import shown_settings
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.sdk.inspection import Capture


@command("I&nspect a Capture", when=[conditions.is_readable], icon="search")
def inspect(context: CommandContext) -> None:
    """Opens the tab Inspect, with the file and the definitions of the selected source."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.inspect.page import InspectPage

    folder = context.folder
    capture = _capture_of_selection(context)
    environment = context.workspace.environments[folder]
    page = context.tabs.show_page(InspectPage, folder, lambda: InspectPage(environment, folder))
    if capture:
        page.form.show_capture(capture)


def _capture_of_selection(context: CommandContext) -> Capture | None:
    if not conditions.is_entry(context) or conditions.is_target(context):
        return None
    name = context.entry.name
    settings = shown_settings(context)
    return context.call(
        context.folder,
        f"Reading the settings of {name}",
        lambda service: service.trials.capture_of(name, settings),
    )
