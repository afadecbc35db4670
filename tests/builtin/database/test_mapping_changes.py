"""A table of the target's making, after the mapping has changed a conversion or the key's name."""

from datetime import date

import pytest
import sqlalchemy as sa

from admin_gui.adapter.shaping.file_shape import FileRules, FileShape
from admin_gui.model.shaping.rules import MappingRow
from admin_gui.sdk import Load, LoadKind, SettingNeeded
from admin_gui.sdk.intake import read_events
from tests.builtin.database import servers
from tests.builtin.database.loading import load, populate
from tests.builtin.database.store import command, create, delete, field, insert, only, transaction
from tests.builtin.database.test_db2 import db2  # noqa: F401

CREATE = create(field("birth", "integer"), field("m", "integer", multiple=True))
RECORD = populate(1, birth=716942, m=[716942])
AS_DATE = [MappingRow("f", name, conversion="natural-date") for name in ("birth", "m")]
KEY_AS_DATE = [MappingRow("f", "ISN", conversion="days")]
KEY_AS_ID = [MappingRow("f", "ISN", name="ID")]
TWO_KEYS = create(field("n", "integer"), field("birth", "integer")) | {"key": ["ISN", "n"]}
SWAPPED = [MappingRow("f", "ISN", "n"), MappingRow("f", "n", "ISN")]


@pytest.fixture(autouse=True)
def _harness_takes_mapped_events(monkeypatch):
    """It would read them anew from their JSON, which does not tell what the mapping has done."""

    def read(items):
        return read_events(items) if isinstance(items[0], dict) else items

    monkeypatch.setattr("admin_gui.sdk.harness.read_events", read)


def mapped(rows, *lines):
    shape = FileShape(FileRules("f", [], rows, None, frozenset(), (), True, "a key"))
    items = list(read_events(lines))
    return [shape.shaped(item) if hasattr(item, "fields") else item for item in items]


def feed(store, rows, *lines, **parameters):
    store.feed(*mapped(rows, *lines), **parameters)


def reload(store, rows, *, has_refresh=True, kept=(RECORD,), described=(CREATE,), **parameters):
    def events_of(file_name):
        return mapped(rows, *described, *kept)[len(described) :]

    kind = Load(LoadKind.RELOAD, events_of=events_of)
    refill = transaction(*[command("refresh")] * has_refresh, RECORD)
    with store.target(**parameters) as harness:
        load(harness, kind, mapped(rows, *described, *refill))


def type_of(store, column, table="f"):
    columns = sa.inspect(servers.engine(store.url)).get_columns(table)
    return next(each["type"].python_type for each in columns if each["name"].lower() == column)


def texts(store, table="f"):
    return [tuple(map(str, row)) for row in store.rows(table)]


@pytest.mark.parametrize("has_refresh", [True, False])
def test_a_reload_gives_a_converted_field_its_type_and_takes_that_back(store, has_refresh):
    store.feed(CREATE, RECORD)
    store.sql("CREATE INDEX by_birth ON f (birth)")
    reload(store, AS_DATE, has_refresh=has_refresh)
    assert (type_of(store, "birth"), type_of(store, "m", "f_m")) == (date, date)
    assert texts(store) == [("1", "1962-12-04")]
    assert texts(store, "f_m") == [("1", "1", "1962-12-04")]
    reload(store, [], has_refresh=has_refresh)
    assert store.rows() == [(1, 716942)]
    assert "by_birth" in store.indexes()


def test_a_reload_retypes_a_column_beside_one_that_was_added_by_hand(store):
    store.feed(CREATE, RECORD)
    store.sql("ALTER TABLE f ADD note TEXT", "UPDATE f SET note = 'mine'")
    reload(store, AS_DATE)
    assert type_of(store, "birth") is date
    assert texts(store) == [("1", "1962-12-04", "mine")]


def test_a_column_is_no_longer_text_once_its_mask_is_gone(store):
    feed(
        store,
        [MappingRow("f", name, conversion="mask") for name in ("ISN", "birth")],
        CREATE,
        RECORD,
    )
    reload(store, [])
    assert store.rows() == [(1, 716942)]
    assert store.rows("f_m") == [(1, 1, 716942)]


