"""Commands that compare, and look back."""

from __future__ import annotations

from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext


@command("Compar&e", when=[conditions.is_readable], icon="compare")
def compare(context: CommandContext) -> None:
    """Opens the tab that compares the selected environment with another, or with its past."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.compare_page import ComparePage

    folder = context.folder
    context.tabs.show_page(ComparePage, folder, lambda: ComparePage(context, folder))


@command("&History", when=[conditions.is_readable], key="Ctrl+Shift+H", icon="history")
def history(context: CommandContext) -> None:
    """Opens the history of the selected source or target, or of its whole environment."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.history_page import HistoryPage

    node = context.node
    page = context.tabs.show_page(
        HistoryPage, node.folder, lambda: HistoryPage(context, node.folder)
    )
    page.narrow_to(node.name if node.kind == NodeKind.ENTRY else "")
