"""Reads a property table from its .properties file.

The file has a line `<column>.<row from 0>=value` for each cell.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Rows

MAX_BYTES = 64 * 2**20
BOM = "\ufeff"
LINE_END = re.compile(r"\r\n?|\n")
_CELL_KEY = re.compile(r"(?P<column>.+)\.(?P<row>[0-9]{1,9})", re.DOTALL)


def read_bytes(path: Path) -> bytes:
    """Returns the file's bytes, or refuses a file that is too large."""
    if path.stat().st_size > MAX_BYTES:
        raise AdminError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    return shared_files.read_bytes(path)


def read_text(path: Path) -> tuple[str, str]:
    """Returns the file's text and the encoding that gives its bytes back. No file is no text."""
    try:
        data = read_bytes(path)
    except FileNotFoundError:
        return "", "utf-8"
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
    return decoded(path, data)


def decoded(path: Path, data: bytes) -> tuple[str, str]:
    """Returns the text that a file's bytes hold, and its encoding."""
    if b"\0" in data:
        raise AdminError(f"{path} looks like UTF-16, which Java cannot read. Save it as UTF-8.")
    # Java's own rule for property bundles: UTF-8, and Latin-1 for what is not.
    try:
        return data.decode(), "utf-8"
    except UnicodeDecodeError:
        return data.decode("latin-1"), "latin-1"


def statements(path: Path, text: str) -> Iterator[tuple[str | None, str, str]]:
    """Yields each logical line's key, value and source text. A comment or a blank has no key."""
    import javaproperties  # slow to load, and most types have no property table

    line = 1
    try:
        for element in javaproperties.parse(text.removeprefix(BOM)):
            if isinstance(element, javaproperties.KeyValue):
                yield element.key, element.value, element.source
            else:
                yield None, "", element.source
            line += len(LINE_END.findall(element.source))
    except javaproperties.InvalidUEscapeError as error:
        raise AdminError(f"{path}, line {line}: {error}. Write a backslash twice.") from None


def cell_of(key: str | None, columns: Collection[str] | None) -> tuple[int, str] | None:
    """Returns the row and column that a key names, if it is a cell of one of `columns`.

    With None, any column counts.
    """
    found = _CELL_KEY.fullmatch(key or "")
    if found is None:
        return None
    column, row = found.groups()
    if columns is not None and column not in columns:
        return None
    return int(row), column


def numbered_rows(
    pairs: Iterable[tuple[str | None, str, str]], columns: Collection[str] | None
) -> dict[int, dict[str, str]]:
    """Returns the rows by their number in the file, which may have gaps."""
    rows: dict[int, dict[str, str]] = {}
    for key, value, _ in pairs:
        cell = cell_of(key, columns)
        if cell:
            number, column = cell
            rows.setdefault(number, {})[column] = value
    return dict(sorted(rows.items()))


def read_rows(path: Path, columns: Collection[str] | None) -> Rows:
    """Returns the rows in a file, with the cells of these columns, or with None of all."""
    text, _ = read_text(path)
    if not text:
        return []
    rows = numbered_rows(statements(path, text), columns)
    return list(rows.values())
