"""Visible stand-ins for the characters that Qt's text widgets would hide or alter."""

from __future__ import annotations

import re
from itertools import chain, count

_FRAGILE = "\x00-\x08\x0b-\x1f\u2028\u2029\ud800-\udfff\ufdd0\ufdd1\ufeff\ufffc\ufffe\uffff"
_IN_A_BLOCK = re.compile(f"[{_FRAGILE}]")
_IN_A_LINE = re.compile(f"[\n{_FRAGILE}]")
_PICTURES = {"\n": "↵", "\r": "←", "\u2028": "↲", "\u2029": "¶"}
_PRIVATE_USE = 0xE000


def _picture(character: str) -> str:
    return _PICTURES.get(character, "�")


def one_line(text: str) -> str:
    """For display alone: there is no way back."""
    return _IN_A_LINE.sub(lambda found: _picture(found[0]), text)


class StandIns:
    """Swaps such characters out of a text and back. A stand-in is never a character that the text itself has."""

    def __init__(self, *, multiline: bool) -> None:
        self._fragile = _IN_A_BLOCK if multiline else _IN_A_LINE
        self._back: dict[int, str] = {}

    def are_needed(self, text: str) -> bool:
        return self._fragile.search(text) is not None

    def put_in(self, text: str) -> str:
        self._back = {}
        for character in sorted(set(self._fragile.findall(text))):
            choices = chain([_picture(character)], map(chr, count(_PRIVATE_USE)))
            stand_in = next(each for each in choices if each not in text)
            self._back[ord(stand_in)] = character
            text = text.replace(character, stand_in)
        return text

    def take_out(self, shown: str) -> str:
        return shown.translate(self._back) if self._back else shown
