"""Finds a kept record by the key that a target knows it by, which a mapping may have converted."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec.structs import replace

from admin_gui.adapter.records.keys import Key, canonical_key, key_values
from admin_gui.adapter.records.snapshot import KeptFile, KeptRecord, Snapshot
from admin_gui.adapter.workers.admission import Admission
from admin_gui.sdk.errors import RecordRejected
from admin_gui.sdk.events import Event


class GivenKeys:
    """The records of kept files that feed one table, by their keys in the target.

    A mask cannot be undone, so converted keys are listed once, in a temporary database.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        files: list[KeptFile],
        admission: Admission,
        still_working: Callable[[], object],
    ) -> None:
        self._snapshot = snapshot
        self._files = files
        self._still_working = still_working
        declared = [file for file in files if file.create]
        file = (declared or files)[-1]
        source = admission.state_of(file.source, snapshot.position)
        create = replace(file.sample_line, op="create", key=file.key)
        description = admission.given(create, source)
        assert isinstance(description, Event)
        #: The file's `create`, as the target is given it.
        self.description = description
        self._schema = source.files.schema_of(create)
        self._key_names = file.key or tuple(self._schema.key)
        self._shape = admission.verdict_on(create, source).shape
        self._is_converted = bool(self._shape and self._shape.converts_any(self._key_names))

    def record(self, given_key: Key) -> KeptRecord | None:
        """Returns the kept record with a key in the target, also if the filter leaves it out."""
        if not self._is_converted:
            return self._snapshot.record(self._files, given_key)
        row = self._index.execute("SELECT kept FROM keys WHERE given = ?", [given_key]).fetchone()
        return self._snapshot.record(self._files, row[0]) if row else None

    def records(self) -> Iterator[tuple[Key, KeptRecord]]:
        """Yields each kept record with its key in the target, in the `key_order` of those."""
        if not self._is_converted:
            yield from ((record.key, record) for record in self._snapshot.records(self._files))
            return
        for given_key, kept_key in self._index.execute("SELECT * FROM keys ORDER BY given"):
            record = self._snapshot.record(self._files, kept_key)
            assert record is not None
            yield given_key, record

    def close(self) -> None:
        """Removes the list of converted keys, if it has been made."""
        if "_index" in vars(self):
            self._index.close()

    @cached_property
    def _index(self) -> sqlite3.Connection:
        index = sqlite3.connect("")
        index.execute("CREATE TABLE keys (given, kept)")
        index.executemany("INSERT INTO keys VALUES (?, ?)", self._converted_keys())
        index.execute("CREATE INDEX keys_by_given ON keys (given)")
        return index

    def _converted_keys(self) -> Iterator[tuple[Key | None, Key]]:
        assert self._shape is not None
        for record in self._snapshot.records(self._files):
            self._still_working()
            values = key_values(record.key, self._key_names, self._schema.fields)
            # A record whose key does not fit its conversion has never reached the target.
            with contextlib.suppress(RecordRejected):
                given = self._shape.given_values(self._schema, values)
                yield canonical_key(list(given.values())), record.key
