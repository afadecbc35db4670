"""The parts of a condition that has been parsed."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import TypeAlias


@dataclass(frozen=True)
class FieldName:
    """A field's path from the top of the record, as it was written."""

    path: str


#: None is NULL.
Operand: TypeAlias = FieldName | str | int | Decimal | None


class Operator(StrEnum):
    """What a comparison asks."""

    EQUAL = "="
    UNEQUAL = "<>"
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    IN = "IN"
    BETWEEN = "BETWEEN"
    LIKE = "LIKE"
    IS_NULL = "IS NULL"


@dataclass(frozen=True)
class Comparison:
    """It is true if any occurrence of its subject satisfies it."""

    operator: Operator
    subject: Operand
    #: The other side, the list of IN, the two ends of BETWEEN, or LIKE's pattern and escape.
    others: tuple[Operand, ...] = ()
    #: Whether it is NOT IN, NOT BETWEEN, NOT LIKE or IS NOT NULL.
    is_negated: bool = False


@dataclass(frozen=True)
class Negation:
    """NOT before a part."""

    part: Node


@dataclass(frozen=True)
class Junction:
    """Parts with AND, or with OR, between them."""

    parts: tuple[Node, ...]
    needs_all: bool


Node: TypeAlias = Comparison | Negation | Junction
