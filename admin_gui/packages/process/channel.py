"""The child's half of `child.Child`: takes over the standard streams, receives and sends, and ends with the parent.

Each line on the wire is JSON: an object is a message, and a string is one of the words below. Whatever else the
parent reads there is a stack that faulthandler wrote.
"""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import io
import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

Message: TypeAlias = dict[str, Any]

READY, DONE, WHERE = "ready", "done", "where"
#: From now on the parent asks for a stack with `WHERE`, and never with a signal.
NO_SIGNALS = "no signals"
#: Names a folder that the child may create, and that the parent removes afterwards.
SCRATCH_VARIABLE = "TARGET_ADMIN_SCRATCH"
SCRATCH_PREFIX = "target-admin-scratch-"


def encode(message: Message | str) -> bytes:
    return json.dumps(message).encode() + b"\n"


@cache
def scratch_folder() -> Path:
    """For files that this process alone needs, and only while it lives."""
    if name := os.environ.get(SCRATCH_VARIABLE):
        os.makedirs(name, 0o700, exist_ok=True)
        return Path(name)
    import atexit
    import shutil
    import tempfile

    atexit.register(shutil.rmtree, name := tempfile.mkdtemp(), ignore_errors=True)
    return Path(name)


def tell_stack_with(stack: Callable[[], str]) -> None:
    """For code that is not Python's: `stack` gives the frames that a time-out shows, as faulthandler writes them."""
    if Channel.current:
        Channel.current.stack = stack
        Channel.current.send(NO_SIGNALS)


class Channel:
    """Once this exists, standard input is empty and all that is printed goes to standard error."""

    current: Channel | None = None

    def __init__(self) -> None:
        Channel.current = self
        self.stack: Callable[[], str] | None = None
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        self._sending = threading.Lock()
        self._received: queue.SimpleQueue[Message] = queue.SimpleQueue()
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        faulthandler.enable(self._outgoing)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR2, self._outgoing)
        threading.Thread(target=self._listen, name="channel", daemon=True).start()

    def send(self, message: Message | str) -> None:
        """May be called from any thread."""
        self._write(encode(message))

    def _write(self, line: bytes) -> None:
        with self._sending:
            try:
                self._outgoing.write(line)
                self._outgoing.flush()
            except OSError:
                _end_tree()

    def receive(self, wait: float | None = None) -> Message | None:
        """The parent's next message, or None if there is none within `wait` seconds."""
        try:
            return self._received.get(timeout=wait)
        except queue.Empty:
            return None

    def _listen(self) -> None:
        try:
            for line in self._incoming:
                if (message := json.loads(line)) != WHERE:
                    self._received.put(message)
                elif self.stack:
                    self._write(f"Thread 0x0:\n{self.stack()}".encode(errors="replace"))
                else:
                    faulthandler.dump_traceback(self._outgoing)
        finally:
            _end_tree()


def _end_tree() -> NoReturn:
    try:
        if sys.platform == "win32":
            import psutil

            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        else:
            os.killpg(os.getpid(), signal.SIGKILL)
    finally:
        os._exit(1)


def _die_with(lifeline: int) -> None:
    """Have the kernel kill this process group when the pipe closes, as no thread can while C code holds the GIL."""
    if sys.platform == "linux":
        import fcntl

        os.set_inheritable(lifeline, False)
        with contextlib.suppress(OSError):
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def serve() -> NoReturn:
    """Run `work(job, channel)` of the module that the command line names."""
    module, *lifeline = sys.argv[1:]
    del sys.argv[1:]
    if lifeline:
        _die_with(int(lifeline[0]))
    channel = Channel()
    try:
        work = importlib.import_module(module).work
        job = channel.receive()
        channel.send(READY)
        work(job, channel)
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        channel.send(DONE)
        # The parent ends this process, since what a package started can be found only while it lives.
        threading.Event().wait()
    except SystemExit as error:
        os._exit(error.code if isinstance(error.code, int) else 1)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)
