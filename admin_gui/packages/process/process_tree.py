"""Starts, measures and kills a tree of processes, on POSIX and on Windows."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

import admin_gui

#: Starting a process and listing its children open files for a moment. Hundreds of threads at once would run out.
_ONE_AT_A_TIME = threading.Lock()


def program(module: str, function: str) -> list[str]:
    """The command that runs this very copy of the program, installed or not, without its parent folder on the path."""
    start = "import sys; sys.path.insert(0, sys.argv.pop(1)); import admin_gui; del sys.path[0]; "
    start += f"from {module} import {function}; {function}()"
    return [sys.executable, "-P", "-u", "-c", start, str(Path(admin_gui.__file__).parents[1])]


class Tree:
    """A Python process that serves `module`, and whatever that process starts."""

    def __init__(self, module: str, variables: Mapping[str, str]) -> None:
        command = [*program("admin_gui.packages.process.channel", "serve"), module]
        environment = {**os.environ, **variables}
        # An empty or relative entry would bring the working folder back onto the path.
        paths = environment.pop("PYTHONPATH", "").split(os.pathsep)
        if absolute := os.pathsep.join(filter(os.path.isabs, paths)):
            environment["PYTHONPATH"] = absolute
        options: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with _ONE_AT_A_TIME, contextlib.ExitStack() as held, contextlib.ExitStack() as handed_over:
            if sys.platform == "win32":
                options["creationflags"] = (
                    subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
                )
            else:
                lifeline, our_end = os.pipe()
                held.callback(os.close, our_end)
                handed_over.callback(os.close, lifeline)
                command.append(str(lifeline))
                options |= {"start_new_session": True, "pass_fds": [lifeline]}
            self.process: subprocess.Popen[bytes] = subprocess.Popen(
                command, env=environment, **options
            )
            self._held = held.pop_all()

    def wait(self, seconds: float) -> int | None:
        """The exit status, or None if the process is still there."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode

    def processor_seconds(self) -> float:
        # On Windows the python.exe of a virtual environment only starts the real one.
        total = 0.0
        with contextlib.suppress(psutil.Error):
            for process in [
                psutil.Process(self.process.pid),
                *(self._descendants() if os.name == "nt" else []),
            ]:
                total += sum(process.cpu_times()[:2])
        return total

    def kill(self) -> None:
        descendants = self._descendants()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.wait(5)
        self._held.close()
        if self.process.stdin:
            with contextlib.suppress(OSError):
                self.process.stdin.close()

    def _descendants(self) -> list[psutil.Process]:
        # The id of a process that has ended may be another's by now.
        if self.process.poll() is None:
            with _ONE_AT_A_TIME, contextlib.suppress(psutil.Error):
                return psutil.Process(self.process.pid).children(recursive=True)
        return []
