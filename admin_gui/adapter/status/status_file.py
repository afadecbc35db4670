"""Reads and writes status.json, in which the supervisor tells everyone else how it runs."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.status import LIVE, AdapterState, Status, UnreadableStatus, WorkerState
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    import psutil

# filelock and psutil are imported where they are used: most commands need neither.

_READ_ATTEMPTS = 3
_LOCK_SECONDS = 1
#: By how many seconds two readings of a process's birth may differ.
_BIRTH_TOLERANCE = 2


def status_path(folder: Path) -> Path:
    """Returns where an environment's status is kept."""
    return folder / STATE / "status.json"


def lock_path(folder: Path) -> Path:
    """Returns the file that `sole_charge` locks."""
    return folder / STATE / "adapter.lock"


def write_status(folder: Path, status: Status) -> None:
    """Replaces the status. Only the holder of `sole_charge` may."""
    state_folder(folder)
    # Unlike msgspec, json can store the half characters that a package's texts may have.
    content = json.dumps(msgspec.to_builtins(status))
    write_file(status_path(folder), content.encode())


@contextlib.contextmanager
def sole_charge(folder: Path, name: str) -> Iterator[None]:
    """Holds the lock of the running adapter, or of whoever moves a position while there is none."""
    import filelock

    state_folder(folder)
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(filelock.FileLock(lock_path(folder), timeout=_LOCK_SECONDS))
            held.enter_context(_folder_lock(folder))
        except (filelock.Timeout, BlockingIOError):
            status = read_status(folder)
            process = f" (process {status.pid})" if status.is_running else ""
            raise AdminError(f"The adapter of {name} is already running{process}.") from None
        yield


@contextlib.contextmanager
def _folder_lock(folder: Path) -> Iterator[None]:
    """Locks the environment's folder too, since the lock file may be deleted."""
    deadline = time.monotonic() + _LOCK_SECONDS
    with contextlib.ExitStack() as held:
        # Whoever asks `has_lost_state` holds it for a moment.
        while not _try_to_lock(folder, held, is_shared=False):
            if time.monotonic() > deadline:
                raise BlockingIOError
            time.sleep(0.01)
        yield


def _try_to_lock(path: Path, held: contextlib.ExitStack, *, is_shared: bool) -> bool:
    """Locks a file or folder until `held` closes. Returns False only if another holds it."""
    # Windows deletes no file that is open, and so needs no such lock.
    if sys.platform != "win32":
        import fcntl

        mode = fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX
        try:
            descriptor = os.open(path, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            pass  # it is not there, or is on a network drive that locks no folders
    return True


def _is_locked(path: Path) -> bool:
    with contextlib.ExitStack() as held:
        return not _try_to_lock(path, held, is_shared=True)


def has_lost_state(folder: Path) -> bool:
    """Returns whether an adapter runs whose state folder has been deleted or replaced."""
    # An adapter locks the file first and frees it last, so one that starts or ends does not count.
    lock_file = lock_path(folder)
    return _is_locked(folder) and not _is_locked(lock_file) and _is_locked(folder)


def _may_be_running(folder: Path) -> bool:
    """Returns False only if the adapter's lock is known to be free."""
    import filelock

    try:
        with filelock.FileLock(lock_path(folder), timeout=0):
            return False
    except OSError:
        return True


def birth_of(pid: int, folder: Path) -> float | None:
    """Returns when a process began, in seconds that do not change when the clock is set.

    None unless it is alive and works in this folder, which a copied environment's does not.
    """
    import psutil

    try:
        process = psutil.Process(pid)
        if sys.platform == "win32":
            # There the time of creation is fixed, and that of the machine's start moves.
            return process.create_time() if _works_in(process, folder) else None
        if process.status() == psutil.STATUS_ZOMBIE or not folder.samefile(process.cwd()):
            return None
        return process.create_time() - psutil.boot_time()
    except (psutil.Error, OSError):
        return None


def _works_in(process: psutil.Process, folder: Path) -> bool:
    import psutil

    try:
        return folder.samefile(process.cwd())
    except psutil.AccessDenied:
        # Windows hides the folder of a process that was started "as administrator".
        return _may_be_running(folder)


def is_alive(status: Status, folder: Path) -> bool:
    """Returns whether the process that wrote this status is still there."""
    born = birth_of(status.pid, folder)
    return born is not None and abs(born - status.born) <= _BIRTH_TOLERANCE


def read_status(folder: Path) -> Status:
    """Returns the status as it is now.

    Raises `UnreadableStatus` rather than call an adapter stopped that may be running.
    """
    for _ in range(_READ_ATTEMPTS):
        try:
            return _current_status(folder)
        except (FileNotFoundError, NotADirectoryError):
            return Status()
        except OSError as error:
            cause = error.strerror or str(error)
        except ValueError as error:
            if not _may_be_running(folder):
                return Status()
            cause = str(error)
        time.sleep(0.05)
    raise UnreadableStatus(
        f"Cannot tell whether the adapter runs, as {status_path(folder)} cannot be read: {cause}."
    )


def read_last_status(folder: Path) -> Status:
    """Returns the status to the holder of `sole_charge`, or a new one if it is damaged."""
    try:
        return _current_status(folder)
    except (OSError, ValueError):
        return Status()


def _current_status(folder: Path) -> Status:
    """Reads the file, and corrects what a supervisor that has ended could no longer write."""
    status = _decode(shared_files.read_bytes(status_path(folder)))
    if status.is_running and not is_alive(status, folder):
        status.state = AdapterState.DIED
        status.message = (
            "The adapter ended without being stopped. Start it again; no event is lost."
        )
    if status.is_running:
        return status
    for worker in status.workers.values():
        if worker.state == WorkerState.RETRYING:
            worker.state = WorkerState.FAILED
        elif worker.state in LIVE:
            worker.state = WorkerState.STOPPED
        worker.pid = None
    return status


def _decode(content: bytes) -> Status:
    """Passes over the keys that another version has added. Raises `ValueError`."""
    try:
        return msgspec.convert({"version": 1, **json.loads(content)}, Status)
    except (TypeError, msgspec.ValidationError) as error:
        raise ValueError(error) from None
