"""The main window: puts the tree, the tabs and the views in their places, and connects them."""

from __future__ import annotations

import importlib
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox, QSplitter, QStackedWidget, QToolBar

from admin_gui.gui.app.activity import Activity
from admin_gui.gui.app.gui_thread_gc import Collector
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.commands import authoring, entries, jobs, navigation, packages, transfers
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.page import Page
from admin_gui.gui.theme import style
from admin_gui.gui.tree.badges import badge
from admin_gui.gui.tree.view import Sidebar, Tree
from admin_gui.gui.views.panel import TITLES, Views
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.window import menus
from admin_gui.gui.window.adapter_notice import AdapterNotice
from admin_gui.gui.window.command_actions import CommandActions
from admin_gui.gui.window.session import Session
from admin_gui.gui.window.tabs import Tabs
from admin_gui.gui.window.welcome import Welcome
from admin_gui.model.errors import Cancelled
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.model.problems import Problem

TITLE = "Target Adapter Administration"
_EDITOR_MODULES = (
    "actions.settings.editing",
    "gui.form.text_fields",
    "gui.form.table_view",
    "gui.pages.editor",
)


class MainWindow(QMainWindow):
    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle(f"{TITLE}[*]")
        self._collector = Collector(self)
        self.workspace = Workspace(self)
        self.activity = Activity(self.workspace)
        self.tabs = Tabs(self.workspace, self.activity)
        self.context = CommandContext(self.workspace, self.activity, self.tabs, self)
        self.commands = CommandActions(self, self.context)
        for title, items in menus.MENU_BAR.items():
            self.commands.fill(self.menuBar().addMenu(title), items)
        self.tree = Tree(self.workspace, partial(badge, self.context))
        self.sidebar, self.welcome, self.chip = (
            Sidebar(self.tree),
            Welcome(),
            labels.EnvironmentChip(),
        )
        self.views, self.notice = (
            Views(self.context, partial(self.commands.pop_up, menus.MONITOR_MENU)),
            AdapterNotice(self.context),
        )
        self.session = Session(self)
        self._arrange()
        self._connect()
        first = self.session.restore_layout()
        self.tree.fill()
        if first := folder or first or next(iter(self.workspace.environments), None):
            self.workspace.select(Node(NodeKind.TARGETS, first))
            self.workspace.select(Node(NodeKind.ENVIRONMENT, first))
        self._show_selection()
        self.commands.update()
        self.tree.setFocus()
        #: What can wait until the window is painted. The imports let the first editor open as quickly as later ones.
        self._to_do: list[Callable[[], object]] = [
            self.tree.viewport,
            partial(self.session.restore_tabs, folder),
            *(partial(importlib.import_module, f"admin_gui.{name}") for name in _EDITOR_MODULES),
            # Last, since their threads would slow the steps above.
            self.workspace.start,
            self.activity.start,
        ]
        self._is_painted = False

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._is_painted:
            self._is_painted = True
            QTimer.singleShot(20, self, self._go_on)

    def _go_on(self) -> None:
        """One step at each turn of the event loop."""
        if self._to_do:
            QTimer.singleShot(5, self, self._go_on)
            self._to_do.pop(0)()

    def _arrange(self) -> None:
        bar = QToolBar("Toolbar", movable=False, iconSize=QSize(16, 16))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        self.commands.fill(bar, menus.TOOLBAR_LEFT)
        bar.addWidget(layouts.frame(layouts.row(self.chip, margins=(style.TIGHT, 0)), ""))
        self.commands.fill(bar, menus.TOOLBAR_RIGHT)
        self.addToolBar(bar)
        self.welcome.offer([self.commands[each] for each in menus.FIRST_STEPS])
        self._middle = QStackedWidget()
        self._middle.addWidget(self.welcome)
        self._middle.addWidget(self.tabs)
        top = layouts.frame(layouts.column(self.notice, self._middle, gap=0, grow=self._middle), "")
        self.down = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self.across = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.resize(QSize(1280, 840).boundedTo(self.screen().availableSize() * 0.94))
        below = min(280, self.height() * 3 // 10)
        for splitter, first, second, sizes in (
            (self.down, top, self.views, [self.height() - below, below]),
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
        delete = self.commands[entries.delete]
        delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.tree.addAction(delete)
        self.tree.opened.connect(self._open)
        self.tree.customContextMenuRequested.connect(self._context_menu)
        # Queued, so that the program that started the drag is not held up by our dialogs.
        self.tree.files_dropped.connect(self._files_dropped, Qt.ConnectionType.QueuedConnection)
        self.tree.entry_dropped.connect(self._entry_dropped, Qt.ConnectionType.QueuedConnection)
        self.views.opened.connect(self._open)
        self.views.problem_chosen.connect(self._go_to)
        self.tabs.changed.connect(self._show_tabs)
        self.tabs.try_pressed.connect(partial(authoring.try_events.run, self.context))
        self.tabs.preview_pressed.connect(partial(jobs.preview.run, self.context))
        self.activity.changed.connect(self.tree.paint_again)
        self.activity.failed.connect(
            lambda error: self.report_fault(type(error), error, error.__traceback__)
        )
        self.workspace.selection_changed.connect(self._show_selection)
        self.workspace.selection_changed.connect(self._move_focus)
        self.workspace.changed.connect(self._show_selection)

    def say(self, message: str) -> None:
        self.statusBar().showMessage(message, 8000)

    def _show_selection(self) -> None:
        environment = self.workspace.current
        self.chip.set(*((environment.name, environment.colour) if environment else ("", "")))
        self.welcome.advice.setText(
            "Open a target in the tree to edit it, or:"
            if environment
            else "Begin with an environment."
        )

    def _move_focus(self) -> None:
        """A page that has the focus would take the selection back, once the dialog that changed it has closed."""
        page, node, focused = self.tabs.currentWidget(), self.workspace.selected, self.focusWidget()
        if isinstance(page, Page) and node and focused and page.isAncestorOf(focused):
            stands_for_it = node.folder == page.folder and page.node in (None, node)
            if not stands_for_it:
                self.tree.setFocus()

    def _show_tabs(self) -> None:
        self._middle.setCurrentIndex(int(self.tabs.count() > 0))
        self.setWindowModified(bool(self.tabs.unsaved()))
        self.tree.paint_again()

    def _open(self, node: Node) -> None:
        self.workspace.select(node)
        navigation.open_selected.run(self.context)

    def _go_to(self, problem: Problem) -> None:
        if problem.package:
            self.workspace.select(Node(NodeKind.PACKAGE, problem.folder, package=problem.package))
        elif problem.is_of_adapter:
            kind = NodeKind.ENTRY if problem.name else NodeKind.ENVIRONMENT
            self.workspace.select(Node(kind, problem.folder, problem.name or ""))
            self.show_view(ViewName.MONITOR)
        elif problem.name is None:
            self._open(Node(NodeKind.NOTE, problem.folder))
        else:
            with prompts.reporting(self, f"Cannot open {problem.name}"):
                editor = self.tabs.edit(problem.folder, problem.name)
                if problem.key:
                    editor.form.focus_field(problem.key, problem.cell)

    def _context_menu(self, position: QPoint) -> None:
        node = self.workspace.selected if self.tree.itemAt(position) else None
        self.commands.pop_up(
            menus.TREE_MENUS[node.kind] if node else menus.EMPTY_TREE_MENU,
            self.tree.viewport().mapToGlobal(position),
        )

    def _entry_dropped(self, node: Node, destination: Path) -> None:
        self.workspace.select(node)
        with prompts.reporting(self, transfers.promote.title):
            transfers.promote_to(self.context, destination)

    def _files_dropped(self, folder: Path, paths: list[str]) -> None:
        packages.dropped(self.context, folder, paths)

    def show_view(self, name: ViewName, *, focus: bool = False) -> None:
        self.views.bring_to_front(TITLES.index(name))
        # Enough for each source and target to be seen, where the tabs can spare it.
        environment = self.workspace.current
        rows = (
            len(environment.view.entries()) if environment and environment.view and not focus else 4
        )
        wanted = min((rows + 3) * (self.fontMetrics().height() + 11), self.down.height() // 2)
        if self.down.sizes()[1] < wanted:
            self.down.setSizes([self.down.height() - wanted, wanted])
        if focus:
            self.views.view(name).setFocus()

    def toggle_views(self) -> None:
        self.down.setSizes(
            [1, 0] if self.down.sizes()[1] else [self.height() * 2 // 3, self.height() // 3]
        )

    def focus_filter(self) -> None:
        self.sidebar.filter.setFocus()
        self.sidebar.filter.selectAll()

    def focus_tree(self) -> None:
        self.tree.setFocus()

    def report_fault(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """For an error that nothing else has caught."""
        if isinstance(error, AdminError):
            if not isinstance(error, Cancelled):
                prompts.tell(self, TITLE, str(error))
            return
        traceback.print_exception(kind, error, trace)
        if self.findChild(QMessageBox) is None:
            details = "".join(traceback.format_exception(kind, error, trace))
            prompts.tell(
                self, TITLE, f"The program has met a fault of its own: {error!r}", details=details
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.tabs.settle(self.tabs.pages(), "quitting"):
            event.ignore()
            return
        self._to_do.clear()
        self.session.close()
        for page in self.tabs.pages():
            self.tabs.discard(page)
        self.activity.cancel_checks()
        self.workspace.close()
        self._collector.close()
