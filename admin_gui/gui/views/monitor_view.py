"""The Monitor: each source's and target's state and figures, and what to do about a failure."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.concerns import state_or_concern
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import running
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.page import Page, PageKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.views.rate_chart import RateChart
from admin_gui.gui.views.startup_view import state_cell
from admin_gui.gui.views.trouble_notice import TroubleNotice, go_to
from admin_gui.gui.views.urgency import Urgency, is_behind, is_troubled, urgency
from admin_gui.gui.widgets import focus, inputs, labels, layouts, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable, number_cell, row_height
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath
from admin_gui.model.readings import OPERATIONS, Reading
from admin_gui.model.run_state import RunState
from admin_gui.model.status import WorkerState

_COUNT_COLUMNS = [
    ColumnSpec(operation.title(), is_number=True, gap=style.LARGE) for operation in OPERATIONS
]
_COLUMNS = [
    ColumnSpec("Name", 22),
    ColumnSpec("State"),
    ColumnSpec("Events a second", is_number=True, least=15),
    ColumnSpec("Lag", is_number=True, least=4),
    *_COUNT_COLUMNS,
    ColumnSpec("Remark"),
]
_RATE_COLUMN = 2
_FIRST_COUNT_COLUMN = 4
#: The other operations have a column only once they have been counted.
_USUAL_OPERATIONS = ("insert", "update", "delete")
#: So many rows stay in sight below the notice of a failure.
_LEAST_ROWS = 5


class MonitorView(QWidget):
    """Shows the selected environment's readings, below a notice of the most pressing failure."""

    def __init__(self, context: CommandContext, show_menu: Callable[[QPoint], None]) -> None:
        super().__init__()
        self._context = context
        self._show_menu = show_menu
        self.trouble = TroubleNotice(context)
        self.listing: RowTable[Reading] = RowTable("Monitor", _COLUMNS, self._cells)
        self.listing.current_changed.connect(self._show_trouble)
        self.listing.activated.connect(self._open)
        table = self.listing.table
        table.setItemDelegateForColumn(_RATE_COLUMN, RateChart(self.listing))
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self._context_menu)
        self.summary = labels.ElidedLabel("muted")
        self.summary.give_way()
        show_events = partial(running.show_events.run, context)
        events_button = inputs.tool_button(running.show_events.label, "eye", show_events)
        self.corner = layouts.bar(self.summary, events_button, grow=self.summary, role="")
        self.setLayout(layouts.column(self.trouble, self.listing, gap=0, grow=self.listing))
        focus.pass_on(self, self.listing)
        context.activity.wants_figures = True
        context.activity.changed.connect(self.refresh)
        context.activity.counted.connect(self.refresh)
        context.activity.verify_advanced.connect(self.refresh)
        context.tabs.currentChanged.connect(self.refresh)
        context.workspace.selection_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up, since nothing is shown while the view is hidden."""
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        """Leaves the other views their own height."""
        self.setMinimumHeight(0)

    def refresh(self) -> None:
        """Shows the latest readings."""
        if not self.isVisible():
            return
        environment = self._context.workspace.current
        heading = "No environment"
        if environment:
            heading = f"The adapter of {environment.name} has not run yet"
        advice = "Press Start, and watch each source and target here."
        if environment and environment.is_unread:
            heading = f"{environment.name} has not been reached yet"
            advice = ""
        self.listing.empty.say(heading, advice)
        run_state = self._run_state()
        readings = []
        summary = ""
        if run_state and run_state.overview.status.started:
            readings = sorted(run_state.overview.readings.values(), key=_rank, reverse=True)
            summary = self._summary_of(run_state)
        self.summary.set(summary)
        self._show_rows(readings)
        for column, operation in enumerate(OPERATIONS, _FIRST_COUNT_COLUMN):
            is_counted = any(reading.counts[operation] for reading in readings)
            is_shown = is_counted or operation in _USUAL_OPERATIONS
            self.listing.table.setColumnHidden(column, not is_shown)
        self._show_trouble()

    def _show_rows(self, readings: list[Reading]) -> None:
        """The selection follows its source or target to another row."""
        selected = self.listing.current
        self.listing.show_rows(readings)
        for row, reading in enumerate(readings):
            is_selected = selected is not None and reading.entry.name == selected.entry.name
            if is_selected and reading is not self.listing.current:
                self.listing.table.selectRow(row)

    def _run_state(self) -> RunState | None:
        environment = self._context.workspace.current
        if environment is None or environment.view is None:
            return None
        return self._context.activity.run_states.get(environment.folder)

    def _summary_of(self, run_state: RunState) -> str:
        status = run_state.overview.status
        started = f"started {text.when(status.started)} by {status.account}"
        if status.is_running:
            state = self._context.activity.adapter_state(run_state.folder)
            return f"{run_state.name} is {state.lower()}; {started}."
        ending = f"{run_state.name} has {status.state.lower()}."
        return f"{ending} These are the figures of the run {started}."

    def _cells(self, reading: Reading) -> list[Cell | str]:
        environment = self._context.workspace.current
        description = None
        if environment and environment.view:
            description = environment.view.type_of(reading.entry)
        is_remarkable = reading.failure or reading.has_warning
        return [
            Cell(reading.entry.name, tree_rows.type_icon(description)),
            _state_cell(reading),
            number_cell(reading.rate),
            _lag_cell(reading),
            *map(number_cell, reading.counts.values()),
            Cell(_remark(reading), colour="" if is_remarkable else "muted"),
        ]

    def _show_trouble(self) -> None:
        environment = self._context.workspace.current
        if environment and not self._overview_tells_of_trouble(environment.folder):
            self.trouble.show_worst(environment.folder, self.listing.rows, self.listing.current)
        else:
            self.trouble.hide()
        self.setMinimumHeight(self._least_height())

    def _overview_tells_of_trouble(self, folder: HostPath) -> bool:
        """The Overview has the same notice, unless another troubled row is selected here."""
        page = self._context.tabs.currentWidget()
        if not isinstance(page, Page) or (page.KIND, page.folder) != (PageKind.OVERVIEW, folder):
            return False
        selected = self.listing.current
        return selected is None or selected is self.listing.rows[0] or not is_troubled(selected)

    def _least_height(self) -> int:
        """A notice takes its room from the tabs, and not from the rows."""
        if self.trouble.isHidden():
            return 0
        rows_and_header = min(len(self.listing.rows), _LEAST_ROWS) + 1
        notice_height = self.trouble.heightForWidth(self.width())
        wanted = notice_height + rows_and_header * row_height(self) + style.SMALL
        return min(wanted, self.window().height() // 3)

    def _open(self, reading: Reading) -> None:
        go_to(self._context, self._context.folder, reading)

    def _context_menu(self, position: QPoint) -> None:
        reading = self.listing.current
        if reading:
            node = Node(NodeKind.ENTRY, self._context.folder, reading.entry.name)
            self._context.workspace.select(node)
            self._show_menu(self.listing.table.viewport().mapToGlobal(position))


def _rank(reading: Reading) -> Urgency:
    """Lifts only what is paused or worse, so that rows do not jump with every spell of lag."""
    rank = urgency(reading)
    return rank if rank >= Urgency.PAUSED else Urgency.NONE


def _remark(reading: Reading) -> str:
    is_partly_read = reading.progress is not None and reading.progress < 1
    if is_partly_read:
        return f"{reading.remark} {reading.lag}.".lstrip()
    return reading.remark


def _state_cell(reading: Reading) -> Cell:
    state = state_or_concern(reading.worker.state, reading)
    if reading.blockage:
        return Cell(state, icons.icon("error", "error"), "error")
    if reading.has_warning and state == WorkerState.ACTIVE:
        return Cell(state, icons.icon("warning", "warning"), "warning")
    return state_cell(state)


def _lag_cell(reading: Reading) -> Cell:
    if reading.entry.kind == Kind.SOURCE:
        return Cell("")
    if is_behind(reading):
        return Cell(reading.lag, colour="warning")
    return Cell(reading.lag, colour="" if reading.lag_events else "faint")
