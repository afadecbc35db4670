"""The dialog that asks for a new environment's name and folder."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.model.environment_list import ListedFolder
from admin_gui.model.hosts import HostPath
from admin_gui.model.naming import file_name
from admin_gui.model.transfers import CopyPreview
from admin_gui.sdk.errors import AdminError

T = TypeVar("T")


class PlaceDialog(prompts.Dialog):
    """Lets the folder follow the name, until the user chooses a folder."""

    def __init__(
        self, parent: QWidget, title: str, verb: str, advice: str, suggested: ListedFolder
    ) -> None:
        super().__init__(parent, title, verb, advice)
        self._default_parent = suggested.folder.parent
        self._name = self.add_line("Name", suggested.name)
        self._folder = labels.named(QLineEdit(str(suggested.folder)), "Folder")
        self.fields.add("Folder", layouts.row(self._folder, inputs.button("Browse…", self._browse)))
        self._name.textChanged.connect(self._follow_name)
        self.setTabOrder(self._name, self._folder)
        self.setMinimumWidth(600)
        self._name.setFocus()

    def ask_and_make(self, make: Callable[[HostPath, str], T]) -> T | None:
        """Stays open until `make(folder, name)` works, and returns its result. None is Cancel."""
        made: list[T] = []

        def act() -> None:
            folder = Path(self._folder.text().strip())
            if not folder.expanduser().is_absolute():
                raise AdminError("Enter the folder's full path.")
            made.append(make(folder, self._name.text()))

        self.act = act
        return made[0] if self.ask() else None

    def _follow_name(self, name: str) -> None:
        if not self._folder.isModified():
            self._folder.setText(str(self._default_parent / file_name(name.strip())))

    def _browse(self) -> None:
        chosen = QFileDialog.getExistingDirectory(self, "Choose the environment's folder")
        if chosen:
            self._folder.setText(chosen)
            self._folder.setModified(True)


def show_files(dialog: prompts.Dialog, preview: CopyPreview) -> None:
    """Adds to a dialog the list of the files that go along and that stay behind."""
    view = inputs.text_view("Files", "\n".join(preview.lines()))
    view.setLineWrapMode(view.LineWrapMode.NoWrap)
    dialog.body.addWidget(view, 1)
    dialog.resize(680, 540)
