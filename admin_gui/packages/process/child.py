"""The one way to run a child process: a job in, messages out, a time limit, and an ending in the user's words."""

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
from pathlib import Path
from typing import IO, Self

from admin_gui.model.errors import Cancelled
from admin_gui.packages.process import channel, process_tree
from admin_gui.packages.process.channel import Message
from admin_gui.packages.process.exit_reason import Ending, ExitKind
from admin_gui.packages.process.output import Output
from admin_gui.sdk.errors import AdminError

__all__ = ["Cancelled", "Child", "Ending"]

#: Python's own start is not charged to the package.
START_SECONDS = 60
MAX_MESSAGE_BYTES = 64 * 2**20
MAX_STACK_LINES = 10_000
_TICK = 0.1


class Child:
    """Runs `work(job, channel)` of `module` in a new process. Use it in a `with` block, and iterate over it.

    With `on_output`, each line that the child prints is handed over, from another thread, instead of gathered.
    The time limit is looked at while `receive` waits.
    A `patient` time limit is stretched for a child that is working but has had only part of a processor.
    """

    def __init__(
        self,
        module: str,
        job: Message,
        time_limit: float | None = None,
        *,
        cancel: threading.Event | None = None,
        on_output: Callable[[str], None] | None = None,
        patient: bool = False,
    ) -> None:
        #: Set once `receive` has returned None.
        self.ending: Ending | None = None
        self.output = Output(on_output)
        self._cancel = cancel
        self._patient = patient
        self._time_limit = time_limit
        self._deadline = time.monotonic() + START_SECONDS
        self._began = (time.monotonic(), 0.0)
        self._received: queue.SimpleQueue[Message | str | None] = queue.SimpleQueue()
        self._stack: list[str] = []
        self._sending = threading.Lock()
        self._closing = threading.Lock()
        self._closed = False
        self._takes_signals = True
        self._scratch = Path(tempfile.gettempdir(), channel.SCRATCH_PREFIX + os.urandom(8).hex())
        first_line = channel.encode(job)
        try:
            self._tree = process_tree.Tree(module, {channel.SCRATCH_VARIABLE: str(self._scratch)})
        except OSError as error:
            raise AdminError(f"Cannot start {sys.executable}: {error.strerror}.") from None
        self.pid = self._tree.process.pid
        self._readers = [
            threading.Thread(
                target=self._read_messages, args=[self._tree.process.stdout], daemon=True
            ),
            threading.Thread(
                target=self.output.read, args=[self._tree.process.stderr], daemon=True
            ),
        ]
        for reader in self._readers:
            reader.start()
        self._write(first_line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Message]:
        return iter(self.receive, None)

    def send(self, message: Message) -> None:
        """May be called from any thread. A child that is gone shows in `receive`, not here."""
        self._write(channel.encode(message))

    def restart_clock(self, time_limit: float | None) -> None:
        """Allow this many seconds from now on; with None, any time."""
        self._time_limit = time_limit
        self._began = (time.monotonic(), self._tree.processor_seconds() if self._patient else 0.0)
        self._deadline = math.inf if time_limit is None else self._began[0] + time_limit

    def receive(self) -> Message | None:
        """Wait for the next message. None means that the child has ended. Raises `Cancelled`."""
        while self.ending is None:
            if self._cancel and self._cancel.is_set():
                self.close()
                raise Cancelled
            try:
                message = self._received.get(timeout=_TICK)
            except queue.Empty:
                message = ""
                # Something that the child started may hold the pipe open, so its end is not awaited there alone.
                if self._tree.process.poll() is not None:
                    self.close()
                    self._received.put(None)
                    continue
            if isinstance(message, dict):
                return message
            if message == channel.READY:
                self.restart_clock(self._time_limit)
            elif message == channel.NO_SIGNALS:
                self._takes_signals = False
            elif message == channel.DONE:
                self.close()
                self.ending = Ending(ExitKind.FINISHED)
            elif message is None:
                status = self._tree.wait(1)
                self.close()
                self.ending = Ending.died(status, self._stack)
            elif time.monotonic() > self._deadline and not self._is_starved():
                self._time_out()
        return None

    def close(self) -> None:
        """End the child and all that it started."""
        with self._closing:
            if self._closed:
                return
            self._closed = True
            self._tree.kill()
            for reader in self._readers:
                if reader is not threading.current_thread():
                    reader.join(2)
            shutil.rmtree(self._scratch, ignore_errors=True)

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
        self._received.put(None)

    def _is_starved(self) -> bool:
        started, used_before = self._began
        limit = self._time_limit
        if not self._patient or limit is None or time.monotonic() - started > 10 * limit:
            return False
        used = self._tree.processor_seconds()
        if used - used_before >= limit:
            return False
        time.sleep(0.3)
        return self._tree.processor_seconds() - used > 0.015 or not self._received.empty()

    def _time_out(self) -> None:
        if sys.platform != "win32" and self._takes_signals:
            self._tree.process.send_signal(signal.SIGUSR2)
        else:
            self._write(channel.encode(channel.WHERE))
        # Nothing marks the end of a stack, so it is taken as whole when no more of it comes.
        seen = 0
        for _ in range(20):
            time.sleep(0.05)
            if 0 < seen == len(self._stack):
                break
            seen = len(self._stack)
        self.close()
        self.ending = Ending.timed_out(self._time_limit or START_SECONDS, self._stack)
