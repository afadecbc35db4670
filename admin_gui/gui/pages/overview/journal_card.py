"""The journal's gauge: how full it is, how far back it reaches, and how long its room lasts."""

from __future__ import annotations

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from admin_gui.gui.pages.overview.cards import Card
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import text
from admin_gui.model.journal_use import JournalUse
from admin_gui.model.readings import duration

_DIAMETER = 104
_THICKNESS = 9
#: The gauge is open at the bottom. Qt counts degrees anticlockwise from three o'clock.
_START_DEGREES = 215
_SPAN_DEGREES = 250
_GAUGE_HEIGHT = 90
_LINE_COUNT = 4
_PALE_ALPHA = 110
#: From these shares of waiting events on, the gauge alarms.
_WARNING_SHARE = 0.8
_FULL_SHARE = 0.99
_YEAR = 365 * 24 * 3600
_EXPLANATION = (
    "The journal keeps each event until every target has it. The strong arc is what still waits. "
    "The pale arc is delivered, and gives way to new events. Click to change the size."
)


class JournalCard(Card):
    """Shows the journal's use. Only events that wait can fill it, so only they alarm."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.lines = ["No events yet"]
        self._use: JournalUse | None = None
        self._has_figures = True
        self._line_height = self.fontMetrics().height() + 2
        self.setAccessibleName("Journal")
        self.setFixedHeight(_GAUGE_HEIGHT + _LINE_COUNT * self._line_height + style.WIDE + 4)

    def show_use(self, use: JournalUse, *, is_running: bool) -> None:
        """Shows other figures."""
        self._use = use
        self._has_figures = True
        lines = [f"{text.size(use.kept)} of {text.size(use.limit)}"]
        if use.oldest_time is None:
            lines.append("No events yet")
        else:
            lines.append(f"Since {text.moment(use.oldest_time).removeprefix('on ')}")
        if use.waiting >= use.limit * _FULL_SHARE:
            lines.append("No room is left")
        elif is_running and use.seconds_left is not None:
            lines.append(_outlook(use.seconds_left))
        self._show_lines(lines, _EXPLANATION)

    def show_error(self, error: Exception) -> None:
        """Says that there are no figures, and in its tooltip why."""
        self._use = None
        self._has_figures = False
        self._show_lines(["It cannot be read"], str(error))

    def show_outage(self) -> None:
        """Keeps the figures that it has. Without any, it must not pass for empty."""
        if self._use is None:
            self._has_figures = False
            self._show_lines(["Not known"], _EXPLANATION)

    def _show_lines(self, lines: list[str], explanation: str) -> None:
        self.lines = lines
        self.setAccessibleDescription(". ".join(lines))
        self.setToolTip(text.tooltip("\n".join([*lines, "", explanation])))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the gauge above the words."""
        kept_share = 0.0
        waiting_share = 0.0
        if self._use:
            kept_share = min(1, self._use.kept / self._use.limit)
            waiting_share = min(1, self._use.waiting / self._use.limit)
        colour = _colour_of(waiting_share)
        delivered = style.colour(colour)
        delivered.setAlpha(_PALE_ALPHA)
        track = style.colour("strong_border")
        track.setAlpha(_PALE_ALPHA)
        with QPainter(self) as painter:
            self.paint_ground(painter, colour)
            self._paint_arc(painter, 1, track)
            self._paint_arc(painter, kept_share, delivered)
            self._paint_arc(painter, waiting_share, style.colour(colour))
            if self._has_figures:
                self._paint_share(painter, waiting_share)
            self._paint_centred(painter, 0, "Journal", "text")
            for number, line in enumerate(self.lines, 1):
                self._paint_centred(painter, number, line, "muted")

    def _gauge_area(self) -> QRectF:
        return QRectF((self.width() - _DIAMETER) / 2, style.LARGE, _DIAMETER, _DIAMETER)

    def _paint_arc(self, painter: QPainter, share: float, colour: QColor) -> None:
        if share:
            painter.setPen(QPen(colour, _THICKNESS, c=Qt.PenCapStyle.RoundCap))
            sixteenths = max(1, round(share * _SPAN_DEGREES * 16))
            painter.drawArc(self._gauge_area(), _START_DEGREES * 16, -sixteenths)

    def _paint_share(self, painter: QPainter, share: float) -> None:
        area = self._gauge_area()
        font = self.font()
        painter.setFont(font)
        painter.setPen(style.colour("muted"))
        painter.drawText(area.translated(0, 14), Qt.AlignmentFlag.AlignCenter, "waiting")
        font.setPointSizeF(font.pointSizeF() + 7)
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(style.colour("text"))
        painter.drawText(area.translated(0, -8), Qt.AlignmentFlag.AlignCenter, f"{share:.0%}")

    def _paint_centred(self, painter: QPainter, number: int, words: str, colour: str) -> None:
        font = self.font()
        if number == 0:
            font.setWeight(QFont.Weight.DemiBold)
        top = _GAUGE_HEIGHT + style.LARGE + number * self._line_height
        area = QRect(style.TIGHT, top, self.width() - style.SMALL, self._line_height)
        painter.setFont(font)
        painter.setPen(style.colour(colour))
        shown = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, shown)


def _colour_of(waiting_share: float) -> str:
    if waiting_share >= _FULL_SHARE:
        return "error"
    if waiting_share >= _WARNING_SHARE:
        return "warning"
    return "accent"


def _outlook(seconds: float) -> str:
    if seconds > _YEAR:
        return "Room for a year of lag"
    return f"Room for {duration(seconds)} of lag"
