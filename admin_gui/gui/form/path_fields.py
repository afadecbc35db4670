"""The fields for a file and for a folder, which can be typed or browsed for."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from admin_gui.gui.form.text_fields import LineField


class FileField(LineField):
    """Edits the path of a file."""

    def _build(self) -> None:
        super()._build()
        if self.host.in_cell:
            action = self._add_icon("Browse…", "folder")
            action.setShortcut("Alt+Down")
            action.triggered.connect(self._browse)
        else:
            self._add_button("Browse…").clicked.connect(self._browse)

    def _browse(self) -> None:
        draft = self.host.draft
        chosen = self._ask_for_path(start=str(draft.locate(self._text or "")))
        if chosen:
            self._replace(draft.stored_path(Path(chosen)))
            self.focus()

    def _ask_for_path(self, start: str) -> str:
        # As for saving, since the target may be yet to write the file. Nothing is overwritten here.
        dialog = QFileDialog(self.widget, self.parameter.label, start)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Choose")
        is_accepted = dialog.exec()
        dialog.deleteLater()
        if not is_accepted:
            return ""
        return dialog.selectedFiles()[0]


class DirectoryField(FileField):
    """Edits the path of a folder."""

    def _ask_for_path(self, start: str) -> str:
        return QFileDialog.getExistingDirectory(self.widget, self.parameter.label, start)
