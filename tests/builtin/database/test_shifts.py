"""Keys that shift as deletes and inserts, where the table does not show what a delete means."""

import pytest

from admin_gui.sdk import SettingNeeded
from tests.builtin.database.store import change, create, delete, field, insert
from tests.builtin.database.test_keys import any_batch_size, at, shift
from tests.builtin.database.test_repeats import warnings_of


@any_batch_size
def test_a_shift_of_rows_that_the_target_never_held_keeps_all(store, size):
    store.feed(*shift("abc"), batchSize=size)
    assert store.rows() == [(2, "a"), (3, "b"), (4, "c")]


@pytest.mark.parametrize("is_declared", [True, False])
def test_such_a_shift_outlasts_a_restart_after_any_event(store, is_declared):
    if is_declared:
        store.feed(create(field("v")))
    for event in shift("abc"):
        store.feed(event)
    assert store.rows() == [(2, "a"), (3, "b"), (4, "c")]


def test_a_shift_of_equal_rows_whose_deletes_hold_only_the_key_asks(store):
    store.feed(insert(1, v="a"), insert(2, v="a"))
    events = at("07.25", delete(1), insert(2, v="a"), delete(2), insert(3, v="a"))
    with pytest.raises(SettingNeeded, match=r"^f, ISN 2: this delete follows an insert"):
        store.feed(*events)
    assert store.rows() == [(1, "a"), (2, "a")]
    store.feed(*events, keysShift="yes")
    assert store.rows() == [(2, "a"), (3, "a")]


@pytest.mark.parametrize(("answer", "rows"), [("yes", [(2, "a")]), ("no", [])])
@pytest.mark.parametrize("values", [{}, {"v": "a"}])
def test_a_delete_that_may_mean_a_record_that_the_target_never_held_asks(
    store, values, answer, rows
):
    *earlier, unclear = at("07.25", delete(1, **values), insert(2, v="a"), delete(2, **values))
    store.feed(insert(9, v="z"), delete(9))
    for event in earlier:
        store.feed(event)
    assert "keysShift" in store.failure(unclear)
    store.feed(unclear, keysShift=answer)
    assert store.rows() == rows


def test_after_an_initial_state_a_free_key_had_no_record(store):
    store.feed(change("populate", 1, v="a"))
    events = at("07.25", delete(1), insert(2, v="a"), delete(2), insert(3, v="a"))
    assert warnings_of(store, events) == []
    assert store.rows() == [(3, "a")]


def test_nothing_is_reported_where_the_delete_is_plain(store):
    moved = at("07.25", delete(1), insert(2, v="a"))
    unrelated = at("09.25", delete(3, v="b"), insert(4, v="c"), delete(4, v="c"))
    assert warnings_of(store, [*moved, *at("08.25", delete(2)), *unrelated]) == []
    assert store.rows() == []
