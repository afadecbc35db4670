"""Brings the window back as it was: its layout, its tabs, and after a crash its unsaved edits."""

from __future__ import annotations

import contextlib
import json
import logging
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import shiboken6
from PySide6.QtCore import QByteArray, QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter

from admin_gui.gui.app import remembered
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import (
    captures,
    contents,
    entries,
    overview,
    records,
    running,
    set_aside,
    versions,
)
from admin_gui.gui.commands.all_environments import show_all_environments
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.page import Page, PageKind
from admin_gui.gui.tree.view import EnvironmentTree
from admin_gui.gui.views.panel import Views
from admin_gui.gui.window.kept_drafts import KeptDrafts
from admin_gui.model.hosts import HostPath, host_path
from admin_gui.sdk.errors import AdminError

log = logging.getLogger(__name__)

_KEY = "session"
_KEEP = "Keep Them"
_KEEPING_DELAY_MS = 400
#: With more, a window that has no tabs to bring back opens on All Environments.
_FEW_ENVIRONMENTS = 2
#: The command that opens each page of a whole environment.
_PAGE_COMMANDS: dict[str, WindowCommand] = {
    PageKind.OVERVIEW: overview.show_overview,
    PageKind.CONTEXT: entries.show_context,
    PageKind.EVENTS: running.show_events,
    PageKind.COMPARE: versions.compare,
    PageKind.HISTORY: versions.history,
    PageKind.INSPECT: captures.inspect,
    PageKind.KEPT_RECORDS: records.show_kept_records,
    PageKind.SET_ASIDE: set_aside.show_set_aside,
}
#: The same for each page of one target, but for its editor.
_TARGET_PAGE_COMMANDS: dict[str, WindowCommand] = {PageKind.CONTENTS: contents.show_contents}


class _Tab(NamedTuple):
    folder: str
    #: The page's entry, if it has one.
    name: str | None
    #: A `PageKind`.
    kind: str


class _Layout(msgspec.Struct):
    """Holds what is remembered. Its fields' names are those in the user's file."""

    geometry: str = ""
    #: The sizes in the two splitters.
    across: list[int] = []
    down: list[int] = []
    #: By folder, whether the environment's row is expanded.
    open: dict[str, bool] = {}
    selected: str = ""
    tabs: list[_Tab] = []
    #: The indexes of the tab and of the view that are in front.
    front: int = 0
    view: int = 0


class WindowParts(NamedTuple):
    """Holds the widgets whose state is remembered."""

    window: QMainWindow
    across: QSplitter
    down: QSplitter
    tree: EnvironmentTree
    views: Views


