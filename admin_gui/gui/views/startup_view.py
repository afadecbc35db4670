"""The Startup view: how each source and target came up at the last start or Check, or why not."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from admin_gui.gui.app.activity import Activity, CheckUnderWay, look
from admin_gui.gui.app.concerns import concerns_of, gravest_concern
from admin_gui.gui.app.installing import INSTALL
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.theme import icons
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import focus, inputs, labels, layouts, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.hosts import HostPath
from admin_gui.model.packages import TypeDescription
from admin_gui.model.problems import licence_days_left, licence_ends_soon
from admin_gui.model.run_state import Occasion, RunState
from admin_gui.model.startup import Startup, StartupState
from admin_gui.model.startup_block import block_fields
from admin_gui.model.status import FAILING, WorkerState
from admin_gui.sdk.plurals import counted

_COLUMNS = [
    ColumnSpec("Name"),
    ColumnSpec("Type"),
    ColumnSpec("Version", 12),
    ColumnSpec("State"),
    ColumnSpec("Reason"),
]
#: Type and Version give way to the details, which have them too.
_COLUMNS_IN_DETAILS = (1, 2)


class _Outcome(NamedTuple):
    """Holds a row's state, and the reason for it."""

    state: str
    reason: str


def details(startup: Startup) -> str:
    """Returns all that is known of how a source or target came up, as text."""
    steps = []
    for name, is_okay, explanation in startup.steps:
        mark = "✓" if is_okay else "✗"
        if explanation:
            steps.append(f"{mark} {name}: {explanation}")
        else:
            steps.append(f"{mark} {name}")
    block = []
    for label, value in block_fields(startup):
        if value is None:
            block.append(label)
        else:
            block.append(f"{label} : {value}")
    sections = [startup.reason, "\n".join(steps), startup.traceback.strip(), "\n".join(block)]
    if startup.output:
        sections.append(f"It printed:\n{startup.output}")
    return "\n\n".join(filter(None, sections))


def state_cell(state: str) -> Cell:
    """Returns a table's cell that shows a state with its icon and colour."""
    icon, colour = look(state)
    return Cell(state, icons.icon(icon, colour), colour)


