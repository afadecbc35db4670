"""A filter's condition, which tells whether a record matches."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Any

from admin_gui.model.shaping.condition_tree import (
    Comparison,
    FieldName,
    Junction,
    Negation,
    Node,
    Operand,
    Operator,
)
from admin_gui.model.shaping.value_order import like, order

Record = Mapping[str, Any]
#: Gives None for SQL's unknown.
_Test = Callable[[Record], bool | None]

_RELATIONS: dict[Operator, Callable[[Any, Any], bool]] = {
    Operator.EQUAL: operator.eq,
    Operator.UNEQUAL: operator.ne,
    Operator.LESS: operator.lt,
    Operator.AT_MOST: operator.le,
    Operator.GREATER: operator.gt,
    Operator.AT_LEAST: operator.ge,
}


class Condition:
    """Judges records whose values are in their types, as `Event.plain_data` gives them."""

    def __init__(self, tree: Node, spellings: Iterable[str] = ()) -> None:
        """`spellings` are the paths of the fields as the records have them, which saves time."""
        self._tree = tree
        self._spellings = {path.casefold(): path for path in spellings}
        #: The paths of the fields that it names, as they were written.
        self.fields = list(dict.fromkeys(_paths(tree)))
        self._test = self._compiled(tree)

    def spelt_as(self, paths: Iterable[str]) -> Condition:
        """Returns the same condition, which is faster for records with these fields."""
        return Condition(self._tree, paths)

    def matches(self, record: Record) -> bool:
        """Tells whether it is true. Raises `InvalidValue` if two values cannot be compared."""
        return self._test(record) is True

    def _compiled(self, node: Node) -> _Test:
        if isinstance(node, Negation):
            test = self._compiled(node.part)
            return lambda record: _opposite(test(record))
        if isinstance(node, Junction):
            return _junction([self._compiled(part) for part in node.parts], node.needs_all)
        return self._with_short_cut(node, self._comparison(node))

    def _spelling(self, field: FieldName) -> str:
        return self._spellings.get(field.path.casefold(), field.path)

    def _comparison(self, node: Comparison) -> _Test:
        if node.operator is Operator.IN:
            return self._membership(node)
        readers = [self._reader(operand) for operand in (node.subject, *node.others)]
        judge = _judge_of(node)

        def test(record: Record) -> bool | None:
            cases = product(*[read(record) for read in readers])
            verdicts = (judge(*case) for case in cases)
            return _holds_for_any(node, verdicts)

        return test

    def _membership(self, node: Comparison) -> _Test:
        read_subject = self._reader(node.subject)
        readers = [self._reader(operand) for operand in node.others]
        is_among = _judge_of(node)

        def test(record: Record) -> bool | None:
            listed = [value for read in readers for value in read(record)]
            verdicts = (is_among(value, *listed) for value in read_subject(record))
            return _holds_for_any(node, verdicts)

        return test

    def _reader(self, operand: Operand) -> Callable[[Record], list[Any]]:
        if isinstance(operand, FieldName):
            path = self._spelling(operand)
            return lambda record: occurrences(record, path) or [None]
        return lambda record: [operand]

    def _with_short_cut(self, node: Comparison, general: _Test) -> _Test:
        """Returns a faster test than `general`, for a field that has the type of the constants.

        Most comparisons are of that kind, and need no rules for mixed types.
        """
        kinds = {type(other) for other in node.others}
        holds = _plain_relation(node)
        if not isinstance(node.subject, FieldName) or holds is None:
            return general
        if kinds not in ({str}, {int}):
            return general
        [kind] = kinds
        path = self._spelling(node.subject)
        is_negated = node.is_negated

        def test(record: Record) -> bool | None:
            value = record.get(path)
            if type(value) is kind:
                return holds(value) != is_negated
            for value in occurrences(record, path) or [None]:
                if type(value) is not kind:
                    return general(record)
                if holds(value) != is_negated:
                    return True
            return False

        return test


@lru_cache(maxsize=256)
def compile_condition(text: str) -> Condition:
    """Returns the condition that a text states, or raises `InvalidValue`."""
    from admin_gui.model.shaping.condition_parser import parse

    return Condition(parse(text))


def all_of(conditions: Iterable[Condition]) -> Condition:
    """Returns the condition that each of some is true."""
    first, *others = (each._tree for each in conditions)
    return Condition(Junction((first, *others), needs_all=True) if others else first)


def occurrences(value: Any, path: str) -> list[Any]:
    """Returns each value that a record holds at a path, which counts in any letter case."""
    if isinstance(value, list):
        return [found for each in value for found in occurrences(each, path) or [None]]
    if not path:
        return [value]
    if not isinstance(value, dict):
        return []
    if path in value:
        return occurrences(value[path], "")
    group, _, rest = path.partition(".")
    if group in value:
        return occurrences(value[group], rest)
    path = path.casefold()
    for name, member in value.items():
        if f"{path}.".startswith(f"{name.casefold()}."):
            return occurrences(member, path[len(name.casefold()) + 1 :])
    return []


def _paths(node: Node) -> Iterator[str]:
    if isinstance(node, Negation):
        yield from _paths(node.part)
    elif isinstance(node, Junction):
        for part in node.parts:
            yield from _paths(part)
    else:
        operands = (node.subject, *node.others)
        yield from (each.path for each in operands if isinstance(each, FieldName))


def _opposite(verdict: bool | None) -> bool | None:
    return None if verdict is None else not verdict


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    """Returns SQL's OR of some verdicts, in which None is unknown."""
    result: bool | None = False
    for verdict in verdicts:
        if verdict:
            return True
        if verdict is None:
            result = None
    return result


