"""Adds to the readings what the journal knows: counts, rates, lag and the room that is left."""

from __future__ import annotations

import time

from admin_gui.adapter.journal import membership, shared_counters
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import journal_room
from admin_gui.model.entries import Kind, folded
from admin_gui.model.readings import OPERATIONS, Overview, Reading
from admin_gui.model.standard_settings import journal_limit
from admin_gui.model.status import LIVE, WorkerState


def add_figures(loaded: LoadedEnvironment, overview: Overview) -> None:
    """Fills in each reading's figures. Raises `AdminError` if the journal cannot be used."""
    context = loaded.environment.context
    limit = journal_limit(context)
    with membership.existing(loaded.folder) as journal:
        if journal is None:
            return
        for member in journal.members():
            entry = context.entries.get(folded(member.name))
            if entry is None or entry.kind != member.kind:
                continue
            reading = overview.readings[entry.name]
            _add_counters(reading, journal, member)
            is_resting = member.kind == Kind.TARGET and reading.worker.state not in LIVE
            if is_resting and overview.status.is_running:
                _add_outlook(reading, journal, member, limit)


def _add_counters(reading: Reading, journal: Journal, member: Member) -> None:
    counters = shared_counters.read(journal.counters_path(member))
    reading.counts = dict(zip(OPERATIONS, counters[shared_counters.COUNTS], strict=True))
    if reading.worker.state in (*LIVE, WorkerState.ENDED):
        reading.rates = counters[shared_counters.RATES]
    if member.kind == Kind.SOURCE:
        reading.open_transactions = journal.open_transactions(member)
        total = counters[shared_counters.Slot.TOTAL]
        if total:
            reading.progress = min(1, counters[shared_counters.Slot.DONE] / total)
    else:
        reading.lag_events, since = journal.lag(member, counters[shared_counters.Slot.POSITION])
        if since:
            reading.lag_seconds = max(0, time.time() - since)


def _add_outlook(reading: Reading, journal: Journal, target: Member, limit: int) -> None:
    position = journal.position(target)
    reading.is_awaited = True
    reading.journal_seconds = journal_room.seconds_left(
        journal, target, position, limit, time.time()
    )
