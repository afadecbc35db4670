"""Commands that compare, and look back."""

from __future__ import annotations

from admin_gui.gui.bench import Bench
from admin_gui.gui.compare_page import ComparePage
from admin_gui.gui.history_page import HistoryPage


def compare(bench: Bench) -> None:
    bench.tabs.show_page(ComparePage, bench.folder, lambda: ComparePage(bench.workspace, bench.folder))


def history(bench: Bench) -> None:
    name = bench.node.name if bench.node.kind == "entry" else ""
    bench.tabs.show_page(HistoryPage, bench.folder, lambda: HistoryPage(bench, bench.folder)).narrow_to(name)
