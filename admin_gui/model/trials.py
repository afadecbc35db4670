"""What Try and Preview take and give."""

from __future__ import annotations

from enum import StrEnum

import msgspec

from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.hosts import HostPath, host_path
from admin_gui.sdk.plurals import counted

#: Try shows at most so many of a source's events.
FIRST_EVENTS = 50


class TryInput(StrEnum):
    """Where the events of a Try come from."""

    SAMPLE = "sample"
    #: The last real ones in the journal.
    LATEST = "latest"
    FILE = "file"


class TryEvents(msgspec.Struct, frozen=True):
    """Names the events that a Try sends."""

    input: TryInput
    file: HostPath | None = None

    @classmethod
    def named(cls, text: str) -> TryEvents:
        """Reads a command's argument, which is `sample`, `latest` or the path of a file."""
        if text in (TryInput.SAMPLE, TryInput.LATEST):
            return cls(TryInput(text))
        return cls(TryInput.FILE, host_path(text))

    def __str__(self) -> str:
        return str(self.file or self.input)


class TryBegun(msgspec.Struct, frozen=True, tag=True):
    """Tells that the user has agreed, and that the target is about to be started."""

    #: What the user has agreed to.
    warning: str


class TargetCall(msgspec.Struct, tag=True):
    """Describes one call into the target. All its texts are masked."""

    name: str
    #: Such as `EMPLOYEES ISN 593`.
    subject: str = ""
    given: str = ""
    printed: str = ""
    #: Why it failed, if it did.
    reason: str = ""
    traceback: str = ""
    is_over: bool = False
    #: pip's names of the libraries for want of which it has failed.
    libraries_to_install: list[str] = []


class PrintedLine(msgspec.Struct, frozen=True, tag=True):
    """Holds a line that the call under way has printed, with its line break."""

    text: str


#: Each call comes twice: as it begins, and when it is over.
TryProgress = TryBegun | TargetCall | PrintedLine


class TryOutcome(msgspec.Struct):
    """Tells how a Try went."""

    target_name: str
    calls: list[TargetCall]
    #: The events and commands that were there for the target.
    event_count: int
    #: A sentence for each of its settings with a name that matches nothing in its sources.
    name_faults: list[str]

    @property
    def failure(self) -> TargetCall | None:
        """The first call that failed."""
        return next((call for call in self.calls if call.reason), None)


def try_warning(view: EnvironmentView, name: str) -> str:
    """Returns what the operator must know before trying a target."""
    place = f"the protected environment {view.name}" if view.is_protected else view.name
    return (
        f"{name} in {place} will really write these events, and nothing undoes that. "
        "No position moves."
    )


class ShownEvent(msgspec.Struct):
    """Describes one of a source's events. All its texts are masked."""

    operation: str
    #: Such as `EMPLOYEES ISN 593`.
    subject: str
    content: str


class FirstEvents(msgspec.Struct):
    """Tells what a Try of a source has read."""

    source_name: str
    events: list[ShownEvent]
    #: Why it failed after these events, if it did.
    reason: str
    traceback: str
    printed: str
    #: pip's names of the libraries for want of which it has failed.
    libraries_to_install: list[str] = []

    @property
    def summary(self) -> str:
        """Says how it went, if it did not fail."""
        if not self.events:
            return f"{self.source_name} has opened, and has no events to show."
        return f"{self.source_name} gave {counted(len(self.events), 'event')}, and has not moved."


class Preview(msgspec.Struct):
    """Shows what a target would make of its sources' files."""

    text: str
    #: The names of the sources that it stands on.
    sources: list[str]
    #: For each source that gave nothing, or less than it has: its name and why.
    gaps: list[str]
    #: A sentence for each of its settings with a name that matches nothing in its sources.
    name_faults: list[str]
    #: Whether the target made it although it could not connect.
    is_unconnected: bool = False
    #: Says which libraries are missing, if there is no text for want of some.
    reason: str = ""
    #: pip's names of those libraries.
    libraries_to_install: list[str] = []
