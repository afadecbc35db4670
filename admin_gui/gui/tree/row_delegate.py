"""Paints a row of the tree: its icon, its name, a dot while it is unsaved, and its badge."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter
from PySide6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree.tree_rows import Row

_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Badge(NamedTuple):
    """What stands at the right of a row."""

    word: str = ""
    icon: str = ""
    colour: str = "muted"
    unsaved: bool = False
    dimmed: bool = False


class Item(QTreeWidgetItem):
    row: Row


class RowPainter(QStyledItemDelegate):
    def __init__(self, tree: QTreeWidget, badge: Callable[[Node], Badge]) -> None:
        super().__init__(tree)
        self._tree, self._badge = tree, badge

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        item = self._tree.itemFromIndex(index)
        assert isinstance(item, Item)
        row, colours, badge = item.row, style.colours(), self._badge(item.row.node)
        area, font = option.rect.adjusted(2, 0, -style.SMALL, 0), QFont(option.font)
        top, dot = area.top() + (area.height() - 16) // 2, 16 * badge.unsaved
        painter.save()
        if item.isSelected():
            painter.fillRect(option.rect, QColor(colours.selected))
        if row.icon:
            mode = QIcon.Mode.Disabled if badge.dimmed else QIcon.Mode.Normal
            row.icon.paint(painter, QRect(area.left(), top, 16, 16), mode=mode)
            area.setLeft(area.left() + 22)
        if badge.icon:
            icons.paint(
                painter, QRect(area.right() - 14, top + 1, 14, 14), badge.icon, badge.colour
            )
            area.setRight(area.right() - 18)
        font.setWeight(
            QFont.Weight.DemiBold if row.node.kind == NodeKind.ENVIRONMENT else QFont.Weight.Normal
        )
        painter.setFont(font)
        metrics, word = painter.fontMetrics(), option.fontMetrics.horizontalAdvance(badge.word)
        has_room = metrics.horizontalAdvance(row.text) + dot + style.SMALL + word < area.width()
        if word and (has_room or word < area.width() // 3):
            painter.setFont(option.font)
            painter.setPen(QColor(getattr(colours, badge.colour)))
            painter.drawText(area, _MIDDLE | Qt.AlignmentFlag.AlignRight, badge.word)
            area.setRight(area.right() - word - style.TIGHT)
            painter.setFont(font)
        shown = metrics.elidedText(row.text, Qt.TextElideMode.ElideRight, area.width() - dot)
        is_unused = row.node.kind == NodeKind.NOTE or (
            row.node.kind == NodeKind.TYPE and not row.children
        )
        painter.setPen(QColor(colours.muted if badge.dimmed or is_unused else colours.text))
        painter.drawText(area, _MIDDLE, shown)
        if dot:
            icons.paint(
                painter,
                QRect(area.left() + metrics.horizontalAdvance(shown), top, 16, 16),
                "dot",
                "accent",
            )
        painter.restore()
