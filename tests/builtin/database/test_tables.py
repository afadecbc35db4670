"""Which tables and columns are made, how they grow, and what is done with those that exist."""

import json
from datetime import date, time, timedelta
from decimal import Decimal

import pytest

from admin_gui.sdk import AdminError
from tests.builtin.database.store import (
    command,
    create,
    delete,
    field,
    insert,
    on_servers,
    only,
    transaction,
    update,
)

INCOME = {
    "name": "INCOME",
    "multiple": True,
    "fields": [field("CURR"), field("BONUS", "integer", multiple=True)],
}
ADDRESS = {
    "name": "ADDRESS",
    "fields": [field("CITY"), field("NAME"), field("LINE", multiple=True)],
}


def test_a_create_alone_makes_the_tables(store):
    store.feed(
        create(ADDRESS, field("NAME", length=20), field("LANG", multiple=True), INCOME, file="EMP")
    )
    expected = {
        "EMP": ["ISN", "CITY", "ADDRESS_NAME", "NAME"],
        "EMP_INCOME": ["ISN", "INCOME_INDEX", "CURR"],
        "EMP_INCOME_BONUS": ["ISN", "INCOME_INDEX", "BONUS_INDEX", "BONUS"],
        "EMP_LANG": ["ISN", "LANG_INDEX", "LANG"],
        "EMP_LINE": ["ISN", "LINE_INDEX", "LINE"],
    }
    assert store.tables() == store.folded(*expected)
    assert list(map(store.columns, store.tables())) == [
        store.folded(*names) for names in expected.values()
    ]


def test_real_adabas_records_arrive_with_no_create(store, samples):
    records = json.loads((samples / "adabas" / "mfread.json").read_text(encoding="utf-8"))
    store.feed(*(insert(number, **record) for number, record in enumerate(records)))
    assert store.rows("f", 'isn, "first-name"') == [
        (n, each["full-name"]["first-name"]) for n, each in enumerate(records)
    ]
    assert len(store.rows("f_income_bonus")) == sum(
        len(pe["bonus"]) for each in records for pe in each["income"]
    )


def test_each_type_comes_back_as_it_went_in(store):
    values = {
        "decimal": "12345678901234567890.123456789",
        "integer": 2**70,
        "float": 0.1,
        "boolean": True,
    }
    values |= {"date": "0001-02-03", "time": "04:05:06.000007", "bytes": "AP9c"}
    store.feed(create(*(field(kind, kind) for kind in values)), insert(1, **values), insert(2))
    (_, number, large, real, truth, day, clock, data), nulls = store.rows()
    assert (Decimal(number), int(large), real, truth) == (
        Decimal(values["decimal"]),
        2**70,
        0.1,
        True,
    )
    assert date.fromisoformat(str(day)) == date(1, 2, 3) and data == b"\0\xff\\"
    assert clock in ("04:05:06.000007", time(4, 5, 6, 7), timedelta(seconds=14706, microseconds=7))
    assert nulls == (2, *[None] * 7)


@pytest.mark.parametrize(
    ("declared", "small", "large"),
    [
        (field("v", length=3), "abc", "😀" * 70_000),
        (field("v", "decimal", precision=3, scale=0), 123, Decimal("1.5")),
        (
            field("v", "decimal", precision=5, scale=2),
            Decimal("1.25"),
            Decimal("12345678901234567890123456789.125"),
        ),
        (field("v", "integer"), 5, -(2**63) - 1),
        (None, 5, Decimal("0.1")),
        (None, Decimal("0.5"), Decimal("0." + "1" * 70)),
        (None, 5, "007"),
    ],
    ids=range(7),
)
def test_a_value_that_outgrows_our_column_widens_it(store, declared, small, large):
    first = [create(declared)] if declared else []
    store.feed(*first, insert(1, v=small))
    store.feed(*first, insert(2, v=large))
    read = str if isinstance(large, str) else Decimal
    assert [read(str(value)) for _, value in store.rows()] == [read(small), read(large)]


def test_a_key_that_outgrows_its_column_widens_it_in_every_table(store):
    store.feed(insert(1, m=["a"]), insert(2, m=["b"]))
    store.feed(insert("x" * 300, m=["c"]), delete(1), update("2", m=["d"]), update(2, m=["e"]))
    assert (store.rows(), store.rows("f_m")) == (
        [("2",), ("x" * 300,)],
        [("2", 1, "e"), ("x" * 300, 1, "c")],
    )


