"""An undamaged table shows no difference, and any damage is named by its record and field."""

import random
import sqlite3
from decimal import Decimal

import pytest

from admin_gui.builtin.database.reading_back import file_comparison, row_spool
from admin_gui.sdk import AdminError
from tests.builtin.database.loading import damage, events_of, populate, repair
from tests.builtin.database.store import create, delete, field, only

INCOME = {
    "name": "income",
    "multiple": True,
    "fields": [field("salary", "decimal"), field("bonus", "integer", multiple=True)],
}
EMPLOYEES = create(field("name"), {"name": "address", "fields": [field("city")]}, INCOME)


def employee(number):
    income = [{"salary": Decimal("10.50"), "bonus": [1, 2]}, {"salary": 20}]
    return populate(number, name=f"n{number}", address={"city": "Ulm"}, income=income)


@pytest.mark.parametrize("slice_bytes", [1, 2**19])
def test_damage_is_named_as_the_operator_knows_it_and_a_repair_mends_it(
    store, monkeypatch, slice_bytes
):
    monkeypatch.setattr(file_comparison, "SLICE_BYTES", slice_bytes)
    monkeypatch.setattr(row_spool, "BUFFER_BYTES", 100)
    records = list(map(employee, range(8)))
    store.feed(EMPLOYEES, *records)
    assert damage(store, EMPLOYEES, *records) == {}
    store.sql(
        "DELETE FROM f WHERE isn = 1",
        "UPDATE f SET city = 'Ulm ', name = NULL WHERE isn = 2",
        "UPDATE f_income SET salary = 21 WHERE isn = 3 AND income_index = 2",
        "DELETE FROM f_income_bonus WHERE isn = 4 AND bonus_index = 1",
        "INSERT INTO f_income (isn, income_index) VALUES (5, 3), (98, 1)",
        "INSERT INTO f (isn) VALUES (99)",
    )
    assert damage(store, EMPLOYEES, *records) == {
        1: "missing",
        2: {"name": ("n2", None), "address.city": ("Ulm", "Ulm ")},
        3: {"income[2].salary": ("20", "21")},
        4: {"income[1].bonus[1]": (1, None)},
        5: {"income[3]": (None, "(empty)")},
        98: "extra",
        99: "extra",
    }
    repair(store, EMPLOYEES, *records[1:6], delete(98), delete(99))
    assert damage(store, EMPLOYEES, *records) == {}


