"""What records.db knows of each source and file, besides the records themselves."""

from __future__ import annotations

from datetime import datetime

import msgspec

from admin_gui.adapter.records.keys import Key
from admin_gui.model.records import BreakReason

#: Stands in the place of a deleted record, for as long as a file of the same name has its key.
DELETED = b""


class Version(msgspec.Struct, array_like=True, gc=False):
    """A record as one event has left it."""

    #: The number of that event.
    position: int
    #: The id of the fields under which it was read. See `layouts`.
    layout: int
    #: The record as a `populate`, or `DELETED`. None if the key has no record.
    line: bytes | None


class Break(msgspec.Struct, frozen=True):
    """A gap just before the event at a position."""

    position: int
    reason: BreakReason


class LastDelete(msgspec.Struct):
    """A file's latest change, if that is a delete. It may be the first half of a change of key."""

    key: Key
    tx: str | None
    time: datetime | None
    #: The record as the event has told it, in JSON.
    told: bytes
    record: Version | None


class PairedInsert(msgspec.Struct):
    """An insert that followed a delete. Its key's earlier record may have yet to be deleted."""

    #: In seconds.
    time: float
    #: Whether it has the delete's values, or others than the record that it has overwritten.
    may_be_move: bool
    overwritten: Version | None = None


class FileState(msgspec.Struct):
    """One file of a source, subscription and origin, from one emptying to the next."""

    id: int
    source: int
    name: str
    subscription: str | None
    origin: str | None
    #: The numbers of the events that began and ended it.
    since: int
    until: int | None = None
    #: The number of the event from which it exists. None after a `drop`.
    exists_from: int | None = None
    #: Empty until it has had a record.
    key: tuple[str, ...] = ()
    records: int = 0
    size: int = 0
    #: The numbers of its latest change, and of its first and latest `populate`.
    changed_at: int = -1
    first_populate: int | None = None
    last_populate: int | None = None
    #: The number of the `refresh` or `drop` that last emptied it.
    cleared_at: int | None = None
    #: Whether that named no subscription, and so holds for those that come later too.
    is_cleared_for_all: bool = False
    #: The latest break that folding has met.
    fault: Break | None = None
    #: The position at which the operator confirmed an initial state, and of the break before it.
    confirmed_at: int | None = None
    confirmed_break: int = -1
    #: False while its events are passed over. `fault` says why.
    is_kept: bool = True
    #: Grows when its records change other than by an event, so that a reader notices.
    revision: int = 0
    last_delete: LastDelete | None = None
    #: The latest paired inserts that found their keys taken, and free.
    overwriting_inserts: dict[Key, PairedInsert] = {}
    free_inserts: dict[Key, PairedInsert] = {}

    def stands_at(self, position: int) -> bool:
        """Tells whether this is the state of its file at a position."""
        return self.since < position and (self.until is None or position <= self.until)

    def exists_at(self, position: int) -> bool:
        """Tells whether the file has come by a position, and has not been dropped."""
        return self.exists_from is not None and self.exists_from < position


class SourceRules(msgspec.Struct, frozen=True):
    """The settings under which a source's events are folded."""

    #: Whether the operator has removed it. One that context.xml merely lacks may be a slip.
    is_removed: bool = False
    #: The source's parameter `key`.
    key: str = ""
    #: The files not to keep, each as `FILE`, `ORIGIN:FILE` or `*`.
    not_kept: tuple[str, ...] = ()


class FoldingState(msgspec.Struct):
    """How far a source's events are folded."""

    rules: SourceRules
    #: The position before which all are.
    folded: int = 0
    #: The earliest position at which its records can still be read.
    horizon: int = 0
    #: Where folding began, if that was not at its first event.
    gap: Break | None = None


class StoreState(msgspec.Struct):
    """What holds for all of records.db."""

    #: A position, and what tells the journal's events before it from those of any other journal.
    position: int = 0
    token: str = ""
    #: `recordsLimit` in bytes, and `sameOrigins`, as they were last read.
    limit: int | None = None
    same_origins: str = ""
    #: The room in bytes at the time when a file was last given up.
    room_at_giving_up: int = 0
    sources: dict[int, FoldingState] = {}
