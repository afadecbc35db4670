"""Gathers changes into rounds, whose few large writes have the result of the many small ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from admin_gui.builtin.database.changes.change_types import (
    Declare,
    Delete,
    DescribedFile,
    FileId,
    Key,
    Move,
    Pairing,
    RecordChange,
    Reinsert,
    SingleChange,
    Store,
)
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.settings import DatabaseSettings


@dataclass
class Round:
    """Holds changes that are written together: all records, then the deletes, then the single ones.

    With deletes last, a foreign key that cascades finds only the rows that it would at the source.
    """

    files: list[CollapsedChanges] = field(default_factory=list)
    single_changes: list[SingleChange] = field(default_factory=list)


class TableFacts(Protocol):
    """Answers the questions about a file's table that decide how far its changes collapse."""

    def may_replace_rows(self, file: DescribedFile) -> bool:
        """Tells whether a delete and an insert do as well as an update of the key."""

    def has_only_source_columns(self, file: DescribedFile) -> bool:
        """Tells whether an update does as well as a delete and an insert."""

    def is_overwritten(self, file: DescribedFile, key: Key) -> bool:
        """Tells whether a record has lost its row to another, and its delete is yet to come."""


@dataclass
class _TableRound:
    """Holds what a round has for one table. No two of the files that share it have one key."""

    files: dict[FileId, CollapsedChanges] = field(default_factory=dict)
    key_type: object = None
    #: Whether the round has a single change for it, which nothing may overtake.
    is_closed: bool = False


class Collapser:
    """Splits a list of changes into rounds."""

    def __init__(self, settings: DatabaseSettings, facts: TableFacts) -> None:
        self._settings = settings
        self._facts = facts
        self._round = Round()
        self._finished: list[Round] = []
        self._tables: dict[str, _TableRound] = {}
        self._last_place: tuple[_TableRound, CollapsedChanges] | None = None

    def rounds(self, changes: Iterable[RecordChange]) -> Iterator[Round]:
        """Yields the rounds, which must be written in this order."""
        for change in changes:
            if type(change) is Store and change.pairing is None:
                self._put(change.file, change.key, change.line, change.unchanged)
            else:
                self._take(change)
            if self._finished:
                yield from self._finished
                self._finished.clear()
        self._finish_round()
        yield from self._finished

    def _take(self, change: RecordChange) -> None:
        if isinstance(change, Declare):
            self._place(change.file)
        elif isinstance(change, Store):
            self._put_paired(change, change.pairing)
        elif isinstance(change, Delete) and self._is_plain_delete(change):
            self._put_delete(change)
        elif isinstance(change, Move) and self._is_delete_and_store(change):
            self._put(change.file, change.old_key, None)
            self._put(change.file, change.key, change.line)
        else:
            self._round.single_changes.append(change)
            self._finish_round()

    def _put_paired(self, store: Store, pairing: Pairing | None) -> None:
        """Takes an insert for which the table must show whether its key was free."""
        _, collapsed = self._place(store.file)
        if collapsed.lines.get(store.key):
            self._finish_round()
        elif store.key in collapsed.lines:
            pairing = None  # this round has freed the key
        self._put(store.file, store.key, store.line)
        if pairing:
            _, collapsed = self._place(store.file)
            collapsed.pairings[store.key] = pairing

    def _is_plain_delete(self, delete: Delete) -> bool:
        """Tells whether it surely means the row that has its key."""
        if delete.departure or delete.may_be_of_overwritten:
            return False
        return delete.time is None or not self._facts.is_overwritten(delete.file, delete.key)

    def _put_delete(self, delete: Delete) -> None:
        if not delete.is_remembered:
            self._put(delete.file, delete.key, None)
            return
        table, _ = self._place(delete.file)
        table.is_closed = True
        self._round.single_changes.append(delete)

    def _is_delete_and_store(self, move: Move) -> bool:
        if move.unchanged or move.is_followed or move.departure:
            return False
        return self._facts.may_replace_rows(move.file)

    def _put(
        self, file: DescribedFile, key: Key, line: bytes | None, unchanged: Iterable[str] = ()
    ) -> None:
        table, collapsed = self._place(file)
        if key is None:
            collapsed.lines[len(collapsed.lines)] = line
            return
        key_type = tuple(map(type, key)) if type(key) is tuple else type(key)
        # 7 and "7" are two keys here, and one in the table.
        is_other_type = key_type != table.key_type and table.key_type is not None
        is_taken = len(table.files) > 1 and _is_of_another_file(table, collapsed, key)
        is_back = line is not None and collapsed.lines.get(key, line) is None
        needs_real_delete = is_back and not self._facts.has_only_source_columns(file)
        if is_other_type or is_taken or needs_real_delete:
            self._finish_round()
            table, collapsed = self._place(file)
        table.key_type = key_type
        collapsed.put(key, line, unchanged)

    def _place(self, file: DescribedFile) -> tuple[_TableRound, CollapsedChanges]:
        """Returns where a file's changes gather. It begins a new round if they cannot join this."""
        if self._last_place:
            table, collapsed = self._last_place
            if collapsed.file is file and not table.is_closed:
                return self._last_place
        name = (self._settings.table or file.id.name).casefold()
        if name in self._tables and not self._may_join(self._tables[name], file):
            self._finish_round()
        table = self._tables.setdefault(name, _TableRound())
        if file.id not in table.files:
            table.files[file.id] = CollapsedChanges(file)
            self._round.files.append(table.files[file.id])
        collapsed = table.files[file.id]
        collapsed.file = file  # an equal one, which the next change is then quick to match
        self._last_place = (table, collapsed)
        return self._last_place

    def _may_join(self, table: _TableRound, file: DescribedFile) -> bool:
        if table.is_closed:
            return False
        if file.id in table.files:
            return table.files[file.id].file == file
        if not self._settings.is_replica:
            return False  # appended rows keep their order
        # Keys of other fields cannot be compared.
        return all(other.file.key == file.key for other in table.files.values())

    def _finish_round(self) -> None:
        if self._round.files or self._round.single_changes:
            self._finished.append(self._round)
        self._round = Round()
        self._tables = {}
        self._last_place = None


def _is_of_another_file(table: _TableRound, collapsed: CollapsedChanges, key: Key) -> bool:
    return any(key in other.lines for other in table.files.values() if other is not collapsed)


def every_version(changes: Iterable[RecordChange]) -> Iterator[CollapsedChanges]:
    """Yields each record and each deleted key. They show what the tables must be able to hold."""
    records: dict[int, CollapsedChanges] = {}
    deletes: dict[int, CollapsedChanges] = {}
    for change in changes:
        identity = id(change.file)
        if identity not in records:
            records[identity] = CollapsedChanges(change.file)
            deletes[identity] = CollapsedChanges(change.file)
        if isinstance(change, Store | Move | Reinsert):
            versions = records[identity]
            versions.put(len(versions.lines), change.line, change.unchanged)
        if isinstance(change, Delete):
            deletes[identity].put(change.key, None)
        elif isinstance(change, Move):
            deletes[identity].put(change.old_key, None)
    yield from records.values()
    yield from (collapsed for collapsed in deletes.values() if collapsed.lines)
