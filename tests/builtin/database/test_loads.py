"""What a reload and a repair may touch, what readers see meanwhile, and tables that are gone."""

from datetime import date

import pytest

from admin_gui.builtin.database.changes import change_builder
from admin_gui.builtin.database.connecting.connection import DatabaseFailure
from admin_gui.builtin.database.target import Database
from admin_gui.sdk import AdminError, Load, LoadKind, RecordRejected, SettingNeeded
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.metadata import flatten
from tests.builtin.database.loading import (
    RELOAD,
    RELOAD_OF_ALL,
    REPAIR,
    damage,
    load,
    populate,
    reload,
    repair,
)
from tests.builtin.database.store import command, create, field, insert, only, transaction, update

SCRIPTS = {"preSql": "INSERT INTO log VALUES ('pre')", "postSql": "INSERT INTO log VALUES ('post')"}


@pytest.fixture
def needs(monkeypatch):
    """Collects what the target tells the adapter about lost tables."""
    told = []
    monkeypatch.setattr(
        "admin_gui.sdk.feeding.Introduction._asdict",
        lambda self: {
            "position_owner": self.position_owner,
            "needs_load": lambda file, reason: told.append((file, reason)),
        },
    )
    return told


def test_only_where_and_what_it_writes_is_its_destination():
    marked = [each.key for each in flatten(Database().getMetadata()) if each.destination]
    assert marked == ["url", "schema", "table", "column", "writeMode"]


def test_readers_see_the_old_rows_until_a_reload_has_committed_the_new(store, monkeypatch):
    monkeypatch.setattr(change_builder, "LOAD_PORTION_BYTES", 1_000)
    store.feed(insert(0, v="old", m=[1]), insert(99, v="stale", m=[2]))
    seen = []
    with store.target() as harness:
        write = harness.target._writer.write

        def write_and_look(portion):
            write(portion)
            seen.append((store.rows(), store.rows("f_m")))

        harness.target._writer.write = write_and_look
        records = [populate(number, v="new", m=[3]) for number in range(20)]
        load(harness, RELOAD, transaction(command("refresh"), *records))
    assert len(seen) > 2
    assert all(rows == ([(0, "old"), (99, "stale")], [(0, 1, 1), (99, 1, 2)]) for rows in seen)
    assert damage(store, *records) == {}


def test_a_reload_that_is_cut_off_leaves_the_old_rows(store, monkeypatch):
    monkeypatch.setattr(change_builder, "LOAD_PORTION_BYTES", 500)
    store.feed(insert(99, v="old"))
    with store.target() as harness:
        harness.target.load = RELOAD
        records = [populate(number, v="new", added=1) for number in range(9)]
        harness.feed(transaction(command("refresh"), *records), flush=False)
    assert store.rows(columns="isn, v") == [(99, "old")]


def test_a_reload_writes_by_key_into_a_table_that_it_did_not_make(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v VARCHAR(9), note VARCHAR(9))")
    store.sql("INSERT INTO f VALUES (1, 'old', 'mine'), (9, 'other', NULL)")
    left_over = reload(store, populate(1, v="a"), populate(2, v="b"), clearExisting=True)
    assert store.rows() == [(1, "a", "mine"), (2, "b", None), (9, "other", None)]
    assert left_over == [1]


def test_a_reload_keeps_the_other_rows_of_a_shared_table_and_calls_none_left_over(store):
    shared = {"table": "t", "shareTables": True, "clearExisting": True}
    store.feed(insert(1, v="old"), insert(2, file="g", v="theirs"), **shared)
    assert reload(store, populate(1, v="new"), **shared) == [None]
    assert store.rows("t") == [(1, "new"), (2, "theirs")]


@pytest.mark.parametrize("key", [1, "1"])
def test_a_reload_leaves_over_the_child_rows_that_have_no_record(store, key):
    record = populate(key, m=["a", "b"])
    store.feed(record)
    store.sql("ALTER TABLE f ADD note TEXT", "INSERT INTO f_m VALUES ('9', 1, 'x')")
    assert reload(store, record) == [1]


