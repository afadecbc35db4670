"""Finds events in the journal, and records among the kept ones."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from admin_gui.adapter.journal import membership
from admin_gui.adapter.search import events
from admin_gui.adapter.search.deliveries import Deliveries
from admin_gui.adapter.search.names import SearchNames
from admin_gui.adapter.search.present_records import RecordSearch
from admin_gui.adapter.set_aside import listing
from admin_gui.model.search import (
    EventHits,
    EventsEnd,
    FoundEvent,
    Marks,
    Query,
    RecordHits,
    RecordsEnd,
    Stretch,
)
from admin_gui.sdk.errors import AdminError


def find_events(
    folder: Path,
    query: Query,
    on_hits: Callable[[EventHits], object],
    cancel: threading.Event,
    *,
    limit: int | None,
    before: int | None,
    newest_first: bool,
    within: Sequence[Stretch] | None = None,
) -> EventsEnd:
    """Tells of the events that match, up to a limit and only before a position."""
    _refuse_unknown_names(folder, query, cancel)
    with membership.existing(folder) as journal:
        if journal is None:
            return EventsEnd()
        listing.bring_up_to_date(journal)
        search = events.EventSearch(journal, query, cancel)
        return search.run(on_hits, limit, before, newest_first=newest_first, within=within)


def find_records(
    folder: Path,
    query: Query,
    on_hits: Callable[[RecordHits], object],
    cancel: threading.Event,
    limit: int | None,
) -> RecordsEnd:
    """Tells of the present records that match, up to a limit."""
    _refuse_unknown_names(folder, query, cancel)
    with membership.existing(folder) as journal:
        if journal is None:
            return RecordsEnd()
        return RecordSearch(journal, query, cancel).run(on_hits, limit)


def with_present_deliveries(folder: Path, found: Sequence[FoundEvent]) -> list[FoundEvent]:
    """Returns events that were found earlier, with what has become of them by now."""
    with membership.existing(folder) as journal:
        if journal is None:
            return list(found)
        listing.bring_up_to_date(journal)
        deliveries = Deliveries(journal)
        oldest = journal.oldest
        renewed = []
        for event in found:
            # How a target passed an event is forgotten once that is trimmed.
            if event.number >= oldest:
                now = deliveries.of(event.line, event.number, event.source_id)
                event = replace(event, deliveries=now)
            renewed.append(event)
        return renewed


def marks(folder: Path) -> Marks:
    """Returns what tells whether there are new events, files or deliveries."""
    with membership.existing(folder) as journal:
        if journal is None:
            return Marks()
        listing.bring_up_to_date(journal)
        return events.marks(journal)


def _refuse_unknown_names(folder: Path, query: Query, cancel: threading.Event) -> None:
    """Raises `AdminError` if a query names a file or a field that no source has had."""
    with membership.existing(folder) as journal:
        if journal:
            SearchNames(journal).refuse_unknown(query, cancel)
        elif query.file or query.values:
            raise AdminError("The adapter has never run here, so there is nothing to search.")
