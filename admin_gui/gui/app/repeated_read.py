"""Keeps a page up with something that takes a while to read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QTimer

from admin_gui.gui.app.background import Background, OnFailure, unless_unreachable

T = TypeVar("T")

#: How long a mere change of figures waits to be read.
_PAUSE_MS = 5000


class RepeatedRead(Generic[T]):
    """Does the same work in the background whenever it is asked to, and never twice at once."""

    def __init__(
        self,
        background: Background,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: OnFailure,
    ) -> None:
        self._background = background
        self._work = work
        self._done = done
        self._failed = unless_unreachable(failed)
        self._is_reading = False
        self._is_due_again = False
        self._pause = QTimer(background, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.now)

    def now(self) -> None:
        """Reads at once, or as soon as the read that is under way has ended."""
        self._pause.stop()
        if self._is_reading:
            self._is_due_again = True
            return
        self._is_reading = True
        self._background.run(self._work, self._succeeded, self._broke_off)

    def soon(self) -> None:
        """Reads after a pause, however often it is asked meanwhile."""
        if not self._is_reading and not self._pause.isActive():
            self._pause.start()

    def _succeeded(self, result: T) -> None:
        self._end()
        self._done(result)

    def _broke_off(self, error: Exception) -> None:
        self._end()
        self._failed(error)

    def _end(self) -> None:
        self._is_reading = False
        if self._is_due_again:
            self._is_due_again = False
            self.now()
