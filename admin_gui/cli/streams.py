"""Has the standard streams behave alike on every system."""

from __future__ import annotations

import io
import sys
from typing import TextIO

if sys.platform == "win32":
    from admin_gui.sdk.windows import console


def set_up() -> None:
    """Has what is printed arrive whole, also in a file or a pipe."""
    for stream in (sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if not is_terminal(stream):
            # Windows would take the region's code page, and change the ends of lines.
            stream.reconfigure(encoding="utf-8", newline="\n")
        # A user's text may hold what the terminal's encoding lacks.
        stream.reconfigure(errors="backslashreplace")


def is_terminal(stream: TextIO) -> bool:
    """Tells whether a person types into a stream, or reads it."""
    if not stream.isatty():
        return False
    if sys.platform == "win32":
        return console.is_console(stream.fileno())
    return True
