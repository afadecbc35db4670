"""CSV in which text stays text: always quoted, never a formula, and distinct from an empty cell, which is a null.

Python's `csv` cannot tell a null from the empty text before 3.12, so the cells are quoted here.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import IO, Any

from admin_gui.sdk import Field
from admin_gui.targets.files.value_text import as_text

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}
#: Text that starts with an apostrophe gets another too, so that a reader can always take one off.
_needs_apostrophe = re.compile(r"['\t\r\n]|[\s\0]*[-=+@－＝＋＠]").match


class Csv:
    extension = "csv"

    def __init__(self, separator: str) -> None:
        self._join = _SEPARATORS[separator].join

    def declare(self, kinds: dict[str, Any], name: str, field: Field) -> None:
        kinds[name] = None

    def chunk(self, kinds: dict[str, Any], columns: Mapping[str, Sequence[Any]]) -> tuple[str, str]:
        kinds |= dict.fromkeys(columns)
        rows = zip(*map(_cells, columns.values()), strict=True)
        return self._join(map(_quoted, columns)), "\r\n".join(map(self._join, rows))

    def open(self, file: IO[bytes], schema: str) -> _Sheet:
        sheet = _Sheet(file)
        sheet.write(schema)
        return sheet


class _Sheet:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, chunk: str) -> None:
        self._file.writelines([chunk.encode(), b"\r\n"])

    def close(self) -> None:
        """CSV has no footer."""


def _cells(values: Sequence[Any]) -> list[str]:
    types = set(map(type, values)) - {NoneType}
    cell = str if types <= {int, date} else _quoted if types == {str} else _cell
    return ["" if value is None else cell(value) for value in values]


def _cell(value: Any) -> str:
    if isinstance(value, int) or (isinstance(value, Decimal | float) and Decimal(value).is_finite()):
        return as_text(value)
    return _quoted(as_text(value))


def _quoted(text: str) -> str:
    if '"' in text:
        text = text.replace('"', '""')
    return f'"\'{text}"' if _needs_apostrophe(text) else f'"{text}"'
