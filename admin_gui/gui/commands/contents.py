"""The command that opens a target's page Contents, which runs the commands in `target_data`."""

from __future__ import annotations

from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext


@command(
    "Contents",
    when=[conditions.is_target],
    key="Ctrl+I",
    icon="contents",
    tip="See what it holds, and whether that is right",
)
def show_contents(context: CommandContext) -> None:
    """Opens the tab that shows what the selected target holds."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.contents.contents_page import ContentsPage

    folder = context.folder
    name = context.entry.name
    context.tabs.show_page(ContentsPage, folder, lambda: ContentsPage(context, folder, name), name)
