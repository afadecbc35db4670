"""A table's cells as the tab-separated text that spreadsheets copy and paste."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Boolean, Choice, Parameter, Rows

# Not the csv module: it limits a cell's length, and drops the quotes of a cell such as `"a" or "b"`.
_CELL = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^\t\r\n]*+))(\t|\r\n|\r|\n)')
_LINE_END = re.compile(r"\r\n|\r|\n")
_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')


def parse(text: str) -> list[list[str]]:
    if not text:
        return []
    if text[-1] not in "\r\n":
        text += "\n"
    if '"' not in text:
        return [line.split("\t") for line in _LINE_END.split(text)[:-1]]
    lines: list[list[str]] = [[]]
    for quoted, plain, end in _CELL.findall(text):
        lines[-1].append(plain or quoted.replace('""', '"'))
        if end != "\t":
            lines.append([])
    return lines[:-1]


def write(lines: Iterable[Iterable[str]]) -> str:
    return "".join("\t".join(map(_quoted, line)) + "\n" for line in lines)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def is_header(line: Sequence[str], columns: Sequence[Parameter]) -> bool:
    labels = [column.label.strip().casefold() for column in columns[: len(line)]]
    return [cell.strip().casefold() for cell in line[: len(columns)]] == labels


def new_row(columns: Iterable[Parameter]) -> dict[str, str]:
    """Every cell is stored, because a row without any would leave no line in a .properties file."""
    return {
        column.key: column.default if isinstance(column.default, str) else "" for column in columns
    }


def pasted(
    rows: Rows, columns: Sequence[Parameter], lines: Sequence[Sequence[str]], top: int, left: int
) -> Rows:
    """The rows with `lines` laid over them from a cell on, and as many more rows as that takes."""
    blank = new_row(columns)
    bottom = top + len(lines)
    changed = [row.copy() for row in rows[top:bottom]] + [
        blank.copy() for _ in range(bottom - len(rows))
    ]
    for offset, column in enumerate(columns[left:]):
        key = column.key
        meant = _meanings(column, (line[offset] for line in lines if offset < len(line)))
        for row, line in zip(changed, lines, strict=True):
            # A secret is copied as an empty cell, which must not wipe it on the way back.
            if offset < len(line) and ((text := line[offset]) or not column.secret):
                row[key] = meant.get(text, text)
    return rows[:top] + changed + rows[bottom:]


def _meanings(column: Parameter, texts: Iterable[str]) -> dict[str, str]:
    """The stored form of each text that has another: TRUE, or the label of an option."""
    meant = {}
    if isinstance(column, Choice):
        by_label = {label.casefold(): value for value, label in column.options.items()}
        for text in set(texts) - column.options.keys():
            meant[text] = by_label.get(text.strip().casefold(), text)
    elif isinstance(column, Boolean):
        for text in set(texts):
            try:
                meant[text] = "true" if text.strip() and column.value(text) else "false"
            except InvalidValue:
                continue
    return meant
