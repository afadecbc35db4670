"""The Log view: a window of some thousand lines that slides over sqlrep.log, and follows its end."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QResizeEvent,
    QShowEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.reading import LogLine, LogReader, Place, Stretch, Wanted
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, layouts

STEP, MOST_LINES = 400, 4_000
_LEVELS = {"DEBUG": "All levels", "WARNING": "Warnings", "ERROR": "Errors"}
_COLOURS = {"WARNING": "warning", "ERROR": "error", "CRITICAL": "error", "DEBUG": "muted"}
#: Following gives up on showing each line go by after so many full steps in a row, and jumps to the end.
_MOST_STEPS_BEHIND = 25


class _Hits(QSyntaxHighlighter):
    words = ""

    def highlightBlock(self, line: str) -> None:
        for found in re.finditer(re.escape(self.words), line, re.IGNORECASE) if self.words else ():
            look = QTextCharFormat()
            look.setBackground(QColor(style.colours().warning_tint))
            look.setFontWeight(700)
            self.setFormat(found.start(), len(found[0]), look)


class LogView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._folder: Path | None = None
        self._reader = LogReader(Path())
        self.lines: list[LogLine] = []
        #: The ends of what is shown, and whether the log has more beyond them.
        self._start: Place | None = None
        self._end: Place | None = None
        self._has_earlier = self._has_later = self._is_changing = False
        #: Whether the view stays at the end. Only scrolling changes that, and not a scroll bar or a new size.
        self._is_following = True
        self._steps_behind = 0
        self._reading: threading.Event | None = None
        self._marked: Place | None = None
        self.level, self.name = inputs.choice("Level"), inputs.choice("Source or target")
        for level, title in _LEVELS.items():
            self.level.addItem(title, level)
        self.search, self.state = inputs.search_box("Search the log"), labels.ElidedLabel("muted")
        self.search.setMinimumWidth(90)
        self.state.give_way()
        self.view = inputs.text_view("Log", role="page")
        self.view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.view.setUndoRedoEnabled(False)
        self._buttons = buttons = (
            inputs.tool_button("Previous Start", "up", lambda: self.jump(backwards=True)),
            inputs.tool_button("Next Start", "down", lambda: self.jump(backwards=False)),
            inputs.tool_button("Follow", "start", self.show_end),
        )
        for button in buttons:
            button.setMinimumWidth(30)
            button.setToolTip(button.text())
        bar = layouts.bar(self.search, self.level, self.name, self.state, *buttons, grow=self.state)
        self.setLayout(layouts.column(bar, self.view, gap=0, grow=self.view))
        self.setFocusProxy(self.view)
        self._hits = _Hits(self)
        self.view.viewport().installEventFilter(self)
        inputs.on_key(self.view, "Return", self.show_in_context)
        self._typing = QTimer(self, singleShot=True, interval=200)
        self._typing.timeout.connect(self.show_end)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.level.activated.connect(self.show_end)
        self.name.activated.connect(self.show_end)
        self.view.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.view.verticalScrollBar().rangeChanged.connect(
            self._stay_at_end, Qt.ConnectionType.QueuedConnection
        )
        workspace.selection_changed.connect(self._follow_selection)
        workspace.changed.connect(self._follow_selection)
        timer = QTimer(self, interval=200)
        timer.timeout.connect(self._slide)
        timer.start()

    @property
    def _wanted(self) -> Wanted:
        return Wanted(
            self.level.currentData(), self.name.currentData() or "", self.search.text().strip()
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        has_room = self.width() > self.fontMetrics().horizontalAdvance("0") * 105
        styles = Qt.ToolButtonStyle
        for button in self._buttons:
            button.setToolButtonStyle(
                styles.ToolButtonTextBesideIcon if has_room else styles.ToolButtonIconOnly
            )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.lines:
            self.show_end()

    def _follow_selection(self) -> None:
        environment = self._workspace.current
        if environment is None or not self.isVisible():
            return
        names = [
            "",
            log_file.ADAPTER,
            *(each.name for each in (environment.view.entries() if environment.view else [])),
        ]
        if names != [self.name.itemData(row) for row in range(self.name.count())]:
            chosen = self.name.currentData()
            self.name.clear()
            for name in names:
                self.name.addItem(name[:30] or "All names", name)
            self.name.setCurrentIndex(max(0, self.name.findData(chosen)))
        if environment.folder != self._folder:
            self._folder, self._reader = environment.folder, LogReader(environment.folder)
            self.show_end()

    def _read(
        self, work: Callable[[threading.Event], Stretch], done: Callable[[Stretch], None]
    ) -> None:
        """A new reading replaces one that is under way."""
        if self._reading:
            self._reading.set()
        cancel = self._reading = threading.Event()

        def ended(outcome: Stretch | Exception) -> None:
            if cancel is not self._reading:
                return
            self._reading, self._is_changing = None, True
            is_filtered, self._hits.words = (
                self._wanted != Wanted(),
                self._wanted.words or self._hits.words * bool(self._marked),
            )
            if bool(self._hits.words) != (self._hits.document() is not None):
                self._hits.setDocument(self.view.document() if self._hits.words else None)  # type: ignore[arg-type,unused-ignore]
            hint = "Double-click a line to see it in place." * is_filtered
            self.state.set(str(outcome) if isinstance(outcome, Exception) else hint)
            if isinstance(outcome, Stretch):
                done(outcome)
                self._note_following()
            self._is_changing = False
            self.view.setPlaceholderText(
                "No line matches." if is_filtered else "The log is empty. Press Check or Start."
            )

        QTimer.singleShot(
            300, self, lambda: self.state.set("Searching…") if cancel is self._reading else None
        )
        self._workspace.background.run(lambda: work(cancel), ended, ended)

    def show_end(self) -> None:
        reader, wanted = self._reader, self._wanted

        def done(stretch: Stretch) -> None:
            self._replace(stretch, None)
            self._has_later, self._steps_behind = False, 0
            self.view.verticalScrollBar().setValue(self.view.verticalScrollBar().maximum())

        self._read(lambda cancel: reader.before(None, wanted, STEP, cancel), done)

    def jump(self, *, backwards: bool) -> None:
        """To the previous or next start or Check, from the one marked or else from what is in view."""
        bar, reader, wanted = self.view.verticalScrollBar(), self._reader, self._wanted
        in_view = self.lines[bar.value() : bar.value() + bar.pageStep() + 1]
        line = next((each for each in in_view if each.start == self._marked), None)
        place = (
            (line.start if backwards else line.end)
            if line
            else (in_view[-1].end if backwards else in_view[0].end)
            if in_view
            else None
        )

        def work(cancel: threading.Event) -> Stretch:
            found = (reader.before if backwards else reader.after)(
                place, Wanted(starts=True), 1, cancel
            ).lines
            return (
                reader.after(found[0].start, wanted, STEP, cancel)
                if found
                else Stretch([], None, None, True)
            )

        def done(stretch: Stretch) -> None:
            if stretch.start is None:
                self.state.set(f"There is no {'earlier' if backwards else 'later'} start.")
                return
            self._show_from(stretch, stretch.lines[0].start if stretch.lines else None)

        self._read(work, done)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonDblClick and self._wanted != Wanted():
            self.show_in_context()
            return True
        return False

    def show_in_context(self) -> None:
        """Drop the filters, and show the line that has the cursor among its neighbours."""
        if not self.lines:
            return
        reader, place = self._reader, self.lines[self.view.textCursor().blockNumber()].start
        self.search.clear()
        self._typing.stop()
        self.level.setCurrentIndex(0)
        self.name.setCurrentIndex(0)
        self._marked = place

        def work(cancel: threading.Event) -> Stretch:
            return reader.after(
                reader.before(place, Wanted(), 3, cancel).start, Wanted(), STEP, cancel
            )

        self._read(work, lambda stretch: self._show_from(stretch, place))

    def _show_from(self, stretch: Stretch, marked: Place | None) -> None:
        self._replace(stretch._replace(is_all=False), marked)
        self._has_later = not stretch.is_all
        self.view.verticalScrollBar().setValue(0)

    def _replace(self, stretch: Stretch, marked: Place | None) -> None:
        self.view.clear()
        self.lines, self._marked = [], marked
        self._start, self._end, self._has_earlier = stretch.start, stretch.end, not stretch.is_all
        self._insert(stretch.lines, at_end=True)

    def _note_following(self) -> None:
        bar = self.view.verticalScrollBar()
        self._is_following = bar.value() == bar.maximum() and not self._has_later

    def _scrolled(self) -> None:
        if not self._is_changing:
            self._note_following()
            self._slide()

    def _stay_at_end(self) -> None:
        bar = self.view.verticalScrollBar()
        if self._is_following and not bar.isSliderDown():
            bar.setValue(bar.maximum())

    def _slide(self) -> None:
        """Read on wherever the view touches an end of what is shown."""
        bar, reader, wanted = self.view.verticalScrollBar(), self._reader, self._wanted
        if (
            self._reading
            or self._is_changing
            or self._typing.isActive()
            or not self.isVisible()
            or bar.isSliderDown()
        ):
            return
        if bar.value() == 0 and self._has_earlier:
            self._read(
                lambda cancel: reader.before(self._start, wanted, STEP, cancel), self._prepend
            )
        elif bar.value() == bar.maximum():
            self._read(lambda cancel: reader.after(self._end, wanted, STEP, cancel), self._append)

    def _prepend(self, stretch: Stretch) -> None:
        bar = self.view.verticalScrollBar()
        top, self._start, self._has_earlier = bar.value(), stretch.start, not stretch.is_all
        self._insert(stretch.lines, at_end=False)
        if self._drop(len(self.lines) - MOST_LINES, at_end=True):
            self._end, self._has_later = self.lines[-1].end, True
        bar.setValue(top + len(stretch.lines))

    def _append(self, stretch: Stretch) -> None:
        bar = self.view.verticalScrollBar()
        top = bar.value()
        is_following = self._is_following
        self._end, self._has_later = stretch.end, self._has_later and not stretch.is_all
        self._insert(stretch.lines, at_end=True)
        if dropped := self._drop(len(self.lines) - MOST_LINES, at_end=False):
            self._start, self._has_earlier = self.lines[0].start, True
        bar.setValue(bar.maximum() if is_following else top - dropped)
        self._steps_behind = self._steps_behind + 1 if is_following and not stretch.is_all else 0
        if self._steps_behind:
            QTimer.singleShot(
                10, self, self._slide if self._steps_behind < _MOST_STEPS_BEHIND else self.show_end
            )

    def _insert(self, lines: list[LogLine], *, at_end: bool) -> None:
        if not lines:
            return
        cursor = QTextCursor(self.view.document())
        cursor.movePosition(
            QTextCursor.MoveOperation.End if at_end else QTextCursor.MoveOperation.Start
        )
        cursor.beginEditBlock()
        separator = "\n" if self.lines and at_end else ""
        for level, run in groupby(lines, lambda line: line.level):
            look = QTextCharFormat()
            look.setForeground(QColor(getattr(style.colours(), _COLOURS.get(level, "text"))))
            cursor.insertText(
                separator + "\n".join(log_file.one_line(line.text) for line in run), look
            )
            separator = "\n"
        if self.lines and not at_end:
            cursor.insertText("\n")
        cursor.endEditBlock()
        self.lines = self.lines + lines if at_end else lines + self.lines
        self._mark()

    def _drop(self, count: int, *, at_end: bool) -> int:
        if count <= 0:
            return 0
        boundary = self.view.document().findBlockByNumber(
            len(self.lines) - count if at_end else count
        )
        cursor = QTextCursor(self.view.document())
        cursor.setPosition(boundary.position() - at_end)
        cursor.movePosition(
            QTextCursor.MoveOperation.End if at_end else QTextCursor.MoveOperation.Start,
            QTextCursor.MoveMode.KeepAnchor,
        )
        cursor.removeSelectedText()
        self.lines = self.lines[:-count] if at_end else self.lines[count:]
        self._mark()
        return count

    def _mark(self) -> None:
        marks = []
        for number in (
            (n for n, line in enumerate(self.lines) if line.start == self._marked)
            if self._marked
            else ()
        ):
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.view.document().findBlockByNumber(number))
            mark.format.setBackground(QColor(style.colours().selected))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self.view.setExtraSelections(marks)
