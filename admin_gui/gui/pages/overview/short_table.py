"""A table within a page that scrolls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt

from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable, row_height

R = TypeVar("R")

_MOST_ROWS_IN_SIGHT = 8


class ShortTable(RowTable[R]):
    """Is as high as its rows, up to a few, and hidden while it has none."""

    def __init__(
        self, title: str, columns: Sequence[ColumnSpec], cells: Callable[[R], Sequence[Cell | str]]
    ) -> None:
        super().__init__(title, columns, cells)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def show_rows(self, rows: Sequence[R]) -> None:
        """Shows other rows, and fits its height to them."""
        if rows == self.rows:
            return
        super().show_rows(rows)
        header_height = self.table.horizontalHeader().sizeHint().height()
        self.setFixedHeight(header_height + min(len(rows), _MOST_ROWS_IN_SIGHT) * row_height(self))
        self.setVisible(bool(rows))
