"""Translates Debezium's JSON, with or without its schema, into our events."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from admin_gui.sdk.errors import InvalidValue

Convert = Callable[[Any], Any]

_OPERATIONS = {"r": "populate", "c": "insert", "u": "update", "d": "delete"}
_UNAVAILABLE = "__debezium_unavailable_value"
_PLACEHOLDERS = (_UNAVAILABLE, [_UNAVAILABLE], base64.b64encode(_UNAVAILABLE.encode()).decode())
_EPOCH = datetime(1970, 1, 1)
_PLAIN = {"string": "string", "boolean": "boolean", "bytes": "bytes"}
_PLAIN |= dict.fromkeys(["int8", "int16", "int32", "int64"], "integer")
_PLAIN |= dict.fromkeys(["float", "double", "float32", "float64"], "float")


def _moment(nanoseconds: int) -> Convert:
    return lambda count: _EPOCH + timedelta(microseconds=count * nanoseconds // 1000)


def _clock(nanoseconds: int) -> Convert:
    def convert(count: int) -> time:
        moment: datetime = _moment(nanoseconds)(count)
        if moment.date() != _EPOCH.date():
            raise ValueError("it is not a time of day")
        return moment.time()

    return convert


def _scaled(value: Any, scale: int) -> Any:
    if not isinstance(value, str):  # the converter's decimal.format is NUMERIC
        return value
    unscaled = int.from_bytes(base64.b64decode(value, validate=True), signed=True)
    return Decimal(f"{unscaled}E{-scale}")


#: By the last part of a logical type's name, in Debezium's namespace or Kafka Connect's. None: it is ISO text.
_LOGICAL: dict[str, tuple[str, Convert | None]] = {
    "Date": ("date", lambda days: date(1970, 1, 1) + timedelta(days)),
    "Time": ("time", _clock(10**6)),
    "MicroTime": ("time", _clock(10**3)),
    "NanoTime": ("time", _clock(1)),
    "Timestamp": ("timestamp", _moment(10**6)),
    "MicroTimestamp": ("timestamp", _moment(10**3)),
    "NanoTimestamp": ("timestamp", _moment(1)),
    "ZonedTimestamp": ("timestamp", None),
    "IsoTimestamp": ("timestamp", None),
    "ZonedTime": ("time", None),
    "IsoTime": ("time", None),
    "IsoDate": ("date", lambda text: text[:10]),
    "VariableScaleDecimal": ("decimal", lambda value: _scaled(value["value"], value["scale"])),
}


def is_debezium(message: Any) -> bool:
    """Changes, and also the tombstones, heartbeats and notices that come between them."""
    if not isinstance(message, dict):
        return message is None
    if "op" in message:
        return isinstance(message["op"], str) and len(message["op"]) == 1
    return (
        "payload" in message
        or message.keys() == {"ts_ms"}
        or (message.get("status") in ("BEGIN", "END") and "event_count" in message)
        or {"source", "ddl"} <= message.keys()
    )


class Translator:
    """Remembers each table's schema, so that a `create` comes only when that has changed."""

    def __init__(self) -> None:
        self._tables: dict[str, tuple[Any, list[str], Convert | None]] = {}

    def translate(self, message: Any, key: Any = None) -> Iterator[dict[str, Any]]:
        """`key` is the decoded key of a Kafka message, which names the key's fields."""
        change = message.get("payload", message) if message else None
        if not isinstance(change, dict) or "op" not in change:
            if not is_debezium(change):
                raise InvalidValue('The payload has no "op", so it is not a change event. Is it flattened?')
            return
        source = change.get("source") or {}
        common = {"file": source.get("table") or source.get("collection")}
        common["subscription"] = source.get("schema") or source.get("db")
        if milliseconds := source.get("ts_ms") or change.get("ts_ms"):
            common["time"] = _moment(10**6)(milliseconds).replace(tzinfo=UTC).isoformat()
        if change["op"] == "m":
            note = change.get("message") or {}
            yield {
                **common,
                "op": "command",
                "command": "message",
                "state": note.get("prefix"),
                "value": note.get("content"),
            }
            return
        if not common["file"]:
            raise InvalidValue('The Debezium event names no table in "source".')
        if change["op"] == "t":
            yield {**common, "op": "command", "command": "refresh"}
            return
        if change["op"] not in _OPERATIONS:
            raise InvalidValue(f'Debezium has no operation "{change["op"]}".')
        key = key.get("payload", key) if isinstance(key, dict) else None
        names = [name for name in key if name != "__dbz__physicalTableIdentifier"] if isinstance(key, dict) else []
        convert = None
        if schema := message.get("schema"):
            row = next(each for each in schema["fields"] if each["field"] == "after")
            if self._tables.get(common["file"], ())[:2] != (row, names):
                field, convert = _field(row)
                self._tables[common["file"]] = row, names, convert
                yield {**common, "op": "create", "key": names, "fields": field["fields"]}
            convert = self._tables[common["file"]][2]
        data, before = change.get("after"), change.get("before")
        if change["op"] == "d":
            data, before = before or {name: key[name] for name in names} or None, None
        if not isinstance(data, dict):
            raise InvalidValue(f'The Debezium event has no record in "{"before" if change["op"] == "d" else "after"}".')
        unchanged = _without_placeholders(data)
        if before:
            _without_placeholders(before)
        if convert:
            data, before = convert(data), before and convert(before)
        operation = _OPERATIONS[change["op"]]
        yield {**common, "op": operation, "key": names, "data": data, "before": before, "unchanged": unchanged}


