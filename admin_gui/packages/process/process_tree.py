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
from admin_gui.sdk.shell import PYTHON

if sys.platform == "win32":
    from admin_gui.packages.process import job_object

#: Starting a process and listing its children open files for a moment. Hundreds of threads at once
#: would run out of them.
_ONE_AT_A_TIME = threading.Lock()
_KILL_SECONDS = 5


def program(module: str, function: str) -> list[str]:
    """Returns the command that calls a function of this very copy of the program.

    It need not be installed, and the folder that holds it does not stay on the path.
    """
    statements = [
        "import sys",
        "sys.path.insert(0, sys.argv.pop(1))",
        "import admin_gui",
        "del sys.path[0]",
        f"from {module} import {function}",
        f"{function}()",
    ]
    parent_folder = Path(admin_gui.__file__).parents[1]
    return [PYTHON, "-P", "-u", "-c", "; ".join(statements), str(parent_folder)]


class ProcessTree:
    """Runs a Python process that serves `module`, and tracks whatever that process starts."""

    def __init__(self, module: str, variables: Mapping[str, str]) -> None:
        command = [*program("admin_gui.packages.process.channel", "serve"), module]
        options: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "env": _child_variables(variables),
        }
        with _ONE_AT_A_TIME, contextlib.ExitStack() as held, contextlib.ExitStack() as handed_over:
            if sys.platform == "win32":
                flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
                options["creationflags"] = flags | job_object.CREATE_SUSPENDED
                if sys.prefix != sys.base_prefix:
                    _skip_launcher(options)
            else:
                # Nothing is written to this pipe. The child dies when our end closes.
                child_end, our_end = os.pipe()
                held.callback(os.close, our_end)
                handed_over.callback(os.close, child_end)
                command.append(str(child_end))
                options["start_new_session"] = True
                options["pass_fds"] = [child_end]
            self.process: subprocess.Popen[bytes] = subprocess.Popen(command, **options)
            if sys.platform == "win32":
                held.callback(self.process.kill)  # in case it cannot be added
                job_object.add_to_new_job(self.process.pid, held)
                psutil.Process(self.process.pid).resume()
            self._held = held.pop_all()

    def wait(self, seconds: float) -> int | None:
        """Returns the exit status, or None if the process is still there after so long."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode

    def processor_seconds(self) -> float:
        """Returns how much of a processor's time the child has used."""
        try:
            times = psutil.Process(self.process.pid).cpu_times()
        except psutil.Error:
            return 0.0
        return times.user + times.system

    def kill(self) -> None:
        """Ends the child and all that it has started."""
        if sys.platform != "win32":
            self._kill_group_and_descendants()
        self._held.close()
        self.wait(_KILL_SECONDS)
        if self.process.stdin:
            with contextlib.suppress(OSError):
                self.process.stdin.close()

    if sys.platform != "win32":

        def _kill_group_and_descendants(self) -> None:
            descendants = self._descendants()
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
            for process in descendants:
                with contextlib.suppress(psutil.Error):
                    process.kill()

    def _descendants(self) -> list[psutil.Process]:
        # The id of a process that has ended may be another's by now.
        if self.process.poll() is None:
            with _ONE_AT_A_TIME, contextlib.suppress(psutil.Error):
                return psutil.Process(self.process.pid).children(recursive=True)
        return []


def _skip_launcher(options: dict[str, Any]) -> None:
    """Has Windows start the real Python, as `multiprocessing` does.

    The python.exe of a virtual environment only starts that, under another process id.
    """
    real_folder = os.path.dirname(sys._base_executable)  # type: ignore[attr-defined]
    options["executable"] = os.path.join(real_folder, "python.exe")
    options["env"]["__PYVENV_LAUNCHER__"] = PYTHON


def _child_variables(added: Mapping[str, str]) -> dict[str, str]:
    variables = {**os.environ, **added}
    paths = variables.pop("PYTHONPATH", "").split(os.pathsep)
    # An empty or relative entry would bring the working folder back onto the path.
    absolute = [path for path in paths if os.path.isabs(path)]
    if absolute:
        variables["PYTHONPATH"] = os.pathsep.join(absolute)
    return variables
