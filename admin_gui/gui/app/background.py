"""Runs slow work on other threads, so that the window never stalls."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from admin_gui.actions import consent
from admin_gui.gui.widgets import text
from admin_gui.model.errors import Cancelled

T = TypeVar("T")
_PATIENCE_MS = 400


class Background(QObject):
    """Starts work and hands its results to the window's thread, until it is closed."""

    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        #: Set on closing. Work that can be cancelled watches it.
        self.closed = threading.Event()
        self._threads: list[threading.Thread] = []
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, call: Callable[[], object]) -> None:
        if not self.closed.is_set():
            call()

    def post(self, call: Callable[[], object]) -> None:
        """From any thread."""
        if not self.closed.is_set():
            with contextlib.suppress(RuntimeError):  # its widget is gone
                self._posted.emit(call)

    def run(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] = lambda result: None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        def body() -> None:
            try:
                result = work()
            except Exception as error:
                self.post(lambda error=error: (failed or _raise)(error))  # type: ignore[misc]
            else:
                self.post(lambda: done(result))

        thread = threading.Thread(target=body, daemon=True)
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]
        thread.start()

    def close(self) -> None:
        self.closed.set()
        for thread in self._threads:
            thread.join(2)


def _raise(error: Exception) -> None:
    raise error


def wait_for(
    parent: QWidget, doing: str, work: Callable[[], T], cancel: threading.Event | None = None
) -> T:
    """Return what `work` returns, or raise what it raises, while the window goes on painting.

    Keys and clicks wait meanwhile. Once it takes a while, a dialog says what is going on and offers to cancel.
    Work that must ask first is done again once the user has agreed; `Cancelled` is raised if they do not.
    If what they agreed to has changed by then, they are asked again.
    """
    agreed: list[consent.Question] = []

    def work_as_agreed() -> T:
        with consent.given_to(agreed):
            return work()

    while True:
        try:
            return _wait_for(parent, doing, work_as_agreed, cancel)
        except consent.Question as question:
            from admin_gui.gui.widgets.difference_tree import agrees

            if not agrees(parent, question):
                raise Cancelled from None
            agreed.append(question)


def _wait_for(
    parent: QWidget, doing: str, work: Callable[[], T], cancel: threading.Event | None = None
) -> T:
    outcome: list[tuple[Any, Exception | None]] = []
    loop, background = QEventLoop(), Background()

    def finish(result: Any, error: Exception | None = None) -> None:
        outcome.append((result, error))
        loop.quit()

    background.run(work, finish, lambda error: finish(None, error))
    patience = QTimer(singleShot=True, interval=_PATIENCE_MS)
    patience.timeout.connect(loop.quit)
    patience.start()
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    if not outcome:
        dialog = _Progress(parent, doing, cancel)
        dialog.show()
        while not outcome:
            loop.exec()
        dialog.hide()
        dialog.deleteLater()
    patience.stop()
    background.close()
    result, error = outcome[0]
    if error:
        raise error
    return result  # type: ignore[no-any-return]


class _Progress(QProgressDialog):
    def __init__(self, parent: QWidget, doing: str, cancel: threading.Event | None) -> None:
        super().__init__("", "Cancel", 0, 0, parent.window())
        self.setWindowTitle(doing)
        self.setLabel(text.label(f"{doing}…"))
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(360)
        self._cancel = cancel
        if cancel is None:
            self.setCancelButton(None)  # type: ignore[arg-type,unused-ignore]
        else:
            self.canceled.connect(cancel.set)

    def reject(self) -> None:
        if self._cancel is not None:
            self._cancel.set()

    def closeEvent(self, event: Any) -> None:
        event.ignore()
        self.reject()
