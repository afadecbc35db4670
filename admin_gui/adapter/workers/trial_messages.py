"""What passes between Try or Preview and their workers."""

from __future__ import annotations

from typing import TypeAlias

from msgspec import Struct

from admin_gui.adapter.workers.choices import Choices
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model.known_names import KnownNames
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.protocol import ChildProtocol
from admin_gui.sdk.finer_times import FinerTimes

VERSION = 1


class TryJob(Struct):
    """Has a worker hand a target some events."""

    launch: Launch
    lines: list[Replayed]
    choices: Choices
    position_owner: str
    #: The operator's limit for one call in seconds, or 0 for the target's own.
    call_limit: float
    #: Stands before each `Announcement` among what the worker prints.
    mark: str


class TimeAllowed(Struct):
    """A call has begun, or is still working, and may take so long from now on."""

    call: str
    seconds: float


class SecretsFound(Struct, tag=True):
    """Lists all that must be masked from now on."""

    secrets: list[str]


class CallBegun(Struct, tag=True):
    """A call into the target has begun."""

    name: str
    #: A few words on its argument.
    subject: str = ""
    #: The whole of its argument.
    given: str = ""


class CallFailed(Struct, tag=True):
    """The last call has failed."""

    reason: str
    traceback: str
    #: pip's names of the libraries for want of which it has failed.
    libraries_to_install: list[str] = []


#: These travel among what is printed, since two pipes would not keep their order.
Announcement: TypeAlias = SecretsFound | CallBegun | CallFailed

TRY_WORKER: ChildProtocol[TryJob, None, TimeAllowed] = ChildProtocol(
    "admin_gui.adapter.workers.try_worker", VERSION, TryJob, TimeAllowed
)


class PeekJob(Struct, tag=True):
    """Has a worker look into a source without moving it."""

    launch: Launch
    takes_values_as_written: bool
    finer_times: FinerTimes
    wants_names: bool
    #: For Try: so many lines are wanted as they come, and not each file's beginning.
    first_lines: int = 0


class PreviewJob(Struct, tag=True):
    """Has a worker ask a target what it would make of some events."""

    launch: Launch
    lines: list[Replayed]
    choices: Choices


class PreviewStep(Struct, tag=True):
    """A call has begun, which gets the time limit afresh."""

    name: str


class PreviewResult(Struct, tag=True):
    """All that the worker has found. Nothing in it is masked yet."""

    #: Why it failed, if it did.
    reason: str = ""
    traceback: str = ""
    #: pip's names of the libraries for want of which it has failed.
    libraries_to_install: list[str] = []
    #: The parent adds what the worker has printed.
    printed: str = ""
    secrets: list[str] = []
    #: A target's preview.
    text: str = ""
    #: Whether the target made its preview although it could not connect.
    is_unconnected: bool = False
    #: Of a source, each file's `create` and first records.
    lines: list[str] = []
    #: Of a source that was read to its end, the names in it.
    names: KnownNames | None = None


PREVIEW_WORKER: ChildProtocol[PeekJob | PreviewJob, None, PreviewStep | PreviewResult] = (
    ChildProtocol(
        "admin_gui.adapter.workers.preview_worker",
        VERSION,
        job_type=PeekJob | PreviewJob,
        report_type=PreviewStep | PreviewResult,
    )
)
