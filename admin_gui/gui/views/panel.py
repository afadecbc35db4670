"""The views below the tabs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.commands.packages import install_missing
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.greying import grey_out

TITLES = tuple(ViewName)
#: Qt's QWIDGETSIZE_MAX, which PySide does not have.
_ANY_HEIGHT = 2**24 - 1


class Views(QWidget):
    """Shows one view at a time, under a bar of their titles.

    Each is imported and made when it is first shown, which keeps the window's start quick.
    """

    #: A `Node` to open.
    opened = Signal(object)
    #: A `Problem` to go to.
    problem_chosen = Signal(object)

    def __init__(self, context: CommandContext, show_menu: Callable[[QPoint], None]) -> None:
        super().__init__()
        self._context = context
        self._show_menu = show_menu
        #: The height that it had before it was folded.
        self.unfolded_height = 0
        self._views: dict[ViewName, QWidget] = {}
        #: What a view shows beside the titles, which leaves its rows more room.
        self._corners: dict[ViewName, QWidget] = {}
        self.tab_bar = labels.named(QTabBar(), "Views", expanding=False, usesScrollButtons=False)
        for title in TITLES:
            self.tab_bar.addTab(title)
        self._top = layouts.row(self.tab_bar, gap=style.SMALL)
        self._top.setAlignment(self.tab_bar, Qt.AlignmentFlag.AlignLeft)
        self._stack = QStackedWidget()
        self._stack.addWidget(layouts.frame(layouts.column()))  # until the first view is made
        top_frame = layouts.frame(self._top, "calm")
        self.setLayout(layouts.column(top_frame, self._stack, gap=0, grow=self._stack))
        self.tab_bar.currentChanged.connect(self._show)
        self.tab_bar.tabBarClicked.connect(self.unfold)
        context.workspace.problems_changed.connect(self._count_problems)
        context.workspace.contacts_changed.connect(self._mark_outdated)
        context.workspace.selection_changed.connect(self._mark_outdated)

    @property
    def is_folded(self) -> bool:
        """Whether only the titles are in sight."""
        return self._stack.isHidden()

    def fold(self) -> None:
        """Leaves only the titles in sight."""
        if self.is_folded:
            return
        self.unfolded_height = self.height()
        self._stack.hide()
        self.setMaximumHeight(self.tab_bar.sizeHint().height())
        self._show_corner()

    def unfold(self) -> None:
        """Shows the view in front again."""
        self.setMaximumHeight(_ANY_HEIGHT)
        self._stack.show()
        self._show_corner()

    def bring_to_front(self, index: int) -> None:
        """Shows the view that has this place in `TITLES`."""
        self.tab_bar.setCurrentIndex(index)
        self._show(self.tab_bar.currentIndex())

    def view(self, name: ViewName) -> QWidget:
        """Returns a view, which it makes if need be."""
        if name not in self._views:
            view = self._make(name)
            self._views[name] = view
            self._stack.addWidget(view)
            self._mark_outdated()
            corner = getattr(view, "corner", None)
            if corner:
                corner.hide()
                self._corners[name] = corner
                self._top.addWidget(corner, 1)
        return self._views[name]

    def _show(self, index: int) -> None:
        self._stack.setCurrentWidget(self.view(TITLES[index]))
        self.unfold()

    def _show_corner(self) -> None:
        in_front = TITLES[self.tab_bar.currentIndex()]
        for name, corner in self._corners.items():
            corner.setVisible(name == in_front and not self.is_folded)

    def _make(self, name: ViewName) -> QWidget:
        workspace = self._context.workspace
        match name:
            case ViewName.STARTUP:
                from admin_gui.gui.views.startup_view import StartupView

                startup = StartupView(workspace, self._context.activity)
                startup.opened.connect(self.opened)
                startup.install_pressed.connect(partial(install_missing.run, self._context))
                return startup
            case ViewName.MONITOR:
                from admin_gui.gui.views.monitor_view import MonitorView

                return MonitorView(self._context, self._show_menu)
            case ViewName.LOG:
                from admin_gui.gui.views.log_view import LogView

                return LogView(workspace)
            case ViewName.PROBLEMS:
                from admin_gui.gui.views.problems_view import ProblemsView

                problems = ProblemsView(workspace)
                problems.clicked.connect(self.problem_chosen)
                problems.activated.connect(self.problem_chosen)
                return problems

    def _mark_outdated(self) -> None:
        workspace = self._context.workspace
        outage = workspace.outage(workspace.selected.folder if workspace.selected else None)
        is_outdated = outage is not None and outage.last_heard is not None
        for name, view in self._views.items():
            # Problems is of all environments.
            grey_out(view, is_outdated and name != ViewName.PROBLEMS)

    def _count_problems(self) -> None:
        count = len(self._context.workspace.all_problems())
        title = str(ViewName.PROBLEMS)
        if count:
            title += f" ({count:,})"
        self.tab_bar.setTabText(TITLES.index(ViewName.PROBLEMS), title)
