"""Packs an event into bytes from which `assembly` makes its Java objects, and decides which type each field gets.

The format is version 2 of `marshal`, which is fixed, is simple to read, and is written with no Python step for each
value. A whole number in it becomes a `Long`; a value of a type that it lacks goes as a pair of a kind and a value.
"""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.events import Event, Field
from admin_gui.sdk.temporal import OutOfRange

#: The declared fields that need a look: for a whole number its least kind, and for a group its own plan.
Plan: TypeAlias = dict[str, Any]

SHORT, INTEGER, LONG, BIG_DECIMAL = range(1, 5)
#: Milliseconds since 1970; a time on the wall clock; and each of the two with a finer fraction.
INSTANT, LOCAL, FINE_INSTANT, FINE_LOCAL = range(5, 9)

_BOUNDS = {SHORT: 2**15, INTEGER: 2**31}
_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)


class _NoJavaDate(Exception):
    """A record holds a value that no `java.util.Date` stands for."""


def plan(fields: Sequence[Field] | None) -> Plan:
    found: Plan = {}
    for field in fields or ():
        digits = 18 if field.name == "ISN" else field.precision or field.length or 0
        is_whole = field.type == "integer" or (
            field.type == "decimal" and (field.scale == 0 or field.name == "ISN")
        )
        if inner := plan(field.fields):
            found[field.name] = inner
        elif is_whole and 0 < digits <= 8:
            found[field.name] = SHORT if digits <= 4 else INTEGER
        elif field.type in ("decimal", "date", "time", "timestamp"):
            found[field.name] = LONG if is_whole and 0 < digits <= 18 else None
    return found


def packed(event: Event, record: dict[str, Any], plan: Plan) -> bytes:
    """The arguments of the constructor of `AdabasObjectData`, as a list. Raises `Permanent`."""
    try:
        return _packed(event, record, plan)
    except _NoJavaDate:
        name, value = next(_out_of_range([record, event.plain_before()], ""))
        raise Permanent(
            f"The field {name} of {event.file_name} holds {value}, which a java.util.Date cannot stand for. "
            "Leave that field out (omit), or set the transaction aside."
        ) from None


def _out_of_range(value: Any, name: str) -> Iterator[tuple[str, OutOfRange]]:
    if isinstance(value, OutOfRange):
        yield name, value
    elif isinstance(value, list):
        for each in value:
            yield from _out_of_range(each, name)
    elif isinstance(value, dict):
        for member_name, member in value.items():
            yield from _out_of_range(member, member_name)


def _packed(event: Event, record: dict[str, Any], plan: Plan) -> bytes:
    head = [
        event.transaction_id or "",
        event.file_name,
        event.subscription or "",
        (INTEGER, event.database_number or 0),
        (INTEGER, event.file_number or 0),
        _moment(event.time or datetime.now(UTC).replace(microsecond=0)),
    ]
    before = event.plain_before()
    try:
        return marshal.dumps([*head, _record(record, plan), before and _record(before, plan)], 2)
    except ValueError:  # A field that was not declared has a type that marshal lacks.
        return marshal.dumps(head + _typed([record, before], plan), 2)


def _record(record: dict[str, Any], plan: Plan) -> dict[str, Any]:
    """A short cut for `_typed` that looks only at the fields of the plan."""
    record = {**record}
    for name, inner in plan.items():
        if (value := record.get(name)) is None:
            continue
        if type(inner) is dict and type(value) is list:
            record[name] = [each and _record(each, inner) for each in value]
        elif type(value) is int is type(inner) and 0 <= value < _BOUNDS.get(inner, 0):
            record[name] = inner, value
        else:
            record[name] = _typed(value, inner)
    return record


def _typed(value: Any, plan: Any) -> Any:
    kind = type(value)
    if kind is int:
        # A value that is too large for its field gets a wider type, and is never cut.
        bound = type(plan) is int and _BOUNDS.get(plan)
        return (plan, value) if bound and -bound <= value < bound else value
    if kind is list:
        return [_typed(each, plan) for each in value]
    if isinstance(value, dict):
        inner = plan if type(plan) is dict else {}
        return {
            name: each if type(each) is str else _typed(each, inner.get(name))
            for name, each in value.items()
        }
    if kind is Decimal:
        if not value.is_finite():
            return float(value)
        is_whole = type(plan) is int and value.adjusted() < 100 and value == int(value)
        return _typed(int(value), plan) if is_whole else (BIG_DECIMAL, str(value))
    if kind is date:
        return LOCAL, f"{value.isoformat()} 00:00:00"
    if kind is time:
        return _moment(datetime.combine(_EPOCH, value))
    if kind is OutOfRange:
        raise _NoJavaDate
    return _moment(value) if kind is datetime else value


def _moment(value: datetime) -> tuple[int, str | int]:
    is_fine = value.microsecond % 1000
    if value.tzinfo is None:
        return FINE_LOCAL if is_fine else LOCAL, value.isoformat(" ")
    return (
        (FINE_INSTANT, value.isoformat())
        if is_fine
        else (INSTANT, (value - _EPOCH) // _MILLISECOND)
    )


def description(fields: Sequence[Field], key: Sequence[str] = ()) -> dict[str, Any]:
    """The record of a `create`: it has the shape of the file's records, with `type,length,scale,key` for a value."""
    record = {}
    for field in fields:
        mark = "" if field.name not in key else "uk" if len(key) == 1 else "ky"
        text = f"{field.type},{field.precision or field.length or 0},{field.scale or 0},{mark}"
        value = text if field.fields is None else description(field.fields)
        record[field.name] = [value] if field.multiple else value
    return record
