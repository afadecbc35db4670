"""Picks the lines that may match out of raw JSON, many times faster than decoding them.

The journal keeps a line as its source spelt it, so a sieve allows for blanks, escapes, trailing
zeros and exponents. It may pass a line that does not match, and never holds back one that does.
"""

from __future__ import annotations

import copy
import enum
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from admin_gui.adapter.search.matching import NULL, WantedValue
from admin_gui.sdk.field_types import decimal_text

_AFTER_NAME = rb'"\s*+:\s*+'
#: What may stand between a multiple field's name and one of its values.
_EARLIER_OCCURRENCES = rb"(?:\[.*?)?"
_NUMBER_WITH_EXPONENT = rb'"?[-+0-9.]++e'
#: The end of a name that is the same in every letter case, once its ASCII letters are lowered.
_ASCII_END = re.compile(r"[ -~]*\Z")
#: A float has no more digits than this that are sure to be written alike.
_FLOAT_DIGITS = 15
_LETTERS_OF_MEMBERS = "command" + "unchanged"


class Members(enum.Enum):
    """The ends of the names of an event's own members, which the journal has in lower case."""

    COMMAND = b'mand"'
    #: One search finds both. It looks back so that it passes no "England".
    COMMAND_OR_UNCHANGED = b'an(?:d"(?<=command")|ged"(?<=unchanged"))'


class Sieve:
    """Passes the lines in which a pattern occurs, or in which any of `characters` is escaped.

    The pattern is for text whose ASCII letters are in lower case. It is looked for only in data
    that holds `exact_text`, which spares most of the work.
    """

    def __init__(self, pattern: bytes | None, characters: str, exact_text: bytes = b"") -> None:
        self._pattern = None if pattern is None else re.compile(pattern)
        self._exact_text = exact_text
        self._characters = characters
        self._escapes = _escape_pattern(characters)
        self._members: re.Pattern[bytes] | None = None

    def also_passing(self, members: Members) -> Sieve:
        """Returns a sieve that also passes each event with one of some members."""
        wider = copy.copy(self)
        wider._members = re.compile(members.value)
        wider._escapes = _escape_pattern(self._characters + _LETTERS_OF_MEMBERS)
        return wider

    def may_match(self, text: bytes) -> bool:
        """Tells whether one line or record passes."""
        return any(pattern.search(searched) for pattern, searched in self._searches(text))

    def line_starts(self, data: bytes) -> list[int]:
        """Returns where each line that passes begins, in order."""
        starts = set()
        for pattern, searched in self._searches(data):
            match = pattern.search(searched)
            while match:
                starts.add(data.rfind(b"\n", 0, match.start()) + 1)
                end = data.find(b"\n", match.start())
                if end < 0:
                    break
                match = pattern.search(searched, end + 1)
        return sorted(starts)

    def _searches(self, data: bytes) -> Iterator[tuple[re.Pattern[bytes], bytes]]:
        """Yields each pattern with its text. Joined, they would lose their quick fixed starts."""
        if self._members:
            yield self._members, data
        if b"\\" in data:
            yield self._escapes, data
        if self._pattern and self._exact_text in data:
            yield self._pattern, data.lower()


def for_value(wanted: WantedValue, *others: WantedValue) -> Sieve:
    """Returns a sieve for a field with a value, or with any of some others."""
    values = (wanted, *others)
    name = _searchable_end(wanted.name.rpartition(".")[2])
    spellings = [each for value in values for each in _spellings(value)]
    any_spelling = b"(?:%b)" % b"|".join(dict.fromkeys(spellings))
    pattern = _name_pattern(name) + _AFTER_NAME + _EARLIER_OCCURRENCES + any_spelling
    characters = _letters_of(name) + "".join(value.text for value in values)
    is_only_text = len(spellings) == 1
    if is_only_text:
        return Sieve(pattern, characters, wanted.text.encode(errors="replace"))
    return Sieve(pattern, characters)


def for_name(name: str) -> Sieve:
    """Returns a sieve for a file's or a field's name, in any letter case."""
    end = _searchable_end(name)
    opening = b'"' if end == name.casefold() else b""
    return Sieve(opening + _name_pattern(end) + b'"', _letters_of(end))


def for_operations(operations: Sequence[str]) -> Sieve:
    """Returns a sieve for the lines with one of these operations."""
    names = b"|".join(map(_literal, operations))
    return Sieve(b"op" + _AFTER_NAME + b'"(?:%b)' % names, "op" + "".join(operations))


def _searchable_end(name: str) -> str:
    match = _ASCII_END.search(name.casefold())
    assert match
    return match[0]


def _name_pattern(folded_name: str) -> bytes:
    return re.sub(rb"ss+", "(?:s|ß|ẞ)+".encode(), _literal(folded_name))


def _letters_of(folded_name: str) -> str:
    """Returns the characters that a name may have, in any letter case."""
    letters = folded_name + folded_name.upper()
    if "ss" in folded_name:
        return letters + "ßẞ"
    return letters


def _literal(text: str) -> bytes:
    return re.escape(text.encode(errors="replace").lower())


def _spellings(wanted: WantedValue) -> Iterator[bytes]:
    """Yields patterns for how the value may begin, as any of the types that can hold it."""
    typed = wanted.typed
    yield b'"%b"' % _literal(wanted.text)
    if wanted.text == NULL:
        yield b"null"
    if "boolean" in typed:
        yield b"true" if typed["boolean"] else b"false"
    if "decimal" in typed:
        yield _digits_of(typed["decimal"])
        yield _NUMBER_WITH_EXPONENT
    if "date" in typed:
        yield b'"' + _literal(typed["date"].isoformat())
    if wanted.is_moment:
        yield rb'"[-+0-9t ]++:'


def _digits_of(number: Decimal) -> bytes:
    if not number.is_finite():
        return rb'"[-+]?(?:s?nan|inf)'
    whole, _, fraction = decimal_text(number.copy_abs()).partition(".")
    digits = _literal(whole.lstrip("0"))
    fraction = fraction.rstrip("0")
    if fraction:
        return rb'"?[-+]?0*+%b\.%b' % (digits, _literal(fraction[:_FLOAT_DIGITS]))
    return rb'"?[-+]?0*+%b(?![0-9])' % (digits or b"(?<=0)")


def _escape_pattern(characters: str) -> re.Pattern[bytes]:
    return re.compile(rb"\\(?i:%b)" % b"|".join(_escapes_of(characters)))


def _escapes_of(characters: Iterable[str]) -> set[bytes]:
    """Returns what may follow a backslash in the place of one of these characters."""
    escapes = {b"(?!)"}
    for character in set(characters):
        first_unit = character.encode("utf-16-be", errors="surrogatepass")[:2]
        escapes.add(b"u" + first_unit.hex().encode())
        short = json.dumps(character)[1:-1].removeprefix("\\")
        if character in '"\\/\b\f\n\r\t':
            escapes.add(_literal(short))
    return escapes
