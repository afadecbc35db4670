"""Targets that fail, and what the operator can do about it."""

import json

import pytest

from admin_gui.actions.running import positions, steering
from admin_gui.sdk.errors import AdminError
from tests.adapter.lines import commit, create, insert, inserts
from tests.fixtures import agreeing


@pytest.mark.parametrize(
    ("at", "do", "words"),
    [
        ("start", "refuse", "isServiceOkay returned False"),
        ("insert 2", "raise", "insert failed at recorders.py:"),
        ("commit t", "refuse", "commit returned False"),
        ("insert 2", "hang", "timed out after 1 second at recorders.py:"),
        ("insert 2", "die", "exit status 3"),
    ],
)
@pytest.mark.usefixtures("patient_adapter")
def test_a_failing_target_is_retried_from_its_position_while_the_others_go_on(plant, at, do, words):
    plant.target(_callLimit="1")
    plant.target("Other")
    plant.trouble(at=at, do=do)
    plant.feed(insert(0), *inserts(1, 3, tx="t"), commit("t"), insert(3))
    plant.start()
    plant.until(
        lambda: plant.worker().state == "Retrying" and plant.numbers("Other") == [0, 1, 2, 3]
    )
    assert words in plant.worker().error
    assert plant.reading().lag_events == (4 if at == "start" else 3)
    plant.trouble()
    steering.retry(plant.folder, "Out")
    plant.until(lambda: plant.worker().state == "Active" and 3 in plant.numbers())
    assert (plant.numbers().count(0), plant.numbers()[-3:], plant.worker().can_set_aside) == (
        1,
        [1, 2, 3],
        False,
    )
    assert "Last error" in plant.reading().remark


def test_until_idle_backs_off_gives_up_and_shows_the_event_and_a_later_change(plant, admin):
    plant.target()
    plant.trouble(at="insert 1", do="raise")
    plant.feed(*inserts(3))
    assert "Out: insert failed" in plant.run(status=1)
    assert [line.split("] ")[1] for line in plant.log.splitlines() if "Trying" in line] == [
        f"Trying again in {seconds} s." for seconds in (0.5, 1, 2)
    ]
    assert plant.story().count("close") == 4
    plant.save({"text": "mended"}, "Out")
    [shown] = json.loads(admin("status", plant.folder, "--json", status=1).stdout)["targets"]
    assert (shown["state"], json.loads(shown["event"]), shown["lag_events"]) == (
        "Failed",
        insert(1),
        2,
    )
    assert "raise ValueError" in shown["traceback"]
    assert "Changed since then: Text." in shown["remark"]
    plant.trouble()
    plant.run()
    assert plant.numbers() == [0, 1, 2]
    assert admin("status", plant.folder).stdout.startswith("Test: stopped")


def test_a_retry_uses_the_settings_of_the_last_start(plant):
    plant.target(text="old")
    plant.trouble(at="start", do="raise")
    plant.start()
    plant.save({"text": "new"}, "Out")
    plant.trouble()
    plant.until(lambda: plant.worker().state == "Active")
    assert ("'text': 'new'" in plant.log, plant.reading().restart_for) == (False, ["Text"])


@pytest.mark.parametrize("is_running", [True, False])
def test_a_transaction_that_is_set_aside_can_be_fed_in_again_with_its_types(plant, is_running):
    plant.target()
    plant.trouble(at="insert 2", do="reject")
    plant.feed(
        create(BORN="date"),
        insert(1, "t", BORN="2001-02-03"),
        insert(2, "t"),
        commit("t"),
        insert(3),
    )
    plant.start()
    plant.until(lambda: plant.worker().state == "Failed")
    assert plant.numbers() == [1]
    if not is_running:
        plant.stop()
    path = agreeing(lambda consent: positions.set_aside(plant.folder, "Out", consent=consent))
    with pytest.raises(AdminError, match="not stuck"):
        agreeing(lambda consent: positions.set_aside(plant.folder, "Out", consent=consent))
    if not is_running:
        plant.start()
    plant.until(lambda: plant.numbers() == [1, 3])
    assert f"has set a transaction aside in {path}" in plant.log
    plant.trouble()
    plant.source("Again", source=str(path), follow="false")
    plant.start("Again")
    plant.until(lambda: plant.story()[-1] == "commit t")
    assert plant.numbers() == [1, 3, 1, 2]
    assert "datetime.date(2001, 2, 3)" in plant.calls()[-3][2]["data"]


