"""Leads the keyboard to the right widget, and shows where it is."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QMargins, QObject, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QAbstractItemView, QApplication, QWidget

from admin_gui.gui.theme import style

_RING_WIDTH = QMargins(1, 1, 1, 1)


def pass_on(container: QWidget, child: QWidget) -> None:
    """Has a container give the keyboard to a child whenever it is given it.

    With Qt's focus proxy, Tab would jump to that child and skip all that lies before it.
    """
    container.installEventFilter(_FocusRelay(container, child))


class _FocusRelay(QObject):
    def __init__(self, container: QWidget, child: QWidget) -> None:
        super().__init__(container)
        self._child = child

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._child.setFocus()
        return False


def ring_focused_list(_: QWidget | None, focused: QWidget | None) -> None:
    """Draws a line around a list, tree or table that the user has reached with the keyboard."""
    if not isinstance(focused, QAbstractItemView):
        return
    uses_keyboard = focused.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    is_clicked = QApplication.mouseButtons() != Qt.MouseButton.NoButton
    if uses_keyboard and not is_clicked:
        FocusRing(focused).show()


class FocusRing(QWidget):
    """Lies on the edge of a widget, until that loses the focus."""

    def __init__(self, focused: QWidget) -> None:
        super().__init__(focused)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._focused = focused
        self._fit()
        focused.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Follows the widget's size, and goes with its focus."""
        if event.type() == QEvent.Type.Resize:
            self._fit()
        elif event.type() == QEvent.Type.FocusOut:
            watched.removeEventFilter(self)
            self.hide()
            self.deleteLater()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        """Fills what its mask leaves, which is the line."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), style.colour("accent"))

    def _fit(self) -> None:
        area = self._focused.rect()
        self.setGeometry(area)
        self.setMask(QRegion(area) - QRegion(area.marginsRemoved(_RING_WIDTH)))
