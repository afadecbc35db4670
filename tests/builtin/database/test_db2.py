"""The Database target through IBM's real client, against a stand-in for the server."""

import base64
import gc
import random
import tracemalloc
from decimal import Decimal

import pytest

from admin_gui.builtin.connections import plain_login
from admin_gui.sdk import AdminError, LoginRefused, read_events
from tests.builtin.database import db2_server
from tests.builtin.database.asking import failed_step, previewed, steps
from tests.builtin.database.db2_server import Db2Server, HangUp
from tests.builtin.database.db2_server.data_types import SqlError
from tests.builtin.database.loading import damage, populate, reload
from tests.builtin.database.store import (
    Store,
    command,
    create,
    delete,
    field,
    insert,
    transaction,
    update,
)
from tests.builtin.database.streams import random_stream
from tests.builtin.database.test_model import expected_rows, stored_rows


class Db2Store(Store):
    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        self.url = server.url
        self.login = {
            "url": server.url,
            "username": db2_server.USER,
            "password": db2_server.PASSWORD,
        }

    def target(self, **parameters):
        return super().target(**self.login | parameters)

    def sql(self, *statements):
        return self.server.sql(*statements)

    def tables(self):
        names = self.sql(
            "SELECT tabname FROM syscat.tables WHERE tabname NOT LIKE 'TARGET_ADAPTER%'"
        )
        return sorted(name.lower() for (name,) in names)

    def columns(self, table="f"):
        return list(self.types(table.upper()))

    def types(self, table="F"):
        rows = self.sql(
            f"SELECT colname, typename, length FROM syscat.columns WHERE tabname = '{table}'"
        )
        return {name: (kind, length) for name, kind, length in rows}

    def interrupt(self, beginning, error):
        """Makes the next statement that begins so fail."""

        def fail_once(sql):
            if sql.startswith(beginning):
                self.server.before_statement = lambda sql: None
                raise error

        self.server.before_statement = fail_once


