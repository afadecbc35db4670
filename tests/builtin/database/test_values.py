"""Decimals in SQLite, and the values that only some databases have a type for."""

import json
import random
from datetime import timedelta
from decimal import Decimal

import pytest

from admin_gui.sdk import AdminError, read_events
from tests.builtin.database.store import (
    Store,
    create,
    delete,
    field,
    insert,
    on_mysql_family,
    on_servers,
    only,
    update,
)
from tests.inputs import INPUTS

#: Enough rows to take each database's way for many.
MANY = 120


def _feed_input(store, name):
    with store.target() as harness:
        harness.feed(read_events((INPUTS / f"{name}.jsonl").read_bytes(), key="id"))


@only("sqlite")
@pytest.mark.parametrize(
    "declared",
    [
        None,
        field("v", "decimal"),
        field("v", "decimal", precision=5, scale=2),
        field("v", "decimal", precision=38, scale=9),
    ],
)
def test_decimals_in_sqlite_compare_as_numbers(store, declared):
    first = [create(declared)] if declared else []
    store.feed(*first, insert(1, v=Decimal("9.50")), insert(2, v=Decimal("100.00")))
    assert store.sql("SELECT min(v), max(v) FROM f") == [(9.5, 100)]
    assert store.sql("SELECT isn FROM f WHERE v > 10") == [(2,)]


@only("sqlite")
def test_decimals_in_sqlite_are_exact_and_text_only_beyond_15_digits(store):
    source = random.Random(11)
    numbers = [
        Decimal(source.randrange(-(10**15), 10**15)).scaleb(source.randint(-20, 20))
        for _ in range(2000)
    ]
    numbers += [Decimal(2**63 - 1), Decimal(-(2**63))]
    declaration = create(field("v", "decimal"))
    store.feed(declaration, *(insert(place, v=number) for place, number in enumerate(numbers)))
    assert store.sql("SELECT count(*) FROM f WHERE typeof(v) = 'text'") == [(0,)]
    assert [Decimal(str(value)) for _, value in store.rows()] == numbers
    numbers.append(Decimal("0.1234567890123456"))
    store.feed(declaration, insert(len(numbers), v=numbers[-1]))
    assert [Decimal(value) for _, value in store.rows()] == numbers


@pytest.mark.parametrize("digits", ["2", "1234567890123456789012"])
def test_a_decimal_key_is_found_by_its_value(store, digits):
    declaration = create(field("k", "decimal"), key=["k"])
    store.feed(declaration, insert(1, k=f"{digits}.50", m=[1]))
    store.feed(declaration, delete(1, k=Decimal(f"{digits}.5")))
    assert store.rows() == store.rows("f_m") == []


@only("sqlite")
def test_a_table_with_decimals_as_text_stays_and_its_keys_are_found(store):
    store.sql(*(INPUTS / "version-1-decimals.sql").read_text().split(";\n"))
    declaration = create(field("k", "decimal"), field("v", "decimal"), key=["ISN", "k"])
    changes = [
        update(1, k=Decimal("2.5"), v=Decimal("7.10"), m=["new"]),
        update(2, k=Decimal("2.50"), v=8),
        delete(3, k=3),
        insert(4, k=Decimal("4.20"), v=9, other=["x"]),
    ]
    store.feed(declaration, *changes, owner="version-1:1")
    assert store.rows() == [(1, "2.50", "7.10"), (2, "2.5", "8"), (4, "4.20", "9")]
    assert store.rows("f_m") == [(1, "2.50", 1, "new")]
    assert store.rows("f_other") == [(4, "4.20", 1, "x")]


@only("postgresql")
def test_debeziums_interval_goes_into_an_interval_column(store):
    store.sql("CREATE TABLE thing (id INT PRIMARY KEY, span INTERVAL)")
    _feed_input(store, "pginterval")
    assert store.sql("SELECT span::text FROM thing") == [("00:01:30",)]


