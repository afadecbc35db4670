"""The faults that other replication sinks have had, on each real database."""

import time
from datetime import UTC, datetime

import pytest

from admin_gui.sdk import AdminError
from tests.builtin.database.store import create, delete, field, insert, on_servers, update

#: Enough rows to take each database's way for many.
MANY = 120


@pytest.mark.parametrize("count", [1, MANY])
def test_awkward_field_names_become_columns_of_those_names(store, count):
    names = [
        "ORDER",
        "FIRST-NAME",
        "100%",
        'a"b',
        "c`d",
        "%s",
        ":e",
        "?",
        "{0}",
        "x'; DROP TABLE f; --",
    ]
    for value in "ab":
        store.feed(*(insert(number, **dict.fromkeys(names, value)) for number in range(count)))
    store.feed(delete(count))
    assert store.columns() == store.folded("ISN", *names)
    assert store.rows() == [(number, *"b" * len(names)) for number in range(count)]


def test_names_that_differ_after_the_63rd_character_are_two_columns_and_two_tables(store):
    one, two = "ü" * 3 + "n" * 62 + "1", "ü" * 3 + "n" * 62 + "2"
    store.feed(insert(1, **{one: "a", two: "b", f"{one}s": ["c"], f"{two}s": ["d"]}))
    store.feed(insert(2, **{two: "B", one: "A"}))
    assert store.rows() == [(1, "a", "b"), (2, "A", "B")]
    assert sorted(store.rows(f'"{name}"') for name in store.tables()[1:]) == [
        [(1, 1, "c")],
        [(1, 1, "d")],
    ]


def test_the_last_change_of_a_key_in_a_batch_decides(store):
    store.feed(insert(1, v="old", m=[1, 2]))
    store.feed(delete(1), insert(1, v="new", m=[3]), insert(2, v="brief", m=[4]), delete(2))
    assert (store.rows(), store.rows("f_m")) == ([(1, "new")], [(1, 1, 3)])


def test_an_update_shrinks_a_periodic_group(store):
    store.feed(insert(1, pe=[{"n": number, "mu": [number]} for number in range(5)]))
    store.feed(update(1, pe=[{"n": 7, "mu": []}, {"n": 8, "mu": [9]}]))
    assert (store.rows("f_pe"), store.rows("f_pe_mu")) == ([(1, 1, 7), (1, 2, 8)], [(1, 2, 1, 9)])


@pytest.mark.parametrize("count", [1, MANY])
def test_null_is_null_and_the_empty_string_stays(store, count):
    store.feed(*(insert(number, a="x", b="x", c="x") for number in range(count)))
    store.feed(*(update(number, a=None, b="") for number in range(count)))
    assert store.rows() == [(number, None, "", None) for number in range(count)]


def test_an_update_of_a_missing_key_and_a_repeated_insert_leave_one_row(store):
    store.feed(update(1, v="a", m=["a"]), insert(2, v="b", m=["b"]))
    store.feed(insert(2, v="b", m=["b"]), insert(2, v="b", m=["b"]))
    assert (store.rows(), store.rows("f_m")) == ([(1, "a"), (2, "b")], [(1, 1, "a"), (2, 1, "b")])


@pytest.mark.parametrize("is_one_batch", [False, True])
def test_debeziums_placeholder_keeps_the_stored_value(store, is_one_batch):
    def debezium(op, **after):
        return {"op": op, "source": {"table": "f"}, "after": {"ISN": 1, **after}}

    gap = "__debezium_unavailable_value"
    events = [
        debezium("c", n=1, big="large", m=["a"]),
        *(debezium("u", n=n, big=gap, m=[gap]) for n in (2, 3)),
    ]
    for batch in [events] if is_one_batch else [events[:1], events[1:]]:
        store.feed(*batch)
    assert (store.rows(), store.rows("f_m")) == ([(1, 3, "large")], [(1, 1, "a")])


@pytest.mark.parametrize("copies", [1, 10])
def test_awkward_text_is_stored_exactly_as_value_and_as_key(store, copies):
    texts = [
        "a\tb",
        "a\\b",
        "\\N",
        "a\nb\r\n",
        "😀",
        "\\.",
        "'\"%s",
        "a",
        "A",
        "a ",
        "á",
        "NULL",
        "\x1a\u2028",
        "\\",
    ]
    texts = [f"{copy or ''}{text}" for copy in range(copies) for text in texts]
    for _ in range(2):
        store.feed(*(insert(text, v=text, m=[text]) for text in texts))
    assert store.rows() == sorted((text, text) for text in texts)
    store.feed(*map(delete, texts[1:]))
    assert store.rows("f_m") == [(texts[0], 1, texts[0])]