@only("sqlite")
def test_widening_in_sqlite_keeps_the_operators_index_and_view(store):
    store.feed(insert(1, v=1))
    store.sql("CREATE INDEX mine ON f (v)", "CREATE VIEW seen AS SELECT v FROM f")
    store.feed(insert(2, v=2**70))
    store.feed(insert("k", v=3))
    assert store.rows("seen") == [("1",), (str(2**70),), ("3",)]
    assert store.sql("SELECT tbl_name FROM sqlite_master WHERE name = 'mine'") == [("f",)]


def test_a_new_field_adds_a_column_of_the_type_of_its_first_value(store):
    store.feed(insert(1, a=None))
    store.feed(insert(2, a=5, m=[True]))
    assert (store.rows(), store.rows("f_m")) == ([(1, None), (2, 5)], [(2, 1, True)])


def test_fields_that_differ_in_case_or_shape_lose_nothing(store):
    store.feed(
        insert(1, name="a", NAME="b", xmin="c", v=1),
        insert(2, v=[[2], [3, 4]]),
        insert(3, v={"w": 5}),
    )
    store.feed(insert(4, NAME="B", name="A"))
    assert store.rows() == [
        (1, "a", "b", "c", 1, None),
        (2, *[None] * 5),
        (3, *[None] * 4, 5),
        (4, "A", "B", *[None] * 3),
    ]
    assert store.rows(store.tables()[-1]) == [(2, 1, 1, 2), (2, 2, 1, 3), (2, 2, 2, 4)]


def test_a_file_of_many_wide_fields_gets_its_table(store):
    names = [f"c{number}" for number in range(300)]
    store.feed(
        create(*(field(name, length=60) for name in names)), insert(1, **dict.fromkeys(names, "x"))
    )
    assert store.rows() == [(1, *"x" * 300)]


@pytest.mark.parametrize("key", ["", "PRIMARY KEY"])
@pytest.mark.parametrize("count", [2, 120])
def test_a_table_that_exists_is_used_as_it_is(store, key, count):
    store.sql(
        "CREATE TABLE f "
        f"(mine VARCHAR(9) DEFAULT 'default', born DATE, n NUMERIC(5, 2), isn INT {key})"
    )
    store.feed(*(insert(number, BORN="2001-02-03", n=1, other=None) for number in range(count)))
    store.sql("UPDATE f SET mine = 'kept'")
    store.feed(
        *(update(number, born=None, n=Decimal("2.500")) for number in range(1, count + 1)),
        table="F",
    )
    assert store.columns() == ["mine", "born", "n", "isn"]
    found = store.rows("f", "isn, mine, n")
    assert found == [
        (0, "kept", 1),
        *((n, "kept", 2.5) for n in range(1, count)),
        (count, "default", 2.5),
    ]


@pytest.mark.parametrize(
    ("column", "value", "where"),
    [
        ("VARCHAR(3)", "abcd", ""),
        ("VARCHAR(3)", "abc ", ""),
        ("SMALLINT", 40_000, "postgresql mariadb mysql"),
        ("INTEGER", Decimal("1.5"), ""),
        ("BIGINT", 2**63, ""),
        ("INTEGER", "seven", ""),
        ("NUMERIC(5, 2)", Decimal("1.255"), ""),
        ("NUMERIC(5, 2)", 1000, ""),
        ("NUMERIC(30, 2)", Decimal("1234567890123456789.12"), "sqlite"),
        ("DOUBLE PRECISION", Decimal("0.12345678901234567890"), ""),
        ("FLOAT(20)", Decimal("1234567.89"), "postgresql mariadb mysql"),
        ("DATE", "2026-01-02T03:04:05", ""),
        ("TIME(0)", "03:04:05.600000", "postgresql mariadb mysql"),
        ("TIME(6)", "03:04:05.1234567", ""),
        ("TEXT NOT NULL", None, ""),
    ],
)
def test_a_value_that_does_not_fit_a_strangers_column_names_file_key_and_field(
    store, column, value, where
):
    store.sql(f"CREATE TABLE f (isn INT PRIMARY KEY, v {column})")
    if where and store.kind not in where:
        store.feed(insert(7, v=value))
        assert [type(value)(str(each)) for _, each in store.rows()] == [value]
    else:
        assert store.failure(insert(7, v=value)).startswith("f, ISN 7, field v: ")
        assert store.rows() == []


def test_a_value_with_no_column_in_a_strangers_table_is_an_error(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY)")
    assert "f, ISN 2, field v: the table f has no column v" in store.failure(
        insert(1), insert(2, v=0)
    )


