"""Asks the operating system whether a file has changed, and whether it is still the same one."""

from __future__ import annotations

import contextlib
import ctypes
import os
import stat
import struct
import sys
from typing import NamedTuple

from admin_gui.sdk import shared_files

if sys.platform == "linux":
    import fcntl

    _LIBC = ctypes.CDLL(None)

# From linux/fs.h and linux/stat.h.
_FS_IOC_GETVERSION = 0x80007601 | struct.calcsize("l") << 16
_AT_EMPTY_PATH = 0x1000
_STATX_BTIME = 0x800
_STATX_MASK_AND_BTIME = struct.Struct("I76xqI164x")


class Stamp(NamedTuple):
    """What differs after a file has changed. Times are in nanoseconds."""

    inode: int = 0
    size: int = 0
    modified: int = 0
    changed: int = 0

    @classmethod
    def of(cls, file: str | int, status: os.stat_result) -> Stamp:
        """Takes it from the result of a `stat` on this path or descriptor."""
        changed = shared_files.change_time(file, status)
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, changed)

    def has_grown_from(self, earlier: Stamp) -> bool:
        """Tells whether the change looks like an append."""
        return self.inode == earlier.inode and self.size > earlier.size


def stamp_of(path: str, *, is_folder: bool = False) -> Stamp | None:
    """Returns the stamp of a regular file, or with `is_folder` of a folder, if there is one."""
    try:
        status = os.stat(path)
    except PermissionError:
        raise
    except OSError:
        return None
    is_wanted = stat.S_ISDIR if is_folder else stat.S_ISREG
    return Stamp.of(path, status) if is_wanted(status.st_mode) else None


def list_folder(path: str) -> dict[str, int]:
    """Returns a folder's entries, each with a number that differs for another file of its name."""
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
    """Returns a number that tells an open file from earlier ones that had its inode, or else 0."""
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
        if not hasattr(_LIBC, "statx"):
            return 0
        has_failed = _LIBC.statx(descriptor, b"", _AT_EMPTY_PATH, _STATX_BTIME, result)
        if has_failed:
            return 0
        mask, seconds, nanoseconds = _STATX_MASK_AND_BTIME.unpack(result.raw)
        if not mask & _STATX_BTIME:
            return 0
        return int(seconds * 10**9 + nanoseconds)
