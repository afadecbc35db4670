"""Says what is going on while the user waits for a call."""

from __future__ import annotations

import threading

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QProgressDialog, QWidget

from admin_gui.gui.widgets import labels


class ProgressDialog(QProgressDialog):
    """Stays until the work has ended. Cancel and Esc only set `cancel`, if there is one."""

    def __init__(self, parent: QWidget, doing: str, cancel: threading.Event | None) -> None:
        super().__init__("", "Cancel", 0, 0, parent.window())
        self.setWindowTitle(doing)
        self.setLabel(labels.label(f"{doing}…"))
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(360)
        self._cancel = cancel
        if cancel is None:
            self.setCancelButton(None)  # type: ignore[arg-type,unused-ignore]
        else:
            self.canceled.connect(cancel.set)

    def reject(self) -> None:
        """Asks the work to stop."""
        if self._cancel is not None:
            self._cancel.set()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Asks the work to stop, and stays open."""
        event.ignore()
        self.reject()
