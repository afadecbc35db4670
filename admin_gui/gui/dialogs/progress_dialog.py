"""Says what is going on while the user waits for a call."""

from __future__ import annotations

import threading

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QProgressBar, QProgressDialog, QWidget

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels

_WIDTH = 440
#: A longer line would widen the dialog while it is on show.
_LINE_WIDTH = _WIDTH - 2 * style.WIDE
_STEPS = 1000


class ProgressDialog(QProgressDialog):
    """Stays until the work has ended. Cancel and Esc only set `cancel`, if there is one."""

    def __init__(self, parent: QWidget, doing: str, cancel: threading.Event | None) -> None:
        super().__init__("", "Cancel", 0, 0, parent.window())
        self.setWindowTitle(doing)
        label = labels.label(f"{doing}…")
        label.setContentsMargins(0, style.SMALL, 0, style.SMALL)
        self.setLabel(label)
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(_WIDTH)
        self._doing = doing
        # A bar of its own, since the dialog would close itself at the end of its range.
        self.bar = QProgressBar(maximum=0, textVisible=False)
        self.setBar(self.bar)
        self._cancel = cancel
        if cancel is None:
            self.setCancelButton(None)  # type: ignore[arg-type,unused-ignore]
        else:
            self.canceled.disconnect()  # Qt's own connection would hide the dialog
            self.canceled.connect(self.reject)

    def show_step(self, words: str, share: float | None = None) -> None:
        """Adds a line on what is going on, and shows how much of that is done, if that is known."""
        if self._cancel is not None and self._cancel.is_set():
            return
        line = self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, _LINE_WIDTH)
        self.setLabelText(f"{self._doing}…\n{line}".rstrip())
        if share is None:
            self.bar.setMaximum(0)
        else:
            self.bar.setMaximum(_STEPS)
            self.bar.setValue(round(share * _STEPS))

    def reject(self) -> None:
        """Asks the work to stop, and says so, since that may take a while."""
        if self._cancel is not None:
            self.show_step("Cancelling…")
            self._cancel.set()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Asks the work to stop, and stays open."""
        event.ignore()
        self.reject()
