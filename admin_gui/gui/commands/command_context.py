"""What a command of the window works with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QApplication, QWidget

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.gui.app.activity import Activity
from admin_gui.gui.app.workspace import Node, Workspace
from admin_gui.gui.window.tabs import Tabs
from admin_gui.model.entries import Entry
from admin_gui.sdk.errors import AdminError

T = TypeVar("T")


@dataclass
class CommandContext:
    workspace: Workspace
    activity: Activity
    tabs: Tabs
    #: Shows a short message in the status bar.
    say: Callable[[str], None]
    #: Brings a view below the tabs to the front, by its title.
    show_view: Callable[[str], None]

    @property
    def parent(self) -> QWidget:
        """Where a dialog belongs."""
        return QApplication.activeModalWidget() or self.tabs.window()

    @property
    def node(self) -> Node:
        if self.workspace.selected is None:
            raise AdminError("Select an environment first.")
        return self.workspace.selected

    @property
    def folder(self) -> Path:
        return self.node.folder

    @property
    def setup(self) -> LoadedEnvironment:
        return self.workspace.setup(self.folder)

    @property
    def entry(self) -> Entry:
        return self.setup.environment.entry(self.node.name)

    def change(self, folder: Path, doing: str, work: Callable[[], T]) -> T:
        return self.workspace.change(self.parent, folder, doing, work)
