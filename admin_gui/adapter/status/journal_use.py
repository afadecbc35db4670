"""Measures how full the journal is, how far back it reaches and how long its room will last."""

from __future__ import annotations

import time

from admin_gui.adapter.journal import file_counts, membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import journal_room
from admin_gui.model.entries import Kind
from admin_gui.model.journal_use import JournalUse
from admin_gui.model.standard_settings import journal_limit

MOST_FILES = 500


def read(loaded: LoadedEnvironment) -> JournalUse:
    """Returns the journal's use. Raises `AdminError` if the journal cannot be used."""
    limit = journal_limit(loaded.environment.context)
    with membership.existing(loaded.folder) as journal:
        if journal is None:
            return JournalUse(limit)
        slowest = _slowest_targets(journal)
        now = time.time()
        outlooks = [
            journal_room.seconds_left(journal, target, position, limit, now)
            for target, position in slowest.items()
        ]
        return JournalUse(
            limit=limit,
            kept=journal.value("SELECT kept_bytes FROM journal"),
            waiting=_waiting_bytes(journal, slowest),
            oldest_time=journal.value("SELECT time FROM blocks ORDER BY id LIMIT 1"),
            seconds_left=min((each for each in outlooks if each is not None), default=None),
            files=file_counts.busiest(journal, MOST_FILES),
            file_count=file_counts.file_count(journal),
        )


def _slowest_targets(journal: Journal) -> dict[Member, int]:
    """Returns the position of the slowest among each group of targets that read the same."""
    targets = [target for target in journal.members(Kind.TARGET) if target.is_present]
    positions = {target: journal.position(target) for target in targets}
    slowest: dict[int | None, Member] = {}
    for target in sorted(targets, key=positions.__getitem__):
        slowest.setdefault(target.source, target)
    return {target: positions[target] for target in slowest.values()}


def _waiting_bytes(journal: Journal, slowest: dict[Member, int]) -> int:
    query = "SELECT total(size) FROM blocks WHERE next > ? AND source = ?"
    waiting = 0
    for source in journal.members(Kind.SOURCE):
        positions = [position for target, position in slowest.items() if target.reads(source.id)]
        if positions or source.is_present:
            # The events of a source that no target reads wait for a first one.
            waiting += int(journal.value(query, min(positions, default=0), source.id))
    return waiting
