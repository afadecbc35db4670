"""Lets the user pick a file, beginning in the folder of the last one of its sort."""

from __future__ import annotations

import re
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
        """Returns the file that the user wants written, or None for Cancel.

        A name that is typed without an ending gets that of the chosen filter.
        """
        dialog = QFileDialog(parent, title, self._last_folder(), self.filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(suggested_name)
        dialog.setDefaultSuffix(_ending_of(dialog.selectedNameFilter()))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(_ending_of(chosen)))
        is_accepted = dialog.exec()
        dialog.deleteLater()
        if not is_accepted:
            return None
        return self._remember(dialog.selectedFiles()[0])

    def _last_folder(self) -> str:
        return remembered.value(self.folder_key, str(Path.home()))

    def _remember(self, chosen: str) -> Path | None:
        if not chosen:
            return None
        path = Path(chosen)
        remembered.set_value(self.folder_key, str(path.parent))
        return path


def _ending_of(name_filter: str) -> str:
    """Returns the first ending that a filter lets through. Empty if it lets all files through."""
    found = re.search(r"\*\.(\w+)", name_filter)
    return found[1] if found else ""
