"""Visible symbols for the characters that Qt's text widgets would hide or alter."""

from __future__ import annotations

import re

_ALTERED = "\x00-\x08\x0b-\x1f\u2028\u2029\ud800-\udfff\ufdd0\ufdd1\ufeff\ufffc\ufffe\uffff"
_ALTERED_IN_SEVERAL_LINES = re.compile(f"[{_ALTERED}]")
_ALTERED_IN_ONE_LINE = re.compile(f"[\n{_ALTERED}]")
_SYMBOLS = {"\n": "↵", "\r": "←", "\u2028": "↲", "\u2029": "¶"}
_FIRST_PRIVATE_USE = 0xE000


def one_line(text: str) -> str:
    """Returns the text with symbols in it, for display alone: there is no way back."""
    return _ALTERED_IN_ONE_LINE.sub(lambda found: _symbol(found[0]), text)


class ControlSymbols:
    """Swaps such characters out of a text and back. No symbol is one that the text itself has."""

    def __init__(self, *, multiline: bool) -> None:
        self._altered = _ALTERED_IN_SEVERAL_LINES if multiline else _ALTERED_IN_ONE_LINE
        #: For `str.translate`: from a symbol to the character that it stands for.
        self._characters: dict[int, str] = {}

    def are_needed(self, text: str) -> bool:
        """Says whether the text has a character that needs a symbol."""
        return self._altered.search(text) is not None

    def put_in(self, text: str) -> str:
        """Returns the text to show, and remembers what its symbols stand for."""
        self._characters = {}
        for character in sorted(set(self._altered.findall(text))):
            symbol = _unused_symbol(character, text)
            self._characters[ord(symbol)] = character
            text = text.replace(character, symbol)
        return text

    def take_out(self, shown: str) -> str:
        """Returns the text that a shown one stands for."""
        if not self._characters:
            return shown
        return shown.translate(self._characters)


def _symbol(character: str) -> str:
    return _SYMBOLS.get(character, "�")


def _unused_symbol(character: str, text: str) -> str:
    symbol = _symbol(character)
    code = _FIRST_PRIVATE_USE
    while symbol in text:
        symbol = chr(code)
        code += 1
    return symbol
