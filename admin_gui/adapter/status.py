"""What the supervisor tells everyone else, through a file: whether it runs, and how each source and target is."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.sdk.errors import AdminError

#: A worker in one of these states has a process, or is about to get one again.
LIVE = ("Starting", "Active", "Paused", "Retrying", "Stopping")
FAILING = ("Retrying", "Failed")


@dataclass
class WorkerStatus:
    kind: str
    name: str
    #: One of `LIVE`, or Failed, Ended or Stopped.
    state: str = "Starting"
    pid: int | None = None
    #: The last failure, which stays after the worker has recovered.
    error: str = ""
    error_time: float = 0
    traceback: str = ""
    event: str = ""
    retry_time: float = 0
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
    #: The `fingerprint` of the settings that it was started with, and of those with which it last came up.
    started_with: dict[str, str] = field(default_factory=dict)
    last_well_with: dict[str, str] = field(default_factory=dict)

    def unstick(self) -> None:
        """The operator has moved it past what it failed on."""
        self.event, self.can_set_aside, self.needs_position, self.stuck_at = "", False, False, -1


@dataclass
class Status:
    #: Running, Stopping or Stopped; or Died, when the supervisor ended without saying so.
    state: str = "Stopped"
    pid: int = 0
    #: When that process began, as seconds after the machine's start, since its id may be given to another.
    born: float = 0
    started: str = ""
    account: str = ""
    #: Why it stopped, if nobody asked it to.
    message: str = ""
    workers: dict[str, WorkerStatus] = field(default_factory=dict)

    @property
    def is_running(self) -> bool:
        return self.state in ("Running", "Stopping")

    def is_live(self, name: str) -> bool:
        return name in self.workers and self.workers[name].state in LIVE

    def write(self, folder: Path) -> None:
        write_file(status_path(folder), json.dumps(asdict(self)).encode())


def status_path(folder: Path) -> Path:
    return folder / STATE / "status.json"


@contextlib.contextmanager
def sole_charge(folder: Path, name: str) -> Iterator[None]:
    """Held by the running adapter, and by whoever moves a position while there is none."""
    import filelock

    lock = filelock.FileLock(state_folder(folder) / "adapter.lock", timeout=1)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise AdminError(f"The adapter of {name} is already running (process {read_status(folder).pid}).") from None
    try:
        yield
    finally:
        lock.release()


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


def read_status(folder: Path) -> Status:
    try:
        plain = json.loads(status_path(folder).read_bytes())
        status = Status(**{**plain, "workers": {name: WorkerStatus(**each) for name, each in plain["workers"].items()}})
    except (OSError, ValueError, TypeError, LookupError):
        return Status()
    if status.is_running:
        born = birth_of(status.pid, folder)
        if born is None or abs(born - status.born) > 2:
            status.state, status.message = (
                "Died",
                "The adapter ended without being stopped. Start it again; no event is lost.",
            )
    if not status.is_running:
        for worker in status.workers.values():
            if worker.state in LIVE:
                worker.state, worker.pid = "Failed" if worker.state == "Retrying" else "Stopped", None
    return status