def _holds_for_any(node: Comparison, verdicts: Iterable[bool | None]) -> bool | None:
    """Joins the verdicts on a comparison's occurrences. Its own NOT applies to each of them."""
    if node.is_negated:
        return _any(map(_opposite, verdicts))
    return _any(verdicts)


def _junction(tests: list[_Test], needs_all: bool) -> _Test:
    """Returns the test for SQL's AND of some tests, or without `needs_all` for their OR."""
    deciding = not needs_all

    def test(record: Record) -> bool | None:
        result: bool | None = needs_all
        for part in tests:
            verdict = part(record)
            if verdict is deciding:
                return deciding
            if verdict is None:
                result = None
        return result

    return test


def _plain_relation(node: Comparison) -> Callable[[Any], bool] | None:
    """Returns what a comparison asks of a value that has the type of its constants."""
    others: tuple[Any, ...] = node.others
    if node.operator in _RELATIONS:
        relation = _RELATIONS[node.operator]
        return lambda value: relation(value, others[0])
    if node.operator is Operator.IN:
        return frozenset(others).__contains__
    if node.operator is Operator.BETWEEN:
        return lambda value: bool(others[0] <= value <= others[1])
    return None


def _judge_of(node: Comparison) -> Callable[..., bool | None]:
    """Returns the function that judges one occurrence of each of a comparison's operands."""
    is_field = isinstance(node.subject, FieldName)

    def relates(relation: Operator, value: Any, other: Any, written: Operand) -> bool | None:
        other_is_field = isinstance(written, FieldName)
        sign = order(value, other, left_is_field=is_field, right_is_field=other_is_field)
        return None if sign is None else _RELATIONS[relation](sign, 0)

    def is_among(value: Any, *listed: Any) -> bool | None:
        return _any(relates(Operator.EQUAL, value, each, None) for each in listed)

    def is_between(value: Any, low: Any, high: Any) -> bool | None:
        is_below = relates(Operator.LESS, value, low, node.others[0])
        is_above = relates(Operator.GREATER, value, high, node.others[1])
        return _opposite(_any([is_below, is_above]))

    match node.operator:
        case Operator.IS_NULL:
            return lambda value: value is None
        case Operator.LIKE:
            return like
        case Operator.IN:
            return is_among
        case Operator.BETWEEN:
            return is_between
    return lambda value, other: relates(node.operator, value, other, node.others[0])
