"""A table's rows as an item model."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from admin_gui.gui.form import spreadsheet
from admin_gui.gui.form.control_characters import one_line
from admin_gui.gui.form.field import FieldEdit, FieldHost, FormField, text_in_force
from admin_gui.gui.widgets.text import tooltip
from admin_gui.model.draft import Fault
from admin_gui.sdk.parameters import Parameter, Rows

CellIndex: TypeAlias = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
# Plain numbers, since Qt asks for many roles of every cell on each paint.
_DISPLAY = Qt.ItemDataRole.DisplayRole.value
_EDIT = Qt.ItemDataRole.EditRole.value
_CHECK_STATE = Qt.ItemDataRole.CheckStateRole.value
_TOOLTIP = Qt.ItemDataRole.ToolTipRole.value
#: A longer text is repeated in the cell's tooltip.
_CHARACTERS_IN_A_CELL = 24


class CellBlock(NamedTuple):
    """Names a rectangle of cells by the positions of its rows and columns."""

    rows: range
    columns: range


class TableFieldModel(QAbstractTableModel):
    """Holds a table's rows. It changes none in place, and reports each edit as a new list."""

    def __init__(self, table: Parameter, host: FieldHost) -> None:
        super().__init__()
        self.host = host
        self.columns = table.columns
        self.field_types = [host.field_type(column) for column in self.columns]
        self.rows: Rows = []
        self._key = table.key
        self._flags = [_cell_flags(field_type) for field_type in self.field_types]

    def rowCount(self, parent: CellIndex = _ROOT) -> int:
        """Returns the number of rows."""
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: CellIndex = _ROOT) -> int:
        """Returns the number of columns."""
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: CellIndex) -> Qt.ItemFlag:
        """Says whether a cell is ticked or edited."""
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        return self._flags[index.column()]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        """Returns a row's number, or a column's label or help."""
        if role not in (_DISPLAY, _TOOLTIP):
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == _DISPLAY else None
        column = self.columns[section]
        if role == _TOOLTIP:
            return tooltip(f"{column.label}\n{column.help or ''}".strip())
        if column.required:
            return f"{column.label} *"
        return column.label

    def data(self, index: CellIndex, role: int = _DISPLAY) -> Any:
        """Returns a cell's text, check box or tooltip."""
        if role not in (_DISPLAY, _CHECK_STATE, _TOOLTIP) or not index.isValid():
            return None
        column = self.columns[index.column()]
        field_type = self.field_types[index.column()]
        text = text_in_force(column, self.stored(index))
        if role == _CHECK_STATE:
            return field_type.cell_check_state(column, text)
        shown = field_type.cell_text(column, text)
        if role == _DISPLAY:
            return one_line(shown)
        fault = self.fault(index)
        if fault:
            return tooltip(fault.message)
        if len(shown) > _CHARACTERS_IN_A_CELL or "\n" in shown:
            return tooltip(shown)
        return ""

    def setData(self, index: CellIndex, value: Any, role: int = _EDIT) -> bool:
        """Stores a value in a cell, as Qt does when its box is ticked."""
        if role == _CHECK_STATE:
            value = Qt.CheckState(value) == Qt.CheckState.Checked
        column = self.columns[index.column()]
        self.set_cell(index, str(column.store(value)))
        return True

    def stored(self, index: CellIndex) -> str | None:
        """Returns a cell's text, or None where the default is in force."""
        column = self.columns[index.column()]
        return self.rows[index.row()].get(column.key)

    def fault(self, index: CellIndex) -> Fault | None:
        """Returns what is wrong with a cell."""
        column = self.columns[index.column()]
        return self.host.draft.value_fault(column, self.stored(index), self._key)

    def show(self, rows: Rows) -> None:
        """Shows other rows, without the reset that would lose the selection and any open editor."""
        if rows is self.rows:
            return
        old_count = len(self.rows)
        new_count = len(rows)
        if new_count > old_count:
            self.beginInsertRows(_ROOT, old_count, new_count - 1)
            self.rows = rows
            self.endInsertRows()
        elif new_count < old_count:
            self.beginRemoveRows(_ROOT, new_count, old_count - 1)
            self.rows = rows
            self.endRemoveRows()
        else:
            self.rows = rows
        if old_count and new_count:
            last_cell = self.index(new_count - 1, len(self.columns) - 1)
            self.dataChanged.emit(self.index(0, 0), last_cell)

    def set_cell(self, index: CellIndex, text: str | None, *, typed: bool = False) -> None:
        """Stores a text in a cell, or with None leaves it to the default."""
        key = self.columns[index.column()].key
        row = dict(self.rows[index.row()])
        if text is None:
            row.pop(key, None)
        else:
            row[key] = text
        rows = list(self.rows)
        rows[index.row()] = row
        self._edit(rows, index.row(), index.column(), typed=typed)

    def add(self, position: int) -> None:
        """Inserts a row of defaults."""
        rows = list(self.rows)
        rows.insert(position, spreadsheet.new_row(self.columns))
        self._edit(rows, position)

    def remove(self, positions: Collection[int]) -> None:
        """Removes the rows at these positions."""
        rows = [row for position, row in enumerate(self.rows) if position not in positions]
        self._edit(rows, min(positions))

    def move(self, positions: Collection[int], step: int) -> None:
        """Moves these rows up by one with a step of -1, or down with 1."""
        rows = list(self.rows)
        for position in sorted(positions, reverse=step > 0):
            neighbour = rows[position + step]
            rows[position + step] = rows[position]
            rows[position] = neighbour
        self._edit(rows, min(positions))

    def clear(self, blocks: Sequence[CellBlock]) -> None:
        """Empties the cells of these blocks."""
        rows = list(self.rows)
        for block in blocks:
            columns = [self.columns[position] for position in block.columns]
            cleared = {column.key: column.cleared for column in columns}
            for position in block.rows:
                rows[position] = rows[position] | cleared
        self._edit(rows, blocks[0].rows.start, blocks[0].columns.start)

    def paste(self, lines: Sequence[Sequence[str]], top: int, left: int) -> None:
        """Lays a spreadsheet's cells over the rows, from a cell on."""
        rows = spreadsheet.pasted(self.rows, self.columns, lines, top, left)
        self._edit(rows, top, left)

    def copy(self, row_positions: Collection[int], column_positions: Collection[int]) -> str:
        """Returns these rows and columns as text for a spreadsheet."""
        rows = [self.rows[position] for position in sorted(row_positions)]
        copied_columns = []
        for position in sorted(column_positions):
            column = self.columns[position]
            default = text_in_force(column, None)
            texts = [row.get(column.key, default) for row in rows]
            copied_columns.append(self.field_types[position].copied_texts(texts))
        return spreadsheet.write(zip(*copied_columns, strict=True))

    def _edit(self, rows: Rows, row: int, column: int = 0, *, typed: bool = False) -> None:
        self.show(rows)
        cell = (row, self.columns[column].key)
        self.host.edited(FieldEdit(rows, typed, cell))


def _cell_flags(field_type: type[FormField]) -> Qt.ItemFlag:
    flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
    if field_type.has_checkable_cells:
        return flags | Qt.ItemFlag.ItemIsUserCheckable
    return flags | Qt.ItemFlag.ItemIsEditable
