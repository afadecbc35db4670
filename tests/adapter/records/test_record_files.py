"""Keys, types, origins and subscriptions: which record an event means, and what it leaves."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from admin_gui.adapter.records import breaks
from admin_gui.adapter.records.keys import canonical_key, key_reader, key_values
from admin_gui.adapter.records.snapshot import Snapshot, completeness_of
from admin_gui.model.records import BreakReason, Completeness
from admin_gui.sdk.field import Field
from tests.builtin.database.store import change, command, create, delete, field, insert, update


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("decimal", b'"2.50"', b"2.5"),
        ("decimal", b"2.0", b"2"),
        ("decimal", b"-0.00", b"0"),
        ("decimal", b"1234567890123456789012345678901.50", b'"1234567890123456789012345678901.5"'),
        ("float", b"0.10", b"1e-1"),
        ("timestamp", b'"2026-06-17T12:00:00+02:00"', b'"2026-06-17T10:00:00.000Z"'),
        ("time", b'"12:00:00"', b'"12:00:00.0"'),
    ],
)
def test_keys_that_are_equal_by_value_are_one(kind, one, other):
    read_key = key_reader(["k"], [Field(name="k", type=kind)])
    assert read_key(b'{"k":%b}' % one) == read_key(b'{"k":%b}' % other) is not None


def test_keys_that_differ_stay_apart():
    values = [7, "07", "7 ", "7.0", 7.5, True, 1, "", "a", "A", 10**30, 10**30 + 1, 2**63]
    assert len({canonical_key([value]) for value in values}) == len(values)


def test_a_key_turns_back_into_the_values_of_its_fields():
    record = {
        "integer": 10**30,
        "string": "7",
        "decimal": Decimal("2.5"),
        "boolean": False,
        "date": date(2026, 6, 17),
        "timestamp": datetime(2026, 6, 17, tzinfo=UTC),
        "bytes": b"\0\xff",
    }
    fields = [Field(name=kind, type=kind) for kind in record]
    assert key_values(canonical_key(list(record.values())), list(record), fields) == record


def declared(**types):
    fields = [field(name, kind) for name, kind in types.items()]
    return {"op": "create", "file": "f", "key": ["ISN"], "fields": fields}


def typed_records(rig):
    with Snapshot(rig.folder) as snapshot:
        schemas = snapshot.schemas(rig.source().id)
        return [schemas.event(each.line).plain_data() for each in snapshot.records(snapshot.files)]


def test_a_record_keeps_its_key_when_the_keys_type_changes(rig):
    rig.feed(declared(ISN="integer"), insert(7, v="a"), declared(ISN="string"), update("7", v="b"))
    assert rig.values() == {7: "b"}


def test_values_keep_the_types_that_they_were_read_under(rig):
    rig.feed(
        declared(ISN="integer", v="date"), insert(1, v="2026-06-17"), insert(2, v="2026-06-18")
    )
    rig.trim()
    rig.feed(declared(ISN="integer", v="integer"), insert(3, v=5), update(2) | {"unchanged": ["v"]})
    rig.trim()
    values = [record["v"] for record in typed_records(rig)]
    assert values == [date(2026, 6, 17), date(2026, 6, 18), 5]


def test_a_new_field_leaves_older_records_under_the_present_create(rig):
    rig.feed(create(field("v")), insert(1, v="a"), create(field("v"), field("w")))
    with Snapshot(rig.folder) as snapshot:
        assert not snapshot.record(snapshot.files, 1).line.read_under


def test_values_that_never_came_stay_marked_as_unchanged(rig):
    rig.feed(update(1, v="a") | {"unchanged": ["big"]}, update(1, v="b") | {"unchanged": ["big"]})
    with Snapshot(rig.folder) as snapshot:
        assert snapshot.record(snapshot.files, 1).line.unchanged == ("big",)


def test_a_dropped_file_is_gone_until_it_comes_again(rig):
    rig.feed(insert(1), command("drop"))
    with Snapshot(rig.folder) as snapshot:
        assert snapshot.files == []
    rig.feed(insert(2))
    assert list(rig.records()) == [2]
    assert rig.state() == Completeness.WHOLE


def test_changes_from_one_source_go_on_from_the_initial_state_of_another(rig):
    rig.feed(*(change("populate", key, v="a", big=key) for key in (1, 2, 3)))
    moved = update(9, v="c") | {"before": {"ISN": 3}, "unchanged": ["big"]}
    rig.feed(update(1, v="b") | {"unchanged": ["big"]}, delete(2), moved, source="Other")
    rig.trim()
    assert rig.records() == {1: {"ISN": 1, "v": "b", "big": 1}, 9: {"ISN": 9, "v": "c", "big": 3}}
    with Snapshot(rig.folder) as snapshot:
        assert completeness_of(snapshot.files) == Completeness.WHOLE
    with Snapshot(rig.folder, source_id=rig.source().id) as snapshot:
        assert snapshot.count(snapshot.files) == 3


@pytest.mark.parametrize("clearing", ["refresh", "drop"])
def test_a_clearing_from_one_source_empties_the_table_that_both_feed(rig, clearing):
    rig.feed(insert(1))
    rig.feed(command(clearing), source="Other")
    rig.feed(insert(2))
    assert list(rig.records()) == [2]


def test_a_refresh_empties_only_its_own_origin(rig):
    rig.feed(insert(1) | {"origin": "12/11"}, insert(2) | {"origin": "14/11"})
    rig.feed(command("refresh") | {"origin": "14/11"})
    assert list(rig.records()) == [1]
    with Snapshot(rig.folder) as snapshot:
        assert completeness_of(snapshot.files) == Completeness.UNBROKEN


def test_a_refresh_that_names_only_an_origin_empties_the_file_there(rig):
    rig.feed(insert(1) | {"dbid": 12, "fnr": 11}, insert(1, file="g") | {"dbid": 12, "fnr": 12})
    rig.feed({"op": "command", "command": "REFRESH", "dbid": 12, "fnr": 11})
    assert [rig.summary(name).records for name in "fg"] == [0, 1]


def test_a_refresh_that_names_nothing_breaks_its_sources_files(rig):
    rig.feed(insert(1), {"op": "command", "command": "refresh"})
    assert rig.state() == BreakReason.VAGUE_CLEARING


def test_origins_that_are_declared_the_same_share_their_records(rig):
    rig.configure(sameOrigins="12 = 14")
    rig.feed(insert(1, v="a") | {"origin": "12/11"}, insert(2) | {"origin": "12/11"})
    rig.feed(update(1) | {"origin": "14/11", "unchanged": ["v"]}, delete(2) | {"origin": "14/11"})
    assert rig.values() == {1: "a"}
    rig.feed(insert(3) | {"origin": "12/11"}, command("refresh") | {"origin": "14/11"})
    assert rig.values() == {}


def test_events_with_no_origin_join_the_one_that_their_file_gets(rig):
    rig.feed(insert(1), insert(2) | {"origin": "12/11"}, delete(1))
    assert (rig.summary().origin, rig.summary().records) == ("12/11", 1)


def test_each_subscription_has_its_own_records(rig):
    rig.feed(create(), command("refresh"))
    rig.feed(insert(1, v="a") | {"subscription": "A"}, insert(1, v="b") | {"subscription": "B"})
    assert rig.values() == {1: "b"}
    with Snapshot(rig.folder) as snapshot:
        files = [(file.subscription, file.completeness) for file in snapshot.files]
    assert files == [("A", Completeness.WHOLE), ("B", Completeness.WHOLE)]


def test_a_subscriptions_refresh_empties_a_table_only_if_it_feeds_it(rig):
    rig.feed(insert(1) | {"subscription": "A"}, insert(2) | {"subscription": "B"})
    rig.feed(command("refresh") | {"subscription": "B"})
    assert rig.records() == {}
    with Snapshot(rig.folder) as snapshot:
        assert snapshot.count([file for file in snapshot.files if file.subscription == "A"]) == 1


def test_a_later_refresh_from_another_source_makes_a_shared_table_whole(rig):
    rig.feed(insert(1))
    breaks.mark_broken(rig.journal, rig.source(), BreakReason.LOST)
    for event, completeness in [
        (change("populate", 2), Completeness.BROKEN),
        (command("refresh"), Completeness.WHOLE),
    ]:
        rig.feed(event, source="Other")
        with Snapshot(rig.folder) as snapshot:
            assert completeness_of(snapshot.files) == completeness


def in_one_statement(*events):
    return [event | {"time": "2026-06-17T12:00:07.25Z"} for event in events]


def test_a_shift_of_records_that_were_never_kept_keeps_them_all(rig):
    shift = [delete(1, v="a"), insert(2, v="a"), delete(2, v="b"), insert(3, v="b")]
    for event in in_one_statement(*shift):
        rig.feed(event)
        rig.trim()
    assert rig.values() == {2: "a", 3: "b"}
    assert rig.state() == Completeness.UNBROKEN


@pytest.mark.parametrize(
    ("first", "state"),
    [(insert(1), BreakReason.UNCLEAR_DELETE), (change("populate", 1), Completeness.WHOLE)],
)
def test_a_delete_that_may_mean_a_record_that_was_never_kept_breaks_its_file(rig, first, state):
    rig.feed(first, *in_one_statement(delete(1), insert(2, v="a"), delete(2), insert(3, v="b")))
    assert rig.state() == state