def test_a_reload_leaves_over_the_second_row_of_a_key(store):
    store.sql("CREATE TABLE f (isn INT, v VARCHAR(9), note VARCHAR(9))")
    store.sql("INSERT INTO f VALUES (1, 'old', 'first'), (1, 'old', 'second')")
    assert reload(store, populate(1, v="new")) == [1]
    assert store.rows(columns="note") == [("first",), ("second",)]


def test_in_a_shared_table_the_second_row_of_a_key_stays_and_is_no_difference(store):
    shared = {"table": "t", "shareTables": True}
    store.sql("CREATE TABLE t (isn INT, v VARCHAR(9))")
    store.feed(insert(1, v="a"), **shared)
    store.feed(insert(1, v="a"), name="History", owner="0123:2", writeMode="insert", **shared)
    assert damage(store, populate(1, v="a"), **shared) == {}
    reload(store, populate(1, v="a"), **shared)
    repair(store, populate(1, v="a"), **shared)
    assert store.rows("t") == [(1, "a"), (1, "a")]


def test_a_reload_deletes_nothing_that_a_foreign_key_would_take_with_it(store):
    store.feed(insert(1, v="old"))
    reference = "FOREIGN KEY (isn) REFERENCES f (isn) ON DELETE CASCADE"
    store.sql(f"CREATE TABLE notes (isn BIGINT, {reference})", "INSERT INTO notes VALUES (1)")
    assert reload(store, populate(1, v="new")) == [0]
    assert store.rows("notes") == [(1,)]


@only("sqlite")
def test_a_reload_keeps_a_column_that_was_added_by_hand(store):
    store.feed(insert(1, v="old"))
    store.sql("ALTER TABLE f ADD note TEXT", "UPDATE f SET note = 'mine'")
    reload(store, populate(1, v="new"))
    assert store.rows() == [(1, "new", "mine")]


@pytest.mark.parametrize("has_refresh", [True, False])
def test_a_reload_erases_the_fields_that_are_left_out_and_fills_those_added(store, has_refresh):
    record = {"v": "a", "secret": "s", "codes": ["c"], "added": "x"}
    move = update(1, v="a") | {"before": {"ISN": 0}, "unchanged": ["secret", "codes", "added"]}
    store.feed(insert(0, **record), move, column="v, secret, codes")
    assert store.rows("target_adapter_key_changes")
    chosen = {"column": "v, added"}
    assert set(damage(store, populate(1, **record), **chosen)[1]) == {"secret", "codes[1]", "added"}
    with store.target(**chosen) as harness:
        refresh = [command("refresh")] * has_refresh
        load(harness, RELOAD, transaction(*refresh, populate(1, **record)))
    assert store.rows() == [(1, "a", None, "x")]
    assert store.rows("f_codes") == []
    assert store.rows("target_adapter_key_changes") == []


@only("sqlite")
@pytest.mark.parametrize(
    "kind", [RELOAD, REPAIR, Load(LoadKind.RESEND)], ids=lambda load: load.kind
)
def test_a_load_of_a_part_runs_no_script(store, kind):
    store.sql("CREATE TABLE log (script TEXT)")
    with store.target(**SCRIPTS) as harness:
        harness.feed([insert(1)])
        harness.target.all_delivered()
        load(harness, kind, [populate(2)])
        harness.target.all_delivered()
    assert store.sql("SELECT * FROM log") == [("pre",), ("post",)]


@only("sqlite", "mariadb")
def test_a_reload_of_all_runs_each_script_once_and_later_events_run_no_pre_sql(store):
    store.sql("CREATE TABLE log (script TEXT)")
    with store.target(**SCRIPTS) as harness:
        harness.feed([insert(1)])
        store.sql("DELETE FROM log")
        harness.target.load = RELOAD_OF_ALL
        harness.feed([populate(1)])
    with store.target(**SCRIPTS) as harness:
        resumed = RELOAD_OF_ALL._replace(is_resumed=True)
        load(harness, resumed, [populate(2)])
        load(harness, resumed, [])
        harness.feed([insert(3)])
    assert store.sql("SELECT * FROM log") == [("pre",), ("post",)]


