"""Opens files on Windows as POSIX does: others may rename or delete them meanwhile."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
import msvcrt
import os
from ctypes.wintypes import BOOL, DWORD, HANDLE, INT, LARGE_INTEGER, LPCWSTR, LPVOID
from pathlib import Path

from admin_gui.sdk.windows.api import close_handle, declare, kernel32

_GENERIC_READ = 0x80000000
_GENERIC_WRITE = 0x40000000
_FILE_APPEND_DATA = 0x4
_FILE_READ_ATTRIBUTES = 0x80
_SHARE_READ_WRITE_DELETE = 0x7
_CREATE_NEW = 1
_OPEN_EXISTING = 3
_OPEN_ALWAYS = 4
#: It lets a folder be opened.
_FILE_FLAG_BACKUP_SEMANTICS = 0x02000000
_FILE_BASIC_INFO = 0
#: Windows counts times in steps of 100 nanoseconds from 1601.
_STEPS_UNTIL_1970 = 116_444_736_000_000_000


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("length", DWORD), ("descriptor", ctypes.c_char_p), ("is_inherited", BOOL))


class _BasicInformation(ctypes.Structure):
    _fields_ = (
        ("created", LARGE_INTEGER),
        ("read", LARGE_INTEGER),
        ("written", LARGE_INTEGER),
        ("changed", LARGE_INTEGER),
        ("attributes", DWORD),
    )


_create_file = declare(
    kernel32.CreateFileW, HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
)
_get_information = declare(kernel32.GetFileInformationByHandleEx, BOOL, HANDLE, INT, LPVOID, DWORD)


def open_to_read(path: str | Path) -> int:
    """Returns a descriptor from which a file can be read."""
    return _as_descriptor(_open(path, _GENERIC_READ, _OPEN_EXISTING))


def open_to_append(path: Path) -> int:
    """Returns a descriptor whose every write goes to the file's end, whoever else writes there.

    With `O_APPEND` Windows seeks and then writes, so two processes overwrite each other's lines.
    """
    return _as_descriptor(_open(path, _FILE_APPEND_DATA | _FILE_READ_ATTRIBUTES, _OPEN_ALWAYS))


def create(path: Path, access_list: bytes | None) -> int:
    """Returns a descriptor for a new file. Without an access list it gets that of its folder."""
    attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), access_list, False)
    return _as_descriptor(_open(path, _GENERIC_WRITE, _CREATE_NEW, ctypes.byref(attributes)))


def change_time(file: str | Path | int) -> int:
    """Returns when a file or folder was last changed in any way, in nanoseconds."""
    if isinstance(file, int):
        return _change_time(msvcrt.get_osfhandle(file))
    handle = _open(file, _FILE_READ_ATTRIBUTES, _OPEN_EXISTING, flags=_FILE_FLAG_BACKUP_SEMANTICS)
    try:
        return _change_time(handle)
    finally:
        close_handle(handle)


def _change_time(handle: int) -> int:
    found = _BasicInformation()
    _get_information(handle, _FILE_BASIC_INFO, ctypes.byref(found), ctypes.sizeof(found))
    return int(found.changed - _STEPS_UNTIL_1970) * 100


def _open(
    path: str | Path, access: int, disposition: int, attributes: object = None, flags: int = 0
) -> int:
    name = os.fspath(path)
    if "\0" in name:
        raise ValueError("embedded null character")
    try:
        handle: int = _create_file(
            name, access, _SHARE_READ_WRITE_DELETE, attributes, disposition, flags, None
        )
    except OSError as error:
        error.filename = name
        raise
    return handle


def _as_descriptor(handle: int) -> int:
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
