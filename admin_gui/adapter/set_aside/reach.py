"""Finds the targets that a source's item would have reached."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside.items import Item
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.adapter.workers.selection import Selection
from admin_gui.environment.folder import Environment
from admin_gui.model.entries import Entry, Kind


class ReachedTarget(NamedTuple):
    """A target that reads a source."""

    entry: Entry
    member: Member
    selection: Selection

    def files_of(self, item: Item) -> list[str]:
        """Returns those of an item's files that it is given."""
        return [file for file in item.files if self.selection.wants_file(file, None)]

    def is_concerned(self, item: Item) -> bool:
        """Tells whether it may have got any of an item's events."""
        return item.has_unknown_file or bool(self.files_of(item))


def targets_of(
    journal: Journal, environment: Environment, source: Member
) -> Iterator[ReachedTarget]:
    """Yields the targets that read a source."""
    known = known_names.read(journal.folder, [known_names.owner_name(source)])
    for entry in environment.entries(Kind.TARGET):
        target = journal.member_for(entry)
        if target and target.reads(source.id):
            choices = choices_of(entry, environment.context.own)
            yield ReachedTarget(entry, target, Selection(choices, known))
