"""The views below the tabs. Each is made when it is first shown."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels, layouts

TITLES = tuple(ViewName)


class Views(QWidget):
    #: A `Node` to open, and a `Problem` to go to.
    opened = Signal(object)
    problem_chosen = Signal(object)

    def __init__(self, context: CommandContext, show_menu: Callable[[QPoint], None]) -> None:
        super().__init__()
        self._context, self._show_menu = context, show_menu
        self._made: dict[str, Any] = {}
        self.tab_bar, self._stack = (
            labels.named(QTabBar(), "Views", expanding=False, usesScrollButtons=False),
            QStackedWidget(),
        )
        for title in TITLES:
            self.tab_bar.addTab(title)
        #: A view's `corner` stands beside the tabs, which leaves the rows below more room.
        self._top = layouts.row(self.tab_bar, gap=style.SMALL)
        self._top.setAlignment(self.tab_bar, Qt.AlignmentFlag.AlignLeft)
        self.setLayout(
            layouts.column(layouts.frame(self._top, "calm"), self._stack, gap=0, grow=self._stack)
        )
        self.tab_bar.currentChanged.connect(self._show)
        context.workspace.problems_changed.connect(self._count_problems)
        self._stack.addWidget(layouts.frame(layouts.column()))  # until the first view is made

    def bring_to_front(self, index: int) -> None:
        self.tab_bar.setCurrentIndex(index)
        self._show(self.tab_bar.currentIndex())

    def _show(self, index: int) -> None:
        shown = self.view(TITLES[index])
        self._stack.setCurrentWidget(shown)
        for view in self._made.values():
            if hasattr(view, "corner"):
                view.corner.setVisible(view is shown)

    def view(self, title: str) -> Any:
        if title not in self._made:
            self._made[title] = made = self._make(title)
            self._stack.addWidget(made)
            if corner := getattr(made, "corner", None):
                corner.hide()
                self._top.addWidget(corner, 1)
        return self._made[title]

    def _make(self, title: str) -> QWidget:
        workspace = self._context.workspace
        if title == "Startup":
            from admin_gui.gui.views.startup_view import StartupView

            startup = StartupView(workspace, self._context.activity)
            startup.opened.connect(self.opened)
            return startup
        if title == "Monitor":
            from admin_gui.gui.views.monitor_view import MonitorView

            return MonitorView(self._context, self._show_menu)
        if title == "Log":
            from admin_gui.gui.views.log_view import LogView

            return LogView(workspace)
        from admin_gui.gui.views.problems_view import ProblemsView

        problems = ProblemsView(workspace)
        problems.clicked.connect(self.problem_chosen)
        problems.activated.connect(self.problem_chosen)
        return problems

    def _count_problems(self) -> None:
        number = sum(map(len, self._context.workspace.problems.values()))
        self.tab_bar.setTabText(
            TITLES.index(ViewName.PROBLEMS), f"Problems ({number:,})" if number else "Problems"
        )
