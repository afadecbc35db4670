"""The command that shows an environment's kept records."""

from __future__ import annotations

from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext


@command("&Kept Records", when=[conditions.is_readable], icon="records")
def show_kept_records(context: CommandContext) -> None:
    """Opens the tab that lists the files of which the adapter keeps records."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.kept_records_page import KeptRecordsPage

    folder = context.folder
    context.tabs.show_page(KeptRecordsPage, folder, lambda: KeptRecordsPage(context, folder))
