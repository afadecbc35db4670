"""Paints one figure of a trend, with its axis."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QLinearGradient, QPainter, QPen, QPolygonF

from admin_gui.gui.pages.overview import axes
from admin_gui.gui.theme import style
from admin_gui.model.readings import duration
from admin_gui.model.trends import Trend, TrendPoint

_FILL_ALPHAS = (90, 12)
_LEAST_BAR_WIDTH = 3
_AXIS_LABEL = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Measure(NamedTuple):
    """Describes one of the figures that are plotted."""

    title: str
    colour: str
    value_of: Callable[[TrendPoint], float]
    top_for: Callable[[float], float]
    label_of: Callable[[float], str]
    #: Its share of the chart's height.
    share: float
    has_bars: bool = False


RATE = Measure(
    "Events a second", "accent", attrgetter("rate"), axes.round_top, axes.short_number, 0.42
)
LAG = Measure("Lag", "warning", attrgetter("lag_seconds"), axes.round_duration_top, duration, 0.34)
FAILURES = Measure(
    "Failures", "error", attrgetter("failures"), axes.round_top, axes.short_number, 0.24, True
)
MEASURES = (RATE, LAG, FAILURES)


class Plot:
    """Places one measure of a trend in an area."""

    def __init__(self, measure: Measure, trend: Trend, area: QRectF) -> None:
        self.measure = measure
        self.area = area
        self._trend = trend
        self._top = measure.top_for(max(map(measure.value_of, trend.points), default=0))

    def x_of(self, time: float) -> float:
        """Returns where a moment lies, or the nearer edge for one outside the trend."""
        share = (time - self._trend.start) / (self._trend.end - self._trend.start)
        return self.area.left() + min(1, max(0, share)) * self.area.width()

    def place_of(self, point: TrendPoint) -> QPointF:
        """Returns where a point is drawn, in the middle of its step."""
        height = self.measure.value_of(point) / self._top * self.area.height()
        return QPointF(self.x_of(point.time + self._trend.step / 2), self.area.bottom() - height)

    def paint(self, painter: QPainter) -> None:
        """Paints the title, the axis and the values. Where the adapter was stopped stays grey."""
        stretches = list(_stretches(self._trend))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillRect(self.area, style.colour("window"))
        for stretch in stretches:
            painter.fillRect(self._area_of(stretch), style.colour("surface"))
        self._paint_axis(painter)
        if self.measure.has_bars:
            self._paint_bars(painter)
            return
        for stretch in stretches:
            self._paint_curve(painter, stretch)

    def _area_of(self, stretch: list[TrendPoint]) -> QRectF:
        area = QRectF(self.area)
        area.setLeft(self.x_of(stretch[0].time))
        area.setRight(self.x_of(stretch[-1].time + self._trend.step))
        return area

    def _paint_axis(self, painter: QPainter) -> None:
        area = self.area
        line_height = painter.fontMetrics().height()
        painter.setPen(style.colour("text"))
        painter.drawText(QPointF(area.left(), area.top() - 6), self.measure.title)
        shares = (0, 0.5, 1) if area.height() > 2.4 * line_height else (0, 1)
        for share in shares:
            y = round(area.bottom() - share * area.height())
            painter.setPen(style.colour("border" if share else "strong_border"))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            label = self.measure.label_of(share * self._top) if share else "0"
            label_area = QRectF(0, y - line_height / 2, area.left() - style.SMALL, line_height)
            painter.setPen(style.colour("muted"))
            painter.drawText(label_area, _AXIS_LABEL, label)

    def _paint_bars(self, painter: QPainter) -> None:
        step_share = self._trend.step / (self._trend.end - self._trend.start)
        width = max(_LEAST_BAR_WIDTH, step_share * self.area.width() - 1)
        for point in filter(self.measure.value_of, self._trend.points):
            tip = self.place_of(point)
            height = max(2, self.area.bottom() - tip.y())
            bar = QRectF(tip.x() - width / 2, self.area.bottom() - height, width, height)
            painter.fillRect(bar, style.colour(self.measure.colour))

    def _paint_curve(self, painter: QPainter, stretch: list[TrendPoint]) -> None:
        area = self._area_of(stretch)
        places = [self.place_of(point) for point in stretch]
        first = QPointF(area.left(), places[0].y())
        last = QPointF(area.right(), places[-1].y())
        curve = [first, *places, last]
        fill = QLinearGradient(area.topLeft(), area.bottomLeft())
        for position, alpha in enumerate(_FILL_ALPHAS):
            tint = style.colour(self.measure.colour)
            tint.setAlpha(alpha)
            fill.setColorAt(position, tint)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawPolygon(QPolygonF([area.bottomLeft(), *curve, area.bottomRight()]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        # Qt draws a wider line many times more slowly.
        painter.setPen(QPen(style.colour(self.measure.colour), 1))
        painter.drawPolyline(QPolygonF(curve))


def _stretches(trend: Trend) -> Iterator[list[TrendPoint]]:
    """Yields each run of points during which the adapter did not stop."""
    stretch: list[TrendPoint] = []
    for point in trend.points:
        if stretch and point.time - stretch[-1].time > trend.step:
            yield stretch
            stretch = []
        stretch.append(point)
    if stretch:
        yield stretch
