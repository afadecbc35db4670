"""A target's list: what gets onto it, how it marks the target, and how it is settled."""

import json

import pytest

from admin_gui.actions.environments import problems
from admin_gui.actions.running import positions
from admin_gui.adapter.set_aside import transactions
from admin_gui.adapter.set_aside.blame import blames_record
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.sdk.errors import AdminError, Permanent, RecordRejected, SettingNeeded
from admin_gui.service import Host, Request
from tests.adapter.lines import as_lines, commit, create, insert, inserts
from tests.adapter.set_aside import steps
from tests.fixtures import run_until_idle

REFUSE = """
    CREATE TRIGGER refuse BEFORE INSERT ON EMP WHEN NEW.NAME = 'bad'
    BEGIN SELECT RAISE(ABORT, 'no bad names'); END"""
REFRESH = {"op": "command", "command": "refresh", "file": "EMP"}


def stick(plant, type_name="Recorder", at="insert 2"):
    plant.target(type_name=type_name)
    plant.trouble(at=at, do="reject")
    plant.feed(create(BORN="date"), insert(1, "t", BORN="2001-02-03"), insert(2, "t"), commit("t"))
    plant.feed(insert(3))
    plant.run(status=1)


def fail_database(plant, *events, **settings):
    """Has the target Db, which holds the records 1 and 2, stop on some events."""
    steps.add_database(plant, **settings)
    plant.feed(create(NAME="string"), *inserts(1, 3, op="populate", NAME="old"))
    plant.run()
    steps.run_sql(plant, REFUSE)
    plant.feed(*events)


@pytest.mark.both_services
def test_an_item_says_what_why_and_who_and_marks_its_target_until_it_is_resent(plant, admin):
    stick(plant)
    steps.set_aside(plant)
    plant.run()
    [item] = json.loads(admin("list-aside", plant.folder, "--json").stdout)
    assert (item["name"], item["events"], item["files"]) == ("Out", 2, ["EMP"])
    assert "The service rejects it" in item["reason"]
    assert json.loads(item["record"]) == insert(2, "t")
    assert "Set aside: 2 events" in admin("status", plant.folder, status=1).stderr
    assert "Set aside: 2 events" in problems.problems(plant.loaded)[0].message

    plant.trouble()
    plant.feed(create(BORN="string"))
    assert "when it next runs" in admin("resend", plant.folder, "Out", "--yes").stdout
    admin("status", plant.folder, status=1)
    plant.run()
    assert plant.numbers() == [1, 3, 1, 2]
    assert "datetime.date(2001, 2, 3)" in str(plant.calls()[-6:])
    admin("status", plant.folder)
    assert not list(plant.folder.glob("state/set-aside/*"))


def test_a_resend_that_fails_again_stays_on_the_list_and_the_target_goes_on(plant, admin):
    stick(plant, "Ledger", "flush 2")
    steps.set_aside(plant)
    plant.start()
    assert "resend has failed" in admin("resend", plant.folder, "Out", status=1).stderr
    plant.feed(insert(4))
    plant.until(lambda: plant.worker().state == "Active" and not plant.worker().can_set_aside)
    assert steps.states(plant) == ["Waiting"]
    plant.trouble()
    assert "Resent 2 events" in admin("resend", plant.folder, "Out").stdout
    plant.stop()
    plant.run()
    assert sorted(plant.stored()) == [1, 2, 3, 4]


@pytest.mark.both_services
def test_a_discard_says_how_many_and_marks_the_target_until_that_is_accepted(plant, admin):
    stick(plant)
    steps.set_aside(plant)
    assert "2 events" in admin("discard", plant.folder, "Out", status=1).stderr
    admin("discard", plant.folder, "Out", "--yes")
    assert "lacks 2 discarded events" in admin("status", plant.folder, status=1).stderr
    admin("accept-difference", plant.folder, "Out", "--yes")
    admin("status", plant.folder)


@pytest.mark.parametrize("step", ["_write_lines", "_move_past", "settling.changing"])
def test_a_crash_while_setting_aside_leaves_the_transaction_delivered_or_listed(
    plant, monkeypatch, step
):
    def crash(*arguments):
        raise KeyboardInterrupt

    stick(plant, "Ledger", "flush 2")
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(f"{transactions.__name__}.{step}", crash)
        steps.set_aside(plant)
    plant.trouble()
    plant.run()
    listed_events = sum(item.events for item in steps.items(plant))
    assert (plant.stored(), listed_events) in [([1, 2, 3], 0), ([3], 2)]


