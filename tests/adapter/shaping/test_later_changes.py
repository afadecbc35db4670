"""A target with a filter and a mapping, when its source, its settings or its list change."""

import json

import pytest

from tests.adapter import older
from tests.adapter.conftest import run_until_idle
from tests.adapter.lines import commit, create, insert, inserts
from tests.adapter.set_aside import steps
from tests.adapter.shaping.test_shaped_targets import add_database, execute

older_admin = older.older_admin
older_plant = older.older_plant

RENAMED = [{"file": "EMP", "name": "PEOPLE"}]
BIRTH_AS_DATE = {"file": "EMP", "field": "BIRTH", "as": "natural-date"}
SOUTH = {"dbid": 14, "fnr": 11}
REFUSE = "CREATE TRIGGER refuse BEFORE INSERT ON south BEGIN SELECT RAISE(ABORT, 'no'); END"


def test_a_left_out_field_that_the_source_renames_stops_the_target(plant, admin):
    add_database(plant, _omit="PIN")
    plant.feed(create(), insert(1), create(PIN="string"), insert(2, PIN="secret"))
    plant.run()
    plant.feed(create(CODE="string"), insert(3, CODE="secret"))
    for _ in range(2):
        assert 'describes EMP without the field "pin"' in plant.run(status=1)
    plant.save({"@omit": "PIN, CODE", "@confirmedNames": "PIN"}, name="Out")
    admin("reload", plant.folder, "Out", "--changes-only", "--yes")
    plant.run()
    assert execute(plant, "SELECT * FROM emp") == [(1,), (2,), (3,)]


def test_a_reload_empties_the_table_of_a_former_name(plant, admin):
    add_database(plant)
    plant.feed(create(), insert(1, op="populate"))
    plant.run()
    plant.save({"@mapping": RENAMED}, name="Out")
    admin("reload", plant.folder, "Out", "--yes")
    plant.run()
    assert execute(plant, "SELECT * FROM emp") == []
    assert execute(plant, "SELECT * FROM people") == [(1,)]
    execute(plant, "DROP TABLE emp")
    plant.run()
    assert not plant.reading().failure


def test_records_that_stay_under_a_former_name_are_not_well(plant, admin):
    add_database(plant)
    plant.feed(create(), insert(1))
    plant.run()
    plant.save({"@mapping": RENAMED}, name="Out")
    admin("reload", plant.folder, "Out", "--yes")
    run_until_idle(plant.folder)
    admin("verify", plant.folder, "Out")
    assert "under the former name EMP" in plant.reading().failure
    admin("reload", plant.folder, "Out", "--changes-only", "--yes")
    assert not plant.reading().failure


def test_a_resend_has_the_unchanged_values_that_the_filter_needs(plant, admin):
    plant.target(_filter=[{"file": "EMP", "where": "LAND = 'USA'"}], _mapping=RENAMED)
    plant.trouble(at="insert 2", do="reject")
    update = insert(1, "t", op="update") | {"unchanged": ["LAND"]}
    plant.feed(create(LAND="string"), insert(1, LAND="USA"))
    plant.feed(insert(2, "t", LAND="USA"), update, insert(3, "t", LAND="F"), commit("t"))
    plant.run(status=1)
    steps.set_aside(plant)
    plant.trouble()
    admin("resend", plant.folder, "Out", "--yes")
    plant.run()
    assert plant.numbers()[-2:] == [2, 1]
    assert steps.states(plant) == ["Resent"]


def test_a_load_of_one_origin_makes_up_for_nothing_of_another(plant, admin):
    add_database(plant, _mapping=[{"file": "14/11:EMP", "name": "SOUTH"}])
    for place in ({"dbid": 12, "fnr": 11}, SOUTH):
        plant.feed(*[event | place for event in [create(), *inserts(1, op="populate")]])
    plant.run()
    execute(plant, REFUSE)
    plant.feed(insert(7) | SOUTH)
    plant.run(status=1)
    steps.set_aside(plant)
    execute(plant, "DROP TRIGGER refuse")

    def outcome_after_reload(*files):
        admin("reload", plant.folder, "Out", *files, "--yes")
        plant.run()
        found = json.loads(admin("find", plant.folder, "EMP", "ISN=7", "--json").stdout)
        return found["events"][0]["targets"]["Out"]

    assert outcome_after_reload("EMP") == "set aside"
    assert steps.states(plant) == ["Waiting"]
    assert outcome_after_reload() != "set aside"
    assert steps.states(plant) == ["Reloaded"]


def test_a_misspelt_file_whose_other_fields_are_left_out_stops_the_target(plant):
    plant.target(_mapping=[{"file": "EPM", "field": "*", "as": "omit"}])
    plant.feed(insert(1, PIN="secret"))
    assert 'is called "EPM"' in plant.run(status=1)
    assert not plant.numbers()


def reload_and_run(plant, admin):
    admin("reload", plant.folder, "Out", "--yes")
    run_until_idle(plant.folder)
    return plant.reading().failure