def _without_placeholders(record: dict[str, Any]) -> list[str]:
    """Take out the large values that PostgreSQL and Oracle do not log when they have not changed."""
    names = [name for name, value in record.items() if isinstance(value, str | list) and value in _PLACEHOLDERS]
    for name in names:
        del record[name]
    return names


def _field(schema: dict[str, Any]) -> tuple[dict[str, Any], Convert | None]:
    """Our description of a Kafka Connect schema, with no type where we have none, and what decodes its values."""
    field: dict[str, Any] = {"name": schema.get("field")}
    namespace, _, logical = (schema.get("name") or "").rpartition(".")
    logical = logical if namespace.startswith(("io.debezium.", "org.apache.kafka.connect.")) else ""
    convert: Convert | None = None
    if logical in _LOGICAL:
        field["type"], convert = _LOGICAL[logical]
    elif logical == "Decimal":
        sizes = schema.get("parameters", {})
        scale, precision = int(sizes.get("scale", 0)), sizes.get("connect.decimal.precision")
        field |= {"type": "decimal", "scale": scale, "precision": precision and int(precision)}
        convert = lambda value: _scaled(value, scale)  # noqa: E731
    elif schema["type"] == "array":
        item, each = _field(schema["items"])
        if "multiple" not in item:
            field = {**item, **field, "multiple": True}
        if each:
            convert = lambda values: [None if value is None else each(value) for value in values]  # noqa: E731
    elif schema["type"] == "struct":
        members = [_field(member) for member in schema["fields"]]
        field["fields"] = [member for member, _ in members if "type" in member or "fields" in member]
        convert = _struct({member["name"]: each for member, each in members if each})
    elif schema["type"] in _PLAIN:
        field["type"] = _PLAIN[schema["type"]]
    return field, convert


def _struct(members: dict[str, Convert]) -> Convert:
    def convert(record: dict[str, Any]) -> dict[str, Any]:
        for name, each in members.items():
            if (value := record.get(name)) is not None:
                try:
                    typed = each(value)
                except (ValueError, TypeError, LookupError, ArithmeticError) as error:
                    raise InvalidValue(
                        f"The field {name} holds {value!r:.60}, which its schema does not allow: {error}."
                    ) from None
                record[name] = typed.isoformat() if isinstance(typed, date | time) else typed
        return record

    return convert
