"""Whether the adapter runs, and the state of each of its sources and targets."""

from __future__ import annotations

from enum import StrEnum

import msgspec

from admin_gui.model.entries import Kind, folded
from admin_gui.model.failure_causes import FailureCause
from admin_gui.sdk.errors import AdminError

#: Of status.json, and of the requests that the adapter serves. Version 1 wrote no number.
VERSION = 2
UPGRADE_ADVICE = (
    "The adapter was started by an older version of this program. Restart it to finish the upgrade."
)


class WorkerState(StrEnum):
    """The state of a source or target."""

    STARTING = "Starting"
    ACTIVE = "Active"
    #: A target gets kept records, and its sources' events wait.
    LOADING = "Loading"
    PAUSED = "Paused"
    RETRYING = "Retrying"
    STOPPING = "Stopping"
    FAILED = "Failed"
    ENDED = "Ended"
    STOPPED = "Stopped"
    DISABLED = "Disabled"


class AdapterState(StrEnum):
    """The state of the adapter as a whole."""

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
    WorkerState.LOADING,
    WorkerState.PAUSED,
    WorkerState.RETRYING,
    WorkerState.STOPPING,
)
FAILING = (WorkerState.RETRYING, WorkerState.FAILED)


class UnreadableStatus(AdminError):
    """An adapter may be running, and its status cannot be read."""


class NotAnswering(AdminError):
    """The supervisor's process is there, but takes no requests."""

    def __init__(self, pid: int, seconds: float) -> None:
        self.finding = f"The adapter (process {pid}) has not answered for {seconds:g} seconds."
        super().__init__(f"{self.finding} End it by force.")
        self.command = "target-admin stop DIR --force"


class UpgradeNeeded(AdminError):
    """An adapter that an older version of the program started cannot do what is asked."""

    def __init__(self) -> None:
        super().__init__(UPGRADE_ADVICE)
        self.command = "target-admin restart DIR"


class WorkerStatus(msgspec.Struct):
    """What the supervisor knows of one source or target. The fields are keys in status.json."""

    kind: Kind
    name: str
    state: WorkerState = WorkerState.STARTING
    pid: int | None = None
    #: The last failure, which stays after the worker has recovered.
    error: str = ""
    error_time: float = 0
    cause: FailureCause = FailureCause.OTHER
    #: How many attempts have failed since it was started.
    failures: int = 0
    traceback: str = ""
    event: str = ""
    retry_time: float = 0
    is_login_refused: bool = False
    can_set_aside: bool = False
    #: The position of the transaction that a target has failed on.
    stuck_at: int = -1
    #: The number of the event at fault in that transaction, if that is certain.
    event_at_fault: int | None = None
    #: Whether it has failed on one record of a load, and not on a transaction.
    is_stuck_in_load: bool = False
    #: What identifies the message that a source could not read.
    digest: str = ""
    needs_position: bool = False
    #: Whether a setting mends the last failure, and its key if it is one in particular.
    needs_setting: bool = False
    faulty_setting: str = ""
    #: The libraries for want of which it has last failed.
    libraries_to_install: list[str] = []
    #: Why a source is paused.
    note: str = ""
    #: The target whose undelivered events pause this source. Empty if no target reads the source.
    holder: str | None = None
    #: The account that has stopped just this one. A restart of all leaves it stopped.
    stopped_by: str = ""
    #: Whether a restart has stopped it, and has yet to start it.
    is_restarting: bool = False
    #: Of a target that lags: the seconds of `alertLag` that it is beyond. Else 0.
    lags_beyond: float = 0
    #: The latest texts that it has given to `warn`, oldest first.
    warnings: list[str] = []
    #: The `fingerprint` of the settings that it was started with.
    started_with: dict[str, str] = {}
    #: The same of those with which it last came up.
    last_well_with: dict[str, str] = {}

    def unstick(self) -> None:
        """Forgets what it failed on, once the operator has moved it past that."""
        self.event = ""
        self.can_set_aside = False
        self.needs_position = False
        self.stuck_at = -1
        self.is_stuck_in_load = False


class Status(msgspec.Struct):
    """What the supervisor knows of the whole adapter. The fields are keys in status.json."""

    state: AdapterState = AdapterState.STOPPED
    pid: int = 0
    #: When that process began, in seconds after the machine's start. Its id may be used again.
    born: float = 0
    started: str = ""
    account: str = ""
    #: Why it stopped, if nobody asked it to, or what else is wrong with it as a whole.
    message: str = ""
    workers: dict[str, WorkerStatus] = {}
    #: What keeps alerts, the heartbeat or metrics from going out, by the key of their setting.
    alert_faults: dict[str, list[str]] = {}
    version: int = VERSION

    @property
    def is_running(self) -> bool:
        """Whether the supervisor is there, also if it is about to stop."""
        return self.state in (AdapterState.RUNNING, AdapterState.STOPPING)

    @property
    def awaits_upgrade(self) -> bool:
        """Whether an adapter that an older version of the program started is still running."""
        return self.is_running and self.version < VERSION

    def find(self, name: str) -> WorkerStatus | None:
        """Returns a source's or target's status by its name, in any letter case."""
        if name in self.workers:
            return self.workers[name]
        for worker in self.workers.values():
            if folded(worker.name) == folded(name):
                return worker
        return None

    def is_live(self, name: str) -> bool:
        """Returns whether a source or target has a process, or is about to get one again."""
        worker = self.find(name)
        return worker is not None and worker.state in LIVE
