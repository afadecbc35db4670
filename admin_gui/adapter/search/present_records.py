"""Finds records as they are at present, among the kept ones."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.keys import Key, canonical_key
from admin_gui.adapter.records.snapshot import KeptFile, KeptRecord, Snapshot, completeness_of
from admin_gui.adapter.records.store import RecordsGone
from admin_gui.adapter.search import sieve
from admin_gui.adapter.search.backlog import Backlog, KeyFate, ToldRecord
from admin_gui.adapter.search.events import MAX_ANSWER_BYTES
from admin_gui.adapter.search.matching import WantedValue, are_key, has_values
from admin_gui.adapter.search.names import SearchNames, key_of
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.environment.folder import Environment
from admin_gui.model.records import Completeness
from admin_gui.model.search import FoundRecord, Query, RecordHits, RecordsEnd
from admin_gui.sdk.event_format import encode_json

#: The hits among so many records are told together.
_RECORDS_AT_ONCE = 1_000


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
        backlog = Backlog(self._journal, self._names)
        told = backlog.look_up(self._query.file, self._values, check)
        if isinstance(told, ToldRecord):
            tell(RecordHits([told.record]))
            return RecordsEnd(events_before=told.number + 1)
        if told == KeyFate.UNTOUCHED:
            with (
                contextlib.suppress(RecordsGone),
                Snapshot(self._folder, backlog.position, check=check) as snapshot,
            ):
                tables = self._tables(snapshot.files)
                if tables and all(are_key(self._values, files[0].key) for files in tables):
                    end = self._search(snapshot, tell, limit)
                    return replace(end, events_before=backlog.position)
        with Snapshot(self._folder, check=check) as snapshot:
            return self._search(snapshot, tell, limit)

    def _end_if_cancelled(self) -> None:
        if self._cancel.is_set():
            raise _Cancelled

    def _search(
        self, snapshot: Snapshot, tell: Callable[[RecordHits], object], limit: int | None
    ) -> RecordsEnd:
        tables = self._tables(snapshot.files)
        records = itertools.chain.from_iterable(self._read(snapshot, files) for files in tables)
        count = 0
        size = 0
        while batch := list(itertools.islice(records, _RECORDS_AT_ONCE)):
            self._end_if_cancelled()
            hits: list[FoundRecord] = []
            for hit in self._hits(snapshot, batch):
                if limit is not None and (count >= limit or size >= MAX_ANSWER_BYTES):
                    tell(RecordHits(hits))
                    return RecordsEnd(self._warnings(snapshot, tables, count), has_more=True)
                hits.append(hit)
                count += 1
                size += len(hit.text)
            if hits:
                tell(RecordHits(hits))
        return RecordsEnd(self._warnings(snapshot, tables, count))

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
        if keys is None:
            return snapshot.records(files)
        return filter(None, (snapshot.record(files, key) for key in keys))

    def _hits(self, snapshot: Snapshot, records: list[KeptRecord]) -> Iterator[FoundRecord]:
        for record in records:
            line = record.line
            if not all(each.may_match(bytes(line.data)) for each in self._sieves):
                continue
            source_id = record.file.source
            schema = snapshot.schemas(source_id).schema_of(line)
            if has_values(line, schema, self._values):
                yield FoundRecord(
                    source=self._names.source_name(source_id),
                    file=self._names.file_text(line, source_id),
                    key=key_of(line, schema),
                    text=encode_json(line),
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
                warnings.append(
                    f"{name} has had no initial state, so records that never changed are unknown."
                )
        if not tables or not self._query.file:
            for source_id, gap in snapshot.gaps.items():
                source = self._names.source_name(source_id)
                warnings.append(f"The kept records of {source} are incomplete: {gap.value}.")
        return warnings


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