@only("postgresql")
@pytest.mark.parametrize("count", [1, MANY])
@pytest.mark.parametrize(
    ("declared", "value", "span"),
    [
        (
            field("v", "integer", unit="microseconds"),
            -(10**14) - 1,
            timedelta(microseconds=-(10**14) - 1),
        ),
        (field("v", "integer", unit="nanoseconds"), 2_000, timedelta(microseconds=2)),
        (field("v", "integer", unit="seconds"), 90, timedelta(seconds=90)),
        (field("v"), "P0Y0M3DT-4H5M6.78S", timedelta(days=3, hours=-4, minutes=5, seconds=6.78)),
        (field("v", "time"), "30:00:00", timedelta(hours=30)),
    ],
)
def test_a_span_of_time_keeps_its_length_in_an_interval_column(store, count, declared, value, span):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v INTERVAL)")
    store.feed(create(declared), *(insert(number, v=value) for number in range(count)))
    assert store.sql("SELECT v FROM f") == [(span,)] * count


@only("postgresql")
@pytest.mark.parametrize(
    ("column", "declared", "value", "cause"),
    [
        ("INTERVAL", field("v", "integer"), 90_000_000, "does not tell its unit"),
        ("INTERVAL", field("v"), "90000000", "does not fit"),
        ("INTERVAL(0)", field("v", "integer", unit="milliseconds"), 1_500, "does not fit"),
        ("INTERVAL", field("v", "integer", unit="nanoseconds"), 2_001, "does not fit"),
        ("TIME", field("v", "integer", unit="nanoseconds"), 2_001, "does not fit"),
        ("INTERVAL DAY", field("v", "integer", unit="seconds"), 172_800, "does not fit"),
    ],
)
def test_a_span_that_an_interval_column_would_change_stops_the_target(
    store, column, declared, value, cause
):
    store.sql(f"CREATE TABLE f (isn INT PRIMARY KEY, v {column})")
    message = store.failure(create(declared), insert(1, v=value))
    assert message.startswith("f, ISN 1, field v: ")
    assert cause in message


@on_mysql_family
def test_debeziums_interval_goes_into_a_time_column(store):
    store.sql("CREATE TABLE thing (id INT PRIMARY KEY, span TIME)")
    _feed_input(store, "pginterval")
    assert store.rows("thing") == [(1, timedelta(seconds=90))]


@only("postgresql")
def test_debeziums_array_goes_into_an_array_column(store):
    store.sql("CREATE TABLE thing (id INT PRIMARY KEY, tags TEXT[], span INTERVAL)")
    _feed_input(store, "pgarray")
    assert store.rows("thing") == [(1, ["a", "b"], None)]
    assert store.tables() == ["thing"]


@only("postgresql")
@pytest.mark.parametrize("count", [1, MANY])
def test_an_array_column_gets_each_list_exactly(store, count):
    store.sql(
        "CREATE TABLE f (isn INT PRIMARY KEY, t TEXT[], b BYTEA[], s INTERVAL[], n "
        "INT[][], e TEXT[], x TEXT[])"
    )
    texts = ['a"b', "c\\d", "NULL", None, "", " {e,f} ", "g\th\n"]
    declaration = create(
        field("b", "bytes", multiple=True), field("s", "integer", multiple=True, unit="seconds")
    )
    record = {"t": texts, "b": ["AP9c"], "s": [90], "n": [[1, 2], [3, 4]], "e": []}
    store.feed(declaration, *(insert(number, x=["old"]) for number in range(count)))
    store.feed(declaration, *(update(number, **record) for number in range(count)))
    expected = (texts, [b"\0\xff\\"], [timedelta(seconds=90)], [[1, 2], [3, 4]], [], None)
    assert store.sql("SELECT t, b, s, n, e, x FROM f") == [expected] * count


@only("postgresql")
def test_a_member_that_an_array_column_would_round_stops_the_target(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v NUMERIC(3, 1)[])")
    assert store.failure(insert(1, v=[1]), insert(2, v=[Decimal("1.25")])).startswith(
        "f, ISN 2, field v: "
    )


@only("postgresql")
def test_a_child_table_is_still_filled_beside_an_array_column(store):
    store.feed(insert(1, m=["a"]))
    store.sql("ALTER TABLE f ADD m TEXT[]")
    store.feed(update(1, m=["b"]))
    assert store.rows() == [(1, ["b"])]
    assert store.rows("f_m") == [(1, 1, "b")]


