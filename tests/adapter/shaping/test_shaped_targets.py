"""Running targets with a filter and a mapping: their tables, loads, repairs and stops."""

import hmac
import json
import os
import random
import re
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from tests.adapter.lines import create, insert, inserts

SEEDS = int(os.environ.get("MAPPING_SEEDS", "3"))
MANUAL = Path(__file__).parents[3] / "docs" / "writing-a-target.md"
KEY = "a key for these tests"
CREATE = create(LAND="string", NAME="string", BIRTH="integer", SSN="string")
REFRESH = {"op": "command", "command": "refresh", "file": "EMP"}
FILTER = [{"file": "EMP", "where": "LAND = 'USA' OR NAME IS NULL"}]
MAPPING = [
    {"file": "EMP", "name": "PEOPLE"},
    {"file": "EMP", "field": "NAME", "name": "SURNAME"},
    {"file": "EMP", "field": "BIRTH", "as": "natural-date"},
    {"file": "EMP", "field": "SSN", "as": "mask"},
]
RENAMED_KEY = {"file": "EMP", "field": "ISN", "name": "ID"}
MASKED_KEY = {"file": "EMP", "field": "ISN", "as": "mask"}
#: Adds to the manual's Mirror a note of all that it is ever shown.
WITNESS = """

class Witness(Mirror):
    def __getattribute__(self, name):
        method = super().__getattribute__(name)
        if name not in ("create", "populate", "insert", "update", "delete", "read_back"):
            return method

        def noting(event):
            parts = [event.data, event.before, event.fields, event.key, event.unchanged]
            with open(self.environment_folder / "seen", "a") as seen:
                print(name, event.file_name, *map(repr, parts), event._data, file=seen)
            return method(event)

        return noting
"""


def masked(value, key=KEY):
    return hmac.new(key.encode(), str(value).encode(), "sha256").hexdigest()


def execute(plant, statement, file="Out.db"):
    with closing(sqlite3.connect(plant.folder / file, timeout=60)) as database, database:
        return database.execute(statement).fetchall()


def add_database(plant, name="Out", **settings):
    plant.target(name, "Database", url=f"sqlite:///{name}.db", **settings)


def person(number, land="USA", op="populate"):
    return insert(number, op=op, LAND=land, NAME="N", BIRTH=716942, SSN=f"secret-{number}")


def damage(admin, plant, status):
    files = json.loads(admin("verify", plant.folder, "Out", "--json", status=status).stdout)
    return [file[name] for file in files for name in ("expected", "missing", "extra", "different")]


@pytest.fixture
def keyed(plant):
    plant.save({"maskKey": KEY}, name="")
    return plant


def random_record(chance, number):
    return {
        "ISN": number,
        "LAND": chance.choice(["USA", "USA", "usa", "F", None]),
        "NAME": chance.choice(["A", "B", "C" * 200, None]),
        "BIRTH": chance.choice([0, 716942, 730000]),
        "SSN": str(chance.randrange(1000)),
    }


def random_change(chance, replay):
    """Returns an event in one of the forms that sources have, and applies it to the replay."""
    number = chance.randrange(1, 25)
    record = random_record(chance, number)
    old = replay.pop(number, None)
    if old is None or chance.random() < 0.1:
        replay[number] = record
        return {"op": "populate" if old else "insert", "file": "EMP", "data": record}
    if chance.random() < 0.2:
        return {"op": "delete", "file": "EMP", "data": chance.choice([old, {"ISN": number}])}
    event = {"op": "update", "file": "EMP"}
    other_number = chance.randrange(1, 25)
    if other_number not in replay and chance.random() < 0.4:
        record["ISN"] = other_number
        event["before"] = chance.choice([old, {"ISN": number}])
    elif chance.random() < 0.5:
        event["before"] = old
    unchanged = chance.sample(["LAND", "NAME", "SSN"], chance.choice([0, 0, 1, 2]))
    replay[record["ISN"]] = record | {name: old[name] for name in unchanged}
    data = {name: value for name, value in record.items() if name not in unchanged}
    return event | {"data": data, "unchanged": unchanged}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_filtered_mapped_table_equals_the_replay_filtered_and_mapped(keyed, admin, seed):
    chance = random.Random(seed)
    given_keys = {"": str, "mask": masked, "scale:1": lambda number: f"{number / 10:g}"}
    conversion, given_key = list(given_keys.items())[seed % len(given_keys)]
    mapping = [*MAPPING, {"file": "EMP", "field": "ISN", "name": "ID", "as": conversion}]
    keyed.limit_journal(0.01)
    keyed.feed(CREATE, REFRESH)
    replay = {}
    # Out begins when the journal has been trimmed, and so with a load.
    for name in ("First", None, "Out"):
        if name:
            add_database(keyed, name, _filter=FILTER, _mapping=mapping)
        keyed.feed(*[random_change(chance, replay) for _ in range(200)])
        keyed.run()
    assert "A first load begins" in keyed.log
    expected = {
        given_key(number): (
            record["LAND"],
            record["NAME"],
            date.fromordinal(record["BIRTH"] - 364).isoformat() if record["BIRTH"] else None,
            masked(record["SSN"]),
        )
        for number, record in replay.items()
        if record["LAND"] == "USA" or record["NAME"] is None
    }
    for name in ("First", "Out"):
        rows = execute(keyed, "SELECT id, land, surname, birth, ssn FROM people", f"{name}.db")
        assert {str(row[0]): row[1:] for row in rows} == expected
    assert damage(admin, keyed, status=0) == [len(expected), 0, 0, 0]


