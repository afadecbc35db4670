"""Keeps the screen to one environment: the tab in front is always of the selected one."""

from __future__ import annotations

from PySide6.QtCore import QObject, QTimer

from admin_gui.gui.commands import entries, overview
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.page import Page


class FrontTab(QObject):
    """Turns to a tab of the environment that is selected, and opens its Overview if it has none.

    `Tabs` sees to the other direction: a tab that comes to the front selects its environment.
    """

    def __init__(self, context: CommandContext) -> None:
        super().__init__(context.tabs)
        self._context = context
        #: The Overview that was opened only for a selection. The next such one replaces it.
        self._passing: Page | None = None
        # A command that selects an environment often opens a tab of it next.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._follow_selection)

    def begin(self) -> None:
        """Follows the selection from now on."""
        self._context.workspace.selection_changed.connect(self._soon.start)
        self._context.tabs.opening_ended.connect(self._soon.start)
        self._follow_selection()

    def _follow_selection(self) -> None:
        tabs = self._context.tabs
        environment = self._context.workspace.current
        front = tabs.currentWidget()
        if environment is None or tabs.is_opening or not isinstance(front, Page):
            return
        if not front.is_of_one_environment or front.folder == environment.folder:
            return
        with tabs.keeping_selection():
            latest = tabs.latest_page(environment.folder)
            if latest:
                tabs.setCurrentWidget(latest)
            else:
                self._open_overview()

    def _open_overview(self) -> None:
        tabs = self._context.tabs
        earlier = self._passing
        if overview.has_overview(self._context):
            overview.show_quietly(self._context)
        else:
            entries.show_context.run(self._context)
            self._context.window.focus_tree()
        front = tabs.currentWidget()
        self._passing = front if isinstance(front, Page) else None
        if earlier and earlier is not front:
            tabs.discard(earlier)
