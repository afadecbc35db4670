"""Debezium's JSON as our events."""

import base64
import json
from collections import Counter
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.sdk import Command, encode_json, read_events
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.event_format import Files
from admin_gui.sdk.intake import Intake, Unreadable
from tests.sdk.test_intake import JSON, assert_deliverable

SOURCE = {"table": "items", "schema": "shop", "ts_ms": 1_781_697_798_000}
MONEY = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}


def change(value, schema=None, op="c", **payload):
    payload = {"op": op, "source": SOURCE, "after": {"x": value}, **payload}
    row = {"type": "struct", "field": "after", "fields": [{**(schema or {}), "field": "x"}]}
    return {"schema": {"type": "struct", "fields": [row]}, "payload": payload} if schema else payload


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
    events = list(read_events((samples / "debezium" / f"debezium-{name}.txt").read_bytes(), key="id"))
    assert Counter(event.operation for event in events) == {**counts, "update": 4, "delete": 1}
    first = next(event for event in events if event.data)
    assert (first.file_name, first.subscription, first.key) == ("products", "inventory", ["id"])
    assert first.data == {"id": 101, "name": "scooter", "description": "Small 2-wheel scooter", "weight": weight}
    assert (events[-1].data["id"], events[-1].before, events[-2].before["id"]) == (111, None, 111)


@pytest.mark.parametrize(
    ("schema", "value", "typed"),
    [
        (MONEY, 1.5, Decimal("1.5")),
        ({"type": "array", "items": MONEY}, ["/w==", None], [Decimal("-0.01"), None]),
        ({"name": "io.debezium.data.VariableScaleDecimal"}, {"scale": 1, "value": "ew=="}, Decimal("12.3")),
        (logical("Date"), -1, date(1969, 12, 31)),
        (logical("Time"), 61_001, time(0, 1, 1, 1000)),
        (logical("MicroTime"), 1, time(0, 0, 0, 1)),
        (logical("NanoTime"), 1999, time(0, 0, 0, 1)),
        (logical("Timestamp"), -1, datetime(1969, 12, 31, 23, 59, 59, 999_000)),
        (logical("MicroTimestamp"), 1_529_507_596_945_104, datetime(2018, 6, 20, 15, 13, 16, 945_104)),
        (logical("NanoTimestamp"), 10**9, datetime(1970, 1, 1, 0, 0, 1)),
        (logical("ZonedTimestamp"), "2018-06-20T13:13:16.9Z", datetime(2018, 6, 20, 13, 13, 16, 900_000, UTC)),
        (logical("ZonedTime"), "13:13:16Z", time(13, 13, 16, tzinfo=UTC)),
        (logical("IsoDate"), "2018-06-20Z", date(2018, 6, 20)),
        (logical("MicroDuration"), 5, 5),
        ({"type": "bytes"}, "AP8=", b"\0\xff"),
        ({"type": "double"}, "NaN", float("nan")),
        ({"type": "struct", "fields": [{**logical("Date"), "field": "d"}]}, {"d": 0}, {"d": date(1970, 1, 1)}),
        ({"type": "map"}, {"a": "b"}, {"a": "b"}),
    ],
)
def test_logical_types_are_decoded_before_and_after(schema, value, typed):
    _, event = read_events([change(value, schema, "u", before={"x": value})])
    assert repr(event.data["x"]) == repr(event.before["x"]) == repr(typed)
    assert event.time == datetime(2026, 6, 17, 12, 3, 18, tzinfo=UTC)


@given(st.integers(-(10**60), 10**60))
def test_a_decimal_of_any_length_is_exact(cents):
    _, event = read_events([change(base64.b64encode(cents.to_bytes(26, signed=True)).decode(), MONEY)])
    assert event.data["x"] == Decimal(f"{cents}E-2")


def test_tombstones_heartbeats_and_notices_are_no_events_and_a_truncate_is_a_refresh():
    quiet = ["null", {"schema": None, "payload": None}, {"ts_ms": 1}, {"status": "END", "event_count": 2}]
    [command] = read_events([*quiet, {"op": "t", "source": SOURCE}])
    assert (type(command), command.name, command.file_name) == (Command, "refresh", "items")


def test_an_unavailable_value_is_named_as_unchanged():
    [event] = read_events([change("__debezium_unavailable_value", op="u")])
    assert (event.data, event.unchanged) == ({}, ("x",))


def test_a_messages_key_names_the_key_and_stands_in_for_a_deletes_missing_record():
    intake = Intake(Files())
    intake.take([encode_json(change(None, op="d", after=None))], lambda index: b'{"payload":{"id":7}}')
    [event] = map(Files().item, intake.heads)
    assert (event.operation, event.key, event.data) == ("delete", ["id"], {"id": 7})


def test_a_create_comes_only_when_the_schema_has_changed_also_after_a_restart_or_a_refused_line():
    files, day = Files(), logical("Date")
    intake = Intake(files)
    with pytest.raises(Unreadable, match="The field x holds 'never'"):
        intake.take([encode_json(change("never", day))])
    intake.take([encode_json(change(1, day))] * 2)
    (restarted := Intake(files)).take([encode_json(change(1, day)), encode_json(change(1, MONEY))])
    assert [head.op for head in intake.heads + restarted.heads] == ["create", *["insert"] * 3, "create", "insert"]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ({"schema": {}, "payload": {"id": 1}}, "Is it flattened"),
        (change(1, op="x"), 'no operation "x"'),
        (change(1, source={}), "names no table"),
        (change(1, after=None), 'no record in "after"'),
        (change(10**12, logical("Time")), "not a time of day"),
    ],
)
def test_what_cannot_be_translated_says_why(message, words):
    with pytest.raises(InvalidValue, match=words):
        read_events([message])


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@given(st.sampled_from([MONEY, logical("Date"), logical("MicroTimestamp"), {"type": "array", "items": MONEY}]), JSON)
def test_any_value_in_any_place_is_refused_or_deliverable(schema, value):
    message = json.loads(json.dumps(change(1, schema, "u", before={"x": 2})))
    for holder, key in list(places(message)):
        kept, holder[key] = holder[key], value
        assert_deliverable(encode_json(message))
        holder[key] = kept
