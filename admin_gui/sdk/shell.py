"""Writes a command so that the user can paste it into a shell."""

from __future__ import annotations

import shlex
import subprocess
import sys


def command_line(*words: str) -> str:
    """Returns the words as one line, each quoted as this system's shell needs it."""
    if sys.platform == "win32":
        return subprocess.list2cmdline(words)
    return shlex.join(words)
