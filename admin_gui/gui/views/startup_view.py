"""The Startup view: how each source and target came up at the last start or Check, and why not."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit, QSplitter, QWidget

from admin_gui.gui.app.activity import Activity, look
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.theme import icons
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.problems import licence_days_left
from admin_gui.model.startup import Startup
from admin_gui.model.startup_block import block_fields
from admin_gui.sdk.plurals import counted

if TYPE_CHECKING:
    from admin_gui.adapter.status.reports import Occasion
    from admin_gui.model.run_state import RunState

_COLUMNS = [
    ColumnSpec("Name"),
    ColumnSpec("Type"),
    ColumnSpec("Version", 12),
    ColumnSpec("State"),
    ColumnSpec("Reason"),
]


def details(startup: Startup) -> str:
    steps = [
        f"{'✓' if is_okay else '✗'} {name}{explanation and ': '}{explanation}"
        for name, is_okay, explanation in startup.steps
    ]
    block = [
        label if value is None else f"{label} : {value}"
        for label, value in block_fields(startup)
    ]
    printed = startup.output and f"It printed:\n{startup.output}"
    return "\n\n".join(
        filter(None, [startup.traceback.strip(), "\n".join(steps), "\n".join(block), printed])
    )


def state_cell(state: str) -> Cell:
    return Cell(state, icons.icon(*look(state)), look(state)[1])


class StartupView(QWidget):
    #: The argument is the `Node` of a source or target.
    opened = Signal(object)

    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        super().__init__()
        self._workspace, self._activity = workspace, activity
        self._run_state: RunState | None = None
        self._occasion: Occasion = "Check"
        #: The record that the user has turned away from, while it is still the latest.
        self._turned_from: object = None
        self.summary = labels.ElidedLabel("muted")
        self.summary.give_way()
        self.cancel = inputs.tool_button("Cancel", "close", activity.cancel_checks)
        self.other = inputs.tool_button("", "waiting", self._turn)
        self.more = inputs.tool_button("Details", "info")
        self.more.setCheckable(True)
        self.more.toggled.connect(self._show_details)
        self.listing: RowTable[Startup] = RowTable("Startup", _COLUMNS, self._cells)
        self.listing.current_changed.connect(self._show_details)
        self.listing.activated.connect(self._open)
        self.details = inputs.text_view("Details", role="page")
        self.details.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.details.hide()
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1200])
        self.corner = layouts.bar(
            self.summary, self.cancel, self.other, self.more, grow=self.summary, role=""
        )
        self.setLayout(layouts.column(splitter))
        self.setFocusProxy(self.listing)
        for signal in (workspace.selection_changed, workspace.changed, activity.changed):
            signal.connect(self.refresh)
        self.refresh()

    def _latest(self) -> object:
        run_state = self._run_state
        return (
            (run_state.folder, run_state.reports[run_state.latest].time)
            if run_state and run_state.reports
            else None
        )

    def _turn(self) -> None:
        self._turned_from = None if self._turned_from == self._latest() else self._latest()
        self.refresh()

    def refresh(self) -> None:
        environment = self._workspace.current
        run_state = self._run_state = (
            self._activity.run_states.get(environment.folder)
            if environment and environment.view
            else None
        )
        so_far = self._activity.checks.get(environment.folder) if environment else None
        rows: list[Startup] = []
        if environment and environment.view and so_far:
            self._occasion, entries = "Check", environment.view.entries
            rows = [
                so_far.startups.get(each.name)
                or Startup(each.kind, each.name, each.type, state="Checking")  # type: ignore[arg-type]
                for each in entries("target") + entries("source")
            ]
            self.summary.set(
                f"Checking {environment.name}: {len(so_far.startups)} of {len(rows)} done…"
            )
        elif run_state and run_state.reports:
            self._occasion = run_state.latest
            if self._turned_from == self._latest():
                self._occasion = "Start" if run_state.latest == "Check" else "Check"
            came = run_state.reports[self._occasion].startups
            entries = self._workspace.view(run_state.folder).entries
            rows = [
                came[each.name]
                for each in entries("target") + entries("source")
                if each.name in came
            ]
            self.summary.set(self._summary(run_state, rows))
        self.summary.set(self.summary.text if rows else "")
        self.more.setVisible(bool(rows))
        self.cancel.setVisible(so_far is not None)
        self.other.setVisible(
            so_far is None and run_state is not None and len(run_state.reports) > 1
        )
        self.other.setText("Last Start" if self._occasion == "Check" else "Last Check")
        if environment and environment.error:
            self.listing.empty.say(f"{environment.name} cannot be opened", environment.error)
        else:
            advice = (
                "Press Check to see what comes up, with no events, or Start to run the adapter."
            )
            self.listing.empty.say(
                f"Nothing has been started in {environment.name}"
                if environment
                else "No environment",
                advice,
            )
        self.listing.show_rows(rows)
        self._show_details()

    def _summary(self, run_state: RunState, rows: list[Startup]) -> str:
        report, status = run_state.reports[self._occasion], run_state.overview.status
        counts = ", ".join(
            f"{number} {state.lower()}"
            for state, number in Counter(each.state for each in rows).items()
        )
        since = (
            "No events were sent."
            if self._occasion == "Check"
            else ""
            if status.is_running
            else f"It has {status.state.lower()} since."
        )
        return f"{report.occasion} of {run_state.name}, {text.when(report.time)} by {report.account}: {counts}. {since}"

    def _changes(self, startup: Startup) -> str:
        run_state = self._run_state
        if run_state is None or run_state.folder in self._activity.checks:
            return ""
        if self._occasion == "Check" and (
            changed := run_state.changed_since_check.get(startup.name)
        ):
            return f"Changed since this Check: {', '.join(changed)}."
        reading = run_state.overview.readings.get(startup.name)
        changed = (
            reading.changed_since_well
            if reading and (startup.reason or self._occasion == "Start")
            else []
        )
        return f"Changed since it last started well: {', '.join(changed)}." if changed else ""

    def _cells(self, startup: Startup) -> list[Cell | str]:
        environment = self._workspace.current
        entry = environment.view.find(startup.name) if environment and environment.view else None
        found = (
            environment.view.type_of(entry) if environment and environment.view and entry else None
        )
        days = licence_days_left(startup)
        licence = (
            f"Its licence has {counted(days, 'day')} left."
            if days is not None and 0 <= days <= 90
            else ""
        )
        reason = " ".join(filter(None, [startup.reason, self._changes(startup), licence]))
        name = Cell(startup.name, tree_rows.type_icon(found))
        return [
            name,
            startup.type,
            startup.version,
            state_cell(startup.state),
            Cell(reason, colour="" if startup.reason else "muted"),
        ]

    def _show_details(self) -> None:
        rows = self.listing.rows
        startup = self.listing.current or next(
            (each for each in rows if each.reason), rows[0] if rows else None
        )
        is_shown = self.more.isChecked() and startup is not None
        self.details.setVisible(is_shown)
        for column in (1, 2):  # the details have them
            self.listing.table.setColumnHidden(column, is_shown)
        if startup and is_shown:
            content = (
                "Checking…"
                if str(startup.state) == "Checking"
                else f"{details(startup)}\n\n{self._changes(startup)}".strip()
            )
            if self.details.toPlainText() != content:
                self.details.setPlainText(content)

    def _open(self, startup: Startup) -> None:
        if startup.traceback:
            self.more.setChecked(True)
        if environment := self._workspace.current:
            self.opened.emit(Node(NodeKind.ENTRY, environment.folder, startup.name))
