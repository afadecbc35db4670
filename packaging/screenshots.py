"""Renews the screenshots in docs/images from the real window.

With no screen: xvfb-run -a make screenshots
"""

import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QWidget

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.start import open_window
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands import editing, running, target_data
from admin_gui.gui.dialogs.preferences import Preferences
from admin_gui.gui.dialogs.promote_dialog import PromoteDialog
from admin_gui.gui.theme import appearance
from admin_gui.gui.window.main_window import MainWindow
from admin_gui.model.status import WorkerState

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def wait(condition: Callable[[], object], seconds: float = 0.5) -> None:
    """Lets the window work until the condition has held for so long."""
    since = time.monotonic()
    deadline = since + 90
    while time.monotonic() - since < seconds:
        QApplication.processEvents()
        time.sleep(0.005)
        if not condition():
            since = time.monotonic()
        if time.monotonic() > deadline:
            sys.exit("The window did not get to where it should be photographed.")


def photograph(widget: QWidget, name: str) -> None:
    """Saves a picture of a widget, once it has settled."""
    wait(widget.isVisible, 1.5)
    widget.grab().save(str(IMAGES / f"{name}.png"))


def admin(*words: object) -> None:
    """Runs one of the program's commands."""
    subprocess.run(
        [sys.executable, "-m", "admin_gui", *map(str, words)], check=True, stdout=subprocess.DEVNULL
    )


def photograph_differences(window: MainWindow, demo: Path) -> None:
    """Damages the warehouse, and takes a picture of what Verify Data finds."""
    with contextlib.closing(sqlite3.connect(demo / "out" / "warehouse.db")) as database, database:
        database.execute("DELETE FROM EMPLOYEES WHERE ISN IN (3, 4, 5)")
        database.execute("UPDATE EMPLOYEES SET NAME = 'SMYTHE', DEPT = 'SALE99' WHERE ISN = 8")
    window.workspace.select(Node(NodeKind.ENTRY, demo, "Warehouse"))
    target_data.verify.run(window.context)
    wait(window.commands[target_data.repair].isEnabled)
    photograph(window, "contents")
    admin("verify", demo, "Warehouse", "--repair", "--yes")
    editing.close.run(window.context)


def main(scratch: Path) -> None:
    """Takes every picture, of environments that it makes in this folder."""
    demo = scratch / "Demo"
    production = scratch / "Production"
    admin("init", demo, "--demo")
    admin("init", production)
    admin("configure", production, "colour=red")
    application = QApplication(["screenshots", "-style", "Fusion"])
    application.setFont(QFont(["Inter", application.font().family()], 10))
    window = open_window(demo)
    window.resize(1280, 840)
    window.tree.collapse(window.tree.model().index(1, 0))
    wait(lambda: window.session.is_open and not window.workspace.environments[demo].unscanned)
    try:
        running.start.run(window.context)
        wait(lambda: window.activity.state(demo, "Warehouse") == WorkerState.ACTIVE, 2)
        appearance.choose("dark")
        running.show_record(window.context, demo, "EMPLOYEES", {"ISN": 21})
        page = window.tabs.currentWidget()
        wait(lambda: page.findings.records)
        page.listing.table.selectRow(1)
        photograph(window, "events")
        appearance.choose("light")
        editing.close.run(window.context)
        admin("add", demo, "source", "Fleet", "Fleet Simulator")
        admin("start", demo, "Fleet")
        for name in ("Warehouse", "Audit"):
            wait(lambda: window.workspace.view(demo).find("Fleet"))
            window.tabs.edit(demo, name)
        window.show_view(ViewName.MONITOR)
        wait(lambda: True, 45)
        photograph(window, "window")
        photograph_differences(window, demo)
    finally:
        admin("stop", demo)
    for name, dialog in (
        ("promote", PromoteDialog(window.context, ["Audit"], None)),
        ("preferences", Preferences(window.context)),
    ):
        dialog.show()
        if isinstance(dialog, Preferences):
            dialog.adapter.place.set("/srv/target-adapter/Demo")
        photograph(dialog, name)
        dialog.close()
    window.close()


with tempfile.TemporaryDirectory() as scratch:
    os.environ.update(
        {f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CONFIG", "DATA", "CACHE", "STATE")},
        LOGNAME="adapter",
    )
    main(Path(scratch).resolve())
