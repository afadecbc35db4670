"""The charts of rate, lag and failures over one time axis, with marks and a readout on hover."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from admin_gui.gui.pages.overview import axes, happenings
from admin_gui.gui.pages.overview.cards import RADIUS
from admin_gui.gui.pages.overview.plots import MEASURES, Plot
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels
from admin_gui.model.readings import duration
from admin_gui.model.trends import MarkKind, Trend, TrendMark, TrendPoint
from admin_gui.sdk.plurals import counted

_HEIGHT_IN_LINES = 18
_EMPTY_HEIGHT_IN_LINES = 6
_MARKS_HEIGHT = 24
#: The readout tells of the marks that are at most so many pixels away.
_MARK_REACH = 9
_MOST_MARKS_TOLD = 5
_FURTHEST_SHIFT = 3 * icons.SIZE
#: More marks than this get no line through the plots, which they would hide.
_MOST_GUIDES = 20
_READOUT_WIDTH = 440
_LEAST_DRAG = 6
_PIXELS_A_TICK = 90
_KEY_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_WRAPPED = Qt.TextFlag.TextWordWrap


class TrendChart(QWidget):
    """Paints a trend. The mouse, or the arrow keys, move a cursor along it."""

    #: The mouse was dragged over a span. The arguments are its start and its end.
    zoomed = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        labels.named(self, "Charts", mouseTracking=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.trend: Trend | None = None
        #: Stands in the middle while there are no points.
        self.message = ""
        self._cursor_time: float | None = None
        #: Where the mouse was pressed, while it is down.
        self._drag_start: float | None = None

    def show_trend(self, trend: Trend | None, message: str) -> None:
        """Shows another trend. The message is for one that has no points."""
        self.trend = trend
        self.message = message
        lines = _HEIGHT_IN_LINES if trend and trend.points else _EMPTY_HEIGHT_IN_LINES
        self.setFixedHeight(lines * self.fontMetrics().height())
        self.update()

    def readout(self) -> list[str]:
        """Returns the lines that tell of the moment at the cursor."""
        if self.trend is None or self._cursor_time is None:
            return []
        point = self._point_at_cursor(self.trend, self._cursor_time)
        if point is None:
            lines = [happenings.clock(self._cursor_time), "Not running"]
        else:
            lines = [happenings.clock(point.time), *_figures(point)]
        seconds_a_pixel = (self.trend.end - self.trend.start) / self._plot_area().width()
        reach = max(_MARK_REACH * seconds_a_pixel, self.trend.step)
        near = [mark for mark in self.trend.marks if abs(mark.time - self._cursor_time) <= reach]
        for mark in near[:_MOST_MARKS_TOLD]:
            lines.append(f"{happenings.clock(mark.time)}  {happenings.of_mark(mark).text[:200]}")
        if len(near) > _MOST_MARKS_TOLD:
            lines.append(f"and {len(near) - _MOST_MARKS_TOLD:,} more")
        return lines

    def caption(self) -> str:
        """Returns the words for the time before the first point, if there is room for them."""
        if self.trend is None or not self.trend.points:
            return ""
        first_time = self.trend.points[0].time
        words = f"Not running before {happenings.clock(first_time)}"
        room = self.x_of(first_time) - self._plot_area().left()
        if self.fontMetrics().horizontalAdvance(words) + 2 * style.WIDE > room:
            return ""
        return words

    def x_of(self, time: float) -> float:
        """Returns where a moment of the trend lies."""
        assert self.trend
        return self._plots(self.trend)[0].x_of(time)

    def move_cursor(self, time: float | None) -> None:
        """Puts the cursor on a moment, or with None takes it away."""
        self._cursor_time = time
        self.setAccessibleDescription(". ".join(self.readout()))
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Has the cursor follow the mouse."""
        if self.trend:
            self.move_cursor(self._time_at(self.trend, event.position().x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begins to mark a span."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag_start = event.position().x()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Reports the marked span, unless that was a mere click."""
        start = self._drag_start
        end = event.position().x()
        self._drag_start = None
        if self.trend and start is not None and abs(end - start) >= _LEAST_DRAG:
            self.zoomed.emit(*sorted(self._time_at(self.trend, x) for x in (start, end)))
        self.update()

    def _time_at(self, trend: Trend, x: float) -> float:
        area = self._plot_area()
        share = min(1, max(0, (x - area.left()) / area.width()))
        return trend.start + share * (trend.end - trend.start)

    def leaveEvent(self, event: QEvent) -> None:
        """Takes the cursor away."""
        self.move_cursor(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Puts the cursor on the latest point."""
        if self.trend and self.trend.points:
            self.move_cursor(self.trend.points[-1].time)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Takes the cursor away."""
        self.move_cursor(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Moves the cursor by one step with Left and Right."""
        if self.trend is None or event.key() not in _KEY_STEPS:
            super().keyPressEvent(event)
            return
        time = (self._cursor_time or self.trend.end) + _KEY_STEPS[event.key()] * self.trend.step
        self.move_cursor(min(self.trend.end, max(self.trend.start, time)))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the plots, the time axis, the marks and the cursor."""
        with QPainter(self) as painter:
            if self.trend is None or not self.trend.points:
                self._paint_message(painter)
                return
            plots = self._plots(self.trend)
            for plot in plots:
                plot.paint(painter)
            self._paint_caption(painter, self.trend, plots[0])
            self._paint_time_axis(painter, self.trend, plots[-1])
            self._paint_marks(painter, self.trend, plots)
            if self._cursor_time is not None:
                self._paint_cursor(painter, self.trend, plots, self._cursor_time)

    def _plot_area(self) -> QRectF:
        metrics = self.fontMetrics()
        left = metrics.horizontalAdvance("60 min") + style.MEDIUM
        bottom = metrics.height() + style.SMALL + _MARKS_HEIGHT
        return QRectF(self.rect()).adjusted(left, 0, -style.SMALL, -bottom)

    def _plots(self, trend: Trend) -> list[Plot]:
        whole = self._plot_area()
        title_height = self.fontMetrics().height() + style.MEDIUM
        top = whole.top()
        plots = []
        for measure in MEASURES:
            height = round(whole.height() * measure.share)
            area = QRectF(whole.left(), top + title_height, whole.width(), height - title_height)
            plots.append(Plot(measure, trend, area))
            top += height
        return plots

    def _paint_message(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(style.colour("window"))
        painter.drawRoundedRect(self.rect(), RADIUS, RADIUS)
        painter.setPen(style.colour("muted"))
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | _WRAPPED, self.message)

    def _paint_caption(self, painter: QPainter, trend: Trend, plot: Plot) -> None:
        area = QRectF(plot.area)
        area.setRight(plot.x_of(trend.points[0].time))
        area.setHeight(area.height() / 2)  # a line of the axis runs through the middle
        painter.setPen(style.colour("muted"))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.caption())

    def _paint_time_axis(self, painter: QPainter, trend: Trend, plot: Plot) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        bottom = plot.area.bottom()
        metrics = self.fontMetrics()
        most_ticks = max(2, int(plot.area.width() / _PIXELS_A_TICK))
        for tick in axes.time_ticks(trend.start, trend.end, most_ticks):
            x = plot.x_of(tick.time)
            painter.setPen(style.colour("strong_border"))
            painter.drawLine(QPointF(x, bottom), QPointF(x, bottom + style.TIGHT))
            width = metrics.horizontalAdvance(tick.label)
            left = min(x - width / 2, self.width() - width)
            painter.setPen(style.colour("muted"))
            painter.drawText(QPointF(left, bottom + 6 + metrics.ascent()), tick.label)

    def _paint_marks(self, painter: QPainter, trend: Trend, plots: list[Plot]) -> None:
        top = self.height() - icons.SIZE - 2
        spaced = list(_spaced_marks(trend.marks, plots[0]))
        last_place = self.width() - icons.SIZE / 2
        for number, (place, mark) in enumerate(spaced):
            icon, colour = happenings.MARK_LOOKS[mark.kind]
            middle = min(place, last_place - (len(spaced) - 1 - number) * icons.SIZE)
            icon_area = QRect(round(middle) - icons.SIZE // 2, top, icons.SIZE, icons.SIZE)
            icons.paint(painter, icon_area, icon, colour)
            if len(spaced) > _MOST_GUIDES:
                continue
            x = plots[0].x_of(mark.time)
            guide = style.colour(colour)
            guide.setAlpha(130)
            painter.setPen(QPen(guide, 1, Qt.PenStyle.DotLine))
            for plot in plots:
                painter.drawLine(QPointF(x, plot.area.top()), QPointF(x, plot.area.bottom()))

    def _paint_cursor(
        self, painter: QPainter, trend: Trend, plots: list[Plot], time: float
    ) -> None:
        point = self._point_at_cursor(trend, time)
        x = plots[0].place_of(point).x() if point else plots[0].x_of(time)
        if self._drag_start is not None:
            span = plots[0].area.united(plots[-1].area)
            span.setLeft(self._drag_start)
            span.setRight(x)
            tint = style.colour("accent")
            tint.setAlpha(40)
            painter.fillRect(span.normalized(), tint)
        painter.setPen(style.colour("muted"))
        painter.drawLine(QPointF(x, plots[0].area.top()), QPointF(x, plots[-1].area.bottom()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if point:
            painter.setPen(QPen(style.colour("surface"), 1.5))
            for plot in plots:
                painter.setBrush(style.colour(plot.measure.colour))
                painter.drawEllipse(plot.place_of(point), 4, 4)
        self._paint_readout(painter, round(x))

    def _paint_readout(self, painter: QPainter, x: int) -> None:
        """Paints the words beside the cursor, on the side that has more room."""
        words = "\n".join(self.readout())
        room = max(x, self.width() - x) - 2 * style.WIDE
        widest = QRect(0, 0, min(_READOUT_WIDTH, room), self.height())
        area = self.fontMetrics().boundingRect(widest, _WRAPPED, words)
        area.moveTop(style.MEDIUM)
        if x > self.width() / 2:
            area.moveRight(x - style.WIDE)
        else:
            area.moveLeft(x + style.WIDE)
        painter.setPen(style.colour("strong_border"))
        painter.setBrush(style.colour("raised"))
        painter.drawRoundedRect(QRectF(area).adjusted(-10.5, -7.5, 10.5, 7.5), RADIUS, RADIUS)
        moment, _, details = words.partition("\n")
        painter.setPen(style.colour("muted"))
        painter.drawText(area, _WRAPPED, moment)
        painter.setPen(style.colour("text"))
        painter.drawText(
            area.adjusted(0, self.fontMetrics().lineSpacing(), 0, 2), _WRAPPED, details
        )

    @staticmethod
    def _point_at_cursor(trend: Trend, time: float) -> TrendPoint | None:
        for point in trend.points:
            if point.time <= time < point.time + trend.step:
                return point
        return None


def _spaced_marks(marks: list[TrendMark], plot: Plot) -> Iterator[tuple[float, TrendMark]]:
    """Yields the marks that get an icon, each with the icon's place.

    Marks that lie close together stand side by side, one of each kind.
    """
    free_from = 0.0
    last_of_kind: dict[MarkKind, float] = {}
    for mark in marks:
        x = plot.x_of(mark.time)
        is_repeat = x < last_of_kind.get(mark.kind, 0) + icons.SIZE
        if is_repeat or free_from - x > _FURTHEST_SHIFT:
            continue
        place = max(x, free_from)
        last_of_kind[mark.kind] = place
        free_from = place + icons.SIZE
        yield place, mark


def _figures(point: TrendPoint) -> list[str]:
    rate = f"{point.rate:,.0f}" if point.rate >= 10 else f"{point.rate:.2g}"
    lines = [f"{rate} events a second, at most {point.peak_rate:,.0f}"]
    if point.lag_events or point.lag_seconds:
        lag = f"Lag {duration(point.lag_seconds)}, {counted(point.lag_events, 'event')}"
        if point.furthest_behind:
            lag += f" ({point.furthest_behind})"
        lines.append(lag)
    else:
        lines.append("No lag")
    if point.failures:
        lines.append(counted(point.failures, "failure"))
    return lines
