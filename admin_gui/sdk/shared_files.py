"""Reads, replaces and removes files that other processes use at the same time.

Windows replaces no file while anyone has it open, be it a reader or a virus scanner, and opens
none while it is being replaced. Either passes in a moment, so there these functions wait for it.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

if sys.platform == "win32":
    from admin_gui.sdk.windows import files as windows_files

#: A change waits for readers, of which there may be many in a row.
CHANGE_SECONDS = 10.0
#: Opening waits for one change. Windows reports a missing right alike, so this delays that error.
OPEN_SECONDS = 1.0
_PAUSE_SECONDS = 0.005

_ResultT = TypeVar("_ResultT")


def open_to_read(path: str | Path, buffering: int = -1) -> BinaryIO:
    """Opens a file that others may rename or remove while it is open."""
    if sys.platform == "win32":
        return open(path, "rb", buffering, opener=_open_to_read_on_windows)
    return open(path, "rb", buffering)


def read_bytes(path: Path) -> bytes:
    """Returns a file's content."""
    with open_to_read(path) as file:
        return file.read()


def open_to_update(path: Path) -> BinaryIO:
    """Opens a file for reading and writing."""
    return _once_free(lambda: open(path, "r+b"), OPEN_SECONDS)


def open_to_append(path: Path, mode: int) -> BinaryIO:
    """Opens a file without a buffer, so that each write reaches its end in one piece.

    A new file gets `mode`, or on Windows the access list of its folder.
    """
    if sys.platform == "win32":
        descriptor = _once_free(lambda: windows_files.open_to_append(path), OPEN_SECONDS)
    else:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, mode)
    return open(descriptor, "wb", buffering=0)


def replace(source: Path, destination: Path) -> None:
    """Gives a file or folder another name, in place of the file that has it."""
    _once_free(lambda: os.replace(source, destination), CHANGE_SECONDS)


def remove(path: Path) -> None:
    """Removes a file, if it is there."""
    _once_free(lambda: path.unlink(missing_ok=True), CHANGE_SECONDS)


def change_time(file: str | Path | int, status: os.stat_result) -> int:
    """Returns when the file of this status was last changed in any way, in nanoseconds.

    Unlike the time of modification, no copy brings it along.
    """
    if sys.platform == "win32":
        try:
            return windows_files.change_time(file)
        except OSError:
            pass  # it is being replaced, and the time of its creation will do until the next look
    return status.st_ctime_ns


def _once_free(action: Callable[[], _ResultT], seconds: float) -> _ResultT:
    if sys.platform == "win32":
        deadline = time.monotonic() + seconds
        while True:
            try:
                return action()
            except PermissionError as error:
                if time.monotonic() > deadline:
                    error.strerror = "Access is denied, or another program has the file open"
                    raise
            time.sleep(_PAUSE_SECONDS)
    return action()


if sys.platform == "win32":

    def _open_to_read_on_windows(name: str, flags: int) -> int:
        return _once_free(lambda: windows_files.open_to_read(name), OPEN_SECONDS)
