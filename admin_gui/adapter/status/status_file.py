"""What the supervisor tells everyone else, through a file: whether it runs, and how each source and target is."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.sdk.errors import AdminError

#: Of status.json, and of the requests that the adapter serves. Version 1 wrote no number.
VERSION = 2
UPGRADE_ADVICE = "The adapter was started by an older version of this program. Restart it to finish the upgrade."
_READ_ATTEMPTS = 3


class WorkerState(StrEnum):
    STARTING = "Starting"
    ACTIVE = "Active"
    PAUSED = "Paused"
    RETRYING = "Retrying"
    STOPPING = "Stopping"
    FAILED = "Failed"
    ENDED = "Ended"
    STOPPED = "Stopped"
    DISABLED = "Disabled"


class AdapterState(StrEnum):
    RUNNING = "Running"
    STOPPING = "Stopping"
    STOPPED = "Stopped"
    #: The supervisor ended without saying so.
    DIED = "Died"
    #: Its status cannot be read.
    UNKNOWN = "Unknown"


#: A worker in one of these states has a process, or is about to get one again.
LIVE = (WorkerState.STARTING, WorkerState.ACTIVE, WorkerState.PAUSED, WorkerState.RETRYING, WorkerState.STOPPING)
FAILING = (WorkerState.RETRYING, WorkerState.FAILED)


class UnreadableStatus(AdminError):
    """An adapter may be running, and its status cannot be read."""


@dataclass
class WorkerStatus:
    kind: str
    name: str
    state: WorkerState = WorkerState.STARTING
    pid: int | None = None
    #: The last failure, which stays after the worker has recovered.
    error: str = ""
    error_time: float = 0
    traceback: str = ""
    event: str = ""
    retry_time: float = 0
    is_login_refused: bool = False
    can_set_aside: bool = False
    #: The position of the transaction that a target has failed on.
    stuck_at: int = -1
    #: What identifies the message that a source could not read.
    digest: str = ""
    #: The same, once the operator has set that message aside and until the source has passed it.
    skip: str = ""
    needs_position: bool = False
    #: Why a source is paused.
    note: str = ""
    #: The target whose undelivered events pause this source. It is empty if no target reads the source.
    holder: str | None = None
    #: The account that has stopped just this one. A restart of all leaves it stopped.
    stopped_by: str = ""
    #: The latest texts that it has given to `warn`, oldest first.
    warnings: list[str] = field(default_factory=list)
    #: The `fingerprint` of the settings that it was started with, and of those with which it last came up.
    started_with: dict[str, str] = field(default_factory=dict)
    last_well_with: dict[str, str] = field(default_factory=dict)

    def unstick(self) -> None:
        """Forget what it failed on, once the operator has moved it past that."""
        self.event = ""
        self.can_set_aside = False
        self.needs_position = False
        self.stuck_at = -1


@dataclass
class Status:
    state: AdapterState = AdapterState.STOPPED
    pid: int = 0
    #: When that process began, as seconds after the machine's start, since its id may be given to another.
    born: float = 0
    started: str = ""
    account: str = ""
    #: Why it stopped, if nobody asked it to.
    message: str = ""
    workers: dict[str, WorkerStatus] = field(default_factory=dict)
    version: int = VERSION

    @property
    def is_running(self) -> bool:
        return self.state in (AdapterState.RUNNING, AdapterState.STOPPING)

    @property
    def awaits_upgrade(self) -> bool:
        """Whether an adapter that an older version of the program started is still running."""
        return self.is_running and self.version < VERSION

    def is_live(self, name: str) -> bool:
        return name in self.workers and self.workers[name].state in LIVE

    def write(self, folder: Path) -> None:
        state_folder(folder)
        write_file(status_path(folder), json.dumps(asdict(self)).encode())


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
    raise UnreadableStatus(f"Cannot tell whether the adapter runs, as {status_path(folder)} cannot be read: {cause}.")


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
        status.message = "The adapter ended without being stopped. Start it again; no event is lost."
    if not status.is_running:
        for worker in status.workers.values():
            if worker.state in LIVE:
                worker.state = WorkerState.FAILED if worker.state == WorkerState.RETRYING else WorkerState.STOPPED
                worker.pid = None
    return status
