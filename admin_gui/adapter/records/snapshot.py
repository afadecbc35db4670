"""The kept records as they were at one position of the journal."""

from __future__ import annotations

import contextlib
import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Raw

from admin_gui.adapter.journal.members import includes_source
from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.records import folding, pages
from admin_gui.adapter.records.breaks import Breaks
from admin_gui.adapter.records.holds import Hold
from admin_gui.adapter.records.keys import Key, key_order
from admin_gui.adapter.records.layouts import Layouts, can_be_read_under
from admin_gui.adapter.records.open_files import are_one_origin
from admin_gui.adapter.records.states import FileState
from admin_gui.adapter.records.store import Corruption, RecordsGone, RecordStore, checked
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.model.records import BreakReason, Completeness
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, origin_of, raw
from admin_gui.sdk.origins import may_be_same


class KeptFile(msgspec.Struct, frozen=True):
    """One file of one source, subscription and origin."""

    id: int
    source: int
    name: str
    subscription: str | None
    origin: str | None
    #: The names of its key's fields.
    key: tuple[str, ...]
    create: Line | None
    completeness: Completeness
    reason: BreakReason | None
    #: The position of its gap, or -1.
    broken_at: int = -1
    #: The number of the `refresh` that last emptied it, or -1.
    cleared_at: int = -1

    @property
    def sample_line(self) -> Line:
        """A line like those of its records, by which a selection can judge it."""
        return Line("populate", None, self.name, self.subscription, origin=self.origin)


class KeptRecord(msgspec.Struct, gc=False):
    """One record, as a `populate` whose data is still JSON."""

    key: Key
    #: The number of the event that last changed it.
    position: int
    file: KeptFile
    line: Line


def completeness_of(files: Sequence[KeptFile]) -> Completeness:
    """Returns how complete a table is that these files feed. Each origin must be whole."""
    completeness = Completeness.WHOLE if files else Completeness.UNBROKEN
    for file in files:
        of_origin = [other for other in files if may_be_same(file.origin, other.origin)]
        # A later `refresh` from another source or subscription makes up for a gap.
        if file.broken_at > max(other.cleared_at for other in of_origin):
            return Completeness.BROKEN
        if not any(other.completeness == Completeness.WHOLE for other in of_origin):
            completeness = Completeness.UNBROKEN
    return completeness


def earliest_position(folder: Path, source_id: int | None = None) -> int:
    """Returns the first position for a `Snapshot` of one source or of all.

    It lies after the journal's oldest event while that is being trimmed, or if room is short.
    """
    with Journal(folder) as journal, contextlib.closing(RecordStore(folder)) as store:
        folding.fold_with(journal, store, 0)
        with store.transaction("DEFERRED"):
            sources = store.state().sources
        horizons = [sources[each].horizon for each in sources if includes_source(source_id, each)]
        horizon = max(horizons, default=0)
        if not journal.value("SELECT 1 FROM blocks WHERE next = ? AND continues", horizon):
            return horizon
        query = "SELECT min(next) FROM blocks WHERE next >= ? AND NOT continues"
        return int(journal.value(query, horizon))


