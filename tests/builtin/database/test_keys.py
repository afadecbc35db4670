"""Each record keeps a row of its own, however its key changes and the table compares keys."""

from decimal import Decimal

import pytest

from admin_gui.sdk import AdminError, Permanent
from tests.builtin.database.inputs import events_in
from tests.builtin.database.store import create, delete, field, insert, only, transaction, update

any_batch_size = pytest.mark.parametrize("size", [1, None])
NOT_APART = "cannot tell"


def move(old, new, unchanged=(), before=None, **data):
    return update(new, **data) | {
        "before": {"ISN": old, **(before or {})},
        "unchanged": list(unchanged),
    }


def carry(old, new):
    return move(old, new, ["big", "m"])


def fill(store, *keys):
    store.feed(*(insert(key, big=f"of {key}", m=[key]) for key in keys))


def first_keys(store):
    """For each key, the one under which its record was inserted."""
    found = {key: int(big.removeprefix("of ")) for key, big in store.rows("f", "isn, big")}
    assert store.rows("f_m") == [(key, 1, first) for key, first in found.items()]
    return found


@pytest.mark.parametrize("skipped", [0, 4], ids=["whole", "into an empty table"])
@any_batch_size
def test_keys_that_shift_by_one_keep_all_records(store, size, skipped):
    store.feed(*events_in("keys-shift-by-one")[skipped:], batchSize=size)
    assert store.rows("seat") == [(2, "p1"), (3, "p2"), (4, "p3"), (5, "p4")]


def test_a_record_that_moves_twice_is_one_row(store):
    store.feed(insert(1, v="a"), *transaction(move(1, 2, v="a"), move(2, 3, v="a")))
    assert store.rows() == [(3, "a")]


def test_before_tells_which_of_two_records_under_a_key_moves_on(store):
    store.feed(insert(1, v="a"), insert(2, v="b"))
    store.feed(*transaction(move(1, 2, v="a"), move(2, 3, before={"v": "a"}, v="a")))
    assert store.rows() == [(2, "b"), (3, "a")]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([carry(1, 7)], {7: 1, 2: 2, 3: 3}),
        ([carry(1, 7), carry(7, 8)], {8: 1, 2: 2, 3: 3}),
        ([carry(1, 2), carry(2, 3), carry(3, 4)], {2: 1, 3: 2, 4: 3}),
        ([carry(3, 4), carry(2, 3), carry(1, 2)], {2: 1, 3: 2, 4: 3}),
        ([carry(1, 2), carry(2, 1)], {2: 1, 1: 2, 3: 3}),
        ([carry(1, 9), carry(2, 1), carry(9, 2)], {2: 1, 1: 2, 3: 3}),
        ([delete(2), carry(1, 2)], {2: 1, 3: 3}),
    ],
    ids=[
        "move",
        "two moves",
        "shift",
        "shift from the end",
        "swap",
        "swap by a spare key",
        "replacement",
    ],
)
@only("sqlite", "postgresql", "mariadb")
def test_unchanged_fields_follow_their_record_also_when_the_change_comes_again(
    store, changes, expected
):
    fill(store, 1, 2, 3)
    for _ in range(2):
        store.feed(*transaction(*changes))
        assert first_keys(store) == expected


@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        ([update(1) | {"unchanged": ["big", "m"]}, carry(1, 2)], {2: 1}),
        ([carry(1, 2), insert(1, big="of 9", m=[9])], {1: 9, 2: 1}),
        ([carry(1, 2), carry(2, 3)], {3: 1}),
    ],
    ids=["after an update", "before its old key is used again", "before the next"],
)
@only("sqlite")
@any_batch_size
def test_a_change_of_key_in_a_repeated_batch_keeps_its_unchanged_fields(
    store, size, batch, expected
):
    fill(store, 1)
    store.feed(*batch, *batch, batchSize=size)
    assert first_keys(store) == expected


@only("sqlite")
def test_a_record_that_moves_there_and_back_and_there_again_is_no_repeat(store):
    fill(store, 1)
    store.feed(carry(1, 2), carry(2, 1), update(1, big="of 5", m=[5]), carry(1, 2))
    assert first_keys(store) == {2: 5}


def test_values_of_each_type_are_carried_exactly(store):
    values = {
        "decimal": "12345678901234567890.120",
        "float": 0.1,
        "boolean": True,
        "date": "0001-02-03",
    }
    values |= {
        "time": "04:05:06.000007",
        "timestamp": "2026-06-17T12:03:18.5+02:00",
        "bytes": "AP9c",
        "string": "\\\t",
    }
    declaration = create(*(field(kind, kind) for kind in values))
    store.feed(declaration, insert(1, **values), insert(2))
    first, second = store.rows()
    store.feed(declaration, *transaction(move(1, 2, values), move(2, 1, values)))
    assert store.rows() == [(1, *second[1:]), (2, *first[1:])]


