"""Translates Debezium's JSON, with or without its schema, into our events."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from admin_gui.sdk.debezium_values import (
    Convert,
    decode_without_schema,
    read_schema,
    remove_placeholders,
)
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.schema import whole_number

_OPERATIONS = {"r": "populate", "c": "insert", "u": "update", "d": "delete"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: Debezium's topic routing adds this field to a key. No record has it.
_ROUTING_FIELD = "__dbz__physicalTableIdentifier"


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


def has_schema(message: dict[str, Any]) -> bool:
    """Whether a change comes with the types of its values."""
    return bool(message.get("schema"))


class _Table(NamedTuple):
    schema: dict[str, Any]
    key_names: list[str]
    convert: Convert | None


class Translator:
    """Remembers each table's schema, so that a `create` comes only when that has changed."""

    def __init__(self) -> None:
        #: By origin and name.
        self._tables: dict[tuple[str | None, str], _Table] = {}

    def translate(self, message: Any, key: Any = None) -> Iterator[dict[str, Any]]:
        """`key` is the decoded key of a Kafka message, which names the key's fields."""
        change = message.get("payload", message) if message else None
        if not isinstance(change, dict) or "op" not in change:
            if not is_debezium(change):
                raise InvalidValue(
                    'The payload has no "op", so it is not a change event. Is it flattened?'
                )
            return
        common = _metadata(change)
        if change["op"] == "m":
            note = change.get("message") or {}
            command = {
                "command": "message",
                "state": note.get("prefix"),
                "value": note.get("content"),
            }
            yield {**common, "op": "command", **command}
            return
        if not common["file"]:
            raise InvalidValue('The Debezium event names no table in "source".')
        if change["op"] == "t":
            yield {**common, "op": "command", "command": "refresh"}
            return
        if change["op"] not in _OPERATIONS:
            raise InvalidValue(f'Debezium has no operation "{change["op"]}".')

        key_fields = _key_fields(key)
        common["key"] = list(key_fields)
        convert: Convert | None = decode_without_schema
        if has_schema(message):
            schema = next(each for each in message["schema"]["fields"] if each["field"] == "after")
            identity = (common["origin"], common["file"])
            table = self._tables.get(identity)
            if table is None or table.schema != schema or table.key_names != common["key"]:
                row, convert = read_schema(schema)
                table = _Table(schema, common["key"], convert)
                self._tables[identity] = table
                yield {**common, "op": "create", "fields": row["fields"]}
            convert = table.convert
        yield {**common, **_record(change, key_fields, convert)}


def _metadata(change: dict[str, Any]) -> dict[str, Any]:
    source = change.get("source") or {}
    places = [source.get("db"), source.get("schema")]
    metadata = {
        "file": source.get("table") or source.get("collection"),
        "subscription": source.get("schema") or source.get("db"),
        "origin": ".".join(str(place) for place in places if place) or None,
    }
    milliseconds = source.get("ts_ms") or change.get("ts_ms")
    if milliseconds:
        metadata["time"] = (_EPOCH + timedelta(milliseconds=whole_number(milliseconds))).isoformat()
    return metadata


def _key_fields(key: Any) -> dict[str, Any]:
    # A table may have a key column that is named payload.
    if isinstance(key, dict) and "payload" in key and isinstance(key["payload"], dict | None):
        key = key["payload"]
    if not isinstance(key, dict):
        return {}
    return {name: value for name, value in key.items() if name != _ROUTING_FIELD}


def _record(
    change: dict[str, Any], key_fields: dict[str, Any], convert: Convert | None
) -> dict[str, Any]:
    """Returns the operation of a change to a row, with its values."""
    if change["op"] == "d":
        image = "before"
        data = change.get("before") or key_fields or None
        before = None
    else:
        image = "after"
        data = change.get("after")
        before = change.get("before")
    if not isinstance(data, dict):
        raise InvalidValue(f'The Debezium event has no record in "{image}".')
    unchanged = remove_placeholders(data)
    if before:
        remove_placeholders(before)
    if convert:
        data = convert(data)
        before = before and convert(before)
    return {"op": _OPERATIONS[change["op"]], "data": data, "before": before, "unchanged": unchanged}