def test_a_table_with_a_masked_key_is_verified_and_repaired(keyed, admin):
    mapping = [*MAPPING, {"file": "EMP", "field": "ISN", "name": "ID", "as": "mask"}]
    add_database(keyed, _filter=FILTER, _mapping=mapping)
    keyed.feed(CREATE, *map(person, range(1, 6)), person(6, "F"))
    keyed.run()
    right = set(execute(keyed, "SELECT * FROM people"))
    execute(keyed, f"DELETE FROM people WHERE id = '{masked(1)}'")
    execute(keyed, f"UPDATE people SET surname = 'X' WHERE id = '{masked(2)}'")
    execute(keyed, f"INSERT INTO people (id) VALUES ('{masked(6)}'), ('stray')")
    assert damage(admin, keyed, status=1) == [5, 1, 2, 1]
    admin("verify", keyed.folder, "Out", "--repair", "--yes")
    assert set(execute(keyed, "SELECT * FROM people")) == right


def test_a_left_out_or_masked_value_reaches_no_target_by_any_way(keyed, admin):
    mirror = re.search(r"(?s)# mirror\.py\n(.*?)```", MANUAL.read_text(encoding="utf-8"))[1]
    (keyed.folder / "witness.py").write_text(mirror + WITNESS)
    keyed.register(keyed.folder / "witness.py")
    mapping = [*MAPPING, MASKED_KEY]
    keyed.target("Out", "Witness", _filter=FILTER, _mapping=mapping, _omit="PIN")

    def record(number, land="USA", **more):
        return person(987_650 + number, land)["data"] | {"PIN": "secret-pin"} | more

    def event(operation, data, **more):
        return {"op": operation, "file": "EMP", "data": data, **more}

    declared = create(LAND="string", NAME="string", BIRTH="integer", SSN="string", PIN="string")
    keyed.feed(declared, *[event("populate", record(number)) for number in range(5)])
    keyed.feed(
        event("update", record(1), before=record(1, "secret-land")),
        event("update", record(2, "secret-land"), before=record(2)),
        event("update", record(7), before=record(3)),
        event("update", {"ISN": 987_650, "LAND": "USA"}, unchanged=["SSN", "PIN", "NAME"]),
        event("delete", record(4)),
    )
    keyed.run()
    admin("reload", keyed.folder, "Out", "--yes")
    keyed.run()
    execute(keyed, "DELETE FROM records", "mirror.db")
    output = admin("verify", keyed.folder, "Out", "--repair", "--yes").output
    assert len(execute(keyed, "SELECT * FROM records", "mirror.db")) == 3
    keyed.feed(event("insert", record(8, BIRTH=5)))
    output += keyed.run(status=1)
    assert "BIRTH of EMP holds 5, which does not fit natural-date" in output
    seen = (keyed.folder / "seen").read_text()
    assert masked("secret-987651") in seen
    assert not re.findall(f"secret-|PIN|98765|{KEY}", seen + output)


def test_a_missing_or_changed_mask_key_stops_the_target(plant, admin):
    add_database(plant, _mapping=MAPPING)
    plant.feed(CREATE, person(1))
    assert "has no" in plant.run(status=1)
    plant.save({"maskKey": KEY}, name="")
    plant.run()
    assert not plant.files_with(KEY)
    plant.save({"maskKey": "another"}, name="")
    plant.feed(person(2))
    assert "has changed" in plant.run(status=1)
    assert execute(plant, "SELECT ssn FROM people") == [(masked("secret-1"),)]
    plant.save({"maskKey": KEY}, name="")
    plant.run()
    plant.save({"maskKey": "another"}, name="")
    admin("reload", plant.folder, "Out", "--yes")
    plant.run()
    assert (masked("secret-1", "another"),) in execute(plant, "SELECT ssn FROM people")