@any_batch_size
def test_debeziums_change_of_key_carries_a_large_field_over(store, size):
    store.feed(*events_in("toast-keychange"), batchSize=size)
    assert store.rows("doc") == [(2, "a long text")]


@only("sqlite")
@pytest.mark.parametrize("cut", [1, 2])
def test_debeziums_change_of_key_may_come_again(store, cut):
    events = events_in("toast-keychange")
    store.feed(*events)
    store.feed(*events[cut:])
    assert store.rows("doc") == [(2, "a long text")]


@only("sqlite")
def test_an_insert_whose_unchanged_values_are_gone_stops(store):
    *earlier, last = events_in("toast-keychange")
    store.feed(*earlier)
    with pytest.raises(Permanent, match="doc, id 2: this insert leaves out body"):
        store.feed(last)
    assert store.rows("doc") == []


@only("sqlite")
def test_an_insert_takes_nothing_from_a_delete_of_another_time(store):
    fill(store, 1)
    events = delete(1) | {"time": "2026-01-01T00:00:00Z"}, insert(2) | {"unchanged": ["big"]}
    assert "leaves out big" in store.failure(*events)


@pytest.mark.parametrize(
    ("kind", "stored", "deleted"),
    [
        ("decimal", "2.50", Decimal("2.5")),
        ("decimal", "2.0", 2),
        ("decimal", "12345678901234567890.50", "12345678901234567890.5"),
        ("float", 2, Decimal("2.0")),
        ("timestamp", "2026-06-17T12:00:00+02:00", "2026-06-17T10:00:00.000Z"),
        ("time", "12:00", "12:00:00.0"),
        ("boolean", "true", 1),
    ],
)
@only("sqlite", "postgresql", "mariadb")
@any_batch_size
def test_keys_compare_by_value(store, size, kind, stored, deleted):
    declaration = create(field("k", kind), field("m", multiple=True), key=["k"])
    store.feed(declaration, insert(1, k=stored, m=["a"]), delete(1, k=deleted), batchSize=size)
    assert (store.rows(), store.rows("f_m")) == ([], [])


def test_two_spellings_of_a_number_in_a_table_that_exists_stay_in_order(store):
    store.sql("CREATE TABLE f (isn NUMERIC(5, 2) PRIMARY KEY, v INT)")
    store.feed(delete("2.5"), insert("2.50", v=1), update("2.5", v=2))
    assert store.rows() == [(2.5, 2)]


def caseless_table(store, name="code", key="id", constraint="PRIMARY KEY"):
    if store.kind == "postgresql":
        store.sql(
            "CREATE COLLATION caseless "
            "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    collation = {"sqlite": "COLLATE NOCASE", "postgresql": "COLLATE caseless"}.get(store.kind, "")
    store.sql(f"CREATE TABLE {name} ({key} VARCHAR(8) {collation} {constraint}, v INT)")


@pytest.mark.parametrize("constraint", ["PRIMARY KEY", ""])
@any_batch_size
def test_a_collation_that_takes_two_keys_for_one_stops(store, size, constraint):
    caseless_table(store, constraint=constraint)
    message = store.failure(*events_in("collation-existing"), batchSize=size)
    assert message.startswith(
        "code, id A: the table code cannot tell this key from the stored key 'a'"
    )
    assert store.rows("code") == ([("a", 1)] if size else [])


@pytest.mark.parametrize("constraint", ["PRIMARY KEY", ""])
def test_a_collation_is_noticed_among_many_keys(store, constraint):
    caseless_table(store, "f", "isn", constraint)
    events = [insert(f"k{number}", v=number) for number in range(1000)]
    assert NOT_APART in store.failure(*events, insert("K999", v=0))


@pytest.mark.parametrize("change", [delete("A"), move("A", "b", v=2), move("c", "A", v=2)])
def test_a_key_never_touches_the_row_of_a_like_one(store, change):
    caseless_table(store, "f", "isn")
    store.feed(insert("a", v=1), insert("c", v=3))
    assert NOT_APART in store.failure(change)
    assert store.rows() == [("a", 1), ("c", 3)]


@pytest.mark.parametrize("changes", [[delete("a"), insert("A", v=1)], [move("a", "A", ["v"])] * 2])
def test_a_key_may_change_its_case_in_a_table_that_ignores_case(store, changes):
    caseless_table(store, "f", "isn")
    store.feed(insert("a", v=1))
    store.feed(*changes)
    assert store.rows() == [("A", 1)]


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("CHAR(8)", ["a", "a "]),
        ("CHAR(8)", ["a ", "a"]),
        ("INT", ["7", "007"]),
        ("INT", ["007", 7]),
    ],
)
@only("postgresql", "mariadb")
def test_a_column_that_drops_padding_stops_before_two_keys_meet(store, column, keys):
    store.sql(f"CREATE TABLE f (isn {column} PRIMARY KEY, v INT)")
    assert NOT_APART in store.failure(insert(keys[0], v=1), insert(keys[1], v=2))
    store.sql("DELETE FROM target_adapter_tables")
    store.feed(insert(keys[0], v=1))
    assert NOT_APART in store.failure(insert(keys[1], v=2))
    assert store.rows("f", "v") == [(1,)]


