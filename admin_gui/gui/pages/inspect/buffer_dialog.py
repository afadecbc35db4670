"""The dialog that writes an explicit format buffer from an FDT, for the mainframe's team."""

from __future__ import annotations

import threading

from PySide6.QtGui import QGuiApplication, QTextOption
from PySide6.QtWidgets import QDialogButtonBox, QSpinBox, QWidget

from admin_gui.gui.app.background import LatestJob
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.model.hosts import HostPath
from admin_gui.service import Host, Request

_ADVICE = (
    "It spells out every field, and has a count before each multiple field and periodic group. "
    "Give it to those who define the subscription, and use the same in the source."
)
_USUAL_OCCURRENCES = 10
_MOST_OCCURRENCES = 65534


class BufferDialog(prompts.Dialog):
    """Shows the buffer of one FDT, for as many occurrences as the user asks."""

    def __init__(self, parent: QWidget, fdt: HostPath) -> None:
        super().__init__(parent, f"Format buffer for {fdt.name}", "Use Here", _ADVICE)
        self._fdt = fdt
        self._job = LatestJob(self.background)
        self.buffer = ""
        self.occurrences = QSpinBox(minimum=1, maximum=_MOST_OCCURRENCES, value=_USUAL_OCCURRENCES)
        labels.named(self.occurrences, "Occurrences")
        self.occurrences.valueChanged.connect(self._write)
        self.view = inputs.text_view("Format buffer")
        self.view.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        words = labels.label("Occurrences to ask for")
        self.body.addLayout(layouts.row(words, self.occurrences, layouts.STRETCH))
        self.body.addWidget(self.view, 1)
        copy = inputs.button("Copy", lambda: QGuiApplication.clipboard().setText(self.buffer))
        self.buttons.addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)
        self.finished.connect(lambda: self._job.cancel())
        self.occurrences.setFocus()
        self.resize(640, 400)
        self._write()

    def _write(self) -> None:
        fdt = self._fdt
        occurrences = self.occurrences.value()

        def write(cancel: threading.Event) -> str:
            return Host(Request(cancel=cancel)).at(fdt).captures.explicit_buffer(fdt, occurrences)

        self._show("", "Writing…")
        self._job.run(write, self._show, lambda error: self._show("", str(error)))

    def _show(self, buffer: str, reason_for_none: str = "") -> None:
        self.buffer = buffer
        self.view.setPlainText(buffer)
        self.view.setPlaceholderText(reason_for_none)
        for button in self.buttons.buttons():
            if self.buttons.buttonRole(button) != QDialogButtonBox.ButtonRole.RejectRole:
                button.setEnabled(bool(buffer))
