"""Starts the processes in which the adapter makes another program's call, such as a Test.

Such a process has the adapter's account, variables and limits. The caller talks to it directly, so
that a password which has not been saved never reaches the disk.
"""

from __future__ import annotations

import contextlib
import threading

import msgspec

from admin_gui.model.errors import Cancelled
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.protocol import ChildProtocol
from admin_gui.sdk.errors import AdminError

#: How long a worker waits for its caller.
_CALLER_SECONDS = 120


class CallJob(msgspec.Struct):
    """Tells a worker how to know its caller."""

    ticket: str


class Listening(msgspec.Struct, tag=True):
    """Tells where a worker waits, as `multiprocessing.connection` names that."""

    address: str


class Connected(msgspec.Struct, tag=True):
    """Tells that the caller has come. The call may take any time."""


CALL_WORKER: ChildProtocol[CallJob, None, Listening | Connected] = ChildProtocol(
    "admin_gui.service.under_adapter.worker",
    version=1,
    job_type=CallJob,
    report_type=Listening | Connected,
)


class CallWorkers:
    """Holds the workers whose calls are under way."""

    def __init__(self) -> None:
        self._is_stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    def start(self, ticket: str) -> str:
        """Starts a worker for whoever has a ticket, and returns its address."""
        child = Child(CALL_WORKER, CallJob(ticket), _CALLER_SECONDS, cancel=self._is_stopping)
        with contextlib.ExitStack() as on_error:
            on_error.enter_context(child)
            first_report = child.receive()
            if not isinstance(first_report, Listening):
                assert child.ending
                raise AdminError(f"The adapter cannot do this. {child.ending.reason('Starting')}")
            on_error.pop_all()
        thread = threading.Thread(target=_attend, args=[child], name="call", daemon=True)
        with self._lock:
            thread.start()
            self._threads = [each for each in (*self._threads, thread) if each.is_alive()]
        return first_report.address

    def stop(self) -> None:
        """Ends all, and waits for their processes."""
        self._is_stopping.set()
        with self._lock:
            for thread in self._threads:
                thread.join()


def _attend(child: Child[None, Listening | Connected]) -> None:
    with child, contextlib.suppress(Cancelled):
        for _connected in child:
            child.restart_clock(None)
