"""The heading of a group, which opens and closes it."""

from __future__ import annotations

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from admin_gui.gui.form.columns import INDENT, Columns, left_margin
from admin_gui.gui.form.field import line_height
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs
from admin_gui.gui.widgets.text import no_mnemonic

_ICON_SIZE = 16
_CORNER_RADIUS = 5


class GroupHeading(QAbstractButton):
    """Shows a group's title, and is checked while the group is open."""

    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._title = title
        self._holds_a_fault = False
        self.setText(no_mnemonic(title))
        self.setAccessibleName(title)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(line_height(self.fontMetrics()) + style.TIGHT)

    def tab_stops(self) -> list[QWidget]:
        """Returns the widgets that Tab visits."""
        return [self]

    def fit(self, columns: Columns, depth: int) -> None:
        """Lines up with the other rows."""
        left = left_margin(depth) - style.TIGHT
        self.setContentsMargins(left, 0, columns.form_width - columns.fields_right, style.TIGHT)

    def show_fault(self, holds_a_fault: bool) -> None:
        """Says whether a field in the group is at fault, which a closed group must not hide."""
        if holds_a_fault != self._holds_a_fault:
            self._holds_a_fault = holds_a_fault
            self.setAccessibleDescription("Holds an error." if holds_a_fault else "")
            self.update()

    def hitButton(self, position: QPoint) -> bool:
        """Leaves out the margins."""
        return self.contentsRect().contains(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Closes with Left, opens with Right, and does either with Enter."""
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.setChecked(event.key() == Qt.Key.Key_Right)
        elif inputs.is_enter(event):
            self.toggle()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draws an arrow, the title, any fault, and a line to the right edge."""
        colours = style.colours()
        rect = self.contentsRect()
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        with QPainter(self) as painter:
            arrow = "expanded" if self.isChecked() else "collapsed"
            icons.paint(painter, self._icon_rect(rect.left() + style.TIGHT), arrow)

            painter.setFont(font)
            painter.setPen(QColor(colours.text))
            metrics = painter.fontMetrics()
            room = rect.width() - 3 * INDENT
            title = metrics.elidedText(self._title, Qt.TextElideMode.ElideRight, room)
            title_rect = rect.adjusted(INDENT + style.TIGHT, 0, 0, 0)
            painter.drawText(title_rect, Qt.AlignmentFlag.AlignVCenter, title)
            end = title_rect.left() + metrics.horizontalAdvance(title) + style.SMALL

            if self.hasFocus():
                self._paint_focus_ring(painter, end)
            if self._holds_a_fault and not self.isChecked():
                icons.paint(painter, self._icon_rect(end + 2), "error", "error")
                end += INDENT
            end += style.TIGHT
            painter.fillRect(end, rect.center().y(), rect.right() - end, 1, QColor(colours.border))

    def _icon_rect(self, left: int) -> QRect:
        top = (self.contentsRect().height() - _ICON_SIZE) // 2
        return QRect(left, top, _ICON_SIZE, _ICON_SIZE)

    def _paint_focus_ring(self, painter: QPainter, right: int) -> None:
        ring = QRectF(self.contentsRect()).adjusted(0.5, 2.5, 0, -1.5)
        ring.setRight(right + 0.5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(style.colours().accent))
        painter.drawRoundedRect(ring, _CORNER_RADIUS, _CORNER_RADIUS)
