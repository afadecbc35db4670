"""Finds events in the journal."""

from __future__ import annotations

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from admin_gui.adapter.journal.members import Fact
from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.search import scanning, sieve
from admin_gui.adapter.search.deliveries import Deliveries
from admin_gui.adapter.search.matching import has_values
from admin_gui.adapter.search.names import SearchNames, key_of
from admin_gui.adapter.search.scanning import Candidate
from admin_gui.adapter.search.schema_history import SchemaHistory
from admin_gui.adapter.search.sieve import Sieve
from admin_gui.model.entries import Kind
from admin_gui.model.search import EventHits, EventsEnd, FoundEvent, Marks, Query, Reach, Stretch

#: A search with a limit also stops once its hits are so large.
_MAX_ANSWER_BYTES = 32 * 2**20
#: A search that finds nothing tells so often how far it is.
_PROGRESS_SECONDS = 0.2


def is_answer_full(limit: int | None, count: int, size: int) -> bool:
    """Tells whether a search stops after so many hits, which take so many bytes."""
    return limit is not None and (count >= limit or size >= _MAX_ANSWER_BYTES)


class EventSearch:
    """One search through the journal."""

    def __init__(self, journal: Journal, query: Query, cancel: threading.Event) -> None:
        self._journal = journal
        self._query = query
        self._cancel = cancel
        self._names = SearchNames(journal)
        self._values = self._names.wanted_values(query)
        self._schemas = SchemaHistory(journal)
        self._deliveries = Deliveries(journal)

    def run(
        self,
        tell: Callable[[EventHits], object],
        limit: int | None,
        before: int | None,
        *,
        newest_first: bool,
        within: Sequence[Stretch] | None = None,
    ) -> EventsEnd:
        """Tells of the hits as they are found, up to a limit and only before a position."""
        end = min(self._journal.head, BEYOND_END if before is None else before)
        line_sieve = self._sieve()
        count = 0
        size = 0
        told_at = time.monotonic()
        for piece, stretch in self._pieces(within, end, newest_first=newest_first):
            if self._cancel.is_set():
                break
            hits: list[FoundEvent] = []
            candidates = piece.candidates(line_sieve, newest_first=newest_first)
            for hit in self._hits(candidates, stretch):
                if is_answer_full(limit, count, size):
                    tell(EventHits(hits, piece.share))
                    return EventsEnd(reach(self._journal), has_more=True)
                hits.append(hit)
                count += 1
                size += len(hit.text)
            if hits or time.monotonic() - told_at >= _PROGRESS_SECONDS:
                tell(EventHits(hits, piece.share))
                told_at = time.monotonic()
        return EventsEnd(reach(self._journal))

    def _pieces(
        self, within: Sequence[Stretch] | None, end: int, *, newest_first: bool
    ) -> Iterator[tuple[scanning.Piece, Stretch]]:
        stretches = [Stretch(0, end)] if within is None else list(within)
        if newest_first:
            stretches.reverse()
        for wanted in stretches:
            stretch = Stretch(wanted.start, min(wanted.end, end))
            for piece in scanning.pieces(
                self._journal, newest_first=newest_first, start=stretch.start, before=stretch.end
            ):
                yield piece, stretch

    def _sieve(self) -> Sieve | None:
        """Returns the sieve that is likely to pass the fewest lines."""
        query = self._query
        if self._values:
            return sieve.for_value(max(self._values, key=lambda each: len(each.text)))
        if len(query.operations) == 1:
            return sieve.for_operations(query.operations)
        if query.file:
            return sieve.for_name(query.file.rpartition(":")[2])
        return None

    def _hits(self, candidates: Iterator[Candidate], stretch: Stretch) -> Iterator[FoundEvent]:
        query = self._query
        for candidate in candidates:
            line = candidate.line
            if line.op == "commit" or (query.operations and line.op not in query.operations):
                continue
            event_time = line.time.timestamp() if line.time else candidate.read_time
            if not query.covers_time(event_time):
                continue
            source_id = candidate.source_id
            if not self._names.is_of_file(query.file, line, source_id):
                continue
            schema = self._schemas.schema_of(candidate)
            if not has_values(line, schema, self._values):
                continue
            if stretch.start <= candidate.number < stretch.end:
                yield FoundEvent(
                    source=self._names.source_name(source_id),
                    file=self._names.file_text(line, source_id),
                    key=key_of(line, schema),
                    text=candidate.text,
                    number=candidate.number,
                    source_id=source_id,
                    time=event_time,
                    read_time=candidate.read_time,
                    deliveries=self._deliveries.of(line, candidate.number, source_id),
                )


def reach(journal: Journal) -> Reach:
    """Returns how far back the journal has the events of all sources."""
    sources = journal.members(Kind.SOURCE)
    whole_from = max((source.trimmed_to for source in sources), default=0)
    query = "SELECT time FROM blocks WHERE next > ? ORDER BY next LIMIT 1"
    return Reach(journal.value(query, whole_from), sum(source.trimmed for source in sources))


def marks(journal: Journal) -> Marks:
    """Returns what tells whether there are new events, files or deliveries."""
    targets = [(each.name, journal.position(each)) for each in journal.members(Kind.TARGET)]
    logs = journal.execute("SELECT value FROM facts WHERE name = ?", Fact.DELIVERY_LOG)
    digest = hashlib.blake2b(repr((targets, logs)).encode(), digest_size=8).hexdigest()
    return Marks(journal.head, digest, tuple(SearchNames(journal).all_files()))
