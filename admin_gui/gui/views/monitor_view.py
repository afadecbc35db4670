"""The Monitor: each source's and target's state, counts, rate and lag, and what to do about a failure."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QShowEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import environments, navigation, running
from admin_gui.gui.commands.command import Command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.views.startup_view import state_cell
from admin_gui.gui.widgets import inputs, labels, layouts, notice_bar, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, Index, RowTable
from admin_gui.model.readings import OPERATIONS, Reading, duration
from admin_gui.model.status import AdapterState, WorkerState

_CHART, _FIRST_COUNT = 2, 4
_COLUMNS = [
    ColumnSpec("Name", 22),
    ColumnSpec("State"),
    ColumnSpec("Events a second", is_number=True, least=15),
    ColumnSpec("Lag", is_number=True, least=4),
    *(
        ColumnSpec(operation.title(), is_number=True, gap=style.MEDIUM + 2)
        for operation in OPERATIONS
    ),
    ColumnSpec("Remark"),
]


class _Chart(QStyledItemDelegate):
    """The last minute's rate, to the left of the figure."""

    def __init__(self, listing: RowTable[Reading]) -> None:
        super().__init__(listing)
        self._listing = listing

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        rates = self._listing.rows[index.row()].rates
        if len(rates) < 2:
            return
        area = QRectF(option.rect).adjusted(
            style.SMALL, 5, -option.fontMetrics.horizontalAdvance("000,000") - style.MEDIUM, -6
        )
        step, top = area.width() / (len(rates) - 1), max(max(rates), 1)
        points = [
            QPointF(area.left() + n * step, area.bottom() - area.height() * rate / top)
            for n, rate in enumerate(rates)
        ]
        colour = QColor(style.colours().accent if any(rates) else style.colours().strong_border)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 1.2))
        painter.drawPolyline(QPolygonF(points))
        colour.setAlpha(50)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([area.bottomLeft(), *points, area.bottomRight()]))
        painter.restore()


def _state_cell(reading: Reading) -> Cell:
    state = reading.worker.state
    if reading.blockage:
        return Cell(state, icons.icon("error", "error"), "error")
    if reading.has_warning and state == WorkerState.ACTIVE:
        return Cell(state, icons.icon("warning", "warning"), "warning")
    return state_cell(state)


