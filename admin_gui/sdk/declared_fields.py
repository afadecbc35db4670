"""Reads the `fields` of a `create`, and says what is wrong with them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.field import Field
from admin_gui.sdk.field_types import FIELD_TYPES, whole_number

#: Of objects and lists in a record.
MAX_DEPTH = 32
#: A periodic group takes two levels of a record: a list, and the objects in it.
MAX_GROUP_DEPTH = MAX_DEPTH // 2
#: In a `create`, and among the members of a record that no `create` declares. Those of groups
#: count too.
MAX_FIELDS = 10_000


def read_fields(declared: Any, path: str = "", depth: int = 0) -> list[Field]:
    """Returns the fields that decoded JSON declares, or raises `InvalidValue`.

    For the members of a group, `path` is the group's name with a dot.
    """
    is_list = isinstance(declared, list | tuple)
    if not is_list or not all(isinstance(each, Mapping) for each in declared):
        raise InvalidValue(
            f'"{path}fields" must be a list of objects, each with a name and a type.'
        )
    if depth > MAX_GROUP_DEPTH or len(declared) > MAX_FIELDS:
        raise InvalidValue(
            f"The fields pass the limit of {MAX_FIELDS:,} in a group or {MAX_GROUP_DEPTH} levels."
        )
    fields: dict[str, Field] = {}
    for number, members in enumerate(declared, start=1):
        given = {str(key).lower(): value for key, value in members.items() if value is not None}
        field = Field(given)
        name = field.get("name")
        if not isinstance(name, str) or not name:
            raise InvalidValue(f'Field {number} of "{path}fields" has no name.')
        if name in fields:
            raise InvalidValue(f'The field name "{path}{name}" appears twice.')
        _normalise(field, path + name, depth)
        fields[name] = field
    return list(fields.values())


def refuse_too_many_fields(fields: Sequence[Field]) -> None:
    """Raises `InvalidValue` for the fields of a `create` that passes the limit."""
    count = _count_fields(fields)
    if count > MAX_FIELDS:
        raise InvalidValue(f"It declares {count:,} fields, more than the limit of {MAX_FIELDS:,}.")


def _normalise(field: Field, full_name: str, depth: int) -> None:
    if "fields" in field:
        field["fields"] = read_fields(field["fields"], f"{full_name}.", depth + 1)
        field.pop("type", None)
    else:
        field["type"] = _type_name(field, full_name)
    for size in ("length", "precision", "scale"):
        if size not in field:
            continue
        try:
            field[size] = whole_number(field[size])
        except (ValueError, TypeError, ArithmeticError):
            raise InvalidValue(
                f"The {size} of the field {full_name} must be a whole number."
            ) from None
    if type(field.get("multiple", False)) is not bool:
        raise InvalidValue(f'"multiple" of the field {full_name} must be true or false.')


def _type_name(field: Field, full_name: str) -> str:
    type_name = str(field.type).strip().lower()
    if type_name in FIELD_TYPES:
        return type_name
    found = f'the type "{field.type}"' if field.type else "no type"
    raise InvalidValue(f"The field {full_name} has {found}. Use one of: {', '.join(FIELD_TYPES)}.")


def _count_fields(fields: Sequence[Field]) -> int:
    members = sum(_count_fields(field.fields) for field in fields if field.fields)
    return len(fields) + members
