"""Runs slow work on other threads, so that the window never stalls."""

from __future__ import annotations

import atexit
import logging
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QThreadPool, QTimer, Signal
from PySide6.QtWidgets import QWidget

from admin_gui.gui.dialogs.progress_dialog import ProgressDialog
from admin_gui.model.connection import Unreachable
from admin_gui.sdk.errors import AdminError

T = TypeVar("T")
OnFailure = Callable[[Exception], object]

#: Jobs mostly wait, for a process or a server, and some for minutes. So the pool is not limited to
#: the number of cores, where a few such jobs would hold up all others. It makes threads on demand.
_MAX_THREADS = 256
#: How long a call may take before a dialog says what is going on.
_PATIENCE_MS = 400
#: How long closing waits for jobs that are under way.
_CLOSING_SECONDS = 2

log = logging.getLogger(__name__)


@cache
def _pool() -> QThreadPool:
    # Not Qt's global pool, which Qt itself needs for painting.
    pool = QThreadPool()
    pool.setMaxThreadCount(_MAX_THREADS)
    atexit.register(wait_for_all_jobs)
    return pool


def wait_for_all_jobs() -> bool:
    """Gives the jobs that are under way a moment to end, and returns whether they did."""
    return _pool().waitForDone(_CLOSING_SECONDS * 1000)


def _ignore(result: object) -> None:
    pass


def _raise(error: Exception) -> None:
    raise error


def unless_unreachable(failed: OnFailure = _raise) -> OnFailure:
    """For a read that is made again once its server is back. What is shown stays until then."""

    def fail(error: Exception) -> None:
        if not isinstance(error, Unreachable):
            failed(error)

    return fail


def _log_failure(error: Exception) -> None:
    is_expected = isinstance(error, AdminError)
    level = logging.DEBUG if is_expected else logging.ERROR
    log.log(level, "A background job failed.", exc_info=error)


class Background(QObject):
    """Starts jobs and hands their outcomes to the window's thread, until it is closed."""

    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        #: Set on closing. Work that can be cancelled watches it.
        self.closed = threading.Event()
        #: For each job, what is set at its end.
        self._endings: list[threading.Event] = []
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] = _ignore,
        failed: OnFailure = _raise,
    ) -> None:
        """Does `work` on another thread, and then calls `done` or `failed` on the window's.

        A failure is logged, whatever `failed` makes of it. By default it is shown to the user.
        """
        ending = threading.Event()

        def job() -> None:
            try:
                result = work()
            except Exception as error:
                _log_failure(error)
                self.post(partial(failed, error))
            else:
                self.post(partial(done, result))
            finally:
                ending.set()

        self._endings = [each for each in self._endings if not each.is_set()]
        self._endings.append(ending)
        _pool().start(job)

    def post(self, call: Callable[[], object]) -> None:
        """Has the window's thread make a call. Any thread may ask for that."""
        if self.closed.is_set():
            return
        try:
            self._posted.emit(call)
        except RuntimeError:
            log.debug("A job has outlived its widget.", exc_info=True)

    def close(self) -> None:
        """Drops all outcomes from now on, and waits a moment for the jobs to end."""
        self.closed.set()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for ending in self._endings:
            ending.wait(max(0, deadline - time.monotonic()))

    def _call(self, call: Callable[[], object]) -> None:
        if not self.closed.is_set():
            call()


class LatestJob:
    """Runs jobs of which only the latest counts, such as the search for what is being typed."""

    def __init__(self, background: Background) -> None:
        self._background = background
        #: What cancels the job whose outcome is awaited.
        self._cancel: threading.Event | None = None

    @property
    def is_running(self) -> bool:
        """Tells whether an outcome is awaited."""
        return self._cancel is not None

    def run(
        self,
        work: Callable[[threading.Event], T],
        done: Callable[[T], object],
        failed: OnFailure = _raise,
    ) -> None:
        """Starts a job in place of the last. `work` gets an event that is set once it is moot."""
        self.cancel()
        cancel = threading.Event()
        self._cancel = cancel

        def start() -> None:
            if not cancel.is_set() and not self._background.closed.is_set():
                self._background.run(
                    partial(work, cancel),
                    partial(self._deliver, cancel, done),
                    partial(self._deliver, cancel, failed),
                )

        # Only once the window has painted, which would take twice as long beside the job.
        QTimer.singleShot(0, self._background, start)

    def cancel(self) -> None:
        """Tells the job under way to stop, and drops its outcome."""
        if self._cancel is not None:
            self._cancel.set()
            self._cancel = None

    def _deliver(self, cancel: threading.Event, receive: Callable[[T], object], outcome: T) -> None:
        if cancel is self._cancel:
            self._cancel = None
            receive(outcome)


def pass_turn() -> None:
    """Lets the window paint between two long steps on its thread. Keys and clicks wait."""
    loop = QEventLoop()
    QTimer.singleShot(0, loop, loop.quit)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)


def wait_for(
    parent: QWidget, doing: str, work: Callable[[], T], cancel: threading.Event | None = None
) -> T:
    """Returns what `work` returns, or raises what it raises, while the window goes on painting.

    Keys and clicks wait meanwhile. Once it takes a while, a dialog says what is going on, and
    offers to set `cancel`.
    """
    results: list[T] = []
    errors: list[Exception] = []
    loop = QEventLoop()

    def done(result: T) -> None:
        results.append(result)
        loop.quit()

    def failed(error: Exception) -> None:
        errors.append(error)
        loop.quit()

    background = Background()
    background.run(work, done, failed)
    patience = QTimer(singleShot=True, interval=_PATIENCE_MS)
    patience.timeout.connect(loop.quit)
    patience.start()
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    patience.stop()
    if not results and not errors:
        dialog = ProgressDialog(parent, doing, cancel)
        dialog.show()
        while not results and not errors:
            loop.exec()
        dialog.hide()
        dialog.deleteLater()
    background.close()
    if errors:
        raise errors[0]
    return results[0]