class MonitorView(QWidget):
    def __init__(self, context: CommandContext, show_menu: Callable[[QPoint], None]) -> None:
        super().__init__()
        self._context, self._show_menu = context, show_menu
        self.summary, self.trouble = labels.ElidedLabel("muted"), notice_bar.NoticeBar()
        self.summary.give_way()
        self._troubled = ""
        self.listing: RowTable[Reading] = RowTable("Monitor", _COLUMNS, self._cells)
        table = self.listing.table
        table.setItemDelegateForColumn(_CHART, _Chart(self.listing))
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self._context_menu)
        self.listing.current_changed.connect(self._show_trouble)
        self.listing.activated.connect(
            lambda reading: self._run(navigation.open_selected, reading.entry.name)
        )
        events = inputs.tool_button(
            "Latest Events", "eye", partial(running.show_events.run, context)
        )
        self.corner = layouts.bar(self.summary, events, grow=self.summary, role="")
        self.setLayout(layouts.column(self.trouble, self.listing, gap=0, grow=self.listing))
        self.setFocusProxy(self.listing)
        context.activity.wants_figures = True
        context.activity.changed.connect(self.refresh)
        context.activity.counted.connect(self.refresh)
        context.workspace.selection_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        environment = self._context.workspace.current
        run_state = (
            self._context.activity.run_states.get(environment.folder)
            if environment and environment.view
            else None
        )
        if not self.isVisible():
            return
        rows = (
            list(run_state.overview.readings.values())
            if run_state and run_state.overview.status.started
            else []
        )
        if run_state and rows:
            status = run_state.overview.status
            started = f"started {text.when(status.started)} by {status.account}"
            state = self._context.activity.adapter_state(run_state.folder).lower()
            self.summary.set(
                f"{run_state.name} is {state}; {started}."
                if status.is_running
                else f"{run_state.name} has {status.state.lower()}. These are the figures of the run {started}."
            )
        self.summary.set(self.summary.text if rows else "")
        self.listing.empty.say(
            f"The adapter of {environment.name} has not run yet"
            if environment
            else "No environment",
            "Press Start, and watch each source and target here.",
        )
        self.listing.show_rows(rows)
        for number, operation in enumerate(OPERATIONS, _FIRST_COUNT):
            is_idle = operation not in ("insert", "update", "delete") and not any(
                each.counts[operation] for each in rows
            )
            self.listing.table.setColumnHidden(number, is_idle)
        self._show_trouble()

    def _cells(self, reading: Reading) -> list[Cell | str]:
        environment = self._context.workspace.current
        icon = tree_rows.type_icon(
            environment.view.type_of(reading.entry) if environment and environment.view else None
        )
        counts = [
            Cell(f"{count:,}", colour="" if count else "faint") for count in reading.counts.values()
        ]
        rate = Cell(f"{reading.rate:,}", colour="" if reading.rate else "faint")
        lag = Cell(
            reading.lag,
            colour="warning" if reading.lag_seconds > 10 else "" if reading.lag != "0" else "faint",
        )
        remark = Cell(
            reading.remark, colour="" if reading.failure or reading.has_warning else "muted"
        )
        return [Cell(reading.entry.name, icon), _state_cell(reading), rate, lag, *counts, remark]

    def _show_trouble(self) -> None:
        # The failure of a target comes before the pause that it causes.
        candidates = (
            self.listing.current,
            *sorted(self.listing.rows, key=lambda each: bool(each.blockage)),
        )
        reading = next((each for each in candidates if each and each.failure), None)
        if reading is None:
            self.trouble.hide()
            return
        name = reading.entry.name
        if name != self._troubled or self.trouble.isHidden():
            self._troubled = name
            row = self.listing.table.model().index(list(self.listing.rows).index(reading), 0)
            QTimer.singleShot(50, self, lambda: self.listing.table.scrollTo(row))
        if reading.blockage:
            self._show_blockage(reading)
        else:
            self._show_failure(reading)

    def _show_blockage(self, source: Reading) -> None:
        buttons: dict[str, Callable[[], object]] = {}
        for holder in self.listing.rows:
            if (
                holder.entry.name == source.worker.holder
                and holder.worker.state == WorkerState.STOPPED
            ):
                buttons["Start the Target"] = partial(
                    self._run, running.start_one, holder.entry.name
                )
        buttons["Settings"] = partial(environments.settings.run, self._context)
        self.trouble.say("error", f"{source.entry.name} is paused. {source.blockage}", buttons)

    def _show_failure(self, reading: Reading) -> None:
        name = reading.entry.name
        worker = reading.worker
        commands = {"Details…": running.show_failure}
        if worker.needs_position:
            commands["Choose Where to Start…"] = running.choose_position
        elif self._context.activity.adapter_state(self._context.folder) == AdapterState.RUNNING:
            commands["Retry Now"] = running.retry
        if worker.can_set_aside:
            commands["Set Aside…"] = running.set_aside
        message = f"{name}: {text.sentence(worker.error[:240])}"
        wait = worker.retry_time - time.time()
        if worker.state == WorkerState.RETRYING and wait > 1:
            message += f" Next try in {duration(wait)}."
        self.trouble.say(
            "error",
            message,
            {title: partial(self._run, each, name) for title, each in commands.items()},
        )

    def _run(self, command: Command, name: str) -> None:
        self._context.workspace.select(Node(NodeKind.ENTRY, self._context.folder, name))
        command.run(self._context)

    def _context_menu(self, position: QPoint) -> None:
        if reading := self.listing.current:
            self._context.workspace.select(
                Node(NodeKind.ENTRY, self._context.folder, reading.entry.name)
            )
            self._show_menu(self.listing.table.viewport().mapToGlobal(position))
