"""Lets the user pick a file, beginning in the folder of the last one of its sort."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QFileDialog, QWidget

from admin_gui.gui.app import remembered


class FilePicker(NamedTuple):
    """Asks for one sort of file, such as a package."""

    #: The dialog's filters, in Qt's form.
    filters: str
    #: Under which the last folder is remembered.
    folder_key: str

    def to_open(self, parent: QWidget, title: str) -> Path | None:
        """Returns the file that the user wants read, or None for Cancel."""
        chosen, _ = QFileDialog.getOpenFileName(parent, title, self._last_folder(), self.filters)
        return self._remember(chosen)

    def to_save(self, parent: QWidget, title: str, suggested_name: str) -> Path | None:
        """Returns the file that the user wants written, or None for Cancel."""
        suggested = str(Path(self._last_folder(), suggested_name))
        chosen, _ = QFileDialog.getSaveFileName(parent, title, suggested, self.filters)
        return self._remember(chosen)

    def _last_folder(self) -> str:
        return remembered.value(self.folder_key, str(Path.home()))

    def _remember(self, chosen: str) -> Path | None:
        if not chosen:
            return None
        path = Path(chosen)
        remembered.set_value(self.folder_key, str(path.parent))
        return path
