"""A target's position as the text that it may store, and where it goes on from."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.adapter.gauge import CHOSEN, FLUSHED, FORGIVEN, GREETED, POSITION
from admin_gui.adapter.journal import Journal, Member
from admin_gui.sdk.errors import AdminError


class Untrusted(AdminError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} Choose where it starts, in the Monitor or with: target-admin position DIR NAME oldest|now"
        )


def owner(journal: Journal, target: Member) -> str:
    return f"{journal.id}:{target.id}"


def text(journal: Journal, target: Member, position: int) -> str:
    return f"{owner(journal, target)}:{position}"


def resume(journal: Journal, target: Member, slots: memoryview, stored_position: Callable[[], object] | None) -> int:
    """Raises `Untrusted` wherever going on could skip events in silence."""
    position = slots[POSITION]
    if stored_position is not None and slots[FLUSHED] != CHOSEN:
        position = _reconciled(journal, target, slots, stored_position())
    gone = max((source.trimmed_to for source in journal.sources_of(target)), default=0)
    if gone > max(position, slots[FORGIVEN]):
        raise Untrusted("Events after its position are no longer in the journal.")
    if position > journal.head:
        raise Untrusted("Its position lies beyond the end of the journal. Was that restored from a backup?")
    slots[POSITION] = position
    return position


def _number(journal: Journal, target: Member, stored: object) -> int | None:
    whose, _, number = str(stored).strip().rpartition(":")
    return int(number) if whose == owner(journal, target) and number.isdecimal() else None


def _reconciled(journal: Journal, target: Member, slots: memoryview, stored: object) -> int:
    if stored is None or stored == "":
        if slots[FLUSHED]:
            raise Untrusted("It has had events before, but now has no stored position: its data is new or gone.")
        return slots[POSITION]
    position = _number(journal, target, stored)
    if position is None:
        raise Untrusted(f"Its stored position ({stored!s:.80}) is from another journal or another target.")
    if position == slots[FLUSHED] - 1:
        return max(position, slots[POSITION])  # what lies between was left out or set aside
    slots[FLUSHED], slots[GREETED] = position + 1, 1
    return position
