"""What the operating system can tell of a file beyond its content: that it has changed, and that it is the same one."""

from __future__ import annotations

import contextlib
import ctypes
import os
import stat
import struct
import sys
import weakref
from typing import NamedTuple

if sys.platform == "linux":
    import fcntl

    _LIBC = ctypes.CDLL(None)

# From linux/fs.h, linux/stat.h and linux/inotify.h.
_FS_IOC_GETVERSION = 0x80007601 | struct.calcsize("l") << 16
_AT_EMPTY_PATH = 0x1000
_STATX_BTIME = 0x800
_STATX_MASK_AND_BTIME = struct.Struct("I76xqI164x")
_IN_MODIFY = 0x2
_IN_ATTRIB = 0x4
_IN_MOVE = 0xC0
_IN_CREATE = 0x100
_IN_DELETE = 0x200
_IN_ISDIR = 0x40000000
_INOTIFY_EVENT = struct.Struct("iIII")


class Stamp(NamedTuple):
    """Differs after a file has changed. Times are in nanoseconds."""

    inode: int = 0
    size: int = 0
    modified: int = 0
    changed: int = 0

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        """Takes it from the result of a `stat`."""
        # On Windows this is the time of creation or of change, depending on the call.
        changed = 0 if sys.platform == "win32" else status.st_ctime_ns
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, changed)

    def has_grown_from(self, earlier: Stamp) -> bool:
        """Whether the change looks like an append."""
        return self.inode == earlier.inode and self.size > earlier.size


def stamp_of(path: str, *, is_folder: bool = False) -> Stamp | None:
    """Returns None where there is no regular file, or with `is_folder` no folder."""
    try:
        status = os.stat(path)
    except PermissionError:
        raise
    except OSError:
        return None
    is_wanted = stat.S_ISDIR if is_folder else stat.S_ISREG
    return Stamp.of(status) if is_wanted(status.st_mode) else None


def list_folder(path: str) -> dict[str, int]:
    """Returns a folder's entries, each with a number that differs when another file has taken its name."""
    try:
        with os.scandir(path) as entries:
            if sys.platform == "win32":  # whose listing has the times, and not the inodes
                return {
                    entry.name: entry.stat(follow_symlinks=False).st_mtime_ns for entry in entries
                }
            return {entry.name: entry.inode() for entry in entries}
    except (FileNotFoundError, NotADirectoryError):
        return {}


def birth_of(descriptor: int) -> int:
    """Returns a number that tells an open file from earlier ones that had its inode, or 0 where there is none."""
    if sys.platform == "linux":
        return _generation(descriptor) or _creation_time(descriptor)
    elif sys.platform == "win32":  # noqa: RET505 (mypy follows the platform only through elif)
        return os.fstat(descriptor).st_ino  # NTFS counts the uses of a file's record in its number
    else:
        return int(getattr(os.fstat(descriptor), "st_birthtime", 0) * 10**9)


if sys.platform == "linux":

    def _generation(descriptor: int) -> int:
        with contextlib.suppress(OSError):
            return int.from_bytes(fcntl.ioctl(descriptor, _FS_IOC_GETVERSION, bytes(8)), "little")
        return 0

    def _creation_time(descriptor: int) -> int:
        result = ctypes.create_string_buffer(_STATX_MASK_AND_BTIME.size)
        if not hasattr(_LIBC, "statx") or _LIBC.statx(
            descriptor, b"", _AT_EMPTY_PATH, _STATX_BTIME, result
        ):
            return 0
        mask, seconds, nanoseconds = _STATX_MASK_AND_BTIME.unpack(result.raw)
        return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0


class Notice(NamedTuple):
    """Something has happened to an entry of a folder, or with no entry to the folder itself."""

    folder: str
    entry: str
    #: Whether folders may have come or gone, or notices were lost.
    is_about_folders: bool


class Notices:
    """Linux's inotify, which tells of changes that this machine makes. Elsewhere it tells of nothing.

    It is asked, and has no thread, so that its answer covers all that has happened up to the question.
    """

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._descriptor = -1
        if sys.platform == "linux":
            self._descriptor = _LIBC.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._closer = (
            weakref.finalize(self, os.close, self._descriptor) if self._descriptor >= 0 else None
        )

    def watch(self, path: str, folder: str) -> None:
        """Asks for notices about a folder. The system may refuse, as when a limit is reached."""
        if sys.platform == "linux" and self._descriptor >= 0:
            kinds = _IN_MODIFY | _IN_ATTRIB | _IN_MOVE | _IN_CREATE | _IN_DELETE
            self._folders[_LIBC.inotify_add_watch(self._descriptor, os.fsencode(path), kinds)] = (
                folder
            )

    def take(self) -> set[Notice]:
        """Returns the notices that have come since the last call."""
        notices = set()
        while data := self._read():
            start = 0
            while start < len(data):
                watch, kind, _, length = _INOTIFY_EVENT.unpack_from(data, start)
                start += _INOTIFY_EVENT.size + length
                entry = os.fsdecode(data[start - length : start].rstrip(b"\0"))
                notices.add(
                    Notice(self._folders.get(watch, ""), entry, bool(kind & _IN_ISDIR) or not entry)
                )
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
