"""Names and starts programs, and writes a command so that the user can paste it into a shell."""

from __future__ import annotations

import os
import shlex
import sys

if sys.platform == "win32":
    import subprocess  # slow to import, and the other systems do without


def _console_python() -> str:
    folder, name = os.path.split(sys.executable)
    if name.lower() == "pythonw.exe":
        return os.path.join(folder, "python.exe")
    return sys.executable


#: This Python. On Windows the window runs in pythonw.exe, which prints nothing and has no console
#: to hand on, so each program that it starts would open one.
PYTHON = _console_python()


def command_line(*words: str) -> str:
    """Returns the words as one line, each quoted as this system's shell needs it."""
    if sys.platform == "win32":
        return subprocess.list2cmdline(words)
    return shlex.join(words)


def console_flags() -> int:
    """Returns the `creationflags` with which a program shares our console, and opens none."""
    if sys.platform == "win32" and sys.executable != PYTHON:
        return subprocess.CREATE_NO_WINDOW
    return 0
