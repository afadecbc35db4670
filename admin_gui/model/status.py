"""Whether the adapter runs, and the state of each of its sources and targets."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from admin_gui.sdk.errors import AdminError

#: Of status.json, and of the requests that the adapter serves. Version 1 wrote no number.
VERSION = 2
UPGRADE_ADVICE = (
    "The adapter was started by an older version of this program. Restart it to finish the upgrade."
)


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
LIVE = (
    WorkerState.STARTING,
    WorkerState.ACTIVE,
    WorkerState.PAUSED,
    WorkerState.RETRYING,
    WorkerState.STOPPING,
)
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
