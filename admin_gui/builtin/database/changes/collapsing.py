"""Gathers changes into rounds, in which each table gets a few large writes with the same result as the many small."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from admin_gui.builtin.database.changes.change_types import (
    Declare,
    Delete,
    FileId,
    Key,
    Move,
    RecordChange,
    Reinsert,
    RepeatCheck,
    SourceFile,
    Store,
)
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.settings import DatabaseSettings

#: A change that depends on what the tables hold, and so is made on its own.
SingleChange = Delete | Move | Reinsert | RepeatCheck


@dataclass
class Round:
    """The records of all parts are written, then their deletes, and then the single changes in their order.

    With deletes last, a foreign key that cascades finds only the rows that the source would have it find.
    """

    parts: list[CollapsedChanges] = field(default_factory=list)
    single_changes: list[SingleChange] = field(default_factory=list)


@dataclass
class _Table:
    """What the round has for one table. Of the files that share it, no two have the same key in one round."""

    parts: dict[FileId, CollapsedChanges] = field(default_factory=dict)
    key_type: object = None
    #: Whether the round has a single change for it, which nothing may overtake.
    is_closed: bool = False


class Collapser:
    """Two questions about a file's table decide how far its changes collapse.

    `may_replace_rows`: whether a delete and an insert do as well as an update of the key.
    `has_only_source_columns`: whether an update does as well as a delete and an insert.
    """

    def __init__(
        self,
        settings: DatabaseSettings,
        may_replace_rows: Callable[[SourceFile], bool],
        has_only_source_columns: Callable[[SourceFile], bool],
    ) -> None:
        self._settings = settings
        self._may_replace_rows = may_replace_rows
        self._has_only_source_columns = has_only_source_columns
        self._round = Round()
        self._finished: list[Round] = []
        self._tables: dict[str, _Table] = {}
        self._last_place: tuple[_Table, CollapsedChanges] | None = None

    def rounds(self, changes: Iterable[RecordChange]) -> Iterator[Round]:
        """Each round must be written before the next is taken."""
        for change in changes:
            if type(change) is Store:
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
        elif isinstance(change, Delete) and change.departure is None:
            self._delete(change)
        elif isinstance(change, Move) and self._is_delete_and_store(change):
            self._put(change.file, change.old_key, None)
            self._put(change.file, change.key, change.line)
        elif not isinstance(change, Store):
            self._round.single_changes.append(change)
            self._finish_round()

    def _delete(self, delete: Delete) -> None:
        if not delete.is_remembered:
            self._put(delete.file, delete.key, None)
            return
        table, _ = self._place(delete.file)
        table.is_closed = True
        self._round.single_changes.append(delete)

    def _is_delete_and_store(self, move: Move) -> bool:
        if move.unchanged or move.is_followed or move.departure:
            return False
        return self._may_replace_rows(move.file)

    def _put(
        self, file: SourceFile, key: Key, line: bytes | None, unchanged: Iterable[str] = ()
    ) -> None:
        table, part = self._place(file)
        if key is None:
            part.lines[len(part.lines)] = line
            return
        key_type = tuple(map(type, key)) if type(key) is tuple else type(key)
        # 7 and "7" are two keys here, and one in the table.
        is_other_type = key_type != table.key_type and table.key_type is not None
        is_taken = len(table.parts) > 1 and any(
            key in each.lines for each in table.parts.values() if each is not part
        )
        is_back = line is not None and part.lines.get(key, line) is None
        if is_other_type or is_taken or (is_back and not self._has_only_source_columns(file)):
            self._finish_round()
            table, part = self._place(file)
        table.key_type = key_type
        part.put(key, line, unchanged)

    def _place(self, file: SourceFile) -> tuple[_Table, CollapsedChanges]:
        """Returns where the round gathers a file's changes. Begins a new round if they cannot join this one."""
        last = self._last_place
        if last and last[1].file is file and not last[0].is_closed:
            return last
        stem = (self._settings.table or file.id.name).casefold()
        if stem in self._tables and not self._may_join(self._tables[stem], file):
            self._finish_round()
        table = self._tables.setdefault(stem, _Table())
        if file.id not in table.parts:
            table.parts[file.id] = CollapsedChanges(file)
            self._round.parts.append(table.parts[file.id])
        part = table.parts[file.id]
        part.file = file  # an equal one, which the next change is then quick to match
        self._last_place = (table, part)
        return self._last_place

    def _may_join(self, table: _Table, file: SourceFile) -> bool:
        if table.is_closed:
            return False
        if file.id in table.parts:
            return table.parts[file.id].file == file
        # Appended rows keep their order, and keys of other fields cannot be compared.
        return self._settings.is_replica and all(
            part.file.key == file.key for part in table.parts.values()
        )

    def _finish_round(self) -> None:
        if self._round.parts or self._round.single_changes:
            self._finished.append(self._round)
        self._round = Round()
        self._tables = {}
        self._last_place = None


def every_version(changes: Iterable[RecordChange]) -> Iterator[CollapsedChanges]:
    """Yields parts with each record and each deleted key. They show what room the tables need, and are not written."""
    records: dict[int, CollapsedChanges] = {}
    deletes: dict[int, CollapsedChanges] = {}
    for change in changes:
        if isinstance(change, RepeatCheck):
            continue
        file = change.file
        if id(file) not in records:
            records[id(file)] = CollapsedChanges(file)
            deletes[id(file)] = CollapsedChanges(file)
        if isinstance(change, Store | Move | Reinsert):
            part = records[id(file)]
            part.put(len(part.lines), change.line, change.unchanged)
        if isinstance(change, Delete | Move):
            deletes[id(file)].put(change.old_key if isinstance(change, Move) else change.key, None)
    yield from records.values()
    yield from (part for part in deletes.values() if part.lines)
