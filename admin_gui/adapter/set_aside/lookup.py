"""Tells whether a target has gone on without an event."""

from __future__ import annotations

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import items
from admin_gui.model.set_aside import ItemState

#: In these states the target has neither an item's events nor what came of them.
_LACKING = (ItemState.WAITING, ItemState.RESENDING, ItemState.DISCARDED, ItemState.ACCEPTED)


def ranges_set_aside(journal: Journal, target: Member) -> list[range]:
    """Returns the numbers of the events that were set aside for a target, and that it lacks."""
    found = items.select(journal, _LACKING, target)
    return [range(item.first, item.end) for item in found if item.end > item.first]
