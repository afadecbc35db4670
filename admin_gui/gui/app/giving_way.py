"""Has long work in the background wait while the window's thread is busy.

All threads share one interpreter, and Qt lets go of it between any two calls into Python. So a
window that paints beside a busy thread takes two or three times as long.
"""

from __future__ import annotations

import threading
import time

from admin_gui.gui.app.background import Background

#: A thread works so long between two questions, each of which wakes an idle window.
_WORK_SECONDS = 0.002
#: The work goes on after this, so that a window which does not answer cannot hold it up.
_LONGEST_WAIT_SECONDS = 0.1


class _ThreadClock(threading.local):
    #: The thread's processor time when it last gave way.
    last_pause = 0.0


class GivingWay:
    """Asks the window's thread for an answer, which comes once that has ended its turn."""

    def __init__(self, background: Background) -> None:
        self._background = background
        self._clock = _ThreadClock()
        self._is_answered = threading.Event()
        self._is_answered.set()
        self._deadline = 0.0
        self._is_closed = False

    def give_way(self) -> None:
        """Waits for a busy window. Any other thread may call it between the steps of its work."""
        if self._is_closed or time.thread_time() - self._clock.last_pause < _WORK_SECONDS:
            return
        if self._is_answered.is_set():
            self._deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
            self._is_answered.clear()
            self._background.post(self._is_answered.set)
        self._is_answered.wait(self._deadline - time.monotonic())
        self._clock.last_pause = time.thread_time()

    def close(self) -> None:
        """Lets all work go on from now on, since the window is about to wait for its end."""
        self._is_closed = True
        self._is_answered.set()
