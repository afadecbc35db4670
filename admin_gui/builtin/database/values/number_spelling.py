"""Spells numbers in text columns so that equal numbers are equal text."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from admin_gui.builtin.database.values.column_capacity import SPARE_DIGITS, Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text
from admin_gui.sdk import Field

#: A boolean is not among them.
NUMBER_TYPES = (int, Decimal)


def number_text(number: int | Decimal, scale: int) -> str:
    """Returns the shortest text of a number that has at least `scale` digits after the point."""
    number = Decimal(number or 0)  # no database keeps the sign of a zero
    text = as_text(number)
    if not number.is_finite() or "E" in text:
        return text
    whole, _, fraction = text.partition(".")
    fraction = fraction.rstrip("0").ljust(scale, "0")
    return f"{whole}.{fraction}" if fraction else whole


def without_zeros(text: str) -> str:
    """Returns the text of a number without the zeros that end its fraction."""
    if "." not in text:
        return text
    return text.rstrip("0").removesuffix(".")


def with_numbers_as_text(values: list[Any], scale: int) -> list[Any]:
    """Returns the values with `number_text` in the place of each number."""
    if set(map(type, values)).isdisjoint(NUMBER_TYPES):
        return values
    return [number_text(value, scale) if type(value) in NUMBER_TYPES else value for value in values]


def declared_scale(field: Field | None) -> int | None:
    """Returns the digits after the point that a decimal field states, if it does."""
    if field is None or field.type != ValueKind.DECIMAL or field.scale is None:
        return None
    return max(field.scale, 0)


def scale_as_text(capacity: Capacity, field: Field | None) -> int:
    """Returns the digits after the point that the numbers of a column keep when it becomes text.

    Those that were declared stay. Any others are padding, caused by the longest fraction so far.
    """
    if capacity.kind is not ValueKind.DECIMAL:
        return 0
    scale = declared_scale(field)
    if scale is not None:
        return scale
    was_declared = capacity.size is not None and capacity.size < SPARE_DIGITS
    if not was_declared:
        return 0
    return max(capacity.scale or 0, 0)