def test_a_mask_key_is_made_once_and_never_shown(plant, admin):
    output = admin("make-mask-key", plant.folder).output
    key = plant.loaded.environment.secrets.reveal(*plant.loaded.environment.secrets.tokens)
    assert len(key) >= 40
    assert key not in output
    assert "already" in admin("make-mask-key", plant.folder, status=1).stderr


def test_a_mask_that_matches_no_field_stops_the_target(keyed):
    keyed.target(_mapping=[{"file": "EMP", "field": "SNS", "as": "mask"}])
    keyed.feed(person(1))
    assert 'No field of EMP is called "SNS"' in keyed.run(status=1)
    assert not keyed.numbers()


@pytest.mark.parametrize(
    ("change", "query", "expected"),
    [
        ({"@filter": FILTER}, "SELECT isn FROM emp", [(1,)]),
        ({"@mapping": MAPPING}, "SELECT surname FROM people", [("N",), ("N",)]),
        ({"@mapping": MAPPING[1:]}, "SELECT birth FROM emp", [("1962-12-04",)] * 2),
        ({"@mapping": [MASKED_KEY]}, "SELECT length(isn) FROM emp", [(64,), (64,)]),
    ],
)
def test_a_change_needs_a_load(keyed, admin, change, query, expected):
    add_database(keyed)
    keyed.feed(CREATE, person(1), person(2, "F"))
    keyed.run()
    keyed.save(change, name="Out")
    assert "changed" in keyed.reading().failure
    admin("reload", keyed.folder, "Out", "--yes")
    keyed.run()
    assert execute(keyed, query) == expected
    assert damage(admin, keyed, status=0) == [len(expected), 0, 0, 0]


def test_a_table_whose_key_is_renamed_gets_the_new_name(plant, admin):
    add_database(plant)
    plant.feed(CREATE, person(1))
    plant.run()
    plant.save({"@mapping": [RENAMED_KEY]}, name="Out")
    admin("reload", plant.folder, "Out", "--yes")
    plant.run()
    assert execute(plant, "SELECT id FROM emp") == [(1,)]


def test_two_origins_go_on_once_one_is_renamed(plant, admin):
    add_database(plant)
    for dbid, count in ((12, 2), (14, 3)):
        place = {"dbid": dbid, "fnr": 11}
        plant.feed(*[event | place for event in [create(), *inserts(count, op="populate")]])
    assert "two origins" in plant.run(status=1)
    plant.save({"@mapping": [{"file": "14/11:EMP", "name": "SOUTH"}]}, name="Out")
    admin("reload", plant.folder, "Out", "--yes")
    plant.run()
    assert execute(plant, "SELECT (SELECT count(*) FROM emp), count(*) FROM south") == [(2, 3)]
    assert damage(admin, plant, status=0) == [2, 0, 0, 0, 3, 0, 0, 0]


def test_find_says_what_the_filter_has_left_out(keyed, admin):
    keyed.target(_filter=FILTER, _mapping=MAPPING[1:])
    keyed.feed(CREATE, person(1, op="insert"), person(2, "F", op="insert"))
    keyed.run()
    events = json.loads(admin("find", keyed.folder, "EMP", "--json").stdout)["events"]
    outcomes = {each["data"]["ISN"]: each["targets"]["Out"] for each in events if each["data"]}
    assert outcomes == {1: "delivered", 2: "left out"}


def test_try_and_preview_go_through_the_mapping(keyed, admin):
    add_database(keyed, _filter=FILTER, _mapping=MAPPING)
    keyed.feed(CREATE, person(1), person(2, "F"))
    assert "surname" in admin("preview", keyed.folder, "Out").output.lower()
    output = admin("try", keyed.folder, "Out", keyed.events, "--yes").output
    assert execute(keyed, "SELECT ssn FROM people") == [(masked("secret-1"),)]
    assert "secret-" not in output


def test_set_and_show_take_the_tables_as_json(plant, admin):
    plant.target()
    admin("set", plant.folder, "Out", f"filter={json.dumps(FILTER)}")
    [shown] = json.loads(admin("show", plant.folder, "--json").stdout)["targets"]
    assert json.loads(shown["filter"]) == FILTER
    refusal = admin("set", plant.folder, "Out", 'filter=[{"file":"EMP","where":"A ="}]', status=1)
    assert "Row 1, Condition" in refusal.stderr
