"""Parses a condition with sqlglot. That is slow to import, so import this only where needed."""

from __future__ import annotations

import re
from collections import deque
from decimal import Decimal
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from admin_gui.model.shaping.condition_tree import (
    Comparison,
    FieldName,
    Junction,
    Negation,
    Node,
    Operand,
    Operator,
)
from admin_gui.sdk.errors import InvalidValue

MAX_LENGTH = 10_000
MAX_NESTING = 20
_MAX_EXPONENT = 1_000

_TOKEN = re.compile(
    r"""
      (?P<text>'(?:[^']|'')*')
    | (?P<quoted>"(?:[^"]|"")*")
    | (?P<comment>--[^\n]*|/\*.*?\*/)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
    | (?P<word>(?:[^\W\d]|[\#$@])[\w\#$@]*(?:-[\w\#$@]+)*)
    | (?P<sign><=|>=|<>|!=|==|[-+=<>(),.])
    | (?P<other>\S)
    """,
    re.VERBOSE | re.DOTALL,
)
#: NOT may stand before these, and after IS.
_NEGATABLE = ("IN", "BETWEEN", "LIKE")
_KEYWORDS = (*_NEGATABLE, "IS", "AND", "OR", "NOT", "NULL", "TRUE", "FALSE", "ESCAPE")
#: Before a text they say nothing new, since it is read in the type of the field beside it.
_TYPE_WORDS = ("DATE", "TIME", "TIMESTAMP")
_BEFORE_A_PART = ("", "(", "AND", "OR", "NOT")
_OPERATORS: dict[type, Operator] = {
    exp.EQ: Operator.EQUAL,
    exp.NEQ: Operator.UNEQUAL,
    exp.LT: Operator.LESS,
    exp.LTE: Operator.AT_MOST,
    exp.GT: Operator.GREATER,
    exp.GTE: Operator.AT_LEAST,
}
_TOO_DEEP = f"It is nested more than {MAX_NESTING} levels deep."
_EXAMPLE = "such as COUNTRY = 'USA'"


def parse(text: str) -> Node:
    """Returns the tree of a condition, or raises `InvalidValue`."""
    if len(text) > MAX_LENGTH:
        raise InvalidValue(f"A condition can have {MAX_LENGTH:,} characters at most.")
    tokens = _tokens(text)
    if not tokens:
        raise InvalidValue(f"Enter a condition, {_EXAMPLE}.")
    tokens, negations = _without_inner_nots(tokens)
    try:
        return _TreeReader(negations).node(sqlglot.parse_one(" ".join(tokens), into=exp.Condition))
    except RecursionError:
        raise InvalidValue(_TOO_DEEP) from None
    except SqlglotError as error:
        place = ""
        if isinstance(error, ParseError) and error.errors:
            near = str(error.errors[0].get("highlight")).strip('"')
            place = f' at "{near:.40}"'
        raise InvalidValue(f"It cannot be read{place}. Write a condition {_EXAMPLE}.") from None


def _tokens(text: str) -> list[str]:
    """Splits a condition, and quotes each name, so that PERSONNEL-ID is no subtraction."""
    tokens: list[str] = []
    depth = 0
    last_word = ""
    for found in _TOKEN.finditer(text):
        token = found[0]
        if found.lastgroup == "comment":
            continue
        if found.lastgroup == "other":
            raise InvalidValue(_about_stray(token))
        if found.lastgroup == "text" and last_word in _TYPE_WORDS:
            tokens.pop()
        last_word = token.upper()
        if found.lastgroup == "word":
            token = last_word if last_word in _KEYWORDS else f'"{token}"'
        depth += {"(": 1, ")": -1}.get(token, 0)
        tokens.append(token)
        if depth > MAX_NESTING or tokens[-MAX_NESTING - 1 :].count("NOT") > MAX_NESTING:
            raise InvalidValue(_TOO_DEEP)
    if depth > 0:
        raise InvalidValue("A bracket is not closed.")
    return tokens


def _about_stray(character: str) -> str:
    if character in "'\"":
        return f"A quote ({character}) is not closed."
    return f'"{character}" has no meaning here. Put text in single quotes, and a name in double.'


def _without_inner_nots(tokens: list[str]) -> tuple[list[str], deque[bool]]:
    """Takes out the NOT of NOT IN and its kin, and says of each such comparison if it had one.

    sqlglot reads `A NOT IN (1)` as `NOT A IN (1)`, which differ where A has several occurrences.
    """
    kept = []
    negations: deque[bool] = deque()
    for previous, token, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in _NEGATABLE:
            negations.append(previous == "NOT")
        elif token == "IS":
            negations.append(following == "NOT")
        elif token == "NOT" and (previous == "IS" or following in _NEGATABLE):
            continue
        elif token == "NOT" and following == "NULL" and previous not in _BEFORE_A_PART:
            raise InvalidValue("Write IS NOT NULL.")
        elif token == "," and (previous in ("(", ",") or following == ")"):
            raise InvalidValue("A value is missing beside a comma.")
        kept.append(token)
    return kept, negations


