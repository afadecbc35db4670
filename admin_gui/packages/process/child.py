"""The one way to run a child process: a job in, reports out, a time limit, and how it ended."""

from __future__ import annotations

import contextlib
import json
import math
import os
import queue
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import IO, Generic, Self

from admin_gui.model.errors import Cancelled
from admin_gui.packages.process import protocol
from admin_gui.packages.process.channel import SCRATCH_PREFIX, SCRATCH_VARIABLE
from admin_gui.packages.process.exit_reason import Ending, ExitKind
from admin_gui.packages.process.output import ChildOutput
from admin_gui.packages.process.process_tree import ProcessTree
from admin_gui.packages.process.protocol import (
    Assignment,
    ChildProtocol,
    ControlWord,
    JobT,
    OrderT,
    ReportT,
)
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.shell import PYTHON

__all__ = ["Cancelled", "Child", "Ending"]

#: Python's own start is not charged to the package.
START_SECONDS = 60
MAX_MESSAGE_BYTES = 64 * 2**20
MAX_STACK_LINES = 10_000
_TICK_SECONDS = 0.1
#: A patient time limit is stretched to at most so many times its length.
_MAX_STRETCH = 10


class _NoMessage(Enum):
    NOT_YET = auto()
    PIPE_CLOSED = auto()


class Child(Generic[OrderT, ReportT]):
    """Runs a worker in a new process. Use it in a `with` block, and iterate over its reports.

    With `on_output`, each line that the child prints is handed over, from another thread, instead
    of gathered. The time limit is looked at while `receive` waits. A `patient` time limit is
    stretched for a child that is working but has had only part of a processor.
    """

    def __init__(
        self,
        worker: ChildProtocol[JobT, OrderT, ReportT],
        job: JobT,
        time_limit: float | None = None,
        *,
        cancel: threading.Event | None = None,
        on_output: Callable[[str], None] | None = None,
        patient: bool = False,
    ) -> None:
        #: Set once `receive` has returned None.
        self.ending: Ending | None = None
        self.output = ChildOutput(on_output)
        self._report_type = worker.report_type
        self._cancel = cancel
        self._is_patient = patient
        self._time_limit = time_limit
        self._clock_started = time.monotonic()
        self._deadline = self._clock_started + START_SECONDS
        self._processor_seconds_at_start = 0.0
        self._received: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._stack: list[str] = []
        self._sending = threading.Lock()
        self._closing = threading.Lock()
        self._is_closed = False
        self._takes_signals = True
        self._scratch = Path(tempfile.gettempdir(), SCRATCH_PREFIX + os.urandom(8).hex())
        first_line = protocol.encode(Assignment(worker.version, job))
        try:
            self._tree = ProcessTree(worker.module, {SCRATCH_VARIABLE: str(self._scratch)})
        except OSError as error:
            raise AdminError(f"Cannot start {PYTHON}: {error.strerror}.") from None
        process = self._tree.process
        self.pid = process.pid
        self._readers = [
            threading.Thread(target=self._read_messages, args=[process.stdout], daemon=True),
            threading.Thread(target=self.output.read, args=[process.stderr], daemon=True),
        ]
        for reader in self._readers:
            reader.start()
        self._write(first_line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[ReportT]:
        return iter(self.receive, None)

    def send(self, order: OrderT) -> None:
        """Sends an order, from any thread. A child that is gone shows in `receive`, not here."""
        self._write(protocol.encode(order))

    def restart_clock(self, time_limit: float | None) -> None:
        """Allows this many seconds from now on, or with None any time."""
        self._time_limit = time_limit
        self._clock_started = time.monotonic()
        if self._is_patient:
            self._processor_seconds_at_start = self._tree.processor_seconds()
        self._deadline = math.inf if time_limit is None else self._clock_started + time_limit

    def receive(self) -> ReportT | None:
        """Waits for the next report. Returns None once the child has ended. Raises `Cancelled`."""
        while self.ending is None:
            if self._cancel and self._cancel.is_set():
                self.close()
                raise Cancelled
            message = self._next_message()
            if isinstance(message, dict):
                report: ReportT = protocol.convert(message, self._report_type)
                return report
            self._attend_to(message)
        return None

    def close(self) -> None:
        """Ends the child and all that it started."""
        with self._closing:
            if self._is_closed:
                return
            self._is_closed = True
            self._tree.kill()
            for reader in self._readers:
                if reader is not threading.current_thread():
                    reader.join(2)
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _next_message(self) -> object:
        try:
            return self._received.get(timeout=_TICK_SECONDS)
        except queue.Empty:
            if self._tree.process.poll() is None:
                return _NoMessage.NOT_YET
        # The child is gone, but something that it started may hold the pipe open.
        self.close()
        self._received.put(_NoMessage.PIPE_CLOSED)
        return self._received.get()

    def _attend_to(self, message: object) -> None:
        match message:
            case ControlWord.READY:
                self.restart_clock(self._time_limit)
            case ControlWord.NO_SIGNALS:
                self._takes_signals = False
            case ControlWord.DONE:
                self.close()
                self.ending = Ending(ExitKind.FINISHED)
            case ControlWord.OTHER_VERSION:
                self.close()
                raise AdminError(
                    "Another version of this program has been installed while it ran. "
                    "Stop it and start it again."
                )
            case _NoMessage.PIPE_CLOSED:
                status = self._tree.wait(1)
                self.close()
                self.ending = Ending.died(status, self._stack)
            case _:
                if time.monotonic() > self._deadline and not self._is_starved():
                    self._time_out()

    def _write(self, line: bytes) -> None:
        pipe = self._tree.process.stdin
        assert pipe
        with self._sending, contextlib.suppress(OSError, ValueError):
            pipe.write(line)
            pipe.flush()

    def _read_messages(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(MAX_MESSAGE_BYTES):
                try:
                    self._received.put(json.loads(line))
                except ValueError:
                    if len(self._stack) < MAX_STACK_LINES:
                        self._stack.append(line[:2000].decode(errors="replace"))
        self._received.put(_NoMessage.PIPE_CLOSED)

    def _is_starved(self) -> bool:
        """Tells whether the child is working, and has had less of a processor than its limit."""
        limit = self._time_limit
        if not self._is_patient or limit is None:
            return False
        if time.monotonic() - self._clock_started > _MAX_STRETCH * limit:
            return False
        used = self._tree.processor_seconds()
        if used - self._processor_seconds_at_start >= limit:
            return False
        time.sleep(0.3)
        is_working = self._tree.processor_seconds() - used > 0.015
        return is_working or not self._received.empty()

    def _time_out(self) -> None:
        if sys.platform != "win32" and self._takes_signals:
            self._tree.process.send_signal(signal.SIGUSR2)
        else:
            self._write(protocol.encode(ControlWord.WHERE))
        self._wait_for_stack()
        self.close()
        self.ending = Ending.timed_out(self._time_limit or START_SECONDS, self._stack)

    def _wait_for_stack(self) -> None:
        """Nothing marks the end of a stack, so it counts as whole when no more of it comes."""
        lines_seen = 0
        for _ in range(20):
            time.sleep(0.05)
            if 0 < lines_seen == len(self._stack):
                return
            lines_seen = len(self._stack)