@only("sqlite")
@pytest.mark.parametrize("seed", range(10))
def test_records_may_come_in_any_order_and_with_gaps(store, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(file_comparison, "SLICE_BYTES", chance.choice([1, 300]))
    stored = set(chance.sample(range(-5, 25), 27))
    expected = sorted(chance.sample(range(-5, 25), 27))
    expected.append(expected.pop(chance.randrange(27)))
    store.feed(EMPLOYEES, *map(employee, stored))
    missing = dict.fromkeys(set(expected) - stored, "missing")
    extra = dict.fromkeys(stored - set(expected), "extra")
    assert damage(store, EMPLOYEES, *map(employee, expected)) == missing | extra


@only("sqlite")
def test_read_back_gives_each_record_as_stored(store):
    store.feed(EMPLOYEES, employee(1))
    description, record = events_of([EMPLOYEES, employee(1)])
    with store.target(checking=True) as harness:
        (read,) = harness.target.read_back(description)
        assert read == harness.target.as_stored(record)
    assert read["income[1].salary"] == "10.5"


def test_a_key_with_two_rows_differs_until_it_is_repaired(store):
    store.sql("CREATE TABLE f (isn INT, v VARCHAR(9))")
    records = [populate(1, v="a"), populate(2, v="b")]
    store.feed(*records)
    store.sql("INSERT INTO f VALUES (1, 'a')")
    assert damage(store, *records) == {1: {"(rows)": (None, 2)}}
    repair(store, records[0])
    assert store.rows() == [(1, "a"), (2, "b")]


#: A column's type, a value for it, and another as SQL.
_ANYWHERE = [
    ("CHAR(6)", "ab ", "'abc'"),
    ("VARCHAR(20)", Decimal("2.50"), "'2.5'"),
    ("VARCHAR(20)", True, "'True'"),
    ("INT", "007", "8"),
    ("DATE", "2026-02-03T00:00:00", "'2026-02-04'"),
    ("DECIMAL(12,4)", Decimal("-1.5"), "-1.5001"),
    ("DECIMAL(12,8)", Decimal("1E-7"), "0"),
    ("DECIMAL(12,2)", 100, "10"),
    ("REAL", Decimal("1.1"), "1.100001"),
    ("DOUBLE PRECISION", Decimal("0.1"), "0.10000000000000002"),
    ("TIME", "10:00:00", "'10:00:01'"),
    ("BOOLEAN", True, "FALSE"),
]
_OWN_TYPES = {
    "sqlite": [
        ("TIMESTAMP", "2026-02-03T10:00:00.5+02:00", "'2026-02-03 10:00:00.5'"),
        ("", True, "0"),
        ("", Decimal("2.50"), "3"),
        ("BLOB", "ab", "x'61'"),
        ("JSON", {"b": [1], "a": None}, "'{}'"),
    ],
    "postgresql": [
        ("TIMESTAMPTZ", "2026-02-03T10:00:00.5+02:00", "'2026-02-03 10:00:00.5+00'"),
        ("TIMESTAMPTZ", "2026-02-03T10:00:00", "'2026-02-03 10:00:00+01'"),
        ("TIMESTAMP(3)", "2026-02-03T10:00:00.120Z", "'2026-02-03 10:00:00.121'"),
        ("TIMESTAMP", "infinity", "'-infinity'"),
        ("TIMETZ", "10:00:00+02:00", "'10:00:00+02:30'"),
        ("DATE", "-0044-03-15", "'0044-03-15'"),
        ("NUMERIC", "NaN", "0"),
        ("MONEY", Decimal("1234.5"), "1"),
        ("UUID", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "gen_random_uuid()"),
        ("JSONB", {"b": [Decimal("1.0")], "a": None}, "'{}'"),
        ("INTERVAL", "P1DT2H", "'1 day'"),
        ("TEXT[]", ["a", "b c", None], "'{a}'"),
        ("INET", "10.0.0.1", "'10.0.0.2'"),
        ("BYTEA", "ab", "'a'"),
    ],
    "mariadb": [
        ("DATETIME(3)", "2026-02-03T10:00:00.5+02:00", "'2026-02-03 10:00:00.5'"),
        ("TIMESTAMP NULL", "2026-02-03T10:00:00Z", "'2026-02-03 11:00:00'"),
        ("FLOAT", Decimal("1.1"), "1.100001"),
        ("FLOAT(6,2)", Decimal("1.23"), "1.24"),
        ("ENUM('Red','Blue')", "red", "'Blue'"),
        ("SET('a','b')", "b,a", "'a'"),
        ("BINARY(4)", "ab", "'a'"),
        ("BIT(4)", 5, "4"),
        ("YEAR", 2026, "2027"),
    ],
}
_OWN_TYPES["mysql"] = [*_OWN_TYPES["mariadb"], ("JSON", {"b": [1], "a": None}, "'{}'")]


def test_a_column_of_any_type_differs_only_once_it_is_changed(store):
    cases = {f"c{number}": case for number, case in enumerate(_ANYWHERE + _OWN_TYPES[store.kind])}
    columns = ", ".join(f"{name} {sql_type}" for name, (sql_type, _, _) in cases.items())
    store.sql(f"CREATE TABLE f (isn INT PRIMARY KEY, {columns})")
    record = populate(1, **{name: value for name, (_, value, _) in cases.items()})
    store.feed(record, populate(2))
    assert damage(store, record, populate(2)) == {}
    changes = ", ".join(f"{name} = {other}" for name, (_, _, other) in cases.items())
    store.sql(f"UPDATE f SET {changes} WHERE isn = 1")
    assert set(damage(store, record, populate(2))[1]) == set(cases)


def test_each_declared_type_is_read_back_as_it_was_written(store):
    values = {
        "decimal": [Decimal("1.10"), 0, Decimal("-0.0")],
        "float": [1.5, 1e-30, 2],
        "boolean": [True, False, None],
        "bytes": ["AAE=", "", None],
        "date": ["0001-01-01", "2026-02-03", None],
        "time": ["00:00:00", "10:00:00.000100", None],
        "timestamp": ["2026-02-03T10:00:00+05:30", "2026-02-03T10:00:00.250Z", None],
        "string": ["", " ", "😀\n"],
    }
    description = create(*(field(f"a_{kind}", kind) for kind in values))
    records = [
        populate(row, **{f"a_{kind}": column[row] for kind, column in values.items()})
        for row in range(3)
    ]
    store.feed(description, *records)
    assert damage(store, description, *records) == {}


#: The types and values that a field has before it becomes text.
_FORMER_TYPES = [
    [("integer", 7), ("float", 2.0)],
    [("float", 1e22), ("integer", 7)],
    [("float", 2.0), ("decimal", Decimal("2.50"))],
    [("decimal", Decimal("2.50")), ("float", 1e22)],
    [("decimal", Decimal("2.50")), ("decimal", Decimal("1.125"))],
    [("boolean", True), ("boolean", False)],
    [("timestamp", "2026-02-03T10:00:00.25"), ("date", "2026-02-03")],
    [("timestamp", "2026-02-03T10:00:00.25"), ("timestamp", "2026-02-03T10:00:00+02:00")],
]


def test_a_column_that_has_widened_to_text_differs_only_once_it_is_changed(store):
    steps = {
        f"c{number}": [*former, ("string", "007")] for number, former in enumerate(_FORMER_TYPES)
    }
    lines = []
    for row in range(3):
        description = create(*(field(name, each[row][0]) for name, each in steps.items()))
        record = populate(row, **{name: each[row][1] for name, each in steps.items()})
        store.feed(description, record)
        lines += [description, record]
    assert damage(store, *lines) == {}
    store.sql("UPDATE f SET c0 = '7', c6 = '2026-02-03 00:00:01' WHERE isn > 0")
    changed = {key: set(fields) for key, fields in damage(store, *lines).items()}
    assert changed == {1: {"c0", "c6"}, 2: {"c0", "c6"}}


def test_what_the_settings_leave_out_and_what_the_table_computes_is_no_difference(store):
    computed = "twice INT GENERATED ALWAYS AS (isn * 2) STORED"
    store.sql(
        f"CREATE TABLE f (isn INT PRIMARY KEY, v VARCHAR(9), theirs INT DEFAULT 5, {computed})"
    )
    record = populate(1, v="a\0b", twice=7, theirs=1, secret=["x"])
    parameters = {"column": "v, twice", "stripNul": True}
    store.feed(record, **parameters)
    assert damage(store, record, **parameters) == {}


def test_a_key_is_reported_as_the_source_has_it(store):
    store.sql("CREATE TABLE f (isn VARCHAR(9) PRIMARY KEY, v INT)")
    store.feed(populate(Decimal("2.50"), v=1), populate(7, v=1), populate(8, v=1))
    store.sql("UPDATE f SET v = 2 WHERE isn = '7'")
    found = damage(store, populate(Decimal("2.5"), v=1), populate(7, v=1))
    assert found == {7: {"v": (1, 2)}, 8: "extra"}


@only("sqlite")
def test_a_record_that_no_column_could_take_is_a_difference_and_no_error(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v INT)")
    store.feed(populate(1, v=1), populate(2, v=2))
    found = damage(store, populate(1, v="one"), populate(2, v=2, new="x", more=["y"]))
    assert found == {1: {"v": ("one", 1)}, 2: {"new": ("x", None), "more[1]": ("y", None)}}
    assert store.tables() == ["f"]


@only("sqlite")
def test_a_value_that_the_adapter_never_had_is_no_difference(store):
    store.feed(populate(1, v="a", big="x", m=[1]))
    update = populate(1, v="a") | {"op": "update", "unchanged": ["big", "m"]}
    assert damage(store, update) == {}


@only("sqlite")
def test_no_row_of_a_shared_table_is_extra(store):
    shared = {"table": "t", "shareTables": True}
    store.feed(populate(1), populate(2, file="g"), **shared)
    assert damage(store, populate(1), populate(3), **shared) == {3: "missing"}


def test_all_records_are_missing_where_nothing_was_written_and_nothing_is_made(store):
    assert damage(store, EMPLOYEES, employee(1)) == {1: "missing"}
    assert not list(store.folder.glob("*.db"))
    assert store.tables(with_own=True) == []


@only("sqlite")
def test_a_history_is_not_compared(store):
    with pytest.raises(AdminError, match="insert mode"):
        damage(store, populate(1), writeMode="insert")


@only("sqlite")
def test_a_file_with_no_write_ahead_log_can_be_written_while_it_is_read(store, monkeypatch):
    monkeypatch.setattr(file_comparison, "_FIRST_ROWS_AT_ONCE", 2)
    store.sql("CREATE TABLE other (n INT)")
    description, *_ = events_of([EMPLOYEES])
    store.feed(EMPLOYEES, *map(employee, range(9)))
    writer = sqlite3.connect(store.folder / "test.db", timeout=0, isolation_level=None)
    assert writer.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    with store.target(checking=True) as harness:
        harness.target.still_working = lambda: writer.execute("INSERT INTO other VALUES (1)")
        writer.execute("PRAGMA synchronous = OFF")
        assert len(list(harness.target.read_back(description))) == 9
    writer.close()
