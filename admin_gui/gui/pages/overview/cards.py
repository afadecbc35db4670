"""The cards of the flow picture: buttons that paint how a source or target stands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFont, QIcon, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QWidget

from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree.row_delegate import Badge
from admin_gui.gui.views.rate_chart import paint_rates
from admin_gui.gui.widgets import inputs, text

RADIUS = 8
_ICON_SIZE = 24
_RATES_WIDTH = 60
#: In a narrower card, the state is only an icon.
_WIDTH_FOR_WORDS = 200
#: By the colour of a state, the ground of its card.
_TINTS = {"error": "error_tint", "warning": "warning_tint"}


class Card(QAbstractButton):
    """Is a rounded panel that a click, Enter or Space presses."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Takes Enter as a click."""
        if inputs.is_enter(event):
            self.click()
        else:
            super().keyPressEvent(event)

    def paint_ground(self, painter: QPainter, colour: str) -> None:
        """Paints the panel, which is tinted if the colour alarms."""
        pen = QPen(style.colour(colour if colour in _TINTS else "border"))
        if self.hasFocus():
            pen = QPen(style.colour("accent"), 2)
        elif self.underMouse():
            pen = QPen(style.colour("accent"))
        inset = pen.widthF() / 2
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen)
        painter.setBrush(style.colour(_TINTS.get(colour, "raised")))
        outline = QRectF(self.rect()).adjusted(inset, inset, -inset, -inset)
        painter.drawRoundedRect(outline, RADIUS, RADIUS)

    def paint_line(
        self, painter: QPainter, area: QRect, words: str, colour: str, *, bold: bool = False
    ) -> None:
        """Paints as much of a line as fits."""
        font = self.font()
        if bold:
            font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(style.colour(colour))
        shown = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, shown)


class CardFace(NamedTuple):
    """Holds all that an `EntryCard` shows."""

    title: str
    icon: QIcon
    figures: str
    badge: Badge = Badge()
    #: The colour of the figures.
    colour: str = "muted"
    rates: Sequence[int] = ()
    remark: str = ""


class EntryCard(Card):
    """Shows a source or target, or stands for those that have no card."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.face = CardFace("", QIcon(), "")
        self.setFixedHeight(2 * self.fontMetrics().height() + style.LARGE)

    def show_face(self, face: CardFace) -> None:
        """Shows something else, and paints only if it differs."""
        if face == self.face:
            return
        self.face = face
        lines = [face.title, face.badge.word, face.figures, text.shortened(face.remark, 600)]
        self.setAccessibleName(face.title)
        self.setAccessibleDescription(". ".join(filter(None, lines[1:])))
        self.setToolTip(text.tooltip("\n".join(filter(None, lines))))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the icon, the name beside the state, and the figures beside the last minute."""
        face = self.face
        line_height = self.fontMetrics().height()
        icon_area = QRect(10, (self.height() - _ICON_SIZE) // 2, _ICON_SIZE, _ICON_SIZE)
        left = icon_area.right() + 10
        upper = QRect(left, style.SMALL - 1, self.width() - left - 10, line_height)
        lower = upper.translated(0, line_height + 2)
        with QPainter(self) as painter:
            self.paint_ground(painter, face.badge.colour)
            if face.badge.dimmed:
                painter.setOpacity(0.6)
            face.icon.paint(painter, icon_area)
            upper.setRight(self._paint_badge(painter, upper))
            self.paint_line(painter, upper, face.title, "text", bold=True)
            spare_width = lower.width() - self.fontMetrics().horizontalAdvance(face.figures)
            if any(face.rates) and spare_width > _RATES_WIDTH + style.SMALL:
                rates_area = QRectF(lower).adjusted(lower.width() - _RATES_WIDTH, 2, 0, -1)
                paint_rates(painter, face.rates, rates_area)
            self.paint_line(painter, lower, face.figures, face.colour)

    def _paint_badge(self, painter: QPainter, line: QRect) -> int:
        """Paints the state at the end of a line, and returns where the name must end."""
        badge = self.face.badge
        if not badge.icon:
            return line.right()
        top = line.center().y() - icons.SIZE // 2 + 1
        icon_area = QRect(line.right() - icons.SIZE + 1, top, icons.SIZE, icons.SIZE)
        icons.paint(painter, icon_area, badge.icon, badge.colour)
        if self.width() < _WIDTH_FOR_WORDS:
            return icon_area.left() - style.TIGHT
        width = self.fontMetrics().horizontalAdvance(badge.word) + 2
        area = QRect(icon_area.left() - style.TIGHT - width, line.top(), width, line.height())
        self.paint_line(painter, area, badge.word, badge.colour)
        return area.left() - style.SMALL
