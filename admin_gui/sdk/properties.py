"""Reads a property table from its .properties file, which has a line `<column>.<row from 0>=value` for each cell."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Rows

MAX_BYTES = 64 * 2**20
BOM = "\ufeff"
LINE_END = re.compile(r"\r\n?|\n")


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise AdminError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    return path.read_bytes()


def read_text(path: Path) -> tuple[str, str]:
    """The file's text, and the encoding that gives its bytes back. A missing file is empty."""
    try:
        data = read_bytes(path)
    except FileNotFoundError:
        return "", "utf-8"
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
    return decoded(path, data)


def decoded(path: Path, data: bytes) -> tuple[str, str]:
    if b"\0" in data:
        raise AdminError(f"{path} looks like UTF-16, which Java cannot read. Save it as UTF-8.")
    # Java's own rule for property bundles: UTF-8, and Latin-1 for what is not.
    try:
        return data.decode(), "utf-8"
    except UnicodeDecodeError:
        return data.decode("latin-1"), "latin-1"


def statements(path: Path, text: str) -> Iterator[tuple[str | None, str, str]]:
    """The key, value and source text of each logical line. A comment or a blank line has no key."""
    import javaproperties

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
    """The row and column that a key names, if it is a cell of one of `columns`, or with None of any column."""
    column, _, row = (key or "").rpartition(".")
    if (
        column
        and row.isascii()
        and row.isdigit()
        and len(row) < 10
        and (columns is None or column in columns)
    ):
        return int(row), column
    return None


def numbered_rows(
    pairs: Iterable[tuple[str | None, str, str]], columns: Collection[str] | None
) -> dict[int, dict[str, str]]:
    """The rows by their number in the file, which may have gaps."""
    rows: dict[int, dict[str, str]] = {}
    for key, value, _ in pairs:
        if cell := cell_of(key, columns):
            rows.setdefault(cell[0], {})[cell[1]] = value
    return dict(sorted(rows.items()))


def read_rows(path: Path, columns: Collection[str] | None) -> Rows:
    text, _ = read_text(path)
    return list(numbered_rows(statements(path, text), columns).values()) if text else []
