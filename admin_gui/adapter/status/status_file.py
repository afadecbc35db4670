"""What the supervisor tells everyone else, through a file: whether it runs, and how each source and target is."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.status import (
    LIVE,
    AdapterState,
    Status,
    UnreadableStatus,
    WorkerState,
)
from admin_gui.sdk.errors import AdminError

_READ_ATTEMPTS = 3


def write_status(folder: Path, status: Status) -> None:
    state_folder(folder)
    write_file(status_path(folder), json.dumps(asdict(status)).encode())


def status_path(folder: Path) -> Path:
    return folder / STATE / "status.json"


def lock_path(folder: Path) -> Path:
    return folder / STATE / "adapter.lock"


@contextlib.contextmanager
def sole_charge(folder: Path, name: str) -> Iterator[None]:
    """Held by the running adapter, and by whoever moves a position while there is none."""
    import filelock

    state_folder(folder)
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(filelock.FileLock(lock_path(folder), timeout=1))
            held.enter_context(_folder_lock(folder))
        except (filelock.Timeout, BlockingIOError):
            status = read_status(folder)
            process = f" (process {status.pid})" if status.is_running else ""
            raise AdminError(f"The adapter of {name} is already running{process}.") from None
        yield


@contextlib.contextmanager
def _folder_lock(folder: Path) -> Iterator[None]:
    """Lock the environment's folder too, as the lock file may be deleted. Windows deletes no file that is open."""
    with contextlib.ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            try:
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:
                pass  # some network drives lock no folders
        yield


def _may_be_running(folder: Path) -> bool:
    """False only if the adapter's lock is known to be free."""
    import filelock

    try:
        with filelock.FileLock(lock_path(folder), timeout=0):
            return False
    except OSError:
        return True


def birth_of(pid: int, folder: Path) -> float | None:
    """None unless the process is alive and works in this environment's folder, which a copy's supervisor does not."""
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE or not folder.samefile(process.cwd()):
            return None
        return process.create_time() - psutil.boot_time()
    except (psutil.Error, OSError):
        return None


def is_alive(status: Status, folder: Path) -> bool:
    """Whether the process that wrote this status is still there."""
    born = birth_of(status.pid, folder)
    return born is not None and abs(born - status.born) <= 2


def read_status(folder: Path) -> Status:
    """The status as it is now. Raises `UnreadableStatus` rather than call an adapter stopped that may be running."""
    for _ in range(_READ_ATTEMPTS):
        try:
            return _parse_status(folder)
        except (FileNotFoundError, NotADirectoryError):
            return Status()
        except OSError as error:
            cause = error.strerror or str(error)
        except (ValueError, TypeError) as error:
            if not _may_be_running(folder):
                return Status()
            cause = str(error)
        time.sleep(0.05)
    raise UnreadableStatus(
        f"Cannot tell whether the adapter runs, as {status_path(folder)} cannot be read: {cause}."
    )


def read_last_status(folder: Path) -> Status:
    """For the holder of `sole_charge`, who knows that no adapter runs, and replaces a status that is damaged."""
    try:
        return _parse_status(folder)
    except (OSError, ValueError, TypeError):
        return Status()


def _parse_status(folder: Path) -> Status:
    content = status_path(folder).read_bytes()
    import msgspec

    try:
        # Keys that another version has added are passed over.
        status = msgspec.convert({"version": 1, **json.loads(content)}, Status)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None
    if status.is_running and not is_alive(status, folder):
        status.state = AdapterState.DIED
        status.message = (
            "The adapter ended without being stopped. Start it again; no event is lost."
        )
    if not status.is_running:
        for worker in status.workers.values():
            if worker.state in LIVE:
                worker.state = (
                    WorkerState.FAILED
                    if worker.state == WorkerState.RETRYING
                    else WorkerState.STOPPED
                )
                worker.pid = None
    return status
