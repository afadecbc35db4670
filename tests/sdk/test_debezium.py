"""Debezium's JSON as our events."""

import base64
import json
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.sdk import Command, encode_json, read_events, temporal
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.event_format import FileSchemas, decode_line
from admin_gui.sdk.intake import Intake, SettingMissing, Unreadable
from tests.inputs import INPUTS
from tests.sdk.test_intake import JSON, assert_deliverable

SOURCE = {"table": "items", "schema": "shop", "ts_ms": 1_781_697_798_000}
MONEY = {
    "type": "bytes",
    "name": "org.apache.kafka.connect.data.Decimal",
    "parameters": {"scale": "2"},
}
PLACEHOLDER = b"__debezium_unavailable_value"


def unscaled(number):
    return base64.b64encode(number.to_bytes(2, signed=True)).decode()


def change(value, schema=None, op="c", **payload):
    payload = {"op": op, "source": SOURCE, "after": {"x": value}, **payload}
    row = {"type": "struct", "field": "after", "fields": [{**(schema or {}), "field": "x"}]}
    return (
        {"schema": {"type": "struct", "fields": [row]}, "payload": payload} if schema else payload
    )


def lines_of(name):
    return (INPUTS / f"{name}.jsonl").read_bytes().splitlines()


def records_of(name):
    return [event for event in read_events(lines_of(name)) if event.operation != "create"]


def logical(name):
    return {"type": "int64", "name": f"io.debezium.time.{name}"}


@pytest.mark.parametrize(
    ("name", "counts", "weight"),
    [
        ("data-schema-exclude", {"insert": 11}, Decimal("3.140000104904175")),
        ("postgres-data-schema-include", {"create": 1, "populate": 9, "insert": 2}, 3.14),
    ],
)
def test_the_samples_are_read(samples, name, counts, weight):
    events = list(
        read_events((samples / "debezium" / f"debezium-{name}.txt").read_bytes(), key="id")
    )
    assert Counter(event.operation for event in events) == {**counts, "update": 4, "delete": 1}
    first = next(event for event in events if event.data)
    assert (first.file_name, first.subscription, first.key) == ("products", "inventory", ["id"])
    assert first.data == {
        "id": 101,
        "name": "scooter",
        "description": "Small 2-wheel scooter",
        "weight": weight,
    }
    assert (events[-1].data["id"], events[-1].before, events[-2].before["id"]) == (111, None, 111)


@pytest.mark.parametrize(
    ("schema", "value", "typed"),
    [
        (MONEY, 1.5, Decimal("1.5")),
        ({"type": "array", "items": MONEY}, ["/w==", None], [Decimal("-0.01"), None]),
        (
            {"name": "io.debezium.data.VariableScaleDecimal"},
            {"scale": 1, "value": "ew=="},
            Decimal("12.3"),
        ),
        (logical("Date"), -1, date(1969, 12, 31)),
        (logical("Time"), 61_001, time(0, 1, 1, 1000)),
        (logical("MicroTime"), 1, time(0, 0, 0, 1)),
        (logical("NanoTime"), 1999, time(0, 0, 0, 1)),
        (logical("Timestamp"), -1, datetime(1969, 12, 31, 23, 59, 59, 999_000)),
        (
            logical("MicroTimestamp"),
            1_529_507_596_945_104,
            datetime(2018, 6, 20, 15, 13, 16, 945_104),
        ),
        (logical("NanoTimestamp"), 10**9, datetime(1970, 1, 1, 0, 0, 1)),
        (
            logical("ZonedTimestamp"),
            "2018-06-20T13:13:16.9Z",
            datetime(2018, 6, 20, 13, 13, 16, 900_000, UTC),
        ),
        (logical("ZonedTime"), "13:13:16Z", time(13, 13, 16, tzinfo=UTC)),
        (logical("IsoDate"), "2018-06-20Z", date(2018, 6, 20)),
        (logical("MicroDuration"), 5, 5),
        ({"type": "bytes"}, "AP8=", b"\0\xff"),
        ({"type": "double"}, "NaN", float("nan")),
        (
            {"type": "struct", "fields": [{**logical("Date"), "field": "d"}]},
            {"d": 0},
            {"d": date(1970, 1, 1)},
        ),
        ({"type": "map"}, {"a": "b"}, {"a": "b"}),
    ],
)
def test_logical_types_are_decoded_before_and_after(schema, value, typed):
    _, event = read_events([change(value, schema, "u", before={"x": value})])
    assert repr(event.data["x"]) == repr(event.before["x"]) == repr(typed)
    assert event.time == datetime(2026, 6, 17, 12, 3, 18, tzinfo=UTC)