@pytest.mark.usefixtures("patient_adapter")
def test_a_target_that_hangs_again_on_its_retry_is_still_shown_as_failing_and_can_be_moved_on(
    plant,
):
    plant.target(_callLimit="1")
    plant.trouble(at="insert 0", do="hang")
    plant.feed(*inserts(2))
    plant.start()
    plant.until(lambda: plant.story().count("held") == 2)
    assert plant.worker().state == "Retrying"
    assert json.loads(
        agreeing(
            lambda consent: positions.set_aside(plant.folder, "Out", consent=consent)
        ).read_bytes()
    ) == insert(0)
    plant.until(lambda: plant.numbers() == [1])


def test_nothing_is_set_aside_once_the_operator_has_moved_the_target_elsewhere(plant):
    plant.target()
    plant.trouble(at="insert 1", do="reject")
    plant.feed(*inserts(2))
    plant.run(status=1)
    agreeing(
        lambda consent: positions.choose_position(plant.folder, "Out", "oldest", consent=consent)
    )
    with pytest.raises(AdminError, match="not stuck"):
        agreeing(lambda consent: positions.set_aside(plant.folder, "Out", consent=consent))


@pytest.mark.parametrize(
    ("events", "guilty"),
    [
        (inserts(200), [77]),
        ([insert(0), *inserts(1, 199, tx="t"), commit("t"), insert(199)], list(range(1, 199))),
    ],
    ids=["small transactions", "one that is most of the batch"],
)
def test_a_failed_batch_is_narrowed_to_the_guilty_transaction(plant, events, guilty):
    plant.target(type_name="Ledger")
    plant.trouble(at="flush 77", do="reject")
    plant.feed(*events)
    assert "The service rejects it." in plant.run(status=1)
    assert plant.stored() == list(range(guilty[0]))
    agreeing(lambda consent: positions.set_aside(plant.folder, "Out", consent=consent))
    plant.run()
    assert plant.stored() == [number for number in range(200) if number not in guilty]


def test_a_target_that_dies_after_storing_its_position_gets_nothing_twice(plant):
    plant.target(type_name="Ledger", size="2")
    plant.trouble(at="stored", do="die", once=True)
    plant.feed(*inserts(5))
    plant.run()
    assert plant.stored() == [0, 1, 2, 3, 4]


@pytest.mark.usefixtures("patient_adapter")
def test_still_working_renews_the_call_limit_and_ends_at_a_stop(plant, hanging_folder):
    plant.target(_callLimit="1")
    plant.trouble(at="insert 0", do="wait")
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: "held" in plant.story() and plant.worker().pid)
    renewals = hanging_folder / f"{plant.worker().pid}.renewals"
    earlier = renewals.stat().st_size
    plant.until(lambda: renewals.stat().st_size > earlier + 3)
    plant.stop("Out")
    assert (plant.worker().state, plant.worker().error, plant.story()) == (
        "Stopped",
        "",
        ["held", "close"],
    )
    assert plant.reading().lag_events == 1


@pytest.mark.usefixtures("patient_adapter")
def test_until_idle_waits_for_a_slow_target_and_gives_up_on_a_hung_one(plant):
    plant.target()
    plant.target("Hung", _callLimit="1")
    plant.trouble(at="insert 0", do="hang")
    plant.trouble("Hung", at="insert 1", do="hang")
    plant.feed(*inserts(2))
    run = plant.in_background("run", "--until-idle")
    plant.until(lambda: "Hung" in plant.status.workers and plant.worker("Hung").state == "Failed")
    plant.trouble()
    status, errors = run()
    assert (status, "Hung: The target timed out" in errors, plant.numbers()) == (1, True, [0, 1])


def test_no_secret_reaches_the_log_the_status_or_the_report(plant):
    plant.target(password="s3cr3t-one\nline-two")
    plant.trouble(at="insert 1", do="raise")
    # The event is shown cut, in the middle of the secret.
    plant.feed(insert(1, PAD="x" * 65_473 + "s3cr3t-one"))
    plant.start()
    plant.until(lambda: plant.worker().error)
    plant.stop()
    assert plant.worker().event.endswith("x****")
    for words in (
        "INFO    [Out] {'text': None, 'password': '****",
        "WARNING [Out] Using ****",
        "no way to db://me:***",
    ):
        assert words in plant.log
    leaks = {*plant.files_with("s3cr3t"), *plant.files_with("line-two")}
    # The event itself holds the secret, and so does each file that keeps events.
    event_stores = ("events.jsonl", "state/journal.db", "state/records.db")
    assert [name for name in leaks if not name.startswith(event_stores)] == []
