"""Settles items: by a reload, by a Verify that has passed, or by the operator's word."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import items
from admin_gui.adapter.set_aside.items import Item
from admin_gui.model.set_aside import ItemState

#: In these states an item still has its lines.
WITH_LINES = (ItemState.CHOSEN, ItemState.WAITING, ItemState.RESENDING)


@contextlib.contextmanager
def changing(journal: Journal) -> Iterator[list[Item]]:
    """Makes the block one transaction, and stores the items that it adds to the list it is given.

    Only afterwards go the lines that those no longer need, so a crash leaves no item without.
    """
    changed: list[Item] = []
    with journal.transaction():
        yield changed
        for item in changed:
            items.save(journal, item)
            if item.state not in WITH_LINES:
                items.set_mended_text(journal, item, None)
    for item in changed:
        if item.file_name and item.state not in WITH_LINES:
            with contextlib.suppress(OSError):
                items.path_of(journal, item).unlink()
    items.announce_change(journal)


def note_verified(
    journal: Journal, target: Member, position: int, files: Collection[str] | None = None
) -> None:
    """Settles the discarded items before a position, of the files that have proved equal there.

    None stands for all of the target's files.
    """
    _settle(journal, target, [ItemState.DISCARDED], position, files, ItemState.VERIFIED)


def note_reloaded(
    journal: Journal, target: Member, position: int, files: Collection[str] | None = None
) -> None:
    """Settles a mirror's items before a position, of the files that were loaded as they were there.

    None stands for all of the target's files.
    """
    states = [ItemState.WAITING, ItemState.DISCARDED]
    _settle(journal, target, states, position, files, ItemState.RELOADED)


def _settle(
    journal: Journal,
    target: Member,
    states: list[ItemState],
    position: int,
    files: Collection[str] | None,
    outcome: ItemState,
) -> None:
    if not items.is_in_use(journal):
        return
    names = {file.casefold() for file in files or ()}
    with changing(journal) as changed:
        for item in items.select(journal, states, target):
            if item.end > position or item.is_lost_at_source:
                continue
            item.settled_files += [file for file in item.files_left if file.casefold() in names]
            if files is None or (item.files and not item.files_left):
                item.state = outcome
            changed.append(item)