@pytest.mark.parametrize(
    ("column", "keys"),
    [("CHAR(8)", ["a", "bcd"]), ("CHAR(8)", ["a   ", "bcd "]), ("INT", ["007", "120", "1234"])],
)
def test_keys_that_are_all_padded_or_all_bare_go_into_such_a_column(store, column, keys):
    store.sql(f"CREATE TABLE f (isn {column} PRIMARY KEY, v INT)")
    for value in (1, 2):
        store.feed(*(update(key, v=value) for key in keys))
    assert store.rows("f", "v") == [(2,)] * len(keys)


@only("sqlite")
def test_a_key_of_several_fields_is_checked_too(store):
    store.sql("CREATE TABLE f (isn INT, k TEXT COLLATE NOCASE, PRIMARY KEY (isn, k))")
    declaration = create(field("k"), key=["ISN", "k"])
    store.feed(declaration, *(insert(number, k="a") for number in range(500)), insert(500, k="A"))
    with pytest.raises(AdminError, match="f, ISN 7, k A: the table f cannot tell"):
        store.feed(declaration, insert(7, k="A"))


def at(second, *events):
    return [event | {"time": f"2026-06-17T12:00:{second}Z"} for event in events]


def shift(values):
    """Returns what Debezium sends for `SET id = id + 1`, on the keys from 1."""
    events = []
    for key, value in enumerate(values, 1):
        events += at("07.25", delete(key, v=value), insert(key + 1, v=value))
    return events


@pytest.mark.parametrize("values", ["abc", "aaa"])
@pytest.mark.parametrize("size", [1, None])
def test_keys_that_shift_as_deletes_and_inserts_keep_all_records(store, size, values):
    store.feed(*(insert(key, v=value) for key, value in enumerate(values, 1)))
    for _ in range(2):
        store.feed(*shift(values), batchSize=size)
        assert store.rows() == list(enumerate(values, 2))


@pytest.mark.parametrize("values", ["abc", "aaa"])
@only("sqlite")
def test_such_a_shift_outlasts_a_restart_after_any_event(store, values):
    store.feed(*(insert(key, v=value) for key, value in enumerate(values, 1)))
    for event in shift(values):
        store.feed(event)
    assert store.rows() == list(enumerate(values, 2))


@only("sqlite")
def test_such_a_shift_carries_unchanged_fields(store):
    fill(store, 1, 2)
    unchanged = {"unchanged": ["big", "m"]}
    store.feed(*at("07.25", delete(1), insert(2) | unchanged, delete(2), insert(3) | unchanged))
    assert first_keys(store) == {2: 1, 3: 2}


@pytest.mark.parametrize("size", [1, None])
@only("sqlite")
def test_an_insert_that_came_twice_is_deleted_by_its_delete(store, size):
    pair = at("07", delete(1, v="a"), insert(2, v="b"))
    store.feed(insert(1, v="a"), *pair, *pair, *at("07", delete(2, v="b")), batchSize=size)
    assert store.rows() == []


@pytest.mark.parametrize("column", ["VARCHAR(12)", "CHAR(12)"])
@pytest.mark.parametrize("size", [1, None])
def test_numeric_keys_in_an_existing_text_column_compare_by_value(store, size, column):
    store.sql(f"CREATE TABLE f (isn {column} PRIMARY KEY, v INT)")
    store.sql("INSERT INTO f VALUES ('2.50', 1), ('3.0', 1), ('25', 1), ('30', 1), ('-2.5', 1)")
    changes = [update(Decimal("2.5"), v=2), delete(3), insert(Decimal("7.10"), v=1)]
    changes += [move(Decimal("7.1"), Decimal("8.00"), ["v"]), update(8, v=3)]
    store.feed(*changes, batchSize=size)
    rows = {key.rstrip(): value for key, value in store.rows()}
    assert rows == {"2.50": 2, "25": 1, "30": 1, "-2.5": 1, "8.00": 3}


def test_numeric_keys_compare_by_value_within_a_key_of_several_fields(store):
    store.sql("CREATE TABLE f (isn INT, k VARCHAR(9), PRIMARY KEY (isn, k))")
    store.sql("INSERT INTO f VALUES (1, '2.50'), (2, '2.5'), (3, '2.500')")
    declaration = create(field("k", "decimal"), key=["ISN", "k"])
    store.feed(declaration, delete(1, k="2.5"), delete(2, k="2.50"))
    assert store.rows() == [(3, "2.500")]
