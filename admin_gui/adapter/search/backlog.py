"""Looks for one key among the events that have not been folded into the kept records yet.

Folding them takes over ten times as long as searching them, and a busy adapter may leave the whole
journal unfolded. Mostly the key's latest event tells its record, or it has none.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.store import RecordStore
from admin_gui.adapter.search import scanning, sieve
from admin_gui.adapter.search.matching import WantedValue, are_key, has_values
from admin_gui.adapter.search.names import SearchNames, key_of
from admin_gui.adapter.search.scanning import Candidate
from admin_gui.adapter.search.schema_history import SchemaHistory
from admin_gui.model.search import FoundRecord
from admin_gui.sdk.event_format import encode_json, raw
from admin_gui.sdk.origins import names_file

#: A smaller backlog is folded in well under a second.
LARGE_BYTES = 16 * 2**20


class KeyFate(Enum):
    """What the backlog says about a key, where it does not tell its record."""

    #: The record is as it was folded.
    UNTOUCHED = auto()
    #: Only folding can tell, as after a change of key or a `refresh`.
    UNCLEAR = auto()


class ToldRecord(NamedTuple):
    """A present record, and the number of the event that tells it."""

    record: FoundRecord
    number: int


class Backlog:
    """The events from `position`, which is how far the records are folded, to the journal's end."""

    def __init__(self, journal: Journal, names: SearchNames) -> None:
        self._journal = journal
        self._names = names
        self._schemas = SchemaHistory(journal)
        with (
            contextlib.closing(RecordStore(journal.folder)) as store,
            store.transaction("DEFERRED"),
        ):
            self.position = store.state().position

    def look_up(
        self, file: str, key: Sequence[WantedValue], check: Callable[[], object]
    ) -> ToldRecord | KeyFate:
        """Returns a key's present record, if its latest event tells that. `check` may raise."""
        if not key or not self._names.is_one_table(file) or not self._is_large_and_unbroken():
            return KeyFate.UNCLEAR
        key_sieve = sieve.for_value(key[0]).also_passing_commands()
        for piece in scanning.pieces(self._journal, newest_first=True, start=self.position):
            check()
            for candidate in piece.candidates(key_sieve, newest_first=True):
                if self._concerns(candidate, file, key):
                    return self._told_by(candidate, file, key)
        if self._has_create_from(self.position, file):
            return KeyFate.UNCLEAR
        return KeyFate.UNTOUCHED

    def _is_large_and_unbroken(self) -> bool:
        journal = self._journal
        size = journal.value("SELECT total(size) FROM blocks WHERE next > ?", self.position)
        has_gaps = self.position < journal.oldest or journal.value("SELECT 1 FROM breaks LIMIT 1")
        return size >= LARGE_BYTES and not has_gaps

    def _concerns(self, candidate: Candidate, file: str, key: Sequence[WantedValue]) -> bool:
        line = candidate.line
        is_of_file = self._names.is_of_file(file, line, candidate.source_id)
        if line.op == "command":
            is_emptying = (line.command or "").lower() in ("refresh", "drop")
            return is_emptying and (is_of_file or not line.file)
        return is_of_file and has_values(line, self._schemas.schema_of(candidate), key)

    def _told_by(
        self, latest: Candidate, file: str, key: Sequence[WantedValue]
    ) -> ToldRecord | KeyFate:
        line = latest.line
        if line.op not in ("populate", "insert", "update") or line.unchanged:
            return KeyFate.UNCLEAR
        record = replace(line, op="populate", tx=None, before=raw(None))
        schema = self._schemas.schema_of(latest)
        if not are_key(key, line.key or schema.key) or not has_values(record, schema, key):
            return KeyFate.UNCLEAR
        if self._has_create_from(latest.number, file):
            return KeyFate.UNCLEAR
        found = FoundRecord(
            source=self._names.source_name(latest.source_id),
            file=self._names.file_text(line, latest.source_id),
            key=key_of(record, schema),
            text=encode_json(record),
        )
        return ToldRecord(found, latest.number)

    def _has_create_from(self, position: int, file: str) -> bool:
        """Tells whether the file is described anew, perhaps with another key."""
        rows = self._journal.execute("SELECT file FROM creates WHERE number >= ?", position)
        return any(names_file(file, described.partition("\t")[0], None) for (described,) in rows)