class StartupView(QWidget):
    """Lists the selected environment's last start, its last Check, or the Check under way."""

    #: The argument is the `Node` of a source or target.
    opened = Signal(object)
    install_pressed = Signal()

    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        super().__init__()
        self._workspace = workspace
        self._activity = activity
        #: These three are of the selected environment.
        self._view: EnvironmentView | None = None
        self._run_state: RunState | None = None
        self._check: CheckUnderWay | None = None
        self._occasion = Occasion.CHECK
        #: The report that the user has switched away from. That holds until a newer one comes.
        self._dismissed_report: tuple[HostPath, str] | None = None
        self._make_corner()
        self._make_table()
        focus.pass_on(self, self.listing)
        workspace.selection_changed.connect(self.refresh)
        activity.changed.connect(self.refresh)
        self.refresh()

    def _make_corner(self) -> None:
        self.summary = labels.ElidedLabel("muted")
        self.summary.give_way()
        self.cancel = inputs.tool_button("Cancel", "close", self._activity.cancel_checks)
        self.install = inputs.tool_button(INSTALL, "package", self.install_pressed.emit)
        self.other = inputs.tool_button("", "waiting", self._switch_report)
        self.more = inputs.tool_button("Details", "info")
        self.more.setCheckable(True)
        self.more.toggled.connect(self._show_details)
        self.copy = inputs.tool_button("Copy", "copy", self._copy_details)
        self.copy.hide()
        buttons = (self.cancel, self.install, self.other, self.copy, self.more)
        self.corner = layouts.bar(self.summary, *buttons, grow=self.summary, role="")

    def _make_table(self) -> None:
        self.listing: RowTable[Startup] = RowTable("Startup", _COLUMNS, self._cells)
        self.listing.current_changed.connect(self._show_details)
        self.listing.activated.connect(self._open)
        self.details = inputs.text_view("Details", role="page")
        self.details.hide()
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1200])
        self.setLayout(layouts.column(splitter))

    def refresh(self) -> None:
        """Shows the selected environment as it is now."""
        environment = self._workspace.current
        view = environment.view if environment else None
        self._view = view
        self._run_state = self._activity.run_states.get(view.folder) if view else None
        self._check = self._activity.checks.get(view.folder) if view else None

        rows: list[Startup] = []
        summary = ""
        if view and self._check:
            self._occasion = Occasion.CHECK
            rows = _rows_of_check(view, self._check)
            summary = f"Checking {view.name}: {len(self._check.startups)} of {len(rows)} done…"
        elif view and self._run_state and self._run_state.reports:
            self._occasion = self._occasion_to_show(self._run_state)
            startups = self._run_state.reports[self._occasion].startups
            rows = [startups[entry.name] for entry in _listed(view) if entry.name in startups]
            states = [self._outcome(startup).state for startup in rows]
            summary = _summary_of_report(self._run_state, self._occasion, states)
        self.summary.set(summary if rows else "")
        self.more.setVisible(bool(rows))
        self._show_buttons()
        self._explain_emptiness()
        self.listing.show_rows(rows)
        self._show_details()

    def _occasion_to_show(self, run_state: RunState) -> Occasion:
        if self._dismissed_report == _latest_report(run_state):
            return _other_than(run_state.latest)
        return run_state.latest

    def _switch_report(self) -> None:
        if self._run_state is None:
            return
        latest = _latest_report(self._run_state)
        is_switching_back = self._dismissed_report == latest
        if is_switching_back:
            self._dismissed_report = None
        else:
            self._dismissed_report = latest
        self.refresh()

    def _show_buttons(self) -> None:
        is_checking = self._check is not None
        has_both_reports = self._run_state is not None and len(self._run_state.reports) > 1
        lacks_library = self._run_state is not None and self._run_state.did_check_lack_library
        self.cancel.setVisible(is_checking)
        self.install.setVisible(lacks_library and not is_checking)
        self.other.setVisible(has_both_reports and not is_checking)
        self.other.setText(f"Last {_other_than(self._occasion)}")

    def _explain_emptiness(self) -> None:
        environment = self._workspace.current
        advice = "Press Check to see what comes up, with no events, or Start to run the adapter."
        if environment is None:
            self.listing.empty.say("No environment", advice)
        elif environment.is_unread:
            self.listing.empty.say(f"{environment.name} has not been reached yet", "")
        elif environment.error:
            self.listing.empty.say(f"{environment.name} cannot be opened", environment.error)
        else:
            self.listing.empty.say(f"Nothing has been started in {environment.name}", advice)

    def _cells(self, startup: Startup) -> list[Cell | str]:
        state, reason = self._outcome(startup)
        remarks = [reason, self._remark_on_changes(startup), _remark_on_licence(startup)]
        return [
            Cell(startup.name, tree_rows.type_icon(self._type_of(startup))),
            startup.type,
            startup.version,
            state_cell(state),
            Cell(" ".join(filter(None, remarks)), colour="" if reason else "muted"),
        ]

    def _outcome(self, startup: Startup) -> _Outcome:
        """Returns how it came up, unless it came up well at a start and is no longer well."""
        reading = None
        if self._run_state and self._occasion == Occasion.START:
            reading = self._run_state.overview.readings.get(startup.name)
        if reading is None or startup.state != StartupState.ACTIVE:
            return _Outcome(startup.state, startup.reason)
        state = reading.worker.state
        if state in FAILING:
            return _Outcome(state, f"It came up, and failed later. {reading.failure}")
        if state == WorkerState.LOADING:
            return _Outcome(state, "")
        concern = gravest_concern(reading)
        if concern:
            return _Outcome(concern, concerns_of(reading)[concern])
        return _Outcome(startup.state, startup.reason)

    def _type_of(self, startup: Startup) -> TypeDescription | None:
        if self._view is None:
            return None
        entry = self._view.find(startup.name)
        if entry is None:
            return None
        return self._view.type_of(entry)

    def _remark_on_changes(self, startup: Startup) -> str:
        if self._run_state is None or self._check is not None:
            return ""
        if self._occasion == Occasion.CHECK:
            changed = self._run_state.changed_since_check.get(startup.name)
            if changed:
                return f"Changed since this Check: {', '.join(changed)}."
            if not startup.reason:
                return ""
        reading = self._run_state.overview.readings.get(startup.name)
        if reading and reading.changed_since_well:
            return f"Changed since it last started well: {', '.join(reading.changed_since_well)}."
        return ""

    def _show_details(self) -> None:
        startup = self.listing.current or self._first_failed_or_first()
        is_shown = self.more.isChecked() and startup is not None
        self.details.setVisible(is_shown)
        self.copy.setVisible(is_shown)
        for column in _COLUMNS_IN_DETAILS:
            self.listing.table.setColumnHidden(column, is_shown)
        if startup is None or not is_shown:
            return
        if self._check and startup.name not in self._check.startups:
            content = "Checking…"
        else:
            content = f"{details(startup)}\n\n{self._remark_on_changes(startup)}".strip()
        if self.details.toPlainText() != content:
            self.details.setPlainText(content)

    def _copy_details(self) -> None:
        QApplication.clipboard().setText(self.details.toPlainText())

    def _first_failed_or_first(self) -> Startup | None:
        rows = self.listing.rows
        failed = [startup for startup in rows if startup.reason]
        return next(iter(failed or rows), None)

    def _open(self, startup: Startup) -> None:
        if startup.traceback:
            self.more.setChecked(True)
        if self._view:
            self.opened.emit(Node(NodeKind.ENTRY, self._view.folder, startup.name))


def _listed(view: EnvironmentView) -> list[Entry]:
    return view.entries(Kind.TARGET) + view.entries(Kind.SOURCE)


def _rows_of_check(view: EnvironmentView, check: CheckUnderWay) -> list[Startup]:
    rows = []
    for entry in _listed(view):
        awaited = Startup(Kind(entry.kind), entry.name, entry.type, state=StartupState.CHECKING)
        rows.append(check.startups.get(entry.name, awaited))
    return rows


def _latest_report(run_state: RunState) -> tuple[HostPath, str]:
    """Returns what identifies an environment's newest report."""
    return run_state.folder, run_state.reports[run_state.latest].time


def _other_than(occasion: Occasion) -> Occasion:
    if occasion == Occasion.CHECK:
        return Occasion.START
    return Occasion.CHECK


def _summary_of_report(run_state: RunState, occasion: Occasion, states: list[str]) -> str:
    report = run_state.reports[occasion]
    counts = ", ".join(f"{number} {state.lower()}" for state, number in Counter(states).items())
    when = text.when(report.time)
    summary = f"{occasion} of {run_state.name}, {when} by {report.account}: {counts}."
    status = run_state.overview.status
    if occasion == Occasion.CHECK:
        return f"{summary} No events were sent."
    if not status.is_running:
        return f"{summary} It has {status.state.lower()} since."
    return summary


def _remark_on_licence(startup: Startup) -> str:
    days = licence_days_left(startup)
    if days is None or not licence_ends_soon(startup):
        return ""
    return f"Its licence has {counted(days, 'day')} left."
