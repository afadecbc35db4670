"""Paints a row of the tree: its icon, its name, a dot while it is unsaved, and its badge."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QIcon, QPainter
from PySide6.QtWidgets import QAbstractItemView, QStyledItemDelegate, QStyleOptionViewItem

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree.tree_model import Index
from admin_gui.gui.tree.tree_rows import TreeRow

_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_BADGE_ICON_SIZE = 14


class Badge(NamedTuple):
    """Holds what stands at the right of a row, and how its name is marked."""

    word: str = ""
    icon: str = ""
    colour: str = "muted"
    unsaved: bool = False
    dimmed: bool = False


class RowDelegate(QStyledItemDelegate):
    """Asks for a row's badge as it paints, so only the rows in sight cost anything."""

    def __init__(
        self,
        view: QAbstractItemView,
        row_at: Callable[[Index], TreeRow | None],
        badge_of: Callable[[Node], Badge],
    ) -> None:
        super().__init__(view)
        self._selection = view.selectionModel()
        self._row_at = row_at
        self._badge_of = badge_of

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Paints from both ends inwards. Each step takes its room from `area`."""
        row = self._row_at(index)
        if row is None:
            return
        badge = self._badge_of(row.node)
        area = option.rect.adjusted(2, 0, -style.SMALL, 0)
        name_font = QFont(option.font)
        if row.node.kind == NodeKind.ENVIRONMENT:
            name_font.setWeight(QFont.Weight.DemiBold)
        name_width = QFontMetrics(name_font).horizontalAdvance(row.text) + _dot_width(badge)

        painter.save()
        # Not by `option.state`, for which PySide would build all of QStyle as the window starts.
        if self._selection.isSelected(index):
            painter.fillRect(option.rect, style.colour("selected"))
        _paint_icons(painter, area, row, badge)
        painter.setFont(option.font)
        _paint_word(painter, area, badge, name_width)
        painter.setFont(name_font)
        _paint_name(painter, area, row, badge)
        painter.setFont(option.font)
        _paint_aside(painter, area.adjusted(name_width + style.SMALL, 0, 0, 0), row.aside)
        painter.restore()


def _square(area: QRect, left: int, side: int) -> QRect:
    return QRect(left, area.top() + (area.height() - side) // 2, side, side)


def _dot_width(badge: Badge) -> int:
    return icons.SIZE if badge.unsaved else 0


def _paint_icons(painter: QPainter, area: QRect, row: TreeRow, badge: Badge) -> None:
    mode = QIcon.Mode.Disabled if badge.dimmed else QIcon.Mode.Normal
    row.icon.paint(painter, _square(area, area.left(), icons.SIZE), mode=mode)
    area.setLeft(area.left() + icons.SIZE + 6)
    if badge.icon:
        left = area.right() - _BADGE_ICON_SIZE
        icons.paint(painter, _square(area, left, _BADGE_ICON_SIZE), badge.icon, badge.colour)
        area.setRight(left - style.TIGHT)


def _paint_word(painter: QPainter, area: QRect, badge: Badge, name_width: int) -> None:
    """Leaves the word out where it would cut the name short by much."""
    width = painter.fontMetrics().horizontalAdvance(badge.word)
    both_fit = name_width + style.SMALL + width < area.width()
    is_small = width < area.width() // 3
    if badge.word and (both_fit or is_small):
        painter.setPen(style.colour(badge.colour))
        painter.drawText(area, _MIDDLE | Qt.AlignmentFlag.AlignRight, badge.word)
        area.setRight(area.right() - width - style.TIGHT)


def _paint_aside(painter: QPainter, area: QRect, aside: str) -> None:
    if aside and area.width() > 0:
        shown = painter.fontMetrics().elidedText(aside, Qt.TextElideMode.ElideRight, area.width())
        painter.setPen(style.colour("muted"))
        painter.drawText(area, _MIDDLE, shown)


def _paint_name(painter: QPainter, area: QRect, row: TreeRow, badge: Badge) -> None:
    metrics = painter.fontMetrics()
    room = area.width() - _dot_width(badge)
    shown = metrics.elidedText(row.text, Qt.TextElideMode.ElideRight, room)
    is_unused_type = row.node.kind == NodeKind.TYPE and not row.child_count
    is_aside = row.node.kind in (NodeKind.NOTE, NodeKind.OTHER_TYPES)
    is_muted = badge.dimmed or is_unused_type or is_aside
    painter.setPen(style.colour("muted" if is_muted else "text"))
    painter.drawText(area, _MIDDLE, shown)
    if badge.unsaved:
        left = area.left() + metrics.horizontalAdvance(shown)
        icons.paint(painter, _square(area, left, icons.SIZE), "dot", "accent")