@given(st.integers(-(10**60), 10**60))
def test_a_decimal_of_any_length_is_exact(cents):
    _, event = read_events(
        [change(base64.b64encode(cents.to_bytes(26, signed=True)).decode(), MONEY)]
    )
    assert event.data["x"] == Decimal(f"{cents}E-2")


def test_tombstones_heartbeats_and_notices_are_no_events_and_a_truncate_is_a_refresh():
    quiet = [
        "null",
        {"schema": None, "payload": None},
        {"ts_ms": 1},
        {"status": "END", "event_count": 2},
    ]
    [command] = read_events([*quiet, {"op": "t", "source": SOURCE}])
    assert (type(command), command.name, command.file_name) == (Command, "refresh", "items")


def test_an_unavailable_value_is_named_as_unchanged():
    [event] = read_events([change("__debezium_unavailable_value", op="u")])
    assert (event.data, event.unchanged) == ({}, ("x",))


def test_a_messages_key_names_the_key_and_stands_in_for_a_deletes_missing_record():
    intake = Intake(FileSchemas(), takes_values_as_written=True)
    intake.take(
        [encode_json(change(None, op="d", after=None))], lambda index: b'{"payload":{"id":7}}'
    )
    [event] = map(FileSchemas().item, intake.decoded)
    assert (event.operation, event.key, event.data) == ("delete", ["id"], {"id": 7})


def test_a_create_comes_only_when_the_schema_has_changed_also_after_a_restart_or_a_refused_line():
    files, day = FileSchemas(), logical("Date")
    intake = Intake(files)
    with pytest.raises(Unreadable, match="The field x holds 'never'"):
        intake.take([encode_json(change("never", day))])
    intake.take([encode_json(change(1, day))] * 2)
    (restarted := Intake(files)).take([encode_json(change(1, day)), encode_json(change(1, MONEY))])
    assert [line.op for line in intake.decoded + restarted.decoded] == [
        "create",
        *["insert"] * 3,
        "create",
        "insert",
    ]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ({"schema": {}, "payload": {"id": 1}}, "Is it flattened"),
        (change(1, op="x"), 'no operation "x"'),
        (change(1, source={}), "names no table"),
        (change(1, after=None), 'no record in "after"'),
        (change("noon", logical("Time")), "which its schema does not allow"),
    ],
)
def test_what_cannot_be_translated_says_why(message, words):
    with pytest.raises(InvalidValue, match=words):
        read_events([message])


@pytest.mark.parametrize(
    ("source", "origin"),
    [
        ({"db": "shop", "schema": "north"}, "shop.north"),
        ({"db": "shop"}, "shop"),
        ({"schema": "APP"}, "APP"),
        ({}, None),
    ],
)
def test_the_origin_is_the_database_and_the_schema(source, origin):
    source = {**source, "table": "items"}
    items = read_events([change(1, logical("Date"), source=source), {"op": "t", "source": source}])
    assert [item.origin for item in items] == [origin] * 3


@pytest.mark.parametrize("milliseconds", [1000, 1000.0, "1000"])
def test_the_time_may_be_respelt_by_a_tool_that_the_event_has_passed_through(milliseconds):
    [event] = read_events([change(1, source={**SOURCE, "ts_ms": milliseconds})])
    assert event.time == datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)


