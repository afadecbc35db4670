"""Packs an event into the bytes from which `object_building` makes its Java objects.

This decides which Java type each field gets. The format is version 2 of `marshal`, which is fixed,
is simple to read, and is written with no Python step for each value. A whole number in it becomes a
`Long`. A value of a type that it lacks goes as a pair of a tag and a value.
"""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.events import Event
from admin_gui.sdk.field import Field
from admin_gui.sdk.temporal import OutOfRange

#: The declared fields whose values may need a tag, by name. A whole number has the tag of its
#: narrowest type, a group has its own plan, and any other has None.
TypePlan: TypeAlias = dict[str, Any]

# The tags are plain numbers, since marshal cannot write an enum.
SHORT = 1
INTEGER = 2
LONG = 3
BIG_DECIMAL = 4
#: Milliseconds since 1970.
INSTANT = 5
#: A time on the wall clock.
LOCAL = 6
#: These two have a fraction that is finer than milliseconds.
FINE_INSTANT = 7
FINE_LOCAL = 8

_MARSHAL_VERSION = 2
_BOUNDS = {SHORT: 2**15, INTEGER: 2**31}
_MAX_SHORT_DIGITS = 4
_MAX_INTEGER_DIGITS = 8
_MAX_LONG_DIGITS = 18
#: A larger decimal stays one, since it would take long to turn into a whole number.
_MAX_WHOLE_DIGITS = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class _NoJavaDate(Exception):
    """A record holds a value that no `java.util.Date` stands for."""


def plan_for(fields: Sequence[Field] | None) -> TypePlan:
    """Returns the plan for records with these fields."""
    plan: TypePlan = {}
    for field in fields or ():
        group_plan = plan_for(field.fields)
        tag = _whole_number_tag(field)
        if group_plan:
            plan[field.name] = group_plan
        elif tag in (SHORT, INTEGER) or field.type in ("decimal", "date", "time", "timestamp"):
            plan[field.name] = tag
    return plan


def packed(event: Event, record: dict[str, Any], plan: TypePlan) -> bytes:
    """Returns the arguments for the constructor of `AdabasObjectData`. Raises `Permanent`."""
    try:
        return _packed(event, record, plan)
    except _NoJavaDate:
        name, value = next(_out_of_range([record, event.plain_before()], ""))
        raise Permanent(
            f"The field {name} of {event.file_name} holds {value}, which a java.util.Date cannot "
            "stand for. Leave that field out (omit), or set the transaction aside."
        ) from None


def description(fields: Sequence[Field], key: Sequence[str] = ()) -> dict[str, Any]:
    """Returns the record of a `create`, in which each value is `type,length,scale,key`."""
    key_mark = "uk" if len(key) == 1 else "ky"
    record = {}
    for field in fields:
        value: str | dict[str, Any]
        if field.fields is None:
            length = field.precision or field.length or 0
            mark = key_mark if field.name in key else ""
            value = f"{field.type},{length},{field.scale or 0},{mark}"
        else:
            value = description(field.fields)
        record[field.name] = [value] if field.multiple else value
    return record


def _whole_number_tag(field: Field) -> int | None:
    """Returns the narrowest type for a field of whole numbers, or None for any other field."""
    if field.type not in ("integer", "decimal"):
        return None
    if field.name == "ISN":
        return LONG
    if field.type == "decimal" and field.scale != 0:
        return None
    digits = field.precision or field.length or 0
    if not 0 < digits <= _MAX_LONG_DIGITS:
        return None
    if digits <= _MAX_SHORT_DIGITS:
        return SHORT
    if digits <= _MAX_INTEGER_DIGITS:
        return INTEGER
    return LONG


def _out_of_range(value: Any, name: str) -> Iterator[tuple[str, OutOfRange]]:
    if isinstance(value, OutOfRange):
        yield name, value
    elif isinstance(value, list):
        for each in value:
            yield from _out_of_range(each, name)
    elif isinstance(value, dict):
        for member_name, member in value.items():
            yield from _out_of_range(member, member_name)


def _packed(event: Event, record: dict[str, Any], plan: TypePlan) -> bytes:
    header = [
        event.transaction_id or "",
        event.file_name,
        event.subscription or "",
        (INTEGER, event.database_number or 0),
        (INTEGER, event.file_number or 0),
        _tagged_time(event.time or datetime.now(UTC).replace(microsecond=0)),
    ]
    before = event.plain_before()
    try:
        tagged_record = _tagged_by_plan(record, plan)
        tagged_before = before and _tagged_by_plan(before, plan)
        return marshal.dumps([*header, tagged_record, tagged_before], _MARSHAL_VERSION)
    except ValueError:
        # A field that was not declared has a type that marshal lacks.
        return marshal.dumps(header + _tagged([record, before], plan), _MARSHAL_VERSION)


def _tagged_by_plan(record: dict[str, Any], plan: TypePlan) -> dict[str, Any]:
    """Does what `_tagged` does more quickly, by looking only at the fields of the plan."""
    record = {**record}
    for name, planned in plan.items():
        value = record.get(name)
        if value is None:
            continue
        if type(planned) is dict and type(value) is list:
            record[name] = [group and _tagged_by_plan(group, planned) for group in value]
        elif type(value) is int and type(planned) is int and 0 <= value < _BOUNDS.get(planned, 0):
            record[name] = (planned, value)
        else:
            record[name] = _tagged(value, planned)
    return record


def _tagged(value: Any, planned: Any) -> Any:
    """Returns a value as marshal can write it. `planned` is its entry in a `TypePlan`."""
    value_type = type(value)
    if value_type is int:
        bound = type(planned) is int and _BOUNDS.get(planned)
        if bound and -bound <= value < bound:
            return (planned, value)
        # A value that is too large for its field gets a wider type, and is never cut.
        return value
    if value_type is list:
        return [_tagged(each, planned) for each in value]
    if isinstance(value, dict):
        plan = planned if type(planned) is dict else {}
        return {
            name: member if type(member) is str else _tagged(member, plan.get(name))
            for name, member in value.items()
        }
    if value_type is Decimal:
        if not value.is_finite():
            return float(value)
        if type(planned) is int and value.adjusted() < _MAX_WHOLE_DIGITS and value == int(value):
            return _tagged(int(value), planned)
        return (BIG_DECIMAL, str(value))
    if value_type is date:
        return (LOCAL, f"{value.isoformat()} 00:00:00")
    if value_type is time:
        return _tagged_time(datetime.combine(_EPOCH, value))
    if value_type is datetime:
        return _tagged_time(value)
    if value_type is OutOfRange:
        raise _NoJavaDate
    return value


def _tagged_time(value: datetime) -> tuple[int, str | int]:
    is_fine = value.microsecond % 1000
    if value.tzinfo is None:
        tag = FINE_LOCAL if is_fine else LOCAL
        return (tag, value.isoformat(" "))
    if is_fine:
        return (FINE_INSTANT, value.isoformat())
    return (INSTANT, (value - _EPOCH) // _MILLISECOND)
