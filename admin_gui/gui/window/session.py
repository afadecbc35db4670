"""Brings the window back as it was: its layout, its tabs, and after a crash its unsaved edits."""

from __future__ import annotations

import json
import logging
from typing import NamedTuple

import msgspec
from PySide6.QtCore import QByteArray, QObject, QTimer, Signal
from PySide6.QtWidgets import QMainWindow, QSplitter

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
from admin_gui.gui.pages.page import PageKind
from admin_gui.gui.tree.view import EnvironmentTree
from admin_gui.gui.views.panel import Views
from admin_gui.gui.window.kept_drafts import KeptDrafts
from admin_gui.model.hosts import HostPath, host_path
from admin_gui.sdk.errors import AdminError

log = logging.getLogger(__name__)

_KEY = "session"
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
        self._keeping = QTimer(self, singleShot=True, interval=_KEEPING_DELAY_MS)
        self._keeping.timeout.connect(self._keep)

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
        waiting = list(self._layout.tabs)

        def step() -> None:
            if self._is_closed:
                return
            if waiting:
                self._open(waiting.pop(0))
                QTimer.singleShot(0, self, step)
                return
            if self._layout.tabs:
                self._context.tabs.setCurrentIndex(self._layout.front)
                if wanted or not self._context.tabs.count():
                    self._context.workspace.select(selected)
                self._parts.tree.setFocus()
            self._begin_keeping()
            if not self._context.tabs.count():
                self._open_first_tab(wanted)

        step()

    def _open_first_tab(self, wanted: HostPath | None) -> None:
        if wanted is None and len(self._context.workspace.environments) > _FEW_ENVIRONMENTS:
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
            tabs=[_Tab(str(page.folder), page.name, page.KIND) for page in tabs.pages()],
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


def _remembered_layout() -> _Layout:
    try:
        return msgspec.convert(json.loads(remembered.value(_KEY, "{}")), _Layout)
    except (ValueError, msgspec.ValidationError):
        log.warning("The window's remembered layout is damaged.", exc_info=True)
        return _Layout()
