"""Asks Linux what has happened in folders."""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import struct
import sys
import weakref
from typing import NamedTuple

if sys.platform == "linux":
    _LIBC = ctypes.CDLL(None)

# From linux/inotify.h.
_IN_MODIFY = 0x2
_IN_ATTRIB = 0x4
_IN_MOVE = 0xC0
_IN_CREATE = 0x100
_IN_DELETE = 0x200
_IN_ISDIR = 0x40000000
_INOTIFY_EVENT = struct.Struct("iIII")


class FolderNotice(NamedTuple):
    """Something has happened to an entry of a folder, or with no entry to the folder itself."""

    folder: str
    entry: str
    #: Whether folders may have come or gone, or notices were lost.
    is_about_folders: bool


class Inotify:
    """Tells of the changes that this machine makes, on Linux. Elsewhere it tells of nothing.

    It is asked, and has no thread, so that its answer covers all up to the question.
    """

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._descriptor = -1
        if sys.platform == "linux":
            self._descriptor = _LIBC.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._closer = None
        if self._descriptor >= 0:
            self._closer = weakref.finalize(self, os.close, self._descriptor)

    def watch(self, path: str, folder: str) -> None:
        """Asks for notices about a folder. The system may refuse, as when a limit is reached."""
        if sys.platform == "linux" and self._descriptor >= 0:
            kinds = _IN_MODIFY | _IN_ATTRIB | _IN_MOVE | _IN_CREATE | _IN_DELETE
            watch = _LIBC.inotify_add_watch(self._descriptor, os.fsencode(path), kinds)
            self._folders[watch] = folder

    def wait(self, seconds: float) -> None:
        """Returns as soon as a notice has come, and at once where none ever will."""
        if self._descriptor >= 0 and max(self._folders, default=-1) >= 0:
            select.select([self._descriptor], [], [], seconds)

    def take(self) -> set[FolderNotice]:
        """Returns the notices that have come since the last call."""
        notices = set()
        while data := self._read():
            start = 0
            while start < len(data):
                watch, kind, _, length = _INOTIFY_EVENT.unpack_from(data, start)
                start += _INOTIFY_EVENT.size + length
                entry = os.fsdecode(data[start - length : start].rstrip(b"\0"))
                is_about_folders = bool(kind & _IN_ISDIR) or not entry
                notices.add(FolderNotice(self._folders.get(watch, ""), entry, is_about_folders))
        return notices

    def _read(self) -> bytes:
        if self._descriptor >= 0:
            with contextlib.suppress(BlockingIOError):
                return os.read(self._descriptor, 2**16)
        return b""

    def close(self) -> None:
        """Ends the notices."""
        self._descriptor = -1
        if self._closer:
            self._closer()
