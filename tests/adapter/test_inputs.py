"""Awkward inputs go all the way from a file into SQLite, and a stop's advice leads on."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.inputs import INPUTS


def set_up(plant, name):
    shutil.copyfile(INPUTS / f"{name}.jsonl", plant.events)
    plant.source("In", source="events.jsonl", key="id")
    plant.target(type_name="Database", url="sqlite:///out.db")


def rows(plant, query):
    with closing(sqlite3.connect(plant.folder / "out.db")) as database:
        return database.execute(query).fetchall()


def test_no_placeholder_replaces_a_stored_array(bare_plant):
    set_up(bare_plant, "toast-arrays")
    bare_plant.run()
    assert rows(bare_plant, "SELECT n, attrs FROM doc") == [(2, '{"k":"v"}')]
    assert rows(bare_plant, "SELECT tags FROM doc_tags") == [("a",), ("b",)]
    assert rows(bare_plant, "SELECT nums FROM doc_nums") == [(5,), (6,), (7,)]
    assert rows(bare_plant, "SELECT blobs FROM doc_blobs") == [(b"\1\2",)]
    assert rows(bare_plant, "SELECT count(*) FROM doc_refs") == [(2,)]


def test_a_decimal_that_carries_its_scale_is_stored_as_a_number(bare_plant):
    set_up(bare_plant, "oracle-number-no-schema")
    bare_plant.run()
    assert rows(bare_plant, "SELECT * FROM BILL") == [(7, 12.34)]


@pytest.mark.parametrize(
    ("name", "query", "expected"),
    [
        ("console-key-tab", "SELECT * FROM t", [(1, "a")]),
        ("kcat-J", "SELECT * FROM t", [(1, "a")]),
        ("toast-keychange", "SELECT * FROM doc", [(2, "a long text")]),
    ],
)
def test_events_with_no_schema_arrive_once_they_are_taken_as_written(
    bare_plant, admin, name, query, expected
):
    set_up(bare_plant, name)
    assert "valuesAsWritten=true" in bare_plant.run(status=1)
    admin("set", bare_plant.folder, "In", "valuesAsWritten=true")
    bare_plant.run()
    assert rows(bare_plant, query) == expected


def test_a_create_types_readable_values_that_have_no_schema(bare_plant):
    set_up(bare_plant, "schemaless-decimal")
    assert "a create before these events" in bare_plant.run(status=1)
    events = bare_plant.events.read_bytes()
    events = events.replace(b'"BNI="', b'"12.34"').replace(b":20000", b':"2024-10-04"')
    bare_plant.events.write_bytes(b"")
    fields = [
        {"name": "id", "type": "integer"},
        {"name": "amount", "type": "decimal", "scale": 2},
        {"name": "due", "type": "date"},
    ]
    bare_plant.feed({"op": "create", "file": "bill", "fields": fields})
    bare_plant.events.write_bytes(bare_plant.events.read_bytes() + events)
    bare_plant.run()
    assert rows(bare_plant, "SELECT * FROM bill") == [(1, 12.34, "2024-10-04")]


def test_a_table_that_is_sent_again_arrives_once_the_events_with_no_schema_are_gone(bare_plant):
    plant = bare_plant
    set_up(plant, "oracle-number-no-schema")
    plant.run()
    already_read = plant.events.read_bytes()
    without_schema = (INPUTS / "schemaless-decimal.jsonl").read_bytes()
    with_schema = (INPUTS / "infinity-micro.jsonl").read_bytes()
    plant.events.write_bytes(already_read + without_schema + with_schema)
    assert "remove the events that have no schema" in plant.run(status=1)
    plant.events.write_bytes(already_read + with_schema)
    plant.run()
    assert rows(plant, "SELECT id FROM price") == [(2,)]
