"""Reads the text of a format buffer as a list of items."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from admin_gui.builtin.replicator.definitions.fdt import format_named, mask_named
from admin_gui.builtin.replicator.definitions.text import SHORT_NAME, errors_at, small_number
from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.images.layout import Format, Meaning, Role

MAX_BUFFER_CHARACTERS = 2**18
_HIGHEST_OCCURRENCE = 65_534
_START_PARAMETER = re.compile(r"^[^*\n]{0,80}?\bGFB *= *'((?:[^'\n]|'')*)'", re.I | re.MULTILINE)
_TOKEN = re.compile(r"('[^']*'|[^,']*)(,|$)")
_RANGE = r"[0-9]{1,5}(?:-(?:[0-9]{1,5}|N))?"
_FIELD = re.compile(rf"({SHORT_NAME})({_RANGE})?(?:\(({_RANGE})\))?([CSL]?)", re.I | re.ASCII)
_SERIES = re.compile(rf"({SHORT_NAME})-({SHORT_NAME})")
_BLANKS = re.compile(r"([0-9]{1,5})X", re.IGNORECASE)
_ROLES = {"": Role.VALUE, "C": Role.COUNT, "S": Role.NULL_INDICATOR, "L": Role.LENGTH}


class Occurrences(NamedTuple):
    """A range of occurrences."""

    first: int
    #: None for as many as there are.
    last: int | None


@dataclass
class BufferItem:
    """A field, a group, a series or a filler, with what the buffer says of it."""

    #: Its number and text, for an error.
    place: str
    role: Role
    name: str = ""
    #: The last field of a series.
    last_name: str = ""
    #: The range after the name, and the one in brackets.
    outer: Occurrences | None = None
    inner: Occurrences | None = None
    length: int | None = None
    #: Whether an earlier item holds its length, as `*` says.
    has_length_item: bool = False
    format: Format | None = None
    meaning: Meaning | None = None


def buffer_items(text: str) -> list[BufferItem]:
    """Reads a buffer, or the replicator's `GFB` parameters that spell one."""
    if len(text) > MAX_BUFFER_CHARACTERS:
        raise BadDefinition(f"It has more than {MAX_BUFFER_CHARACTERS:,} characters, the limit.")
    items: list[BufferItem] = []
    for token in _tokens(text):
        place = f'Item "{token:.30}"'
        with errors_at(place):
            if items and items[-1].name and _qualifies(items[-1], token.upper()):
                continue
            items.append(_item(token, place))
    return items


def _tokens(text: str) -> list[str]:
    pieces = _START_PARAMETER.findall(text)
    if pieces:
        text = "".join(pieces).replace("''", "'")
    parts = text.removeprefix("\ufeff").split("'")
    parts[::2] = ["".join(part.split()) for part in parts[::2]]
    text = "'".join(parts).removesuffix(".")
    if not text:
        raise BadDefinition("It names no field.")
    tokens = []
    position = 0
    while True:
        token = _TOKEN.match(text, position)
        if token is None:
            raise BadDefinition(f'A quote or a comma is missing in "{text[position:]:.30}".')
        tokens.append(token[1])
        position = token.end()
        if not token[2]:
            return tokens


def _qualifies(item: BufferItem, token: str) -> bool:
    """Takes a length, a format or a mask into the item before it, if the token is one."""
    is_open = item.length is None and item.format is None
    if is_open and token.isdigit():
        item.length = small_number(token, "length")
    elif is_open and token == "*":
        item.length = 0
        item.has_length_item = True
    elif item.format is None and len(token) == 1 and token.isalpha():
        item.format = format_named(token)
    elif item.meaning is None and token.startswith("E("):
        item.meaning = mask_named(token)
    else:
        return False
    return True


def _item(token: str, place: str) -> BufferItem:
    if token.startswith("'"):
        return BufferItem(place, Role.FILLER, length=len(token) - 2)
    if token.startswith("("):
        raise BadDefinition("A layout that depends on a field's value cannot be read.")
    blanks = _BLANKS.fullmatch(token)
    if blanks:
        return BufferItem(place, Role.FILLER, length=int(blanks[1]))
    series = _SERIES.fullmatch(token)
    if series:
        return BufferItem(place, Role.VALUE, series[1], series[2])
    field = _FIELD.fullmatch(token)
    if field is None:
        raise BadDefinition("This is no field, length or format.")
    role = _ROLES[field[4].upper()]
    return BufferItem(place, role, field[1], outer=_range(field[2]), inner=_range(field[3]))


def _range(text: str | None) -> Occurrences | None:
    if text is None:
        return None
    first_text, _, last_text = text.upper().partition("-")
    first = int(first_text)
    last = None if last_text == "N" else int(last_text or first)
    if not 1 <= first <= (first if last is None else last) <= _HIGHEST_OCCURRENCE:
        raise BadDefinition(f"Occurrences go upwards, from 1 to {_HIGHEST_OCCURRENCE:,}.")
    return Occurrences(first, last)
