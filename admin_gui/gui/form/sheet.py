"""The scrolling part of a form. It makes the widgets in view at once, and the others while the window is idle."""

from __future__ import annotations

import time

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from admin_gui.gui.form.canvas import Canvas
from admin_gui.gui.form.rows import FieldRow, Row
from admin_gui.gui.theme import style

#: A form with up to this many fields is made whole at once.
_SMALL = 40
_SLICE_SECONDS = 0.010
_SCROLL_BAR = 12


class Sheet(QScrollArea):
    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setProperty("role", "form")
        self._canvas = Canvas(self.viewport())
        self.setWidget(self._canvas)
        self._unmade: dict[Row, int] = {}
        self._arranged_width = self._height = 0
        self._to_reveal: Row | None = None
        self._idle = QTimer(self, singleShot=True, interval=0)
        self._idle.timeout.connect(self._make_a_slice)
        self._canvas.painted.connect(self._go_on_making)

    @property
    def is_complete(self) -> bool:
        """Whether every field has its widgets."""
        return not self._unmade

    def sizeHint(self) -> QSize:
        return QSize(800, 600)

    def minimumSizeHint(self) -> QSize:
        return QSize(280, 80)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.width() != self._arranged_width:
            self._arrange()
        else:
            self._fit()
        super().resizeEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        if self.width() != self._arranged_width:
            self._arrange()
        self._fit()
        super().showEvent(event)
        if self._to_reveal:
            self._reveal(self._to_reveal)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._make_in_view()

    def focusNextPrevChild(self, next: bool) -> bool:
        if self._unmade and (row := self._focused()):
            shown = [each for each in self._canvas.rows if each.is_shown or each is row]
            for neighbour in shown[max(shown.index(row) - 1, 0) : shown.index(row) + 2]:
                self._make(neighbour)
        return super().focusNextPrevChild(next)

    def _make_widgets(self, row: Row) -> None:
        raise NotImplementedError

    def _set_rows(self, rows: list[Row]) -> None:
        self._canvas.rows, self._to_reveal = rows, None
        self._unmade = {row: number for number, row in enumerate(rows) if not row.widgets()}
        self._chain(self._canvas, [widget for row in rows for widget in row.widgets()])
        if sum(isinstance(row, FieldRow) for row in rows) <= _SMALL:
            for row in rows:
                # The standard settings in the last group are seldom what an editor is opened for.
                if not (
                    isinstance(row, FieldRow) and row.key.startswith("@") and any(row.groups())
                ):
                    self._make(row)

    def _invalidate(self) -> None:
        """Lay the rows out again: now, or if nobody sees them, when they are shown."""
        self._arranged_width = 0
        if self.isVisible():
            self._arrange()

    def _arrange(self) -> None:
        # The scroll bar's room is always left free, so that no field moves when it appears.
        self._arranged_width = self.width()
        self._height = self._canvas.arrange(self.width() - _SCROLL_BAR)
        self._fit()

    def _fit(self) -> None:
        self._canvas.resize(self.viewport().width(), max(self._height, self.viewport().height()))
        self._make_in_view()

    def _reveal(self, row: Row) -> None:
        self._to_reveal = None if self.isVisible() else row
        bar = self.verticalScrollBar()
        lowest = row.bottom + style.SMALL - self.viewport().height()
        bar.setValue(min(max(bar.value(), lowest), row.top - style.LARGE))

    def _focused(self) -> Row | None:
        widget: QWidget | None = self._canvas.focusWidget()
        while widget and widget.parentWidget() is not self._canvas:
            widget = widget.parentWidget()
        return (
            next((row for row in self._canvas.rows if widget in row.widgets()), None)
            if widget
            else None
        )

    def _make(self, row: Row) -> None:
        number = self._unmade.pop(row, None)
        if number is None:
            return
        self._make_widgets(row)
        rows = self._canvas.rows
        before = next(
            (rows[each] for each in range(number - 1, -1, -1) if rows[each] not in self._unmade),
            None,
        )
        self._chain(before.widgets()[-1] if before else self._canvas, row.widgets())
        if self._arranged_width:
            self._canvas.place(row)

    def _chain(self, previous: QWidget, widgets: list[QWidget]) -> None:
        for widget in widgets:
            QWidget.setTabOrder(previous, widget)
            previous = widget

    def _make_in_view(self) -> None:
        if self._unmade and self._arranged_width:
            top = self.verticalScrollBar().value()
            for row in self._canvas.between(top, top + self.viewport().height()):
                self._make(row)

    def _go_on_making(self) -> None:
        if self._unmade:
            self._idle.start()

    def _make_a_slice(self) -> None:
        end = time.perf_counter() + _SLICE_SECONDS
        while self._unmade and time.perf_counter() < end:
            self._make(next(iter(self._unmade)))
        self._go_on_making()
