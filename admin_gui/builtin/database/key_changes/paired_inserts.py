"""Keeps every record when keys shift, and the source sends each change as a delete and an insert.

A database that checks a key only at the end of a statement allows `SET id = id + 1`. Debezium then
sends: delete 1, insert 2, delete 2, insert 3. The insert of 2 *overwrites* a record that is still
there, and the delete of 2 means that record, not the new one. No transaction holds these events
together, so a batch may end anywhere. The claim therefore notes each overwritten key.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from admin_gui.builtin.database.changes import event_lines
from admin_gui.builtin.database.changes.change_builder import digest, is_same_moment
from admin_gui.builtin.database.changes.change_types import Delete, FileId, Key, SourceFile
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.stored_records import StoredRecord, StoredRecords
from admin_gui.builtin.database.tables.claims import Claim, OverwrittenKey
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.number_spelling import with_numbers_as_text
from admin_gui.sdk import encode_json

#: A statement's changes are taken to lie within so many seconds of the source's time.
_LONGEST_STATEMENT = 60 * 60


class PairedInserts:
    """Notes the keys that paired inserts overwrite, and tells which record a delete means."""

    def __init__(self, ownership: TableOwnership) -> None:
        self._ownership = ownership
        #: The overwritten records, whose unchanged fields their own inserts may ask for.
        self._records: dict[tuple[FileId, str], StoredRecord] = {}

    def is_overwritten(self, file: SourceFile, key: Key) -> bool:
        """Tells whether a record has lost its row to another, and its delete is yet to come."""
        overwritten = self._ownership.claim(file.id).overwritten
        return bool(overwritten) and _key_text(key) in overwritten

    def overwritten_record(self, file: SourceFile, key: Key) -> StoredRecord | None:
        """Returns the record that a key had, unless the target was started since."""
        return self._records.get((file.id, _key_text(key)))

    @contextlib.contextmanager
    def watching(self, planner: WritePlanner, collapsed: CollapsedChanges) -> Iterator[None]:
        """Notes which records the paired inserts overwrite, while the changes are written."""
        records = StoredRecords(planner)
        occupants = {}
        if collapsed.pairings:
            paired_keys = [key for key in collapsed.lines if key in collapsed.pairings]
            occupants = records.read_all(paired_keys)
        yield
        if planner.claim.overwritten:
            for key in collapsed.lines:
                self._forget(planner.claim, key)
        for key, occupant in occupants.items():
            was_other = records.read(key) != occupant
            may_be_other = was_other or _changes_only_key(planner.claim, collapsed, key)
            overwritten = OverwrittenKey(collapsed.pairings[key].time, may_be_other)
            self._note(planner.claim, key, overwritten)
            self._records[collapsed.file.id, _key_text(key)] = occupant

    def note_delete(self, claim: Claim, delete: Delete) -> None:
        """Keeps what the next insert must know of a delete, should the target stop before it."""
        if delete.is_remembered and delete.time is not None:
            record = event_lines.deleted_record_in(delete.line)
            claim.last_delete = _digest_without_key(delete.file, record, delete.time)
            self._ownership.claims.save_later(claim)

    def take_delete(self, planner: WritePlanner, delete: Delete) -> bool:
        """Tells whether a delete means an overwritten record, so that the key's row must stay.

        An insert that merely came twice overwrites a row too. So two of three signs must agree.
        """
        overwritten = self._forget(planner.claim, delete.key)
        if overwritten is None or delete.time is None:
            return False
        if abs(delete.time - overwritten.time) > _LONGEST_STATEMENT:
            return False
        records = StoredRecords(planner)
        stored = records.read(delete.key)
        if stored is None:
            return False
        deleted = event_lines.sure_values(event_lines.deleted_record_in(delete.line))
        signs = [
            overwritten.may_be_other_record,
            is_same_moment(overwritten.time, delete.time),
            records.differs(stored, deleted),
        ]
        return sum(signs) >= 2

    def end_batch(self) -> None:
        """Lets go of the records whose delete has come."""
        self._records = {
            (file, key_text): record
            for (file, key_text), record in self._records.items()
            if key_text in self._ownership.claim(file).overwritten
        }

    def _note(self, claim: Claim, key: Key, overwritten: OverwrittenKey) -> None:
        while claim.overwritten:
            oldest = next(iter(claim.overwritten))
            if overwritten.time - claim.overwritten[oldest].time <= _LONGEST_STATEMENT:
                break
            del claim.overwritten[oldest]
        claim.overwritten[_key_text(key)] = overwritten
        self._ownership.claims.save_later(claim)

    def _forget(self, claim: Claim, key: Key) -> OverwrittenKey | None:
        overwritten = claim.overwritten.pop(_key_text(key), None)
        if overwritten:
            self._ownership.claims.save_later(claim)
        return overwritten


def _changes_only_key(claim: Claim, collapsed: CollapsedChanges, key: Key) -> bool:
    """Tells whether an insert has the deleted record's values, as in a shift of equal rows."""
    pairing = collapsed.pairings[key]
    deleted = claim.last_delete
    if pairing.delete_line:
        record = event_lines.deleted_record_in(pairing.delete_line)
        deleted = _digest_without_key(collapsed.file, record, pairing.time)
    line = collapsed.lines[key]
    if line is None:
        return False
    inserted = event_lines.record_in(line)
    return deleted == _digest_without_key(collapsed.file, inserted, pairing.time)


def _digest_without_key(file: SourceFile, record: event_lines.Record, time: float) -> str:
    values = {name: record[name] for name in sorted(record) if name not in file.key}
    return digest(encode_json([time, values]))


def _key_text(key: Key) -> str:
    """Returns one text for all spellings of a key."""
    values = key if isinstance(key, tuple) else (key,)
    return encode_json(with_numbers_as_text(list(values), 0)).decode()
