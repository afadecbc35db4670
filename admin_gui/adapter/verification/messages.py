"""What passes between a Verify and the child process that compares."""

from __future__ import annotations

from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.workers.choices import Choices
from admin_gui.model.verification import FileComparison, VerifyProgress
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.protocol import ChildProtocol

VERSION = 1


class VerifyJob(Struct):
    """Has a child compare one target with the kept records."""

    launch: Launch
    member: Member
    choices: Choices
    #: As the operator has written them. Empty for all.
    files: list[str]
    #: The operator's limit for one call in seconds, or 0.
    call_limit: float
    #: An empty, private folder for all that must not be held in memory.
    work_folder: Path


class _Tagged(Struct, tag=True, frozen=True):
    """A message that is told from others by its class's name."""


class StepEntered(_Tagged, frozen=True):
    """A step has begun. Each later report renews its time limit."""

    name: str
    #: None for a step in which no code of the target runs.
    time_limit: float | None
    #: All that must be masked from now on.
    secrets: list[str]


class Progressed(_Tagged, frozen=True):
    """The comparison is still going on."""

    progress: VerifyProgress


class FileCompared(_Tagged, frozen=True):
    """One file is done."""

    comparison: FileComparison
    #: The file in the work folder that lists the damaged records' keys, as lines of events.
    keys_name: str
    #: Whether the target holds rows that may be its own, and could not be judged.
    has_doubtful_rows: bool


class AllCompared(_Tagged, frozen=True):
    """Every file is done."""

    #: The target's position when the comparison began.
    position: int
    gap: str


class ComparingFailed(_Tagged, frozen=True):
    """The comparison cannot go on."""

    reason: str


VerifyReport: TypeAlias = StepEntered | Progressed | FileCompared | AllCompared | ComparingFailed

PROTOCOL: ChildProtocol[VerifyJob, None, VerifyReport] = ChildProtocol(
    "admin_gui.adapter.verification.verify_worker", VERSION, VerifyJob, VerifyReport
)
