"""Reads the list, and the marks that it puts on sources and targets."""

from __future__ import annotations

from pathlib import Path

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state
from admin_gui.adapter.set_aside import items, reach, settling, version_1
from admin_gui.adapter.set_aside.items import Item
from admin_gui.environment.folder import Environment, set_aside_folder
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.readings import Overview
from admin_gui.model.set_aside import ItemState, SetAsideMark


def bring_up_to_date(journal: Journal) -> None:
    """Takes in the files of version 1, and settles the items whose resend is done."""
    if not set_aside_folder(journal.folder).is_dir():
        return
    version_1.adopt_files(journal)
    if not _resent(journal):
        return
    with settling.changing(journal) as changed:
        for target, item in _resent(journal):
            settling.note_resent(journal, target, item)
            changed.append(item)


def _resent(journal: Journal) -> list[tuple[Member, Item]]:
    found = []
    for target in journal.members(Kind.TARGET):
        resending = items.select(journal, [ItemState.RESENDING], target)
        if resending:
            to_do = {order.number for order in load_state.read(journal, target).orders}
            found += [(target, item) for item in resending if to_do.isdisjoint(item.orders)]
    return found


def add_marks(environment: Environment, overview: Overview) -> None:
    """Fills in each reading's `set_aside`. Raises `AdminError` if the journal cannot be used."""
    with membership.existing(environment.folder) as journal:
        if journal is None:
            return
        bring_up_to_date(journal)
        by_member: dict[int, list[Item]] = {}
        for item in items.select(journal):
            by_member.setdefault(item.member, []).append(item)
        for member in journal.members():
            own = by_member.get(member.id)
            if not own:
                continue
            entry = member.entry_in(environment)
            if entry:
                _count(overview.readings[entry.name].set_aside, own)
            if member.kind == Kind.SOURCE:  # also one that has been removed
                _mark_targets(journal, environment, overview, member, own)


def count_waiting(folder: Path, entry: Entry) -> int:
    """Counts the events on the list of a source or target that it has yet to have or to give."""
    with membership.existing(folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None or member is None:
            return 0
        bring_up_to_date(journal)
        return sum(item.events for item in items.select(journal, settling.WITH_LINES, member))


def _count(mark: SetAsideMark, own: list[Item]) -> None:
    for item in own:
        match item.state:
            case ItemState.WAITING:
                mark.waiting += item.events
            case ItemState.RESENDING:
                mark.resending += item.events
            case ItemState.DISCARDED:
                mark.discarded += item.events
            case ItemState.CHOSEN if item.size:  # a crash has interrupted the target's move
                mark.waiting += item.events


def _mark_targets(
    journal: Journal, environment: Environment, overview: Overview, source: Member, own: list[Item]
) -> None:
    waiting = [item for item in own if item.state == ItemState.WAITING]
    for target in reach.targets_of(journal, environment, source):
        events = sum(item.events for item in waiting if target.is_concerned(item))
        if events:
            mark = overview.readings[target.entry.name].set_aside
            mark.at_sources[source.name or waiting[0].name] = events