def test_a_nul_is_stored_or_is_an_error_that_names_the_field_and_can_be_stripped(store):
    event = insert(7, pe=[{"note": "a\0b"}])
    if store.kind == "postgresql":
        message = store.failure(event)
        assert "f, ISN 7, field pe.note" in message and "stripNul" in message
    else:
        store.feed(event)
        assert store.rows("f_pe") == [(7, 1, "a\0b")]
    store.feed(event, stripNul=True)
    assert store.rows("f_pe") == [(7, 1, "ab")]


@pytest.fixture
def in_another_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "PST8")
        time.tzset()
        yield
    time.tzset()


def test_a_timestamp_with_an_offset_is_the_same_instant(store, in_another_zone):
    declaration = create(field("t", "timestamp"))
    store.feed(declaration, insert(1, t="2026-06-17T10:03:18.000123"))
    store.feed(declaration, insert(2, t="2026-06-17T12:03:18.000123+02:00"))
    found = [datetime.fromisoformat(str(moment)) for _, moment in store.rows()]
    instant = datetime(2026, 6, 17, 10, 3, 18, 123, UTC)
    assert [each if each.tzinfo else each.replace(tzinfo=UTC) for each in found] == [instant] * 2


@pytest.mark.parametrize("operation", ["update", "delete"])
@pytest.mark.parametrize("data", [{"v": "a"}, {"ISN": None, "v": "a"}, {"ISN": [1]}])
def test_a_change_with_no_key_is_an_error_and_touches_no_row(store, operation, data):
    store.feed(insert(1, v="a"))
    message = store.failure(insert(2, v="b"), {"op": operation, "file": "f", "data": data})
    assert f"f: this {operation} has no value for the key ISN" in message
    assert store.rows() == [(1, "a")]


@pytest.mark.parametrize("is_ours", [False, True])
def test_a_column_that_is_added_while_it_runs_gets_its_values(store, is_ours):
    if not is_ours:
        store.sql("CREATE TABLE f (isn INT PRIMARY KEY, a TEXT)")
    with store.target() as harness:
        harness.feed([insert(1, a="x")])
        harness.feed([insert(2, a="x")])
        store.sql("ALTER TABLE f ADD b VARCHAR(5)")
        harness.feed([insert(3, a="y", b="z")])
    assert store.rows() == [(1, "x", None), (2, "x", None), (3, "y", "z")]


@on_servers
def test_it_reconnects_after_the_server_closed_an_idle_connection(store):
    with store.target(writeMode="insert") as harness:
        harness.feed([insert(1)])
        assert store.server.close_connections(store.database)
        harness.feed([insert(2)])
    assert store.rows() == [(1,), (2,)]


@on_servers
def test_a_restart_of_the_server_loses_and_doubles_nothing(store, plant):
    plant.target(
        type_name="Database", url=store.url, writeMode="insert", batchSize="7", batchTimeout="10ms"
    )
    plant.feed(*map(insert, range(10)))
    plant.start()
    plant.until(lambda: store.tables() and len(store.rows()) == 10)
    plant.feed(*map(insert, range(10, 1500)))
    plant.until(lambda: len(store.rows()) > 10)
    store.server.crash()
    try:
        plant.feed(insert(1500))
        plant.until(lambda: "does not answer" in plant.log)
    finally:
        store.server.start()
    plant.until(lambda: (1500,) in store.rows())
    assert store.rows() == [(number,) for number in range(1501)]


def test_a_database_that_went_back_to_a_backup_is_noticed_by_the_next_batch(store):
    with store.target() as harness:
        harness.feed([insert(1)])
        earlier = harness.position
        harness.feed([insert(2)])
        store.sql(
            "DELETE FROM f WHERE isn = 2",
            f"UPDATE target_adapter_positions SET position = '{earlier}'",
        )
        with pytest.raises(AdminError, match="not the one last written"):
            harness.feed([insert(3)])
    assert store.rows() == [(1,)]
