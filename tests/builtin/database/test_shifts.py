"""Keys that shift as deletes and inserts, where the table does not show what a delete means."""

import pytest

from tests.builtin.database.store import delete, insert, only
from tests.builtin.database.test_keys import any_batch_size, at, shift
from tests.builtin.database.test_repeats import warnings_of

pytestmark = only("sqlite")


@any_batch_size
def test_a_shift_of_rows_that_the_target_never_held_keeps_all(store, size):
    store.feed(*shift("abc"), batchSize=size)
    assert store.rows() == [(2, "a"), (3, "b"), (4, "c")]


def test_equal_rows_shift_although_deletes_hold_only_the_key(store):
    store.feed(insert(1, v="a"), insert(2, v="a"))
    events = at("07.25", delete(1), insert(2, v="a"), delete(2), insert(3, v="a"))
    (warning,) = warnings_of(store, events)
    assert store.rows() == [(2, "a"), (3, "a")]
    assert warning.startswith("f, ISN 2: a delete came after a change of key")


@pytest.mark.parametrize("values", [{}, {"v": "a"}])
def test_a_delete_that_may_mean_a_record_that_the_target_never_held_is_reported(store, values):
    events = at("07.25", delete(1, **values), insert(2, v="a"), delete(2, **values))
    (warning,) = warnings_of(store, events)
    assert store.rows() == []
    assert "so the row is deleted" in warning


def test_nothing_is_reported_where_the_delete_is_plain(store):
    moved = at("07.25", delete(1), insert(2, v="a"))
    unrelated = at("09.25", delete(3, v="b"), insert(4, v="c"), delete(4, v="c"))
    assert warnings_of(store, [*moved, *at("08.25", delete(2)), *unrelated]) == []
    assert store.rows() == []
