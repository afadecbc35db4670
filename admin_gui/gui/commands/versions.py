"""Commands that compare, and look back."""

from __future__ import annotations

from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext


@command("Compar&e", when=[conditions.is_readable], icon="compare")
def compare(context: CommandContext) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.compare_page import ComparePage

    context.tabs.show_page(
        ComparePage, context.folder, lambda: ComparePage(context.workspace, context.folder)
    )


@command("&History", when=[conditions.is_readable], key="Ctrl+Shift+H", icon="history")
def history(context: CommandContext) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.history_page import HistoryPage

    name = context.node.name if context.node.kind == NodeKind.ENTRY else ""
    context.tabs.show_page(
        HistoryPage, context.folder, lambda: HistoryPage(context, context.folder)
    ).narrow_to(name)
