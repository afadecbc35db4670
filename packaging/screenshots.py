"""Renews the screenshots in docs/images from the real window.

With no screen: xvfb-run -a -s "-screen 0 1600x1200x24" make screenshots
The tutorial's pictures are taken by its test, so this needs the libraries of `make test`.
"""

import contextlib
import math
import os
import random
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QWidget

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.trends.store import WHOLE, Sample, StoredMark, TrendStore
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.start import open_window
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands import (
    all_environments,
    editing,
    navigation,
    overview,
    running,
    target_data,
)
from admin_gui.gui.dialogs.preferences import Preferences
from admin_gui.gui.dialogs.promote_dialog import PromoteDialog
from admin_gui.gui.dialogs.server_browser import ServerBrowser, Wanted
from admin_gui.gui.theme import appearance
from admin_gui.gui.window.main_window import MainWindow
from admin_gui.model.data_choices import Edits
from admin_gui.model.editor_layout import EditorTab
from admin_gui.model.failure_causes import FailureCause
from admin_gui.model.hosts import Server, ServerPath
from admin_gui.model.status import WorkerState
from admin_gui.model.trends import MarkKind
from admin_gui.service import Host

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs" / "images"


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


def record_a_night(demo: Path) -> float:
    """Makes up a day of trends in which the warehouse was away. Returns when the alert went out."""
    with Journal(demo) as journal:
        warehouse = next(each.id for each in journal.members() if each.name == "Warehouse")
    now = int(time.time()) // 600 * 600
    failure = now - 9 * 3600
    stop = now - 20 * 3600
    generator = random.Random(15)
    with contextlib.closing(TrendStore(demo)) as store:
        for moment in range(now - 24 * 3600, int(time.time()) - 60, 60):
            if stop <= moment < stop + 3000:
                continue
            rate = (22 + 12 * math.cos((now - moment) / 13750)) * generator.uniform(0.7, 1.3)
            sample = Sample(WHOLE, 60, round(rate * 60), rate * 1.4)
            if failure <= moment < failure + 1800:
                lag = moment + 60 - failure
                sample = sample._replace(
                    lag_seconds=lag, lag_events=lag * 12, failures=1, furthest_behind=warehouse
                )
            store.add(moment, [sample])
        marks = [
            StoredMark(stop, WHOLE, MarkKind.STOP, "The adapter stopped."),
            StoredMark(stop + 3000, WHOLE, MarkKind.START, "The adapter started."),
            StoredMark(failure, warehouse, MarkKind.FAILURE, FailureCause.CONNECTION.text),
            StoredMark(failure + 300, warehouse, MarkKind.ALERT, "It keeps failing."),
            StoredMark(failure + 1800, warehouse, MarkKind.RECOVERY, "It has recovered."),
        ]
        store.add(now, [], marks)
    return failure + 300


def photograph_overview(window: MainWindow, demo: Path) -> None:
    """Takes a picture of the Overview, with the cursor on the night's alert."""
    alert_time = record_a_night(demo)
    window.workspace.select(Node(NodeKind.ENVIRONMENT, demo))
    overview.show_overview.run(window.context)
    page = window.tabs.currentWidget()
    page.trends.read()
    wait(lambda: page.trends.chart.trend and page.trends.chart.trend.start < alert_time)
    page.trends.chart.move_cursor(alert_time)
    photograph(window, "overview")


def photograph_data_tab(window: MainWindow, demo: Path) -> None:
    """Takes a picture of the Data tab, with a field left out, a new name and a condition."""
    editor = window.tabs.edit(demo, "Warehouse")
    edits: Edits = {
        "@files": "EMPLOYEES",
        "@omit": "EMPLOYEES.BIRTH",
        "@filter": [{"file": "EMPLOYEES", "where": "COUNTRY = 'USA'"}],
        "@mapping": [{"file": "EMPLOYEES", "field": "NAME", "name": "SURNAME"}],
    }
    editor.form.apply(edits, "Edit")
    editor.form.show_tab(EditorTab.DATA)
    navigation.toggle_views.run(window.context)
    wait(lambda: editor.form.data_tab and editor.form.data_tab.is_up_to_date)
    photograph(window, "data")
    navigation.toggle_views.run(window.context)
    window.tabs.discard(editor)


def photograph_server(window: MainWindow, scratch: Path) -> None:
    """Takes a picture of the server's browser. A script stands in for ssh, and serves from here."""
    top = scratch / "srv" / "adapter"
    for name in ("archive", "captures", "incoming"):
        (top / name).mkdir(parents=True)
    serve = f"TARGET_ADMIN_HOME={scratch}/server exec {sys.executable} -m admin_gui serve --stdio"
    os.environ["TARGET_ADMIN_SSH"] = shlex.join(["sh", "-c", serve])
    server = Server("db1.example.com", "etl")
    for name in ("Live", "Staging"):
        Host().at(server).environments.create(ServerPath(server, str(top / name)))
    start = ServerPath(server, str(top / "Live"))
    browser = ServerBrowser(window, "Choose the environment's folder", start, Wanted.ENVIRONMENT)
    browser.resize(720, 440)
    browser.show()
    wait(lambda: browser.items.rows)
    browser.folder.setText("/srv/adapter")
    photograph(browser, "server")
    browser.close()


def photograph_all_environments(window: MainWindow, scratch: Path) -> None:
    """Takes a picture of a site in which one environment has a target that needs a load."""
    fleet, payroll = (scratch / name for name in ("Fleet", "Payroll"))
    for folder in (fleet, payroll):
        admin("init", folder, "--demo")
    try:
        admin("start", fleet)
        admin("start", payroll)
        admin("set", payroll, "Warehouse", "url=sqlite:///out/new.db")
        window.tree.collapseAll()
        window.resize(1280, 480)
        all_environments.show_all_environments.run(window.context)
        wait(lambda: window.all_environments.count, 8)
        photograph(window, "all-environments")
    finally:
        for folder in (fleet, payroll):
            admin("stop", folder)


def photograph_tutorial() -> None:
    """Runs the test that follows the tutorial, on this screen, and has it take the pictures."""
    variables = {
        **os.environ,
        "TUTORIAL_PICTURES": str(IMAGES),
        "QT_QPA_PLATFORM": QApplication.platformName(),
    }
    command = [sys.executable, "-m", "pytest", "-q", "tests/gui/test_tutorial.py"]
    subprocess.run(command, check=True, cwd=ROOT, env=variables)


def shrink_pictures() -> None:
    """Saves each new picture with a palette of 256 colours, since the wheel carries them all."""
    for path in IMAGES.glob("*.png"):
        with Image.open(path) as picture:
            if picture.mode == "P":
                continue
            colours = picture.convert("RGB")
        colours.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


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
        for name in ("Warehouse", "Audit"):
            window.tabs.edit(demo, name)
        window.show_view(ViewName.MONITOR)
        wait(lambda: True, 45)
        photograph(window, "window")
        photograph_overview(window, demo)
        photograph_data_tab(window, demo)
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
    photograph_server(window, scratch)
    photograph_all_environments(window, scratch)
    window.close()
    photograph_tutorial()
    shrink_pictures()


with tempfile.TemporaryDirectory() as scratch:
    os.environ.update(TARGET_ADMIN_HOME=scratch, LOGNAME="adapter")
    main(Path(scratch).resolve())
