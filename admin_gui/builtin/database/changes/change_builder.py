"""Turns a batch's events into changes, and hands them to the writer in portions of bounded size."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

from admin_gui.builtin.database.changes import event_lines
from admin_gui.builtin.database.changes.change_types import (
    CarryId,
    Clearing,
    ClearingKind,
    Declare,
    Delete,
    Departure,
    DescribedFile,
    FileId,
    Key,
    Move,
    Pairing,
    Portion,
    RecordChange,
    Reinsert,
    Store,
)
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.sdk import Command, Event, RecordRejected, encode_event
from admin_gui.sdk.key_change_rules import is_same_moment, sure_values, surely_differ

#: The most JSON that waits in memory. The more does, the more changes collapse into one write.
PORTION_BYTES = 128 * 2**20
#: The same for a load, whose records do not collapse. Each portion ends with a wait for the server.
LOAD_PORTION_BYTES = 48 * 2**20
#: The memory that a change takes besides its JSON.
_CHANGE_BYTES = 180
_PLAIN_KEY_TYPES = (int, str)
#: The hexadecimal digits of a digest.
DIGEST_LENGTH = 32


@dataclass
class _Arrival:
    """Describes a record that the open transaction has moved to a key."""

    move_number: int
    #: None once the move has been handed over.
    move: Move | None
    #: The last event that gave its values. Likewise None.
    event: Event | None


@dataclass
class _FileState:
    """Holds what the next event of one file is read against."""

    file: DescribedFile
    decode_keys: event_lines.LineDecoder
    #: Whether a record of the file has changed since the target was started.
    has_changed: bool = False
    #: The file's last change and its event, if that was a delete.
    last_delete: tuple[Delete, Event] | None = None
    arrivals: dict[Key, _Arrival] = field(default_factory=dict)


class ChangeBuilder:
    """Collects the changes of a batch.

    `write` gets each clearing, and the changes that cannot wait for the end of the batch.
    """

    def __init__(
        self,
        settings: DatabaseSettings,
        write: Callable[[Portion], None],
        *,
        has_sources: bool = True,
    ) -> None:
        self._settings = settings
        self._write = write
        self._has_sources = has_sources
        self._changes: list[RecordChange | Clearing] = []
        self._has_clearing = False
        self._bytes = 0
        #: Whether the batch is one of a load.
        self.is_loading = False
        self._states: dict[tuple[str, str | None, str], _FileState] = {}
        self._files_with_deletes: dict[FileId, _FileState] = {}
        #: The time and line of each paired insert of this batch.
        self._paired_inserts: dict[tuple[FileId, Key], tuple[float, bytes]] = {}
        self._move_numbers = itertools.count()
        # The rest is of the open transaction.
        self._files_with_moves: dict[FileId, _FileState] = {}
        self._carry_count = 0
        self._carry_digest = ""

    def _file_id(self, item: Event | Command) -> FileId:
        if not self._has_sources:
            return FileId("", None, item.file_name or "")
        return file_id_of(item)

    def _state_of(self, event: Event) -> _FileState:
        where = (event.source, event.origin, event.file_name)
        state = self._states.get(where)
        if state and state.file.fields is event.fields and state.file.key == event.key:
            return state
        file = DescribedFile(self._file_id(event), event.fields, event.key, event.mapped_fields)
        if state is None:
            state = _FileState(file, event_lines.key_decoder(file))
            self._states[where] = state
        elif state.file != file:
            state.decode_keys = event_lines.key_decoder(file)
        state.file = file
        return state

    @property
    def has_nearly_a_load_portion(self) -> bool:
        """Tells whether a load's batch should end, so that it is written in one portion."""
        return self._bytes >= LOAD_PORTION_BYTES * 7 // 8

    def declare(self, event: Event) -> None:
        """Takes a `create`."""
        self._changes.append(Declare(self._state_of(event).file))

    def add(self, event: Event) -> None:
        """Takes a populate, an insert, an update or a delete."""
        if self._bytes >= PORTION_BYTES or (self.is_loading and self._bytes >= LOAD_PORTION_BYTES):
            self._hand_over()
        state = self._state_of(event)
        line = encode_event(event)
        if self._settings.strips_nul:
            line = event_lines.without_nul(line)
        self._bytes += len(line) + _CHANGE_BYTES
        if self._settings.is_replica:
            self._add_by_key(state, event, line)
        elif event.operation == "delete":
            self._changes.append(Declare(state.file))
        else:
            self._changes.append(Store(state.file, None, line))

    def _add_by_key(self, state: _FileState, event: Event, line: bytes) -> None:
        file = state.file
        operation = event.operation
        keys = state.decode_keys(line)
        key = None
        if len(file.key) == 1:
            key = keys.data.get(file.key[0])
        if type(key) not in _PLAIN_KEY_TYPES:
            key = _required_key(file, event, keys)
        if operation == "delete":
            self._add_delete(state, event, key, line)
            return
        old_key = None
        pairing = None
        if operation == "update" and keys.before:
            old_key = file.key_of(keys.before)
        elif operation == "insert" and event.transaction_id is None:
            pairing = self._pairing(state, event, key, line)
        if old_key is not None and old_key != key:
            self._add_move(state, event, key, line, old_key)
        elif event.unchanged and operation == "insert":
            self._add_reinsert(state, event, key, line, pairing)
        else:
            self._changes.append(Store(file, key, line, event.unchanged, pairing))
            if state.arrivals and key in state.arrivals:
                state.arrivals[key].event = event
        state.has_changed = True
        state.last_delete = None

    def _pairing(self, state: _FileState, insert: Event, key: Key, line: bytes) -> Pairing | None:
        if insert.time is None:
            return None
        delete = _delete_paired_with(state, insert)
        if delete and delete.key != key:
            pairing = Pairing(insert.time.timestamp(), delete.line)
        elif not state.has_changed:
            pairing = Pairing(insert.time.timestamp(), None)
        else:
            return None
        self._paired_inserts[state.file.id, key] = (pairing.time, line)
        return pairing

    def _add_delete(self, state: _FileState, event: Event, key: Key, line: bytes) -> None:
        delete = Delete(state.file, key, line)
        if key in state.arrivals:
            before = event.plain_before() or event.plain_data()
            delete.departure = _departure(state.arrivals.pop(key), before)
        if event.transaction_id is None and event.time is not None:
            delete.time = event.time.timestamp()
            delete.may_be_of_overwritten = self._may_be_of_overwritten(delete, delete.time)
        self._changes.append(delete)
        state.has_changed = True
        state.last_delete = (delete, event)
        self._files_with_deletes[state.file.id] = state

    def _may_be_of_overwritten(self, delete: Delete, time: float) -> bool:
        paired_insert = self._paired_inserts.get((delete.file.id, delete.key))
        if paired_insert is None:
            return False
        insert_time, insert_line = paired_insert
        if is_same_moment(insert_time, time):
            return True
        deleted = sure_values(event_lines.deleted_record_in(delete.line))
        return surely_differ(deleted, event_lines.record_in(insert_line))

    def _add_move(
        self, state: _FileState, event: Event, key: Key, line: bytes, old_key: Key
    ) -> None:
        move = Move(state.file, key, line, event.unchanged, old_key, next(self._move_numbers))
        if old_key in state.arrivals:
            move.departure = _departure(state.arrivals.pop(old_key), event.plain_before() or {})
        if event.transaction_id is not None:
            state.arrivals[key] = _Arrival(move.number, move, event)
            self._files_with_moves[state.file.id] = state
        if event.unchanged:
            move.carry_id = self._next_carry_id(event, line)
        self._changes.append(move)

    def _add_reinsert(
        self, state: _FileState, event: Event, key: Key, line: bytes, pairing: Pairing | None
    ) -> None:
        carry_id = self._next_carry_id(event, line)
        reinsert = Reinsert(state.file, key, line, event.unchanged, carry_id, pairing=pairing)
        delete = _delete_paired_with(state, event)
        if delete:
            delete.is_remembered = True
            reinsert.follows_delete = True
        self._changes.append(reinsert)

    def _next_carry_id(self, event: Event, line: bytes) -> CarryId:
        self._carry_count += 1
        self._carry_digest = digest(self._carry_digest.encode() + line)
        return CarryId(
            place=digest(f"{self._carry_count} {event.transaction_id!r}".encode()),
            content=self._carry_digest,
            is_first_of_transaction=self._carry_count == 1,
            has_time=event.time is not None,
            has_transaction_id=event.transaction_id is not None,
        )

    def end_transaction(self) -> None:
        """Takes a commit."""
        self._carry_count = 0
        self._carry_digest = ""
        if self._files_with_moves:
            for state in self._files_with_moves.values():
                state.arrivals.clear()
            self._files_with_moves.clear()

    def clear(self, command: Command, kind: ClearingKind) -> None:
        """Takes a `refresh` or a `drop`."""
        self._changes.append(Clearing(self._file_id(command), kind))
        self._has_clearing = True
        state = self._states.get((command.source, command.origin, command.file_name or ""))
        if state:
            state.arrivals.clear()
            state.last_delete = None

    def take(self) -> list[RecordChange]:
        """Returns the changes that still wait, at the end of a batch."""
        self.end_transaction()
        self._paired_inserts = {}
        return self._take_changes()

    def _hand_over(self) -> None:
        """Writes what waits, although its transaction may go on."""
        for state in self._files_with_moves.values():
            for arrival in state.arrivals.values():
                if arrival.move:
                    arrival.move.is_followed = True
                arrival.move = None
                arrival.event = None
        changes = self._take_changes()
        if changes:
            self._write(changes)

    def _take_changes(self) -> list[RecordChange]:
        for state in self._files_with_deletes.values():
            if state.last_delete:
                delete, _ = state.last_delete
                delete.is_remembered = True
        changes = self._write_up_to_last_clearing()
        self._changes = []
        self._has_clearing = False
        self._files_with_deletes = {}
        self._bytes = 0
        return changes

    def _write_up_to_last_clearing(self) -> list[RecordChange]:
        """Returns the changes after it."""
        if not self._has_clearing:
            return cast("list[RecordChange]", self._changes)
        changes: list[RecordChange] = []
        for change in self._changes:
            if not isinstance(change, Clearing):
                changes.append(change)
                continue
            if changes:
                self._write(changes)
            self._write(change)
            changes = []
        return changes