@pytest.mark.parametrize("described", [[CREATE], []], ids=["declared", "undeclared"])
def test_a_reload_gives_converted_fields_of_any_file_their_types(store, described):
    store.feed(*described, RECORD, populate(2, birth=1, m=[1]))
    reload(store, KEY_AS_DATE + AS_DATE, described=described)
    assert (type_of(store, "isn"), type_of(store, "isn", "f_m")) == (date, date)
    assert texts(store) == [("1970-01-02", "1962-12-04")]
    feed(store, KEY_AS_DATE + AS_DATE, *described, delete(1))
    assert (store.rows(), type_of(store, "isn"), type_of(store, "birth")) == ([], date, date)


@pytest.mark.parametrize("mode", ["replicate", "insert"])
def test_a_change_stops_the_target_before_its_column_would_become_text(store, mode):
    store.feed(CREATE, RECORD, writeMode=mode)
    with pytest.raises(SettingNeeded, match=r"field birth: its conversion has changed.*Reload"):
        feed(store, AS_DATE, CREATE, insert(2, birth=716943), writeMode=mode)
    assert store.rows() == [(1, 716942)]
    feed(
        store, [MappingRow("f", "birth", "born", "natural-date")], CREATE, insert(2), writeMode=mode
    )
    assert type_of(store, "born") is date


@only("sqlite", "mariadb")
@pytest.mark.parametrize(
    ("rows", "kept", "is_shared"),
    [
        (KEY_AS_DATE, [RECORD, populate(2)], False),
        (AS_DATE, [], False),
        (AS_DATE, [RECORD], False),
        (AS_DATE, [RECORD, populate(3), populate(4)], False),
        (AS_DATE, [RECORD, populate(2)], True),
    ],
    ids=["key", "broken file", "more rows than records", "other records", "shared table"],
)
def test_a_reload_drops_no_value_that_it_cannot_write_again(store, rows, kept, is_shared):
    settings = {"table": "t", "shareTables": True}
    store.feed(CREATE, RECORD, insert(2, file="g" if is_shared else "f", birth=7), **settings)
    with pytest.raises(SettingNeeded, match="still holds the earlier values"):
        reload(store, rows, has_refresh=is_shared, kept=kept, **settings)
    assert store.rows("t") == [(1, 716942), (2, 7)]


@only("postgresql")
def test_a_reload_drops_no_key_of_a_table_that_has_lost_its_primary_key(store):
    store.feed(CREATE, RECORD)
    store.sql("ALTER TABLE f DROP CONSTRAINT f_pkey")
    with pytest.raises(SettingNeeded, match="delete their rows first"):
        reload(store, KEY_AS_DATE, has_refresh=False)
    assert store.rows() == [(1, 716942)]


@pytest.mark.parametrize("described", [[CREATE], []], ids=["declared", "undeclared"])
def test_a_renamed_key_keeps_its_rows_under_the_new_name(store, described):
    store.feed(*described, RECORD, populate(2, birth=2, m=[2]))
    feed(store, KEY_AS_ID, *described, delete(2))
    assert store.columns() == store.folded("ID", "birth")
    assert store.rows("f_m", "id, m") == [(1, 716942)]
    feed(store, [], *described, insert(3, birth=3))
    assert store.rows(columns="isn, birth") == [(1, 716942), (3, 3)]


def test_a_key_may_take_the_name_that_another_field_has_had(store):
    store.feed(CREATE, RECORD)
    rows = [MappingRow("f", "ISN", "birth"), MappingRow("f", "birth", "born")]
    reload(store, rows, has_refresh=False)
    assert store.rows(columns="birth, born, birth_former") == [(1, 716942, None)]


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (SWAPPED, "n, isn"),
        ([MappingRow("f", "ISN", "n"), MappingRow("f", "n", "k")], "n, k"),
    ],
    ids=["swapped", "shifted"],
)
def test_fields_of_the_key_may_take_each_others_names(store, rows, columns):
    store.feed(TWO_KEYS, insert(1, n=2, birth=1), insert(2, n=1, birth=2))
    feed(store, rows, TWO_KEYS, insert(1, n=2, birth=3))
    assert store.rows(columns=f"{columns}, birth") == [(1, 2, 3), (2, 1, 2)]
    feed(store, [], TWO_KEYS, insert(2, n=1, birth=4))
    assert store.rows(columns="isn, n, birth") == [(1, 2, 3), (2, 1, 4)]


