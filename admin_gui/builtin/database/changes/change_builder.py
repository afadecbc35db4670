"""Turns a batch's events into changes, and hands them to the writer in portions of bounded size."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

from admin_gui.builtin.database.changes.change_types import (
    Clearing,
    ClearingKind,
    Declare,
    Delete,
    Departure,
    FileId,
    Key,
    Move,
    RecordChange,
    Reinsert,
    RepeatCheck,
    SourceFile,
    Store,
)
from admin_gui.builtin.database.changes.collapsed_changes import key_reader
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.sdk import Command, Event, Permanent, encode_event

#: The most JSON that waits in memory. The more does, the more changes of one key collapse into one write.
PART_BYTES = 128 * 2**20
#: What is spent on a change besides its JSON.
_ENTRY_BYTES = 180
_NUL = re.compile(rb"(\\\\)|\\u0000")
_PLAIN_KEYS = (int, str)


@dataclass
class _Arrival:
    """A record that the open transaction has moved to a key. Both are None once the move has been handed over."""

    number: int
    move: Move | None
    #: The last event that gave its values.
    event: Event | None


@dataclass
class _FileState:
    """What the next event of one file is read against."""

    file: SourceFile
    read_key: Callable[[bytes], Any]
    #: The file's last change and its event, if that was a delete.
    last_delete: tuple[Delete, Event] | None = None
    arrivals: dict[Key, _Arrival] = field(default_factory=dict)


class ChangeBuilder:
    """`write` gets the changes that cannot wait for the end of the batch, and each clearing."""

    def __init__(
        self,
        settings: DatabaseSettings,
        write: Callable[[list[RecordChange] | Clearing], None],
        *,
        has_sources: bool = True,
    ) -> None:
        self._settings = settings
        self._write = write
        self._has_sources = has_sources
        self._changes: list[RecordChange | Clearing] = []
        self._has_clearing = False
        self._bytes = 0
        self._states: dict[tuple[str, str | None, str], _FileState] = {}
        #: The files that have a delete among the changes.
        self._deleting: dict[FileId, _FileState] = {}
        self._move_numbers = itertools.count()
        # Of the open transaction: where its changes begin, the files in which it has moved records,
        # and its changes that carry unchanged fields to a new key.
        self._transaction_start = 0
        self._moving: dict[FileId, _FileState] = {}
        self._carrying: list[Move | Reinsert] = []

    def _file_id(self, item: Event | Command) -> FileId:
        name = item.file_name or ""
        if not self._has_sources:
            return FileId("", None, name)
        # Where there is no other, the adapter gives the source's name as the origin. That name may change.
        origin = None if item.origin == item.source else item.origin
        return FileId(item.source, origin, name)

    def _state(self, event: Event) -> _FileState:
        where = (event.source, event.origin, event.file_name)
        state = self._states.get(where)
        if state and state.file.fields is event.fields and state.file.key == event.key:
            return state
        file = SourceFile(self._file_id(event), event.fields, event.key)
        if state is None:
            state = self._states[where] = _FileState(file, key_reader(file))
        elif state.file != file:
            state.read_key = key_reader(file)
        state.file = file
        return state

    def declare(self, event: Event) -> None:
        """Takes a `create`."""
        self._changes.append(Declare(self._state(event).file))

    def add(self, event: Event) -> None:
        """Takes a populate, an insert, an update or a delete."""
        if self._bytes >= PART_BYTES:
            self._hand_over()
        state = self._state(event)
        file = state.file
        line = encode_event(event)
        if self._settings.strips_nul:
            line = _NUL.sub(rb"\1", line)
        self._bytes += len(line) + _ENTRY_BYTES
        if not self._settings.is_replica:
            self._changes.append(
                Declare(file) if event.operation == "delete" else Store(file, None, line)
            )
            return
        keys = state.read_key(line)
        key = keys.data.get(file.key[0]) if len(file.key) == 1 else None
        if type(key) not in _PLAIN_KEYS:
            key = _key_of(file, event, keys)
        if event.operation == "delete":
            self._delete(state, event, key)
            return
        old_key = file.key_of(keys.before) if keys.before and event.operation == "update" else None
        if old_key is not None and old_key != key:
            self._move(state, event, key, line, old_key)
        elif event.unchanged and event.operation == "insert":
            self._reinsert(state, event, key, line)
        else:
            self._changes.append(Store(file, key, line, event.unchanged))
            if state.arrivals and key in state.arrivals:
                state.arrivals[key].event = event
        state.last_delete = None

    def _delete(self, state: _FileState, event: Event, key: Key) -> None:
        delete = Delete(state.file, key)
        if key in state.arrivals:
            delete.departure = _departure(
                state.arrivals.pop(key), event.plain_before() or event.plain_data()
            )
        self._changes.append(delete)
        state.last_delete = (delete, event)
        self._deleting[state.file.id] = state

    def _move(self, state: _FileState, event: Event, key: Key, line: bytes, old_key: Key) -> None:
        move = Move(state.file, key, line, event.unchanged, old_key, next(self._move_numbers))
        if old_key in state.arrivals:
            move.departure = _departure(state.arrivals.pop(old_key), event.plain_before() or {})
        if event.transaction_id is not None:
            state.arrivals[key] = _Arrival(move.number, move, event)
            self._moving[state.file.id] = state
        if event.unchanged:
            self._carrying.append(move)
        self._changes.append(move)

    def _reinsert(self, state: _FileState, event: Event, key: Key, line: bytes) -> None:
        reinsert = Reinsert(state.file, key, line, event.unchanged, follows_delete=False)
        if state.last_delete:
            delete, deleting = state.last_delete
            # The two halves of one change have one time. Another delete is another record's.
            if (deleting.time, deleting.transaction_id) == (event.time, event.transaction_id):
                delete.is_remembered = True
                reinsert.follows_delete = True
        self._carrying.append(reinsert)
        self._changes.append(reinsert)

    def end_transaction(self) -> None:
        """Takes a commit."""
        if self._carrying:
            self._add_repeat_check()
        if self._moving:
            for state in self._moving.values():
                state.arrivals.clear()
            self._moving.clear()
        self._transaction_start = len(self._changes)

    def _add_repeat_check(self) -> None:
        digest = hashlib.sha256()
        for change in self._changes[self._transaction_start :]:
            if isinstance(change, Store | Move | Reinsert):
                digest.update(change.line)
        check = RepeatCheck(
            digest.hexdigest()[:24], [(each.file, each.key) for each in self._carrying]
        )
        for change in self._carrying:
            change.transaction = check.transaction
        self._changes.insert(self._transaction_start, check)
        self._carrying = []

    def clear(self, command: Command, kind: ClearingKind) -> None:
        """Takes a `refresh` or a `drop`."""
        self._changes.append(Clearing(self._file_id(command), kind))
        self._has_clearing = True
        if state := self._states.get((command.source, command.origin, command.file_name or "")):
            state.arrivals.clear()
            state.last_delete = None

    def _hand_over(self) -> None:
        """Writes what waits, although its transaction may go on."""
        for state in self._moving.values():
            for arrival in state.arrivals.values():
                if arrival.move:
                    arrival.move.is_followed = True
                arrival.move = None
                arrival.event = None
        if changes := self._take_changes():
            self._write(changes)

    def take(self) -> list[RecordChange]:
        """Returns the changes that still wait, at the end of a batch."""
        self.end_transaction()
        return self._take_changes()

    def _take_changes(self) -> list[RecordChange]:
        for state in self._deleting.values():
            if state.last_delete:
                state.last_delete[0].is_remembered = True
        changes = self._after_clearings()
        self._changes = []
        self._has_clearing = False
        self._carrying = []
        self._deleting = {}
        self._bytes = 0
        self._transaction_start = 0
        return changes

    def _after_clearings(self) -> list[RecordChange]:
        """Writes all up to the last clearing, and returns the rest."""
        if not self._has_clearing:
            return cast("list[RecordChange]", self._changes)
        changes: list[RecordChange] = []
        for each in self._changes:
            if not isinstance(each, Clearing):
                changes.append(each)
                continue
            if changes:
                self._write(changes)
            self._write(each)
            changes = []
        return changes


def _key_of(file: SourceFile, event: Event, keys: Any) -> Key:
    key = file.key_of(keys.data)
    if key is None and event.operation == "delete":
        key = file.key_of(keys.before)
    if key is None:
        raise Permanent(
            f"{event.file_name}: this {event.operation} has no value for the key {', '.join(file.key)}, so no row is "
            "touched. If other fields identify a record, name them in the source's key."
        )
    return key


def _departure(arrival: _Arrival, before: dict[str, Any]) -> Departure:
    if arrival.move:
        arrival.move.is_followed = True
    moved = arrival.event.plain_data() if arrival.event else {}
    differs = any(_differ(value, moved.get(name)) for name, value in before.items())
    return Departure(arrival.number, before, differs)


def _differ(one: Any, other: Any) -> bool:
    """Null tells nothing, since sources write it for what they do not know. Nor do NaN and a change of type."""
    return type(one) is type(other) and one != other and repr(one) != repr(other)
