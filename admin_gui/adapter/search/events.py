"""Finds events in the journal."""

from __future__ import annotations

import hashlib
import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from admin_gui.adapter.journal.members import Fact
from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.search import scanning, sieve
from admin_gui.adapter.search.deliveries import Deliveries
from admin_gui.adapter.search.matching import has_values
from admin_gui.adapter.search.names import SearchNames, key_of
from admin_gui.adapter.search.scanning import Candidate
from admin_gui.adapter.search.sieve import Sieve
from admin_gui.model.entries import Kind
from admin_gui.model.search import EventHits, EventsEnd, FoundEvent, Marks, Query, Reach
from admin_gui.sdk.event_format import FileSchemas, decode_line
from admin_gui.sdk.schema import Schema

#: A search with a limit also stops once its hits are so large.
MAX_ANSWER_BYTES = 32 * 2**20
#: A search that finds nothing tells so often how far it is.
_PROGRESS_SECONDS = 0.2
#: The `create`s of the source ?1 for the file ?2, of any origin.
_CREATES_OF_FILE = "creates WHERE source = ?1 AND instr(file || char(9), ?2 || char(9)) = 1"


class EventSearch:
    """One search through the journal."""

    def __init__(self, journal: Journal, query: Query, cancel: threading.Event) -> None:
        self._journal = journal
        self._query = query
        self._cancel = cancel
        self._names = SearchNames(journal)
        self._values = self._names.wanted_values(query)
        self._schemas = _SchemaHistory(journal)
        self._deliveries = Deliveries(journal)

    def run(
        self,
        tell: Callable[[EventHits], object],
        limit: int | None,
        before: int | None,
        *,
        newest_first: bool,
    ) -> EventsEnd:
        """Tells of the hits as they are found, up to a limit and only before a position."""
        end = min(self._journal.head, BEYOND_END if before is None else before)
        line_sieve = self._sieve()
        count = 0
        size = 0
        told_at = time.monotonic()
        for piece in scanning.pieces(self._journal, newest_first=newest_first, before=end):
            if self._cancel.is_set():
                break
            hits: list[FoundEvent] = []
            for hit in self._hits(piece.candidates(line_sieve, newest_first=newest_first), end):
                if limit is not None and (count >= limit or size >= MAX_ANSWER_BYTES):
                    tell(EventHits(hits, piece.share))
                    return EventsEnd(reach(self._journal), has_more=True)
                hits.append(hit)
                count += 1
                size += len(hit.text)
            if hits or time.monotonic() - told_at >= _PROGRESS_SECONDS:
                tell(EventHits(hits, piece.share))
                told_at = time.monotonic()
        return EventsEnd(reach(self._journal))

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

    def _hits(self, candidates: Iterator[Candidate], end: int) -> Iterator[FoundEvent]:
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
            if has_values(line, schema, self._values) and candidate.number < end:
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


class _SchemaHistory:
    """Knows the schema under which each event was read."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._create_numbers = lru_cache(maxsize=10_000)(self._read_create_numbers)
        self._schemas = lru_cache(maxsize=1_000)(self._read_schemas)

    def schema_of(self, candidate: Candidate) -> Schema:
        """Returns the schema of a line's file, by the `create`s that came before the line."""
        line = candidate.line
        numbers = self._create_numbers(candidate.source_id, line.file)
        count = bisect_left(numbers, candidate.number) if numbers else 0
        last_create = numbers[count - 1] if count else -1
        return self._schemas(candidate.source_id, line.file, last_create).schema_of(line)

    def _read_create_numbers(self, source_id: int, file: str | None) -> Sequence[int]:
        query = f"SELECT number FROM {_CREATES_OF_FILE} ORDER BY number"
        return [number for (number,) in self._journal.execute(query, source_id, file)]

    def _read_schemas(self, source_id: int, file: str | None, last_create: int) -> FileSchemas:
        source = self._journal.source_with_id(source_id)
        schemas = FileSchemas(source.name, source.key)
        query = f"""
            SELECT line, max(number) FROM {_CREATES_OF_FILE} AND number <= ?3
            GROUP BY file ORDER BY 2"""
        for text, _ in self._journal.execute(query, source_id, file, last_create):
            schemas.declare(decode_line(text))
        return schemas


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
