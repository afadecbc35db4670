"""Makes the changes whose effect depends on what the tables hold: those that take a record to another key.

A transaction may move a record to a key that it frees only later, as when all keys shift by one. The record that
held the key is then *displaced*: it waits in memory for its own move.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from admin_gui.builtin.database.changes.change_types import (
    Delete,
    Departure,
    FileId,
    Key,
    Move,
    Reinsert,
    RepeatCheck,
    SourceFile,
)
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.changes.collapsing import SingleChange
from admin_gui.builtin.database.rows import row_writes
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.stored_records import StoredRecord, StoredRecords
from admin_gui.builtin.database.tables.bookkeeping import Carried
from admin_gui.sdk import Permanent, encode_json

#: For so many keys of a file the ledger remembers which transaction carried their unchanged fields to them.
REMEMBERED_KEYS = 1_000


@dataclass
class Held:
    """The records that are out of their tables. None stands for one whose values the tables did not have."""

    #: By the number of the move that displaced each.
    displaced: dict[int, StoredRecord | None] = field(default_factory=dict)
    #: The record that each file lost last.
    deleted: dict[FileId, StoredRecord | None] = field(default_factory=dict)
    #: By file and key, what the open transaction carried there when it first came, and in which fields.
    repeated: dict[tuple[FileId, Key], tuple[StoredRecord, list[str]]] = field(default_factory=dict)

    def copy(self) -> Held:
        """Returns the state to which a rollback goes back."""
        return Held(dict(self.displaced), dict(self.deleted), dict(self.repeated))


class KeyChanges:
    """`planner_of` gives the planner of a file."""

    def __init__(self, planner_of: Callable[[SourceFile], WritePlanner]) -> None:
        self._planner_of = planner_of
        self.held = Held()

    def make(self, change: SingleChange) -> None:
        """Applies one change to the tables."""
        if isinstance(change, RepeatCheck):
            self._read_repeated(change)
            return
        planner = self._planner_of(change.file)
        records = StoredRecords(planner)
        if isinstance(change, Delete):
            self._delete(planner, records, change)
            return
        if isinstance(change, Move):
            has_values = self._move(planner, records, change)
        else:
            has_values = self._reinsert(records, change)
        self._store(planner, records, change, has_values)

    def end_batch(self) -> None:
        """Lets go of what only the batch's transactions could ask for."""
        self.held = Held(deleted=self.held.deleted)

    def _delete(self, planner: WritePlanner, records: StoredRecords, delete: Delete) -> None:
        departure = delete.departure
        # The values in a delete are too often made up to tell of a record that the table never had.
        if departure and departure.earlier_move not in self.held.displaced:
            departure = None
        if departure and self._is_of_displaced(records, departure):
            record = self.held.displaced.pop(departure.earlier_move)
        else:
            record = records.read(delete.key) if delete.is_remembered else None
            records.delete(delete.key)
            _forget_carried(planner, delete.key)
            self._put_back_displaced(records, departure, delete.key)
        if delete.is_remembered:
            self.held.deleted[delete.file.id] = record

    def _is_of_displaced(self, records: StoredRecords, departure: Departure) -> bool:
        """Of two records under one key the earlier leaves, unless the source's values show that it is the later."""
        if departure.differs_from_moved:
            return True
        if departure.earlier_move not in self.held.displaced:
            return False
        displaced = self.held.displaced[departure.earlier_move]
        return displaced is None or not records.differs(displaced, departure.before)

    def _put_back_displaced(
        self, records: StoredRecords, departure: Departure | None, key: Key
    ) -> None:
        if departure and (displaced := self.held.displaced.pop(departure.earlier_move, None)):
            records.put(displaced, key)

    def _move(self, planner: WritePlanner, records: StoredRecords, move: Move) -> bool:
        """Takes the stored rows to the new key. Returns whether that key now has any."""
        occupant = records.read(move.key)
        if move.departure and self._is_of_displaced(records, move.departure):
            record = self.held.displaced.pop(move.departure.earlier_move, None)
            is_in_table = False
        else:
            record = records.read(move.old_key)
            is_in_table = True
            _forget_carried(planner, move.old_key)
        if record is None:
            # The move was made before and has come again, so the new key's own values are the right ones.
            if occupant and move.is_followed:
                self.held.displaced[move.number] = None
            return occupant is not None
        if is_in_table and occupant and occupant.key == record.key:
            records.rename(record, move.old_key, move.key)  # only the key's spelling changes
            return True
        if occupant and move.is_followed:
            self.held.displaced[move.number] = occupant
            records.delete(move.key)
            occupant = None
        if not is_in_table:
            records.put(record, move.key, move.unchanged if occupant else None)
        elif occupant:
            records.delete(move.old_key)
            records.put(record, move.key, move.unchanged)
        else:
            records.check_key(move.old_key)
            records.rename(record, move.old_key, move.key)
        if is_in_table:
            self._put_back_displaced(records, move.departure, move.old_key)
        return True

    def _reinsert(self, records: StoredRecords, reinsert: Reinsert) -> bool:
        """Gives the key the rows of the record that was deleted just before. Returns whether it now has any."""
        file = reinsert.file
        is_delete_known = reinsert.follows_delete and file.id in self.held.deleted
        deleted = self.held.deleted.pop(file.id) if is_delete_known else None
        occupant = records.read(reinsert.key)
        if deleted:
            records.put(deleted, reinsert.key, reinsert.unchanged if occupant else None)
        elif not occupant and not is_delete_known:
            raise Permanent(
                f"{_label(reinsert)}: this insert leaves out {', '.join(reinsert.unchanged)} as unchanged, and the "
                "record that had those values was not deleted just before it in this run of the target. Set the "
                "transaction aside, and have the source send the whole record."
            )
        return bool(deleted or occupant)

    def _store(
        self,
        planner: WritePlanner,
        records: StoredRecords,
        change: Move | Reinsert,
        has_values: bool,
    ) -> None:
        """Writes the change's own values over the rows that were carried to its key."""
        part = CollapsedChanges(change.file)
        part.put(change.key, change.line, change.unchanged)
        row_writes.run(planner.ownership.catalog.database, planner.writes(part), change.file.id)
        kept = part.kept.get(change.key)
        _forget_carried(planner, change.key)
        if not kept:
            return
        repeated = (
            self.held.repeated.get((change.file.id, change.key)) if change.transaction else None
        )
        if repeated:
            record, fields = repeated
            records.put(record, change.key, kept.intersection(fields))
        if has_values or repeated:
            _remember_carried(planner, change.key, Carried(change.transaction, sorted(kept)))
        elif not (isinstance(change, Move) and change.is_followed):
            planner.ownership.log.warning(
                "%s: no stored row has the unchanged values of %s, so they are null.",
                _label(change),
                ", ".join(sorted(kept)),
            )

    def _read_repeated(self, check: RepeatCheck) -> None:
        """Keeps what a transaction carried when it first came, which doing it again would take elsewhere."""
        self.held.repeated = {}
        for file, key in check.new_keys:
            planner = self._planner_of(file)
            carried = planner.claim.carried.get(_key_text(key))
            if carried is None or carried.transaction != check.transaction:
                continue
            if record := StoredRecords(planner).read(key):
                self.held.repeated[file.id, key] = (record, carried.fields)


def forget_overwritten(planner: WritePlanner, part: CollapsedChanges) -> None:
    """Notes that the part's records no longer have the values that were once carried to their keys."""
    if not planner.claim.carried:
        return
    for key in part.lines:
        carried = planner.claim.carried.get(_key_text(key))
        if carried is None:
            continue
        fields = [name for name in carried.fields if name in part.kept.get(key, ())]
        if not fields:
            _forget_carried(planner, key)
        elif fields != carried.fields:
            _remember_carried(planner, key, Carried(carried.transaction, fields))


def _remember_carried(planner: WritePlanner, key: Key, carried: Carried) -> None:
    remembered = planner.claim.carried
    remembered[_key_text(key)] = carried
    if len(remembered) > REMEMBERED_KEYS:
        del remembered[next(iter(remembered))]
    planner.ownership.bookkeeping.save_later(planner.claim)


def _forget_carried(planner: WritePlanner, key: Key) -> None:
    if planner.claim.carried.pop(_key_text(key), None):
        planner.ownership.bookkeeping.save_later(planner.claim)


def _key_text(key: Key) -> str:
    return encode_json(key).decode()


def _label(change: Move | Reinsert) -> str:
    return change.file.label(values[0] for values in change.file.key_columns([change.key]))
