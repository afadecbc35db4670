"""Keeps every record when keys shift, and the source sends each change as a delete and an insert.

`sdk.key_change_rules` has the rules, and explains paired inserts. No transaction holds such events
together, so a batch may end anywhere. The claim therefore notes each key whose record a paired
insert has overwritten.

If the target never held that record, the insert finds its key free. The claim notes that too, while
the statement lasts.
"""

from __future__ import annotations

import contextlib
from collections.abc import Container, Iterator

from admin_gui.builtin.database.changes import event_lines
from admin_gui.builtin.database.changes.change_builder import digest
from admin_gui.builtin.database.changes.change_types import Delete, DescribedFile, FileId, Key
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.stored_records import StoredRecord, StoredRecords
from admin_gui.builtin.database.tables.claims import Claim, FreeInsert, OverwrittenKey
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.number_spelling import with_numbers_as_text
from admin_gui.sdk import AbstractTarget, encode_json, key_change_rules
from admin_gui.sdk.event_format import decode_line
from admin_gui.sdk.key_change_rules import DeleteVerdict, Likeness

_POPULATE = b'{"op":"populate"'


class PairedInserts:
    """Notes the keys that paired inserts overwrite, and tells which record a delete means."""

    def __init__(self, ownership: TableOwnership, target: AbstractTarget) -> None:
        self._ownership = ownership
        self._target = target
        #: The overwritten records, whose unchanged fields their own inserts may ask for.
        self._records: dict[tuple[FileId, str], StoredRecord] = {}

    def is_overwritten(self, file: DescribedFile, key: Key) -> bool:
        """Tells whether a record may have lost its key to another, with its delete to come."""
        claim = self._ownership.claim(file.id)
        if not claim.overwritten and not claim.free_inserts:
            return False
        key_text = _key_text(key)
        return key_text in claim.overwritten or key_text in claim.free_inserts

    def overwritten_record(self, file: DescribedFile, key: Key) -> StoredRecord | None:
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
            key_change_rules.forget_old_free_inserts(inserts, time.timestamp())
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
                key_change_rules.forget_old_free_inserts(claim.free_inserts, pairing.time)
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
        time = delete.time
        if overwritten and key_change_rules.is_within_longest_statement(overwritten.time, time):
            return key_change_rules.verdict_after_overwriting(
                likeness,
                may_be_other_record=overwritten.may_be_other_record,
                is_of_same_moment=key_change_rules.is_same_moment(overwritten.time, time),
            )
        if free_insert and key_change_rules.is_same_moment(free_insert.time, time):
            return key_change_rules.verdict_after_free_insert(
                likeness,
                changes_only_key=free_insert.changes_only_key,
                has_every_record=planner.claim.has_initial_state,
            )
        return DeleteVerdict.PRESENT_RECORD

    def end_batch(self) -> None:
        """Lets go of the records whose delete has come."""
        self._records = {
            (file, key_text): record
            for (file, key_text), record in self._records.items()
            if key_text in self._ownership.claim(file).overwritten
        }

    def _note(self, claim: Claim, key: Key, overwritten: OverwrittenKey) -> None:
        key_change_rules.forget_old_overwriting_inserts(claim.overwritten, overwritten.time)
        claim.overwritten[_key_text(key)] = overwritten
        self._ownership.claims.save_later(claim)

    def _forget(self, claim: Claim, key: Key) -> OverwrittenKey | None:
        overwritten = claim.overwritten.pop(_key_text(key), None)
        if overwritten:
            self._ownership.claims.save_later(claim)
        return overwritten


def _likeness(records: StoredRecords, stored: StoredRecord, delete: Delete) -> Likeness:
    deleted = key_change_rules.sure_values(event_lines.deleted_record_in(delete.line))
    return Likeness.of(deleted, delete.file.key, differs=records.differs(stored, deleted))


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


def _digest_without_key(file: DescribedFile, record: event_lines.Record, time: float) -> str:
    values = {name: record[name] for name in sorted(record) if name not in file.key}
    return digest(encode_json([time, values]))


def _key_text(key: Key) -> str:
    """Returns one text for all spellings of a key."""
    values = key if isinstance(key, tuple) else (key,)
    return encode_json(with_numbers_as_text(list(values), 0)).decode()