class Session(QObject):
    """Restores what was remembered, and from then on keeps that up with the window."""

    #: The tabs are back.
    restored = Signal()

    def __init__(self, context: CommandContext, parts: WindowParts) -> None:
        super().__init__(parts.window)
        #: Whether all is restored, and the window not yet closed.
        self.is_open = False
        self._is_closed = False
        self._context = context
        self._parts = parts
        self._drafts = KeptDrafts(context)
        self._layout = _remembered_layout()
        #: The remembered tabs of environments whose server has not answered yet.
        self._late_tabs: list[_Tab] = []
        self._is_opening_late = False
        self._opening_late = QTimer(self, singleShot=True)
        self._opening_late.timeout.connect(self._open_late)
        self._keeping = QTimer(self, singleShot=True, interval=_KEEPING_DELAY_MS)
        self._keeping.timeout.connect(self._keep)

    @property
    def is_restoring(self) -> bool:
        """Whether the tabs of a server that has answered are about to come back."""
        return self._is_opening_late or self._opening_late.isActive()

    def restore_layout(self) -> HostPath | None:
        """Sizes the window and its parts. Returns the environment that was selected."""
        layout = self._layout
        parts = self._parts
        if not layout.geometry:
            return None
        parts.window.restoreGeometry(QByteArray.fromBase64(layout.geometry.encode()))
        parts.across.setSizes(layout.across)
        parts.down.setSizes(layout.down)
        for folder, is_expanded in layout.open.items():
            parts.tree.chosen[Node(NodeKind.ENVIRONMENT, host_path(folder))] = is_expanded
        selected = host_path(layout.selected)
        if selected not in self._context.workspace.environments:
            return None
        return selected

    def restore_tabs(self, wanted: HostPath | None) -> None:
        """Opens the tabs, one at each turn of the event loop. A `wanted` folder stays selected."""
        self._parts.views.bring_to_front(self._layout.view)
        selected = self._context.workspace.selected
        waiting = [tab for tab in self._layout.tabs if not self._is_late(tab.folder)]
        self._late_tabs = [tab for tab in self._layout.tabs if self._is_late(tab.folder)]

        def step() -> None:
            if self._is_closed:
                return
            if waiting:
                self._open(waiting.pop(0))
                QTimer.singleShot(0, self, step)
                return
            if self._layout.tabs:
                is_in_front = self._turn_to_front_tab()
                if wanted or not is_in_front:
                    self._context.workspace.select(selected)
                self._parts.tree.setFocus()
            self._begin_keeping()
            if not self._context.tabs.count():
                self._open_first_tab(wanted)

        step()

    def _is_late(self, folder: str) -> bool:
        return self._context.workspace.outage(host_path(folder)) is not None

    def _turn_to_front_tab(self) -> bool:
        """Returns whether the tab that was in front is open."""
        front = self._layout.tabs[self._layout.front : self._layout.front + 1]
        for page in self._context.tabs.pages():
            if _tab_of(page) in front:
                self._context.tabs.setCurrentWidget(page)
                return True
        return False

    def _open_late_soon(self) -> None:
        if self._late_tabs or self._drafts.waiting_folders:
            self._opening_late.start(0)

    def _open_late(self) -> None:
        """Brings back the tabs and the edits of a server that has answered, behind the user's."""
        if self._is_closed:
            return
        if self._is_opening_late or QApplication.activeModalWidget():
            self._opening_late.start(_KEEPING_DELAY_MS)
            return
        due = [tab for tab in self._late_tabs if not self._is_late(tab.folder)]
        folders = self._drafts.waiting_folders
        if not due and all(self._is_late(str(folder)) for folder in folders):
            return
        self._late_tabs = [tab for tab in self._late_tabs if tab not in due]
        with self._opening_late_now(), self._keeping_place():
            for tab in due:
                self._open(tab)
            self._drafts.recover_waiting()
        selected = self._context.workspace.selected
        front = self._layout.tabs[self._layout.front : self._layout.front + 1]
        if selected and any(tab in due and tab.folder == str(selected.folder) for tab in front):
            self._turn_to_front_tab()

    @contextlib.contextmanager
    def _opening_late_now(self) -> Iterator[None]:
        """Events are handled while an editor opens, and none of them may open it a second time."""
        self._is_opening_late = True
        try:
            yield
        finally:
            self._is_opening_late = False

    @contextlib.contextmanager
    def _keeping_place(self) -> Iterator[None]:
        workspace = self._context.workspace
        selected = workspace.selected
        among = workspace.selected_together
        front = self._context.tabs.currentWidget()
        focused = self._parts.window.focusWidget()
        yield
        if front in self._context.tabs.pages():
            self._context.tabs.setCurrentWidget(front)
        if focused is not None and shiboken6.isValid(focused):
            focused.setFocus()
        workspace.select(selected, among)

    def _open_first_tab(self, wanted: HostPath | None) -> None:
        has_many = len(self._context.workspace.environments) > _FEW_ENVIRONMENTS
        if wanted is None and has_many and not self._late_tabs:
            show_all_environments.run(self._context)
        else:
            overview.show_quietly(self._context)

    def _open(self, tab: _Tab) -> None:
        if tab.kind == PageKind.ALL_ENVIRONMENTS:
            show_all_environments.run(self._context)
            return
        folder = host_path(tab.folder)
        try:
            view = self._context.workspace.view(folder)
            if tab.name and tab.kind in _TARGET_PAGE_COMMANDS:
                name = view.entry(tab.name).name
                self._context.workspace.select(Node(NodeKind.ENTRY, folder, name))
                _TARGET_PAGE_COMMANDS[tab.kind].run(self._context)
            elif tab.name is not None:
                self._context.tabs.edit(folder, tab.name)
            elif tab.kind in _PAGE_COMMANDS:
                self._context.workspace.select(Node(NodeKind.ENVIRONMENT, folder))
                _PAGE_COMMANDS[tab.kind].run(self._context)
        except AdminError as error:
            log.info("A tab of the last session stays closed. %s", error)

    def _begin_keeping(self) -> None:
        self._drafts.recover()
        self.restored.emit()
        self.is_open = True
        self._context.tabs.changed.connect(self._keep_soon)
        self._context.workspace.contacts_changed.connect(self._open_late_soon)
        self._open_late_soon()
        self._keep()

    def _keep_soon(self) -> None:
        if not self._keeping.isActive():
            self._keeping.start()

    def _keep(self) -> None:
        self._remember_layout()
        self._drafts.keep()

    def _remember_layout(self) -> None:
        parts = self._parts
        selected = self._context.workspace.selected
        tabs = self._context.tabs
        layout = _Layout(
            geometry=bytes(parts.window.saveGeometry().toBase64().data()).decode(),
            across=parts.across.sizes(),
            down=self._unfolded_sizes(),
            open={
                str(node.folder): is_expanded
                for node, is_expanded in parts.tree.chosen.items()
                if node.kind == NodeKind.ENVIRONMENT
            },
            selected=str(selected.folder) if selected else "",
            tabs=[*map(_tab_of, tabs.pages()), *self._late_tabs],
            front=tabs.currentIndex(),
            view=parts.views.tab_bar.currentIndex(),
        )
        remembered.set_value(_KEY, json.dumps(msgspec.to_builtins(layout)))

    def _unfolded_sizes(self) -> list[int]:
        """Returns the heights of the tabs and the views, as they are below an editor."""
        views = self._parts.views
        tabs_height, views_height = self._parts.down.sizes()
        if views.is_folded and views_height:
            return [tabs_height + views_height - views.unfolded_height, views.unfolded_height]
        return [tabs_height, views_height]

    def move_edits(self, old: HostPath, new: HostPath) -> None:
        """Takes an environment's unsaved edits along to its new address."""
        with self._opening_late_now():
            self._drafts.move(old, new)

    def may_close(self) -> bool:
        """Asks about all that quitting would lose. Returns False if the window is to stay open."""
        if self._is_closed:
            return True
        tabs = self._context.tabs
        if not tabs.agrees_to_lose_unsent(tabs.pages()):
            return False
        return self._agrees_not_to_be_told() and self._settle_edits()

    def _agrees_not_to_be_told(self) -> bool:
        unreported = self._context.workspace.unsettled.unreported
        if not unreported:
            return True
        calls = "\n".join(unreported)
        question = (
            f"It is not yet known whether this was carried out:\n\n{calls}\n\n"
            "If you quit now, look at the History there before you repeat it."
        )
        return bool(prompts.choose(self._context.tabs, "No answer yet", question, ["Quit"]))

    def _settle_edits(self) -> bool:
        """Asks what is to become of unsaved edits on quitting. Returns False if it is to stay open.

        Those that cannot be saved now can be kept for the next window.
        """
        tabs = self._context.tabs
        stranded = [each for each in tabs.editors() if not each.can_be_saved]
        if not tabs.settle([page for page in tabs.pages() if page not in stranded], "quitting"):
            return False
        for editor in stranded:
            editor.form.commit()
        unsaved = [editor for editor in stranded if editor.is_dirty]
        if not unsaved:
            return True
        question = (
            f"Your edits to {tabs.titles_of(unsaved)} cannot be saved until the server "
            "answers. Keep them for the next time that the window reaches it?"
        )
        answer = prompts.choose(tabs, "Unsaved edits", question, [_KEEP, "Discard"])
        if answer != _KEEP:
            return answer is not None
        with prompts.reporting(tabs, "Cannot keep your edits"):
            self._drafts.leave([editor.draft.state() for editor in unsaved])
            return True
        return False

    def close(self) -> None:
        """Notes the layout a last time, once the edits are settled and before the tabs close."""
        self._is_closed = True
        if not self.is_open:
            return
        self.is_open = False
        self._context.tabs.changed.disconnect(self._keep_soon)
        self._keeping.stop()
        self._remember_layout()
        self._drafts.close()
        remembered.flush()


def _tab_of(page: Page) -> _Tab:
    return _Tab(str(page.folder), page.name, page.KIND)


def _remembered_layout() -> _Layout:
    try:
        return msgspec.convert(json.loads(remembered.value(_KEY, "{}")), _Layout)
    except (ValueError, msgspec.ValidationError):
        log.warning("The window's remembered layout is damaged.", exc_info=True)
        return _Layout()