def test_a_former_name_is_emptied_although_the_destination_has_changed_too(plant, admin):
    add_database(plant)
    plant.feed(create(), insert(1, op="populate"))
    plant.run()
    plant.save({"@mapping": RENAMED, "column": "ISN"}, name="Out")
    assert not reload_and_run(plant, admin)
    assert execute(plant, "SELECT * FROM emp") == []


def test_a_former_name_in_the_table_of_an_earlier_setting_is_not_well(plant, admin):
    add_database(plant, table="old")
    plant.feed(create(), insert(1, op="populate"))
    plant.run()
    plant.save({"@mapping": RENAMED, "table": "new"}, name="Out")
    assert "under the former name EMP" in reload_and_run(plant, admin)
    execute(plant, "DROP TABLE old")
    assert not reload_and_run(plant, admin)


@pytest.mark.parametrize("op", ["insert", "populate"])
def test_a_former_name_is_no_matter_in_another_database(plant, admin, op):
    add_database(plant)
    plant.feed(create(), insert(1, op=op))
    plant.run()
    execute(plant, "CREATE TABLE emp AS SELECT 7 AS theirs", "Other.db")
    plant.save({"@mapping": RENAMED, "url": "sqlite:///Other.db"}, name="Out")
    assert not reload_and_run(plant, admin)
    assert execute(plant, "SELECT * FROM emp, people", "Other.db") == [(7, 1)]


def test_a_renamed_file_keeps_the_table_that_the_settings_name(plant, admin):
    add_database(plant, table="staff")
    plant.feed(create(), insert(1, op="populate"))
    plant.run()
    plant.save({"@mapping": RENAMED}, name="Out")
    assert not reload_and_run(plant, admin)
    assert execute(plant, "SELECT * FROM staff") == [(1,)]


def test_rows_in_a_former_table_of_anothers_making_are_not_left_to_repair(plant, admin):
    execute(plant, "CREATE TABLE emp (isn INTEGER PRIMARY KEY)")
    add_database(plant)
    plant.feed(create(), insert(1, op="populate"))
    plant.run()
    plant.save({"@mapping": RENAMED}, name="Out")
    failure = reload_and_run(plant, admin)
    assert "under the former name EMP" in failure
    assert not plant.reading().holdings.left_over
    execute(plant, "DELETE FROM emp")
    assert not reload_and_run(plant, admin)


@pytest.mark.parametrize("described", [[create(BIRTH="integer")], []], ids=["declared", "not"])
def test_a_reload_mends_a_target_that_has_stopped_over_a_new_conversion(plant, admin, described):
    add_database(plant)
    plant.feed(*described, insert(1, op="populate", BIRTH=716942))
    plant.run()
    key = {"file": "EMP", "field": "ISN", "name": "ID", "as": "days"}
    plant.save({"@mapping": [key, BIRTH_AS_DATE]}, name="Out")
    plant.feed(insert(2, BIRTH=716943))
    assert "its conversion has changed" in plant.run(status=1)
    assert not reload_and_run(plant, admin)
    columns = execute(plant, "SELECT name, type FROM pragma_table_info('emp')")
    assert columns == [("ID", "DATE"), ("BIRTH", "DATE")]
    admin("verify", plant.folder, "Out")


def test_a_new_conversion_reaches_a_renamed_file_that_has_had_no_initial_state(plant, admin):
    add_database(plant, _mapping=RENAMED)
    plant.feed(create(BIRTH="integer"), insert(1, BIRTH=716942))
    plant.run()
    plant.save({"@mapping": [*RENAMED, BIRTH_AS_DATE]}, name="Out")
    assert not reload_and_run(plant, admin)
    assert execute(plant, "SELECT * FROM people") == [(1, "1962-12-04")]


def test_a_new_conversion_erases_no_value_of_a_source_that_is_removed(plant, admin):
    add_database(plant)
    plant.feed(create(BIRTH="integer"), *inserts(1, 3, op="populate", BIRTH=716942))
    plant.run()
    admin("remove", plant.folder, "In", "--yes")
    path = plant.folder / "new.jsonl"
    plant.feed(create(BIRTH="integer"), insert(1, op="update", BIRTH=716943), path=path)
    plant.source("New", source=path.name)
    plant.run()
    plant.save({"@mapping": [BIRTH_AS_DATE]}, name="Out")
    assert "still holds the earlier values" in reload_and_run(plant, admin)
    assert execute(plant, "SELECT * FROM emp") == [(1, 716943), (2, 716942)]


def test_a_new_conversion_erases_no_value_for_as_many_other_records(plant, admin):
    add_database(plant)
    plant.feed(create(BIRTH="integer"), *inserts(1, 3, BIRTH=716942))
    plant.run()
    execute(plant, "UPDATE emp SET ISN = 7 WHERE ISN = 2")
    plant.save({"@mapping": [BIRTH_AS_DATE]}, name="Out")
    assert "still holds the earlier values" in reload_and_run(plant, admin)
    assert execute(plant, "SELECT * FROM emp") == [(1, 716942), (7, 716942)]