@only("sqlite")
def test_pre_sql_asks_before_it_follows_a_reload_of_some_files_into_a_new_place(store):
    with store.target(preSql="DELETE FROM f") as harness:
        harness.target.starts_from_beginning = False
        load(harness, RELOAD, [populate(1)])
        with pytest.raises(SettingNeeded, match="would lose the earlier rows"):
            harness.feed([insert(2)])
    assert store.rows() == [(1,)]


@pytest.mark.parametrize("table", ["f", "f_m"])
def test_a_table_that_is_gone_at_the_start_is_reported_once(store, needs, table):
    store.feed(insert(1, m=[1]))
    store.sql(f"DROP TABLE {table}")
    store.feed()
    store.feed(insert(2, m=[1]))
    assert needs == [("f", f"The table {table} is gone, with the rows written so far.")]


def test_a_table_that_goes_while_nothing_is_written_is_reported(store, needs):
    with store.target() as harness:
        harness.feed([insert(1, m=[1])])
        harness.target.look_for_losses()
        assert needs == []
        store.sql("DROP TABLE f_m")
        harness.target.look_for_losses()
        assert [file for file, _ in needs] == ["f"]
        harness.feed([insert(2, m=[2])])
    assert store.rows("f_m") == [(2, 1, 2)]


def test_a_table_that_goes_between_two_batches_fails_the_next_and_is_reported(store, needs):
    with store.target() as harness:
        harness.feed([insert(1, m=[1])])
        store.sql("DROP TABLE f_m")
        with pytest.raises(DatabaseFailure, match="f_m"):
            harness.feed([insert(2, m=[2])])
    store.feed(insert(2, m=[2]))
    assert [file for file, _ in needs] == ["f"]
    assert store.rows("f_m") == [(2, 1, 2)]


@only("sqlite")
@pytest.mark.parametrize("other", [{"trying": True}, {"name": "Other", "owner": "0123:2"}])
def test_a_lost_table_is_reported_although_someone_else_has_made_it_again(store, needs, other):
    store.feed(insert(1))
    store.sql("DROP TABLE f")
    store.feed(insert(2), **other)
    assert needs == []
    store.feed()
    assert [file for file, _ in needs] == ["f"]


@only("sqlite")
def test_a_table_that_is_meant_to_go_is_not_missed(store, needs):
    store.feed(insert(1), table="earlier")
    with store.target(postSql="DROP TABLE f") as harness:
        harness.feed([insert(1), insert(1, file="g"), command("drop", file="g")])
        harness.target.all_delivered()
    store.sql("DROP TABLE earlier")
    store.feed()
    assert needs == []


@only("sqlite", "postgresql")
def test_only_a_failure_that_a_record_is_to_blame_for_says_so(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, n INT CHECK (n > 0))")
    for record in (insert(1, n="one"), insert(1, n=0)):
        with pytest.raises(InvalidValue, match="f, ISN 1"):
            store.feed(record)
    with pytest.raises(RecordRejected, match="no value for the key"):
        store.feed(insert(None))
    with pytest.raises(AdminError, match="has no column") as caught:
        store.feed(insert(1, other=1))
    assert type(caught.value) is AdminError


@only("sqlite")
def test_the_running_adapter_notices_a_dropped_table_with_no_further_event(store, plant):
    plant.feed(insert(1, m=[1]))
    plant.target(type_name="Database", url=store.url)
    plant.start()
    plant.until(lambda: (store.folder / "test.db").exists() and "f_m" in store.tables())
    store.sql("DROP TABLE f_m")
    plant.until(lambda: plant.reading().holdings.needs_load)
    assert "f_m is gone" in plant.reading().failure


@only("postgresql")
@pytest.mark.parametrize("has_become_text", [False, True])
def test_a_reload_gives_an_emptied_column_its_new_type(store, has_become_text):
    converted = create(field("birth", "date"))
    store.feed(create(field("birth", "integer")), insert(1, birth=716942))
    if has_become_text:
        store.feed(converted, insert(2, birth="2001-02-03"))
    with store.target() as harness:
        refill = transaction(command("refresh"), populate(1, birth="1962-12-04"))
        load(harness, RELOAD, [converted, *refill])
    assert store.rows() == [(1, date(1962, 12, 4))]
