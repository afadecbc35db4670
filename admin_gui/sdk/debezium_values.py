"""Decodes the values in Debezium's records: by their Kafka Connect schema, or where their form tells what they are."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import uuid
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from admin_gui.sdk import temporal
from admin_gui.sdk.errors import InvalidValue

Convert = Callable[[Any], Any]

_UNAVAILABLE = "__debezium_unavailable_value"
_UNAVAILABLE_BYTES = base64.b64encode(_UNAVAILABLE.encode()).decode()
_UNAVAILABLE_UUID = uuid.UUID(
    bytes=hashlib.md5(_UNAVAILABLE.encode(), usedforsecurity=False).digest(), version=3
)
#: What stands for a large value that was not logged, by the type that it has in JSON.
_PLACEHOLDERS: dict[type, tuple[Any, ...]] = {
    str: (
        _UNAVAILABLE,
        _UNAVAILABLE_BYTES,
        _UNAVAILABLE.encode().hex(),  # Oracle's BLOB, with binary.handling.mode=hex
        f'{{"{_UNAVAILABLE}":"{_UNAVAILABLE}"}}',  # hstore as JSON
    ),
    list: (
        [_UNAVAILABLE],
        [_UNAVAILABLE_BYTES],
        [str(_UNAVAILABLE_UUID)],
        list(_UNAVAILABLE.encode()),  # an array of integers or dates
    ),
    dict: ({_UNAVAILABLE: _UNAVAILABLE},),  # hstore as a map
}

#: PostgreSQL's infinities, as counts of milliseconds or microseconds, and as counts of nanoseconds.
_INFINITE_COUNTS = {
    9_223_372_036_825_200_000: temporal.INFINITY,
    -9_223_372_036_832_400_000: temporal.MINUS_INFINITY,
    2**63 - 1: temporal.INFINITY,
    -(2**63): temporal.MINUS_INFINITY,
}
#: The same as counts of days, which overflow in two ways. All lie before the first date that PostgreSQL has.
_INFINITE_DAYS = {
    -2_147_472_692: temporal.INFINITY,
    -2_147_472_691: temporal.MINUS_INFINITY,
    -622_191_234: temporal.INFINITY,
    -625_821_272: temporal.MINUS_INFINITY,
}
#: The same as ISO text.
_INFINITE_DATES: dict[Any, str] = {
    temporal.date_after_1970(days): word for days, word in _INFINITE_DAYS.items()
}
_INFINITE_TIMESTAMPS = {
    f"{temporal.timestamp_after_1970(count)}+00:00": word
    for count, word in _INFINITE_COUNTS.items()
}

_WRITTEN_AS_TEXT = (date, time, temporal.OutOfRange)
_PLAIN_TYPES = {
    "string": "string",
    "boolean": "boolean",
    "bytes": "bytes",
    **dict.fromkeys(["int8", "int16", "int32", "int64"], "integer"),
    **dict.fromkeys(["float", "double", "float32", "float64"], "float"),
}


def remove_placeholders(record: dict[str, Any]) -> list[str]:
    """Takes out the large values that PostgreSQL and Oracle do not log when unchanged, and returns their names."""
    names = [name for name, value in record.items() if _is_placeholder(value)]
    for name in names:
        del record[name]
    return names


def _is_placeholder(value: Any) -> bool:
    if value in _PLACEHOLDERS.get(type(value), ()):
        return True
    return type(value) is list and _is_placeholder_in_decimals(value)


def _is_placeholder_in_decimals(values: list[Any]) -> bool:
    """Tells whether an array holds the placeholder's bytes as encoded decimals, at any scale."""
    codes = _UNAVAILABLE.encode()
    if len(values) != len(codes):
        return False
    if all(type(each) is dict and each.keys() == {"scale", "value"} for each in values):
        values = [each["value"] for each in values]
    if not all(type(each) is str for each in values):
        return values == list(codes)
    try:
        unscaled = [_unscaled(each) for each in values]
    except ValueError:
        return False
    factor = unscaled[0] // codes[0]
    return factor > 0 and unscaled == [code * factor for code in codes]


def decode_without_schema(record: dict[str, Any]) -> dict[str, Any]:
    """Decodes the one form that describes itself: a decimal with its own scale, such as Oracle's NUMBER."""
    for name, value in record.items():
        if type(value) is dict:
            record[name] = _decimal_or_same(value)
        elif type(value) is list:
            record[name] = [_decimal_or_same(each) for each in value]
    return record


def needs_schema(value: Any) -> bool:
    """Whether a value holds text or a whole number, which could be an encoded decimal, date or time."""
    if isinstance(value, dict):
        return any(map(needs_schema, value.values()))
    if isinstance(value, list):
        return any(map(needs_schema, value))
    return type(value) in (str, int)


def _decimal_or_same(value: Any) -> Any:
    if type(value) is not dict or value.keys() != {"scale", "value"}:
        return value
    if type(value["scale"]) is int and type(value["value"]) is str:
        with contextlib.suppress(ValueError):
            return _variable_scale_decimal(value)
    return value


def _decimal(value: Any, scale: int) -> Any:
    if not isinstance(value, str):  # the converter's decimal.format is NUMERIC
        return value
    return Decimal(f"{_unscaled(value)}E{-scale}")


