"""The Startup view: how each source and target came up, and why not."""

from __future__ import annotations

from collections import Counter
from datetime import date, datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QWidget

from admin_gui.adapter import log
from admin_gui.adapter.reports import Report
from admin_gui.environment.context import Entry
from admin_gui.gui import icons, outline, parts, theme
from admin_gui.gui.activity import Activity, look
from admin_gui.gui.listing_view import Cell, Column, ListingView
from admin_gui.gui.workspace import Node, Workspace
from admin_gui.packages.descriptions import Startup

_COLUMNS = [Column("Name"), Column("Type"), Column("Version", 12), Column("State"), Column("Reason")]


def details(startup: Startup) -> str:
    block = "\n".join(label if value is None else f"{label} : {value}" for label, value in log.block_fields(startup))
    return "\n\n".join(
        filter(None, [startup.traceback.strip(), block, startup.output and f"It printed:\n{startup.output}"])
    )


def when(time: str) -> str:
    moment = datetime.fromisoformat(time).astimezone()
    return f"{'today' if moment.date() == date.today() else moment.date()} at {moment:%H:%M:%S}"


def state_cell(state: str) -> Cell:
    return Cell(state, icons.icon(*look(state)), look(state)[1])


class StartupView(QWidget):
    #: The argument is the `Node` of a source or target.
    opened = Signal(object)

    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        super().__init__()
        self._workspace, self._activity = workspace, activity
        self._shown: object = None
        self.summary = parts.Line("muted")
        self.cancel = parts.tool_button("Cancel", "close", activity.cancel_checks)
        self.more = parts.tool_button("Details", "info")
        self.more.setCheckable(True)
        self.more.toggled.connect(self._show_details)
        self.listing: ListingView[Startup] = ListingView("Startup", _COLUMNS, self._cells)
        self.listing.current_changed.connect(self._show_details)
        self.listing.activated.connect(self._open)
        self.details = parts.text_view("Details", role="page")
        self.details.hide()
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1000])
        self.bar = parts.frame(
            parts.row(self.summary, parts.STRETCH, self.cancel, self.more, margins=(theme.SMALL, 2)), "header"
        )
        self.setLayout(parts.column(self.bar, splitter, gap=0, grow=splitter))
        self.setFocusProxy(self.listing)
        workspace.selection_changed.connect(self._selected)
        workspace.changed.connect(self.refresh)
        activity.changed.connect(self.refresh)

    def _selected(self) -> None:
        if self._workspace.current is not self._shown:
            self.refresh()

    def refresh(self) -> None:
        picture = self._shown = self._workspace.current
        report = self._activity.report(picture.folder, "Check") if picture else None
        rows: list[Startup] = []
        is_checking = picture is not None and picture.folder in self._activity.checks
        if picture and picture.setup and report:
            environment = picture.setup.environment
            rows = list(report.startups.values())
            if is_checking:
                entries = environment.entries("target") + environment.entries("source")
                rows = [report.startups.get(entry.name) or _awaited(entry) for entry in entries]
            self.summary.set(_summary(picture.name, report, rows, is_checking))
        self.bar.setVisible(bool(rows))
        self.cancel.setVisible(is_checking)
        self.listing.empty.say(
            f"Nothing has been started in {picture.name}" if picture else "No environment is selected",
            "Press Check to start each target once, with no events, and see what comes up.",
        )
        self.listing.show_rows(rows)
        self._show_details()

    def _cells(self, startup: Startup) -> list[Cell | str]:
        picture = self._workspace.current
        entry = picture.setup.environment.find(startup.name) if picture and picture.setup else None
        found = picture.setup.type_of(entry) if picture and picture.setup and entry else None
        days = log.days_remaining(startup)
        licence = Cell("" if days is None else f"Licence: {days:,} days remaining", colour="muted")
        name = Cell(startup.name, outline.type_icon(found))
        return [name, startup.type, startup.version, state_cell(startup.state), startup.reason or licence]

    def _show_details(self) -> None:
        rows = self.listing.rows
        startup = self.listing.current or next((each for each in rows if each.reason), rows[0] if rows else None)
        self.details.setVisible(self.more.isChecked() and startup is not None)
        if startup and self.more.isChecked() and self.details.toPlainText() != details(startup):
            self.details.setPlainText(details(startup))

    def _open(self, startup: Startup) -> None:
        if startup.traceback:
            self.more.setChecked(True)
        if picture := self._workspace.current:
            self.opened.emit(Node("entry", picture.folder, startup.name))


def _awaited(entry: Entry) -> Startup:
    return Startup(entry.kind, entry.name, entry.type, state="Checking")  # type: ignore[arg-type]


def _summary(name: str, report: Report, rows: list[Startup], is_checking: bool) -> str:
    if is_checking:
        return f"Checking {name}: {len(report.startups)} of {len(rows)} done…"
    counts = ", ".join(f"{number} {state.lower()}" for state, number in Counter(each.state for each in rows).items())
    return f"{report.occasion} of {name}, {when(report.time)} by {report.account}: {counts}."
