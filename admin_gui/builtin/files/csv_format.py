"""CSV in which text stays text: always quoted, distinct from an empty cell, which is a null, and by default no formula.

Python's `csv` cannot tell a null from the empty text before 3.12, so the cells are quoted here.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import IO, Any

from admin_gui.builtin.files.value_text import as_text
from admin_gui.sdk import Field, encode_json

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}
#: Text that starts with an apostrophe gets another too, so that a reader can always take one off.
_RISKY = r"['\t\r\n]|[\s\0]*[-=+@－＝＋＠]"
_needs_apostrophe = re.compile(_RISKY).match
_holds_one_that_needs_it = re.compile(f"\0(?:{_RISKY})").search


class Csv:
    """With `is_exact`, text that a spreadsheet would run gets no apostrophe."""

    extension = "csv"

    def __init__(self, separator: str, *, is_exact: bool = False) -> None:
        self._is_exact = is_exact
        self._join = _SEPARATORS[separator].join

    def declare(self, kinds: dict[str, Any], name: str, field: Field) -> None:
        kinds[name] = None

    def chunk(self, kinds: dict[str, Any], columns: Mapping[str, Sequence[Any]]) -> tuple[str, str]:
        kinds |= dict.fromkeys(columns)
        rows = zip(*map(self._cells, columns.values()), strict=True)
        return self._join(map(self._quoted, columns)), "\r\n".join(map(self._join, rows))

    def parser(self, fields: Sequence[Field], kinds: Sequence[Any]) -> None:
        """CSV needs no library, and so has none that could parse for it."""

    def open(self, file: IO[bytes], schema: str) -> _Sheet:
        sheet = _Sheet(file)
        sheet.write([schema])
        return sheet

    def _cells(self, values: Sequence[Any]) -> Iterable[str]:
        types = set(map(type, values))
        if types == {NoneType}:
            return [""] * len(values)
        if NoneType in types:
            cells = iter(self._cells([value for value in values if value is not None]))
            return ["" if value is None else next(cells) for value in values]
        if types <= {int, date}:
            return map(str, values)
        if types <= {list, dict}:
            return self._all_quoted(_all_as_json(values))
        if types == {str}:
            return self._all_quoted(values)
        return map(self._cell, values)

    def _all_quoted(self, texts: Sequence[str]) -> Iterable[str]:
        """A whole column at once, joined by NULs, unless it holds one itself or a text that needs an apostrophe."""
        joined = "\0".join(texts)
        holds_nul = joined.count("\0") >= len(texts)
        if holds_nul or (not self._is_exact and _holds_one_that_needs_it(f"\0{joined}")):
            return map(self._quoted, texts)
        return ('"' + joined.replace('"', '""').replace("\0", '"\0"') + '"').split("\0")

    def _cell(self, value: Any) -> str:
        if isinstance(value, int) or (
            isinstance(value, Decimal | float) and Decimal(value).is_finite()
        ):
            return as_text(value)
        return self._quoted(as_text(value))

    def _quoted(self, text: str) -> str:
        if not self._is_exact and _needs_apostrophe(text):
            text = f"'{text}"
        return '"' + text.replace('"', '""') + '"'


class _Sheet:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, chunks: list[str]) -> None:
        self._file.writelines(f"{chunk}\r\n".encode() for chunk in chunks)

    def close(self) -> None:
        """CSV has no footer."""


def _all_as_json(values: Sequence[Any]) -> list[str]:
    """A whole column at once, with a mark between its values, unless one of them holds that mark."""
    marked: list[Any] = ["\0"] * (2 * len(values) - 1)
    marked[::2] = values
    texts = encode_json(marked).decode()[1:-1].split(',"\\u0000",')
    return texts if len(texts) == len(values) else list(map(as_text, values))