def test_a_new_conversion_comes_together_with_a_filter_that_removes_rows(plant, admin):
    add_database(plant)
    plant.feed(create(BIRTH="integer"), *inserts(1, 2500, BIRTH=716942))
    plant.run()
    only_first = [{"file": "EMP", "where": "ISN = 1"}]
    plant.save({"@mapping": [BIRTH_AS_DATE], "@filter": only_first}, name="Out")
    assert not reload_and_run(plant, admin)
    assert execute(plant, "SELECT * FROM emp") == [(1, "1962-12-04")]


def test_a_new_conversion_erases_no_value_of_rows_that_a_filter_leaves_over(plant, admin):
    add_database(plant)
    plant.feed(create(BIRTH="integer"), *inserts(1, 3, op="populate", BIRTH=716942))
    plant.run()
    execute(plant, "ALTER TABLE emp ADD theirs TEXT")
    only_first = [{"file": "EMP", "where": "ISN = 1"}]
    plant.save({"@mapping": [BIRTH_AS_DATE], "@filter": only_first}, name="Out")
    failure = reload_and_run(plant, admin)
    assert execute(plant, "SELECT ISN, BIRTH FROM emp") == [(1, 716942), (2, 716942)]
    assert "still holds the earlier values" in failure


PIN = insert(1, PIN="secret", HOME={"PHONE": "secret", "CITY": "Bonn"})
WITH_CODE = insert(2, CODE="secret", HOME=PIN["data"]["HOME"])


@pytest.mark.parametrize(
    ("events", "new_name"),
    [
        ([PIN, WITH_CODE, insert(3)], "CODE"),
        ([create(PIN="string"), PIN, WITH_CODE], "CODE"),
        ([PIN, create(CODE="string"), WITH_CODE], "CODE"),
        ([PIN, insert(2, PIN="secret", HOME={"TEL": "secret"})], "HOME.TEL"),
        ([PIN, insert(2, HOME={"PHONE": "secret", "CODE": "secret"})], "HOME.CODE"),
    ],
    ids=["no create", "no new create", "a first create", "in a group", "into a group"],
)
def test_a_left_out_field_that_is_renamed_unannounced_stays_out(plant, admin, events, new_name):
    add_database(plant, _omit="PIN, PHONE")
    plant.feed(*events)
    assert f'"{new_name}" of EMP first came in a record without' in plant.run(status=1)
    plant.save({"@omit": f"PIN, PHONE, {new_name}"}, name="Out")
    assert not reload_and_run(plant, admin)
    assert "secret" not in repr(execute(plant, "SELECT * FROM emp"))


@pytest.mark.parametrize(
    "hiding", [{"_omit": "PIN"}, {"_mapping": [{"file": "EMP", "field": "PIN", "as": "mask"}]}]
)
def test_a_running_target_stops_at_a_hidden_field_under_a_new_name(plant, admin, hiding):
    admin("make-mask-key", plant.folder)
    plant.target(**hiding)
    plant.feed(PIN)
    plant.start()
    plant.until(lambda: plant.numbers() == [1])
    plant.feed(WITH_CODE)
    plant.until(lambda: '"CODE" of EMP first came' in plant.reading().failure)
    assert plant.numbers() == [1]


def test_a_new_field_that_can_be_no_hidden_one_stops_nothing(plant):
    plant.target(_omit="PIN, SALARY", _confirmedNames="NOTE")
    income = {"INCOME": [{"SALARY": 1}]}
    plant.feed(insert(1), insert(2, PIN="secret", **income), insert(3))
    plant.feed(insert(4, PIN=None, INCOME=[], ADDED=1), insert(5, NOTE="confirmed"))
    plant.feed(insert(2, op="update", LATER=1, **income) | {"unchanged": ["PIN"]})
    plant.feed(insert(6, OF_OTHER_FILE=1, file="CARS"))
    plant.run()
    assert plant.numbers() == [1, 2, 3, 4, 5, 2, 6]


def test_try_sends_no_hidden_field_under_a_new_name(plant, admin):
    plant.target(_omit="PIN")
    plant.feed(PIN, WITH_CODE)
    refusal = admin("try", plant.folder, "Out", plant.events, "--yes", status=1).stderr
    assert '"CODE" of EMP first came' in refusal
    assert not plant.numbers()


def test_the_upgrade_stops_at_no_field_that_version_1_has_delivered(older_plant, older_admin):
    plant = older_plant
    older_admin("stop", plant.folder)
    plant.type_in('name="Out"', 'name="Out" omit="PIN"')
    older_admin("start", plant.folder)
    plant.feed(insert(1, PIN="secret"), insert(2, NOTE="sparse"))
    plant.until(lambda: plant.numbers() == plant.numbers("Resting") == [1, 2])
    older_admin("stop", plant.folder)
    plant.feed(insert(3, NOTE="sparse"))
    plant.run()
    plant.feed(insert(4, CODE="secret"))
    assert '"CODE" of EMP first came' in plant.run(status=1)
    assert plant.numbers() == [1, 2, 3]
