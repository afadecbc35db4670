"""The dialog that asks for a new environment's name, host and folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from admin_gui.gui.dialogs import host_files, prompts
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.model.environment_list import ListedFolder
from admin_gui.model.hosts import HostPath, Server, ServerPath, pure_path, server_of
from admin_gui.model.naming import file_name
from admin_gui.model.transfers import CopyPreview
from admin_gui.sdk.errors import AdminError

T = TypeVar("T")
#: Returns a free name and a folder on a server, or with None on this machine.
Suggest = Callable[[Server | None], ListedFolder]


class PlaceDialog(prompts.Dialog):
    """Lets the folder follow the name, until the user chooses a folder."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        verb: str,
        advice: str,
        servers: Sequence[Server | None],
        suggest: Suggest,
    ) -> None:
        """It begins with the first of `servers`, among which None is this machine."""
        suggested = suggest(servers[0])
        super().__init__(parent, title, verb, advice)
        self._servers = servers
        self._suggest = suggest
        self._default_parent = suggested.folder.parent
        self._name = self.add_line("Name", suggested.name)
        self._add_hosts()
        self._folder = labels.named(QLineEdit(str(pure_path(suggested.folder))), "Folder")
        self.fields.add("Folder", layouts.row(self._folder, inputs.button("Browse…", self._browse)))
        self._name.textChanged.connect(self._follow_name)
        self.setMinimumWidth(600)
        self._name.setFocus()

    def ask_and_make(self, make: Callable[[HostPath, str], T]) -> T | None:
        """Stays open until `make(folder, name)` works, and returns its result. None is Cancel."""
        made: list[T] = []

        def act() -> None:
            folder = self._typed_folder()
            is_in_home = self._folder.text().strip().startswith("~")
            if not (is_in_home or pure_path(folder).is_absolute()):
                raise AdminError("Enter the folder's full path.")
            made.append(make(folder, self._name.text()))

        self.act = act
        return made[0] if self.ask() else None

    def set_folder(self, folder: HostPath) -> None:
        """Shows a folder that the user has chosen."""
        self._folder.setText(str(pure_path(folder)))
        self._folder.setModified(True)

    def _add_hosts(self) -> None:
        self._host = labels.named(QComboBox(), "On")
        for server in self._servers:
            icon = icons.icon("environment" if server else "computer")
            self._host.addItem(icon, str(server or "This computer"))
        self._host.activated.connect(self._change_host)
        self.fields.add("On", self._host)
        self.fields.setRowVisible(self._host, any(self._servers))

    def _change_host(self, index: int) -> None:
        """Stays with the earlier host if the other does not answer."""

        def take_default_folder() -> None:
            self._default_parent = self._suggest(self._servers[index]).folder.parent
            self._folder.setModified(False)
            self._follow_name(self._name.text())

        if self._servers[index] != self._server:
            self.attempt(take_default_folder)
            self._host.setCurrentIndex(self._servers.index(self._server))

    @property
    def _server(self) -> Server | None:
        return server_of(self._default_parent)

    def _typed_folder(self) -> HostPath:
        typed = self._folder.text().strip()
        if self._server:
            return ServerPath(self._server, typed)
        return Path(typed)

    def _follow_name(self, name: str) -> None:
        if not self._folder.isModified():
            self._folder.setText(str(pure_path(self._default_parent / file_name(name.strip()))))

    def _browse(self) -> None:
        title = "Choose the environment's folder"
        chosen = host_files.choose_folder(self, title, self._typed_folder())
        if chosen:
            self.set_folder(chosen)


def show_files(dialog: prompts.Dialog, preview: CopyPreview) -> None:
    """Adds to a dialog the list of the files that go along and that stay behind."""
    view = inputs.text_view("Files", "\n".join(preview.lines()))
    view.setLineWrapMode(view.LineWrapMode.NoWrap)
    dialog.body.addWidget(view, 1)
    dialog.resize(680, 540)
