"""CSV in which text stays text.

It is always quoted, and so differs from an empty cell, which is a null. By default it is never a
formula. Python's `csv` cannot tell a null from the empty text before 3.12, so the cells are quoted
here.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import IO, Any

from admin_gui.builtin.files.table_format import Chunk, TableFile
from admin_gui.builtin.files.value_text import as_text
from admin_gui.sdk import Field, encode_json
from admin_gui.sdk.spreadsheet_text import RISKY_START, guarded

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}
_RISKY_START_AFTER_NUL = re.compile(f"\0(?:{RISKY_START.pattern})")


class CsvFormat:
    """The `TableFormat` for CSV. A chunk's schema is its heading, and its rows are their text.

    With `is_exact`, text that a spreadsheet would run gets no apostrophe.
    """

    extension = "csv"

    def __init__(self, separator: str, *, is_exact: bool = False) -> None:
        self._separator = _SEPARATORS[separator]
        self._is_exact = is_exact

    def declare(self, kinds: dict[str, Any], column: str, field: Field) -> None:
        """Notes that there is such a column. In CSV it has no type."""
        kinds[column] = None

    def chunk(self, kinds: dict[str, Any], columns: Mapping[str, Sequence[Any]]) -> Chunk:
        """Spells the columns' values, and joins them into lines."""
        kinds.update(dict.fromkeys(columns))
        heading = self._separator.join(map(self._quoted, columns))
        cells_by_column = map(self._cells, columns.values())
        lines = map(self._separator.join, zip(*cells_by_column, strict=True))
        return Chunk(heading, "\r\n".join(lines))

    def parser(self, fields: Sequence[Field], kinds: Sequence[Any]) -> None:
        """Returns None: CSV needs no library, and so has none that could parse for it."""

    def open(self, file: IO[bytes], schema: str) -> TableFile:
        """Begins a file with its heading."""
        return _CsvFile(file, heading=schema)

    def _cells(self, values: Sequence[Any]) -> Iterable[str]:
        """Spells a column, all at once where its values are of one sort."""
        types = set(map(type, values))
        if types == {NoneType}:
            return [""] * len(values)
        if NoneType in types:
            present = [value for value in values if value is not None]
            cells = iter(self._cells(present))
            return ["" if value is None else next(cells) for value in values]
        if types <= {int, date}:
            return map(str, values)
        if types <= {list, dict}:
            return self._all_quoted(_all_as_json(values))
        if types == {str}:
            return self._all_quoted(values)
        return map(self._cell, values)

    def _all_quoted(self, texts: Sequence[str]) -> Iterable[str]:
        """Quotes a column as one text, with a NUL between its cells, unless one needs more care."""
        joined = "\0".join(texts)
        holds_nul = joined.count("\0") >= len(texts)
        needs_apostrophe = not self._is_exact and _RISKY_START_AFTER_NUL.search(f"\0{joined}")
        if holds_nul or needs_apostrophe:
            return map(self._quoted, texts)
        inside = joined.replace('"', '""').replace("\0", '"\0"')
        return f'"{inside}"'.split("\0")

    def _cell(self, value: Any) -> str:
        text = as_text(value)
        if isinstance(value, int):
            return text
        if isinstance(value, Decimal | float) and Decimal(value).is_finite():
            return text
        return self._quoted(text)

    def _quoted(self, text: str) -> str:
        if not self._is_exact:
            text = guarded(text)
        inside = text.replace('"', '""')
        return f'"{inside}"'


class _CsvFile:
    def __init__(self, file: IO[bytes], heading: str) -> None:
        self._file = file
        file.write(f"{heading}\r\n".encode())

    def write(self, chunks: Sequence[Chunk]) -> None:
        """Appends the chunks' lines."""
        for chunk in chunks:
            self._file.write(f"{chunk.rows}\r\n".encode())

    def close(self) -> None:
        """Does nothing, since CSV has no footer."""


def _all_as_json(values: Sequence[Any]) -> list[str]:
    """Encodes a column as one list, with a NUL between its values, unless one of them holds it."""
    marked: list[Any] = ["\0"] * (2 * len(values) - 1)
    marked[::2] = values
    inside_brackets = encode_json(marked).decode()[1:-1]
    texts = inside_brackets.split(',"\\u0000",')
    if len(texts) == len(values):
        return texts
    return list(map(as_text, values))
