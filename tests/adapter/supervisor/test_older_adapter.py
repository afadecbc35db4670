"""This program, with an adapter of the released one still running."""

# ruff: noqa: F811 (fixtures are imported, and then named as arguments)

import json
import sqlite3
from contextlib import closing

from admin_gui.actions.environments import problems
from admin_gui.adapter.journal import store as journal
from admin_gui.model.status import UPGRADE_ADVICE, VERSION
from tests.adapter.lines import insert, inserts
from tests.adapter.older import older_admin, older_plant  # noqa: F401
from tests.adapter.systemd import UNIT


def journal_version(plant):
    with closing(sqlite3.connect(journal.journal_path(plant.folder))) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_it_is_shown_refuses_what_it_cannot_serve_and_can_be_stopped(older_plant, admin):
    plant = older_plant
    plant.feed(*inserts(2))
    plant.until(lambda: plant.reading().counts["insert"] == 2)
    shown = json.loads(admin("status", plant.folder, "--json").stdout)
    assert shown["running"] and shown["awaits_upgrade"]
    assert UPGRADE_ADVICE in admin("status", plant.folder).stdout
    assert [each.message for each in problems.problems(plant.loaded) if each.is_of_adapter] == [
        UPGRADE_ADVICE
    ]
    assert admin("check", plant.folder).stdout.count("Active") == 3
    admin("stop", plant.folder, "Resting")
    refused = [("start", "Resting"), ("restart", "Out"), ("retry", "Out"), ("set-aside", "Out")]
    for command, *words in [*refused, ("position", "Out", "now", "--yes")]:
        assert UPGRADE_ADVICE in admin(command, plant.folder, *words, status=1).stderr
    admin("stop", plant.folder)
    assert plant.status.state == "Stopped"
    assert journal_version(plant) == 1


def test_a_restart_finishes_the_upgrade_and_each_target_goes_on_as_it_was(older_plant, admin):
    plant = older_plant
    plant.feed(insert(0))
    plant.until(lambda: plant.numbers() == plant.numbers("Resting") == [0])
    plant.stop("Resting")
    older_pid = plant.status.pid
    admin("restart", plant.folder)
    assert plant.status.pid != older_pid
    assert plant.status.version == VERSION
    assert journal_version(plant) == journal.VERSION
    plant.feed(insert(1))
    plant.until(lambda: plant.numbers() == [0, 1])
    assert plant.worker("Resting").state == "Stopped"
    admin("start", plant.folder, "Resting")
    plant.until(lambda: plant.numbers("Resting") == [0, 1])


def test_a_service_is_restarted_through_its_unit(older_plant, systemd, admin, monkeypatch):
    plant = older_plant
    systemd.install_unit(admin("service-unit", plant.folder).output)
    systemd.adopt(plant.status.pid)
    monkeypatch.setattr("psutil.Process.environ", lambda process: {"TARGET_ADMIN_UNIT": UNIT})
    plant.stop("Resting")
    admin("restart", plant.folder)
    assert systemd.orders == ["stop", "start"]
    assert (plant.status.pid, plant.status.version) == (systemd.pid, VERSION)
    assert plant.worker("Resting").state == "Stopped"


def test_a_stopped_target_that_fills_its_journal_is_a_failure(older_plant, older_admin, admin):
    plant = older_plant
    plant.limit_journal(0.01)
    older_admin("restart", plant.folder)
    plant.stop("Resting")
    plant.feed(insert(0, PAD="x" * 20_000))
    plant.until(lambda: plant.numbers() == [0])
    plant.feed(insert(1))
    plant.until(lambda: plant.worker("In").state == "Paused")
    assert "Start Resting, remove it" in admin("status", plant.folder, status=1).stderr
