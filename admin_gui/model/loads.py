"""Loads as the front ends see them: their progress, and why a target needs one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import StrEnum

import msgspec

from admin_gui.model.naming import short_list
from admin_gui.sdk.load import LoadKind

_NAMED_FILES = 5


class NeedCause(StrEnum):
    """Why a target may not hold all that it should."""

    #: Its type, or a parameter that says where its data lies, has changed.
    DESTINATION = "destination"
    #: It is given other files, records, fields or operations than it was.
    SELECTION = "selection"
    #: It has masked fields under another key. It stops until the operator has chosen.
    MASK_KEY = "mask key"
    #: It has passed over events.
    MISSED_EVENTS = "missed events"
    #: The target has said so itself, as when a table is gone.
    REPORTED = "reported"
    #: It was loaded from kept records that were not complete.
    BROKEN_FILE = "broken file"
    #: It has missed deletes, and its reload could only write by key.
    MISSED_DELETES = "missed deletes"
    #: The mapping has renamed a file, whose records it still holds under the former name.
    FORMER_NAME = "former name"


class LoadNeed(msgspec.Struct, frozen=True):
    """One reason why a target needs a load of some files."""

    cause: NeedCause
    #: A sentence.
    reason: str
    #: Empty if it concerns all, whose names are not known.
    files: tuple[str, ...]
    #: Whether it may hold records that the source has deleted, which no writing by key mends.
    may_lack_deletes: bool = False
    #: The name that `NeedCause.FORMER_NAME` is about.
    former_name: str = ""
    #: Whether that name was used at a destination which the target has left.
    is_of_earlier_destination: bool = False

    @property
    def text(self) -> str:
        """The reason, with the files that it concerns."""
        if not self.files:
            return self.reason
        return f"{self.reason.removesuffix('.')} ({file_list(self.files)})."


class LoadChoice(StrEnum):
    """The ways to settle a need for a load, as a button names them."""

    RELOAD = "Reload Now"
    CHANGES_ONLY = "Changes Only"
    SAME_DATA = "Same Data at a New Address"


class FileProgress(msgspec.Struct, frozen=True):
    """How many of a file's records a load has handed over."""

    file: str
    done: int
    total: int


class LoadProgress(msgspec.Struct, frozen=True):
    """How far a load has come."""

    kind: LoadKind
    #: In the order in which they are loaded. Empty until the load has begun.
    files: Sequence[FileProgress] = ()
    #: False while it is only ordered.
    has_begun: bool = False
    #: None while that cannot be told.
    seconds_left: float | None = None

    @property
    def done(self) -> int:
        """The records that have been handed over."""
        return sum(file.done for file in self.files)

    @property
    def total(self) -> int:
        """The records of all its files."""
        return sum(file.total for file in self.files)

    @property
    def present_file(self) -> FileProgress | None:
        """The first file that is not done."""
        return next((file for file in self.files if file.done < file.total), None)


class Holdings(msgspec.Struct, frozen=True):
    """Whether a target holds all that it should."""

    mirrors: bool = False
    #: The load that is under way, or the next that is ordered.
    load: LoadProgress | None = None
    #: Those that no ordered load will meet. A target that appends is only offered a load.
    needs: Sequence[LoadNeed] = ()
    #: Lasting sentences, such as that it has had changes only since some date.
    remarks: Sequence[str] = ()
    #: By file, the rows that a reload has left although the source has no such records.
    left_over: dict[str, int] = {}

    @property
    def needs_load(self) -> bool:
        """Whether it is a mirror that is not well until the operator has chosen."""
        return self.mirrors and bool(self.needs)

    @property
    def why(self) -> str:
        """The reasons of all its needs."""
        return needs_text(self.needs)

    @property
    def failure(self) -> str:
        """Why it does not hold what it should. Empty if it does, or is about to."""
        if self.needs_load and all(need.cause == NeedCause.BROKEN_FILE for need in self.needs):
            return (
                f"It needs a load. {self.why} Make the kept records whole and reload it, "
                "or choose changes only."
            )
        if self.needs_load:
            return f"It needs a load. {self.why}"
        if self.left_over:
            return (
                f"The reload has left {sum(self.left_over.values()):,} rows that the source lacks "
                f"({file_list(self.left_over)}). Verify Data lists them, and Repair deletes them."
            )
        return ""

    @property
    def is_partly_loaded(self) -> bool:
        """Whether a load has given it only a part of some file."""
        return any(need.cause == NeedCause.BROKEN_FILE for need in self.needs)


class FileContents(msgspec.Struct, frozen=True):
    """What a target would be loaded with, of one file."""

    file: str
    records: int
    #: Whether the adapter has the effect of every event of the file.
    is_unbroken: bool
    #: Whether it is unbroken, and has had an initial state.
    is_whole: bool
    #: Why it is broken.
    reason: str = ""
    #: When the target was last loaded with it, in seconds since 1970.
    loaded_at: float | None = None


class TargetContents(msgspec.Struct, frozen=True):
    """The files that a target is given."""

    mirrors: bool
    files: Sequence[FileContents] = ()


def needs_text(needs: Iterable[LoadNeed]) -> str:
    """Returns the reasons of some needs, a sentence for each."""
    return " ".join(need.text for need in needs)


def file_list(files: Iterable[str]) -> str:
    """Names the first few files, and counts the rest."""
    return short_list(files, _NAMED_FILES)