@pytest.mark.parametrize("records_limit", ["100", "0"])
def test_a_mirror_gets_each_keys_present_state_or_its_delete(plant, records_limit):
    plant.type_in('name="Test"', f'name="Test" recordsLimit="{records_limit}"')
    key_change = insert(7, "t", "update", NAME="moved") | {"before": {"ISN": 1}}
    fail_database(
        plant,
        *(key_change, insert(3, "t", NAME="bad"), insert(4, "t", NAME="gone"), commit("t")),
        **{"@setAsideLimit": "1"},
    )
    plant.run()
    [item] = steps.items(plant)
    assert '"bad"' in steps.call(plant, lambda each: each.set_aside.record_at_fault(item.id)).text
    plant.feed(insert(3, op="update", NAME="newer"), insert(4, op="delete"))
    plant.run()
    assert steps.rows(plant) == {1: "old", 2: "old", 3: "newer"}
    steps.resend(plant, "Db")
    plant.run()
    assert steps.rows(plant) == {2: "old", 3: "newer", 7: "moved"}
    assert steps.states(plant) == ["Resent"]


def test_a_mirror_is_reloaded_for_a_refresh_that_was_set_aside(plant):
    events = [REFRESH | {"tx": "t"}, insert(3, "t", NAME="bad"), commit("t")]
    fail_database(plant, *events, **{"@setAsideLimit": "1"})
    plant.run()
    assert steps.rows(plant) == {1: "old", 2: "old"}
    plant.feed(insert(3, NAME="newer"))
    plant.run()
    steps.resend(plant, "Db")
    plant.run()
    assert steps.rows(plant) == {3: "newer"}
    assert not plant.reading("Db").set_aside


def test_a_target_sets_aside_by_itself_only_up_to_its_limit(plant):
    names = ["bad", "good", "bad", "bad", "good"]
    events = [insert(number, NAME=name) for number, name in enumerate(names, 3)]
    fail_database(plant, *events, **{"@setAsideLimit": "2"})
    plant.run(status=1)
    assert sorted(steps.rows(plant)) == [1, 2, 4]
    assert [item.account for item in steps.items(plant)] == [transactions.ITSELF] * 2
    assert plant.worker("Db").can_set_aside


def test_a_reload_settles_the_list_and_a_verify_what_was_discarded(plant, admin):
    events = [insert(3, NAME="bad"), insert(4, NAME="bad")]
    fail_database(plant, *events, **{"@setAsideLimit": "2"})
    plant.run()
    steps.run_sql(plant, "DROP TRIGGER refuse")
    admin("discard", plant.folder, "Db", "--item", steps.items(plant)[0].id, "--yes")
    admin("verify", plant.folder, "Db", "--repair", "--yes")
    assert steps.states(plant) == ["Verified", "Waiting"]
    admin("reload", plant.folder, "Db", "--yes")
    plant.run()
    assert steps.states(plant) == ["Verified", "Reloaded"]


def test_after_a_resend_the_differences_of_the_last_verify_ask_for_another(plant, admin):
    fail_database(plant, insert(3, NAME="bad"), **{"@setAsideLimit": "1"})
    plant.run()
    steps.run_sql(plant, "DROP TRIGGER refuse")
    admin("verify", plant.folder, "Db", status=1)
    steps.resend(plant, "Db")
    plant.run()
    status = admin("status", plant.folder, status=1)
    assert "1 missing in EMP, but events have been resent since" in status.stderr

    steps.run_sql(plant, "DELETE FROM EMP WHERE ISN = 1")
    admin("verify", plant.folder, "Db", status=1)
    status = admin("status", plant.folder, status=1)
    assert "It differs from the kept records: 1 missing in EMP" in status.stderr


@pytest.mark.parametrize(
    ("error", "method", "is_blamed"),
    [
        (RecordRejected("too long"), "flush", True),
        (Permanent("rejected"), "insert", True),
        (Permanent("no such table"), "flush", False),
        (SettingNeeded("choose one"), "insert", False),
        (ConnectionResetError(), "insert", False),
        (AdminError("cannot connect"), "insert", False),
    ],
)
def test_only_a_record_is_ever_blamed(error, method, is_blamed):
    assert blames_record(error, method) == is_blamed


