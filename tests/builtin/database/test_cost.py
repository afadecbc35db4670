"""The work grows no faster than the job."""

import sys

import pytest

from tests.builtin.database.store import delete, insert, only, transaction, update


def count_calls(work):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls


@only("sqlite", "postgresql")
def test_ten_times_the_files_take_at_most_ten_times_the_calls(store):
    def load(prefix, count):
        files = [f"{prefix}{number}" for number in range(count)]
        events = [
            insert(number, file=file, v=1, m=[1], pe=[{"a": 1}])
            for file in files
            for number in (1, 2)
        ]
        store.feed(*events, *(delete(1, file=file) for file in files))

    load("warm", 1)
    few = count_calls(lambda: load("few", 8))
    many = count_calls(lambda: load("many", 80))
    assert many <= 10 * few


@only("sqlite")
def test_many_changes_of_key_collapse_like_other_changes(store):
    store.feed(*(insert(number, v=1) for number in range(500)))
    updates = transaction(*(update(number, v=2) for number in range(500)))
    moves = transaction(
        *(update(number + 500, v=3) | {"before": {"ISN": number}} for number in range(500))
    )
    assert count_calls(lambda: store.feed(*moves)) < 3 * count_calls(lambda: store.feed(*updates))


@only("sqlite")
def test_origins_that_take_turns_in_one_table_collapse_like_one(store):
    def load(file, origins):
        events = [
            insert(number, file=file) | {"origin": f"o{number % origins}"} for number in range(1000)
        ]
        store.feed(*events, shareTables=True)

    load("warm", 1)
    assert count_calls(lambda: load("two", 2)) < 2 * count_calls(lambda: load("one", 1))


@only("sqlite")
@pytest.mark.parametrize(
    "member",
    [lambda name: {name: 1}, lambda name: {"group": {name: 1}}, lambda name: {name: [1]}],
    ids=["flat", "nested", "lists"],
)
def test_members_without_end_are_refused_before_any_table_is_made(store, member):
    message = store.failure(*(insert(number, **member(f"m{number}")) for number in range(2001)))
    assert message.startswith("f has more than the limit of 2,000 fields")
    assert store.tables() == []
