"""Settings that are changed later, or that fit only loosely, lose no event and let no field out."""

import shutil

import pytest

from admin_gui.adapter.journal.store import counters_folder, journal_path
from admin_gui.adapter.workers.same_origins import SameOrigins
from tests.adapter.lines import commit, create, insert, inserts


def numbered(event, dbid):
    return {**event, "dbid": dbid, "fnr": 11}


def records(plant, name="Out"):
    return [call[2]["data"] for call in plant.calls(name) if call[0] == "insert"]


def test_origins_that_are_the_same_stand_for_each_other_in_files_and_omit(plant, admin):
    plant.target(_files="2/11:EMP", _omit="2/11:EMP.BIRTH")
    admin("configure", plant.folder, "sameOrigins=1 = 2")
    plant.feed(numbered(insert(0, BIRTH="1970"), 2))
    plant.run()
    assert plant.numbers() == [0]
    assert "BIRTH" not in records(plant)[0]


def test_origins_are_the_same_through_others():
    same = SameOrigins("2 = 3, 1/11 = 2/11")
    assert len({same.representative(origin) for origin in ("1/11", "2/11", "3/11")}) == 1


def test_a_refresh_by_number_finds_a_file_that_has_moved(plant, admin):
    plant.target()
    admin("configure", plant.folder, "sameOrigins=1 = 2")
    plant.feed(numbered(insert(0), 1), numbered({"op": "command", "command": "refresh"}, 2))
    plant.run()
    assert [call[2]["file_name"] for call in plant.calls() if call[0] == "command"] == ["EMP"]


def test_a_field_is_left_out_of_events_whose_origin_is_only_their_source(plant):
    plant.feed(path=plant.folder / "other.jsonl")
    plant.source("Other", source="other.jsonl")
    plant.target(_omit="1/11:EMP.BIRTH")
    plant.feed(insert(0, BIRTH="1970"))
    plant.run()
    assert "BIRTH" not in records(plant)[0]


def test_confirming_several_words_lets_none_of_their_fields_out(plant):
    plant.target(_omit="BIRTH PHONE", _confirmedNames="BIRTH PHONE")
    plant.feed(insert(0, BIRTH="1970"))
    plant.run()
    assert "BIRTH" not in records(plant)[0]


def test_a_star_selects_all_files_and_is_no_field(plant):
    plant.target(_files="*", _subscriptions="*")
    plant.target("Hiding", _omit="*")
    plant.feed(insert(0))
    assert '"*" is no field' in plant.run(status=1)
    assert plant.numbers() == [0]
    assert plant.numbers("Hiding") == []


def test_not_all_is_delivered_while_a_source_has_not_been_started(bare_plant, admin):
    plant = bare_plant
    plant.feed(insert(0))
    plant.source("In", source="events.jsonl", follow="false")
    plant.source("Late", source="events.jsonl", follow="false")
    plant.target()
    plant.in_background("run", "--until-idle", "--except", "Late")()
    assert plant.numbers() == [0]
    assert "all_delivered" not in plant.story()


def test_only_the_open_events_that_the_operator_was_asked_about_are_dropped(bare_plant, admin):
    plant = bare_plant
    plant.feed(insert(0, "7"))
    plant.source("In", source="events.jsonl", follow="false")
    plant.target()
    plant.run(status=1)
    admin("position", plant.folder, "In", "now", "--yes")
    plant.feed(insert(1, "8"))
    assert "before the commit of 2 events" in plant.run(status=1)


def test_the_room_of_a_dropped_transaction_is_given_back(bare_plant, admin):
    plant = bare_plant
    plant.limit_journal(1)
    plant.feed(*inserts(100, tx="7", PAD="x" * 100_000))
    plant.source("In", source="events.jsonl", follow="false")
    plant.target()
    plant.run(status=1)
    admin("position", plant.folder, "In", "now", "--yes")
    plant.run()
    assert journal_path(plant.folder).stat().st_size < 2**20


def test_a_source_of_another_type_asks_before_it_drops_what_the_former_one_left_open(plant, admin):
    plant.target()
    plant.feed(insert(100, "t"))
    plant.run()
    plant.write_body(
        '<Package path="recorders.py"/>'
        '<Source name="In" type="Counter"/><Target name="Out" type="Recorder"/>'
    )
    plant.run(status=1)
    assert plant.worker("In").needs_position
    assert "(1 event)" in admin("position", plant.folder, "In", "now", status=1).stderr
    admin("position", plant.folder, "In", "now", "--yes")
    plant.run()
    plant.run()
    assert plant.numbers() == [0, 1, 2]


def test_a_source_whose_type_is_changed_back_loses_nothing(plant):
    plant.target()
    plant.feed(insert(99), insert(100, "t"))
    plant.run()
    event_file = 'type="Event File" class="builtin.EventFile"'
    plant.type_in(event_file, 'type="Counter"')
    plant.run(status=1)
    plant.type_in('type="Counter"', event_file)
    plant.feed({"op": "commit", "tx": "t"})
    plant.run()
    assert plant.numbers() == [99, 100]


def test_a_source_that_is_renamed_by_hand_and_changed_at_once_reads_nothing_twice(plant, admin):
    plant.target()
    plant.feed(insert(0))
    plant.run()
    admin("set", plant.folder, "In", "follow=false")
    plant.type_in('name="In"', 'name="File"')
    plant.run()
    assert plant.numbers() == [0]


def test_a_target_that_was_disabled_when_the_state_was_lost_does_not_pass_for_new(plant, admin):
    plant.target()
    plant.feed(insert(0))
    plant.run()
    admin("set", plant.folder, "Out", "enabled=false")
    shutil.rmtree(plant.folder / "state")
    plant.run()
    admin("set", plant.folder, "Out", "enabled=true")
    assert "Its position is lost" in plant.run(status=1)
    assert plant.numbers() == [0]


def test_the_adapter_stops_when_its_positions_are_deleted(plant):
    plant.target()
    plant.start()
    shutil.rmtree(counters_folder(plant.folder), ignore_errors=True)
    plant.until(lambda: not plant.status.is_running)
    assert "was deleted or replaced" in plant.status.message


def test_what_is_set_aside_has_the_create_of_its_own_origin(plant, admin):
    plant.target(_files="1:EMP")
    plant.trouble(at="insert 0", do="reject")
    plant.feed(numbered(create(CODE="string"), 1), numbered(create(CODE="integer"), 2))
    plant.feed(numbered(insert(0, "7", CODE="007"), 1), commit("7"))
    plant.run(status=1)
    admin("set-aside", plant.folder, "Out")
    [path] = plant.folder.glob("state/set-aside/*")
    assert '"string"' in path.read_text()


@pytest.mark.parametrize("change", [("stop", "Out"), ("set", "Out", "enabled=false")])
def test_setting_aside_starts_no_target_that_was_stopped_or_disabled(plant, admin, change):
    plant.target()
    plant.trouble(at="insert 0", do="reject")
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: plant.worker().state == "Failed")
    admin(change[0], plant.folder, *change[1:])
    admin("set-aside", plant.folder, "Out")
    assert plant.worker().state == "Stopped"