def file_id_of(item: Event | Command) -> FileId:
    """Returns which file an event or a command is about."""
    name = item.file_name or ""
    # For want of an origin the adapter gives the source's name, which may change.
    if item.origin == item.source:
        return FileId(item.source, None, name)
    return FileId(item.source, item.origin, name)


def digest(content: bytes) -> str:
    """Returns a short text that no other content has."""
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def _delete_paired_with(state: _FileState, insert: Event) -> Delete | None:
    """Returns the delete just before an insert, if both may be the halves of one change of key."""
    if state.last_delete is None:
        return None
    delete, event = state.last_delete
    if event.time == insert.time and event.transaction_id == insert.transaction_id:
        return delete
    return None


def _required_key(file: DescribedFile, event: Event, keys: Any) -> Key:
    key = file.key_of(keys.data)
    if key is None and event.operation == "delete":
        key = file.key_of(keys.before)
    if key is None:
        raise RecordRejected(
            f"{event.file_name}: this {event.operation} has no value for the key "
            f"{', '.join(file.key)}, so no row is touched. "
            "If other fields identify a record, name them in the source's key."
        )
    return key


def _departure(arrival: _Arrival, before: dict[str, Any]) -> Departure:
    if arrival.move:
        arrival.move.is_followed = True
    moved = arrival.event.plain_data() if arrival.event else {}
    return Departure(arrival.move_number, before, surely_differ(before, moved))