def in_schema(name, value, schema):
    return encode_json(change(value, schema, source={**SOURCE, "schema": name}))


def test_tables_of_one_name_in_two_origins_each_keep_their_schema():
    events = list(
        read_events([in_schema("north", 1, logical("Date")), in_schema("south", "AQ==", MONEY)] * 2)
    )
    assert [event.origin for event in events if event.operation == "create"] == ["north", "south"]
    assert [event.data["x"] for event in events if event.data] == [
        date(1970, 1, 2),
        Decimal("0.01"),
    ] * 2


def test_a_create_that_version_1_stored_is_followed_by_one_for_each_origin():
    stored = decode_line(b'{"op":"create","file":"items","fields":[{"name":"x","type":"date"}]}')
    read, delivered = FileSchemas(), FileSchemas()
    read.declare(stored)
    delivered.declare(stored)
    intake = Intake(read)
    intake.take([in_schema(name, 1, logical("Date")) for name in ("north", "south", "north")])
    events = list(map(delivered.item, intake.decoded))
    assert [event.data["x"] for event in events if event.data] == [date(1970, 1, 2)] * 3


def test_the_placeholder_of_each_kind_of_array_is_named_as_unchanged():
    first, second = records_of("toast-arrays")
    assert first.unchanged == ()
    assert second.data == {"id": 1, "n": 2}
    assert second.unchanged == ("tags", "refs", "nums", "attrs", "blobs")


@pytest.mark.parametrize(
    ("schema", "placeholder"),
    [
        ({"type": "map"}, {"__debezium_unavailable_value": "__debezium_unavailable_value"}),
        ({"type": "array", "items": logical("Date")}, list(b"__debezium_unavailable_value")),
        ({"type": "bytes"}, base64.b64encode(b"__debezium_unavailable_value").decode()),
        (None, list(b"__debezium_unavailable_value")),
        ({"type": "string"}, b"__debezium_unavailable_value".hex()),
        ({"type": "array", "items": {"type": "double"}}, list(map(float, PLACEHOLDER))),
        ({"type": "array", "items": MONEY}, [unscaled(code * 100) for code in PLACEHOLDER]),
        (None, [{"scale": 0, "value": unscaled(code)} for code in PLACEHOLDER]),
        (None, [{"scale": 0, "value": code} for code in PLACEHOLDER]),
    ],
)
def test_the_other_placeholders_are_taken_out_of_both_images(schema, placeholder):
    *_, event = read_events([change(placeholder, schema, "u", before={"x": placeholder})])
    assert event.unchanged == ("x",)
    assert event.data == {}
    assert event.before is None


@pytest.mark.parametrize("member", [unscaled(0), unscaled(9500), "no base64", "é", None, {}])
def test_another_array_of_the_placeholders_length_is_data(member):
    values = [member] * len(PLACEHOLDER)
    [event] = read_events([change(values, op="u")])
    assert event.data == {"x": values}


def test_a_change_of_key_is_an_insert_that_names_what_is_unchanged():
    *_, delete, insert = records_of("toast-keychange")
    assert delete.operation == "delete"
    assert insert.operation == "insert"
    assert insert.data == {"id": 2}
    assert insert.unchanged == ("body",)


def test_an_interval_is_a_count_whose_field_names_the_unit():
    [event] = records_of("pginterval")
    assert event.fields[1] == {"name": "span", "type": "integer", "unit": "microseconds"}
    assert temporal.duration(event.data["span"], event.fields[1]) == timedelta(seconds=90)


