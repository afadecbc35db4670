"""The fields for a file and for a folder, which can be typed or browsed for on its host."""

from __future__ import annotations

from admin_gui.gui.dialogs import host_files
from admin_gui.gui.form.text_fields import LineField
from admin_gui.model.hosts import HostPath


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
        chosen = self._ask_for_path(start=draft.locate(self._text or ""))
        if chosen:
            self._replace(draft.stored_path(chosen))
            self.focus()

    def _ask_for_path(self, start: HostPath) -> HostPath | None:
        # A target may be yet to write the file.
        return host_files.choose_file_or_new_file(self.widget, self.parameter.label, start)


class DirectoryField(FileField):
    """Edits the path of a folder."""

    def _ask_for_path(self, start: HostPath) -> HostPath | None:
        return host_files.choose_folder(self.widget, self.parameter.label, start)
