"""Applies the events of one file to its records, with the result that the Database target has.

Keys may shift or swap. A record that moves to a key which another still holds *displaces* that one,
which waits for its own move. docs/database.md has the rules, under "Changes of key".
"""

from __future__ import annotations

from typing import Any, NamedTuple

from admin_gui.adapter.records import paired_inserts
from admin_gui.adapter.records.file_rows import FileRows
from admin_gui.adapter.records.keys import Key, KeyReader
from admin_gui.adapter.records.layouts import Layouts
from admin_gui.adapter.records.record_values import (
    completed_version,
    stored_line,
    values_of,
    with_undeclared_values,
)
from admin_gui.adapter.records.repeats import Repeats
from admin_gui.adapter.records.states import Break, LastDelete, Version
from admin_gui.adapter.records.store import RecordStore
from admin_gui.model.records import BreakReason
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.key_change_rules import surely_differ
from admin_gui.sdk.schema import decode_exactly


class _Arrival(NamedTuple):
    """What a record met at the key to which the open transaction has moved it."""

    was_taken: bool
    #: None also if the move had been made before, so that the record there was the moved one.
    displaced: Version | None


_AT_FREE_KEY = _Arrival(False, None)


class FileChanges:
    """Takes the records' events of one file, in their order."""

    def __init__(self, store: RecordStore, layouts: Layouts, rows: FileRows) -> None:
        self._store = store
        self._layouts = layouts
        self.rows = rows
        self.file = rows.file
        self._arrivals: dict[Key, _Arrival] = {}
        self._repeats: Repeats | None = None

    def end_transaction(self) -> None:
        """Forgets what only the transaction's own events could ask for."""
        self._arrivals = {}
        self._repeats = None

    def apply(self, line: Line, position: int, layout: int, read_key: KeyReader) -> None:
        """Applies a populate, an insert, an update or a delete."""
        file = self.file
        if not file.is_kept:
            return
        operation = line.op
        key = read_key(line.data) if line.data else None
        old_key = read_key(line.before) if line.before else None
        if key is None and operation == "delete":
            key = old_key
        if key is None:
            file.fault = Break(position + 1, BreakReason.NO_KEY)
            return
        file.changed_at = position
        if operation == "delete":
            self._delete(line, position, key)
            return
        if file.overwriting_inserts or file.free_inserts:
            paired_inserts.forget(file, key)
        if operation == "populate":
            file.last_populate = position
            if file.first_populate is None:
                file.first_populate = position
        if operation == "update" and old_key is not None and old_key != key:
            self._move(line, position, layout, old_key, key)
        elif operation == "insert" and (line.unchanged or file.last_delete):
            self._insert_after_delete(line, position, layout, key)
        elif line.unchanged:
            earlier = self._with_newest_values(line, key, self.rows.record(key))
            self.rows.put(key, completed_version(line, position, layout, earlier, self._layouts))
        else:
            self.rows.put(key, Version(position, layout, stored_line(line)))
        file.last_delete = None

    def _with_newest_values(self, line: Line, key: Key, own: Version | None) -> Version | None:
        """Returns the version that has what a line leaves unchanged, from whichever source."""
        if not (line.unchanged and self.rows.of_same_origin):
            return own
        newer = self.rows.newer_from_other_source(key)
        if newer is None:
            return own
        return with_undeclared_values(newer, own, line.unchanged, self._layouts)

    # Changes of key in one event

    def _move(self, line: Line, position: int, layout: int, old_key: Key, key: Key) -> None:
        arrival = self._arrivals.pop(old_key, None)
        holder = self.rows.record(old_key)
        if arrival and _is_of_displaced(arrival, holder, decode_exactly(line.before)):
            moved = arrival.displaced
        else:
            moved = self._with_newest_values(line, old_key, holder)
            self._vacate(old_key, position, arrival)
        occupant = self.rows.record(key)
        if line.tx is not None and occupant:
            self._arrivals[key] = _Arrival(True, occupant if moved else None)
        elif line.tx is not None:
            self._arrivals[key] = _AT_FREE_KEY
        self.rows.put(key, self._carried(line, position, layout, moved, occupant))

    def _vacate(self, key: Key, position: int, arrival: _Arrival | None) -> None:
        """Takes a key's record away. One that it had displaced gets the key back."""
        if arrival and arrival.displaced:
            self.rows.put(key, Version(position, arrival.displaced.layout, arrival.displaced.line))
        else:
            self.rows.delete(key, position)

    def _carried(
        self,
        line: Line,
        position: int,
        layout: int,
        moved: Version | None,
        occupant: Version | None,
    ) -> Version:
        """Returns a record under its new key, with the values that it has left unchanged."""
        if not line.unchanged:
            return Version(position, layout, stored_line(line))
        if self._repeats is None or line.tx is None:
            self._repeats = Repeats(self._store, self.file.id)
        repeats = self._repeats
        if line.tx is None:
            self._repeats = None
        first = repeats.first_result(line, moved, occupant)
        earlier = first or moved or occupant
        result = completed_version(line, position, layout, earlier, self._layouts)
        if first is None:
            repeats.keep(result)
        return result

    # Deletes, and changes of key as a delete and an insert

    def _delete(self, line: Line, position: int, key: Key) -> None:
        told = bytes(line.before or line.data)
        arrival = self._arrivals.pop(key, None)
        record = self.rows.record(key)
        meaning = paired_inserts.judge(self.file, line, key, record)
        if not meaning.is_sure:
            self.file.fault = Break(position + 1, BreakReason.UNCLEAR_DELETE)
        if meaning.is_of_earlier:
            record = meaning.earlier
        elif (
            arrival
            and arrival.was_taken
            and _is_of_displaced(arrival, record, decode_exactly(told))
        ):
            record = arrival.displaced
        else:
            self._vacate(key, position, arrival)
        self.file.last_delete = LastDelete(key, line.tx, line.time, told, record)

    def _insert_after_delete(self, line: Line, position: int, layout: int, key: Key) -> None:
        delete = self.file.last_delete
        if delete and (delete.time != line.time or delete.tx != line.tx):
            delete = None
        if delete is None and not line.unchanged:
            self.rows.put(key, Version(position, layout, stored_line(line)))
            return
        occupant = self.rows.record(key)
        moved = delete.record if delete else None
        version = self._carried(line, position, layout, moved, occupant)
        self.rows.put(key, version)
        if delete and delete.key != key and line.tx is None and line.time:
            paired_inserts.note(self.file, delete, line, key, version, occupant)


def _is_of_displaced(arrival: _Arrival, holder: Version | None, told: dict[str, Any]) -> bool:
    """Tells whether a change means the displaced record of a key, and not its present holder.

    It does, unless the values that it tells show otherwise.
    """
    if surely_differ(told, values_of(holder)):
        return True
    return arrival.was_taken and not surely_differ(told, values_of(arrival.displaced))
