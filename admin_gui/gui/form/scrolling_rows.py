"""The scrolling part of a form. It makes the rows in view at once, and the others in idle time."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

from admin_gui.gui.app.time_slice import TimeSlice
from admin_gui.gui.form.columns import Columns, columns_for, left_margin
from admin_gui.gui.form.field import Placement, line_height
from admin_gui.gui.form.heading import GroupHeading
from admin_gui.gui.form.labelled_field import LabelledField
from admin_gui.gui.form.labels import label_width
from admin_gui.gui.form.rows import FieldRow, FormRow, space_between, update_groups
from admin_gui.gui.theme import style

_SCROLL_BAR_WIDTH = 12


class _Body(QWidget):
    """Holds the rows. It gives no hints of its size, for which Qt would wrap every label anew."""

    def sizeHint(self) -> QSize:
        """Returns the size that it has been given."""
        return self.size()

    def minimumSizeHint(self) -> QSize:
        """Returns no minimum."""
        return QSize()


class ScrollingRows(QScrollArea):
    """Stacks rows in a layout, where a spacer keeps the place of each that has no widget yet."""

    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self._rows: list[FormRow] = []
        #: The rows without a widget, each with its position.
        self._unmade: dict[FormRow, int] = {}
        self._labels_right = 0
        #: None until the form has a width.
        self._columns: Columns | None = None
        self._row_to_reveal: FormRow | None = None
        self._is_making = False

        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setProperty("role", "form")
        self._body = _Body(self.viewport())
        # Qt orders the Tab key only from a widget that takes the focus.
        self._body.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._layout = QVBoxLayout(self._body)
        self._layout.setContentsMargins(0, style.LARGE, 0, style.LARGE)
        self._layout.setSpacing(0)
        self.setWidget(self._body)
        self._body.setAutoFillBackground(False)

        self._idle_timer = QTimer(self, singleShot=True, interval=0)
        self._idle_timer.timeout.connect(self._make_a_slice)

    @property
    def is_complete(self) -> bool:
        """Says whether every row has its widget."""
        return not self._unmade

    def sizeHint(self) -> QSize:
        """Asks for a size that does not depend on the rows."""
        return QSize(800, 600)

    def minimumSizeHint(self) -> QSize:
        """Needs room for one field under its label."""
        return QSize(280, 80)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Shares out the new width, and makes the rows that have come into view."""
        has_new_width = self._columns is None or self._columns.form_width != self._body_width()
        if has_new_width:
            self._choose_columns()
            self._update_rows()
        super().resizeEvent(event)
        self._make_rows_in_view()

    def showEvent(self, event: QShowEvent) -> None:
        """Scrolls to a row that was asked for while the form was hidden."""
        super().showEvent(event)
        if self._row_to_reveal:
            self._reveal(self._row_to_reveal)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Starts on the other rows only now, so that they do not delay the first paint."""
        super().paintEvent(event)
        if self._unmade:
            self._idle_timer.start()

    def viewportEvent(self, event: QEvent) -> bool:
        """Follows a row that has grown or shrunk."""
        if event.type() == QEvent.Type.LayoutRequest:
            self._resize_body()
        return super().viewportEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """Makes the rows that have come into view."""
        super().scrollContentsBy(dx, dy)
        self._make_rows_in_view()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Makes the rows next to the focus first, so that Tab skips none."""
        focused = self._focused_row()
        if focused and self._unmade:
            shown = [row for row in self._rows if row.is_shown or row is focused]
            position = shown.index(focused)
            self._make(shown[max(position - 1, 0) : position + 2])
        return super().focusNextPrevChild(forwards)

    def _make_widget(self, row: FormRow) -> GroupHeading | LabelledField:
        """Makes a row's widget, as a child of the body."""
        raise NotImplementedError

    def _set_rows(self, rows: list[FormRow]) -> None:
        """Replaces the rows. Some of the new ones may have a widget already."""
        for position in reversed(range(self._layout.count())):
            self._layout.takeAt(position)
        self._rows = rows
        self._row_to_reveal = None
        self._unmade = {}
        last_stop: QWidget = self._body
        for position, row in enumerate(rows):
            self._layout.addSpacerItem(row.spacer)
            if row.widget:
                self._layout.addWidget(row.widget)
                last_stop = _order_tabs(last_stop, row.widget.tab_stops())
            else:
                self._unmade[row] = position
        self._layout.addStretch(1)
        self._labels_right = self._measure_labels()
        if self._columns:
            self._choose_columns()
        self._update_rows()
        self._make_rows_in_view()
        self.viewport().update()

    def _measure_labels(self) -> int:
        """Returns where the longest label ends. Hidden ones count, or the fields would jump."""
        metrics = self.fontMetrics()
        ends = [
            left_margin(row.depth) + label_width(row.parameter, metrics)
            for row in self._rows
            if isinstance(row, FieldRow) and row.placement is not Placement.UNDER_LABEL
        ]
        return max(ends, default=0)

    def _body_width(self) -> int:
        # The scroll bar's room is always left free, so that no field moves when it appears.
        return self.width() - _SCROLL_BAR_WIDTH

    def _choose_columns(self) -> None:
        self._columns = columns_for(self._body_width(), self._labels_right, self.fontMetrics())

    def _update_rows(self) -> None:
        """Shows, hides and lines up the rows as their state says."""
        if self._columns is None:
            return
        update_groups(self._rows)
        line = line_height(self.fontMetrics())
        previous = None
        # Each widget that is shown would otherwise lay out all the others.
        self._layout.setEnabled(False)
        for row in self._rows:
            row.space_above = 0
            widget_height = 0
            if row.is_shown:
                row.space_above = space_between(previous, row)
                if row.widget is None:
                    widget_height = row.least_height(line)
                previous = row
            row.keep_free(row.space_above + widget_height)
            if row.widget:
                row.widget.fit(self._columns, row.depth)
                row.widget.setVisible(row.is_shown)
        self._lay_out()

    def _lay_out(self) -> None:
        """Does now what Qt would do before the next paint, so that positions can be read."""
        self._layout.setEnabled(True)
        self._layout.invalidate()
        self._resize_body()
        self._layout.activate()

    def _resize_body(self) -> None:
        """Does what `widgetResizable` would, which tries several widths and so wraps all anew."""
        if self._columns is None:
            return
        width = self._columns.form_width
        if self._layout.hasHeightForWidth():
            height = self._layout.heightForWidth(width)
        else:
            height = self._layout.sizeHint().height()
        self._body.resize(width, height)

    def _reveal(self, row: FormRow) -> None:
        """Scrolls no further than it takes to bring a row into view."""
        if not self.isVisible() or row.widget is None:
            self._row_to_reveal = row
            return
        self._row_to_reveal = None
        rect = row.widget.geometry()
        bar = self.verticalScrollBar()
        least = rect.bottom() + style.SMALL - self.viewport().height()
        most = rect.top() - style.LARGE
        bar.setValue(min(max(bar.value(), least), most))

    def _focused_row(self) -> FormRow | None:
        widget: QWidget | None = self._body.focusWidget()
        while widget and widget.parentWidget() is not self._body:
            widget = widget.parentWidget()
        if widget is None:
            return None
        return next((row for row in self._rows if row.widget is widget), None)

    def _rows_in_view(self) -> list[FormRow]:
        top = self.verticalScrollBar().value()
        bottom = top + self.viewport().height()
        first = max(bisect_right(self._rows, top, key=FormRow.top) - 1, 0)
        end = bisect_right(self._rows, bottom, key=FormRow.top)
        return [row for row in self._rows[first:end] if row.is_shown]

    def _make_rows_in_view(self) -> None:
        if self._unmade and self._columns and not self._is_making:
            self._make(self._rows_in_view())

    def _make_a_slice(self) -> None:
        self._make(self._rows_for_a_slice())
        if self._unmade:
            self._idle_timer.start()

    def _rows_for_a_slice(self) -> Iterator[FormRow]:
        """Yields the first row without a widget, again and again until the time is up."""
        time_slice = TimeSlice()
        while self._unmade:
            yield next(iter(self._unmade))
            if time_slice.is_over:
                return

    def _make(self, rows: Iterable[FormRow]) -> None:
        """Gives these rows their widgets. What is in view stays put, though rows above it grow."""
        if not self._unmade:
            return
        anchor = self._anchor()
        anchor_top = anchor.y() if anchor else 0
        unmade_before = len(self._unmade)
        self._is_making = True
        self._layout.setEnabled(False)
        try:
            for row in rows:
                if row in self._unmade:
                    self._add_widget(row)
            if self._columns and len(self._unmade) < unmade_before:
                self._lay_out()
        finally:
            self._layout.setEnabled(True)
            self._is_making = False
        if anchor:
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + anchor.y() - anchor_top)

    def _anchor(self) -> QWidget | None:
        """Returns the widget that the user is most likely looking at, in a scrolled form."""
        if self.verticalScrollBar().value() == 0:
            return None
        in_view = self._rows_in_view()
        focused = self._focused_row()
        if focused and focused in in_view:
            return focused.widget
        return next((row.widget for row in in_view if row.widget), None)

    def _add_widget(self, row: FormRow) -> None:
        position = self._unmade.pop(row)
        widget = self._make_widget(row)
        self._layout.insertWidget(self._layout.indexOf(row.spacer) + 1, widget)
        _order_tabs(self._last_tab_stop_before(position), widget.tab_stops())
        if self._columns:
            row.keep_free(row.space_above)
            widget.fit(self._columns, row.depth)
        widget.setVisible(row.is_shown)

    def _last_tab_stop_before(self, position: int) -> QWidget:
        for earlier in reversed(range(position)):
            widget = self._rows[earlier].widget
            if widget:
                return widget.tab_stops()[-1]
        return self._body


def _order_tabs(previous: QWidget, widgets: list[QWidget]) -> QWidget:
    """Makes Tab go from `previous` through the widgets, and returns the last."""
    for widget in widgets:
        QWidget.setTabOrder(previous, widget)
        previous = widget
    return previous
