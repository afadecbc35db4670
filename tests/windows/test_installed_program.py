"""The programs that pip has installed, as an operator runs them."""

import contextlib
import sqlite3
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest

from admin_gui.actions.running import steering
from admin_gui.environment import user_folders
from admin_gui.service import Host
from tests.adapter.lines import insert
from tests.fixtures import agreeing
from tests.packages.sources import eventually

SCRIPTS = Path(sysconfig.get_path("scripts"))
GUI_SUBSYSTEM = 2
WINE_PLUG_IN = Path(__file__).with_name("wine.py")
#: The window would inherit the test's streams, and from a shortcut it has none.
UNDER_WINE = """
    import runpy, sys

    if sys.executable.endswith("pythonw.exe"):
        runpy.run_path({plug_in!r})
        sys.stdin = sys.stdout = sys.stderr = None
"""


def target_admin(*arguments):
    command = [SCRIPTS / "target-admin.exe", *arguments]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


@pytest.fixture
def demo(tmp_path):
    folder = tmp_path / "Köln 東京 100% #1" / "Demo"
    target_admin("init", folder, "--demo")
    yield folder
    agreeing(lambda consent: steering.force_stop(folder, consent=consent))


def count_rows(demo, table):
    with contextlib.closing(sqlite3.connect(demo / "out" / "warehouse.db")) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def has_new_updates(demo):
    readings = Host().environment(demo).observing.overview().readings
    return readings["Warehouse"].counts["update"] > 0


def test_the_demo_goes_from_init_to_stop(demo):
    target_admin("run", demo, "--until-idle")
    assert count_rows(demo, "EMPLOYEES") > 0
    target_admin("verify", demo, "Warehouse")
    target_admin("start", "Demo")
    assert eventually(lambda: has_new_updates(demo))
    other_spelling = str(demo).upper().replace("\\", "/")
    assert target_admin("status", other_spelling).startswith("Demo: running")
    target_admin("backup", demo, demo.parent / "backup.zip")
    assert target_admin("stop", demo) == "Stopped.\n"
    assert " ERROR " not in target_admin("log", demo)
    # Windows moves no folder in which a process is left, or a file is open.
    assert eventually(lambda: is_moved(demo))


def is_moved(folder):
    with contextlib.suppress(PermissionError, FileNotFoundError):
        folder.rename(folder.with_name("Moved"))
    return not folder.exists()


def test_twenty_starts_in_a_row_all_come_up(plant):
    plant.target()
    for number in range(20):
        plant.feed(insert(number))
        status = plant.start()
        assert (status.state, status.message) == ("Running", "")
        # This reads the status as fast as the adapter replaces it.
        plant.until(lambda number=number: plant.status.is_running and number in plant.numbers())
        plant.stop()
        assert (plant.status.state, plant.status.message) == ("Stopped", "")
    assert plant.numbers() == list(range(20))


def test_the_windows_program_asks_for_no_console():
    program = (SCRIPTS / "target-admin-window.exe").read_bytes()
    header = int.from_bytes(program[0x3C:0x40], "little")
    assert program[header + 0x5C] == GUI_SUBSYSTEM


def test_the_windows_program_opens_and_scans_without_standard_streams(tmp_path, write, monkeypatch):
    hook = write("hook/sitecustomize.py", UNDER_WINE.format(plug_in=str(WINE_PLUG_IN)))
    monkeypatch.setenv("PYTHONPATH", str(hook.parent))
    monkeypatch.setenv("TARGET_ADMIN_HOME", str(tmp_path))
    with subprocess.Popen([SCRIPTS / "target-admin-window.exe"]) as window:
        try:
            while not list(user_folders.cache_folder().glob("scans/*.scan")):
                assert window.poll() is None
                time.sleep(0.1)
        finally:
            window.kill()
    assert "ERROR" not in (user_folders.log_folder() / "window.log").read_text("utf-8")
