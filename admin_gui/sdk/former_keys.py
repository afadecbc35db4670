"""Carries a table's cells over from the keys that its columns had in earlier versions."""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.sdk.parameters import Parameter, Rows


def every_key(columns: Sequence[Parameter]) -> list[str]:
    """Returns each key under which a cell of these columns may be stored."""
    return [key for column in columns for key in (column.key, *column.formerly)]


def under_current_keys(rows: Rows, columns: Sequence[Parameter]) -> Rows:
    """Returns the rows with each cell under the key that its column has now."""
    renamed = [column for column in columns if column.formerly]
    if not renamed:
        return rows
    return [_row_under_current_keys(row, renamed) for row in rows]


def _row_under_current_keys(row: dict[str, str], columns: Sequence[Parameter]) -> dict[str, str]:
    row = dict(row)
    for column in columns:
        for former in column.formerly:
            if former in row:
                cell = row.pop(former)
                row.setdefault(column.key, cell)
    return row
