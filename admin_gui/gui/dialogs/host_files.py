"""Asks for a file or a folder of whichever host a path lies on.

For this machine that is the system's dialog, and for a server ours, which is imported on first use.
"""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from admin_gui.model.hosts import HostPath, ServerPath


def choose_folder(parent: QWidget, title: str, start: HostPath) -> HostPath | None:
    """Returns the folder that the user picks, or None for Cancel."""
    if isinstance(start, ServerPath):
        from admin_gui.gui.dialogs.server_browser import ServerBrowser, Wanted

        return ServerBrowser(parent, title, start, Wanted.FOLDER).choose()
    chosen = QFileDialog.getExistingDirectory(parent, title, str(start))
    return Path(chosen) if chosen else None


def choose_file_or_new_file(parent: QWidget, title: str, start: HostPath) -> HostPath | None:
    """Returns a file that need not be there yet, or None for Cancel. Nothing is overwritten."""
    if isinstance(start, ServerPath):
        from admin_gui.gui.dialogs.server_browser import ServerBrowser, Wanted

        return ServerBrowser(parent, title, start, Wanted.FILE_OR_NEW_FILE).choose()
    dialog = QFileDialog(parent, title, str(start))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Choose")
    is_accepted = dialog.exec()
    dialog.deleteLater()
    if not is_accepted:
        return None
    return Path(dialog.selectedFiles()[0])


def choose_server_file(parent: QWidget, title: str, start: ServerPath) -> ServerPath | None:
    """Returns the file on a server that the user picks, or None for Cancel."""
    from admin_gui.gui.dialogs.server_browser import ServerBrowser, Wanted

    return ServerBrowser(parent, title, start, Wanted.FILE).choose()


def show_folder(parent: QWidget, title: str, folder: HostPath) -> None:
    """Shows what lies in a folder."""
    if isinstance(folder, ServerPath):
        from admin_gui.gui.dialogs.server_browser import ServerBrowser, Wanted

        ServerBrowser(parent, title, folder, Wanted.NOTHING).choose()
    else:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(folder)))
