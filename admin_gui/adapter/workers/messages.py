"""What passes between the supervisor and its workers: jobs and orders in, reports out."""

from __future__ import annotations

from typing import TypeAlias

from msgspec import Struct

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.loads.load_state import Given
from admin_gui.model.failure_causes import FailureCause
from admin_gui.model.startup import Startup
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.protocol import ChildProtocol
from admin_gui.sdk.finer_times import FinerTimes

VERSION = 1


class SourceJob(Struct):
    """Has a worker read one source into the journal."""

    launch: Launch
    member: Member
    #: In bytes.
    journal_limit: int
    takes_values_as_written: bool
    finer_times: FinerTimes
    until_idle: bool = False


class SmallBatches(Struct, frozen=True):
    """Limits a target's batches up to a position, to find the transaction that it fails on."""

    until: int = 0
    size: int = 0


class TargetJob(Struct):
    """Has a worker hand one target the journal's events."""

    launch: Launch
    member: Member
    small_batches: SmallBatches
    given: Given
    #: Has it carry out just the order of this number, and end.
    only_order: int | None = None


class _Tagged(Struct, tag=True, frozen=True):
    """A message that is told from others by its class's name."""


# Orders


class Stop(_Tagged, frozen=True):
    """Has a worker close its source or target, and end."""


class CheckService(_Tagged, frozen=True):
    """Has a worker call `isServiceOkay`, and answer with `ServiceChecked`."""


class LimitJournal(_Tagged, frozen=True):
    """Tells a source how many bytes the journal may now hold."""

    size: int


class Wake(_Tagged, frozen=True):
    """Tells a target that has caught up of new events."""


class Flush(_Tagged, frozen=True):
    """Has a target write its batch now."""


class SourcesEnded(_Tagged, frozen=True):
    """Tells a target that each of its sources has ended."""


class Finish(_Tagged, frozen=True):
    """Has a target deliver what the journal holds, and end."""


class LoadOrdered(_Tagged, frozen=True):
    """Tells a target that the journal has a new order for it."""


Order: TypeAlias = (
    Stop | CheckService | LimitJournal | Wake | Flush | SourcesEnded | Finish | LoadOrdered
)


# Reports


class StepBegun(_Tagged, frozen=True):
    """A call of the start or the end has begun, which gets the time limit afresh."""

    name: str
    #: All that must be masked from now on.
    secrets: list[str]


class Started(_Tagged, frozen=True):
    """The source or target has come up."""

    startup: Startup
    #: The seconds that one call into a target may take. A source may take any time.
    call_time_limit: float | None = None
    #: Whether a target begins with a load.
    is_loading: bool = False


class FailureDetails(Struct):
    """What kind of failure it was, which decides how it can go on."""

    #: No retry mends it.
    is_final: bool = False
    #: No retry mends it, but smaller batches may first find the transaction at fault.
    is_permanent: bool = False
    #: One record is at fault, and neither the connection nor a setting.
    blames_record: bool = False
    #: The number of the event at fault, if that is certain.
    event_at_fault: int | None = None
    #: That is a record of a load, and `event` has its beginning.
    is_stuck_in_load: bool = False
    is_login_refused: bool = False
    #: The kind of cause, where the other details do not tell it.
    cause: FailureCause | None = None
    needs_position: bool = False
    #: A setting mends it, and this is its key if it is one in particular.
    needs_setting: bool = False
    faulty_setting: str = ""
    #: The beginning and the digest of a message that a source cannot read.
    event: str = ""
    digest: str = ""


class Failed(_Tagged, frozen=True):
    """The source or target has failed, and is about to be closed."""

    startup: Startup
    details: FailureDetails


class ServiceChecked(_Tagged, frozen=True):
    """Answers `CheckService`, with an empty reason if all is well."""

    reason: str


class Warned(_Tagged, frozen=True):
    """The source or target has given a lasting warning."""

    text: str


class DiskFull(_Tagged, frozen=True):
    """The journal cannot be written, so the whole adapter must stop."""

    reason: str


class Written(_Tagged, frozen=True):
    """A source has written to the journal, which now ends at `head`."""

    head: int


class IdleChanged(_Tagged, frozen=True):
    """A source has read all that there is, or has found more."""

    is_idle: bool


class Paused(_Tagged, frozen=True):
    """A source waits for room in the journal."""

    #: The target whose undelivered events fill it. Empty if no target reads the source.
    holder: str


class Resumed(_Tagged, frozen=True):
    """A paused source has room again."""


class Ended(_Tagged, frozen=True):
    """A source has read its input to the end."""


class CaughtUp(_Tagged, frozen=True):
    """A target has seen the journal up to `head`, and waits for `Wake`."""

    head: int


class LoadingChanged(_Tagged, frozen=True):
    """A target has begun to carry out its orders, or has done them all."""

    is_loading: bool


WorkerReport: TypeAlias = (
    StepBegun
    | Started
    | Failed
    | ServiceChecked
    | Warned
    | DiskFull
    | Written
    | IdleChanged
    | Paused
    | Resumed
    | Ended
    | CaughtUp
    | LoadingChanged
)

SOURCE_WORKER: ChildProtocol[SourceJob, Order, WorkerReport] = ChildProtocol(
    "admin_gui.adapter.workers.source_worker", VERSION, SourceJob, WorkerReport, Order
)
TARGET_WORKER: ChildProtocol[TargetJob, Order, WorkerReport] = ChildProtocol(
    "admin_gui.adapter.workers.target_worker", VERSION, TargetJob, WorkerReport, Order
)
