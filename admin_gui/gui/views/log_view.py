"""The Log view: some thousand lines that slide over sqlrep.log, and follow its end."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.gui.app.contact_words import zone_text
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.views.log_text import LogText
from admin_gui.gui.widgets import focus, inputs, labels, layouts
from admin_gui.model.connection import Unreachable
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.model.log import ADAPTER, LogFilter, LogLevel, LogLine, LogPlace, LogStretch
from admin_gui.service import Host, Request

if TYPE_CHECKING:
    from admin_gui.service.calls.observing import ObservingCalls

#: So many lines are read at a time.
STEP = 400
_LEVELS = {LogLevel.DEBUG: "All levels", LogLevel.WARNING: "Warnings", LogLevel.ERROR: "Errors"}
_ALL_LINES = LogFilter()
#: After so many full steps in a row, following jumps to the end instead of showing each line.
_MOST_STEPS_BEHIND = 25
#: Between two readings, so that a busy log leaves the window time for other things.
_PAUSE_MS = 30
_TYPING_MS = 200
_PATIENCE_MS = 300
#: From this width on, in digits, the buttons show their text.
_WIDE = 105
_LINES_ABOVE_MARK = 3


class LogView(QWidget):
    """Shows the selected environment's log. At its end, a call waits for more."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._folder: HostPath | None = None
        #: What the lines on show were chosen by.
        self._filter = _ALL_LINES
        #: The ends of what is shown, and the log's files when the later end was read.
        self._shown = LogStretch()
        self._has_earlier = False
        self._has_later = False
        #: Whether the view stays at the end. Scrolling changes that, but a new size does not.
        self._is_following = True
        #: Whether the text is being changed, so that a move of the scroll bar is not the user's.
        self._is_changing = False
        self._steps_behind = 0
        #: The environment whose lines are on show.
        self._shown_folder: HostPath | None = None
        self._reading = LatestJob(workspace.background)
        #: The call that waits at the end of the log. Any other reading takes its place.
        #: It ends as the view is hidden, so the workspace must not wait for it before that.
        self._waiting = LatestJob(Background(self))
        self._typing = self._timer(_TYPING_MS, self.show_end)
        self._pause = self._timer(_PAUSE_MS, self._read_on)
        self._patience = self._timer(_PATIENCE_MS, lambda: self.state.set("Searching…"))
        self._lay_out()
        self._connect()

    def _timer(self, milliseconds: int, call: Callable[[], object]) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(call)
        return timer

    def _lay_out(self) -> None:
        self.search = inputs.search_box("Search the log")
        self.search.setMinimumWidth(90)
        self.level = inputs.choice("Level")
        for level, title in _LEVELS.items():
            self.level.addItem(title, level.value)
        self.name = inputs.choice("Source or target")
        self.state = labels.ElidedLabel("muted")
        self.state.give_way()
        self._buttons = (
            inputs.tool_button("Previous Start", "up", lambda: self.jump(backwards=True)),
            inputs.tool_button("Next Start", "down", lambda: self.jump(backwards=False)),
            inputs.tool_button("Follow", "start", self.show_end),
        )
        for button in self._buttons:
            button.setMinimumWidth(30)
            button.setToolTip(button.text())
        self.box = inputs.text_view("Log", role="page")
        self._text = LogText(self.box)
        self._scroll_bar = self.box.verticalScrollBar()
        tools = (self.search, self.level, self.name, self.state, *self._buttons)
        bar = layouts.bar(*tools, grow=self.state)
        self.setLayout(layouts.column(bar, self.box, gap=0, grow=self.box))
        focus.pass_on(self, self.box)

    def _connect(self) -> None:
        self.box.viewport().installEventFilter(self)
        inputs.on_key(self.box, "Return", self.show_in_context)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.level.activated.connect(self.show_end)
        self.name.activated.connect(self.show_end)
        self._scroll_bar.valueChanged.connect(self._scrolled)
        self._scroll_bar.sliderReleased.connect(self._pause.start)
        self._scroll_bar.rangeChanged.connect(self._stay_at_end, Qt.ConnectionType.QueuedConnection)
        self._workspace.selection_changed.connect(self._follow_selection)
        self._workspace.changed.connect(self._follow_selection)
        self._workspace.contacts_changed.connect(self._go_on_after_outage)

    @property
    def lines(self) -> list[LogLine]:
        """The lines on show."""
        return self._text.lines

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up with the selection and with the log."""
        self._follow_selection()
        self._pause.start()

    def hideEvent(self, event: QHideEvent) -> None:
        """Ends the call that waits."""
        self._waiting.cancel()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Leaves out the buttons' text where there is no room for it."""
        button_style = Qt.ToolButtonStyle.ToolButtonIconOnly
        if self.width() > self.fontMetrics().horizontalAdvance("0") * _WIDE:
            button_style = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        for button in self._buttons:
            button.setToolButtonStyle(button_style)

    def changeEvent(self, event: QEvent) -> None:
        """Colours the lines anew for another theme."""
        if event.type() == QEvent.Type.PaletteChange and self._folder:
            self.show_end()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Shows a line in its context when it is double-clicked among filtered ones."""
        if event.type() == QEvent.Type.MouseButtonDblClick and self._filter != _ALL_LINES:
            self.show_in_context()
            return True
        return False

    def _follow_selection(self) -> None:
        environment = self._workspace.current
        if environment is None or not self.isVisible():
            return
        names = ["", ADAPTER]
        if environment.view:
            names += [entry.name for entry in environment.view.entries()]
        self._offer_names(names)
        if environment.folder != self._folder or self.name.currentData() != self._filter.name:
            self._folder = environment.folder
            self.show_end()

    def _go_on_after_outage(self) -> None:
        if self._workspace.outage(self._folder):
            return
        if self._shown_folder == self._folder:
            self._pause.start()
        else:
            self.show_end()

    def _offer_names(self, names: list[str]) -> None:
        if names == [self.name.itemData(row) for row in range(self.name.count())]:
            return
        chosen = self.name.currentData()
        self.name.clear()
        for name in names:
            self.name.addItem(name[:30] or "All names", name)
        self.name.setCurrentIndex(max(0, self.name.findData(chosen)))

    def show_end(self) -> None:
        """Shows the last lines that the filters want, and follows from there."""
        level = LogLevel(self.level.currentData())
        wanted = LogFilter(level, self.name.currentData() or "", self.search.text().strip())
        if wanted != self._filter:
            self._shown_folder = None  # the lines on show are not those that are wanted
        self._filter = wanted

        def show(stretch: LogStretch) -> None:
            self._replace(stretch, wanted.words, marked=None)
            self._has_earlier = not stretch.is_all
            self._has_later = False
            self._steps_behind = 0
            self._scroll_bar.setValue(self._scroll_bar.maximum())

        self._read(lambda log: log.log_before(None, wanted, STEP), show)

    def jump(self, *, backwards: bool) -> None:
        """Goes to the previous or the next start or Check."""
        place = self._place_to_jump_from(backwards=backwards)
        wanted = self._filter

        def read(log: ObservingCalls) -> LogStretch:
            search = log.log_before if backwards else log.log_after
            starts = search(place, LogFilter(starts=True), 1).lines
            if not starts:
                return LogStretch()
            return log.log_after(starts[0].start, wanted, STEP)

        def show(stretch: LogStretch) -> None:
            if stretch.start is None:
                self.state.set(f"There is no {'earlier' if backwards else 'later'} start.")
                return
            marked = stretch.lines[0].start if stretch.lines else None
            self._show_from(stretch, wanted.words, marked)

        self._read(read, show)

    def _place_to_jump_from(self, *, backwards: bool) -> LogPlace | None:
        """Returns an end of the marked line if that is in view, or else of what is in view."""
        top = self._scroll_bar.value()
        in_view = self.lines[top : top + self._scroll_bar.pageStep() + 1]
        for line in in_view:
            if line.start == self._text.marked:
                return line.start if backwards else line.end
        if not in_view:
            return None
        return in_view[-1].end if backwards else in_view[0].end

    def show_in_context(self) -> None:
        """Drops the filters, and shows the line that has the cursor among its neighbours."""
        if not self.lines:
            return
        place = self.lines[self.box.textCursor().blockNumber()].start
        words = self._filter.words
        self.search.clear()
        self._typing.stop()
        self.level.setCurrentIndex(0)
        self.name.setCurrentIndex(0)
        self._filter = _ALL_LINES

        def read(log: ObservingCalls) -> LogStretch:
            above = log.log_before(place, _ALL_LINES, _LINES_ABOVE_MARK)
            return log.log_after(above.start, _ALL_LINES, STEP)

        self._read(read, lambda stretch: self._show_from(stretch, words, place))

    def _read_on(self) -> None:
        """Reads on wherever the view touches an end of what is shown."""
        bar = self._scroll_bar
        if self._reading.is_running or not self.isVisible() or bar.isSliderDown():
            return
        wanted = self._filter
        shown = self._shown
        if bar.value() == 0 and self._has_earlier:
            self._read(lambda log: log.log_before(shown.start, wanted, STEP), self._prepend)
        elif bar.value() < bar.maximum() or self._waiting.is_running:
            return
        elif self._steps_behind >= _MOST_STEPS_BEHIND:
            self.show_end()
        elif self._has_later:
            self._read(
                lambda log: log.log_after(shown.end, wanted, STEP, shown.files), self._append
            )
        else:
            self._call(
                self._waiting,
                lambda log: log.log_after(shown.end, wanted, STEP, shown.files, wait=True),
                self._append,
            )

    def _read(
        self, read: Callable[[ObservingCalls], LogStretch], show: Callable[[LogStretch], None]
    ) -> None:
        self._waiting.cancel()
        self._patience.start()
        self._call(self._reading, read, show)

    def _call(
        self,
        job: LatestJob,
        read: Callable[[ObservingCalls], LogStretch],
        show: Callable[[LogStretch], None],
    ) -> None:
        folder = self._folder
        if folder is None:
            self._patience.stop()
            return
        if self._workspace.outage(folder):
            job.cancel()
            self._wait_for_server()
            return

        def work(cancel: threading.Event) -> LogStretch:
            return read(Host(Request(cancel=cancel)).environment(folder).observing)

        job.run(work, partial(self._show_outcome, show), self._show_error)

    def _show_outcome(self, show: Callable[[LogStretch], None], stretch: LogStretch) -> None:
        self._patience.stop()
        self._shown_folder = self._folder
        if self._filter == _ALL_LINES:
            self.state.set(self._zone_remark())
            self.box.setPlaceholderText("The log is empty. Press Check or Start.")
        else:
            self.state.set("Double-click a line to see it in place.")
            self.box.setPlaceholderText("No line matches.")
        self._is_changing = True
        show(stretch)
        self._is_changing = False
        self._note_following()
        self._pause.start()

    def _zone_remark(self) -> str:
        server = server_of(self._folder)
        if server is None or server not in self._workspace.contacts:
            return ""
        return zone_text(server, self._workspace.contacts[server])

    def _wait_for_server(self) -> None:
        """Keeps the lines that it has, unless they are another environment's."""
        self._patience.stop()
        if self._shown_folder != self._folder:
            self._show_nothing("The log is shown once the server answers.")

    def _show_error(self, error: Exception) -> None:
        if isinstance(error, Unreachable):
            self._wait_for_server()
        else:
            self._show_nothing(f"{error} Press Follow to try again.")

    def _show_nothing(self, advice: str) -> None:
        self._patience.stop()
        self._shown_folder = None
        self._has_earlier = False
        self._is_changing = True
        self._replace(LogStretch(), "", marked=None)
        self._is_changing = False
        self.state.set("")
        self.box.setPlaceholderText(advice)

    def _show_from(self, stretch: LogStretch, words: str, marked: LogPlace | None) -> None:
        self._replace(stretch, words, marked)
        self._has_earlier = True
        self._has_later = not stretch.is_all
        self._scroll_bar.setValue(0)

    def _replace(self, stretch: LogStretch, words: str, marked: LogPlace | None) -> None:
        self._shown = LogStretch(start=stretch.start, end=stretch.end, files=stretch.files)
        self._text.replace(stretch.lines, words, marked)

    def _prepend(self, stretch: LogStretch) -> None:
        top = self._scroll_bar.value()
        self._shown.start = stretch.start
        self._has_earlier = not stretch.is_all
        dropped = self._text.prepend(stretch.lines)
        if dropped:
            self._shown.end = self.lines[-1].end
            self._has_later = True
        self._scroll_bar.setValue(top + len(stretch.lines))

    def _append(self, stretch: LogStretch) -> None:
        bar = self._scroll_bar
        top = bar.value()
        self._shown.end = stretch.end
        self._shown.files = stretch.files
        if stretch.is_all:
            self._has_later = False
        dropped = self._text.append(stretch.lines)
        if dropped:
            self._shown.start = self.lines[0].start
            self._has_earlier = True
        if self._is_following:
            bar.setValue(bar.maximum())
        else:
            bar.setValue(top - dropped)
        if self._is_following and not stretch.is_all:
            self._steps_behind += 1
        else:
            self._steps_behind = 0

    def _note_following(self) -> None:
        is_at_end = self._scroll_bar.value() == self._scroll_bar.maximum()
        self._is_following = is_at_end and not self._has_later

    def _scrolled(self) -> None:
        if not self._is_changing:
            self._note_following()
            self._read_on()

    def _stay_at_end(self) -> None:
        if self._is_following and not self._scroll_bar.isSliderDown():
            self._scroll_bar.setValue(self._scroll_bar.maximum())
