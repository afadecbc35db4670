"""The history lists operations with their reasons, and it and a comparison can be had as CSV."""

import csv
import io
import json

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.adapter.log import log_file
from admin_gui.environment import operations
from admin_gui.environment.history import History
from admin_gui.environment.operations import OperationLog
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.operations import Operation, OperationKind
from admin_gui.service import Host

NOON = "2027-01-02T12:00:00+00:00"


@pytest.fixture
def demo(tmp_path):
    return lifecycle.create(tmp_path / "Test", demo=True)


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.mark.local_service("a server names the caller too")
def test_commands_leave_their_operations_and_no_version(demo, admin):
    versions = admin("history", demo, "--json").stdout
    admin("start", demo, "counts", "--reason", "Ticket 7")
    try:
        admin("restart", demo, "Counts")
        admin("position", demo, "Counts", "now", "--yes")
    finally:
        admin("stop", demo)
    admin("stop", demo)
    admin("try", demo, "Dump", "sample", "--yes")
    listed = json.loads(admin("history", demo, "--json", "--operations").stdout)
    assert [(each["summary"], each["reason"]) for each in listed] == [
        ("Started Counts", "Ticket 7"),
        ("Restarted Counts", ""),
        ("Moved the position of Counts (to now)", ""),
        ("Stopped the adapter", ""),
        ("Sent events to Dump with Try", ""),
    ]
    assert {each["account"] for each in listed} == {log_file.account()}
    assert admin("history", demo, "--json").stdout == versions


def test_a_refused_operation_is_not_listed(demo, admin):
    admin("start", demo, "Nobody", status=1)
    admin("try", demo, "Dump", "sample", status=1)
    assert OperationLog(demo).read() == []


def test_a_protected_environment_asks_for_the_reason_of_a_start(demo, admin):
    admin("configure", demo, "@protected=true")
    with pytest.raises(ConsentNeeded) as needed:
        Host().environment(demo).running.start()
    assert needed.value.question.asks_for_reason


def test_a_reason_stays_text_and_holds_no_password(demo, admin):
    reason = '=1+1, "see"\npostgresql://ann:hunter2@db/x'
    admin("set", demo, "Audit", "folder=elsewhere", "--reason", reason)
    saved = rows_of(admin("history", demo, "--csv"))[-1]
    assert saved["Reason"].startswith('\'=1+1, "see" postgresql://ann:')
    assert b"hunter2" not in History(demo).index.read_bytes()


def test_a_line_that_was_cut_short_costs_no_other(demo):
    log = OperationLog(demo)
    first = Operation(NOON, "ann", OperationKind.START)
    log.add(first)
    log.path.write_bytes(log.path.read_bytes() + b'{"time":"20')
    second = Operation(NOON, "bob", OperationKind.STOP)
    log.add(second)
    assert log.read() == [first, second]


def test_the_oldest_operations_make_room(demo, monkeypatch):
    monkeypatch.setattr(operations, "MAX_BYTES", 1000)
    log = OperationLog(demo)
    for number in range(40):
        log.add(Operation(NOON, "ann", OperationKind.START, str(number)))
    assert log.path.stat().st_size <= 1000
    assert log.read()[-1].name == "39"


def test_a_comparison_tells_drift_from_what_each_environment_has_of_its_own(demo, admin, tmp_path):
    other = lifecycle.create(tmp_path / "Production", demo=True)
    admin("set", other, "Warehouse", "url=postgresql://ann:hunter2@db/x", "@description=-new")
    admin("configure", other, "@colour=red")
    printed = admin("diff", demo, other, "--csv")
    rows = rows_of(printed)
    drift = [row["Right: Production"] for row in rows if row["Expected"] == "no"]
    assert drift == ["'-new"]
    assert len(rows) == 3
    assert "hunter2" not in printed.stdout
