"""The command that opens the table of all environments."""

from __future__ import annotations

from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.page import NO_ENVIRONMENT


@command(
    "&All Environments",
    key="Ctrl+Shift+A",
    icon="contents",
    tip="See which environments need you, and why",
)
def show_all_environments(context: CommandContext) -> None:
    """Opens the tab that lists every environment, the worst first."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.all_environments_page import AllEnvironmentsPage

    context.tabs.show_page(
        AllEnvironmentsPage, NO_ENVIRONMENT, lambda: AllEnvironmentsPage(context)
    )