class _TreeReader:
    """Turns sqlglot's tree into ours, from left to right, and refuses all else that SQL has."""

    def __init__(self, negations: deque[bool]) -> None:
        self._negations = negations

    def node(self, parsed: Any, depth: int = 0) -> Node:
        """Returns a part of the condition. `depth` counts the brackets and NOTs around it."""
        if depth > MAX_NESTING:
            raise InvalidValue(_TOO_DEEP)
        if isinstance(parsed, exp.Paren):
            return self.node(parsed.this, depth + 1)
        if isinstance(parsed, exp.Not):
            return Negation(self.node(parsed.this, depth + 1))
        if isinstance(parsed, exp.And | exp.Or):
            parts = tuple(self.node(part, depth) for part in _chain(parsed))
            return Junction(parts, needs_all=isinstance(parsed, exp.And))
        return self._comparison(parsed)

    def _comparison(self, parsed: Any) -> Comparison:
        if type(parsed) in _OPERATORS:
            other = _operand(parsed.expression)
            return Comparison(_OPERATORS[type(parsed)], _operand(parsed.this), (other,))
        escape = []
        if isinstance(parsed, exp.Escape):
            escape = [parsed.expression]
            parsed = parsed.this
            if not escape[0].is_string or len(escape[0].this) != 1:
                raise InvalidValue("ESCAPE takes one character, such as ESCAPE '!'.")
        if isinstance(parsed, exp.Like):
            return self._negatable(Operator.LIKE, parsed, [parsed.expression, *escape])
        if isinstance(parsed, exp.Between):
            ends = [parsed.args["low"], parsed.args["high"]]
            return self._negatable(Operator.BETWEEN, parsed, ends)
        if isinstance(parsed, exp.In) and parsed.expressions:
            return self._negatable(Operator.IN, parsed, parsed.expressions)
        if isinstance(parsed, exp.Is) and isinstance(parsed.expression, exp.Null):
            return self._negatable(Operator.IS_NULL, parsed, [])
        raise InvalidValue(
            f"{_shown(parsed)} is no comparison. Use =, <>, <, <=, >, >=, IN, LIKE, BETWEEN "
            f"or IS NULL, {_EXAMPLE}."
        )

    def _negatable(self, operator: Operator, parsed: Any, others: list[Any]) -> Comparison:
        operands = tuple(map(_operand, others))
        if not self._negations:
            raise InvalidValue("Write IS NULL, or IS NOT NULL.")
        return Comparison(operator, _operand(parsed.this), operands, self._negations.popleft())


def _chain(junction: Any) -> list[Any]:
    """Returns the parts of `A AND B AND C`, without recursion, since a chain may be long."""
    parts = []
    left = junction
    while type(left) is type(junction):
        parts.append(left.expression)
        left = left.this
    return [left, *reversed(parts)]


def _operand(parsed: Any) -> Operand:
    if isinstance(parsed, exp.Paren):
        return _operand(parsed.this)
    if isinstance(parsed, exp.Null):
        return None
    if isinstance(parsed, exp.Boolean):
        return int(parsed.this)
    if isinstance(parsed, exp.Literal):
        return str(parsed.this) if parsed.is_string else _number(parsed.this)
    is_negative = isinstance(parsed, exp.Neg) and isinstance(parsed.this, exp.Literal)
    if is_negative and not parsed.this.is_string:
        return _number(f"-{parsed.this.this}")
    if isinstance(parsed, exp.Column | exp.Dot):
        return FieldName(_path(parsed))
    raise _no_operand(parsed)


def _path(parsed: Any) -> str:
    if isinstance(parsed, exp.Identifier):
        return parsed.name
    if isinstance(parsed, exp.Column):
        return ".".join(map(_path, parsed.parts))
    if isinstance(parsed, exp.Dot):
        return f"{_path(parsed.this)}.{_path(parsed.expression)}"
    raise _no_operand(parsed)


def _number(text: str) -> int | Decimal:
    try:
        number = Decimal(text)
    except ArithmeticError:
        number = None
    if number is None or abs(number.adjusted()) > _MAX_EXPONENT:
        raise InvalidValue(f"The number {text:.40} is out of range.")
    if text.lstrip("-").isdecimal():
        return int(number)
    return number


def _no_operand(parsed: Any) -> InvalidValue:
    return InvalidValue(
        f"{_shown(parsed)} cannot be compared. Only a field, a number, a text or NULL can."
    )


def _shown(parsed: Any) -> str:
    if parsed is None:
        return "Nothing"
    return str(parsed.sql()).replace('"', "")[:60]