def test_what_version_1_has_left_is_listed_and_can_be_resent(plant):
    plant.target()
    plant.feed(create(), insert(3))
    plant.run()
    left = plant.folder / "state/set-aside"
    left.mkdir()
    lines = as_lines(create(), insert(1, "t"), insert(2, "t"), commit("t"))
    (left / "Out-20250102-030405-000001.jsonl").write_bytes(lines)
    (left / "Gone-20250102-030406-000001.jsonl").write_bytes(lines)
    assert [(item.name, item.events) for item in steps.items(plant)] == [("Out", 2), ("Gone", 2)]
    assert plant.reading().set_aside.waiting == 2
    steps.resend(plant)
    steps.call(plant, lambda service: service.set_aside.discard("Gone"))
    plant.run()
    assert plant.numbers() == [3, 1, 2]
    assert steps.states(plant) == ["Resent", "Dropped"]


def test_the_question_about_a_position_says_how_many_events_it_drops(plant):
    stick(plant)
    with pytest.raises(ConsentNeeded, match=r"never get what waits for it \(3 events\)"):
        positions.choose_position(plant.folder, "Out")


def test_the_question_about_a_removal_counts_what_is_set_aside(plant, admin):
    stick(plant)
    steps.set_aside(plant)
    assert "2 events set aside" in admin("remove", plant.folder, "Out", status=1).stderr


def test_a_restore_that_changes_a_sources_type_counts_its_open_events(plant, admin):
    version = steps.call(plant, lambda service: service.versions.history())[-1].number
    plant.type_in('type="Event File" class="builtin.EventFile"', 'type="Counter"')
    admin("configure", plant.folder, "description=counting")
    counting = steps.call(plant, lambda service: service.versions.history())[-1].number
    admin("restore", plant.folder, version, "--yes")
    plant.feed(*inserts(2, tx="open"))
    plant.run()
    with pytest.raises(ConsentNeeded) as first:
        Host().environment(plant.folder).versions.restore(counting)
    agreed = Request(NO_CONSENT.adding(first.value.tokens[0]))
    with pytest.raises(ConsentNeeded, match="2 events in open transactions"):
        Host(agreed).environment(plant.folder).versions.restore(counting)


def record_at_fault(plant):
    [item] = steps.items(plant)
    return steps.call(plant, lambda service: service.set_aside.record_at_fault(item.id)).text


def test_a_mirror_that_lags_gets_the_value_that_has_mended_its_record(plant):
    fail_database(plant, insert(3, NAME="bad"), **{"@setAsideLimit": "1"})
    plant.run()
    steps.run_sql(plant, REFUSE.replace("refuse", "later").replace("'bad'", "'held'"))
    plant.feed(insert(4, NAME="held"), insert(3, op="update", NAME="mended"))
    plant.run(status=1)
    steps.run_sql(plant, "DROP TRIGGER later")
    steps.resend(plant, "Db")
    plant.run()
    assert steps.states(plant) == ["Resent"]
    assert steps.rows(plant) == {1: "old", 2: "old", 3: "mended", 4: "held"}


def test_a_batch_that_fails_with_no_record_named_has_none_at_fault(plant):
    stick(plant, "Ledger", "flush 2")
    steps.set_aside(plant)
    assert record_at_fault(plant) == ""


@pytest.mark.parametrize("bad_name", ["bad", None])
def test_the_record_at_fault_is_the_one_that_the_database_has_refused(plant, bad_name):
    steps.add_database(plant, **{"@setAsideLimit": "1"})
    table = "CREATE TABLE EMP (ISN INTEGER PRIMARY KEY, NAME TEXT NOT NULL)"
    steps.run_sql(plant, f"{table}; {REFUSE.replace('no bad names', 'unlike ISN 3')}")
    events = [insert(3, "t", NAME="good"), insert(4, "t", NAME=bad_name), insert(5, "t", NAME="x")]
    plant.feed(create(NAME="string"), *events, commit("t"))
    plant.run()
    assert json.loads(record_at_fault(plant)) == events[1]


def test_a_change_of_key_carries_on_no_value_that_an_item_had_replaced(plant):
    refused = [insert(1, "t", "update", NAME="new"), insert(3, "t", NAME="bad"), commit("t")]
    moved = insert(9, op="update") | {"before": {"ISN": 1}, "unchanged": ["NAME"]}
    fail_database(plant, *refused, moved, **{"@setAsideLimit": "1"})
    run_until_idle(plant.folder)
    steps.run_sql(plant, "DROP TRIGGER refuse")
    steps.resend(plant, "Db")
    plant.run()
    assert steps.rows(plant) == {2: "old", 3: "bad", 9: "new"}
