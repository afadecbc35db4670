"""Settles items: by a reload, by a Verify that has passed, or by the operator's word."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import needs
from admin_gui.adapter.records.snapshot import KeptFile, Snapshot, completeness_of
from admin_gui.adapter.search import delivery_log
from admin_gui.adapter.search.delivery_log import SpanKind
from admin_gui.adapter.set_aside import items
from admin_gui.adapter.set_aside.items import Item
from admin_gui.model.records import Completeness
from admin_gui.model.set_aside import ItemState
from admin_gui.sdk import shared_files

#: In these states an item still has its lines.
WITH_LINES = (ItemState.CHOSEN, ItemState.WAITING, ItemState.RESENDING)


@contextlib.contextmanager
def changing(journal: Journal) -> Iterator[list[Item]]:
    """Makes the block one transaction, and stores the items that it adds to the list it is given.

    The files of settled items are deleted only after the commit, so no crash loses needed lines.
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
                shared_files.remove(items.path_of(journal, item))
    items.announce_change(journal)


def note_verified(
    journal: Journal,
    target: Member,
    position: int,
    files: Collection[str] | None,
    doubtful_files: Collection[str],
) -> None:
    """Settles the discarded items before a position, of the files that have proved equal there.

    None stands for all of the target's files. Of `doubtful_files` it may hold more records.
    """
    states = [ItemState.DISCARDED]
    _settle(journal, target, states, position, files, doubtful_files, ItemState.VERIFIED)


def note_reloaded(
    journal: Journal,
    target: Member,
    position: int,
    files: Collection[str],
    doubtful_files: Collection[str],
) -> None:
    """Settles a mirror's items before a position, of the files that were loaded as they were there.

    Of `doubtful_files` it may hold more records.
    """
    states = [ItemState.WAITING, ItemState.DISCARDED]
    _settle(journal, target, states, position, files, doubtful_files, ItemState.RELOADED)


def _settle(
    journal: Journal,
    target: Member,
    states: list[ItemState],
    position: int,
    files: Collection[str] | None,
    doubtful_files: Collection[str],
    outcome: ItemState,
) -> None:
    if not items.select(journal, states, target):
        return
    with Snapshot(journal.folder, source_id=target.source) as snapshot:
        kept_files = snapshot.files
    with changing(journal) as changed:
        for item in items.select(journal, states, target):
            if item.end > position:
                continue
            for file in item.files_left:
                # An item does not tell its origins, so each that has a name of its own counts.
                names = needs.listed_names(journal, target, file)
                if item.removes_records and any(name in doubtful_files for name in names):
                    continue
                is_meant = files is None or _folded(names) <= _folded(files)
                if is_meant and _makes_up_for(item, file, kept_files):
                    item.settled_files.append(file)
            if not item.files_left and _are_others_settled(item, files, kept_files):
                _note_outcome(journal, target, item, outcome)
            changed.append(item)


def _folded(names: Collection[str]) -> set[str]:
    return set(map(str.casefold, names))


def _makes_up_for(item: Item, file: str, kept_files: list[KeptFile]) -> bool:
    """Tells whether a file's kept records show all that an item's events have done to it."""
    completeness = completeness_of([kept for kept in kept_files if kept.name == file])
    if item.removes_records:
        return completeness == Completeness.WHOLE
    return completeness != Completeness.BROKEN


def _are_others_settled(
    item: Item, files: Collection[str] | None, kept_files: list[KeptFile]
) -> bool:
    """Tells whether the files that an item may concern, and does not name, are settled too."""
    if not item.has_unknown_file:
        return True
    return files is None and all(_makes_up_for(item, kept.name, kept_files) for kept in kept_files)


def _note_outcome(journal: Journal, target: Member, item: Item, outcome: ItemState) -> None:
    if item.state != ItemState.DISCARDED and item.end > item.first:
        kind = SpanKind.DISCARDED if outcome == ItemState.DISCARDED else SpanKind.RESENT
        delivery_log.note_settled(journal, target, kind, item.first)
    item.state = outcome


def note_resent(journal: Journal, target: Member, item: Item) -> None:
    """Settles an item whose orders are done. The caller stores it."""
    item.note = ""
    _note_outcome(journal, target, item, ItemState.RESENT)


def discard_transactions(journal: Journal, target: Member, ids: Collection[int]) -> None:
    """Drops the lines of some of a target's items. It stays marked."""
    with changing(journal) as changed:
        for item in items.select(journal, [ItemState.WAITING], target):
            if item.id in ids:
                _note_outcome(journal, target, item, ItemState.DISCARDED)
                changed.append(item)


def accept(journal: Journal, target: Member, ids: Collection[int]) -> None:
    """Settles some of a target's discarded items, by the operator's word."""
    with changing(journal) as changed:
        for item in items.select(journal, [ItemState.DISCARDED], target):
            if item.id in ids:
                item.state = ItemState.ACCEPTED
                changed.append(item)