@pytest.fixture(scope="module", autouse=True)
def _client_log(tmp_path_factory):
    """The client would write its diagnostic log into its own package."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DB2_DIAGPATH", str(tmp_path_factory.mktemp("db2dump")))
        yield


@pytest.fixture
def db2(tmp_path):
    with Db2Server(tmp_path) as server:
        yield Db2Store(server, tmp_path)


# Test, and logging in


def test_test_passes_and_changes_nothing(db2):
    found = steps(db2.folder, schema="hr", **db2.login)
    assert [each.is_okay for each in found] == [True] * 6
    assert found[2].name == "Connect, not encrypted"
    assert all(each.startswith(("SELECT", "VALUES")) for each in db2.server.statements)


def test_test_passes_once_the_tables_exist(db2):
    db2.feed(insert(1, name="a"))
    assert [each.is_okay for each in steps(db2.folder, **db2.login)] == [True] * 6


def test_test_names_a_missing_right_on_a_table(db2):
    db2.feed(insert(1, name="a"))
    db2.interrupt('DELETE FROM "F"', SqlError(-551, "42501", "LOADER", "DELETE", "LOADER.F"))
    assert "lacks DELETE on the table F" in failed_step(db2.folder, **db2.login).explanation


def test_test_names_a_wrong_database(db2):
    login = db2.login | {"url": db2.url.replace(db2_server.DATABASE, "SALES")}
    assert failed_step(db2.folder, **login).name == "Open the database"


def test_a_wrong_password_is_a_refused_login(db2):
    with pytest.raises(LoginRefused):
        db2.feed(insert(1), password="wrong")


def test_a_password_does_not_go_readable_to_another_machine(db2, monkeypatch):
    monkeypatch.setattr(plain_login, "is_this_machine", lambda host: False)
    assert "SECURITY=SSL" in db2.failure(insert(1))
    assert db2.server.passwords == []


def test_a_login_that_is_to_be_encrypted_never_falls_back_to_a_readable_one(db2, monkeypatch):
    monkeypatch.setattr(plain_login, "is_this_machine", lambda host: False)
    assert "SQL30082N" in db2.failure(insert(1), url=f"{db2.url}?AUTHENTICATION=SERVER_ENCRYPT")
    assert db2.server.passwords == []


def test_a_dialect_that_misreads_keys_stops_the_target_with_the_upgrade_step(db2, monkeypatch):
    monkeypatch.setattr("ibm_db_sa.__version__", "0.4.4")
    assert "Upgrade ibm_db_sa with pip" in db2.failure(insert(1))


def test_a_driver_that_cuts_texts_stops_the_target_with_the_upgrade_step(db2, monkeypatch):
    monkeypatch.setattr("ibm_db.__version__", "3.2.9")
    assert "Upgrade ibm_db with pip" in db2.failure(insert(1))


# Schemas


@pytest.mark.parametrize(
    ("authorities", "schema"),
    [({"CREATETAB", "IMPLICIT_SCHEMA"}, "hr"), ({"CREATETAB"}, "loader"), ({"DBADM"}, "hr")],
)
def test_a_schema_is_made_in_the_way_that_the_user_may(db2, authorities, schema):
    db2.server.authorities = authorities
    assert steps(db2.folder, schema=schema, **db2.login)[-1].is_okay
    db2.feed(insert(1), schema=schema)
    db2.feed(insert(2), schema=schema)
    assert db2.rows(f"{schema}.f") == [(1,), (2,)]


@pytest.mark.parametrize("schema", ["hr", None])
def test_test_fails_for_a_user_who_cannot_make_the_schema(db2, schema):
    db2.server.authorities = {"IMPLICIT_SCHEMA"} if schema is None else {"CREATETAB"}
    assert (
        failed_step(db2.folder, **db2.login, **({"schema": schema} if schema else {})).name
        == "Check the rights"
    )


# Rows

EVERY_TYPE = [
    field("name", length=20),
    field("pay", "decimal", precision=9, scale=2),
    field("share", "float"),
    field("ok", "boolean"),
    field("day", "date"),
    field("clock", "time"),
    field("at", "timestamp"),
    field("raw", "bytes"),
    field("note", length=9000),
]
VALUES = {
    "name": "Zoë's 😀\0?",
    "pay": Decimal("-0.50"),
    "share": 0.1 + 0.2,
    "ok": True,
    "day": "0001-02-03",
    "clock": "04:05:06",
    "at": "2026-06-17T14:03:18.000123+02:00",
    "raw": "AP8A",
    "note": "é" * 40_000,
}


def test_every_type_arrives_exactly(db2):
    db2.feed(create(*EVERY_TYPE), insert(-(2**63)), insert(2**63 - 1, **VALUES))
    stored = (
        "Zoë's 😀\0?",
        "-0.50",
        0.1 + 0.2,
        1,
        "0001-02-03",
        "04.05.06",
        "2026-06-17-12.03.18.000123",
    )
    assert db2.rows() == [(-(2**63), *[None] * 9), (2**63 - 1, *stored, b"\0\xff\0", "é" * 40_000)]


def test_text_with_characters_beyond_16_bits_keeps_its_end(db2):
    db2.feed(insert(1, name="a😀b😀c"))
    assert db2.rows() == [(1, "a😀b😀c")]


def test_a_large_object_may_be_null_or_empty_in_any_row(db2):
    stored = {"AP8A": b"\0\xff\0", "": b"", None: None}
    values = ["AP8A", None, None, "", "AP8A", None]
    db2.feed(
        create(field("raw", "bytes")),
        *(insert(number, raw=raw) for number, raw in enumerate(values)),
    )
    assert db2.rows() == [(number, stored[raw]) for number, raw in enumerate(values)]


def test_a_new_record_with_child_tables_is_stored(db2):
    """The DELETE of its former child rows finds none."""
    db2.feed(insert(1, lang=["en", "de"], income=[{"pay": 10, "bonus": [1, 2]}]))
    assert db2.rows("f_lang") == [(1, 1, "en"), (1, 2, "de")]
    assert db2.rows("f_income_bonus") == [(1, 1, 1, 1), (1, 1, 2, 2)]


def test_an_update_replaces_the_child_rows(db2):
    db2.feed(insert(1, name="a", lang=["en", "de"]))
    db2.feed(update(1, name="b", lang=["fr"]))
    assert db2.rows() == [(1, "b")]
    assert db2.rows("f_lang") == [(1, 1, "fr")]


def test_updates_and_deletes_may_find_no_row(db2):
    db2.feed(insert(1, name="a"), insert(9, name="z"))
    db2.feed(delete(2))
    db2.feed(delete(2), delete(3), update(4, name="d"))
    db2.feed(update(6, name="f") | {"before": {"ISN": 5}})
    assert db2.rows() == [(1, "a"), (4, "d"), (6, "f"), (9, "z")]


def test_a_record_that_is_only_a_key_may_come_twice(db2):
    db2.feed(insert(1))
    db2.feed(insert(1))
    assert db2.rows() == [(1,)]


def test_a_change_of_key_moves_the_row_and_its_children(db2):
    db2.feed(insert(1, name="a", lang=["en"]))
    db2.feed(update(2) | {"before": {"ISN": 1}, "unchanged": ["name", "lang"]})
    assert db2.rows() == [(2, "a")]
    assert db2.rows("f_lang") == [(2, 1, "en")]


def test_an_error_among_thousands_of_rows_is_not_ignored_with_the_warnings(db2):
    db2.sql("CREATE TABLE F (ISN BIGINT NOT NULL, N INTEGER CHECK (N > 0))")
    db2.server.warning_for = lambda sql: (438, "01H51")
    events = [insert(number, n=int(number != 4_500)) for number in range(5_000)]
    assert "SQL0545N" in db2.failure(*events, writeMode="insert", batchSize=5_000)
    assert db2.rows() == []


def test_a_warning_is_no_failure(db2):
    db2.server.warning_for = lambda sql: (438, "01H51")  # as a trigger may signal
    db2.feed(insert(1, lang=["en"]), insert(2, lang=["de"]))
    assert db2.rows("f_lang") == [(1, 1, "en"), (2, 1, "de")]


def test_a_refused_row_is_named_and_its_batch_is_not_stored(db2):
    db2.sql("CREATE TABLE F (ISN BIGINT NOT NULL, N INTEGER CHECK (N > 0), PRIMARY KEY (ISN))")
    message = db2.failure(*(insert(number, n=int(number != 3)) for number in range(1, 6)))
    assert "ISN 3:" in message
    assert "SQL0545N" in message
    assert db2.rows() == []


def test_values_of_a_unique_column_may_be_swapped(db2):
    db2.sql("CREATE TABLE F (ISN BIGINT NOT NULL, N INTEGER UNIQUE, PRIMARY KEY (ISN))")
    db2.feed(insert(1, n=1), insert(2, n=2))
    db2.feed(*transaction(update(1, n=0), update(2, n=1), update(1, n=2)))
    assert db2.rows() == [(1, 2), (2, 1)]


def test_unchanged_values_of_every_type_follow_two_keys_that_swap(db2):
    db2.feed(create(*EVERY_TYPE), insert(1, **VALUES | {"note": "é" * 9_000}), insert(2, name="b"))
    one, two = db2.rows()
    moves = [
        update(new) | {"before": {"ISN": old}, "unchanged": list(VALUES)}
        for old, new in [(1, 3), (2, 1), (3, 2)]
    ]
    db2.feed(create(*EVERY_TYPE), *transaction(*moves))
    assert db2.rows() == [(1, *two[1:]), (2, *one[1:])]


def test_a_computed_column_is_left_to_the_database(db2):
    db2.sql(
        "CREATE TABLE F (ISN BIGINT NOT NULL, N INTEGER, TWICE INTEGER GENERATED ALWAYS AS (N * 2))"
    )
    db2.feed(insert(1, n=2, twice=4))
    assert db2.rows() == [(1, 2, 4)]


def test_a_key_may_have_a_hyphen_in_its_name(db2):
    declaration = {
        "op": "create",
        "file": "f",
        "key": ["PERSONNEL-ID"],
        "fields": [field("PERSONNEL-ID", length=8)],
    }
    for number in ("1", "2"):
        db2.feed(declaration, {"op": "insert", "file": "f", "data": {"PERSONNEL-ID": number}})
    assert db2.rows() == [("1",), ("2",)]


def test_refresh_may_find_no_row_and_drop_removes_the_tables(db2):
    db2.feed(insert(1, lang=["en"]))
    db2.feed(command("refresh"), command("refresh"))
    assert db2.rows() == []
    db2.feed(command("drop"))
    assert db2.types() == {}


@pytest.mark.parametrize("seed", range(2))
def test_a_random_stream_ends_as_its_replay(db2, seed):
    events = random_stream(seed)
    with db2.target(batchSize=[7, 40][seed % 2]) as harness:
        harness.target.shares = lambda file: file == "b"
        harness.feed(events)
    assert stored_rows(db2) == expected_rows(events)


# Positions


def test_a_restart_finds_the_stored_position(db2):
    harness = db2.target()
    with harness:
        harness.feed([insert(1), insert(2)])
    with harness:
        assert harness.stored_position == harness.position


def test_a_connection_that_is_cut_before_the_position_stores_nothing_of_the_batch(db2):
    harness = db2.target()
    with harness:
        harness.feed([insert(1, name="a")])
        durable = harness.position
        db2.interrupt('UPDATE "TARGET_ADAPTER_POSITIONS"', HangUp())
        with pytest.raises(AdminError, match="does not answer"):
            harness.feed(transaction(update(1, name="b"), insert(2, name="c")))
    with harness:
        assert harness.stored_position == durable
    assert db2.rows() == [(1, "a")]


# Keys and widening


def _record(*key, **data):
    return {"op": "insert", "file": "f", "data": dict(zip("abcde", key, strict=False)) | data}


def _keyed_by(*fields):
    return {
        "op": "create",
        "file": "f",
        "key": [each["name"] for each in fields],
        "fields": list(fields),
    }


@pytest.mark.parametrize("length", [None, 255, 9000])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_text_keys_fit_the_limit_of_a_4k_page(db2, count, length):
    key = ["x"] * count
    db2.feed(
        _keyed_by(*(field(name, length=length) for name in "abcde"[:count])),
        _record(*key, lang=["en"]),
    )
    assert db2.rows("f_lang") == [(*key, 1, "en")]


def test_one_column_of_a_key_may_grow_to_take_most_of_the_limit(db2):
    declaration = _keyed_by(field("a"), field("b"))
    db2.feed(declaration, _record("x", "y"))
    db2.feed(declaration, _record("x", "é" * 350))
    assert db2.rows() == [("x", "y"), ("x", "é" * 350)]


def test_keys_that_differ_by_a_trailing_space_do_not_become_one_row(db2):
    db2.feed(_keyed_by(field("a")), _record("x", name="first"))
    db2.failure(_keyed_by(field("a")), _record("x ", name="second"))
    assert db2.rows() == [("x", "first")]


def test_a_key_beyond_the_limit_stops_with_the_way_on(db2):
    assert "larger pages" in db2.failure(_keyed_by(field("a")), _record("x" * 1100))


def test_a_varchar_grows_and_then_becomes_a_clob(db2):
    texts = ["a", "b" * 600, "c" * 40_000]
    for number, text in enumerate(texts):
        db2.feed(insert(number, note=text))
    assert db2.types()["NOTE"] == ("CLOB", 2**30)
    assert db2.rows(columns="note") == [(text,) for text in texts]


def test_a_whole_number_becomes_a_decimal(db2):
    db2.feed(insert(1, pay=7))
    db2.feed(create(field("pay", "decimal")), insert(2, pay=Decimal("1.25")))
    assert db2.rows() == [(1, "7.00"), (2, "1.25")]


@pytest.mark.parametrize("mode", ["replicate", "insert"])
def test_old_values_read_as_new_ones_in_a_column_that_became_text(db2, mode):
    fields = [each for each in EVERY_TYPE if each["type"] != "string"]
    values = {each["name"]: VALUES[each["name"]] for each in fields} | {"at": "2026-06-17T12:03:18"}
    with db2.target(writeMode=mode) as harness:
        harness.feed([create(*fields), insert(1, **values), insert(2)])
        harness.feed(
            [create(*(field(name) for name in values)), insert(3, **dict.fromkeys(values, "x"))]
        )
        harness.feed([create(*fields), insert(4, **values)])
    old, empty, _, new = db2.rows()
    assert old[1:] == new[1:]
    assert set(empty[1:]) == {None}


def test_a_key_of_whole_numbers_becomes_text_and_is_still_found(db2):
    db2.feed(_keyed_by(field("a", "integer")), _record(1, name="old"))
    db2.feed(_keyed_by(field("a")), _record("x", name="other"), _record("1", name="new"))
    assert db2.rows() == [("1", "new"), ("x", "other")]


def test_a_key_that_db2_would_spell_otherwise_as_text_stops_the_target(db2):
    db2.feed(_keyed_by(field("a", "timestamp")), _record("2026-06-17T12:03:18"))
    assert "load it again" in db2.failure(_keyed_by(field("a")), _record("x"))
    assert db2.types()["A"][0] == "TIMESTAMP"


def test_a_preview_never_drops_a_column_that_only_the_target_can_copy(db2):
    db2.feed(insert(1, ok=True))
    script = previewed(db2.folder, read_events([insert(2, ok="perhaps")]), **db2.login)
    assert "rewrites the column OK" in script
    assert "DROP" not in script


@pytest.mark.parametrize("schema", [None, "o'hr"])
def test_an_interrupted_reorg_is_repeated_at_the_next_start(db2, schema):
    db2.feed(insert(1, note="a"), schema=schema)
    db2.server.interrupts_reorg = True
    db2.failure(insert(2, note="b" * 40_000), schema=schema)
    assert db2.sql("SELECT tabname FROM sysibmadm.admintabinfo WHERE reorg_pending = 'Y'") == [
        ("F",)
    ]
    db2.server.interrupts_reorg = False
    db2.feed(insert(2, note="b" * 40_000), schema=schema)
    assert db2.rows(f'"{(schema or "loader").upper()}".f') == [(1, "a"), (2, "b" * 40_000)]


def test_a_copy_that_is_cut_short_leaves_the_table_as_it_was(db2):
    db2.feed(insert(1, note="a"))
    db2.interrupt('ALTER TABLE "F" RENAME', HangUp())
    db2.failure(insert(2, note="b" * 40_000))
    assert list(db2.types()) == ["ISN", "NOTE"]
    db2.feed(insert(2, note="b" * 40_000))
    assert db2.rows() == [(1, "a"), (2, "b" * 40_000)]


def test_a_target_that_may_not_ask_for_pending_reorgs_goes_on(db2):
    db2.feed(insert(1))
    db2.interrupt(
        "SELECT reorg_pending",
        SqlError(-551, "42501", "LOADER", "SELECT", "SYSIBMADM.ADMINTABINFO"),
    )
    db2.feed(insert(2))
    assert db2.rows() == [(1,), (2,)]


# Memory


def test_only_values_that_the_driver_does_not_leak_are_bound(db2, monkeypatch):
    import ibm_db

    rows = []
    execute_many = ibm_db.execute_many

    def spy(statement, parameters):
        rows.extend([type(value) for value in row] for row in parameters)
        return execute_many(statement, parameters)

    monkeypatch.setattr(ibm_db, "execute_many", spy)
    fields = EVERY_TYPE[:-2]  # large objects go one by one
    db2.feed(
        create(*fields),
        insert(1, **{each["name"]: VALUES[each["name"]] for each in fields}),
        writeMode="insert",
    )
    assert rows == [[str, str, str, float, int, str, str, str]]


def test_binary_keys_arrive_exactly_and_never_as_bytes_that_the_driver_would_keep(db2, monkeypatch):
    import ibm_db

    types = set()
    execute_many = ibm_db.execute_many

    def spy(statement, parameters):
        types.update(type(value) for row in parameters for value in row)
        return execute_many(statement, parameters)

    monkeypatch.setattr(ibm_db, "execute_many", spy)
    declaration = _keyed_by(field("a", "bytes"))
    db2.feed(declaration, _record("AP8A", n=1), _record("AA==", n=2), _record("", n=3))
    db2.feed(declaration, _record("AP8A", n=4), _record("AA==") | {"op": "delete"})
    assert db2.rows() == [(b"", 3), (b"\0\xff\0", 4)]
    assert bytes not in types


@pytest.mark.parametrize("size", [1, 1_000, 40_000, 3_000_000])
def test_a_blob_of_any_size_arrives_beside_nulls_and_other_large_objects(db2, size):
    raw = random.Random(size).randbytes(size)
    text = base64.b64encode(raw).decode()
    db2.feed(create(*EVERY_TYPE), insert(1, raw=text), insert(2, **VALUES | {"raw": text}))
    assert db2.rows(columns="isn, raw, note") == [(1, raw, None), (2, raw, VALUES["note"])]


def test_a_refused_row_with_a_blob_is_named(db2):
    db2.sql("CREATE TABLE F (ISN BIGINT NOT NULL, N INTEGER CHECK (N > 0), RAW BLOB(1M))")
    message = db2.failure(create(field("raw", "bytes")), insert(3, n=0, raw="AP8A"))
    assert "SQL0545N" in message


def test_a_blob_that_the_driver_reads_as_a_memoryview_becomes_text(db2, monkeypatch):
    """The driver does so for a BLOB, which the stand-in sends as a VARBINARY."""
    import ibm_db

    field_type = ibm_db.field_type

    def with_blobs(statement, index):
        if ibm_db.field_name(statement, index) == "RAW":
            return "blob"
        return field_type(statement, index)

    monkeypatch.setattr(ibm_db, "field_type", with_blobs)
    db2.feed(create(field("raw", "bytes")), insert(1, raw="AP8A"))
    db2.feed(create(field("raw")), insert(2, raw="no base64!"))
    assert db2.rows() == [(1, "AP8A"), (2, "no base64!")]


def test_binary_values_are_freed_once_they_are_written(db2):
    size = 100_000
    declaration = create(field("raw", "bytes"))
    with db2.target() as harness:
        harness.feed([declaration, insert(0, raw="AAAA")])
        tracemalloc.start()
        try:
            harness.feed(
                [
                    declaration,
                    *(insert(number, raw="AAAA" * (size // 3)) for number in range(1, 41)),
                ]
            )
            harness.feed([declaration, insert(0, raw="AAAA")])
            gc.collect()
            kept, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert kept < 10 * size
    assert db2.rows(columns="raw")[-1] == (bytes(size - 1),)


def test_a_reload_is_proved_equal_and_damage_is_named(db2):
    fields = [
        field("name"),
        field("pay", "decimal"),
        field("born", "date"),
        field("at", "timestamp"),
    ]
    description = create(*fields, field("lang", multiple=True))
    values = {"pay": Decimal("2.50"), "born": "1970-02-03", "at": "2026-02-03T10:00:00.5Z"}
    records = [populate(number, name="é", lang=["a"], **values) for number in (1, 2)]
    db2.feed(description, insert(9, name="stale"))
    assert reload(db2, description, *records) == []
    assert damage(db2, description, *records) == {}
    db2.sql("UPDATE F SET NAME = 'e' WHERE ISN = 2")
    assert damage(db2, description, *records) == {2: {"name": ("é", "e")}}
