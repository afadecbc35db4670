"""Tells a change of key that comes again from a new one.

Such a change takes its unchanged values from the old key's record. When a queue delivers it again,
that record is gone or is another's, so each change leaves a copy of its result.
"""

from __future__ import annotations

import hashlib

from admin_gui.adapter.records.record_values import values_of
from admin_gui.adapter.records.states import Version
from admin_gui.adapter.records.store import RecordStore
from admin_gui.sdk.event_format import Line, encode_json
from admin_gui.sdk.key_change_rules import COPY_KEPT_DAYS, today


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def erase_old_copies(store: RecordStore) -> None:
    """Erases the copies that are older than `COPY_KEPT_DAYS`."""
    store.execute("DELETE FROM carried WHERE day < ?", today() - COPY_KEPT_DAYS)


class Repeats:
    """Follows the changes of key with unchanged fields, in one transaction of one file."""

    def __init__(self, store: RecordStore, file_id: int) -> None:
        self._store = store
        self._file_id = file_id
        self._count = 0
        #: Digests of the latest change's place in its transaction, and of all changes up to it.
        self._place = b""
        self._content = b""
        self._is_repeating = False

    def first_result(
        self, line: Line, moved: Version | None, occupant: Version | None
    ) -> Version | None:
        """Takes the next change. If it is a repeat, returns the record as it first left it.

        `moved` is the record that it would take, and `occupant` the one that has its new key.
        """
        self._count += 1
        self._place = _digest(encode_json([self._count, line.tx]))
        self._content = _digest(self._content + encode_json(line))
        query = "SELECT 0, layout, line FROM carried WHERE file = ? AND place = ? AND content = ?"
        rows = self._store.execute(query, self._file_id, self._place, self._content)
        if not rows:
            return None
        first = Version(*rows[0])
        could_be_new = moved is not None and (occupant is None or line.tx is not None)
        if (
            could_be_new
            and not _has_carried_values(occupant, first, line)
            and not self._is_known(line)
        ):
            return None
        self._is_repeating = True
        return first

    def _is_known(self, line: Line) -> bool:
        """Tells whether a change with an earlier one's content is that one, and not only alike."""
        if line.time is not None or self._is_repeating:
            return True
        if line.tx is None:
            return False
        query = "SELECT 1 FROM carried WHERE file = ? AND place = ? AND content != ? LIMIT 1"
        is_id_reused = self._store.value(query, self._file_id, self._place, self._content)
        return not is_id_reused

    def keep(self, result: Version) -> None:
        """Keeps a copy of what the latest change has left."""
        query = "INSERT OR REPLACE INTO carried VALUES (?, ?, ?, ?, ?, ?)"
        change = (self._file_id, self._place, self._content)
        self._store.execute(query, *change, today(), result.layout, result.line)


def _has_carried_values(record: Version | None, first: Version, line: Line) -> bool:
    """Tells whether a record has the values that a change carried when it first came."""
    values = values_of(record)
    first_values = values_of(first)
    has_same_values = all(values.get(name) == first_values.get(name) for name in line.unchanged)
    return record is not None and has_same_values
