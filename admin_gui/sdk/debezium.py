"""Translates Debezium's JSON, with or without its schema, into our events."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from admin_gui.sdk.debezium_placeholders import remove_placeholders
from admin_gui.sdk.debezium_values import decode_without_schema, read_schema
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.field_types import Convert, whole_number

_OPERATIONS = {"r": "populate", "c": "insert", "u": "update", "d": "delete"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: Debezium's topic routing adds this field to a key. No record has it.
_ROUTING_FIELD = "__dbz__physicalTableIdentifier"


def is_debezium(message: Any) -> bool:
    """Tells whether a message is a change, or a tombstone or notice that comes between changes."""
    if not isinstance(message, dict):
        return message is None
    if "op" in message:
        return isinstance(message["op"], str) and len(message["op"]) == 1
    if "payload" in message:
        return True
    is_heartbeat = message.keys() == {"ts_ms"}
    is_transaction_marker = message.get("status") in ("BEGIN", "END") and "event_count" in message
    is_schema_change = "source" in message and "ddl" in message
    return is_heartbeat or is_transaction_marker or is_schema_change


def has_schema(message: dict[str, Any]) -> bool:
    """Tells whether a change comes with the types of its values."""
    return bool(message.get("schema"))


class _TableSchema(NamedTuple):
    schema: dict[str, Any]
    key_names: list[str]
    convert: Convert | None


class DebeziumTranslator:
    """Remembers each table's schema, so that a `create` comes only when that has changed."""

    def __init__(self) -> None:
        #: By origin and name.
        self._tables: dict[tuple[str | None, str], _TableSchema] = {}

    def translate(self, message: Any, key: Any = None) -> Iterator[dict[str, Any]]:
        """Yields our events for one decoded message, which may be none.

        `key` is the decoded key of a Kafka message, which names the key's fields.
        """
        change = message.get("payload", message) if message else None
        if not isinstance(change, dict) or "op" not in change:
            if not is_debezium(change):
                raise InvalidValue(
                    'The payload has no "op", so it is not a change event. Is it flattened?'
                )
            return
        metadata = _metadata(change)
        if change["op"] == "m":
            yield {**metadata, **_message_command(change)}
            return
        if not metadata["file"]:
            raise InvalidValue('The Debezium event names no table in "source".')
        if change["op"] == "t":
            yield {**metadata, "op": "command", "command": "refresh"}
            return
        if change["op"] not in _OPERATIONS:
            raise InvalidValue(f'Debezium has no operation "{change["op"]}".')

        key_fields = _key_fields(key)
        metadata["key"] = list(key_fields)
        convert: Convert | None = decode_without_schema
        if has_schema(message):
            schema = _row_schema(message)
            identity = (metadata["origin"], metadata["file"])
            table = self._tables.get(identity)
            if table is None or table.schema != schema or table.key_names != metadata["key"]:
                row = read_schema(schema)
                table = _TableSchema(schema, metadata["key"], row.convert)
                self._tables[identity] = table
                yield {**metadata, "op": "create", "fields": row.field["fields"]}
            convert = table.convert
        yield {**metadata, **_record(change, key_fields, convert)}


def _row_schema(message: dict[str, Any]) -> Any:
    for member in message["schema"]["fields"]:
        if member["field"] == "after":
            return member
    raise KeyError("after")


def _message_command(change: dict[str, Any]) -> dict[str, Any]:
    """Returns the command for a message that someone has written into PostgreSQL's log."""
    message = change.get("message") or {}
    return {
        "op": "command",
        "command": "message",
        "state": message.get("prefix"),
        "value": message.get("content"),
    }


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
        moment = _EPOCH + timedelta(milliseconds=whole_number(milliseconds))
        metadata["time"] = moment.isoformat()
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
        if before:
            before = convert(before)
    return {"op": _OPERATIONS[change["op"]], "data": data, "before": before, "unchanged": unchanged}
