"""A target's position as the text that it may store, and where it goes on from."""

from __future__ import annotations

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import (
    FOREIGN_JOURNAL,
    NOTHING_STORED,
    FlushMark,
    Slot,
)
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import marks
from admin_gui.model.entries import Kind
from admin_gui.sdk.errors import AdminError

#: A longer number does not fit into a shared counter.
_MAX_DIGITS = 18


class UntrustedPosition(AdminError):
    """Going on could skip or repeat events in silence, so the operator must choose."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Choose where it starts, or reload it.")


def owner(journal: Journal, target: Member) -> str:
    """Returns what each of a target's positions begins with."""
    return f"{journal.id}:{target.id}"


def is_own(journal: Journal, target: Member, position_text: str) -> bool:
    """Tells whether a position's text names this journal and this target."""
    return position_text.startswith(f"{owner(journal, target)}:")


def retired_owners(journal: Journal) -> frozenset[str]:
    """Returns the `owner` of each target that the environment has had, and no longer has."""
    targets = journal.members(Kind.TARGET)
    return frozenset(owner(journal, target) for target in targets if not target.is_present)


def is_beginning(journal: Journal, target: Member, position: int) -> bool:
    """Tells whether none of a target's sources has had an event before a position."""
    if any(source.trimmed for source in journal.sources_of(target)):
        return False
    query = "SELECT first FROM blocks WHERE source = ifnull(?, source) ORDER BY id LIMIT 1"
    first = journal.value(query, target.source)
    return first is None or position <= first


def text(journal: Journal, target: Member, position: int) -> str:
    """Returns a position as a target stores it.

    It ends in the token of the start that wrote the event before it. So it does not fit a journal
    that was restored from a backup, and has since had other events under the same numbers.
    """
    numbered = f"{owner(journal, target)}:{position}"
    token = journal.token_before(position)
    return f"{numbered}.{token}" if token else numbered


def resume(
    journal: Journal,
    target: Member,
    counters: memoryview,
    stored_text: str | None,
    *,
    stores_position: bool,
) -> int:
    """Returns where a target goes on, and sets its counters so. Raises `UntrustedPosition`."""
    stored = number_of(journal, target, stored_text)
    are_only_counters_lost = not counters[Slot.JOURNAL_STAMP] and stored is not None
    if counters[Slot.JOURNAL_STAMP] != journal.stamp and not are_only_counters_lost:
        raise UntrustedPosition(
            "Its position is lost, or is from another journal or another target. "
            "Is state/ new or from a backup, or was it renamed and edited in context.xml?"
        )
    position: int = counters[Slot.POSITION]
    if stores_position:
        position = _reconciled(journal, target, counters, stored_text)
    if position > journal.head:
        counters[Slot.JOURNAL_STAMP] = FOREIGN_JOURNAL
        raise UntrustedPosition(
            "Its position lies beyond the end of the journal. Was that restored from a backup?"
        )
    # No source trims between this look and the move, which may be backwards.
    with journal.transaction():
        if journal.trimmed_to(target) > max(position, counters[Slot.ACCEPTED_GAP_END]):
            raise UntrustedPosition("Events after its position are no longer in the journal.")
        counters[Slot.POSITION] = position
        counters[Slot.JOURNAL_STAMP] = journal.stamp
    # Only after the move: a position that was refused must be refused again.
    if position == stored and not _is_overruled(counters, stored):
        counters[Slot.FLUSHED] = position + 1
    return position


def _is_overruled(counters: memoryview, stored: int | None) -> bool:
    """Tells whether the target has stored nothing new since the operator chose where it starts."""
    if counters[Slot.FLUSHED] != FlushMark.OVERRULING:
        return False
    return stored in (None, counters[Slot.OVERRULED_POSITION])


def number_of(journal: Journal, target: Member, stored_text: str | None) -> int | None:
    """Returns the position that a text stands for, if this journal gave it to this target."""
    stripped, _ = marks.split((stored_text or "").strip())
    digits = stripped.rpartition(":")[2].partition(".")[0]
    if not digits.isdecimal() or len(digits) > _MAX_DIGITS:
        return None
    return int(digits) if stripped == text(journal, target, int(digits)) else None


def _reconciled(
    journal: Journal, target: Member, counters: memoryview, stored_text: str | None
) -> int:
    """Decides between the position that a target has stored, and the one in its counters."""
    stored = number_of(journal, target, stored_text)
    counted: int = counters[Slot.POSITION]
    if counters[Slot.FLUSHED] == FlushMark.CHOSEN:
        counters[Slot.OVERRULED_POSITION] = NOTHING_STORED if stored is None else stored
        counters[Slot.FLUSHED] = FlushMark.OVERRULING
    if _is_overruled(counters, stored):
        return counted
    if stored_text is None:
        if counters[Slot.FLUSHED] != FlushMark.NEVER:
            raise UntrustedPosition(
                "It has had events before, but now has no stored position: its data is new or gone."
            )
        return counted
    if stored is None:
        if is_own(journal, target, stored_text.strip()):
            raise UntrustedPosition(
                "Its stored position follows events that this journal never had. "
                "Is that from a backup?"
            )
        raise UntrustedPosition(
            f"Its stored position ({stored_text:.80}) is from another journal or another target."
        )
    if stored == counters[Slot.FLUSHED] - 1:
        return max(stored, counted)  # what lies between was left out or set aside
    counters[Slot.HAS_CREATES] = True
    return stored
