"""A target with a filter and a mapping, when its source, its settings or its list change."""

import json

from tests.adapter.conftest import run_until_idle
from tests.adapter.lines import commit, create, insert, inserts
from tests.adapter.set_aside import steps
from tests.adapter.shaping.test_shaped_targets import add_database, execute

RENAMED = [{"file": "EMP", "name": "PEOPLE"}]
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
