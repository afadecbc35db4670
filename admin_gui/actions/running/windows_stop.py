"""Asks an adapter on Windows to stop cleanly, as SIGTERM and SIGHUP do on POSIX.

There `os.kill` ends a process at once, and so does closing its console.
"""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
import os
import threading
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID

from admin_gui.sdk.windows.api import close_handle, declare, kernel32

_EVENT_MODIFY_STATE = 0x2
_INFINITE = 0xFFFFFFFF
_CTRL_CLOSE_EVENT = 2

_ConsoleHandler = ctypes.WINFUNCTYPE(BOOL, DWORD)
_create_event = declare(kernel32.CreateEventW, HANDLE, LPVOID, BOOL, BOOL, LPCWSTR)
_open_event = declare(kernel32.OpenEventW, HANDLE, DWORD, BOOL, LPCWSTR)
_set_event = declare(kernel32.SetEvent, BOOL, HANDLE)
_add_console_handler = declare(kernel32.SetConsoleCtrlHandler, BOOL, _ConsoleHandler, BOOL)

#: Windows calls these for as long as the process lives.
_console_handlers: list[object] = []


def ask_to_stop(pid: int) -> None:
    """Asks a process that has called `listen`. Raises `OSError`."""
    event = _open_event(_EVENT_MODIFY_STATE, False, _event_name(pid))
    try:
        _set_event(event)
    finally:
        close_handle(event)


def listen(stop: threading.Event) -> None:
    """Sets `stop` once this process is asked to, or its console is being closed."""
    event = _create_event(None, False, False, _event_name(os.getpid()))

    def wait_for_event() -> None:
        kernel32.WaitForSingleObject(HANDLE(event), DWORD(_INFINITE))
        stop.set()

    def on_console_event(kind: int) -> bool:
        if kind != _CTRL_CLOSE_EVENT:
            return False
        stop.set()
        # Windows ends the process when this returns, or else after five seconds.
        threading.main_thread().join()
        return True

    threading.Thread(target=wait_for_event, daemon=True).start()
    handler = _ConsoleHandler(on_console_event)
    _console_handlers.append(handler)
    _add_console_handler(handler, True)


def _event_name(pid: int) -> str:
    return f"Global\\target-admin-stop-{pid}"
