"""Finds records as they are at present, among the kept ones."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.keys import Key, canonical_key, key_order
from admin_gui.adapter.records.snapshot import KeptFile, KeptRecord, Snapshot, completeness_of
from admin_gui.adapter.records.store import RecordsGone
from admin_gui.adapter.search import sieve
from admin_gui.adapter.search.backlog import MOST_KEYS, Backlog, MustFold
from admin_gui.adapter.search.events import is_answer_full
from admin_gui.adapter.search.matching import WantedValue, are_key, has_values
from admin_gui.adapter.search.names import SearchNames, key_of
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.environment.folder import Environment
from admin_gui.model.records import Completeness
from admin_gui.model.search import FoundRecord, Query, RecordHits, RecordsEnd
from admin_gui.sdk.event_format import encode_json

#: The hits among so many records are told together.
_RECORDS_AT_ONCE = 1_000
#: If more records than this may match, they are read in their order, and shown as they come.
_MOST_SIFTED_KEYS = 5_000


class _Cancelled(Exception):
    """Ends a wait for the kept records."""


class RecordSearch:
    """One search through the kept records. A query's operations and times do not count."""

    def __init__(self, journal: Journal, query: Query, cancel: threading.Event) -> None:
        self._journal = journal
        self._folder = journal.folder
        self._query = query
        self._cancel = cancel
        self._names = SearchNames(journal)
        self._values = self._names.wanted_values(query)
        self._sieves = [sieve.for_value(value) for value in self._values]

    def run(self, tell: Callable[[RecordHits], object], limit: int | None) -> RecordsEnd:
        """Tells of the hits as they are found, up to a limit."""
        try:
            return self._run(tell, limit)
        except _Cancelled:
            return RecordsEnd()

    def _run(self, tell: Callable[[RecordHits], object], limit: int | None) -> RecordsEnd:
        check = self._end_if_cancelled
        backlog = Backlog(self._journal, self._names, self._query.file, check)
        if self._values and backlog.is_worth_searching():
            try:
                hits, end = self._without_folding(backlog)
            except (MustFold, RecordsGone):
                pass
            else:
                _, has_more = _tell_up_to(limit, [hits], tell)
                return replace(end, has_more=has_more)
        with Snapshot(self._folder, check=check) as snapshot:
            tables = self._tables(snapshot.files)
            batches = (list(hits.values()) for hits in self._batches(snapshot, tables))
            count, has_more = _tell_up_to(limit, batches, tell)
            return RecordsEnd(self._warnings(snapshot, tables, count), has_more=has_more)

    def _end_if_cancelled(self) -> None:
        if self._cancel.is_set():
            raise _Cancelled

    def _without_folding(self, backlog: Backlog) -> tuple[list[FoundRecord], RecordsEnd]:
        """Follows each key that has had the values to its latest event. Raises `MustFold`."""
        backlog.refuse_new_shape()
        matches = backlog.matches(self._values)
        with Snapshot(self._folder, backlog.position, check=self._end_if_cancelled) as snapshot:
            tables = self._tables(snapshot.files)
            if len(tables) > 1 or any(file.reason for files in tables for file in files):
                raise MustFold
            folded = {}
            if not matches.end_of_key:
                folded = self._few_hits(snapshot, tables)
            warnings = self._warnings(snapshot, tables, len(folded))
        if not matches.keys and tables and are_key(self._values, tables[0][0].key):
            return list(folded.values()), RecordsEnd(warnings, events_within=matches.events_within)
        matches.keys.update({key: hit.key for key, hit in folded.items()})
        present = folded | backlog.latest_records(matches, self._values)
        hits = list(filter(None, map(present.get, sorted(present, key=key_order))))
        is_whole = bool(tables) and completeness_of(tables[0]) == Completeness.WHOLE
        is_found_by_key = bool(hits and matches.end_of_key)
        if is_found_by_key or is_whole or backlog.has_initial_state():
            return hits, RecordsEnd(events_within=matches.events_within)
        warnings = [_lacks_initial_state(self._query.file)]
        return hits, RecordsEnd(warnings, events_within=matches.events_within)

    def _few_hits(self, snapshot: Snapshot, tables: list[list[KeptFile]]) -> dict[Key, FoundRecord]:
        hits: dict[Key, FoundRecord] = {}
        for batch in self._batches(snapshot, tables):
            hits |= batch
            if len(hits) > MOST_KEYS:
                raise MustFold
        return hits

    def _batches(
        self, snapshot: Snapshot, tables: list[list[KeptFile]]
    ) -> Iterator[dict[Key, FoundRecord]]:
        """Yields the hits among each so many records, by their keys."""
        for files in tables:
            records = self._read(snapshot, files)
            while batch := list(itertools.islice(records, _RECORDS_AT_ONCE)):
                self._end_if_cancelled()
                yield dict(self._hits(snapshot, batch))

    def _tables(self, files: Sequence[KeptFile]) -> list[list[KeptFile]]:
        """Returns the files that are searched, together where the latest change of a key wins."""
        settings = Environment.load(self._folder).context.own
        same = SameOrigins(settings.attribute("sameOrigins"))
        first_origins: dict[str, str] = {}
        for file in files:
            if file.origin:
                first_origins.setdefault(file.name, file.origin)
        tables: dict[tuple[object, ...], list[KeptFile]] = {}
        for file in files:
            origin = same.representative(file.origin or first_origins.get(file.name))
            tables.setdefault((file.name, origin, file.key), []).append(file)
        return [table for table in tables.values() if any(map(self._is_searched, table))]

    def _is_searched(self, file: KeptFile) -> bool:
        return self._names.is_of_file(self._query.file, file.sample_line, file.source)

    def _read(self, snapshot: Snapshot, files: list[KeptFile]) -> Iterator[KeptRecord]:
        """Yields the records that may match: by their key if the query gives it, else all."""
        keys = _possible_keys(files[0].key, self._values)
        if keys is None and self._sieves:
            keys = self._sifted_keys(snapshot, files)
        if keys is None:
            return snapshot.records(files)
        return filter(None, (snapshot.record(files, key) for key in sorted(keys, key=key_order)))

    def _sifted_keys(self, snapshot: Snapshot, files: list[KeptFile]) -> set[Key] | None:
        """Returns the keys whose records may match, or None if those are many."""
        keys = set()
        for found in snapshot.sift(files, self._sieves[0].may_match):
            self._end_if_cancelled()
            keys.update(found)
            if len(keys) > _MOST_SIFTED_KEYS:
                return None
        return keys

    def _hits(
        self, snapshot: Snapshot, records: list[KeptRecord]
    ) -> Iterator[tuple[Key, FoundRecord]]:
        for record in records:
            line = record.line
            if not all(each.may_match(bytes(line.data)) for each in self._sieves):
                continue
            source_id = record.file.source
            schema = snapshot.schemas(source_id).schema_of(line)
            if has_values(line, schema, self._values):
                yield (
                    record.key,
                    FoundRecord(
                        source=self._names.source_name(source_id),
                        file=self._names.file_text(line, source_id),
                        key=key_of(line, schema),
                        text=encode_json(line),
                    ),
                )

    def _warnings(self, snapshot: Snapshot, tables: list[list[KeptFile]], count: int) -> list[str]:
        warnings = []
        for files in tables:
            name = self._names.file_text(files[0].sample_line, files[0].source)
            reason = next((file.reason for file in files if file.reason), None)
            is_found_by_key = count and _possible_keys(files[0].key, self._values) is not None
            if reason:
                warnings.append(f"The kept records of {name} are incomplete: {reason.value}.")
            elif completeness_of(files) != Completeness.WHOLE and not is_found_by_key:
                warnings.append(_lacks_initial_state(name))
        if not tables or not self._query.file:
            for source_id, gap in snapshot.gaps.items():
                source = self._names.source_name(source_id)
                warnings.append(f"The kept records of {source} are incomplete: {gap.value}.")
        return warnings


def _tell_up_to(
    limit: int | None, batches: Iterable[list[FoundRecord]], tell: Callable[[RecordHits], object]
) -> tuple[int, bool]:
    """Returns how many hits it has told of, and whether there are more."""
    count = 0
    size = 0
    for hits in filter(None, batches):
        for index, hit in enumerate(hits):
            if is_answer_full(limit, count, size):
                tell(RecordHits(hits[:index]))
                return count, True
            count += 1
            size += len(hit.text)
        tell(RecordHits(hits))
    return count, False


def _lacks_initial_state(file: str) -> str:
    return f"{file} has had no initial state, so records that never changed are unknown."


def _possible_keys(names: Sequence[str], values: Sequence[WantedValue]) -> set[Key] | None:
    """Returns each key that the values may stand for, or None unless they give a whole key."""
    by_name = {value.name: value for value in values}
    parts = []
    for name in names:
        value = by_name.get(name.casefold())
        if value is None or value.is_moment:
            return None
        parts.append({canonical_key([typed]): typed for typed in value.typed.values()}.values())
    if not parts:
        return None
    keys = map(canonical_key, itertools.product(*parts))
    return {key for key in keys if key is not None}
