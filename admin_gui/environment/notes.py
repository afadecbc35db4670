"""Masks the secrets in the user's own notes, and puts them back.

Notes are the comments of context.xml, and the lines of a properties file that fill no cell. No
reference is expanded there, so a secret in them cannot move to the secrets.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from admin_gui.environment import properties, xml_file
from admin_gui.environment.properties import PropertyLine
from admin_gui.model.references import MASK, is_reference, masked_credentials
from admin_gui.sdk.credentials import is_secret_name, is_switch, secret_cells
from admin_gui.sdk.properties import cell_of

#: A comment's line that is a setting: `#db.password = x`.
_COMMENTED_SETTING = re.compile(
    r"^[ \t#!]*(?P<name>[\w.-]+)[ \t]*[=:][ \t]*(?P<value>[^\r\n]*\S)", re.MULTILINE
)
#: A parameter or a cell within a comment, with its value in an attribute or between its tags.
_COMMENTED_ELEMENT = re.compile(
    r"""<(?:Parameter|Cell)(?P<attributes>(?:\s+\w+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*"""
    r"""(?:/>|>(?P<text>[^<]*))"""
)
_ATTRIBUTE = re.compile(r"""(?P<name>\w+)\s*=\s*(["'])(?P<value>.*?)\2""", re.DOTALL)
_START_OF_ROW = re.compile(r"(?=<Row\b)")

#: Notes as the user wrote them, each by its text with masks.
Originals = dict[str, str]


class TableColumns(NamedTuple):
    """What tells the lines of a properties file apart."""

    #: The columns whose lines are cells. None is any.
    keys: Collection[str] | None
    secret_keys: Collection[str]


class _Value(NamedTuple):
    """The value of a commented element, and where in the comment it starts."""

    name: str
    text: str
    start: int


def masked_context(path: Path, data: bytes, secret_keys: Collection[str]) -> bytes:
    """Returns the bytes of context.xml with a mask for each secret in a comment."""
    return xml_file.with_comments(data, path, lambda text: _masked_comment(text, secret_keys))


def originals_in_context(path: Path, data: bytes, secret_keys: Collection[str]) -> Originals:
    """Returns the comments of context.xml that hold a secret."""
    by_masked = {_masked_comment(text, secret_keys): text for text in xml_file.comments(data, path)}
    return {masked: text for masked, text in by_masked.items() if masked != text}


def unmasked_context(path: Path, data: bytes, originals: Originals) -> bytes:
    """Undoes `masked_context` for each comment whose original is known."""
    return xml_file.with_comments(data, path, lambda text: originals.get(text, text))


def masked_table(path: Path, data: bytes, columns: TableColumns) -> bytes:
    """Returns the bytes of a properties file with a mask for each secret outside its cells."""
    lines = properties.lines_of(path, data)
    return properties.with_lines(path, data, _masked_lines(lines, columns))


def originals_in_table(path: Path, data: bytes, columns: TableColumns) -> Originals:
    """Returns the notes of a properties file that hold a secret, without their line ends."""
    lines = properties.lines_of(path, data)
    return {
        masked.rstrip("\r\n"): line.source.rstrip("\r\n")
        for line, masked in zip(lines, _masked_lines(lines, columns), strict=True)
        if masked != line.source
    }


def unmasked_table(path: Path, data: bytes, originals: Originals) -> bytes:
    """Undoes `masked_table` for each line whose original is known."""
    restored = []
    for line in properties.lines_of(path, data):
        text = line.source.rstrip("\r\n")
        restored.append(originals.get(text, text) + line.source[len(text) :])
    return properties.with_lines(path, data, restored)


def keys_with_masks(path: Path, data: bytes, columns: TableColumns) -> list[str]:
    """Returns the keys, other than those of cells, whose values still have a mask."""
    return [
        line.key
        for line in properties.lines_of(path, data)
        if line.key and MASK in line.value and cell_of(line.key, columns.keys) is None
    ]


def _masked_lines(lines: list[PropertyLine], columns: TableColumns) -> list[str]:
    cells = [cell_of(line.key, columns.keys) for line in lines]
    # Of two lines for one cell the last counts, so the first is only a note.
    last_line_of = {cell: number for number, cell in enumerate(cells) if cell}
    filling_cells = set(last_line_of.values())
    masked = []
    for number, line in enumerate(lines):
        if line.key is None:
            masked.append(_masked_text(line.source, columns.secret_keys))
        elif number in filling_cells:
            masked.append(line.source)
        else:
            masked.append(line.with_value(_masked_value(line.key, line.value, columns.secret_keys)))
    return masked


def _masked_value(name: str, value: str, secret_keys: Collection[str]) -> str:
    if is_switch(value) or is_reference(value.strip()):
        return value
    cell = cell_of(name, None)
    key = cell[1] if cell else name
    if key in secret_keys or is_secret_name(key):
        return MASK
    return masked_credentials(value)


def _masked_text(text: str, secret_keys: Collection[str]) -> str:
    def masked_setting(found: re.Match[str]) -> str:
        before_value = found[0].removesuffix(found["value"])
        return before_value + _masked_value(found["name"], found["value"], secret_keys)

    return masked_credentials(_COMMENTED_SETTING.sub(masked_setting, text))


def _masked_comment(comment: str, secret_keys: Collection[str]) -> str:
    parts = [_masked_elements(part, secret_keys) for part in _START_OF_ROW.split(comment)]
    return _masked_text("".join(parts), secret_keys)


def _masked_elements(text: str, secret_keys: Collection[str]) -> str:
    """Masks the parameters and cells in a part of a comment that has one row at most."""
    values = [_value_of(element) for element in _COMMENTED_ELEMENT.finditer(text)]
    named_by_row = secret_cells({value.name: value.text for value in values})
    for value in reversed(values):
        masked = _masked_value(value.name, value.text, {*secret_keys, *named_by_row})
        text = text[: value.start] + masked + text[value.start + len(value.text) :]
    return text


def _value_of(element: re.Match[str]) -> _Value:
    found = _ATTRIBUTE.finditer(element.string, *element.span("attributes"))
    attributes = {attribute["name"]: attribute for attribute in found}
    name = attributes["name"]["value"] if "name" in attributes else ""
    if "value" in attributes:
        return _Value(name, attributes["value"]["value"], attributes["value"].start("value"))
    text = element["text"] or ""
    return _Value(name, text, element.end() - len(text))
