"""The heading of a group, which opens and closes it."""

from __future__ import annotations

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets.text import no_mnemonic

#: A group's fields are indented to where its title starts.
INDENT = 20
_ICON = 16


class Heading(QAbstractButton):
    """Checked while the group is open."""

    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._title = title
        #: Whether a field in the group is at fault, which a closed group must not hide.
        self.holds_a_fault = False
        self.setText(no_mnemonic(title))
        self.setAccessibleName(title)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.setChecked(event.key() == Qt.Key.Key_Right)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.toggle()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, middle, font = style.colours(), self.height() // 2, self.font()
        font.setWeight(QFont.Weight.DemiBold)
        with QPainter(self) as painter:
            painter.setFont(font)
            metrics, left = painter.fontMetrics(), INDENT + style.TIGHT
            title = metrics.elidedText(
                self._title, Qt.TextElideMode.ElideRight, self.width() - 3 * INDENT
            )
            right = left + metrics.horizontalAdvance(title) + style.SMALL
            if self.hasFocus():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor(colours.accent))
                painter.drawRoundedRect(
                    QRect(0, 2, right, self.height() - 4).toRectF().translated(0.5, 0.5), 5, 5
                )
            chevron = "expanded" if self.isChecked() else "collapsed"
            icons.paint(painter, QRect(style.TIGHT, middle - _ICON // 2, _ICON, _ICON), chevron)
            painter.setPen(QColor(colours.text))
            painter.drawText(
                self.rect().adjusted(left, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, title
            )
            if self.holds_a_fault and not self.isChecked():
                icons.paint(
                    painter, QRect(right + 2, middle - _ICON // 2, _ICON, _ICON), "error", "error"
                )
                right += INDENT
            painter.fillRect(right + style.TIGHT, middle, self.width(), 1, QColor(colours.border))