def test_a_rule_of_a_strangers_table_names_the_key_that_breaks_it(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v INT UNIQUE)")
    message = store.failure(
        *(insert(number, v=0 if number == 77 else number) for number in range(200))
    )
    assert message.startswith("f, ISN 77: the write to f failed") and store.rows() == []


@on_servers
def test_a_column_that_was_narrowed_while_it_runs_rounds_nothing(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v NUMERIC(9, 3))")
    with store.target() as harness:
        harness.feed([insert(1, v=1)])
        store.sql(
            f"ALTER TABLE f {'MODIFY v' if store.is_mysql_family else 'ALTER v TYPE'} NUMERIC(9, 1)"
        )
        with pytest.raises(AdminError, match="does not fit"):
            harness.feed([insert(2, v=Decimal("1.25"))])


@only("postgresql")
@pytest.mark.parametrize("count", [1, 120])
def test_postgresqls_own_types_take_text(store, count):
    store.sql(
        "CREATE TYPE mood AS ENUM ('ok')", "CREATE TABLE f (isn uuid PRIMARY KEY, a mood, b jsonb)"
    )
    for _ in range(2):
        store.feed(*(insert(f"{number:032}", a="ok", b='{"a": "\\n"}') for number in range(count)))
    assert store.sql("SELECT a, b FROM f") == [("ok", {"a": "\n"})] * count


@only("mariadb", "mysql")
def test_a_table_without_transactions_is_refused(store):
    store.sql("CREATE TABLE f (isn INT) ENGINE = MyISAM")
    assert "MyISAM has no transactions" in store.failure(insert(1))


@on_servers
def test_a_schema_is_made_and_holds_every_table(store):
    schema = f"{store.database}_S"
    for number in (1, 2):
        store.feed(insert(number, m=[1]), schema=schema)
    assert (
        store.rows(f"{schema}.f_m") == [(1, 1, 1), (2, 1, 1)] and store.tables(with_own=True) == []
    )


def test_refresh_empties_and_drop_removes_only_that_files_tables_after_a_restart(store):
    store.feed(insert(1, m=[1]), insert(1, file="f_other"))
    store.feed(
        insert(2, m=[2]),
        command("refresh"),
        command("gap", None),
        insert(3, m=[3]),
    )
    assert (store.rows(), store.rows("f_m"), store.rows("f_other")) == ([(3,)], [(3, 1, 3)], [(1,)])
    store.feed(insert(4), command("drop"), command("drop"), command("refresh"))
    assert store.tables() == ["f_other"]
    store.feed(insert("new", v=1))
    assert store.rows() == [("new", 1)]


@pytest.mark.parametrize("name", ["refresh", "drop"])
@only("sqlite")
def test_clearing_with_no_file_stops(store, name):
    assert f"A {name} names no file" in store.failure(command(name, None))


def test_a_file_comes_back_within_the_transaction_of_its_drop(store):
    store.feed(insert(1, v=1))
    store.feed(*transaction(command("drop"), insert(2, v=2, w=3)))
    assert store.rows() == [(2, 2, 3)]


@pytest.mark.parametrize("name", ["refresh", "drop"])
def test_a_strangers_table_is_cleared_only_with_consent(store, name):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY)", "INSERT INTO f VALUES (9)")
    assert "did not create it" in store.failure(command(name))
    store.feed(insert(1, m=[1]))
    assert "clearExisting" in store.failure(command(name))
    assert (store.rows(), store.rows("f_m")) == ([(1,), (9,)], [(1, 1, 1)])
    store.feed(command(name), clearExisting=True)
    assert [store.rows(each) for each in store.tables()] == ([[], []] if name == "refresh" else [])


def test_two_files_that_map_to_one_table_are_an_error_unless_that_is_set(store):
    store.feed(insert(1, m=[1]))
    assert "both the file f_m of Employees and the file f of" in store.failure(
        insert(1, file="f_m")
    )
    events = insert(1, file="a", v=1), insert(2, file="b", v=2), update(2, file="a", v=3)
    assert "shareTables" in store.failure(*events, table="t")
    store.feed(*events, table="t", shareTables=True)
    assert store.rows("t") == [(1, 1), (2, 3)]
    assert "writes to it too" in store.failure(command("refresh", "a"), table="t", shareTables=True)


def test_a_changed_key_is_an_error_that_says_what_to_do(store):
    store.feed(create(field("k")), insert(1, k="a"))
    assert "Drop the file's tables" in store.failure(
        create(field("k"), key=["k"]), insert(2, k="b")
    )
