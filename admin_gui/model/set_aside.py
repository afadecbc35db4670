"""What has been set aside, and how it marks a source or target."""

from __future__ import annotations

from enum import StrEnum

import msgspec

from admin_gui.model.entries import Kind
from admin_gui.sdk.plurals import counted

#: So much of a record or an unreadable line reaches a front end.
SHOWN_BYTES = 2**20
#: In the place of an id: later transactions, of which an unreadable line may have begun one.
LATER_TRANSACTIONS = ""


class ItemKind(StrEnum):
    """What an item of the list is."""

    #: A transaction that a target has gone on without.
    TRANSACTION = "transaction"
    #: A line that a source could not read, with the rest of its transaction.
    UNREADABLE = "unreadable line"


class ItemState(StrEnum):
    """How far an item is settled."""

    #: The operator has chosen it, and its source or target has yet to move past it.
    CHOSEN = "Chosen"
    WAITING = "Waiting"
    RESENDING = "Resending"
    #: Its events are gone, and the target lacks them.
    DISCARDED = "Discarded"
    RESENT = "Resent"
    RELOADED = "Reloaded"
    VERIFIED = "Verified"
    ACCEPTED = "Accepted"
    #: It was discarded at a source. Each target that lacks it has an item of its own.
    DROPPED = "Dropped"

    @property
    def is_settled(self) -> bool:
        """Whether nothing is left to do about the item."""
        return self not in UNSETTLED


UNSETTLED = (ItemState.CHOSEN, ItemState.WAITING, ItemState.RESENDING, ItemState.DISCARDED)


class SetAsideItem(msgspec.Struct, frozen=True):
    """One item of the list."""

    id: int
    #: The source or target.
    name: str
    kind: ItemKind
    state: ItemState
    #: When it was set aside, in seconds since 1970.
    time: float
    #: The account that set it aside, or words that say why there is none.
    account: str
    reason: str
    events: int
    files: list[str]
    transactions: list[str]
    #: Why its last resend failed, or what else the operator should know.
    note: str = ""
    is_mended: bool = False

    @property
    def what(self) -> str:
        """Its events and their files, in a few words."""
        text = counted(self.events, "event")
        if self.files:
            text += f" of {', '.join(self.files)}"
        if self.kind == ItemKind.UNREADABLE:
            return f"Unreadable line, {text}"
        return text


class SetAsideList(msgspec.Struct, frozen=True):
    """The items that are not settled, oldest first, and then the latest settled ones."""

    items: list[SetAsideItem]
    #: So many more are not shown.
    left_out: int = 0


class RecordAtFault(msgspec.Struct, frozen=True):
    """The event that a target failed on, or the line that a source could not read."""

    text: str
    #: What the operator has made of an unreadable line.
    mended: str | None = None
    #: What still keeps an unreadable line, as mended, from being resent.
    fault: str = ""
    #: Whether only the first `SHOWN_BYTES` are here.
    is_cut: bool = False
    #: The file that holds all of the item's lines. Empty once they are gone.
    path: str = ""


class SetAsideMark(msgspec.Struct):
    """The events that a source or target lacks. It is not green while there are any."""

    #: Those on its own list.
    waiting: int = 0
    resending: int = 0
    discarded: int = 0
    #: Of a target: those on the list of each of its sources, which it would have got.
    at_sources: dict[str, int] = {}

    def __bool__(self) -> bool:
        return bool(self.waiting or self.resending or self.discarded or self.at_sources)

    def text(self, kind: Kind) -> str:
        """Returns a sentence for each thing that it lacks, with the way on."""
        sentences = []
        if self.waiting:
            way_on = "Mend and resend" if kind == Kind.SOURCE else "Resend"
            sentences.append(f"Set aside: {counted(self.waiting, 'event')}. {way_on}, or discard.")
        if self.resending:
            sentences.append(f"Still to be resent: {counted(self.resending, 'event')}.")
        if self.discarded:
            events = counted(self.discarded, "discarded event")
            sentences.append(f"It lacks {events}. Verify its data, or accept the difference.")
        for source, events_there in self.at_sources.items():
            sentences.append(f"It lacks {counted(events_there, 'event')} set aside at {source}.")
        return " ".join(sentences)
