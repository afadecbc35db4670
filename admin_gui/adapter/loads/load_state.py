"""What the journal remembers of one target's loads, and of what it was given."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from enum import StrEnum

import msgspec

from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.marks import NO_LOAD, LoadMark
from admin_gui.adapter.workers.choices import Choices
from admin_gui.model.loads import LoadNeed, NeedCause
from admin_gui.sdk.load import LoadKind


class Given(msgspec.Struct, frozen=True):
    """The settings that decide what a target gets, and where it puts that."""

    choices: Choices
    #: The id of its one source. None if it reads them all.
    source: int | None
    mirrors: bool
    #: By key, a digest of its type and of each parameter that is marked as its destination.
    destination: dict[str, str]
    #: The labels of those keys.
    labels: dict[str, str]
    #: Of a target that last ran under version 1: the labels of what has changed of all this.
    changed_since_upgrade: tuple[str, ...] = ()
    #: What changes with the environment's mask key. Empty if it masks nothing, or there is none.
    mask_key_digest: str = ""

    def masks_otherwise_than(self, old: Given) -> bool:
        """Tells whether it masks under another key than it did."""
        digests = {self.mask_key_digest, old.mask_key_digest}
        return len(digests - {""}) > 1

    def moved_since(self, old: Given) -> list[str]:
        """Returns the labels of what has changed in its destination.

        A parameter that a later version of its package has marked is no change.
        """
        return [
            self.labels[key]
            for key, digest in self.destination.items()
            if old.destination.get(key, digest) != digest
        ]

    def is_like(self, old: Given) -> bool:
        """Tells whether it gets the same as with other settings, and puts it in one place."""
        gets_same = (self.choices, self.source) == (old.choices, old.source)
        return gets_same and not self.moved_since(old) and not self.masks_otherwise_than(old)


class Task(StrEnum):
    """What an order has a target's worker do."""

    LOAD_FILES = "load files"
    REWRITE_KEYS = "rewrite keys"
    DELIVER_EVENTS = "deliver events"


class Attempt(msgspec.Struct, frozen=True):
    """An order as it is carried out at one position. At another position it begins anew."""

    #: Counts the target's attempts from 1. It is part of the position that the target stores.
    number: int
    position: int
    #: The records of each file, in the order in which they are handed over.
    totals: dict[str, int]
    task: Task
    #: When it began, in seconds since 1970.
    began: float = 0

    @property
    def first_record_steps(self) -> dict[str, int]:
        """By file, the steps before its first record. To begin a file's load is a step too."""
        steps = {}
        step = 0
        for file, total in self.totals.items():
            if self.task == Task.LOAD_FILES:
                step += 1
            steps[file] = step
            step += total
        return steps


class RejectedRecord(msgspec.Struct, frozen=True):
    """The record on which a load has failed."""

    file: str
    source: int
    #: The id of its kept file, and its key there.
    kept_file: int
    key: int | str


class LoadOrder(msgspec.Struct):
    """Something that a target's worker is to do between two transactions."""

    kind: LoadKind
    task: Task
    number: int = 0
    #: The files to load. None stands for all that the target is given.
    files: list[str] | None = None
    #: Whether a target that appends is to get a `refresh` before each whole file.
    with_refresh: bool = False
    #: The name of the file that lists the keys or the events.
    items_name: str = ""
    #: By file, how many that lists.
    item_counts: dict[str, int] = {}
    attempt: Attempt | None = None
    #: How often a repair or a resend has failed.
    failures: int = 0
    #: The position that the target must reach first.
    due_at: int = 0
    rejected: RejectedRecord | None = None
    #: The records that it goes on without, since they are on the target's list.
    set_aside: list[RejectedRecord] = []

    @property
    def is_of_all_files(self) -> bool:
        """Whether it loads all that the target is given."""
        return self.task == Task.LOAD_FILES and self.files is None

    def loads(self, file: str) -> bool:
        """Tells whether it hands over all the records of a file."""
        return self.task == Task.LOAD_FILES and (self.files is None or file in self.files)


class EarlierState(msgspec.Struct, frozen=True):
    """What held before the settings changed. It holds again if they change back in time."""

    given: Given
    #: The target's position at the change. Once it has had a later event, it is too late.
    position: int
    needs: list[LoadNeed]
    dropped_files: dict[str, float]


class LoadState(msgspec.Struct):
    """All that is remembered of one target. Times are in seconds since 1970."""

    #: What it was last started with.
    given: Given | None = None
    earlier: EarlierState | None = None
    needs: list[LoadNeed] = []
    #: Those that are not yet carried out, the first first.
    orders: list[LoadOrder] = []
    orders_placed: int = 0
    attempts_begun: int = 0
    #: By number, why each of the latest repairs that were given up has failed.
    failed_orders: dict[str, str] = {}
    #: What a target that stores its position had stored when its last load was done.
    finished: LoadMark = NO_LOAD
    #: Whether its last start has stopped over its position.
    has_lost_position: bool = False
    #: Whether the operator has accepted that its store may be a new one, with no position in it.
    accepts_new_store: bool = False
    #: By file, when it was last loaded.
    loaded_files: dict[str, float] = {}
    #: By file, since when it has had changes only.
    changes_only_files: dict[str, float] = {}
    #: By file, since when it is no longer given.
    dropped_files: dict[str, float] = {}
    #: The names under which it has had files that the mapping has renamed since.
    former_names: list[str] = []
    #: Those of them under which the last reload has left records.
    uncleared_names: list[str] = []
    #: By file, the rows that a reload has left over.
    left_over: dict[str, int] = {}
    #: The files whose last reload could not tell such rows from those of other writers.
    uncounted_files: list[str] = []


def read(journal: Journal, target: Member) -> LoadState:
    """Returns a copy of what is remembered."""
    stored = journal.fact(target, Fact.LOADS)
    if stored is not None:
        return msgspec.convert(stored, LoadState)
    state = LoadState()
    # Only version 1 has placed a target among trimmed events, and remembered nothing else.
    if journal.counter(target, Slot.ACCEPTED_GAP_END):
        reason = "It began when earlier events were no longer in the journal."
        state.needs.append(LoadNeed(NeedCause.MISSED_EVENTS, reason, ()))
    return state


@contextlib.contextmanager
def changing(journal: Journal, target: Member) -> Iterator[LoadState]:
    """Gives the state to be changed, within the journal's open transaction or a new one."""
    with contextlib.ExitStack() as held:
        if not journal.sql.in_transaction:
            held.enter_context(journal.transaction())
        state = read(journal, target)
        before = msgspec.json.encode(state)
        yield state
        if msgspec.json.encode(state) != before or journal.fact(target, Fact.LOADS) is None:
            journal.set_fact(target, Fact.LOADS, msgspec.to_builtins(state))
