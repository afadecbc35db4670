"""Brings the window back as it was: its layout, its open tabs, and after a crash its unsaved edits."""

from __future__ import annotations

import contextlib
import json
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QObject, QTimer

from admin_gui.actions.settings import draft_recovery
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import entries, running, versions
from admin_gui.gui.theme import appearance
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.gui.window.main_window import MainWindow

#: From the title of each tab that is no editor to the command that opens it.
_PAGES = {
    "context.xml": entries.show_context,
    "Latest events": running.show_events,
    "Compare": versions.compare,
    "History": versions.history,
}


class Session(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._keeper = draft_recovery.Keeper()
        self._writing = threading.Lock()
        self._kept: list[draft_recovery.Kept] = []
        self.is_open = False
        try:
            self._state: dict[str, Any] = dict(
                json.loads(str(appearance.remembered().value("session", "{}")))
            )
        except (ValueError, TypeError):
            self._state = {}
        self._soon = QTimer(self, singleShot=True, interval=400)
        self._soon.timeout.connect(self._keep)

    def restore_layout(self) -> Path | None:
        """Returns the environment that was selected."""
        window, state = self._window, self._state
        with contextlib.suppress(LookupError, TypeError, ValueError):
            window.restoreGeometry(QByteArray.fromBase64(state["geometry"].encode()))
            window.across.setSizes(state["across"])
            window.down.setSizes(state["down"])
            window.tree.chosen |= {
                Node(NodeKind.ENVIRONMENT, Path(folder)): is_open
                for folder, is_open in state["open"].items()
            }
            return (
                Path(state["selected"])
                if Path(state["selected"]) in window.workspace.environments
                else None
            )
        return None

    def restore_tabs(self, wanted: Path | None) -> None:
        """One at each turn of the event loop, once the window is painted. `wanted` stays selected."""
        window, todo = self._window, list(self._state.get("tabs", []))
        window.views.bring_to_front(self._state.get("view", 0))
        selected = window.workspace.selected

        def step() -> None:
            if todo:
                self._open(*todo.pop(0))
                QTimer.singleShot(0, self, step)
                return
            if self._state.get("tabs"):
                window.tabs.setCurrentIndex(self._state.get("front", 0))
                if wanted or not window.tabs.count():
                    window.workspace.select(selected)
                window.tree.setFocus()
            self._recover()
            self.is_open = True
            window.tabs.changed.connect(self._keep_soon)
            self._keep()

        step()

    def _open(self, folder: str, name: str | None, title: str) -> None:
        context = self._window.context
        with contextlib.suppress(AdminError):
            context.workspace.setup(Path(folder))
            if name is not None:
                context.tabs.edit(Path(folder), name)
            elif title in _PAGES:
                context.workspace.select(Node(NodeKind.ENVIRONMENT, Path(folder)))
                _PAGES[title].run(context)

    def _recover(self) -> None:
        context, names, done = self._window.context, [], []
        for path, drafts in draft_recovery.left_behind().items():
            # Edits for an environment that cannot be opened now wait for a later start.
            with contextlib.suppress(AdminError):
                setups = [context.workspace.setup(Path(kept["folder"])) for kept in drafts]
                names += [
                    context.tabs.recover(setup, kept).title
                    for setup, kept in zip(setups, drafts, strict=True)
                ]
                done.append(path)
        if names:
            self._write(
                [draft_recovery.describe(editor.draft) for editor in context.tabs.unsaved()]
            )
            context.say(f"Recovered your unsaved edits to {', '.join(names)}.")
        draft_recovery.forget(done)

    def _keep_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _write(self, drafts: list[draft_recovery.Kept] | None = None) -> None:
        with self._writing:
            self._kept = self._kept if drafts is None else drafts
            self._keeper.keep(self._kept)

    def _keep(self) -> None:
        if self._note_layout():
            self._window.workspace.background.run(self._write_layout)  # it waits for the disk
        drafts = [draft_recovery.describe(editor.draft) for editor in self._window.tabs.unsaved()]
        if drafts != self._kept:
            self._kept = drafts
            self._window.workspace.background.run(self._write, failed=self._cannot_keep)

    def _cannot_keep(self, error: Exception) -> None:
        self._window.context.say(f"Unsaved edits would not survive a crash. {error}")

    def _note_layout(self) -> bool:
        """Returns whether it has changed."""
        window = self._window
        state = {
            "geometry": bytes(window.saveGeometry().toBase64().data()).decode(),
            "across": window.across.sizes(),
            "down": window.down.sizes(),
            "open": {
                str(node.folder): is_open
                for node, is_open in window.tree.chosen.items()
                if node.kind == NodeKind.ENVIRONMENT
            },
            "selected": str(window.workspace.selected.folder) if window.workspace.selected else "",
            "tabs": [[str(page.folder), page.name, page.title] for page in window.tabs.pages()],
            "front": window.tabs.currentIndex(),
            "view": window.views.tab_bar.currentIndex(),
        }
        earlier, self._state = self._state, state
        return state != earlier

    def _write_layout(self) -> None:
        with self._writing:
            appearance.remembered().setValue("session", json.dumps(self._state))

    def close(self) -> None:
        """Before the tabs close, once their edits are saved or given up."""
        if self.is_open:
            self.is_open = False
            self._window.tabs.changed.disconnect(self._keep_soon)
            self._soon.stop()
            self._note_layout()
            self._write_layout()
            with self._writing:
                self._kept = []
                self._keeper.close()
