"""A column that becomes text keeps its values, and they read as those that come later do."""

import base64
import random
import struct
from decimal import Decimal

import pytest

from admin_gui.builtin.database.dialects.mysql import Mysql
from admin_gui.sdk import AdminError
from tests.builtin.database.store import (
    create,
    delete,
    field,
    insert,
    on_mysql_family,
    only,
    update,
)


def _floats():
    source = random.Random(11)
    chosen = [
        0.0,
        1.0,
        -1.5,
        0.1 + 0.2,
        1e15,
        1e16,
        1e23,
        1e-4,
        1e-5,
        123456789012345.67,
        5e-324,
        1.7976931348623157e308,
    ]
    of_any_bits = [struct.unpack("d", source.randbytes(8))[0] for _ in range(150)]
    of_few_digits = [
        float(f"{source.randint(-999, 999)}e{source.randint(-20, 30)}") for _ in range(150)
    ]
    of_all_digits = [source.uniform(-1, 1) * 10 ** source.randint(-18, 24) for _ in range(150)]
    return [
        number
        for number in (*chosen, *of_any_bits, *of_few_digits, *of_all_digits)
        if number == number
    ]


def _base64(data):
    return base64.b64encode(data).decode()


#: For each case: the field, its values, and the text of each where that is not its `str`.
CASES = {
    "float": (field("v", "float"), _floats(), None),
    "boolean": (field("v", "boolean"), [True, False], ["true", "false"]),
    "bytes": (field("v", "bytes"), [_base64(bytes(range(256))), "", "YQ=="], None),
    "integer": (field("v", "integer"), [1, -(2**63)], None),
    "money": (
        field("v", "decimal", precision=7, scale=2),
        ["9.50", "100", "-0.5", "0"],
        ["9.50", "100.00", "-0.50", "0.00"],
    ),
    "date": (field("v", "date"), ["2026-06-17", "0001-02-03"], None),
    "time": (field("v", "time"), ["04:05:06", "04:05:06.500000", "00:00:00.000007"], None),
    "zoned time": (field("v", "time"), ["04:05:06+02:00", "04:05:06.500000-05:45"], None),
    "timestamp": (
        field("v", "timestamp"),
        ["2026-06-17 12:03:18", "0001-01-01 00:00:00.120000"],
        None,
    ),
    "zoned timestamp": (
        field("v", "timestamp"),
        ["2026-06-17T12:03:18+02:00"],
        ["2026-06-17 10:03:18+00:00"],
    ),
}


def _column(store, table="f", name="v"):
    return [value for _, value in store.rows(table, f"isn, {name}")]


@pytest.mark.parametrize("case", CASES)
def test_old_values_read_as_new_ones_do(store, case):
    declared, values, texts = CASES[case]
    texts = texts or list(map(str, values))
    count = len(values)
    store.feed(
        create(declared),
        insert(-1),
        *(insert(number, v=value) for number, value in enumerate(values)),
    )
    store.feed(create(field("v")), insert(count, v="text"))
    store.feed(
        create(declared),
        *(insert(count + 1 + number, v=value) for number, value in enumerate(values)),
    )
    assert _column(store) == [None, *texts, "text", *texts]


def test_undeclared_numbers_read_alike_before_and_after(store):
    numbers = [1, Decimal("1.5"), Decimal("2.250"), 100, Decimal("0.00001")]
    for number, value in enumerate([*numbers, "text", *numbers]):
        store.feed(insert(number, v=value))
    column = _column(store)
    assert column[:5] == column[6:]
    assert column[:2] == ["1", "1.5"]
    assert list(map(Decimal, column[:5])) == numbers


@pytest.mark.parametrize(
    ("first", "second", "texts"),
    [(True, 5, ["true", "5"]), (True, 1, ["true", "1"]), (5, True, ["5", "true"])],
)
def test_a_boolean_and_a_number_stay_what_they_are(store, first, second, texts):
    store.feed(insert(1, v=first))
    store.feed(insert(2, v=second))
    assert _column(store) == texts


def test_keys_that_were_numbers_are_found_once_they_are_text(store):
    store.feed(insert(1, v="a", m=["a"]), insert(2, v="a", m=["a"]))
    store.feed(insert(Decimal("2.50"), v="a", m=["a"]), insert(Decimal("3.5"), v="a", m=["a"]))
    store.feed(insert("x", v="a", m=["a"]))
    store.feed(update(1, v="b", m=["b"]), delete(Decimal("2.0")), delete(Decimal("2.5")))
    store.feed(update(Decimal("3.500"), v="b", m=["b"]))
    assert store.rows() == [("1", "b"), ("3.5", "b"), ("x", "a")]
    assert store.rows("f_m") == [("1", 1, "b"), ("3.5", 1, "b"), ("x", 1, "a")]


def test_a_child_table_that_comes_later_has_the_key_as_its_parent_has(store):
    store.feed(insert("x"))
    store.feed(insert(Decimal("2.50"), m=["a"]))
    assert store.sql("SELECT f.isn, m FROM f JOIN f_m ON f.isn = f_m.isn") == [("2.5", "a")]
    assert store.rows("f_m") == [("2.5", 1, "a")]


def test_a_key_of_bytes_is_found_once_it_is_text(store):
    key = _base64(b"\xff" * 255)
    store.feed(create(field("k", "bytes"), key=["k"]), insert(1, k=key))
    store.feed(create(field("k"), key=["k"]), insert(2, k="text"), update(3, k=key))
    assert store.rows("f", "isn, k") == [(2, "text"), (3, key)]


@only("postgresql")
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("float", ["nan", "inf", "-inf", "-0.0"]),
        ("date", ["infinity", "+10000-01-02", "0000-01-01", "-0043-03-15"]),
        ("timestamp", ["-infinity", "+123456-01-02T03:04:05.600000", "-0043-03-15T12:00:00"]),
        ("time", ["24:00:00"]),
    ],
)
def test_what_only_postgresql_holds_reads_as_it_came(store, kind, values):
    store.feed(
        create(field("v", kind)), *(insert(number, v=value) for number, value in enumerate(values))
    )
    assert store.sql("SELECT DISTINCT pg_typeof(v) = 'text'::regtype FROM f") == [(False,)]
    store.feed(create(field("v")), insert(9, v="text"))
    assert _column(store) == [*values, "text"]


@on_mysql_family
@pytest.mark.parametrize("done", range(1, 6))
def test_a_widening_that_was_cut_off_is_finished_at_the_next_start(store, monkeypatch, done):
    data = _base64(b"\xff\0")
    store.feed(create(field("v", "bytes"), field("w")), insert(1, v=data, w="w"), insert(2))
    widening = Mysql.widening
    events = create(field("v"), field("w")), insert(3, v="text")
    with monkeypatch.context() as patch:
        patch.setattr(
            Mysql, "widening", lambda *arguments: [*widening(*arguments)[:done], "NO STATEMENT"]
        )
        with pytest.raises(AdminError, match="must become"):
            store.feed(*events)
    store.feed(*events)
    assert store.rows() == [(1, data, "w"), (2, None, None), (3, "text", None)]


def test_widening_keeps_the_operators_index(store):
    store.feed(insert(Decimal("1.5"), v=1))
    store.sql("CREATE UNIQUE INDEX mine ON f (v, isn)")
    store.feed(insert("x", v=2))
    assert store.indexes() == {"mine": store.folded("v", "ISN")}
