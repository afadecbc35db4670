"""Keeps every record when keys shift, and the source sends each change as a delete and an insert.

A database that checks a key only at the end of a statement allows `SET id = id + 1`. Debezium then
sends: delete 1, insert 2, delete 2, insert 3. The insert of 2 *overwrites* a record that is still
there, and the delete of 2 means that record, not the new one. No transaction holds these events
together, so a batch may end anywhere. The claim therefore notes each overwritten key.

If the target never held that record, the insert finds its key free. The claim notes that too, while
the statement lasts.
"""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Container, Iterator

from admin_gui.builtin.database.changes import event_lines
from admin_gui.builtin.database.changes.change_builder import digest, is_same_moment
from admin_gui.builtin.database.changes.change_types import Delete, FileId, Key, SourceFile
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.stored_records import StoredRecord, StoredRecords
from admin_gui.builtin.database.tables.claims import Claim, FreeInsert, OverwrittenKey
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.number_spelling import with_numbers_as_text
from admin_gui.sdk import AbstractTarget, encode_json
from admin_gui.sdk.event_format import decode_line

#: A statement's changes are taken to lie within so many seconds of the source's time.
_LONGEST_STATEMENT = 60 * 60
#: So many of a file's latest inserts under free keys are noted.
_MOST_FREE_INSERTS = 10_000
_POPULATE = b'{"op":"populate"'


class DeleteVerdict(enum.Enum):
    """Says which record a delete means."""

    #: The one that has the key now.
    PRESENT_RECORD = enum.auto()
    #: One that had the key before, so that the key's row must stay.
    FORMER_RECORD = enum.auto()
    UNCLEAR = enum.auto()


class PairedInserts:
    """Notes the keys that paired inserts overwrite, and tells which record a delete means."""

    def __init__(self, ownership: TableOwnership, target: AbstractTarget) -> None:
        self._ownership = ownership
        self._target = target
        #: The overwritten records, whose unchanged fields their own inserts may ask for.
        self._records: dict[tuple[FileId, str], StoredRecord] = {}

    def is_overwritten(self, file: SourceFile, key: Key) -> bool:
        """Tells whether a record may have lost its key to another, with its delete to come."""
        claim = self._ownership.claim(file.id)
        if not claim.overwritten and not claim.free_inserts:
            return False
        key_text = _key_text(key)
        return key_text in claim.overwritten or key_text in claim.free_inserts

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
        self._note_initial_state(planner.claim, collapsed)
        self._forget_free_inserts(planner.claim, collapsed)
        self._note_free_inserts(planner.claim, collapsed, occupants)
        for key, occupant in occupants.items():
            was_other = records.read(key) != occupant
            may_be_other = was_other or _changes_only_key(planner.claim, collapsed, key)
            overwritten = OverwrittenKey(collapsed.pairings[key].time, may_be_other)
            self._note(planner.claim, key, overwritten)
            self._records[collapsed.file.id, _key_text(key)] = occupant

    def _note_initial_state(self, claim: Claim, collapsed: CollapsedChanges) -> None:
        # A load has only the records that the adapter has seen.
        if claim.has_initial_state or self._target.load:
            return
        first_line = next(iter(collapsed.lines.values()), None)
        if first_line and first_line.startswith(_POPULATE):
            claim.has_initial_state = True
            self._ownership.claims.save_later(claim)

    def _forget_free_inserts(self, claim: Claim, collapsed: CollapsedChanges) -> None:
        """Forgets those whose statement is over, and those whose key is written again."""
        inserts = claim.free_inserts
        if not inserts:
            return
        count = len(inserts)
        last_line = next(filter(None, reversed(collapsed.lines.values())), None)
        time = decode_line(last_line).time if last_line else None
        if time:
            _drop_earlier_statements(inserts, time.timestamp())
        elif last_line:
            inserts.clear()
        if inserts:
            for key in collapsed.lines:
                inserts.pop(_key_text(key), None)
        if len(inserts) != count:
            self._ownership.claims.save_later(claim)

    def _note_free_inserts(
        self, claim: Claim, collapsed: CollapsedChanges, occupants: Container[Key]
    ) -> None:
        for key, pairing in collapsed.pairings.items():
            if key in occupants or not collapsed.lines.get(key):
                continue
            # The first insert after a start counts as paired, whatever came before it.
            if pairing.delete_line or pairing.time == claim.last_delete_time:
                changes_only_key = _changes_only_key(claim, collapsed, key)
                claim.free_inserts[_key_text(key)] = FreeInsert(pairing.time, changes_only_key)
                _drop_earlier_statements(claim.free_inserts, pairing.time)
                self._ownership.claims.save_later(claim)

    def note_delete(self, claim: Claim, delete: Delete) -> None:
        """Keeps what the next insert must know of a delete, should the target stop before it."""
        if delete.is_remembered and delete.time is not None:
            record = event_lines.deleted_record_in(delete.line)
            claim.last_delete = _digest_without_key(delete.file, record, delete.time)
            claim.last_delete_time = delete.time
            self._ownership.claims.save_later(claim)

    def take_delete(self, planner: WritePlanner, delete: Delete) -> DeleteVerdict:
        """Tells whether a delete means its key's row, or a record that had the key before."""
        overwritten = self._forget(planner.claim, delete.key)
        free_insert = planner.claim.free_inserts.get(_key_text(delete.key))
        if delete.time is None or not (overwritten or free_insert):
            return DeleteVerdict.PRESENT_RECORD
        records = StoredRecords(planner)
        stored = records.read(delete.key)
        if stored is None:
            return DeleteVerdict.PRESENT_RECORD
        likeness = _likeness(records, stored, delete)
        if overwritten and abs(delete.time - overwritten.time) <= _LONGEST_STATEMENT:
            return _after_overwriting(overwritten, delete.time, likeness)
        if free_insert and is_same_moment(free_insert.time, delete.time):
            return _after_free_insert(planner.claim, free_insert, likeness)
        return DeleteVerdict.PRESENT_RECORD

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


