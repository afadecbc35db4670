"""A table's rows as an item model. It changes no row in place, and reports each edit as a new list."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from admin_gui.gui.form import spreadsheet
from admin_gui.gui.form.choice_fields import check_state, option
from admin_gui.gui.form.control_characters import one_line
from admin_gui.gui.form.field import Edit, Host, in_force
from admin_gui.gui.form.secret_field import DOTS, is_variable
from admin_gui.gui.widgets.text import tooltip
from admin_gui.model.draft import Fault
from admin_gui.sdk.parameters import Boolean, Choice, Parameter, Rows, Table

Index: TypeAlias = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_DISPLAY, _CHECK, _TIP = (
    _Role.DisplayRole.value,
    _Role.CheckStateRole.value,
    _Role.ToolTipRole.value,
)
_USABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_LONGEST_SHOWN, _FITS_A_CELL = 500, 24


class TableModel(QAbstractTableModel):
    def __init__(self, table: Table, host: Host) -> None:
        super().__init__()
        self.table, self.columns, self.host = table, table.columns, host
        self.rows: Rows = []
        self._flags = [
            _USABLE
            | (
                Qt.ItemFlag.ItemIsUserCheckable
                if isinstance(column, Boolean)
                else Qt.ItemFlag.ItemIsEditable
            )
            for column in self.columns
        ]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return self._flags[index.column()] if index.isValid() else Qt.ItemFlag.NoItemFlags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TIP):
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == _DISPLAY else None
        column = self.columns[section]
        if role == _DISPLAY:
            return f"{column.label} *" if column.required else column.label
        return tooltip(f"{column.label}\n{column.help or ''}".strip())

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _CHECK, _TIP) or not index.isValid():
            return None
        column, text = self.columns[index.column()], self.text(index)
        if role == _CHECK:
            return check_state(column, text) if isinstance(column, Boolean) else None
        if role == _DISPLAY:
            return one_line(caption(column, text))
        fault, shown = self.fault(index), caption(column, text)
        return tooltip(
            fault.message if fault else shown if len(shown) > _FITS_A_CELL or "\n" in shown else ""
        )

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role == _CHECK:
            value = Qt.CheckState(value) == Qt.CheckState.Checked
        self.set_cell(index, str(self.columns[index.column()].store(value)))
        return True

    def stored(self, index: Index) -> str | None:
        return self.rows[index.row()].get(self.columns[index.column()].key)

    def text(self, index: Index) -> str:
        return in_force(self.columns[index.column()], self.stored(index))

    def fault(self, index: Index) -> Fault | None:
        return self.host.draft.value_fault(
            self.columns[index.column()], self.stored(index), self.table.key
        )

    def show(self, rows: Rows) -> None:
        """Display other rows. A reset of the model would lose the selection, the scroll and any open editor."""
        if rows is self.rows:
            return
        old, new = len(self.rows), len(rows)
        if new > old:
            self.beginInsertRows(_ROOT, old, new - 1)
            self.rows = rows
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(_ROOT, new, old - 1)
            self.rows = rows
            self.endRemoveRows()
        self.rows = rows
        if old and new:
            self.dataChanged.emit(self.index(0, 0), self.index(new - 1, len(self.columns) - 1))

    def set_cell(self, index: Index, text: str | None, *, typed: bool = False) -> None:
        rows, key = list(self.rows), self.columns[index.column()].key
        row = rows[index.row()] = dict(rows[index.row()])
        if text is None:
            row.pop(key, None)
        else:
            row[key] = text
        self._edit(rows, index.row(), index.column(), typed=typed)

    def add(self, position: int) -> None:
        self._edit(
            [*self.rows[:position], spreadsheet.new_row(self.columns), *self.rows[position:]],
            position,
        )

    def remove(self, numbers: Collection[int]) -> None:
        self._edit(
            [row for number, row in enumerate(self.rows) if number not in numbers], min(numbers)
        )

    def move(self, numbers: Collection[int], step: int) -> None:
        rows = list(self.rows)
        for number in sorted(numbers, reverse=step > 0):
            rows[number], rows[number + step] = rows[number + step], rows[number]
        self._edit(rows, min(numbers))

    def clear(self, blocks: Sequence[tuple[range, range]]) -> None:
        rows = list(self.rows)
        for numbers, positions in blocks:
            columns = (self.columns[position] for position in positions)
            blank = {
                column.key: "false" if isinstance(column, Boolean) else "" for column in columns
            }
            for number in numbers:
                rows[number] = rows[number] | blank
        self._edit(rows, blocks[0][0][0], blocks[0][1][0])

    def paste(self, lines: Sequence[Sequence[str]], top: int, left: int) -> None:
        self._edit(spreadsheet.pasted(self.rows, self.columns, lines, top, left), top, left)

    def copy(self, numbers: Collection[int], positions: Collection[int]) -> str:
        rows = [self.rows[number] for number in sorted(numbers)]
        columns = []
        for column in (self.columns[position] for position in sorted(positions)):
            default = in_force(column, None)
            texts = [row.get(column.key, default) for row in rows]
            columns.append(
                [text if is_variable(text) else "" for text in texts] if column.secret else texts
            )
        return spreadsheet.write(zip(*columns, strict=True))

    def _edit(self, rows: Rows, row: int, position: int = 0, *, typed: bool = False) -> None:
        self.show(rows)
        self.host.edited(Edit(rows, typed, (row, self.columns[position].key)))


def caption(column: Parameter, text: str) -> str:
    """What a cell reads while it is not being edited."""
    if column.secret and text and not is_variable(text):
        return DOTS
    if isinstance(column, Choice):
        return column.options.get(option(column, text), text)
    if isinstance(column, Boolean) and check_state(column, text) != Qt.CheckState.PartiallyChecked:
        return ""
    return text[:_LONGEST_SHOWN]
