"""While the adapter runs, what needs its variables is done in a child of its own."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from admin_gui.adapter.supervisor import control_client
from admin_gui.environment import accounts
from admin_gui.environment.operations import OperationLog
from admin_gui.model.errors import Cancelled
from admin_gui.model.trials import TryEvents, TryInput
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host, Request
from tests.adapter.lines import create, insert
from tests.fixtures import agreeing

PACKAGE = """
import os
import threading

from admin_gui.sdk import AbstractTarget, String


class Picky(AbstractTarget):
    def getMetadata(self):
        return [
            String("text", "Text"),
            String("password", "Password", secret=True),
            String("place", "Place", has_choices=True),
        ]

    def list_choices(self, key):
        return [os.environ["OF_UNIT"]]

    def isServiceOkay(self):
        if self.parameters["text"] == "hang":
            (self.environment_folder / "pid").write_text(f"{os.getpid()}\\n")
            threading.Event().wait()
        return self.parameters["text"] == os.environ["OF_UNIT"]
"""


@pytest.fixture
def running(plant, write, monkeypatch):
    """Only the adapter has OF_UNIT, and only this process OF_LOGIN. The target Picky is stopped."""
    plant.register(write("Test/picky.py", PACKAGE))
    plant.target("Picky", "Picky", text="${env:OF_UNIT}")
    plant.source("Varying", source="${env:OF_UNIT}.jsonl")
    plant.feed(create(), insert(1), path=plant.folder / "unit.jsonl")
    with monkeypatch.context() as unit:
        unit.setenv("OF_UNIT", "unit")
        plant.start("In")
    monkeypatch.setenv("OF_LOGIN", "unit")
    return plant


def trials(plant, **request):
    return Host(Request(**request)).environment(plant.folder).trials


def test_test_and_choices_have_the_adapters_variables_and_not_the_logins(running):
    assert trials(running).test("Picky", {"text": "${env:OF_UNIT}"}).state == "Active"
    assert trials(running).choices("Picky", "place").values == ["unit"]
    assert (
        '"OF_LOGIN" is not set' in trials(running).test("Picky", {"text": "${env:OF_LOGIN}"}).reason
    )

    running.stop()
    assert (
        '"OF_UNIT" is not set' in trials(running).test("Picky", {"text": "${env:OF_UNIT}"}).reason
    )


def test_check_and_try_tell_their_progress_and_name_the_person(running, monkeypatch):
    monkeypatch.setattr(accounts, "_acting", "anna@LAPTOP as adapter")
    progress = []
    startups = trials(running, on_progress=progress.append).check()
    states = {each.name: each.state for each in startups}
    assert states == {"In": "Active", "Varying": "Active", "Picky": "Active"}
    assert sorted(each.name for each in progress) == sorted(states)
    assert "Check by anna@LAPTOP as adapter." in running.log
    assert [each.operation for each in trials(running).first_events("Varying").events] == [
        "create",
        "insert",
    ]

    sample = TryEvents(TryInput.SAMPLE)
    outcome = agreeing(lambda consent: trials(running, consent=consent).try_events("Picky", sample))
    assert outcome.event_count
    tried = OperationLog(running.folder).read()[-1]
    assert (tried.kind, tried.account, tried.detail) == ("try", "anna@LAPTOP as adapter", "")


def test_a_password_that_is_not_saved_is_in_no_request_file(running, monkeypatch):
    written = []
    write_file = control_client.write_file

    def noting(path, data):
        written.append(data)
        write_file(path, data)

    monkeypatch.setattr(control_client, "write_file", noting)
    assert trials(running).test("Picky", {"text": "unit", "password": "hunter2"}).state == "Active"
    [request] = written
    assert b"hunter2" not in request
    assert running.files_with("hunter2") == []


@pytest.mark.parametrize("ended_by", ["cancel", "stop"])
def test_a_test_is_the_adapters_child_and_ends_with_a_cancel_or_a_stop(running, ended_by):
    cancel = threading.Event()
    pid_file = running.folder / "pid"
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(trials(running, cancel=cancel).test, "Picky", {"text": "hang"})
        try:
            running.until(lambda: pid_file.exists() and pid_file.read_text().endswith("\n"))
            process = psutil.Process(int(pid_file.read_text()))
            assert running.status.pid in [each.pid for each in process.parents()]
            if ended_by == "stop":
                running.stop()
        finally:
            cancel.set()
        error = outcome.exception()
    if ended_by == "cancel":
        assert isinstance(error, Cancelled)
    else:
        assert isinstance(error, AdminError)
        assert "has stopped meanwhile" in str(error)
    running.until(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)


def test_verify_and_repair_need_no_variable_in_the_login(plant, admin, monkeypatch):
    plant.save({"maskKey": "${env:MASK_KEY}"}, "")
    mapping = [{"file": "EMP", "field": "NAME", "as": "mask"}]
    plant.add("Out", {"url": "sqlite:///${env:DATABASE}", "@mapping": mapping}, "Database")
    plant.feed(create(NAME="string"), insert(1, NAME="ADAM"))
    with monkeypatch.context() as unit:
        unit.setenv("DATABASE", "out.db")
        unit.setenv("MASK_KEY", "only the unit has this")
        plant.start()
    plant.until(lambda: plant.reading().counts["insert"] == 1)
    assert not plant.reading().changed_since_start
    admin("verify", plant.folder, "Out")

    with closing(sqlite3.connect(plant.folder / "out.db")) as database, database:
        database.execute("DELETE FROM emp")
    admin("verify", plant.folder, "Out", status=1)
    admin("verify", plant.folder, "Out", "--repair", "--yes")
    admin("status", plant.folder)
