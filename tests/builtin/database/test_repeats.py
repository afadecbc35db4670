"""A change of key keeps its unchanged fields, however much of the stream comes again."""

import pytest

from admin_gui.builtin.database.key_changes import carry_log
from admin_gui.sdk import Permanent
from tests.builtin.database.store import command, create, delete, field, insert, only, update
from tests.builtin.database.test_keys import carry, fill, first_keys, move


def committed(name, *events):
    return [*(event | {"tx": name} for event in events), {"op": "commit", "tx": name}]


def warnings_of(store, events):
    warnings = []
    with store.target() as harness:
        harness.target.warn = warnings.append
        harness.feed(events)
    return warnings


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([delete(2), carry(1, 2)], {2: 1}),
        ([carry(2, 3), carry(1, 2)], {3: 2, 2: 1}),
        ([update(2, big="of 7", m=[7]), delete(2), carry(1, 2)], {2: 1}),
        ([delete(2), carry(1, 2), insert(1, big="of 9", m=[9])], {2: 1, 1: 9}),
    ],
    ids=["deleted", "moved away", "overwritten", "old key used again"],
)
def test_a_repeated_earlier_transaction_may_destroy_the_new_keys_row(store, changes, expected):
    fill(store, 1, 2)
    events = [
        event for number, each in enumerate(changes) for event in committed(f"t{number}", each)
    ]
    for _ in range(2):
        store.feed(*events, batchSize=1)
        assert first_keys(store) == expected


@only("sqlite")
def test_a_repeat_is_known_among_any_number_of_keys(store):
    keys = range(1, 1201)
    fill(store, *keys)
    swaps = [carry(key, key + 1 if key % 2 else key - 1) for key in keys]
    for _ in range(2):
        store.feed(*committed("t", *swaps))
    assert first_keys(store) == {swap["data"]["ISN"]: swap["before"]["ISN"] for swap in swaps}


def test_values_of_each_type_come_back_from_the_log_exactly(store):
    values = {
        "decimal": "12345678901234567890.120",
        "float": 0.1,
        "boolean": True,
        "date": "0001-02-03",
        "time": "04:05:06.000007",
        "timestamp": "2026-06-17T12:03:18.5+02:00",
        "bytes": "AP9c",
        "string": "\\\n😀",
    }
    declaration = create(*(field(kind, kind) for kind in values))
    store.feed(declaration, insert(1, **values))
    _, *stored = store.rows()[0]
    for _ in range(2):
        store.feed(declaration, delete(2), move(1, 2, values))
    assert store.rows() == [(2, *stored)]


@only("sqlite")
def test_a_source_that_gives_all_transactions_one_id_may_move_a_record_there_again(store):
    fill(store, 1)
    for change in carry(1, 2), carry(2, 1), update(1, big="of 5", m=[5]), carry(1, 2):
        store.feed(*committed("1", change))
    assert first_keys(store) == {2: 5}


@only("sqlite")
def test_a_repeat_that_could_be_a_new_change_is_reported(store):
    fill(store, 1, 2)
    swap = committed("t", carry(1, 2), carry(2, 1))
    assert warnings_of(store, swap) == []
    (warning,) = warnings_of(store, swap)
    assert warning.startswith("f, ISN 2: this change of key has come before")


@only("sqlite")
def test_unchanged_values_that_the_target_never_had_are_reported(store):
    fill(store, 1)
    (warning,) = warnings_of(store, [carry(5, 6), carry(7, 8)])
    assert warning.startswith("f, ISN 6: no stored row has the unchanged values of big, m")


def test_old_copies_are_erased_and_a_repeat_that_needs_one_stops(store, monkeypatch):
    fill(store, 1, 2)
    swap = committed("t", carry(1, 2), carry(2, 1))
    store.feed(*swap)
    later = carry_log.today() + carry_log.COPY_KEPT_DAYS + 1
    monkeypatch.setattr(carry_log, "today", lambda: later)
    store.feed(insert(1, file="other"))
    assert store.rows("target_adapter_key_changes", "record_copy") == [(None,), (None,)]
    with pytest.raises(Permanent, match=r"f, ISN 2: .* no longer kept"):
        store.feed(*swap)
    assert first_keys(store) == {2: 1, 1: 2}


@pytest.mark.parametrize("name", ["refresh", "drop"])
@only("sqlite", "mariadb")
def test_clearing_a_file_removes_its_copies(store, name):
    fill(store, 1)
    store.feed(carry(1, 2))
    store.feed(command(name))
    assert store.rows("target_adapter_key_changes") == []
