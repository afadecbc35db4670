"""The Problems view: all that is amiss, in every environment."""

from __future__ import annotations

from PySide6.QtCore import QTimer

from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.problems import Problem

_SEVERITIES = {"error": "Error", "warning": "Warning", "info": "Note"}
_COLUMNS = [
    ColumnSpec("Kind"),
    ColumnSpec("Environment"),
    ColumnSpec("Where"),
    ColumnSpec("Problem"),
]


class ProblemsView(RowTable[Problem]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Problems", _COLUMNS, self._cells)
        self._workspace = workspace
        self.empty.say(
            "No problems",
            "Failures, incomplete targets, broken packages and missing secrets are listed here.",
        )
        self._soon = QTimer(self, singleShot=True, interval=30)
        self._soon.timeout.connect(self.refresh)
        workspace.problems_changed.connect(self._soon.start)
        self.refresh()

    def refresh(self) -> None:
        every = [problem for found in self._workspace.problems.values() for problem in found]
        self.show_rows(
            [
                problem
                for severity in _SEVERITIES
                for problem in every
                if problem.severity == severity
            ]
        )

    def _cells(self, problem: Problem) -> list[Cell | str]:
        environment, severity = self._workspace.environments.get(problem.folder), problem.severity
        return [
            Cell(
                _SEVERITIES[severity],
                icons.icon(severity, "muted" if severity == "info" else severity),
            ),
            Cell(environment.name, icons.icon("environment", environment.colour))
            if environment
            else "",
            _where(problem),
            problem.message,
        ]


def _where(problem: Problem) -> str:
    if problem.package:
        return problem.package.title
    if problem.name is None:
        return "Adapter" if problem.is_of_adapter else "context.xml"
    return problem.name or "Settings"
