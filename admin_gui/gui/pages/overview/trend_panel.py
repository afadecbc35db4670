"""The Overview's charts, with the choice of what and when, and the story that they tell."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QButtonGroup, QToolButton, QWidget

from admin_gui.gui.app.background import Background, LatestJob, unless_unreachable
from admin_gui.gui.pages.overview.happenings import Happening, clock, happenings, worst_past_lag
from admin_gui.gui.pages.overview.short_table import ShortTable
from admin_gui.gui.pages.overview.trend_chart import TrendChart
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec
from admin_gui.model.hosts import HostPath
from admin_gui.model.status import Status
from admin_gui.model.trends import KEPT_SECONDS, SAMPLE_SECONDS, Trend
from admin_gui.service import Host

_HOUR = 3600
#: From each range's button to its seconds.
RANGES = {
    "10 min": 600,
    "1 h": _HOUR,
    "6 h": 6 * _HOUR,
    "24 h": 24 * _HOUR,
    "7 d": 7 * 24 * _HOUR,
    "30 d": KEPT_SECONDS,
}
#: An operator's morning begins with the night before.
_FIRST_RANGE = RANGES["24 h"]
_SHORTEST_RANGE = RANGES["10 min"]
_LONGEST_PAUSE_SECONDS = 60
_ALL = "All sources and targets"
_ADVICE = "While the adapter runs, it records rate, lag and failures, and keeps them for 30 days."
_NOTHING_RECORDED = f"Nothing is recorded in this range.\n{_ADVICE}"
_JUST_STARTED = (
    "The charts begin in a few seconds.\n"
    f"The adapter records rate, lag and failures every {SAMPLE_SECONDS} seconds."
)
_COLUMNS = [ColumnSpec("When"), ColumnSpec("What happened")]


class TrendPanel(QWidget):
    """Reads the chosen trend while it is on show, as often as that can change."""

    #: The last day of the whole environment was read. The argument is its `worst_past_lag`.
    day_read = Signal(object)

    def __init__(self, background: Background, folder: HostPath) -> None:
        super().__init__()
        self._folder = folder
        self._job = LatestJob(background)
        self._names: Sequence[str] = ()
        self._status: Status | None = None
        self._seconds: float = _FIRST_RANGE
        #: The end of a span that was zoomed into. None stands for now.
        self._end: float | None = None
        #: Until the operator chooses one, the range is the shortest that holds the last day's run.
        self._is_range_chosen = False
        #: The adapter's time, as of the last trend that reached to the present.
        self._now = 0.0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.read)
        self.subject = inputs.choice("Charts of", 6)
        self.subject.addItem(_ALL, "")
        self.subject.activated.connect(self.read)
        self._range_buttons = QButtonGroup(self)
        self._range_buttons.idClicked.connect(self._choose_range)
        ranges = layouts.row(*map(self._range_button, RANGES), gap=0)
        self.chart = TrendChart()
        self.chart.show_trend(None, _ADVICE)
        self.chart.zoomed.connect(self._zoom)
        self.story: ShortTable[Happening] = ShortTable("What happened", _COLUMNS, _cells)
        self.story.current_changed.connect(self._point_at_happening)
        self.story.activated.connect(self.zoom_to)
        title = labels.label("Trends", "heading")
        choices = layouts.row(title, self.subject, layouts.STRETCH, ranges, gap=style.MEDIUM)
        self.setLayout(layouts.column(choices, self.chart, self.story))

    def _range_button(self, title: str) -> QToolButton:
        button = labels.named(QToolButton(), f"The last {title}", text=title, checkable=True)
        self._range_buttons.addButton(button, RANGES[title])
        return button

    def offer(self, names: Sequence[str]) -> None:
        """Names the sources and targets that can be chosen."""
        if names == self._names:
            return
        self._names = names
        chosen = self.subject.currentData()
        self.subject.clear()
        self.subject.addItem(_ALL, "")
        for name in names:
            self.subject.addItem(name, name)
        self.subject.setCurrentIndex(max(0, self.subject.findData(chosen)))
        if self.subject.currentData() != chosen:
            self.read()

    def zoom_to(self, happening: Happening) -> None:
        """Shows the time around a happening."""
        self._zoom(happening.time - _HOUR / 2, happening.time + happening.seconds + _HOUR / 2)

    def hideEvent(self, event: QHideEvent) -> None:
        """Stops reading."""
        self._timer.stop()

    def read(self) -> None:
        """Reads the chosen trend anew."""
        if not self.isVisible():
            return
        name = self.subject.currentData()
        if self._is_range_chosen:
            work = partial(_read, self._folder, name, self._seconds, self._end)
        else:
            work = partial(_read_fitting_range, self._folder, name)
        failed = unless_unreachable(self._show_error)
        self._job.run(lambda cancel: work(), partial(self._show, name), failed)

    def follow(self, status: Status) -> None:
        """Begins to read, or reads again once the adapter has recorded what has just happened."""
        self._status = status
        if not self._timer.isActive():
            self.read()
        elif self._timer.remainingTime() > SAMPLE_SECONDS * 1000:
            self._read_after(SAMPLE_SECONDS)

    def _show(self, name: str, trend: Trend) -> None:
        self.chart.show_trend(trend, self._why_empty(name))
        self.story.show_rows(happenings(trend, name))
        if self._end is None:
            self._now = trend.end
        if not self._is_range_chosen and not name:
            self.day_read.emit(worst_past_lag(trend))
        if not self._is_range_chosen:
            length = trend.end - trend.start
            nearest = min(RANGES.values(), key=lambda seconds: abs(seconds - length))
            self._range_buttons.button(nearest).setChecked(True)
        self._read_after(min(max(trend.step, SAMPLE_SECONDS), _LONGEST_PAUSE_SECONDS))

    def _why_empty(self, name: str) -> str:
        """Returns the words for a trend without points."""
        status = self._status
        reaches_the_present = self._end is None
        if status is None or not status.is_running or not reaches_the_present:
            return _NOTHING_RECORDED
        if name and not status.is_live(name):
            return _NOTHING_RECORDED
        return _JUST_STARTED

    def _show_error(self, error: Exception) -> None:
        self.chart.show_trend(None, f"The trends cannot be read. {error}")
        self.story.show_rows([])
        self._read_after(_LONGEST_PAUSE_SECONDS)

    def _read_after(self, seconds: int) -> None:
        if self.isVisible():
            self._timer.start(seconds * 1000)

    def _choose_range(self, seconds: float, end: float | None = None) -> None:
        self._is_range_chosen = True
        self._seconds = seconds
        self._end = end
        self.read()

    def _zoom(self, start: float, end: float) -> None:
        # An exclusive group would keep one of its buttons down.
        self._range_buttons.setExclusive(False)
        for button in self._range_buttons.buttons():
            button.setChecked(False)
        self._range_buttons.setExclusive(True)
        seconds = min(max(end - start, _SHORTEST_RANGE), KEPT_SECONDS)
        end = (start + end + seconds) / 2
        if end < self._now:
            self._choose_range(seconds, end)
        else:
            # The future would look like a time in which the adapter did not run.
            self._choose_range(seconds)

    def _point_at_happening(self) -> None:
        if self.story.current:
            self.chart.move_cursor(self.story.current.time)


def _read(folder: HostPath, name: str, seconds: float, end: float | None = None) -> Trend:
    return Host().environment(folder).trends.read(name, seconds, end)


def _read_fitting_range(folder: HostPath, name: str) -> Trend:
    """Reads the last day, or a shorter range if the adapter has only run within that."""
    day = _read(folder, name, _FIRST_RANGE)
    times = [each.time for each in day.marks[:1]]
    times += [each.time + day.step for each in day.points[:1]]
    age = day.end - min(times, default=day.end)
    for seconds in RANGES.values():
        if age <= seconds < _FIRST_RANGE:
            return _read(folder, name, seconds)
    return day


def _cells(happening: Happening) -> list[Cell | str]:
    icon = icons.icon(happening.icon, happening.colour)
    return [Cell(clock(happening.time), colour="muted"), Cell(happening.text, icon)]
