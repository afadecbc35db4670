"""Tells a console from NUL, which `isatty` takes for one."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
import msvcrt
from ctypes.wintypes import DWORD, HANDLE

from admin_gui.sdk.windows.api import kernel32


def is_console(descriptor: int) -> bool:
    """Tells whether a descriptor leads to a console."""
    handle = HANDLE(msvcrt.get_osfhandle(descriptor))
    return bool(kernel32.GetConsoleMode(handle, ctypes.byref(DWORD())))
