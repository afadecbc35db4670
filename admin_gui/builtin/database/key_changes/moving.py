"""Makes the changes whose effect depends on what the tables hold: those that change a record's key.

A transaction may move a record to a key that it frees only later, as when all keys shift by one.
The record that held the key is then *displaced*: it waits in memory for its own move.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from admin_gui.builtin.database.changes.change_types import (
    CarryId,
    Delete,
    Departure,
    DescribedFile,
    FileId,
    Key,
    Move,
    Reinsert,
    SingleChange,
)
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.key_changes.carry_log import CarryLog, LoggedCarry
from admin_gui.builtin.database.key_changes.paired_inserts import PairedInserts
from admin_gui.builtin.database.rows import row_writes
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.stored_records import StoredRecord, StoredRecords
from admin_gui.sdk import AbstractTarget, Permanent, SettingNeeded
from admin_gui.sdk.key_change_rules import COPY_KEPT_DAYS, DeleteVerdict


@dataclass
class KeyChangeState:
    """Holds what one change leaves for a later one.

    None stands for a record whose values the tables did not have.
    """

    #: By the number of the move that displaced each.
    displaced: dict[int, StoredRecord | None] = field(default_factory=dict)
    #: The record that each file lost last.
    deleted: dict[FileId, StoredRecord | None] = field(default_factory=dict)
    #: Whether the open transaction has turned out to be a repeat.
    is_repeating: bool = False

    def copy(self) -> KeyChangeState:
        """Returns the state to which a rollback goes back."""
        return KeyChangeState(dict(self.displaced), dict(self.deleted), self.is_repeating)


class _Doubt(enum.Enum):
    """What the operator is told about a change of key."""

    NO_VALUES = "no stored row has the unchanged values of {fields}, so they are null."
    TAKEN_AS_REPEAT = (
        "this change of key has come before and is taken for a repeat, so {fields} are as it "
        "left them then. If it is a new change, have the source send the whole record."
    )
    ROW_KEPT = "a delete does not show which record it means. As keysShift says, the row stays."


class _KeysShift(enum.StrEnum):
    """Whether the source gives a record a key that another frees only afterwards."""

    ASK = "ask"
    YES = "yes"
    NO = "no"


class KeyChanges:
    """Applies single changes to the tables. `planner_of` gives the planner of a file."""

    def __init__(
        self,
        planner_of: Callable[[DescribedFile], WritePlanner],
        carry_log: CarryLog,
        paired_inserts: PairedInserts,
        target: AbstractTarget,
    ) -> None:
        self._planner_of = planner_of
        self._carry_log = carry_log
        self._paired_inserts = paired_inserts
        self._target = target
        self._reported: set[tuple[FileId, _Doubt]] = set()
        self.state = KeyChangeState()

    def apply(self, change: SingleChange) -> None:
        """Applies one change to the tables."""
        planner = self._planner_of(change.file)
        if isinstance(change, Delete):
            self._delete(planner, change)
            return
        collapsed = CollapsedChanges(change.file)
        collapsed.put(change.key, change.line, change.unchanged)
        if isinstance(change, Reinsert) and change.pairing:
            collapsed.pairings[change.key] = change.pairing
        kept = collapsed.kept.get(change.key, frozenset())
        with self._paired_inserts.watching(planner, collapsed):
            is_new_carry = self._carry(planner, change, kept)
            row_writes.run(planner.database, planner.writes(collapsed), change.file.id)
        if is_new_carry and change.carry_id:
            records = StoredRecords(planner)
            record = records.read(change.key)
            if record:
                values_digest = records.digest_of(record, kept)
                self._carry_log.add(planner.claim, change.carry_id, values_digest, record)

    def end_batch(self) -> None:
        """Lets go of what only the batch's transactions could ask for."""
        self.state = KeyChangeState(deleted=self.state.deleted)

    # Deletes

    def _delete(self, planner: WritePlanner, delete: Delete) -> None:
        records = StoredRecords(planner)
        self._paired_inserts.note_delete(planner.claim, delete)
        verdict = self._paired_inserts.take_delete(planner, delete)
        if verdict is DeleteVerdict.UNCLEAR:
            verdict = self._verdict_of_operator(delete)
        if verdict is DeleteVerdict.FORMER_RECORD:
            self._remember_overwritten(delete)
            return
        departure = delete.departure
        # The values in a delete are too often made up to tell of a record that the table never had.
        if departure and departure.earlier_move not in self.state.displaced:
            departure = None
        record = None
        if departure and self._is_of_displaced(records, departure):
            record = self.state.displaced.pop(departure.earlier_move)
        else:
            if delete.is_remembered:
                record = records.read(delete.key)
            records.delete(delete.key)
            self._put_back_displaced(records, departure, delete.key)
        if delete.is_remembered:
            self.state.deleted[delete.file.id] = record

    def _verdict_of_operator(self, delete: Delete) -> DeleteVerdict:
        keys_shift = _KeysShift(self._target.parameters.get("keysShift") or _KeysShift.ASK)
        if keys_shift is _KeysShift.NO:
            return DeleteVerdict.PRESENT_RECORD
        if keys_shift is _KeysShift.YES:
            self._report(delete, _Doubt.ROW_KEPT)
            return DeleteVerdict.FORMER_RECORD
        raise SettingNeeded(
            f"{delete.file.label_of_key(delete.key)}: this delete follows an insert of its key, "
            "and does not show whether it means the new record or one that had the key before. "
            'Answer "Keys shift at the source" (keysShift): yes keeps the row, as is right after '
            "a statement such as SET id = id + 1, and no deletes it.",
            "keysShift",
        )

    def _remember_overwritten(self, delete: Delete) -> None:
        record = self._paired_inserts.overwritten_record(delete.file, delete.key)
        if record:
            self.state.deleted[delete.file.id] = record
        else:
            self.state.deleted.pop(delete.file.id, None)

    def _is_of_displaced(self, records: StoredRecords, departure: Departure) -> bool:
        """Of two records under one key the earlier leaves, unless the values show otherwise."""
        if departure.differs_from_moved:
            return True
        if departure.earlier_move not in self.state.displaced:
            return False
        displaced = self.state.displaced[departure.earlier_move]
        return displaced is None or not records.differs(displaced, departure.before)

    def _put_back_displaced(
        self, records: StoredRecords, departure: Departure | None, key: Key
    ) -> None:
        if departure is None:
            return
        displaced = self.state.displaced.pop(departure.earlier_move, None)
        if displaced:
            records.put(displaced, key)

    # Taking the stored rows to the new key

    def _carry(self, planner: WritePlanner, change: Move | Reinsert, kept: frozenset[str]) -> bool:
        """Gives the new key the record's stored rows. Returns whether to log what they hold."""
        records = StoredRecords(planner)
        carry_id = change.carry_id
        logged = None
        if carry_id:
            logged = self._carry_log.find(planner.claim, carry_id)
            if carry_id.is_first_of_transaction:
                self.state.is_repeating = False
        occupant = records.read(change.key)
        if isinstance(change, Move):
            is_found = self._move(records, change, occupant)
            may_displace = change.is_followed
        else:
            is_found = self._reinsert(records, change, occupant, is_logged=logged is not None)
            may_displace = False
        if carry_id is None or not kept:
            return False
        if logged is None:
            if not is_found and occupant is None:
                self._report(change, _Doubt.NO_VALUES, kept)
            return True

        could_be_new = is_found and (occupant is None or may_displace)
        is_still_there = _holds(records, occupant, kept, logged)
        if could_be_new and not is_still_there and not self._is_known_repeat(planner, carry_id):
            return True
        self.state.is_repeating = True
        was_restored = self._restore(records, change, kept, logged)
        if was_restored and could_be_new:
            self._report(change, _Doubt.TAKEN_AS_REPEAT, kept)
        return False

    def _is_known_repeat(self, planner: WritePlanner, carry_id: CarryId) -> bool:
        """Tells whether a change with a logged one's content is that one, and not only alike."""
        if carry_id.has_time or self.state.is_repeating:
            return True
        if not carry_id.has_transaction_id:
            return False
        return not self._carry_log.is_transaction_id_reused(planner.claim, carry_id)

    def _restore(
        self,
        records: StoredRecords,
        change: Move | Reinsert,
        kept: frozenset[str],
        logged: LoggedCarry,
    ) -> bool:
        """Gives the new key the values that the change first carried. Returns if it lacked them."""
        stored = records.read(change.key)
        if _holds(records, stored, kept, logged):
            return False
        if logged.record is None:
            raise Permanent(
                f"{change.file.label_of_key(change.key)}: this change of key has come before, "
                f"over {COPY_KEPT_DAYS} days ago, and the values of {', '.join(sorted(kept))} "
                "that it leaves unchanged are no longer kept. Set the transaction aside, and have "
                "the source send the whole record."
            )
        if stored:
            records.put_fields(logged.record, change.key, kept)
        else:
            records.put(logged.record, change.key)
        return True

    def _move(self, records: StoredRecords, move: Move, occupant: StoredRecord | None) -> bool:
        """Takes the stored rows to the new key. Returns whether there were any."""
        if move.departure and self._is_of_displaced(records, move.departure):
            record = self.state.displaced.pop(move.departure.earlier_move, None)
            is_in_table = False
        else:
            record = records.read(move.old_key)
            is_in_table = True
        if record is None:
            # The move was made before and has come again, so the new key's own values are right.
            if occupant and move.is_followed:
                self.state.displaced[move.number] = None
            return False
        if is_in_table and occupant and occupant.key == record.key:
            records.rename(record, move.old_key, move.key)  # only the key's spelling changes
            return True
        if occupant and move.is_followed:
            self.state.displaced[move.number] = occupant
            records.delete(move.key)
            occupant = None
        if not is_in_table:
            _put_over(records, record, move, occupant)
            return True
        if occupant:
            records.delete(move.old_key)
            records.put_fields(record, move.key, move.unchanged)
        else:
            records.check_key(move.old_key)
            records.rename(record, move.old_key, move.key)
        self._put_back_displaced(records, move.departure, move.old_key)
        return True

    def _reinsert(
        self,
        records: StoredRecords,
        reinsert: Reinsert,
        occupant: StoredRecord | None,
        *,
        is_logged: bool,
    ) -> bool:
        """Gives the key the rows that were deleted just before. Returns whether there were any."""
        file = reinsert.file
        if reinsert.follows_delete and file.id in self.state.deleted:
            deleted = self.state.deleted.pop(file.id)
            if deleted:
                _put_over(records, deleted, reinsert, occupant)
            return deleted is not None
        if is_logged:
            return False
        raise Permanent(
            f"{file.label_of_key(reinsert.key)}: this insert leaves out "
            f"{', '.join(reinsert.unchanged)} as unchanged, and the record that had those values "
            "was not deleted just before it in this run of the target. Set the transaction aside, "
            "and have the source send the whole record."
        )

    def _report(self, change: SingleChange, doubt: _Doubt, kept: Iterable[str] = ()) -> None:
        """Logs a doubt. The first of its kind in a file also goes to Problems."""
        words = doubt.value.format(fields=", ".join(sorted(kept)))
        message = f"{change.file.label_of_key(change.key)}: {words}"
        if (change.file.id, doubt) in self._reported:
            self._target.log.warning("%s", message)
        else:
            self._reported.add((change.file.id, doubt))
            self._target.warn(f"{message} The log names any others.")


def _put_over(
    records: StoredRecords,
    record: StoredRecord,
    change: Move | Reinsert,
    occupant: StoredRecord | None,
) -> None:
    if occupant:
        records.put_fields(record, change.key, change.unchanged)
    else:
        records.put(record, change.key)


def _holds(
    records: StoredRecords, record: StoredRecord | None, kept: frozenset[str], logged: LoggedCarry
) -> bool:
    """Tells whether a record has the values that a change carried when it first came."""
    return record is not None and records.digest_of(record, kept) == logged.values_digest
