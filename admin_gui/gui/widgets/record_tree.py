"""Shows one event as a tree of fields, with the record before and after side by side."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.schema import decode_exactly

_ABSENT: Any = object()
_MOST_ROWS = 2_000


def _shown(value: Any) -> str:
    if value is _ABSENT or isinstance(value, dict):
        return ""
    if isinstance(value, list):
        return f"{len(value):,} occurrence{'' if len(value) == 1 else 's'}"
    return (
        "null"
        if value is None
        else str(value).lower()
        if isinstance(value, bool)
        else " ".join(str(value)[:500].splitlines())
    )


class RecordTree(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        labels.named(self, "Record", role="page", uniformRowHeights=True, indentation=16)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._room = 0
        self.show_line(None)

    def show_line(self, line: Line | None) -> None:
        self.clear()
        self._room = _MOST_ROWS
        data = decode_exactly(line.data) if line and line.data else {}
        before = decode_exactly(line.before) if line and line.before else None
        titles, sides = ["Field", "Value"], [data]
        if line and line.op == "create":
            titles, sides = (
                ["Field", "Type"],
                [_declared(decode_exactly(line.fields or b"[]"), line.key)],
            )
        elif line and not line.data:
            named = {
                name: getattr(line, name)
                for name in ("command", "state", "value", "tx", "file", "subscription")
            }
            sides = [{name: value for name, value in named.items() if value is not None}]
        elif before is not None:
            titles, sides = ["Field", "Before", "After"], [before, data]
        self.setColumnCount(len(titles))
        self.setHeaderLabels(titles)
        self._add(self.invisibleRootItem(), sides)
        self.expandAll()
        if changed := self.findItems(
            "(changed)", Qt.MatchFlag.MatchEndsWith | Qt.MatchFlag.MatchRecursive
        ):
            self.scrollToItem(changed[0], QTreeWidget.ScrollHint.PositionAtCenter)

    def _add(self, parent: QTreeWidgetItem, sides: list[Any]) -> None:
        names = dict.fromkeys(name for side in sides if isinstance(side, dict) for name in side)
        rows = [
            (
                name,
                [side.get(name, _ABSENT) if isinstance(side, dict) else _ABSENT for side in sides],
            )
            for name in names
        ]
        lists = (side[:_MOST_ROWS] if isinstance(side, list) else [] for side in sides)
        rows += [
            (f"[{index}]", list(values))
            for index, values in enumerate(zip_longest(*lists, fillvalue=_ABSENT))
        ]
        for name, values in rows:
            self._room -= 1
            if self._room < 0:
                QTreeWidgetItem(parent, ["…"])
                return
            is_changed = values[0] != values[-1]
            item = QTreeWidgetItem(
                parent,
                [
                    f"{name} (changed)" if is_changed and not _has_parts(values) else name,
                    *map(_shown, values),
                ],
            )
            for column in range(len(values) + 1):
                if _has_parts(values) and column:
                    item.setForeground(column, QColor(style.colours().muted))
                elif is_changed and not _has_parts(values):
                    item.setForeground(column, QColor(style.colours().accent))
            self._add(item, values)


def _has_parts(values: list[Any]) -> bool:
    return any(isinstance(value, dict | list) for value in values)


def _declared(fields: list[dict[str, Any]], key: tuple[str, ...] = ()) -> dict[str, Any]:
    described: dict[str, Any] = {}
    for field in fields:
        if "fields" in field:
            described[field["name"] + " (periodic group)" * bool(field.get("multiple"))] = (
                _declared(field["fields"])
            )
            continue
        sizes = ", ".join(
            str(field[size]) for size in ("length", "precision", "scale") if size in field
        )
        notes = ", multiple" * bool(field.get("multiple")) + ", key" * (field["name"] in key)
        described[field["name"]] = f"{field.get('type')}{sizes and f' ({sizes})'}{notes}"
    return described
