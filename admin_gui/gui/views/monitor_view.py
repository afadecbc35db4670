"""The Monitor: each source's and target's state and figures, and what to do about a failure."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.activity import look
from admin_gui.gui.app.concerns import Concern, concerns_of, gravest_concern, state_or_concern
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import contents, environments, navigation, running, target_data
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.commands.remedies import REMEDIES
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.views.rate_chart import RateChart
from admin_gui.gui.views.startup_view import state_cell
from admin_gui.gui.widgets import inputs, labels, layouts, notice_bar, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.entries import Kind
from admin_gui.model.readings import OPERATIONS, Reading, duration
from admin_gui.model.run_state import RunState
from admin_gui.model.sentences import sentence
from admin_gui.model.status import FAILING, AdapterState, WorkerState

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
_WORRYING_LAG_SECONDS = 10
#: Enough for a cause and its ways on, which come last. Details has all of a longer error.
_ERROR_LENGTH = 520


class MonitorView(QWidget):
    """Shows the selected environment's readings, below a notice of the most pressing failure."""

    def __init__(self, context: CommandContext, show_menu: Callable[[QPoint], None]) -> None:
        super().__init__()
        self._context = context
        self._show_menu = show_menu
        #: The name of the one that the notice is about.
        self._troubled = ""
        self.trouble = notice_bar.NoticeBar()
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
        self.setFocusProxy(self.listing)
        context.activity.wants_figures = True
        context.activity.changed.connect(self.refresh)
        context.activity.counted.connect(self.refresh)
        context.activity.verify_advanced.connect(self.refresh)
        context.workspace.selection_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up, since nothing is shown while the view is hidden."""
        self.refresh()

    def refresh(self) -> None:
        """Shows the latest readings."""
        if not self.isVisible():
            return
        environment = self._context.workspace.current
        heading = "No environment"
        if environment:
            heading = f"The adapter of {environment.name} has not run yet"
        self.listing.empty.say(heading, "Press Start, and watch each source and target here.")
        run_state = self._run_state()
        readings = []
        summary = ""
        if run_state and run_state.overview.status.started:
            readings = list(run_state.overview.readings.values())
            summary = self._summary_of(run_state)
        self.summary.set(summary)
        self.listing.show_rows(readings)
        for column, operation in enumerate(OPERATIONS, _FIRST_COUNT_COLUMN):
            is_counted = any(reading.counts[operation] for reading in readings)
            is_shown = is_counted or operation in _USUAL_OPERATIONS
            self.listing.table.setColumnHidden(column, not is_shown)
        self._show_trouble()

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
            _number_cell(reading.rate),
            _lag_cell(reading),
            *map(_number_cell, reading.counts.values()),
            Cell(reading.remark, colour="" if is_remarkable else "muted"),
        ]

    def _show_trouble(self) -> None:
        reading = self._most_troubled()
        if reading is None:
            self.trouble.hide()
            return
        if reading.entry.name != self._troubled or self.trouble.isHidden():
            self._troubled = reading.entry.name
            self._scroll_to(reading)
        concern = gravest_concern(reading)
        if reading.worker.state in FAILING:
            self._show_failure(reading)
        elif reading.blockage:
            self._show_blockage(reading)
        elif concern:
            self._show_concern(reading, concern)

    def _most_troubled(self) -> Reading | None:
        current = self.listing.current
        if current and _is_troubled(current):
            return current
        return max(filter(_is_troubled, self.listing.rows), key=_urgency, default=None)

    def _scroll_to(self, reading: Reading) -> None:
        table = self.listing.table
        index = table.model().index(self.listing.rows.index(reading), 0)
        # Only once the notice has taken its room.
        QTimer.singleShot(50, self, lambda: table.scrollTo(index))

    def _show_blockage(self, source: Reading) -> None:
        buttons: dict[str, Callable[[], object]] = {}
        for reading in self.listing.rows:
            name = reading.entry.name
            if name == source.worker.holder and reading.worker.state == WorkerState.STOPPED:
                buttons["Start the Target"] = partial(self._run, running.start_one, name)
        buttons["Settings"] = partial(environments.settings.run, self._context)
        self.trouble.say("error", f"{source.entry.name} is paused. {source.blockage}", buttons)

    def _show_concern(self, reading: Reading, concern: Concern) -> None:
        name = reading.entry.name
        commands = []
        if reading.entry.kind == Kind.TARGET:
            commands.append(contents.show_contents)
        progress = self._context.activity.verify_progress(self._context.folder, name)
        if progress:
            message = f"{name}: {progress.text}…"
        else:
            message = f"{name}: {concerns_of(reading)[concern]}"
            commands.append(REMEDIES[concern])
        icon, _ = look(concern)
        buttons = {each.label: partial(self._run, each, name) for each in commands}
        self.trouble.say(icon, message, buttons)

    def _show_failure(self, reading: Reading) -> None:
        name = reading.entry.name
        worker = reading.worker
        commands = {"Details…": running.show_failure}
        if not worker.needs_position:
            commands["Edit"] = navigation.open_selected
        if self._context.activity.adapter_state(self._context.folder) == AdapterState.RUNNING:
            commands["Retry Now"] = running.retry
        if worker.needs_position and reading.holdings.mirrors:
            commands["Reload…"] = target_data.reload
        if worker.needs_position:
            commands["Choose Where to Start…"] = running.choose_position
        if worker.can_set_aside:
            commands["Set Aside…"] = running.set_aside
        error = text.shortened(worker.error, _ERROR_LENGTH)
        message = f"{name}: {sentence(error)}"
        wait = worker.retry_time - time.time()
        if worker.state == WorkerState.RETRYING and wait > 1:
            message += f" Next try in {duration(wait)}."
        buttons = {title: partial(self._run, each, name) for title, each in commands.items()}
        self.trouble.say("error", message, buttons)

    def _open(self, reading: Reading) -> None:
        is_about_data = reading.holdings.load or gravest_concern(reading)
        if is_about_data and reading.entry.kind == Kind.TARGET:
            self._run(contents.show_contents, reading.entry.name)
        else:
            self._run(navigation.open_selected, reading.entry.name)

    def _run(self, command: WindowCommand, name: str) -> None:
        self._select(name)
        command.run(self._context)

    def _select(self, name: str) -> None:
        self._context.workspace.select(Node(NodeKind.ENTRY, self._context.folder, name))

    def _context_menu(self, position: QPoint) -> None:
        reading = self.listing.current
        if reading:
            self._select(reading.entry.name)
            self._show_menu(self.listing.table.viewport().mapToGlobal(position))


def _is_troubled(reading: Reading) -> bool:
    return any(_urgency(reading))


def _urgency(reading: Reading) -> tuple[bool, ...]:
    """Sorts a failure above the pause that it causes, and both above a concern about data."""
    has_concern = gravest_concern(reading) is not None
    return (
        reading.worker.state in FAILING,
        bool(reading.blockage),
        has_concern and bool(reading.failure),
        has_concern,
    )


def _state_cell(reading: Reading) -> Cell:
    state = state_or_concern(reading.worker.state, reading)
    if reading.blockage:
        return Cell(state, icons.icon("error", "error"), "error")
    if reading.has_warning and state == WorkerState.ACTIVE:
        return Cell(state, icons.icon("warning", "warning"), "warning")
    return state_cell(state)


def _number_cell(number: int) -> Cell:
    return Cell(f"{number:,}", colour="" if number else "faint")


def _lag_cell(reading: Reading) -> Cell:
    load = reading.holdings.load
    if load and load.total and reading.worker.state == WorkerState.LOADING:
        return Cell(f"{load.done * 100 // load.total}% loaded", colour="accent")
    if reading.lag_seconds > _WORRYING_LAG_SECONDS:
        return Cell(reading.lag, colour="warning")
    if reading.lag_events or reading.progress is not None:
        return Cell(reading.lag)
    return Cell(reading.lag, colour="faint")
