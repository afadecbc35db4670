"""Has Windows end a tree of processes once its parent lets go of it, or dies."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
from ctypes.wintypes import BOOL, DWORD, HANDLE, INT, LARGE_INTEGER, LPCWSTR, LPVOID

from admin_gui.sdk.windows.api import close_handle, declare, kernel32

#: The `creationflags` of a process that is to be added, so that it starts nothing before.
CREATE_SUSPENDED = 0x4

_EXTENDED_LIMIT_INFORMATION = 9
_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
_PROCESS_SET_QUOTA_AND_TERMINATE = 0x101


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("time_limits", LARGE_INTEGER * 2),
        ("flags", DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("process_count", DWORD),
        ("affinity", ctypes.c_size_t),
        ("priorities", DWORD * 2),
        ("io_counters", LARGE_INTEGER * 6),
        ("memory", ctypes.c_size_t * 4),
    )


_create_job = declare(kernel32.CreateJobObjectW, HANDLE, LPVOID, LPCWSTR)
_set_information = declare(kernel32.SetInformationJobObject, BOOL, HANDLE, INT, LPVOID, DWORD)
_open_process = declare(kernel32.OpenProcess, HANDLE, DWORD, BOOL, DWORD)
_assign = declare(kernel32.AssignProcessToJobObject, BOOL, HANDLE, HANDLE)


def add_to_new_job(pid: int, held: contextlib.ExitStack) -> None:
    """Has a process, and all that it will start, end when `held` closes or this process ends."""
    job = _create_job(None, None)
    held.callback(close_handle, job)
    limits = _Limits(flags=_LIMIT_KILL_ON_JOB_CLOSE)
    _set_information(job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits))
    process = _open_process(_PROCESS_SET_QUOTA_AND_TERMINATE, False, pid)
    try:
        _assign(job, process)
    finally:
        close_handle(process)
