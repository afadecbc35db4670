"""What matching starts from, and what it finds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.position.mark import Mark
from admin_gui.builtin.event_file.position.offset import ForgottenFiles
from admin_gui.sdk import Resume


class LookReason(Enum):
    """Why the files are looked at."""

    #: The source goes on with the setting that it had.
    USUAL = auto()
    #: It has never run, or its setting has changed.
    NEW_SETTING = auto()
    #: Version 1 ran it last.
    UPGRADE = auto()


@dataclass(frozen=True)
class Circumstances:
    """What the source knows beside its marks."""

    selection: FileSelection
    reason: LookReason
    #: Whether the source has just started, so that anything may have happened unseen.
    is_first_look: bool
    #: The operator's answer to every doubt.
    resume: Resume | None
    #: The number of the mark that was read last.
    latest: int | None
    forgotten: ForgottenFiles | None
    #: The names of the files that are still there, but that only an earlier setting named.
    left_behind: set[str]
    #: Gives a number that no mark has had.
    new_number: Callable[[], int]
    #: Gives the file of a name as it is now, if there is one.
    content_of: Callable[[str], FileContent | None]


@dataclass
class FileFindings:
    """What holds if there are no doubts, or the operator has answered them."""

    #: By number. None for a mark that is no longer needed.
    marks: dict[int, Mark | None] = field(default_factory=dict)
    #: Files that get no mark yet, and are to be looked at again.
    undecided: set[str] = field(default_factory=set)
    #: By the name of the file that each is about.
    doubts: dict[str, str] = field(default_factory=dict)
    warnings: list[tuple[str, str]] = field(default_factory=list)
