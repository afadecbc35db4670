"""The slow, thorough look at a record: it brings values to their types, or says what is wrong."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import MAX_EMAX, Decimal
from typing import Any

from admin_gui.sdk.declared_fields import MAX_DEPTH, MAX_FIELDS
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.field import Field
from admin_gui.sdk.field_types import FIELD_TYPES
from admin_gui.sdk.temporal import OutOfRange

#: Makes all exponents look alike, which is several times quicker than a regular expression.
_AS_EXPONENTS = bytes.maketrans(b"E+-123456789", b"e00000000000")
_HUGE_EXPONENT = b"e" + b"0" * len(str(MAX_EMAX))


def may_have_huge_exponent(json: bytes) -> bool:
    """Tells whether JSON may hold a number that decodes as a float, but not as a decimal."""
    return _HUGE_EXPONENT in json.translate(_AS_EXPONENTS)


def refuse_beyond_limits(record: dict[str, Any], fields: Sequence[Field]) -> None:
    """Raises `InvalidValue` for a record that nests too deep or has too many undeclared members."""
    containers: list[Any] = [record]
    value_count = 0
    for _ in range(MAX_DEPTH):
        value_count += sum(map(len, containers))
        containers = _containers_within(containers)
        if not containers:
            break
    if containers:
        raise InvalidValue(f"The record nests deeper than the limit of {MAX_DEPTH} levels.")
    if value_count > MAX_FIELDS and _count_undeclared([record], fields) > MAX_FIELDS:
        raise InvalidValue(
            f"The record has more than the limit of {MAX_FIELDS:,} members "
            "that no create declares. Send such data as a list, or as text."
        )


def _containers_within(containers: list[Any]) -> list[Any]:
    found = []
    for container in containers:
        values = container.values() if type(container) is dict else container
        found += [value for value in values if type(value) in (dict, list)]
    return found


def _count_undeclared(values: list[Any], fields: Sequence[Field]) -> int:
    """Counts the names in one field's values. One that recurs, as in a periodic group, is one."""
    values_by_name: dict[str, list[Any]] = {}
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if type(value) is list:
            waiting.extend(value)
        elif type(value) is dict:
            for name, member in value.items():
                values_by_name.setdefault(name, []).append(member)
    declared = {field.name: field.fields for field in fields}
    count = len(values_by_name.keys() - declared.keys())
    for name, members in values_by_name.items():
        if count > MAX_FIELDS:
            break
        count += _count_undeclared(members, declared.get(name) or ())
    return count


def coerce_record(record: dict[str, Any], fields: Sequence[Field], path: str = "") -> None:
    """Brings each declared value to its type, in place and without loss, or raises `InvalidValue`.

    For a group, `path` is its name with a dot.
    """
    for field in fields:
        name = field.name
        value = record.get(name)
        if value is None:
            continue
        if field.multiple:
            record[name] = _coerced_list(value, field, path + name)
        else:
            record[name] = _coerced_value(value, field, path + name)


def _coerced_list(values: Any, field: Field, full_name: str) -> list[Any]:
    if not isinstance(values, list):
        raise InvalidValue(
            f"The field {full_name} is declared multiple, but {shown(values)} is not a list."
        )
    return [
        _coerced_value(value, field, f"{full_name}[{index}]") for index, value in enumerate(values)
    ]


def _coerced_value(value: Any, field: Field, full_name: str) -> Any:
    if value is None:
        return None
    members = field.fields
    if members is not None:
        if not isinstance(value, dict):
            raise _wrong_type(value, field, full_name)
        coerce_record(value, members, f"{full_name}.")
        return value
    if isinstance(value, list | dict):
        raise _wrong_type(value, field, full_name)
    try:
        typed = FIELD_TYPES[field["type"]].convert(value)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
        raise _wrong_type(value, field, full_name) from None
    if isinstance(typed, OutOfRange):
        return str(typed)
    return typed


def _wrong_type(value: Any, field: Field, full_name: str) -> InvalidValue:
    declared = field.type or "a group"
    message = f"The field {full_name} is declared {declared}, but holds {shown(value)}."
    if field.type and FIELD_TYPES[field.type].example:
        message += f" Write it as {FIELD_TYPES[field.type].example}."
    return InvalidValue(message)


def shown(value: Any) -> str:
    """Returns a value as a message quotes it."""
    if isinstance(value, Decimal):
        return str(value)
    return f"{value!r:.80}"
