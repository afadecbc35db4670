"""The main window: puts the tree, the tabs and the views in their places, and connects them."""

from __future__ import annotations

import traceback
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QSplitter, QStackedWidget, QTabWidget, QToolBar, QWidget

from admin_gui.actions.problems import Problem
from admin_gui.gui import dialogs, menus, parts, theme
from admin_gui.gui.activity import Activity
from admin_gui.gui.badges import badge
from admin_gui.gui.bench import Bench
from admin_gui.gui.problems_view import ProblemsView
from admin_gui.gui.startup_view import StartupView
from admin_gui.gui.tabs import Tabs
from admin_gui.gui.tree import Sidebar, Tree
from admin_gui.gui.welcome import Welcome
from admin_gui.gui.workspace import Node, Workspace
from admin_gui.packages.endings import Cancelled
from admin_gui.sdk.errors import AdminError

TITLE = "Target Adapter Administration"
_FIRST_STEPS = ("entries.add_target", "packages.register_file", "running.check", "environments.new")


class MainWindow(QMainWindow):
    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle(f"{TITLE}[*]")
        self.workspace = Workspace(self)
        self.activity = Activity(self.workspace)
        self.tabs = Tabs(self.workspace, self.activity)
        self.bench = Bench(self.workspace, self.activity, self.tabs, self._say, self.show_view)
        self.menus = menus.Menus(self, self.bench)
        self.tree = Tree(self.workspace, partial(badge, self.bench))
        self.sidebar, self.welcome, self.chip = Sidebar(self.tree), Welcome(), parts.Chip()
        self.startup, self.problems = StartupView(self.workspace, self.activity), ProblemsView(self.workspace)
        self._views: dict[str, QWidget] = {"Startup": self.startup, "Problems": self.problems}
        self._arrange()
        self._connect()
        self.tree.fill()
        if first := folder or next(iter(self.workspace.pictures), None):
            self.workspace.select(Node("targets", first))
            self.workspace.select(Node("environment", first))
        self._show_selection()
        self.startup.refresh()
        self.menus.update()
        self.tree.setFocus()
        QTimer.singleShot(50, self, self.workspace.start)

    def _arrange(self) -> None:
        bar = QToolBar("Toolbar", movable=False, iconSize=QSize(16, 16))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        self.menus.fill(bar, ["editing.save", "editing.save_all", "-", "entries.add_target", "-"])
        bar.addWidget(parts.frame(parts.row(self.chip, margins=(theme.TIGHT, 0)), ""))
        self.menus.fill(bar, ["running.check"])
        self.addToolBar(bar)
        self.welcome.offer([self.menus.actions[name] for name in _FIRST_STEPS])
        self._middle = QStackedWidget()
        self._middle.addWidget(self.welcome)
        self._middle.addWidget(self.tabs)
        self.views = parts.named(QTabWidget(), "Views")
        for title, view in self._views.items():
            self.views.addTab(view, title)
        self.down = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self.across = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.resize(QSize(1280, 840).boundedTo(self.screen().availableSize() * 0.94))
        below = min(260, self.height() // 3)
        for splitter, first, second, sizes in (
            (self.down, self._middle, self.views, [self.height() - below, below]),
            (self.across, self.sidebar, self.down, [280, self.width() - 280]),
        ):
            splitter.addWidget(first)
            splitter.addWidget(second)
            splitter.setSizes(sizes)
        self.across.setStretchFactor(1, 1)
        self.down.setCollapsible(0, False)
        self.setCentralWidget(self.across)
        self.statusBar().setSizeGripEnabled(False)

    def _connect(self) -> None:
        # Delete belongs to the tree: anywhere else it edits text.
        delete = self.menus.actions["entries.delete"]
        delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.tree.addAction(delete)
        self.tree.opened.connect(self._open)
        self.tree.customContextMenuRequested.connect(self._context_menu)
        # Queued, so that the program that started the drag is not held up by our dialogs.
        self.tree.files_dropped.connect(self._files_dropped, Qt.ConnectionType.QueuedConnection)
        self.startup.opened.connect(self._open)
        self.problems.clicked.connect(self._go_to)
        self.problems.activated.connect(self._go_to)
        self.problems.counted.connect(self._count_problems)
        self.tabs.changed.connect(self._show_tabs)
        self.activity.changed.connect(self.tree.viewport().update)
        self.activity.check_failed.connect(lambda error: self.report_fault(type(error), error, error.__traceback__))
        self.workspace.selection_changed.connect(self._show_selection)
        self.workspace.changed.connect(self._show_selection)

    def _say(self, message: str) -> None:
        self.statusBar().showMessage(message, 8000)

    def _show_selection(self) -> None:
        picture = self.workspace.current
        self.chip.set(*((picture.name, picture.colour) if picture else ("", "")))
        self.welcome.advice.setText(
            "Open a target in the tree to edit it, or:" if picture else "Begin with an environment."
        )

    def _show_tabs(self) -> None:
        self._middle.setCurrentIndex(int(self.tabs.count() > 0))
        self.setWindowModified(bool(self.tabs.unsaved()))
        self.tree.viewport().update()

    def _count_problems(self, number: int) -> None:
        self.views.setTabText(self.views.indexOf(self.problems), f"Problems ({number:,})" if number else "Problems")

    def _open(self, node: Node) -> None:
        self.workspace.select(node)
        menus.run(self.bench, "entries.open_selected")

    def _go_to(self, problem: Problem) -> None:
        if problem.package:
            self.workspace.select(Node("package", problem.folder, package=problem.package))
        elif problem.name is None:
            self._open(Node("note", problem.folder))
        else:
            with dialogs.reporting(self, f"Cannot open {problem.name}"):
                editor = self.tabs.edit(problem.folder, problem.name)
                if problem.key:
                    editor.form.focus_field(problem.key, problem.cell)

    def _context_menu(self, position: QPoint) -> None:
        node = self.workspace.selected if self.tree.itemAt(position) else None
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.menus.fill(menu, menus.CONTEXT_MENUS[node.kind if node else ""].split())
        menu.popup(self.tree.viewport().mapToGlobal(position))

    def _files_dropped(self, folder: Path, paths: list[str]) -> None:
        from admin_gui.gui.commands import packages

        packages.dropped(self.bench, folder, paths)

    def show_view(self, title: str, *, focus: bool = False) -> None:
        self.views.setCurrentWidget(self._views[title])
        if not self.down.sizes()[1]:
            self.down.setSizes([self.height() * 2 // 3, self.height() // 3])
        if focus:
            self._views[title].setFocus()

    def show_startup(self) -> None:
        self.show_view("Startup", focus=True)

    def show_problems(self) -> None:
        self.show_view("Problems", focus=True)

    def filter(self) -> None:
        self.sidebar.filter.setFocus()
        self.sidebar.filter.selectAll()

    def focus_tree(self) -> None:
        self.tree.setFocus()

    def next_tab(self) -> None:
        self.tabs.step(1)

    def previous_tab(self) -> None:
        self.tabs.step(-1)

    def report_fault(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """For an error that nothing else has caught."""
        if isinstance(error, AdminError):
            if not isinstance(error, Cancelled):
                dialogs.tell(self, TITLE, str(error))
            return
        traceback.print_exception(kind, error, trace)
        if self.findChild(QMessageBox) is None:
            details = "".join(traceback.format_exception(kind, error, trace))
            dialogs.tell(self, TITLE, f"The program has met a fault of its own: {error!r}", details=details)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.tabs.settle(self.tabs.pages(), "quitting"):
            event.ignore()
            return
        for page in self.tabs.pages():
            self.tabs.discard(page)
        self.activity.cancel_checks()
        self.workspace.close()
