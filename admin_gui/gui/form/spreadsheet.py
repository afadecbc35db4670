"""A table's cells as the tab-separated text that spreadsheets copy and paste."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from admin_gui.gui.form.field import text_in_force
from admin_gui.sdk.parameters import Parameter, Rows

# Not the csv module: it limits a cell's length, and drops the quotes of `"a" or "b"`.
_CELL = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^\t\r\n]*+))(\t|\r\n|\r|\n)')
_LINE_END = re.compile(r"\r\n|\r|\n")
_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')


def parse(text: str) -> list[list[str]]:
    """Returns the cells of each line."""
    if not text:
        return []
    if text[-1] not in "\r\n":
        text += "\n"
    if '"' not in text:
        return [line.split("\t") for line in _LINE_END.split(text)[:-1]]
    lines = []
    cells = []
    for quoted, plain, end in _CELL.findall(text):
        cells.append(plain or quoted.replace('""', '"'))
        if end != "\t":
            lines.append(cells)
            cells = []
    return lines


def write(lines: Iterable[Iterable[str]]) -> str:
    """Returns the text that a spreadsheet pastes as these cells."""
    return "".join("\t".join(map(_quoted, line)) + "\n" for line in lines)


def _quoted(cell: str) -> str:
    if not _NEEDS_QUOTES.search(cell):
        return cell
    return '"' + cell.replace('"', '""') + '"'


def is_header(line: Sequence[str], columns: Sequence[Parameter]) -> bool:
    """Says whether a line holds the columns' labels, as far as both go."""
    return all(
        cell.strip().casefold() == column.label.strip().casefold()
        for cell, column in zip(line, columns, strict=False)
    )


def new_row(columns: Iterable[Parameter]) -> dict[str, str]:
    """Returns a row of defaults. One with no cells would leave no line in a .properties file."""
    return {column.key: text_in_force(column, None) for column in columns}


def pasted(
    rows: Rows, columns: Sequence[Parameter], lines: Sequence[Sequence[str]], top: int, left: int
) -> Rows:
    """Returns the rows with `lines` laid over them from a cell on, adding rows as needed."""
    bottom = top + len(lines)
    blank = new_row(columns)
    changed = [row.copy() for row in rows[top:bottom]]
    changed += [blank.copy() for _ in range(bottom - len(rows))]
    for offset, column in enumerate(columns[left:]):
        texts = {line[offset] for line in lines if offset < len(line)}
        if column.secret:
            # A secret is copied as an empty cell, which must not wipe it on the way back.
            texts.discard("")
        stored = {text: column.from_spreadsheet(text) for text in texts}
        for row, line in zip(changed, lines, strict=True):
            if offset < len(line) and line[offset] in stored:
                row[column.key] = stored[line[offset]]
    return rows[:top] + changed + rows[bottom:]