@pytest.mark.parametrize("rows", [KEY_AS_ID, SWAPPED], ids=["renamed", "swapped"])
def test_a_renamed_key_stops_at_the_rows_in_a_table_of_anothers_making(store, rows):
    store.sql("CREATE TABLE f (isn INT, n INT, id INT, birth INT)")
    store.feed(TWO_KEYS, insert(1, n=2, birth=1))
    with pytest.raises(SettingNeeded, match="would stay under the former key"):
        feed(store, rows, TWO_KEYS, insert(1, n=2, birth=2))
    store.sql("DELETE FROM f")
    for birth in (2, 3):
        feed(store, rows, TWO_KEYS, insert(1, n=2, birth=birth))
    assert store.rows(columns="birth") == [(3,)]


def test_a_key_in_another_letter_case_keeps_its_column_in_a_table_of_anothers_making(store):
    store.sql("CREATE TABLE f (isn INT, birth INT)")
    store.feed(insert(1, birth=1))
    feed(store, [MappingRow("f", "ISN", "Isn")], insert(1, birth=2))
    assert store.rows(columns="isn, birth") == [(1, 2)]


def test_a_renamed_key_in_a_shared_table_stops_until_its_column_is_renamed(store):
    settings = {"table": "t", "shareTables": True}
    store.feed(insert(1, birth=1), insert(2, file="g", birth=2), **settings)
    for file in ("f", "g"):
        with pytest.raises(SettingNeeded, match="rename the column"):
            feed(store, KEY_AS_ID, insert(1, file=file, birth=3), **settings)
    store.sql("ALTER TABLE t RENAME COLUMN ISN TO ID")
    feed(store, KEY_AS_ID, insert(1, birth=3), insert(2, file="g", birth=4), **settings)
    assert store.rows("t", "id, birth") == [(1, 3), (2, 4)]


def test_a_reload_follows_a_key_that_is_renamed_and_converted_at_once(store):
    store.feed(CREATE, RECORD)
    reload(store, [MappingRow("f", "ISN", "ID", "days")])
    assert type_of(store, "id") is date
    assert texts(store) == [("1970-01-02", "716942")]


@only("mariadb")
def test_a_key_that_was_renamed_just_before_a_crash_is_found(store):
    store.feed(CREATE, RECORD)
    store.sql("ALTER TABLE f RENAME COLUMN ISN TO ID")
    feed(store, KEY_AS_ID, CREATE, insert(2, birth=2))
    assert store.rows(columns="id") == [(1,), (2,)]


@only("postgresql")
def test_a_view_on_the_column_fails_the_reload_and_keeps_the_rows(store):
    store.feed(CREATE, RECORD)
    store.sql("CREATE VIEW births AS SELECT birth FROM f")
    with pytest.raises(Exception, match=r"must become DATE, which failed: .*view"):
        reload(store, AS_DATE)
    assert store.rows("births") == [(716942,)]


@only("sqlite")
def test_the_preview_says_what_a_reload_makes_of_a_column(store):
    store.feed(CREATE, RECORD)
    with store.target(checking=True) as harness:
        script = harness.target.preview(mapped(AS_DATE, CREATE, RECORD))
    assert "-- A reload makes the column birth of f DATE" in script
    assert "Problem" not in script


def test_db2_replaces_a_converted_column_and_the_table_of_a_converted_key(db2):  # noqa: F811
    db2.feed(CREATE, RECORD)
    reload(db2, AS_DATE + KEY_AS_ID, has_refresh=False)
    assert [tuple(map(str, row)) for row in db2.rows(columns="id, birth")] == [("1", "1962-12-04")]
    reload(db2, AS_DATE + KEY_AS_DATE)
    assert texts(db2) == [("1970-01-02", "1962-12-04")]
    assert not any("VARCHAR" in each for each in db2.server.statements if '"F' in each)
