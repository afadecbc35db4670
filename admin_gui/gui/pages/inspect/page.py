"""The tab that lists a capture's elements, and sets each field's bytes beside its value."""

from __future__ import annotations

import threading
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter

from admin_gui.gui.app.background import LatestJob
from admin_gui.gui.pages.inspect.buffer_dialog import BufferDialog
from admin_gui.gui.pages.inspect.capture_form import CaptureForm
from admin_gui.gui.pages.inspect.element_details import ElementDetails
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import focus, inputs, labels, layouts, text
from admin_gui.gui.widgets.headline import Headline
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.carrying import CarryProgress
from admin_gui.model.hosts import HostPath
from admin_gui.model.inspection_words import totals_text
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.sdk.inspection import (
    ElementRange,
    InspectedElement,
    InspectedElements,
    InspectionTotals,
)
from admin_gui.service import Request
from admin_gui.service.chosen_capture import ChosenCapture

#: So many elements are shown at a time.
LOT = 200
_COLUMNS = [
    ColumnSpec("No.", is_number=True, least=3),
    ColumnSpec("Byte", is_number=True, least=5),
    ColumnSpec("Element"),
    ColumnSpec("Content"),
]


class InspectPage(Page):
    """Shows a capture a lot of elements at a time, while all of it is checked."""

    KIND = PageKind.INSPECT

    def __init__(self, environment: ListedEnvironment, folder: HostPath) -> None:
        super().__init__(folder, None)
        self.title = "Inspect"
        self.icon = icons.icon("search")
        self._checking = LatestJob(self.background)
        self._listing = LatestJob(self.background)
        self._totals = InspectionTotals()
        #: The number of the first element that is shown.
        self._first = 1
        self.form = CaptureForm(folder)
        self._form_button = inputs.tool_button("Files and Buffers", "settings")
        self._form_button.setToolTip("Hide or show these fields")
        self._form_button.setCheckable(True)
        self._form_button.setChecked(True)
        self._form_button.toggled.connect(self.form.setVisible)
        self._buffer_button = inputs.tool_button(
            "Write a Format Buffer", "edit", self._write_buffer
        )
        self.header = Header(self._form_button, self._buffer_button)
        self.form.edited.connect(self._read)
        self.problem_button = inputs.button("Go to the Problem", self._go_to_problem)
        self.headline = Headline(self.problem_button)
        self.elements: RowTable[InspectedElement] = RowTable("Elements", _COLUMNS, _cells)
        self.details = ElementDetails()
        self.elements.current_changed.connect(self._show_details)
        self._position = labels.label(role="muted")
        self.previous_button = inputs.button("Previous", partial(self._turn, -LOT))
        self.next_button = inputs.button("Next", partial(self._turn, LOT))
        self._lay_out()
        focus.pass_on(self, self.form.file)
        self.follow(environment)
        self._read()

    def _lay_out(self) -> None:
        buttons = (self.previous_button, self.next_button)
        self._paging = layouts.bar(self._position, layouts.STRETCH, *buttons)
        left = layouts.column(self.elements, self._paging, gap=0, grow=self.elements)
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(layouts.frame(left))
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1400])
        parts = (self.header, self.form, self.headline, splitter)
        self.setLayout(layouts.column(*parts, gap=0, grow=splitter))

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the environment's name and colour as they are now."""
        self.header.set(environment, self.icon, self.title, "The replicator's messages")
        self.changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Shortens the buttons where there is little room."""
        super().resizeEvent(event)
        self.fit_buttons(self._form_button, self._buffer_button)

    def shut(self) -> None:
        """Stops reading the capture."""
        self._checking.cancel()
        self._listing.cancel()
        super().shut()

    def _read(self) -> None:
        """Checks the whole capture anew, and lists the elements around the selected one."""
        capture = self.form.capture
        self._totals = InspectionTotals()
        self.problem_button.hide()
        if capture.file is None:
            self._checking.cancel()
            self._show_nothing()
            self.headline.hide()
            advice = "Choose a file of the replicator's messages, end to end or as records."
            self.elements.empty.say("No capture yet", advice)
            return
        self.headline.say("waiting", "muted", "Reading…", "")
        self.headline.show()
        self._checking.run(partial(self._check, capture), self._show_verdict, self._show_error)
        current = self.elements.current
        self._list_around(current.number if current else None)

    def _check(self, capture: ChosenCapture, cancel: threading.Event) -> InspectionTotals:
        """Runs on another thread."""

        def report(progress: InspectionTotals | CarryProgress) -> None:
            self.background.post(partial(self._show_progress, cancel, progress))

        return capture.inspect(ElementRange(count=0), Request(cancel=cancel, on_progress=report))

    def _show_progress(
        self, cancel: threading.Event, progress: InspectionTotals | CarryProgress
    ) -> None:
        if cancel.is_set():
            return
        if isinstance(progress, CarryProgress):
            self.headline.say("waiting", "muted", progress.caption, "")
            self.headline.show_share(progress.done / max(progress.total, 1))
            return
        self._take_totals(progress)
        self.headline.say("waiting", "muted", "Reading…", f"So far {totals_text(progress)}.")
        self.headline.show_share(progress.bytes_read / max(progress.size, 1))

    def _take_totals(self, totals: InspectionTotals) -> None:
        self._totals = totals
        self.problem_button.setVisible(bool(totals.problems))
        self._show_position()

    def _show_verdict(self, totals: InspectionTotals) -> None:
        self._take_totals(totals)
        self.headline.show_share(None)
        title = totals_text(totals)
        if totals.problems:
            detail = f"A source would stop at element {totals.first_problem_at:,}."
            self.headline.say("error", "error", title, detail)
        elif totals.open_transaction:
            detail = "The capture ends within it, so a source would wait for the rest."
            self.headline.say("warning", "warning", title, detail)
        elif totals.unread_images:
            detail = "Choose the file's FDT and DDM, and paste its format buffer, to see values."
            self.headline.say("info", "accent", title, detail)
        elif totals.elements:
            self.headline.say("good", "good", title, f"All {text.size(totals.size)} can be read.")
        else:
            self.headline.say("info", "muted", "The file is empty", "")

    def _show_error(self, error: Exception) -> None:
        self._show_nothing()
        self.headline.say("error", "error", "The capture cannot be inspected", str(error))
        self.headline.show_share(None)

    def _show_nothing(self) -> None:
        self._listing.cancel()
        self.elements.empty.say("", "")
        self._show_elements(1, None, [])

    def _go_to_problem(self) -> None:
        if self.is_narrow:
            self._form_button.setChecked(False)
        self._list_around(self._totals.first_problem_at)

    def _turn(self, step: int) -> None:
        self._list_around(self._first + step)

    def _list_around(self, number: int | None) -> None:
        """Lists the lot that has an element, and selects that. None stands for the first image."""
        first = ((number or 1) - 1) // LOT * LOT + 1
        self._listing.run(
            partial(_list_elements, self.form.capture, first),
            partial(self._show_elements, first, number),
            self._show_error,
        )

    def _show_elements(
        self, first: int, selected: int | None, elements: list[InspectedElement]
    ) -> None:
        if first > 1 and not elements:  # it is another capture, and a shorter one
            self._list_around(None)
            return
        self._first = first
        self.elements.show_rows(elements)
        self.details.setVisible(bool(elements))
        if selected is None:
            selected = next((each.number for each in elements if each.data), first)
        if elements:
            self.elements.table.selectRow(min(selected - first, len(elements) - 1))
        self._show_details()
        self._show_position()

    def _show_details(self) -> None:
        self.details.show_element(self.elements.current)

    def _show_position(self) -> None:
        last = self._first + len(self.elements.rows) - 1
        has_more = self._totals.elements > last
        self._position.setText(f"{self._first:,} to {last:,}")
        self.previous_button.setEnabled(self._first > 1)
        self.next_button.setEnabled(has_more)
        self._paging.setVisible(bool(self.elements.rows) and (has_more or self._first > 1))

    def _write_buffer(self) -> None:
        if self.form.fdt.path is None:
            self.form.fdt.pick()
        fdt = self.form.fdt.path
        if fdt is None:
            return
        dialog = BufferDialog(self, fdt)
        if dialog.ask():
            self.form.buffer.setText(dialog.buffer)


def _list_elements(
    capture: ChosenCapture, first: int, cancel: threading.Event
) -> list[InspectedElement]:
    elements = []

    def collect(progress: object) -> None:
        if isinstance(progress, InspectedElements):
            elements.extend(progress.elements)

    request = Request(cancel=cancel, on_progress=collect)
    capture.inspect(ElementRange(first, LOT, reads_to_end=False), request)
    return elements


def _cells(element: InspectedElement) -> list[Cell | str]:
    summary = Cell(element.summary)
    if element.problem:
        summary = Cell(element.summary, icons.icon("error", "error"), "error")
    return [
        Cell(f"{element.number:,}", colour="muted"),
        Cell(f"{element.offset:,}", colour="muted"),
        element.tag,
        summary,
    ]
