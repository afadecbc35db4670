"""Start, stop, restart, status and Check, with a supervisor in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from admin_gui.actions.running import checking, steering
from admin_gui.adapter.log import log_file
from admin_gui.adapter.status import reports
from tests.adapter.lines import insert, inserts
from tests.fixtures import ending, start_admin


@pytest.mark.both_services
def test_the_adapter_outlives_its_starter_refuses_a_second_and_stops_cleanly(plant, admin):
    plant.target()
    starts = [plant.in_background("start") for _ in range(2)]
    (won, _), (lost, refusal) = sorted(start() for start in starts)
    assert (won, lost, "already running" in refusal) == (0, 1, True)
    assert "already running" in plant.run(status=1)
    plant.feed(*inserts(2))
    plant.until(lambda: plant.numbers() == [0, 1] and plant.reading("In").progress == 1)
    plant.until(lambda: plant.reading().lag_events == 0)
    shown = json.loads(admin("status", plant.folder, "--json").stdout)
    assert (shown["running"], shown["account"], shown["pid"]) == (
        True,
        log_file.account(),
        plant.status.pid,
    )
    assert [(each["state"], each["counts"]["insert"]) for each in shown["targets"]] == [
        ("Active", 2)
    ]
    stops = [plant.in_background("stop") for _ in range(2)]
    assert [stop() for stop in stops] == [(0, "")] * 2
    assert (plant.status.state, plant.story()[-1]) == ("Stopped", "close")
    assert admin("stop", plant.folder).stdout == "The adapter is not running.\n"


@pytest.mark.both_services
def test_one_target_is_started_stopped_and_restarted_alone(plant, admin):
    plant.source("Numbers", "Counter")
    plant.target(_source="In")
    plant.target("Other", _source="Numbers")
    assert list(plant.start("out").workers) == ["In", "Out"]
    admin("start", plant.folder, "Other")
    plant.until(lambda: plant.numbers("Other") == [0, 1, 2])
    assert "already running" in admin("start", plant.folder, "Out", status=1).stderr
    pids = {name: worker.pid for name, worker in plant.status.workers.items()}
    admin("stop", plant.folder, "Out")
    plant.feed(insert(0))
    plant.until(lambda: plant.reading().lag_events == 1)
    admin("restart", plant.folder, "Out")
    plant.until(lambda: plant.numbers() == [0])
    assert [plant.worker(name).pid == pids[name] for name in ("In", "Other", "Out")] == [
        True,
        True,
        False,
    ]


def test_each_kind_of_change_marks_only_its_targets_until_their_restart(plant):
    plant.target(password="first")
    plant.target("Dump", "Console Dump")
    plant.start()
    plant.save({"@description": "Harmless"}, "Out")
    assert plant.reading().restart_for == []
    plant.save({"text": "new", "password": "second", "@properties": [{"field": "NAME"}]}, "Out")
    with open(plant.folder / "recorders.py", "a") as file:
        file.write("# A new version.\n")
    assert sorted(plant.reading().restart_for) == ["Password", "Properties", "Text", "the package"]
    assert plant.reading("Dump").restart_for == plant.reading("In").restart_for == []
    steering.restart(plant.folder, ["Out"])
    assert plant.reading().restart_for == []


def test_a_restart_forgets_the_failure_of_what_has_been_disabled_or_removed(plant, admin):
    for name in ("Off", "Gone"):
        plant.target(name)
        plant.trouble(name, at="start", do="refuse")
    assert "Off: isServiceOkay returned False" in admin("start", plant.folder, status=1).stderr
    admin("set", plant.folder, "Off", "--disable")
    admin("remove", plant.folder, "Gone")
    admin("restart", plant.folder)
    assert {name: each.state for name, each in plant.status.workers.items()} == {
        "In": "Active",
        "Off": "Stopped",
    }


def test_requests_that_cross_a_stop_all_end_and_leave_a_true_status(plant):
    plant.target()
    plant.feed(*inserts(3))
    plant.start()
    commands = [
        ("restart", "Out"),
        ("check",),
        ("stop", "Out"),
        ("retry", "In"),
        ("stop",),
        ("stop", "In"),
    ]
    for wait in [plant.in_background(*command) for command in commands]:
        assert len(wait()[1].splitlines()) <= 1
    plant.stop()
    assert {plant.status.state, *(each.state for each in plant.status.workers.values())} == {
        "Stopped"
    }
    plant.run()
    assert plant.numbers() == [0, 1, 2]


def test_workers_end_with_their_supervisor_and_the_last_start_is_still_known(plant, admin):
    plant.target(_description="Audit\nState : Active")
    plant.target("Bad", text="good")
    plant.run()
    plant.save({"text": "bad"}, "Bad")
    plant.trouble("Bad", at="start", do="refuse")
    plant.trouble(at="insert 0", do="hang")
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: "held" in plant.story())
    plant.kill()
    assert "ended without being stopped" in admin("status", plant.folder, status=1).stderr
    report = reports.last_report(plant.folder, "Start")
    assert (report.account, report.time) == (log_file.account(), plant.status.started)
    assert {name: each.state for name, each in report.startups.items()} == {
        "In": "Active",
        "Out": "Active",
        "Bad": "Not active",
    }
    assert plant.reading("Bad").changed_since_well == ["Text"]
    assert plant.log.count(log_file.BLOCK_HEADING) == 4
    timed = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} [A-Z]+ +\[\w+\] "
    untimed = [line for line in plant.log.splitlines() if not re.match(timed, line)]
    assert (len(untimed), untimed.count("State : Active")) == (4 * 6 + 1, 3)
    assert "Description : Audit\\nState : Active" in untimed


def test_check_asks_a_running_target_and_is_labelled(plant):
    plant.target()
    plant.start()
    plant.trouble(at="start", do="refuse")
    assert [each.state for each in checking.check(plant.folder)] == ["Not active", "Active"]
    assert (plant.story(), plant.worker().state) == ([], "Active")
    assert "[Out] Check: Not active. isServiceOkay returned False." in plant.log
    assert reports.last_report(plant.folder, "Start").startups["Out"].state == "Active"


def test_a_target_that_cannot_be_launched_fails_alone(plant):
    plant.target(text="${env:NOT_SET_ANYWHERE}")
    plant.target("Other")
    plant.feed(insert(0))
    assert "NOT_SET_ANYWHERE" in plant.run(status=1)
    assert plant.numbers("Other") == [0]


def test_an_empty_environment_is_idle_at_once(bare_plant):
    bare_plant.run()
    assert bare_plant.status.state == "Stopped"


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_run_cleanly(plant, name):
    plant.target(type_name="Ledger")
    plant.feed(insert(0))
    process = start_admin("run", plant.folder)
    plant.until(lambda: plant.reading().counts["insert"])
    process.send_signal(getattr(signal, name))
    assert (ending(process), plant.story()) == ((0, ""), ["stored [0]", "close"])


def test_run_shows_progress_on_a_terminal(plant):
    pty = pytest.importorskip("pty")
    plant.target()
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "admin_gui", "run", plant.folder, "--until-idle"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    shown = os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert re.search(rb"\rIn \S+ \| Out \S+", shown)
