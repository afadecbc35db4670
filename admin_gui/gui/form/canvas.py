"""The sheet that scrolls: it paints the rows' words and keeps their widgets in place."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from admin_gui.gui.form.arrangement import Arrangement
from admin_gui.gui.form.lettering import Lettering
from admin_gui.gui.form.rows import FieldRow, GroupRow, Row, settle_groups
from admin_gui.gui.theme import style
from admin_gui.gui.widgets.text import tooltip


class Canvas(QWidget):
    painted = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.lettering = Lettering(self.font())
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        # Qt orders the Tab key only from a widget that takes the focus.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def arrange(self, width: int) -> int:
        """Lay the rows out for a width, and return their height."""
        settle_groups(self.rows)
        height = Arrangement(self.rows, self.lettering, width).apply()
        for row in self.rows:
            self.place(row)
        self.update()
        return height

    def place(self, row: Row) -> None:
        if isinstance(row, GroupRow) and row.heading:
            row.heading.holds_a_fault = row.holds_a_fault
        widgets = row.widgets()
        if not widgets or row.placed == (row.rect, row.is_shown):
            return
        row.placed = row.rect, row.is_shown
        reset = None
        if isinstance(row, FieldRow) and row.field:
            row.field.place(row.rect)
            if reset := row.reset:
                reset.setGeometry(row.reset_rect)
                reset.setVisible(row.is_shown and row.can_reset)
        else:
            widgets[0].setGeometry(row.rect)
        for widget in widgets:
            if widget is not reset:
                widget.setVisible(row.is_shown)

    def between(self, top: int, bottom: int) -> Iterator[Row]:
        """The rows that are shown between two heights."""
        for number in range(
            bisect_right(self.rows, top, key=lambda row: row.bottom), len(self.rows)
        ):
            row = self.rows[number]
            if row.top > bottom:
                return
            if row.is_shown:
                yield row

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(style.colours().surface))
            for row in self.between(event.rect().top(), event.rect().bottom()):
                if isinstance(row, FieldRow):
                    self.lettering.paint(painter, row)
        self.painted.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        row = self._labelled(event.position().toPoint())
        if row and row.field and event.button() == Qt.MouseButton.LeftButton:
            row.field.activate()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            row = self._labelled(event.pos())
            text = (
                ""
                if not row
                else row.label
                if row.key.startswith("@")
                else f"{row.label}\nKey: {row.key}"
            )
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def _labelled(self, point: QPoint) -> FieldRow | None:
        for row in self.between(point.y(), point.y()):
            if isinstance(row, FieldRow) and row.label_rect.contains(point):
                return row if point.x() <= row.label_rect.left() + row.label_width else None
        return None