def test_an_array_is_a_multiple_field():
    [event] = records_of("pgarray")
    assert event.fields[1] == {"name": "tags", "type": "string", "multiple": True}
    assert event.data["tags"] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "field", "values"),
    [
        ("infinity-micro", "valid_to", ["infinity"]),
        ("infinity-tz", "valid_to", [datetime(2026, 1, 1, tzinfo=UTC), "infinity", None]),
        ("long-time", "spent", [time(1), "30:00:00"]),
    ],
)
def test_the_source_goes_on_past_an_infinity_and_a_long_time(name, field, values):
    assert [event.data[field] for event in records_of(name)] == values


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("Timestamp", 9_223_372_036_825_200_000, "infinity"),
        ("MicroTimestamp", -9_223_372_036_832_400_000, "-infinity"),
        ("MicroTimestamp", 253_402_300_800 * 10**6, "+10000-01-01T00:00:00"),
        ("NanoTimestamp", 2**63 - 1, "infinity"),
        ("NanoTimestamp", -(2**63), "-infinity"),
        ("IsoTimestamp", "+294247-01-10T04:00:25.2Z", "infinity"),
        ("ZonedTimestamp", "-infinity", "-infinity"),
        ("Date", -2_147_472_692, "infinity"),
        ("Date", -625_821_272, "-infinity"),
        ("Date", -735_160, "-0043-03-15"),
        ("IsoDate", "-5877611-06-22Z", "-infinity"),
        ("IsoDate", "+10000-01-01Z", "+10000-01-01"),
        ("MicroTime", -1_800_000_000, "-00:30:00"),
        ("Time", 86_400_000, "24:00:00"),
    ],
)
def test_each_spelling_of_a_value_beyond_pythons_types_is_known_also_in_an_array(name, value, text):
    _, event = read_events([change([value], {"type": "array", "items": logical(name)})])
    [found] = event.data["x"]
    assert type(found) is temporal.OutOfRange
    assert found == text


def test_a_decimal_that_carries_its_scale_needs_no_schema():
    intake = Intake(FileSchemas())
    intake.take(lines_of("oracle-number-no-schema"))
    [event] = map(FileSchemas().item, intake.decoded)
    assert event.data == {"id": 7, "AMOUNT": Decimal("12.34")}


@pytest.mark.parametrize("group", [{"scale": 2, "value": "kg!"}, {"scale": "C", "value": "BNI="}])
def test_a_group_that_only_has_the_same_names_stays_a_group(group):
    [event] = read_events([change(group)])
    assert event.data["x"] == group


def test_a_table_with_neither_a_schema_nor_a_create_stops_the_source_and_names_the_ways_on():
    intake = Intake(FileSchemas())
    with pytest.raises(
        SettingMissing, match=r"table bill with no schema.*schemas.enable=true.*valuesAsWritten"
    ) as stop:
        intake.take([b'{"op":"commit"}', *lines_of("schemaless-decimal")])
    assert stop.value.index == 1
    assert [line.op for line in intake.decoded] == ["commit"]


def test_values_are_taken_as_written_once_that_is_chosen():
    intake = Intake(FileSchemas(), takes_values_as_written=True)
    intake.take(lines_of("schemaless-decimal"))
    [event] = map(FileSchemas().item, intake.decoded)
    assert event.data == {"id": 1, "amount": "BNI=", "due": 20000}


def test_a_create_stands_in_for_the_schema_of_its_own_table_only():
    intake = Intake(FileSchemas())
    intake.take(
        [
            b'{"op":"create","file":"items","fields":[{"name":"x","type":"decimal"}]}',
            encode_json(change("1.5")),
        ]
    )
    _, event = map(FileSchemas().item, intake.decoded)
    assert event.data == {"x": Decimal("1.5")}
    with pytest.raises(SettingMissing):
        intake.take(lines_of("schemaless-decimal"))


def places(value):
    for key in (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places(value[key])


@given(
    st.sampled_from(
        [MONEY, logical("Date"), logical("MicroTimestamp"), {"type": "array", "items": MONEY}]
    ),
    JSON,
)
def test_any_value_in_any_place_is_refused_or_deliverable(schema, value):
    message = json.loads(json.dumps(change(1, schema, "u", before={"x": 2})))
    for holder, key in list(places(message)):
        kept, holder[key] = holder[key], value
        assert_deliverable(encode_json(message))
        holder[key] = kept
