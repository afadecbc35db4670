"""Reads the text of a definition file, however it came off its machine."""

from __future__ import annotations

import codecs
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from admin_gui.builtin.replicator.errors import BadDefinition

MAX_DEFINITION_BYTES = 16 * 2**20
SHORT_NAME = r"[A-Za-z][A-Za-z0-9]"
_CARD_COLUMNS = 80


def read_definition(path: Path) -> str:
    """Returns a file's text, or raises `BadDefinition`."""
    try:
        if path.exists() and not path.is_file():
            raise BadDefinition(f"{path} is not a file.")
        with path.open("rb") as file:
            data = file.read(MAX_DEFINITION_BYTES + 1)
    except OSError as error:
        raise BadDefinition(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_DEFINITION_BYTES:
        raise BadDefinition(f"{path} is larger than 16 MB, which is the limit.")
    return definition_text(data)


def definition_text(data: bytes) -> str:
    """Decodes UTF-8, UTF-16, Latin-1 or EBCDIC."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    with contextlib.suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    if data.count(b"\x40") <= data.count(b" "):  # the blanks of EBCDIC and of ASCII
        return data.decode("latin-1")
    text = data.decode("cp037").replace("\x85", "\n")
    if "\n" in text:
        return text
    starts = range(0, len(text), _CARD_COLUMNS)
    return "\n".join(text[start : start + _CARD_COLUMNS] for start in starts)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Gives the lines that are not blank, with their numbers."""
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    for number, line in enumerate(lines, start=1):
        content = line.rstrip(" \t\x1a")  # DOS ends a file with 1A
        if content:
            yield number, content


@contextlib.contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Puts the place in front of a `BadDefinition`."""
    try:
        yield
    except BadDefinition as error:
        raise BadDefinition(f"{place}: {error}") from None


def spellings_of(short_name: str) -> tuple[str, str, str]:
    """Returns the letter cases in which a short name is looked up, the exact one first."""
    return short_name, short_name.upper(), short_name.lower()


def small_number(text: str, what: str) -> int:
    """Returns the number that a few digits spell, or raises `BadDefinition`."""
    if not re.fullmatch(r"[0-9]{1,9}", text.strip()):
        raise BadDefinition(f'The {what} "{text.strip():.20}" is not a number.')
    return int(text)
