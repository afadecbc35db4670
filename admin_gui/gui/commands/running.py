"""Commands that start things."""

from __future__ import annotations

from admin_gui.gui.bench import Bench


def check(bench: Bench) -> None:
    folder = bench.setup.folder
    if bench.tabs.settle(bench.tabs.pages(folder), "the Check, which uses what is saved", "Check Without Saving"):
        bench.show_view("Startup")
        bench.activity.check(folder)
