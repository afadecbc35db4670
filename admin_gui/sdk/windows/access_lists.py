"""Makes, reads and sets access lists, which on Windows do what a file's mode does on POSIX.

Each is the bytes of a security descriptor.
"""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
from ctypes.wintypes import BOOL, DWORD, HANDLE, INT, LPCWSTR, LPVOID, LPWSTR
from functools import cache
from pathlib import Path

from admin_gui.sdk.windows.api import advapi32, declare, kernel32

_DACL_SECURITY_INFORMATION = 4
_SE_DACL_PROTECTED = 0x1000
_SDDL_REVISION = 1
_TOKEN_OF_THIS_PROCESS = -4
_TOKEN_USER = 1
#: An access list has at most 64 kB.
_BUFFER_BYTES = 2**17

_get_token_information = declare(
    advapi32.GetTokenInformation, BOOL, HANDLE, INT, LPVOID, DWORD, LPVOID
)
_account_as_text = declare(advapi32.ConvertSidToStringSidW, BOOL, LPVOID, LPVOID)
_parse = declare(
    advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW,
    BOOL,
    LPCWSTR,
    DWORD,
    LPVOID,
    LPVOID,
)
_get_security = declare(advapi32.GetFileSecurityW, BOOL, LPCWSTR, DWORD, LPVOID, DWORD, LPVOID)
_set_security = declare(advapi32.SetFileSecurityW, BOOL, LPCWSTR, DWORD, LPVOID)


@cache
def for_private_file() -> bytes:
    """Returns a list that gives this account all rights, and takes none over from the folder."""
    return _from_text(f"D:P(A;;FA;;;{_own_account()})")


@cache
def for_private_folder() -> bytes:
    """Returns the like for a folder and for all that is made in it.

    It names the folder's owner too, so that an administrator's visit does not lock that one out.
    """
    return _from_text(f"D:P(A;OICI;FA;;;{_own_account()})(A;OICI;FA;;;OW)")


def read(path: Path) -> bytes | None:
    """Returns a file's list, or None if the file is not there or its drive keeps no lists."""
    buffer = ctypes.create_string_buffer(_BUFFER_BYTES)
    size = DWORD()
    with contextlib.suppress(OSError):
        _get_security(
            str(path), _DACL_SECURITY_INFORMATION, buffer, len(buffer), ctypes.byref(size)
        )
        return buffer.raw
    return None


def write(path: Path, access_list: bytes) -> None:
    """Gives a file or folder this list."""
    _set_security(str(path), _DACL_SECURITY_INFORMATION, access_list)


def is_inherited(access_list: bytes) -> bool:
    """Tells whether a list takes over the rights that its folder gives."""
    flags = int.from_bytes(access_list[2:4], "little")
    return not flags & _SE_DACL_PROTECTED


def _own_account() -> str:
    user = ctypes.create_string_buffer(_BUFFER_BYTES)
    size = DWORD()
    _get_token_information(_TOKEN_OF_THIS_PROCESS, _TOKEN_USER, user, len(user), ctypes.byref(size))
    text = LPWSTR()
    _account_as_text(LPVOID.from_buffer(user), ctypes.byref(text))
    account = str(text.value)
    kernel32.LocalFree(text)
    return account


def _from_text(text: str) -> bytes:
    descriptor = LPVOID()
    size = DWORD()
    _parse(text, _SDDL_REVISION, ctypes.byref(descriptor), ctypes.byref(size))
    access_list = ctypes.string_at(descriptor, size.value)
    kernel32.LocalFree(descriptor)
    return access_list
