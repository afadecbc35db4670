"""Picks the lines that may match out of raw JSON, many times faster than decoding them.

The journal keeps a line as its source spelt it, so a sieve allows for blanks, escapes, trailing
zeros and exponents. It may pass a line that does not match, and never holds back one that does.
"""

from __future__ import annotations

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


class Sieve:
    """Passes the lines in which a pattern occurs, or in which any of `characters` is escaped.

    The patterns are for text whose ASCII letters are in lower case.
    """

    def __init__(self, patterns: Sequence[bytes], characters: str) -> None:
        # Each on its own, since only a pattern that begins with fixed text is found quickly.
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._characters = characters
        self._escapes = re.compile(rb"\\(?:%b)" % b"|".join(_escapes_of(characters)))

    def also_passing(self, name_end: str) -> Sieve:
        """Returns a sieve that also passes each line with a name that ends in these letters."""
        patterns = [each.pattern for each in self._patterns]
        return Sieve([*patterns, name_end.encode() + b'"'], self._characters + name_end)

    def may_match(self, text: bytes) -> bool:
        """Tells whether one line or record passes."""
        lowered = text.lower()
        return any(pattern.search(lowered) for pattern in self._patterns_for(text))

    def line_starts(self, data: bytes) -> list[int]:
        """Returns where each line that passes begins, in order."""
        lowered = data.lower()
        starts = set()
        for pattern in self._patterns_for(data):
            match = pattern.search(lowered)
            while match:
                starts.add(lowered.rfind(b"\n", 0, match.start()) + 1)
                end = lowered.find(b"\n", match.start())
                if end < 0:
                    break
                match = pattern.search(lowered, end + 1)
        return sorted(starts)

    def _patterns_for(self, data: bytes) -> list[re.Pattern[bytes]]:
        if b"\\" in data:
            return [*self._patterns, self._escapes]
        return self._patterns


def for_value(wanted: WantedValue, *others: WantedValue) -> Sieve:
    """Returns a sieve for a field with a value, or with any of some others."""
    values = (wanted, *others)
    name = _searchable_end(wanted.name.rpartition(".")[2])
    spellings = b"|".join(dict.fromkeys(each for value in values for each in _spellings(value)))
    pattern = _name_pattern(name) + _AFTER_NAME + _EARLIER_OCCURRENCES + b"(?:%b)" % spellings
    return Sieve([pattern], _letters_of(name) + "".join(value.text for value in values))


def for_name(name: str) -> Sieve:
    """Returns a sieve for a file's or a field's name, in any letter case."""
    end = _searchable_end(name)
    opening = b'"' if end == name.casefold() else b""
    return Sieve([opening + _name_pattern(end) + b'"'], _letters_of(end))


def for_operations(operations: Sequence[str]) -> Sieve:
    """Returns a sieve for the lines with one of these operations."""
    names = b"|".join(map(_literal, operations))
    return Sieve([b"op" + _AFTER_NAME + b'"(?:%b)' % names], "op" + "".join(operations))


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
