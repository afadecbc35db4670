"""A new target gets the kept records, when the journal no longer reaches back."""

import json
from collections import Counter

import pytest

from admin_gui.actions.running import steering
from admin_gui.model.status import WorkerState
from tests.adapter.lines import insert, inserts


def test_a_new_target_gets_each_present_record_and_then_the_journal(plant, stores):
    stores.fill(50)
    plant.feed(insert(3, op="delete"), insert(4, op="update", PAD="new"))
    stores.add()
    plant.run()
    assert stores.held()["files"] == stores.held("First")["files"]
    assert stores.held()["calls"][:2] == [["create EMP", None], ["populate 0", "first load"]]
    assert stores.held()["calls"][-1] == ["update 4", None]
    assert not {"gap", "refresh"} & set(stores.calls())
    stores.command("status")


def test_a_target_whose_events_are_all_in_the_journal_gets_no_load(plant, stores):
    stores.add("First")
    plant.feed(*inserts(3))
    plant.run()
    stores.add()
    plant.run()
    assert stores.calls() == ["insert 0", "insert 1", "insert 2"]


@pytest.mark.parametrize("moment", ["populate 5", "stored 1999", "populate 2400", "finished"])
def test_a_target_that_stores_its_position_gets_each_record_once_across_a_crash(
    plant, stores, moment
):
    stores.fill(2500)
    stores.add(mode="history")
    plant.trouble(at=moment, do="die")
    plant.run()
    assert not (plant.folder / "Out.trouble").exists()
    numbers = [int(call.split()[1]) for call in stores.calls() if call.startswith(("pop", "ins"))]
    assert numbers == list(range(2501))


def test_a_target_that_stores_no_position_repeats_only_the_part_that_was_open(plant, stores):
    stores.fill(2500)
    plant.target()
    plant.trouble(at="insert 1500", do="die", once=True)
    plant.run()
    assert plant.numbers() == [*range(1500), *range(999, 2501)]


def test_a_load_shows_its_progress_pauses_no_source_and_goes_on_after_a_kill(plant, stores):
    stores.fill(2500)
    stores.add()
    plant.trouble(at="populate 2200", do="wait")
    assert plant.start().workers["Out"].state == WorkerState.LOADING
    plant.until(lambda: plant.reading().holdings.load.done == 2200)
    assert plant.reading().remark.startswith("First load: 2,200 of 2,500 records, at EMP")
    for number in range(3000, 3005):
        plant.feed(insert(number, PAD="x" * 20_000))
        plant.until(lambda number=number: number in stores.numbers("First"))
    assert "events that Out has not had" not in plant.log
    plant.kill()
    assert plant.reading().holdings.load.done == 1999
    plant.trouble()
    plant.start()
    plant.until(lambda: 3004 in stores.numbers())
    plant.until(lambda: plant.worker().state == WorkerState.ACTIVE)
    assert set(Counter(each for each in stores.calls() if each != "commit").values()) == {1}
    assert stores.held()["files"] == stores.held("First")["files"]


def test_a_stop_ends_a_load_and_the_next_start_finishes_it(plant, stores):
    stores.fill(2500)
    stores.add()
    plant.trouble(at="populate 2200", do="wait")
    plant.start()
    plant.until(lambda: plant.reading().holdings.load.done == 2200)
    steering.stop(plant.folder)
    assert plant.worker().state == WorkerState.STOPPED
    plant.trouble()
    plant.run()
    assert stores.numbers() == list(range(2501))
    assert plant.reading().holdings.load is None


def test_a_load_without_kept_records_says_so_until_the_operator_accepts_it(plant, stores):
    plant.type_in('name="Test"', 'name="Test" recordsLimit="0"')
    stores.fill(50)
    stores.add()
    stores.add("History", mode="history")
    plant.run()
    assert "gap" in stores.calls("History")
    assert plant.reading("History").has_warning
    assert "It needs a load." in stores.command("status", status=1).stderr
    assert "No records of EMP" in stores.command("reload", "Out", "--yes", status=1).stderr
    stores.command("reload", "Out", "--changes-only", "--yes")
    assert "Changes only since" in stores.command("status").stdout


def test_the_files_target_is_loaded_and_reloaded_with_each_record_once(plant, stores):
    stores.fill(2500)
    plant.add("Out", {"folder": "out", "rollSize": "0.01"}, "Files")
    plant.run()
    stores.command("reload", "Out", "--yes")
    plant.run()
    plant.run()
    texts = [path.read_text() for path in (plant.folder / "out").glob("*.jsonl")]
    events = [json.loads(line) for text in texts for line in text.splitlines()]
    numbers = Counter(event["data"]["ISN"] for event in events if "data" in event)
    assert numbers == dict.fromkeys(range(2501), 2)
    assert not [event for event in events if event["op"] == "command"]