@only("sqlite", "postgresql", "mysql")
def test_a_json_column_gets_a_list_or_a_group_whole(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, m JSON, g JSON)")
    store.feed(insert(1, m=[1, "ü"], g={"a": {"b": [None]}}))
    (values,) = store.rows("f", "m, g")
    assert [json.loads(each) if isinstance(each, str) else each for each in values] == [
        [1, "ü"],
        {"a": {"b": [None]}},
    ]
    assert store.tables() == ["f"]


def _texts(store, table, column):
    text_type = "CHAR" if store.is_mysql_family else "TEXT"
    return [text for _, text in store.rows(table, f"id, CAST({column} AS {text_type})")]


@pytest.mark.parametrize("name", ["infinity-micro", "infinity-tz"])
def test_an_infinite_timestamp_is_stored(store, name):
    _feed_input(store, name)
    assert store.sql("SELECT id FROM price WHERE valid_to = 'infinity'") == [(2,)]


@only("postgresql")
@pytest.mark.parametrize("name", ["infinity-micro", "infinity-tz"])
@pytest.mark.parametrize("column", ["TIMESTAMP", "TIMESTAMPTZ", "DATE"])
def test_postgresql_stores_infinity_in_a_column_that_exists(store, name, column):
    store.sql(f"CREATE TABLE price (id INT PRIMARY KEY, valid_to {column})")
    _feed_input(store, name)
    assert store.sql("SELECT id FROM price WHERE NOT isfinite(valid_to)") == [(2,)]


@on_mysql_family
def test_infinity_stops_the_target_at_a_column_that_cannot_hold_it(store):
    store.sql("CREATE TABLE price (id INT PRIMARY KEY, valid_to DATETIME)")
    with pytest.raises(AdminError, match="price, id 2, field valid_to: 'infinity' does not fit"):
        _feed_input(store, "infinity-tz")
    assert store.rows("price") == []


@only("mariadb")
def test_infinity_stops_no_other_target(store, bare_plant):
    store.sql("CREATE TABLE price (id INT PRIMARY KEY, valid_to DATETIME)")
    other = Store("sqlite", None, store.folder)
    bare_plant.source("In", source=str(INPUTS / "infinity-tz.jsonl"), key="id")
    bare_plant.target("Narrow", "Database", url=store.url)
    bare_plant.target("Wide", "Database", url=other.url)
    bare_plant.start()
    bare_plant.until(lambda: "'infinity' does not fit" in bare_plant.log)
    bare_plant.until(lambda: other.tables() and len(other.rows("price")) == 3)
    assert other.rows("price") == [(1, "2026-01-01 00:00:00+00:00"), (2, "infinity"), (3, None)]


@on_servers
def test_an_earlier_timestamp_keeps_its_zone_when_its_column_must_become_text(store):
    declaration = create(field("v", "timestamp"))
    store.feed(declaration, insert(1, v="2026-01-01T00:00:00Z"))
    store.feed(declaration, insert(2, v="+999999-01-01T00:00:00Z"))
    assert store.rows() == [(1, "2026-01-01 00:00:00+00:00"), (2, "+999999-01-01T00:00:00+00:00")]


def test_a_time_beyond_a_day_is_stored(store):
    _feed_input(store, "long-time")
    assert [text.removesuffix(".000000") for text in _texts(store, "task", "spent")] == [
        "01:00:00",
        "30:00:00",
    ]


@on_mysql_family
def test_a_time_column_holds_838_hours_and_no_more(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v TIME(2))")
    declaration = create(field("v", "time"))
    store.feed(declaration, insert(1, v="838:59:59"), insert(2, v="-00:30:00.25"))
    assert store.rows() == [
        (1, timedelta(hours=839, seconds=-1)),
        (2, -timedelta(minutes=30, seconds=0.25)),
    ]
    assert "does not fit" in store.failure(declaration, insert(3, v="839:00:00"))
    assert "does not fit" in store.failure(declaration, insert(3, v="30:00:00.125"))


@only("postgresql")
def test_a_long_time_stops_the_target_at_a_column_for_times_of_day(store):
    store.sql("CREATE TABLE task (id INT PRIMARY KEY, spent TIME)")
    with pytest.raises(AdminError, match="task, id 2, field spent: '30:00:00' does not fit"):
        _feed_input(store, "long-time")
