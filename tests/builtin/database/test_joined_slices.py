"""Slices of rows that are joined while PostgreSQL is busy."""

import math

import pytest

from admin_gui.builtin.database.changes import collapsed_changes
from admin_gui.builtin.database.connecting import connection
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.dialects.postgresql import FEWEST_STAGED_ROWS
from admin_gui.builtin.database.rows import row_writes
from admin_gui.builtin.database.rows.row_writes import WriteAction
from admin_gui.sdk import AdminError
from tests.builtin.database.store import delete, insert, only, transaction, update

pytestmark = only("postgresql")

NUMBERS = range(1000, 2000)
#: No slice has more records or deletes than this.
SLICE_ROWS = 3 * FEWEST_STAGED_ROWS


@pytest.fixture(autouse=True)
def sizes(monkeypatch):
    """Keeps the server busy, and notes for each action how many rows its statements have had."""
    monkeypatch.setattr(DatabaseConnection, "_is_busy", True)
    monkeypatch.setattr(connection, "_QUICK_SECONDS", math.inf)
    monkeypatch.setattr(collapsed_changes, "SLICE_BYTES", 6_000)
    noted = {action: [] for action in WriteAction}
    execute = row_writes._execute

    def noting(dialect, connected, write):
        noted[write.action].append(write.rows.size)
        return execute(dialect, connected, write)

    monkeypatch.setattr(row_writes, "_execute", noting)
    return noted


def inserts(numbers=NUMBERS):
    return [insert(number, v=number) for number in numbers]


def test_each_row_keeps_its_own_values_and_children(store, sizes):
    with store.target() as harness:
        harness.feed([insert(number, v=0, m=[0, 0, 0]) for number in NUMBERS[::2]])
        harness.feed([update(number, v=number, m=[number, -number]) for number in NUMBERS])
    assert max(sizes[WriteAction.UPSERT]) > len(NUMBERS) / 2
    assert store.rows() == [(number, number) for number in NUMBERS]
    children = [(number, value) for number in NUMBERS for value in (-number, number)]
    assert store.rows("f_m", "isn, m") == children


def test_slices_for_a_slow_server_are_not_joined(store, sizes, monkeypatch):
    monkeypatch.setattr(connection, "_QUICK_SECONDS", 0)
    store.feed(*inserts())
    assert max(sizes[WriteAction.UPSERT]) <= SLICE_ROWS


def test_deletes_are_joined_with_no_record(store, sizes):
    store.feed(*inserts())
    store.feed(*map(delete, NUMBERS[:-1]), insert(1, v=1))
    assert max(sizes[WriteAction.DELETE]) > SLICE_ROWS
    assert store.rows() == [(1, 1), (1999, 1999)]


@pytest.mark.parametrize("count", range(300, 400, 20))
def test_a_last_slice_of_any_size_joins_those_before_it(store, count):
    with store.target() as harness:
        harness.feed(inserts(NUMBERS[:100]))
        harness.feed([update(number, v=-number) for number in NUMBERS[:count]])
    assert store.rows() == [(number, -number) for number in NUMBERS[:count]]


def test_appended_rows_keep_their_order(store, sizes):
    store.sql("CREATE TABLE f (place serial, isn integer, v integer)")
    store.feed(*inserts(reversed(NUMBERS)), writeMode="insert")
    assert max(sizes[WriteAction.INSERT]) > SLICE_ROWS
    assert [isn for _, isn in store.rows("f", "place, isn")] == list(reversed(NUMBERS))


def test_rows_that_wait_are_written_before_their_table_changes(store):
    late = [insert(2000, v="text"), *inserts(range(2001, 2300)), insert(2300, v=1, w=1)]
    store.feed(*inserts(), *late)
    rows = store.rows()
    assert rows[:1000] == [(number, str(number), None) for number in NUMBERS]
    assert rows[1000] == (2000, "text", None)
    assert rows[-1] == (2300, "1", 1)
    assert len(rows) == 1301


def test_unchanged_fields_stay_in_just_their_own_rows(store):
    store.feed(*(insert(number, v=0, w=number) for number in NUMBERS))
    partial = [update(number, v=1) | {"unchanged": ["w"]} for number in NUMBERS[::3]]
    whole = [update(number, v=2) for number in NUMBERS[1::3]]
    store.feed(*partial, *whole)
    rows = store.rows()
    assert rows[::3] == [(number, 1, number) for number in NUMBERS[::3]]
    assert rows[1::3] == [(number, 2, None) for number in NUMBERS[1::3]]


def test_a_change_of_key_finds_a_row_that_has_waited(store):
    store.sql("CREATE TABLE f (isn integer PRIMARY KEY, v integer, theirs serial)")
    move = update(1, v=1) | {"before": {"ISN": 1999}}
    store.feed(*transaction(*inserts(), move))
    assert store.rows("f", "isn, v") == [(number, number) for number in (1, *NUMBERS[:-1])]


def test_a_refused_row_is_named_and_nothing_is_stored(store):
    store.sql("CREATE TABLE f (isn integer PRIMARY KEY, v integer CHECK (v != 1777))")
    assert store.failure(*transaction(*inserts())).startswith("f, ISN 1777:")
    assert store.rows() == []


def test_rows_that_are_refused_together_are_written_in_the_order_of_the_source(store):
    store.sql("CREATE TABLE f (isn integer PRIMARY KEY, v integer UNIQUE)")
    store.feed(insert(5000, v=1500))
    store.feed(*transaction(delete(5000), *inserts()))
    assert store.rows() == [(number, number) for number in NUMBERS]


def test_rows_that_wait_are_not_written_after_a_value_that_does_not_fit(store):
    store.sql("CREATE TABLE f (isn integer PRIMARY KEY, v integer)")
    with pytest.raises(AdminError, match="does not fit"):
        store.feed(*transaction(*inserts(), insert(2000, v="text")))
    assert store.rows() == []


def test_rows_that_go_one_by_one_are_not_joined(store, sizes):
    """Or the adapter would hear nothing of the target for so many times as long."""
    user = f"u{store.database}"
    store.server.new_user(user)
    store.sql(
        f"GRANT CREATE ON SCHEMA public TO {user}",
        f"REVOKE TEMPORARY ON DATABASE {store.database} FROM PUBLIC",
    )
    with store.target(username=user) as harness:
        harness.feed(inserts(NUMBERS[:FEWEST_STAGED_ROWS]))
        harness.feed(inserts())
    assert store.rows() == [(number, number) for number in NUMBERS]
    assert max(sizes[WriteAction.UPSERT]) <= SLICE_ROWS
