"""Decodes the values in Debezium's records, by their Kafka Connect schema or by their form."""

from __future__ import annotations

import base64
import contextlib
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from admin_gui.sdk import temporal
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.field_types import Convert
from admin_gui.sdk.finer_times import is_finer

#: PostgreSQL's infinities, as counts of milliseconds or microseconds, and then of nanoseconds.
_INFINITE_COUNTS = {
    9_223_372_036_825_200_000: temporal.INFINITY,
    -9_223_372_036_832_400_000: temporal.MINUS_INFINITY,
    2**63 - 1: temporal.INFINITY,
    -(2**63): temporal.MINUS_INFINITY,
}
#: The same as counts of days, which overflow in two ways. All lie before PostgreSQL's first date.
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


def decode_without_schema(record: dict[str, Any]) -> dict[str, Any]:
    """Decodes the one form that describes itself: a decimal with its scale, as Oracle's NUMBER."""
    for name, value in record.items():
        if type(value) is dict:
            record[name] = _decimal_or_same(value)
        elif type(value) is list:
            record[name] = [_decimal_or_same(each) for each in value]
    return record


def needs_schema(value: Any) -> bool:
    """Tells whether a value holds text or an integer, which could be an encoded decimal or time."""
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
    if not isinstance(value, str):
        # The converter's decimal.format is NUMERIC.
        return value
    return Decimal(f"{unscaled_decimal(value)}E{-scale}")


def unscaled_decimal(text: str) -> int:
    """Returns a decimal's digits from their base64, or raises `ValueError`."""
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
    if is_finer(text):
        return text
    return found


def _timestamp_in(unit: str) -> Convert:
    nanoseconds = temporal.NANOSECONDS_IN[unit]

    def convert(count: int) -> date | str:
        if count in _INFINITE_COUNTS:
            return _INFINITE_COUNTS[count]
        microseconds, rest = divmod(count * nanoseconds, 1000)
        found = temporal.timestamp_after_1970(microseconds)
        if rest:
            return _with_nanoseconds(found.isoformat(), rest)
        return found

    return convert


def _time_in(unit: str) -> Convert:
    nanoseconds = temporal.NANOSECONDS_IN[unit]

    def convert(count: int) -> time | str:
        microseconds, rest = divmod(count * nanoseconds, 1000)
        found = temporal.time_after_midnight(timedelta(microseconds=microseconds))
        if rest:
            return _with_nanoseconds(found.isoformat(), rest)
        return found

    return convert


def _with_nanoseconds(text: str, nanoseconds: int) -> str:
    """Returns a time's text with nine digits. The intake decides whether it may be cut."""
    seconds, _, fraction = text.partition(".")
    return f"{seconds}.{fraction:0<6}{nanoseconds:03}"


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


class TranslatedField(NamedTuple):
    """What a Kafka Connect schema becomes."""

    #: As in the `fields` of a `create`. It has no type where we have none that fits.
    field: dict[str, Any]
    #: Decodes its values. It is None where our format spells them as Debezium does.
    convert: Convert | None = None


def read_schema(schema: dict[str, Any]) -> TranslatedField:
    """Translates the Kafka Connect schema of a row, a column or an array's members."""
    name = schema.get("field")
    logical_name = _logical_name(schema)
    if logical_name in _LOGICAL_TYPES:
        logical = _LOGICAL_TYPES[logical_name]
        field = {"name": name, "type": logical.field_type, "unit": logical.unit}
        return TranslatedField(field, logical.convert)
    if logical_name == "Decimal":
        return _read_decimal(name, schema.get("parameters", {}))
    if schema["type"] == "array":
        return _read_array(name, read_schema(schema["items"]))
    if schema["type"] == "struct":
        return _read_struct(name, [read_schema(member) for member in schema["fields"]])
    if schema["type"] in _PLAIN_TYPES:
        return TranslatedField({"name": name, "type": _PLAIN_TYPES[schema["type"]]})
    return TranslatedField({"name": name})


def _read_decimal(name: str | None, sizes: dict[str, Any]) -> TranslatedField:
    scale = int(sizes.get("scale", 0))
    field = {"name": name, "type": "decimal", "scale": scale}
    precision = sizes.get("connect.decimal.precision")
    if precision:
        field["precision"] = int(precision)
    return TranslatedField(field, _decimal_with(scale))


def _read_array(name: str | None, item: TranslatedField) -> TranslatedField:
    convert = _array_of(item.convert) if item.convert else None
    if "multiple" in item.field:
        # A `create` cannot describe a list of lists.
        return TranslatedField({"name": name}, convert)
    return TranslatedField({**item.field, "name": name, "multiple": True}, convert)


def _read_struct(name: str | None, members: list[TranslatedField]) -> TranslatedField:
    fields = []
    converters = {}
    for member in members:
        if "type" in member.field or "fields" in member.field:
            fields.append(member.field)
        if member.convert:
            converters[member.field["name"]] = member.convert
    return TranslatedField({"name": name, "fields": fields}, _struct_of(converters))


def _logical_name(schema: dict[str, Any]) -> str | None:
    namespace, _, name = (schema.get("name") or "").rpartition(".")
    if namespace.startswith(("io.debezium.", "org.apache.kafka.connect.")):
        return name
    return None


def _decimal_with(scale: int) -> Convert:
    return lambda value: _decimal(value, scale)


def _array_of(convert_item: Convert) -> Convert:
    def convert(values: list[Any]) -> list[Any]:
        return [None if value is None else _as_json(convert_item(value)) for value in values]

    return convert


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
                    f"The field {name} holds {value!r:.60}, "
                    f"which its schema does not allow: {error}."
                ) from None
        return record

    return convert


def _as_json(value: Any) -> Any:
    if isinstance(value, _WRITTEN_AS_TEXT):
        return value.isoformat()
    return value