class Snapshot:
    """The records after all events before a position, of one source or of all, for one thread.

    Without a position it takes the journal's end. `check` may raise to end a long wait for folding.
    Whatever cannot be given as it was at the position raises `RecordsGone`.
    """

    def __init__(
        self,
        folder: Path,
        position: int | None = None,
        source_id: int | None = None,
        check: Callable[[], object] = lambda: None,
    ) -> None:
        self._source_id = source_id
        self._check = check
        self.files: list[KeptFile] = []
        #: By id, the sources with a gap in which whole files may have been.
        self.gaps: dict[int, BreakReason] = {}
        with contextlib.ExitStack() as opened:
            self._journal = Journal(folder)
            opened.callback(self._journal.sql.close)
            self._store = opened.enter_context(contextlib.closing(RecordStore(folder)))
            with self._journal.errors():
                self.position = self._journal.head if position is None else position
            self._hold = opened.enter_context(Hold(folder, self.position, source_id))
            if position is None:
                self.position = self._journal.head  # the earlier end was not held at once
            self._read_files()
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the reading, and lets the journal trim."""
        self._opened.close()

    def move_to(self, position: int) -> None:
        """Goes on to a later position, and renews `files`."""
        if position != self.position:
            self.position = position
            self._hold.move_to(position)
            self._read_files()

    def _reads(self, source_id: int) -> bool:
        return includes_source(self._source_id, source_id)

    def _read_files(self) -> None:
        folding.fold_with(self._journal, self._store, self.position, self._check)
        with self._store.transaction("DEFERRED"):
            state = self._store.state()
            self._states = {
                file.id: file
                for file in self._store.files()
                if file.stands_at(self.position) and self._reads(file.source)
            }
        for source_id, source in state.sources.items():
            is_kept = source.horizon <= self.position <= source.folded
            is_read = self._reads(source_id) and not source.rules.is_removed
            if is_read and not is_kept:
                raise _gone("that position")
        self._same_origins = SameOrigins(state.same_origins)
        self._creates: dict[int, list[Line]] = {}
        self._schemas: dict[int, FileSchemas] = {}
        self._read_under: dict[tuple[int, int], Raw] = {}
        with self._journal.errors():
            breaks = Breaks(self._journal, state, self.position)
            existing = [file for file in self._states.values() if file.exists_at(self.position)]
            self.files = [self._described(file, breaks) for file in existing]
        gaps = breaks.of_whole_sources()
        self.gaps = {each: gaps[each] for each in gaps if self._reads(each)}

    def _creates_of(self, source_id: int) -> list[Line]:
        if source_id not in self._creates:
            texts = self._journal.creates(self._journal.source_with_id(source_id), self.position)
            creates = [decode_line(text) for text in texts]
            self._creates[source_id] = [msgspec.structs.replace(each, tx=None) for each in creates]
        return self._creates[source_id]

    def _described(self, file: FileState, breaks: Breaks) -> KeptFile:
        create = None
        for candidate in self._creates_of(file.source):
            if candidate.file == file.name and may_be_same(origin_of(candidate), file.origin):
                create = candidate
        key = file.key or (create.key if create else ())
        if not key:
            line = Line("populate", file=file.name, origin=file.origin)
            key = tuple(self.schemas(file.source).schema_of(line).key)
        gap = breaks.of(file)
        broken_at = -1
        if gap:
            broken_at = gap.position if file.is_kept else BEYOND_END
        return KeptFile(
            id=file.id,
            source=file.source,
            name=file.name,
            subscription=file.subscription,
            origin=file.origin,
            key=key,
            create=create,
            completeness=breaks.completeness(file),
            reason=gap.reason if gap else None,
            broken_at=broken_at,
            cleared_at=-1 if file.cleared_at is None else file.cleared_at,
        )

    def schemas(self, source_id: int) -> FileSchemas:
        """Returns a source's schemas at the position, which turn its records into events."""
        if source_id not in self._schemas:
            source = self._journal.source_with_id(source_id)
            schemas = FileSchemas(source.name, source.key)
            for create in self._creates_of(source_id):
                schemas.declare(create)
            self._schemas[source_id] = schemas
        return self._schemas[source_id]

    # Reading records. Where several files feed one table, the latest change of each key counts.

    def records(self, files: Sequence[KeptFile], after: Key | None = None) -> Iterator[KeptRecord]:
        """Yields the records in `key_order`, from the first or after a key."""
        cleared_at = {file.id: self._cleared_at(file, files) for file in files}
        for file, row in self._latest_rows(files, after):
            if row.line and row.position >= cleared_at[file.id]:
                yield self._record(file, row)

    def record(self, files: Sequence[KeptFile], key: Key) -> KeptRecord | None:
        """Returns the record of a key, if it has one."""
        found = []
        with self._store.transaction("DEFERRED"):
            for file in files:
                row = pages.read_row(self._store, self._present_state(file), self.position, key)
                if row:
                    checked(row.line, row.checksum)
                    found.append((file, row))
        if not found:
            return None
        file, row = max(found, key=lambda each: each[1].position)
        if row.line and row.position >= self._cleared_at(file, files):
            return self._record(file, row)
        return None

    def sift(
        self, files: Sequence[KeptFile], may_match: Callable[[bytes], bool]
    ) -> Iterator[list[Key]]:
        """Yields, bit by bit, at least the keys whose records pass a test of their JSON.

        The test also gets many lines at once, which is much faster than reading each.
        """
        file_ids = {file.id for file in files}
        for keys in pages.sift(self._store, self.position, may_match):
            yield [key for file_id, key in keys if file_id in file_ids]

    def count(self, files: Sequence[KeptFile]) -> int:
        """Counts the records."""
        cleared_at = {file.id: self._cleared_at(file, files) for file in files}
        if len(files) == 1 and cleared_at[files[0].id] <= self._states[files[0].id].since:
            with self._store.transaction("DEFERRED"):
                return pages.count(self._store, self._present_state(files[0]), self.position)
        latest = self._latest_rows(files, None)
        return sum(1 for file, row in latest if row.line and row.position >= cleared_at[file.id])

    def _cleared_at(self, file: KeptFile, files: Sequence[KeptFile]) -> int:
        """Returns when another file of the same origin last emptied the table that they share."""
        feeding = {each.id for each in files}
        cleared_at = 0
        for other in self._states.values():
            # A dropped file is not listed, so nobody can have named it among those that feed.
            is_namesake = other.name == file.name and other.subscription == file.subscription
            is_dropped_namesake = is_namesake and not other.exists_at(self.position)
            if other.id not in feeding and not is_dropped_namesake:
                continue
            if are_one_origin(self._same_origins, other.origin, file.origin):
                cleared_at = max(cleared_at, other.cleared_at or 0)
        return cleared_at

    def _latest_rows(
        self, files: Sequence[KeptFile], after: Key | None
    ) -> Iterator[tuple[KeptFile, pages.Row]]:
        streams = [zip(itertools.repeat(file), self._rows(file, after)) for file in files]
        if len(streams) == 1:
            return streams[0]
        merged = heapq.merge(*streams, key=lambda each: (key_order(each[1].key), -each[1].position))
        by_key = itertools.groupby(merged, key=lambda each: each[1].key)
        return (next(versions) for _, versions in by_key)

    def _rows(self, file: KeptFile, after: Key | None) -> Iterator[pages.Row]:
        is_whole_reading = after is None
        position = self.position
        records = 0
        while True:
            with self._store.transaction("DEFERRED"):
                state = self._present_state(file)
                page = pages.read_page(self._store, state, position, after)
                records += sum(1 for row in page.rows if checked(row.line, row.checksum))
                is_at_end = page.last_key is None and is_whole_reading
                if is_at_end and records != pages.count(self._store, state, position):
                    raise Corruption(f"records of {file.name} are missing")
            yield from page.rows
            if page.last_key is None:
                return
            after = page.last_key

    def _present_state(self, file: KeptFile) -> FileState:
        """Returns a file's state in the open transaction, if it still tells of the position."""
        state = self._store.file(file.id)
        earlier = self._states.get(file.id)
        if state is None or earlier is None or state.revision != earlier.revision:
            raise _gone(file.name)
        if self._store.state().sources[file.source].horizon > self.position:
            raise _gone(file.name)
        return state

    def _record(self, file: KeptFile, row: pages.Row) -> KeptRecord:
        line = decode_line(row.line)
        line.key = file.key
        fields = self._read_under.get((file.id, row.layout))
        if fields is None:
            fields = self._fields_to_read_under(file, line, row.layout)
        line.read_under = fields
        return KeptRecord(row.key, row.position, file, line)

    def _fields_to_read_under(self, file: KeptFile, line: Line, layout: int) -> Raw:
        """Returns the fields of a layout, or nothing if the file's present ones do as well."""
        with self._store.transaction("DEFERRED"):
            stored = Layouts(self._store).fields_of(layout)
        present = self.schemas(file.source).schema_of(line).fields
        fields = raw(None if can_be_read_under(stored, present) else stored)
        self._read_under[file.id, layout] = fields
        return fields


def _gone(what: str) -> RecordsGone:
    return RecordsGone(
        f"The kept records of {what} can no longer be read as they were: their room has run out, "
        "or their settings have changed. Try again."
    )
