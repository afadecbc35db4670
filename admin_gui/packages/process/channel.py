"""The child's half of `child.Child`: it receives, sends, and ends with the parent."""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import importlib
import io
import json
import os
import queue
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Generic, NoReturn

from admin_gui.packages.process import protocol
from admin_gui.packages.process.protocol import Assignment, ControlWord, OrderT, ReportT

#: Names a folder that the child may create, and that the parent removes afterwards.
SCRATCH_VARIABLE = "TARGET_ADMIN_SCRATCH"
SCRATCH_PREFIX = "target-admin-scratch-"


@cache
def scratch_folder() -> Path:
    """Returns a folder for files that this process alone needs, and only while it lives."""
    name = os.environ.get(SCRATCH_VARIABLE)
    if name:
        os.makedirs(name, 0o700, exist_ok=True)
    else:
        name = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, name, ignore_errors=True)
    return Path(name)


def tell_stack_with(stack: Callable[[], str]) -> None:
    """Has a time-out show the frames that `stack` returns, for code that is not Python's.

    They are written as faulthandler writes them.
    """
    if Channel.current:
        Channel.current.stack = stack
        Channel.current.say(ControlWord.NO_SIGNALS)


class Channel(Generic[OrderT, ReportT]):
    """Receives the parent's orders and sends it reports, over this process's standard streams.

    Once it exists, standard input is empty and all that is printed goes to standard error.
    """

    current: ClassVar[Channel[Any, Any] | None] = None

    def __init__(self) -> None:
        Channel.current = self
        self.stack: Callable[[], str] | None = None
        self._order_type: object = None
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        self._sending = threading.Lock()
        self._received: queue.SimpleQueue[object] = queue.SimpleQueue()
        _redirect_standard_streams()
        faulthandler.enable(self._outgoing)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR2, self._outgoing)
        threading.Thread(target=self._listen, name="channel", daemon=True).start()

    def send(self, report: ReportT) -> None:
        """Sends the parent a report. Any thread may do so."""
        self._write(protocol.encode(report))

    def receive(self) -> OrderT:
        """Waits for the parent's next order."""
        order: OrderT = protocol.convert(self._received.get(), self._order_type)
        return order

    def say(self, word: ControlWord) -> None:
        """Sends a word that is meant for the parent's `Child` itself."""
        self._write(protocol.encode(word))

    def run(self, module_name: str) -> None:
        """Takes the job, and has a module's `work` do it."""
        module = importlib.import_module(module_name)
        spoken = module.PROTOCOL
        assignment = protocol.convert(self._received.get(), Assignment)
        if assignment.version != spoken.version:
            self.say(ControlWord.OTHER_VERSION)
            return
        self._order_type = spoken.order_type
        job = protocol.convert(assignment.job, spoken.job_type)
        self.say(ControlWord.READY)
        module.work(job, self)
        flush_standard_streams()
        self.say(ControlWord.DONE)

    def _write(self, line: bytes) -> None:
        with self._sending:
            try:
                self._outgoing.write(line)
                self._outgoing.flush()
            except OSError:
                _end_process_tree()

    def _listen(self) -> None:
        try:
            for line in self._incoming:
                message = json.loads(line)
                if message == ControlWord.WHERE:
                    self._write_stack()
                else:
                    self._received.put(message)
        finally:
            _end_process_tree()

    def _write_stack(self) -> None:
        if self.stack:
            self._write(f"Thread 0x0:\n{self.stack()}".encode(errors="replace"))
        else:
            faulthandler.dump_traceback(self._outgoing)


def flush_standard_streams() -> None:
    """Writes out what has been printed, whatever a package has put in the streams' place."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def _redirect_standard_streams() -> None:
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _end_process_tree() -> NoReturn:
    try:
        # On Windows the parent's job object ends the rest.
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
    finally:
        os._exit(1)


def _die_when_closed(pipe: int) -> None:
    """Has the kernel kill this process group, as no thread can while C code holds the GIL."""
    if sys.platform == "linux":
        import fcntl

        os.set_inheritable(pipe, False)
        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def serve() -> NoReturn:
    """Runs the worker whose module the command line names. It is a child process's entry."""
    module_name, *parent_pipe = sys.argv[1:]
    del sys.argv[1:]
    if parent_pipe:
        _die_when_closed(int(parent_pipe[0]))
    channel: Channel[Any, Any] = Channel()
    try:
        channel.run(module_name)
        # The parent ends this process, since what a package started can be found only while it
        # lives.
        threading.Event().wait()
    except SystemExit as error:
        os._exit(error.code if isinstance(error.code, int) else 1)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)
