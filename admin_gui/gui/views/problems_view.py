"""The Problems view: all that is amiss, in every environment."""

from __future__ import annotations

from PySide6.QtCore import QTimer

from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.problems import Problem, Severity

#: The word, the icon and the icon's colour of each severity, the gravest first.
_LOOKS = {
    Severity.ERROR: ("Error", "error", "error"),
    Severity.WARNING: ("Warning", "warning", "warning"),
    Severity.INFO: ("Note", "info", "muted"),
}
_COLUMNS = [ColumnSpec(title) for title in ("Kind", "Environment", "Where", "Problem")]


class ProblemsView(RowTable[Problem]):
    """Lists the problems, the gravest first."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Problems", _COLUMNS, self._cells)
        self._workspace = workspace
        self.empty.say(
            "No problems",
            "Failures, incomplete targets, broken packages and missing secrets are listed here.",
        )
        # The changes of many environments come together, and are shown together.
        self._soon = QTimer(self, singleShot=True, interval=30)
        self._soon.timeout.connect(self.refresh)
        workspace.problems_changed.connect(self._soon.start)
        self.refresh()

    def refresh(self) -> None:
        """Shows the problems as they are now."""
        problems = self._workspace.all_problems()
        severities = list(_LOOKS)
        problems.sort(key=lambda problem: severities.index(problem.severity))
        self.show_rows(problems)

    def _cells(self, problem: Problem) -> list[Cell | str]:
        word, icon, colour = _LOOKS[problem.severity]
        severity_cell = Cell(word, icons.icon(icon, colour))
        return [severity_cell, self._environment_cell(problem), _where(problem), problem.message]

    def _environment_cell(self, problem: Problem) -> Cell:
        environment = self._workspace.environments.get(problem.folder)
        if environment is None:
            return Cell("")
        return Cell(environment.title, icons.icon("environment", environment.colour))


def _where(problem: Problem) -> str:
    if problem.is_of_server:
        return "Server"
    if problem.package:
        return problem.package.title
    if problem.name is not None:
        return problem.name or "Settings"
    return "Adapter" if problem.is_of_adapter else "context.xml"
