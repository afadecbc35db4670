"""Shows one event as a tree of fields, with the record before and after side by side."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels
from admin_gui.gui.widgets.text import tooltip
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.plurals import counted
from admin_gui.sdk.schema import decode_exactly

#: Stands for a field or an occurrence that one side lacks.
_ABSENT: Any = object()
#: Stands for a value that an update has left as it was, and has not sent.
_UNCHANGED = "(unchanged)"
_MOST_ROWS = 2_000
_LONGEST_VALUE = 500
#: A longer text may be cut by its column, and so is in a tooltip too.
_SHORT_TEXT = 10
_COMMAND_FIELDS = ("command", "state", "value", "tx", "file", "subscription")


class RecordTree(QTreeWidget):
    """Has a column for each side of an event, such as before and after, and marks what differs."""

    def __init__(self) -> None:
        self._line: Line | None = None
        super().__init__()
        labels.named(self, "Record", role="page", uniformRowHeights=True, indentation=16)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._rows_left = 0
        self._first_changed: QTreeWidgetItem | None = None
        self.show_line(None)

    def show_line(self, line: Line | None) -> None:
        """Shows an event, or nothing, scrolled to the first field that has changed."""
        self._line = line
        self._first_changed = None
        self._rows_left = _MOST_ROWS
        self.clear()
        sides = _sides(line)
        self.setColumnCount(1 + len(sides))
        self.setHeaderLabels(["Field", *sides])
        self._add_parts(self.invisibleRootItem(), list(sides.values()))
        self.expandAll()
        self._fit_names()
        self._scroll_to_change()

    def showEvent(self, event: QShowEvent) -> None:
        """Scrolls to the first change, since a hidden tree does not know its height."""
        super().showEvent(event)
        self._scroll_to_change()

    def _scroll_to_change(self) -> None:
        if self._first_changed:
            self.scrollToItem(self._first_changed, QTreeWidget.ScrollHint.PositionAtCenter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Shares the new width among the columns."""
        super().resizeEvent(event)
        self._fit_names()

    def _fit_names(self) -> None:
        """Gives the names an equal share of the width, or up to half if they need that."""
        room = self.viewport().width()
        needed = min(self.sizeHintForColumn(0), room // 2)
        self.setColumnWidth(0, max(needed, room // self.columnCount()))

    def changeEvent(self, event: QEvent) -> None:
        """Colours the rows anew for another theme."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._line:
            self.show_line(self._line)

    def _add_parts(self, parent: QTreeWidgetItem, values: list[Any]) -> None:
        for name, part_values in _parts(values):
            self._rows_left -= 1
            if self._rows_left < 0:
                QTreeWidgetItem(parent, ["…"])
                return
            self._add_row(parent, name, part_values)

    def _add_row(self, parent: QTreeWidgetItem, name: str, values: list[Any]) -> None:
        item = QTreeWidgetItem(parent, [name, *map(_text_of, values)])
        columns = range(1 + len(values))
        for column in columns:
            if len(item.text(column)) > _SHORT_TEXT:
                item.setToolTip(column, tooltip(item.text(column)))
        if any(isinstance(value, dict | list) for value in values):
            for column in columns[1:]:
                item.setForeground(column, style.colour("muted"))
            self._add_parts(item, values)
        elif values[0] != values[-1] and values[-1] is not _UNCHANGED:
            item.setText(0, f"{name} (changed)")
            for column in columns:
                item.setForeground(column, style.colour("accent"))
            self._first_changed = self._first_changed or item


def _sides(line: Line | None) -> dict[str, Any]:
    """Returns what to show of an event, by the title of each column."""
    if line is None:
        return {"Value": {}}
    if line.op == "create":
        return {"Type": _declared_types(decode_exactly(line.fields or b"[]"), line.key)}
    if not line.data:
        given = {name: getattr(line, name) for name in _COMMAND_FIELDS}
        return {"Value": {name: value for name, value in given.items() if value is not None}}
    data = decode_exactly(line.data)
    before = decode_exactly(line.before) if line.before else None
    for name in line.unchanged:
        data.setdefault(name, (before or {}).get(name, _UNCHANGED))
    if before is None:
        return {"Value": data}
    return {"Before": before, "After": data}


def _parts(values: list[Any]) -> list[tuple[str, list[Any]]]:
    """Returns the fields and the occurrences in these values, each with what every side has."""
    groups = [value if isinstance(value, dict) else {} for value in values]
    names = dict.fromkeys(name for group in groups for name in group)
    parts = [(name, [group.get(name, _ABSENT) for group in groups]) for name in names]
    lists = [value[:_MOST_ROWS] if isinstance(value, list) else [] for value in values]
    for number, occurrences in enumerate(zip_longest(*lists, fillvalue=_ABSENT), 1):
        parts.append((f"[{number}]", list(occurrences)))
    return parts


def _text_of(value: Any) -> str:
    if value is _ABSENT or isinstance(value, dict):
        return ""
    if isinstance(value, list):
        return counted(len(value), "occurrence")
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return " ".join(str(value)[:_LONGEST_VALUE].splitlines())


def _declared_types(fields: list[dict[str, Any]], key: tuple[str, ...] = ()) -> dict[str, Any]:
    """Returns the fields of a `create` in the shape of a record, with their types as values."""
    types: dict[str, Any] = {}
    for field in fields:
        name = field["name"]
        if "fields" not in field:
            types[name] = _type_text(field, is_key=name in key)
        elif field.get("multiple"):
            types[f"{name} (periodic group)"] = _declared_types(field["fields"])
        else:
            types[name] = _declared_types(field["fields"])
    return types


def _type_text(field: dict[str, Any], *, is_key: bool) -> str:
    text = str(field.get("type"))
    sizes = [str(field[size]) for size in ("length", "precision", "scale") if size in field]
    if sizes:
        text += f" ({', '.join(sizes)})"
    if field.get("multiple"):
        text += ", multiple"
    if is_key:
        text += ", key"
    return text