def _unscaled(text: str) -> int:
    return int.from_bytes(base64.b64decode(text, validate=True), signed=True)


def _variable_scale_decimal(value: dict[str, Any]) -> Any:
    return _decimal(value["value"], value["scale"])


def _date(days: int) -> date | str:
    return _INFINITE_DAYS.get(days) or temporal.date_after_1970(days)


def _iso_date(text: str) -> date | str:
    found = temporal.read_date(text.removesuffix("Z"))
    return _INFINITE_DATES.get(found, found)


def _iso_timestamp(text: str) -> date | str:
    found = temporal.read_timestamp(text)
    if isinstance(found, temporal.OutOfRange):
        return _INFINITE_TIMESTAMPS.get(found, found)
    return found


def _timestamp_in(unit: str) -> Convert:
    nanoseconds = temporal.NANOSECONDS_IN[unit]
    return lambda count: (
        _INFINITE_COUNTS.get(count) or temporal.timestamp_after_1970(count * nanoseconds // 1000)
    )


def _time_in(unit: str) -> Convert:
    nanoseconds = temporal.NANOSECONDS_IN[unit]
    return lambda count: temporal.time_after_midnight(
        timedelta(microseconds=count * nanoseconds // 1000)
    )


class _LogicalType(NamedTuple):
    field_type: str
    #: None: our format spells the value as Debezium does.
    convert: Convert | None = None
    unit: str | None = None


#: By the last part of the name, in Debezium's namespace or Kafka Connect's.
_LOGICAL_TYPES = {
    "Date": _LogicalType("date", _date),
    "IsoDate": _LogicalType("date", _iso_date),
    "Time": _LogicalType("time", _time_in("milliseconds")),
    "MicroTime": _LogicalType("time", _time_in("microseconds")),
    "NanoTime": _LogicalType("time", _time_in("nanoseconds")),
    "ZonedTime": _LogicalType("time"),
    "IsoTime": _LogicalType("time"),
    "Timestamp": _LogicalType("timestamp", _timestamp_in("milliseconds")),
    "MicroTimestamp": _LogicalType("timestamp", _timestamp_in("microseconds")),
    "NanoTimestamp": _LogicalType("timestamp", _timestamp_in("nanoseconds")),
    "ZonedTimestamp": _LogicalType("timestamp"),
    "IsoTimestamp": _LogicalType("timestamp", _iso_timestamp),
    "MicroDuration": _LogicalType("integer", unit="microseconds"),
    "NanoDuration": _LogicalType("integer", unit="nanoseconds"),
    "VariableScaleDecimal": _LogicalType("decimal", _variable_scale_decimal),
}


def read_schema(schema: dict[str, Any]) -> tuple[dict[str, Any], Convert | None]:
    """Returns our field for a Kafka Connect schema, with no type where we have none, and what decodes its values."""
    field: dict[str, Any] = {"name": schema.get("field")}
    convert: Convert | None = None
    logical_name = _logical_name(schema)
    if logical_name in _LOGICAL_TYPES:
        logical = _LOGICAL_TYPES[logical_name]
        field |= {"type": logical.field_type, "unit": logical.unit}
        convert = logical.convert
    elif logical_name == "Decimal":
        sizes = schema.get("parameters", {})
        scale = int(sizes.get("scale", 0))
        precision = sizes.get("connect.decimal.precision")
        field |= {"type": "decimal", "scale": scale, "precision": precision and int(precision)}
        convert = _decimal_with(scale)
    elif schema["type"] == "array":
        item, convert_item = read_schema(schema["items"])
        if "multiple" not in item:
            field = {**item, **field, "multiple": True}
        if convert_item:
            convert = _array_of(convert_item)
    elif schema["type"] == "struct":
        members = [read_schema(member) for member in schema["fields"]]
        field["fields"] = [
            member for member, _ in members if "type" in member or "fields" in member
        ]
        convert = _struct_of({member["name"]: each for member, each in members if each})
    elif schema["type"] in _PLAIN_TYPES:
        field["type"] = _PLAIN_TYPES[schema["type"]]
    return field, convert


def _logical_name(schema: dict[str, Any]) -> str | None:
    namespace, _, name = (schema.get("name") or "").rpartition(".")
    if namespace.startswith(("io.debezium.", "org.apache.kafka.connect.")):
        return name
    return None


def _decimal_with(scale: int) -> Convert:
    return lambda value: _decimal(value, scale)


def _array_of(convert_item: Convert) -> Convert:
    return lambda values: [
        None if value is None else _as_json(convert_item(value)) for value in values
    ]


def _struct_of(members: dict[str, Convert]) -> Convert:
    def convert(record: dict[str, Any]) -> dict[str, Any]:
        for name, convert_member in members.items():
            value = record.get(name)
            if value is None:
                continue
            try:
                record[name] = _as_json(convert_member(value))
            except (ValueError, TypeError, LookupError, ArithmeticError) as error:
                raise InvalidValue(
                    f"The field {name} holds {value!r:.60}, which its schema does not allow: {error}."
                ) from None
        return record

    return convert


def _as_json(value: Any) -> Any:
    if isinstance(value, _WRITTEN_AS_TEXT):
        return value.isoformat()
    return value