def _drop_earlier_statements(inserts: dict[str, FreeInsert], time: float) -> None:
    while inserts:
        key_text, oldest = next(iter(inserts.items()))
        if len(inserts) <= _MOST_FREE_INSERTS and is_same_moment(oldest.time, time):
            return
        del inserts[key_text]


class _Likeness(enum.Enum):
    """How the values in a delete compare with the row that has its key."""

    SAME = enum.auto()
    DIFFERENT = enum.auto()
    #: The delete has nothing but the key.
    UNKNOWN = enum.auto()


def _likeness(records: StoredRecords, stored: StoredRecord, delete: Delete) -> _Likeness:
    deleted = event_lines.sure_values(event_lines.deleted_record_in(delete.line))
    if records.differs(stored, deleted):
        return _Likeness.DIFFERENT
    if deleted.keys() <= set(delete.file.key):
        return _Likeness.UNKNOWN
    return _Likeness.SAME


def _after_overwriting(
    overwritten: OverwrittenKey, time: float, likeness: _Likeness
) -> DeleteVerdict:
    """An insert that merely came twice overwrites a row too. So two of three signs must agree."""
    is_of_same_statement = is_same_moment(overwritten.time, time)
    signs = [overwritten.may_be_other_record, is_of_same_statement, likeness is _Likeness.DIFFERENT]
    if sum(signs) >= 2:
        return DeleteVerdict.FORMER_RECORD
    if likeness is _Likeness.UNKNOWN and any(signs):
        return DeleteVerdict.UNCLEAR
    return DeleteVerdict.PRESENT_RECORD


def _after_free_insert(claim: Claim, insert: FreeInsert, likeness: _Likeness) -> DeleteVerdict:
    """The new record leaves again, unless it is one that the target never held."""
    if likeness is _Likeness.DIFFERENT and insert.changes_only_key:
        return DeleteVerdict.FORMER_RECORD
    if claim.has_initial_state:
        return DeleteVerdict.PRESENT_RECORD
    # In a shift of equal rows the values are the same too.
    if likeness is _Likeness.SAME and not insert.changes_only_key:
        return DeleteVerdict.PRESENT_RECORD
    return DeleteVerdict.UNCLEAR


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
