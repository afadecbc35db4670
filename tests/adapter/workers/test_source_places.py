"""A source goes on from where it was, or stops and asks."""

import json
import shutil

import pytest

from tests.adapter.lines import commit, insert, inserts
from tests.inputs import INPUTS


def script(plant, *steps):
    (plant.folder / "In.script").write_text(json.dumps(steps))


def test_a_source_in_doubt_waits_for_a_choice_that_answers_that_doubt_alone(bare_plant, admin):
    plant = bare_plant
    script(plant, insert(0), "doubt", insert(1))
    plant.source("In", "Doubter")
    plant.target()
    assert "position DIR NAME oldest|now" in plant.run(status=1)
    assert plant.worker("In").needs_position
    admin("position", plant.folder, "In", "now", "--yes")
    plant.run()
    assert plant.story("In") == ["resume now"]
    assert plant.numbers() == [0, 1]
    script(plant, insert(0), "doubt", insert(1), "doubt")
    assert "may have read this before" in plant.run(status=1)


def test_a_discarded_transaction_is_not_delivered_by_a_later_commit_of_its_id(bare_plant):
    plant = bare_plant
    script(plant, insert(0, "1"), "doubt")
    plant.source("In", "Doubter")
    plant.target()
    plant.run(status=1)
    script(plant, insert(0, "1"), insert(1, "1"), "discard", insert(2, "1"), commit("1"))
    plant.run()
    assert plant.numbers() == [2]
    assert "Dropped, as no commit will come: tx 1." in plant.log


@pytest.mark.parametrize("way_on", ["complete", "drop"])
def test_a_source_that_ends_before_its_last_commit_stops_and_no_target_is_told_that_all_came(
    bare_plant, admin, way_on
):
    plant = bare_plant
    plant.feed(insert(0), *inserts(1, 100, tx="7"))
    plant.source("In", source="events.jsonl", follow="false")
    plant.target()
    assert "ended before the commit of 99 events (tx 7)" in plant.run(status=1)
    assert "all_delivered" not in plant.story()
    if way_on == "complete":
        plant.feed(commit("7"))
    else:
        admin("position", plant.folder, "In", "now", "--yes")
    plant.run()
    assert len(plant.numbers()) == (100 if way_on == "complete" else 1)
    assert "all_delivered" in plant.story()


def remove_and_restore(plant, admin):
    version = json.loads(admin("history", plant.folder, "--json").stdout)
    admin("remove", plant.folder, "In", "--yes")
    admin("remove", plant.folder, "Out", "--yes")
    admin("restore", plant.folder, max(each["version"] for each in version), "--yes")


def remove_and_add(plant, admin):
    plant.remove("In")
    plant.source("In", source="events.jsonl", follow="false")


def rename_the_source_by_hand(plant, admin):
    plant.type_in('name="In"', 'name="File"')


@pytest.mark.parametrize("change", [remove_and_restore, remove_and_add, rename_the_source_by_hand])
def test_a_source_that_comes_back_delivers_nothing_twice(plant, admin, change):
    plant.target()
    plant.feed(insert(0))
    plant.run()
    change(plant, admin)
    plant.feed(insert(1))
    plant.run()
    assert plant.numbers() == [0, 1]


def test_a_target_that_is_renamed_by_hand_goes_on(plant):
    plant.target()
    plant.feed(insert(0))
    plant.run()
    plant.type_in('name="Out"', 'name="New"')
    plant.feed(insert(1))
    plant.run()
    assert plant.numbers("New") == [1]


def test_a_target_that_is_renamed_and_edited_by_hand_asks_where_it_goes_on(plant, admin):
    plant.target()
    plant.feed(insert(0))
    plant.run()
    plant.type_in('name="Out"', 'name="New" files="EMP"')
    assert "renamed and edited" in plant.run(status=1)
    admin("position", plant.folder, "New", "now", "--yes")
    plant.feed(insert(1))
    plant.run()
    assert plant.numbers("New") == [1]


def test_debezium_without_a_schema_stops_once_until_values_are_taken_as_written(bare_plant, admin):
    plant = bare_plant
    shutil.copy(INPUTS / "schemaless-decimal.jsonl", plant.events)
    plant.source("In", source="events.jsonl", key="id")
    plant.target()
    assert "valuesAsWritten" in plant.run(status=1)
    assert not plant.worker("In").can_set_aside
    admin("set", plant.folder, "In", "valuesAsWritten=true")
    plant.run()
    assert "BNI=" in plant.calls()[-3][2]["data"]
