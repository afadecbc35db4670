"""A target's position as the text that it may store, and where it goes on from."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.adapter.journal.shared_counters import (
    CHOSEN,
    FLUSHED,
    FOREIGN,
    FORGIVEN,
    GREETED,
    JOURNAL,
    OVERRULED,
    OVERRULING,
    POSITION,
)
from admin_gui.adapter.journal.store import Journal, Member
from admin_gui.sdk.errors import AdminError


class Untrusted(AdminError):
    """Going on could skip or repeat events in silence, so the operator must choose."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} Choose where it starts, in the Monitor or with: target-admin position DIR NAME oldest|now"
        )


def owner(journal: Journal, target: Member) -> str:
    return f"{journal.id}:{target.id}"


def retired_owners(journal: Journal) -> frozenset[str]:
    return frozenset(
        owner(journal, each) for each in journal.members("target") if not each.is_present
    )


def is_beginning(journal: Journal, target: Member, position: int) -> bool:
    """Tells whether none of a target's sources has had an event before a position."""
    if any(source.trimmed for source in journal.sources_of(target)):
        return False
    query = "SELECT first FROM blocks WHERE source = ifnull(?, source) ORDER BY id LIMIT 1"
    first = journal.value(query, target.source)
    return first is None or position <= first


def text(journal: Journal, target: Member, position: int) -> str:
    """The text names the write that the position follows, so it fits no journal that was restored and has regrown."""
    token = journal.token_before(position)
    return f"{owner(journal, target)}:{position}" + (f".{token}" if token else "")


def resume(
    journal: Journal,
    target: Member,
    slots: memoryview,
    stored_position: Callable[[], object] | None,
) -> int:
    """Raises `Untrusted` wherever going on could skip events in silence."""
    stored = stored_position() if stored_position else None
    is_only_gauge_gone = not slots[JOURNAL] and _number(journal, target, stored) is not None
    if slots[JOURNAL] != journal.stamp and not is_only_gauge_gone:
        raise Untrusted(
            "Its position is lost, or is from another journal or another target. Is state/ new, or from a backup?"
        )
    position = _reconciled(journal, target, slots, stored) if stored_position else slots[POSITION]
    if position > journal.head:
        slots[JOURNAL] = FOREIGN
        raise Untrusted(
            "Its position lies beyond the end of the journal. Was that restored from a backup?"
        )
    # No source trims between this look and the move, which may be backwards.
    with journal.transaction():
        gone = max((source.trimmed_to for source in journal.sources_of(target)), default=0)
        if gone > max(position, slots[FORGIVEN]):
            raise Untrusted("Events after its position are no longer in the journal.")
        slots[POSITION], slots[JOURNAL] = position, journal.stamp
    # Only after the move: a position that was refused must be refused again.
    if position == _number(journal, target, stored) and not _is_overruled(slots, position):
        slots[FLUSHED] = position + 1
    return position


def _is_overruled(slots: memoryview, stored: int | None) -> bool:
    """Whether the target has stored nothing new since the operator chose where it starts."""
    return slots[FLUSHED] == OVERRULING and stored in (None, slots[OVERRULED])


def _number(journal: Journal, target: Member, stored: object) -> int | None:
    """The position that a stored text stands for, if this journal has given it out to this target."""
    stored = str(stored).strip()
    number = stored.rpartition(":")[2].partition(".")[0]
    if number.isdecimal() and len(number) < 19 and stored == text(journal, target, int(number)):
        return int(number)
    return None


def _reconciled(journal: Journal, target: Member, slots: memoryview, stored: object) -> int:
    position = _number(journal, target, stored)
    if slots[FLUSHED] == CHOSEN:
        slots[OVERRULED], slots[FLUSHED] = -1 if position is None else position, OVERRULING
    if _is_overruled(slots, position):
        return slots[POSITION]
    if stored is None or stored == "":
        if slots[FLUSHED]:
            raise Untrusted(
                "It has had events before, but now has no stored position: its data is new or gone."
            )
        return slots[POSITION]
    if position is None and str(stored).strip().startswith(f"{owner(journal, target)}:"):
        raise Untrusted(
            "Its stored position follows events that this journal never had. Is that from a backup?"
        )
    if position is None:
        raise Untrusted(
            f"Its stored position ({stored!s:.80}) is from another journal or another target."
        )
    if position == slots[FLUSHED] - 1:
        return max(position, slots[POSITION])  # what lies between was left out or set aside
    slots[GREETED] = 1
    return position
