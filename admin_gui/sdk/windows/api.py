"""Declares the functions of Windows that the program calls."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
from collections.abc import Callable
from ctypes import wintypes
from typing import Any

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)

_INVALID_HANDLE = wintypes.HANDLE(-1).value


def declare(function: Any, result_type: type, *argument_types: type) -> Callable[..., Any]:
    """Gives a function its types, and has it raise `OSError` when it fails."""
    function.restype = result_type
    function.argtypes = argument_types
    function.errcheck = _raise_on_failure
    declared: Callable[..., Any] = function
    return declared


def _raise_on_failure(result: int | None, *_: object) -> int:
    if not result or result == _INVALID_HANDLE:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


close_handle = declare(kernel32.CloseHandle, wintypes.BOOL, wintypes.HANDLE)
