"""The line in which Inspect takes a file, of this computer or of the environment's server."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMenu

from admin_gui.gui.dialogs import host_files
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import labels, text
from admin_gui.model.hosts import HostPath, ServerPath, pure_path, server_of


class PathInput(QLineEdit):
    """Takes a file's path, typed or picked. What is typed lies on the host that its icon shows."""

    #: The path is now on the other host, though its text may be the same.
    host_changed = Signal()

    def __init__(self, title: str, picker: FilePicker, hint: str, folder: HostPath) -> None:
        """`folder` is the environment's."""
        super().__init__()
        labels.named(self, title, placeholderText=hint)
        self._title = f"Choose the {title}"
        self._picker = picker
        self._folder = folder
        self._server = server_of(folder)
        self._host_icon = QAction(self)
        self._host_icon.triggered.connect(self.pick)
        if self._server:
            self.addAction(self._host_icon, QLineEdit.ActionPosition.LeadingPosition)
            self._show_host()
        browse = self.addAction(icons.icon("folder"), QLineEdit.ActionPosition.TrailingPosition)
        browse.setText(f"{self._title}…")
        browse.triggered.connect(self.pick)

    def pick(self) -> None:
        """Lets the user pick the file, having asked on which host if there are two."""
        server = server_of(self._folder)
        if server is None:
            self._pick_here()
            return
        menu = QMenu(self)
        there = text.no_mnemonic(f"On {server}…")
        menu.addAction(icons.icon("environment"), there, self._pick_on_server)
        menu.addAction(icons.icon("computer"), "On This Computer…", self._pick_here)
        menu.exec(self.mapToGlobal(self.rect().bottomLeft()))
        menu.deleteLater()

    @property
    def path(self) -> HostPath | None:
        """The path that it holds."""
        typed = self.text().strip()
        if not typed:
            return None
        if self._server:
            return ServerPath(self._server, typed)
        return Path(typed)

    def show_stored(self, stored: str | None) -> None:
        """Shows a path on the environment's host, or nothing."""
        self._server = server_of(self._folder)
        self._show_host()
        self.setText(stored or "")

    def _pick_here(self) -> None:
        self._take(self._picker.to_open(self, self._title))

    def _pick_on_server(self) -> None:
        start = self.path if isinstance(self.path, ServerPath) else self._folder
        assert isinstance(start, ServerPath)
        self._take(host_files.choose_server_file(self, self._title, start))

    def _take(self, chosen: HostPath | None) -> None:
        if chosen is None:
            return
        self.setText(str(pure_path(chosen)))
        if server_of(chosen) != self._server:
            self._server = server_of(chosen)
            self._show_host()
            self.host_changed.emit()

    def _show_host(self) -> None:
        self._host_icon.setIcon(icons.icon("environment" if self._server else "computer"))
        self._host_icon.setText(f"On {self._server or 'this computer'}")
