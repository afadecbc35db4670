"""Turns a decoded event, however it is spelt, into a canonical line, or says what is wrong."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple, cast

from admin_gui.sdk.declared_fields import read_fields, refuse_too_many_fields
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.event_format import (
    OPERATIONS,
    RECORD_OPERATIONS,
    FileSchemas,
    Line,
    Operation,
    encode_json,
    raw,
)
from admin_gui.sdk.field_types import Convert, whole_number
from admin_gui.sdk.finer_times import finer_values

_REQUIRED_MEMBERS = {
    "create": ("file",),
    **dict.fromkeys(RECORD_OPERATIONS, ("file", "data")),
    "command": ("command",),
    "commit": (),
}


def canonical_line(
    event: Any, schemas: FileSchemas, before_cutting: Callable[[Line, str, str], None]
) -> Line:
    """Returns an event as a line whose records have their types, or raises `InvalidValue`.

    `before_cutting` gets the line, and the name and text of each time that will lose digits.
    """
    if not isinstance(event, dict):
        raise InvalidValue("An event must be a JSON object, one to a line.")
    given = {name.lower(): value for name, value in event.items() if value is not None}
    line = Line(_operation(given))
    _set_metadata(line, given)
    for name in _REQUIRED_MEMBERS[line.op]:
        if given.get(name, "") == "":
            raise InvalidValue(f'This {line.op} has no "{name}".')

    if line.op == "create":
        fields = read_fields(given.get("fields", []))
        refuse_too_many_fields(fields)
        line.fields = raw(fields)
    elif line.op in RECORD_OPERATIONS:
        schema = schemas.schema_of(line)
        for record in (given["data"], given.get("before")):
            for name, text in finer_values(record, schema.fields_with_times):
                before_cutting(line, name, text)
        line.data = raw(schema.canonical(given["data"], "data"))
        if "before" in given:
            line.before = raw(schema.canonical(given["before"], "before"))
    return line


def _operation(given: dict[str, Any]) -> Operation:
    operation = str(given.get("op")).strip().lower()
    if operation in OPERATIONS:
        return cast("Operation", operation)
    advice = f"Use one of: {', '.join(OPERATIONS)}."
    if "op" not in given:
        raise InvalidValue(f'It has no "op". {advice}')
    raise InvalidValue(f'The operation "{given["op"]!s:.40}" is unknown. {advice}')


def _set_metadata(line: Line, given: dict[str, Any]) -> None:
    for name, member_type in _METADATA.items():
        if name not in given:
            continue
        try:
            setattr(line, name, member_type.convert(given[name]))
        except (ValueError, TypeError, AttributeError, ArithmeticError):
            raise InvalidValue(
                f'"{name}" must be {member_type.description}, not {given[name]!r:.60}.'
            ) from None
    line.tx = line.tx or None


def _text_or_json(value: Any) -> str:
    if isinstance(value, str):
        return value
    return encode_json(value).decode()


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise TypeError
    return encode_json(value).decode()


def _field_names(value: Any) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(_text, value))
    return (_text(value),)


def _event_time(text: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.fromisoformat(text.strip().upper())
    if moment.tzinfo is None:
        return moment.replace(tzinfo=UTC)
    return moment


class _MemberType(NamedTuple):
    description: str
    convert: Convert


_TEXT = _MemberType("text", _text)
_WHOLE_NUMBER = _MemberType("a whole number", whole_number)
_FIELD_NAMES = _MemberType("a list of field names", _field_names)
#: The members that any event may have.
_METADATA = {
    "tx": _TEXT,
    "file": _TEXT,
    "subscription": _TEXT,
    "origin": _TEXT,
    "command": _TEXT,
    "state": _TEXT,
    "dbid": _WHOLE_NUMBER,
    "fnr": _WHOLE_NUMBER,
    "key": _FIELD_NAMES,
    "unchanged": _FIELD_NAMES,
    "value": _MemberType("text", _text_or_json),
    "time": _MemberType("a time such as 2026-06-17T12:03:18Z", _event_time),
}
