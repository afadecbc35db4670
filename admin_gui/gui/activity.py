"""What is known of each environment's starts: its last Check, and one that is under way."""

from __future__ import annotations

import threading
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from admin_gui.adapter.reports import Occasion, Report, last_report, report_path
from admin_gui.environment.files import stamp
from admin_gui.gui.workspace import Workspace
from admin_gui.packages.descriptions import Startup

#: From each state to its icon and colour, so that no state is told by colour alone.
LOOKS = {
    "Active": ("good", "good"),
    "Not active": ("warning", "warning"),
    "Failed": ("error", "error"),
    "Disabled": ("disabled", "muted"),
    "Checking": ("waiting", "muted"),
}


def look(state: str) -> tuple[str, str]:
    return LOOKS.get(state, ("info", "muted"))


class Activity(QObject):
    #: The argument is the environment's folder.
    changed = Signal(object)
    check_failed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._reports: dict[tuple[Path, Occasion], tuple[object, Report | None]] = {}
        #: The Checks under way: what has come so far, and what cancels each.
        self.checks: dict[Path, tuple[Report, threading.Event]] = {}
        timer = QTimer(self, interval=500)
        timer.timeout.connect(self._poll)
        timer.start()

    def report(self, folder: Path, occasion: Occasion) -> Report | None:
        if occasion == "Check" and folder in self.checks:
            return self.checks[folder][0]
        if (folder, occasion) not in self._reports:
            self._reports[folder, occasion] = stamp(report_path(folder, occasion)), last_report(folder, occasion)
        return self._reports[folder, occasion][1]

    def state(self, folder: Path, name: str) -> str:
        """The word for an enabled source or target, or nothing if it has never been started."""
        report = self.report(folder, "Check")
        if report and name in report.startups:
            return "" if report.startups[name].state == "Disabled" else report.startups[name].state
        return "Checking" if folder in self.checks else ""

    def check(self, folder: Path) -> None:
        from admin_gui.actions import checking

        background = self._workspace.background
        report, cancel = self.checks[folder] = Report("Check"), threading.Event()

        def came(startup: Startup) -> None:
            report.startups[startup.name] = startup
            self.changed.emit(folder)

        def ended(outcome: object) -> None:
            del self.checks[folder]
            self._reports.pop((folder, "Check"), None)
            self.changed.emit(folder)
            if isinstance(outcome, Exception) and not cancel.is_set():
                self.check_failed.emit(outcome)

        self.changed.emit(folder)
        background.run(
            lambda: checking.check(folder, None, lambda startup: background.post(lambda: came(startup)), cancel),
            ended,
            ended,
        )

    def cancel_checks(self) -> None:
        for _, cancel in self.checks.values():
            cancel.set()

    def _poll(self) -> None:
        for (folder, occasion), (known, _) in list(self._reports.items()):
            if stamp(report_path(folder, occasion)) != known:
                del self._reports[folder, occasion]
                self.changed.emit(folder)
