"""The main window: puts the tree, the tabs and the views in their places, and connects them."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QToolBar

from admin_gui.gui.app.activity import Activity
from admin_gui.gui.app.concerns import gravest_concern
from admin_gui.gui.app.gui_thread_gc import GarbageCollector
from admin_gui.gui.app.installing import install_libraries
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.window_controls import TITLE, ViewName
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.commands import (
    authoring,
    conditions,
    contents,
    entries,
    jobs,
    navigation,
    overview,
    packages,
    several,
    transfers,
)
from admin_gui.gui.commands.all_environments import show_all_environments
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.uncaught_errors import report_uncaught
from admin_gui.gui.pages.page import Page
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree.all_environments_button import AllEnvironmentsButton
from admin_gui.gui.tree.badges import badge
from admin_gui.gui.tree.sidebar import Sidebar
from admin_gui.gui.tree.view import EnvironmentTree
from admin_gui.gui.views.panel import Views
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.row_table import row_height
from admin_gui.gui.window import menus
from admin_gui.gui.window.adapter_notice import AdapterNotice
from admin_gui.gui.window.command_actions import CommandActions
from admin_gui.gui.window.front_tab import FrontTab
from admin_gui.gui.window.server_notices import OutageNotice, SettledCallsNotice
from admin_gui.gui.window.session import Session, WindowParts
from admin_gui.gui.window.tabs import Tabs
from admin_gui.gui.window.welcome import Welcome
from admin_gui.model.hosts import HostPath
from admin_gui.model.problems import Problem
from admin_gui.model.watching import Subscribed

if TYPE_CHECKING:
    from admin_gui.gui.window.login_questions import LoginQuestions

#: Imported in idle time, so that the first editor opens as quickly as later ones.
_EDITOR_MODULES = (
    "admin_gui.gui.form.text_fields",
    "admin_gui.gui.form.table_view",
    "admin_gui.gui.pages.editor",
    "admin_gui.gui.data.data_tab",
)
_FIRST_SIZE = QSize(1280, 840)
_SIDEBAR_WIDTH = 280
_VIEWS_HEIGHT = 280
_MESSAGE_MS = 8000


class MainWindow(QMainWindow):
    """Holds the window's parts, and is the `WindowControls` of its commands."""

    def __init__(self, subscribed: Subscribed, folder: HostPath | None = None) -> None:
        """Selects the environment in `folder`, or else the one that was selected last time."""
        super().__init__()
        self.setWindowTitle(f"{TITLE}[*]")
        self._collector = GarbageCollector(self)
        self.workspace = Workspace(subscribed, self)
        self.activity = Activity(self.workspace)
        self.tabs = Tabs(self.workspace, self.activity)
        self.context = CommandContext(self.workspace, self.activity, self.tabs, self)
        self.commands = CommandActions(self, self.context)
        self.tree = EnvironmentTree(self.workspace, partial(badge, self.context))
        self.all_environments = AllEnvironmentsButton(
            self.context, self.commands[show_all_environments]
        )
        self.sidebar = Sidebar(self.tree, self.all_environments)
        self.welcome = Welcome([self.commands[each] for each in menus.FIRST_STEPS])
        self.chip = labels.EnvironmentChip()
        self.views = Views(self.context, partial(self.commands.pop_up, menus.MONITOR_MENU))
        self.notice = AdapterNotice(self.context)
        self.outage_notice = OutageNotice(self.context)
        self.settled_notice = SettledCallsNotice(self.workspace)
        self._middle = QStackedWidget()
        #: Parts the tabs from the views.
        self.down = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        #: Parts the sidebar from the rest.
        self.across = QSplitter(handleWidth=1, childrenCollapsible=False)
        parts = WindowParts(self, self.across, self.down, self.tree, self.views)
        self.session = Session(self.context, parts)
        self._front_tab = FrontTab(self.context)

        self._add_bars()
        self._arrange()
        self._connect_tree()
        self._connect_rest()
        last_selected = self.session.restore_layout()
        self.tree.fill()
        self._select_first(folder or last_selected)

        self._login_questions: LoginQuestions | None = None
        self._is_painted = False
        #: The rows that the tree marks as unsaved, each with whether its edits have a fault.
        self._unsaved: dict[Node, bool] = {}
        self._front_page_folds_views = False
        #: What can wait until the window is painted.
        self._idle_steps: list[Callable[[], object]] = [
            self.tree.viewport,
            # Before all that may connect to a server.
            self._take_login_questions,
            partial(self.session.restore_tabs, folder),
            *(partial(importlib.import_module, name) for name in _EDITOR_MODULES),
            # Last, since their threads would slow the steps above.
            self.workspace.start,
            partial(self.workspace.background.run, icons.read_all),
        ]

    def say(self, message: str) -> None:
        """Shows a short message in the status bar."""
        self.statusBar().showMessage(message, _MESSAGE_MS)

    def show_view(self, name: ViewName, *, focus: bool = False) -> None:
        """Brings a view to the front, and makes room for it."""
        self.views.bring_to_front(list(ViewName).index(name))
        rows = 4
        environment = self.workspace.current
        if environment and environment.view and not focus:
            # Enough for each source and target to be seen, where the tabs can spare it.
            rows = len(environment.view.entries())
        wanted_height = min((rows + 3) * row_height(self), self.down.height() // 3)
        if self._views_height() < wanted_height:
            self._set_views_height(wanted_height)
        if focus:
            self.views.view(name).setFocus()

    def show_overview(self, *, focus: bool) -> None:
        """Opens the selected environment's Overview, and perhaps gives it the keyboard."""
        if focus:
            overview.show_overview.run(self.context)
        else:
            overview.show_quietly(self.context)
        self._fold_views_for_page()

    def show_contents(self) -> None:
        """Opens the selected target's page Contents."""
        contents.show_contents.run(self.context)

    def focused_view(self) -> ViewName | None:
        """Returns the view that has the keyboard, if one does."""
        focused = self.focusWidget()
        if focused is None or not self.views.isAncestorOf(focused):
            return None
        return list(ViewName)[self.views.tab_bar.currentIndex()]

    def toggle_views(self) -> None:
        """Hides the views, or shows them again."""
        if self._views_height() and not self.views.is_folded:
            self._set_views_height(0)
        else:
            self.views.unfold()
            self._set_views_height(self.down.height() // 3)

    def focus_filter(self) -> None:
        """Gives the keyboard to the tree's filter box."""
        self.sidebar.filter.setFocus()
        self.sidebar.filter.selectAll()

    def focus_tree(self) -> None:
        """Gives the keyboard to the tree."""
        self.tree.setFocus()

    def move_edits(self, old: HostPath, new: HostPath) -> None:
        """Takes an environment's unsaved edits along to its new address."""
        self.session.move_edits(old, new)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Begins the idle steps, the first time."""
        if not self._is_painted:
            self._is_painted = True
            QTimer.singleShot(20, self, self._take_idle_step)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Asks about unsaved edits, and then ends all that the window has under way."""
        if not self.session.may_close():
            event.ignore()
            return
        self._idle_steps.clear()
        if self._login_questions:
            self._login_questions.close()
        self.session.close()
        for page in self.tabs.pages():
            self.tabs.discard(page)
        self.activity.cancel_all()
        self.workspace.close()
        self._collector.close()

    def _add_bars(self) -> None:
        for title, items in menus.MENU_BAR.items():
            self.commands.fill(self.menuBar().addMenu(title), items)
        toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(icons.SIZE, icons.SIZE))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        self.commands.fill(toolbar, menus.TOOLBAR_LEFT)
        toolbar.addWidget(layouts.frame(layouts.row(self.chip, margins=(style.TIGHT, 0)), role=""))
        self.commands.fill(toolbar, menus.TOOLBAR_RIGHT)
        self.addToolBar(toolbar)
        self.statusBar().setSizeGripEnabled(False)

    def _arrange(self) -> None:
        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() * 0.94))
        self._middle.addWidget(self.welcome)
        self._middle.addWidget(self.tabs)

        notices = (self.outage_notice, self.settled_notice, self.notice)
        top = layouts.column(*notices, self._middle, gap=0, grow=self._middle)
        views_height = min(_VIEWS_HEIGHT, self.height() * 3 // 10)
        self.down.addWidget(layouts.frame(top, role=""))
        self.down.addWidget(self.views)
        self.down.setSizes([self.height() - views_height, views_height])
        self.down.setCollapsible(0, False)

        self.across.addWidget(self.sidebar)
        self.across.addWidget(self.down)
        self.across.setSizes([_SIDEBAR_WIDTH, self.width() - _SIDEBAR_WIDTH])
        self.across.setStretchFactor(1, 1)
        self.setCentralWidget(self.across)

    def _connect_tree(self) -> None:
        # Delete belongs to the tree: anywhere else it edits text.
        delete = self.commands[entries.delete]
        delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.tree.addAction(delete)
        self.tree.opened.connect(self._open)
        self.tree.customContextMenuRequested.connect(self._show_tree_menu)
        # Queued, so that the program that started the drag is not held up by our dialogs.
        self.tree.files_dropped.connect(self._files_dropped, Qt.ConnectionType.QueuedConnection)
        self.tree.entry_dropped.connect(self._entry_dropped, Qt.ConnectionType.QueuedConnection)

    def _connect_rest(self) -> None:
        self.views.opened.connect(self._open)
        self.views.problem_chosen.connect(self._go_to)
        self.tabs.changed.connect(self._show_tabs)
        self.tabs.currentChanged.connect(self._follow_front_page)
        self.tabs.try_pressed.connect(partial(authoring.try_events.run, self.context))
        self.tabs.preview_pressed.connect(partial(jobs.preview.run, self.context))
        self.tabs.contents_pressed.connect(self.show_contents)
        self.session.restored.connect(self._front_tab.begin)
        self.activity.changed.connect(self.tree.follow_states)
        self.activity.failed.connect(partial(report_uncaught, self))
        self.workspace.selection_changed.connect(self._show_selection)
        self.workspace.selection_changed.connect(self._move_focus)
        self.workspace.changed.connect(self._show_selection)
        self.workspace.contacts_changed.connect(self._show_selection)

    def _select_first(self, folder: HostPath | None) -> None:
        folder = folder or next(iter(self.workspace.environments), None)
        if folder is not None:
            # Selecting a row within the environment opens it.
            self.workspace.select(Node(NodeKind.TARGETS, folder))
            self.workspace.select(Node(NodeKind.ENVIRONMENT, folder))
        self._show_selection()
        self.commands.update()
        self.tree.setFocus()

    def _take_idle_step(self) -> None:
        """Takes one step at each turn of the event loop."""
        if self._idle_steps:
            step = self._idle_steps.pop(0)
            try:
                step()
            finally:
                QTimer.singleShot(5, self, self._take_idle_step)

    def _take_login_questions(self) -> None:
        from admin_gui.gui.window.login_questions import LoginQuestions

        self._login_questions = LoginQuestions(self)

    def _views_height(self) -> int:
        return self.down.sizes()[1]

    def _set_views_height(self, height: int) -> None:
        self.down.setSizes([self.down.height() - height, height])

    def _follow_front_page(self) -> None:
        """Leaves the views as the user has them, from one page that folds them to the next."""
        page = self.tabs.currentWidget()
        folds_views = isinstance(page, Page) and page.FOLDS_VIEWS
        if folds_views == self._front_page_folds_views:
            return
        self._front_page_folds_views = folds_views
        if folds_views:
            self._fold_views_for_page()
        else:
            self.views.unfold()

    def _fold_views_for_page(self) -> None:
        """Gives the page in front their room, unless the user is working in one of them."""
        if self._front_page_folds_views and self.focused_view() is None:
            self.views.fold()

    def _show_selection(self) -> None:
        environment = self.workspace.current
        if environment is None:
            self.chip.set("", "")
            self.welcome.advice.setText("Begin with an environment.")
        else:
            outage = self.workspace.outage(environment.folder)
            self.chip.set_environment(environment, outage.state if outage else "")
            self.welcome.advice.setText("Open a target in the tree to edit it, or:")

    def _move_focus(self) -> None:
        """Takes the focus from a page that no longer stands for the selection.

        Otherwise it would take the selection back, once the dialog that changed it has closed.
        """
        page = self.tabs.currentWidget()
        node = self.workspace.selected
        focused = self.focusWidget()
        if not isinstance(page, Page) or node is None or focused is None:
            return
        if not page.is_of_one_environment:
            return
        stands_for_selection = node.folder == page.folder and page.node in (None, node)
        if page.isAncestorOf(focused) and not stands_for_selection:
            self.tree.setFocus()

    def _show_tabs(self) -> None:
        has_last_tab_closed = not self.tabs.count() and self._middle.currentWidget() is self.tabs
        focused = self.focusWidget()
        if has_last_tab_closed and not (focused and self.views.isAncestorOf(focused)):
            self.tree.setFocus()
        self._middle.setCurrentWidget(self.tabs if self.tabs.count() else self.welcome)
        unsaved = {editor.node: bool(editor.draft.faults()) for editor in self.tabs.unsaved()}
        self.setWindowModified(bool(unsaved))
        if unsaved != self._unsaved:
            self._unsaved = unsaved
            self.tree.paint_again()

    def _open(self, node: Node) -> None:
        if node in self.workspace.selected_together:
            several.edit.run(self.context)
            return
        self.workspace.select(node)
        navigation.open_selected.run(self.context)

    def _go_to(self, problem: Problem) -> None:
        folder = problem.folder
        if problem.is_of_server:
            self._open(Node(NodeKind.ENVIRONMENT, folder))
        elif problem.libraries_to_install:
            install_libraries(self.workspace, self, folder, problem.libraries_to_install)
        elif problem.package:
            self.workspace.select(Node(NodeKind.PACKAGE, folder, package=problem.package))
        elif problem.is_of_adapter:
            kind = NodeKind.ENTRY if problem.name else NodeKind.ENVIRONMENT
            self.workspace.select(Node(kind, folder, problem.name or ""))
            self._show_trouble_of(problem)
        elif problem.name is None:
            self._open(Node(NodeKind.NOTE, folder))
        else:
            with prompts.reporting(self, f"Cannot open {problem.name}"):
                editor = self.tabs.edit(folder, problem.name)
                if problem.key:
                    editor.form.focus_field(problem.key, problem.cell)

    def _show_trouble_of(self, problem: Problem) -> None:
        """Goes to the page Contents for a problem with a target's data, and else to the Monitor."""
        reading = self.activity.reading(problem.folder, problem.name or "")
        is_of_data = gravest_concern(reading) and not conditions.is_failing(self.context)
        if is_of_data and conditions.is_target(self.context):
            self.show_contents()
        else:
            self.show_view(ViewName.MONITOR)

    def _show_tree_menu(self, position: QPoint) -> None:
        node = self.workspace.selected
        items = menus.EMPTY_TREE_MENU
        if node is not None and self.tree.indexAt(position).isValid():
            items = menus.TREE_MENUS[node.kind]
        self.commands.pop_up(items, self.tree.viewport().mapToGlobal(position))

    def _entry_dropped(self, node: Node, destination: HostPath) -> None:
        self.workspace.select(node)
        with prompts.reporting(self, transfers.promote.title):
            transfers.promote_to(self.context, destination)

    def _files_dropped(self, folder: HostPath, paths: list[str]) -> None:
        packages.dropped(self.context, folder, paths)
