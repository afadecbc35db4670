"""Commands that compare, and look back."""

from __future__ import annotations

from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.compare_page import ComparePage
from admin_gui.gui.pages.history_page import HistoryPage


def compare(bench: CommandContext) -> None:
    bench.tabs.show_page(
        ComparePage, bench.folder, lambda: ComparePage(bench.workspace, bench.folder)
    )


def history(bench: CommandContext) -> None:
    name = bench.node.name if bench.node.kind == "entry" else ""
    bench.tabs.show_page(
        HistoryPage, bench.folder, lambda: HistoryPage(bench, bench.folder)
    ).narrow_to(name)
