"""The parameter type for rows and columns."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, Unpack

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue, WrongKind
from admin_gui.sdk.parameters.base import (
    Options,
    Parameter,
    Rows,
    Stored,
    as_text,
    parameter_type,
    rebuild_parameter,
)


@parameter_type
class Table(Parameter):
    """Takes rows whose `columns` are parameters. The target gets a list of dicts."""

    kind = "table"
    is_table = True

    def __init__(
        self, key: str, label: str | None, columns: Sequence[Parameter], **options: Unpack[Options]
    ) -> None:
        self.columns: list[Parameter] = list(columns)
        super().__init__(key, label, **options)

    def check_arguments(self) -> None:
        """Refuses a table without columns."""
        if not self.columns:
            raise FaultyMetadata("a table needs a column.")

    def describe(self) -> dict[str, Any]:
        """Adds the description of each column."""
        columns = [column.describe() for column in self.columns]
        return {**super().describe(), "columns": columns}

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Rebuilds the columns too."""
        columns = [rebuild_parameter(column) for column in arguments["columns"]]
        return super().from_arguments({**arguments, "columns": columns})

    def reference_words(self) -> str:
        """Lists the columns."""
        return "rows of " + ", ".join(f"`{column.key}`" for column in self.columns)

    def store(self, value: Any) -> Rows:
        """Takes a list of dicts, or the same as JSON text."""
        if isinstance(value, str):
            value = _from_json(value)
        is_list = isinstance(value, list | tuple)
        if not is_list or not all(isinstance(row, Mapping) for row in value):
            raise WrongKind('Must be a list of rows, such as [{"column": "text"}].')
        return [_stored_row(row) for row in value]

    def value(self, stored: Stored | None, folder: Path | None = None) -> list[dict[str, Any]]:
        """Returns each row with the values of its cells, or raises `InvalidValue`."""
        rows = self.rows(stored)
        if self.required and not rows:
            raise InvalidValue("Needs at least one row.")
        typed_rows = []
        for number, row in enumerate(rows, start=1):
            typed_row = {}
            for column in self.columns:
                try:
                    typed_row[column.key] = column.value(row.get(column.key), folder)
                except InvalidValue as error:
                    raise type(error)(f"Row {number}, {column.label}: {error}") from None
            typed_rows.append(typed_row)
        return typed_rows

    def rows(self, stored: Stored | None) -> Rows:
        """Returns the rows of text that are in force. A text that is no table raises."""
        if stored is None:
            stored = self.default
        if isinstance(stored, list):
            return stored
        return self.store(stored or "")

    def from_command(self, text: str) -> Rows:
        """Takes the rows as JSON, and refuses a column that the table does not have."""
        rows = self.store(text)
        keys = [column.key for column in self.columns]
        unknown = [key for row in rows for key in row if key not in keys]
        if unknown:
            raise InvalidValue(
                f'There is no column "{unknown[0]}". The columns are: {", ".join(keys)}.'
            )
        return rows


def _from_json(text: str) -> Any:
    try:
        return json.loads(text or "[]", parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        raise WrongKind(f"Must be a JSON list of objects ({error}).") from None


def _stored_row(row: Mapping[str, Any]) -> dict[str, str]:
    if any(isinstance(cell, list | dict) for cell in row.values()):
        raise WrongKind("A cell takes one value, not a list or an object.")
    return {key: as_text(cell) for key, cell in row.items() if cell is not None}
