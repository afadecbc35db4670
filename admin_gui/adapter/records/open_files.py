"""The files that events are being folded into: finds an event's file, and begins and ends them."""

from __future__ import annotations

from admin_gui.adapter.records import rules
from admin_gui.adapter.records.file_changes import FileChanges
from admin_gui.adapter.records.file_rows import FileRows
from admin_gui.adapter.records.layouts import Layouts
from admin_gui.adapter.records.states import Break, FileState, StoreState
from admin_gui.adapter.records.store import RecordStore
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.model.records import BreakReason
from admin_gui.sdk.event_format import Line, origin_of
from admin_gui.sdk.origins import may_be_same


def are_one_origin(same_origins: SameOrigins, one: str | None, other: str | None) -> bool:
    """Tells whether two origins agree as far as they are known, or are declared the same."""
    if may_be_same(one, other):
        return True
    return may_be_same(same_origins.representative(one), same_origins.representative(other))


class OpenFiles:
    """Holds the present state of every file, within one transaction of the store."""

    def __init__(self, store: RecordStore, state: StoreState) -> None:
        self._store = store
        self._state = state
        self._same_origins = SameOrigins(state.same_origins)
        self.layouts = Layouts(store)
        #: By their names in one letter case.
        self._files: dict[str, list[FileChanges]] = {}
        for file in store.files():
            if file.until is None:
                self._add(file)

    def _add(self, file: FileState) -> FileChanges:
        rows = FileRows(self._store, file, self._state.sources[file.source].horizon)
        changes = FileChanges(self._store, self.layouts, rows)
        self._files.setdefault(file.name.casefold(), []).append(changes)
        self._link_namesakes(file.name)
        return changes

    def _link_namesakes(self, name: str) -> None:
        all_rows = [changes.rows for changes in self._files[name.casefold()]]
        for rows in all_rows:
            rows.namesakes = [other for other in all_rows if other is not rows]
            rows.of_same_origin = [
                other for other in rows.namesakes if self._has_origin(other.file, rows.file.origin)
            ]

    def _has_origin(self, file: FileState, origin: str | None) -> bool:
        return are_one_origin(self._same_origins, file.origin, origin)

    def _all(self) -> list[FileChanges]:
        return [changes for namesakes in self._files.values() for changes in namesakes]

    def _named_by(self, source_id: int, line: Line) -> list[FileChanges]:
        """Returns a source's files with a line's name and origin, of any subscription."""
        name = line.file or ""
        return [
            changes
            for changes in self._files.get(name.casefold(), ())
            if changes.file.source == source_id
            and changes.file.name == name
            and may_be_same(changes.file.origin, origin_of(line))
        ]

    def file_of(self, source_id: int, line: Line, position: int) -> FileChanges:
        """Returns the file of a line's subscription and origin, which it begins if need be."""
        named = self._named_by(source_id, line)
        origin = origin_of(line)
        fitting = [each for each in named if each.file.subscription == line.subscription]
        # A `create` or a command may have come first, and named no subscription.
        unclaimed = [each for each in named if not each.file.subscription and not each.file.key]
        changes = next(iter(fitting + unclaimed), None)
        if changes is None:
            changes = self._begin(source_id, line, position, named)
        file = changes.file
        file.subscription = line.subscription
        if len(origin or "") > len(file.origin or ""):
            file.origin = origin
            self._link_namesakes(file.name)
        if file.exists_from is None:
            file.exists_from = position
        return changes

    def _begin(
        self, source_id: int, line: Line, position: int, of_other_subscriptions: list[FileChanges]
    ) -> FileChanges:
        file_id = self._store.new_file_id()
        name = line.file or ""
        file = FileState(file_id, source_id, name, line.subscription, origin_of(line), position)
        for other in of_other_subscriptions:
            if other.file.is_cleared_for_all:
                file.cleared_at = other.file.cleared_at
        return self._add_new(file)

    def _add_new(self, file: FileState) -> FileChanges:
        if not rules.keeps(self._state.sources[file.source].rules, file):
            file.is_kept = False
            file.fault = Break(file.since, BreakReason.NOT_KEPT)
        self._store.save_file(file)
        return self._add(file)

    def declare(self, source_id: int, create: Line, position: int) -> list[FileChanges]:
        """Takes a `create`, and returns the files that it describes."""
        if not self._named_by(source_id, create):
            self.file_of(source_id, create, position)
        described = self._named_by(source_id, create)
        for changes in described:
            if changes.file.exists_from is None:
                changes.file.exists_from = position
        return described

    def with_key(self, changes: FileChanges, key: tuple[str, ...], position: int) -> FileChanges:
        """Returns a file as it is once it has these key fields. Other fields make it begin anew."""
        file = changes.file
        file.key = file.key or key
        if sorted(file.key) == sorted(key):
            return changes
        successor = self._end(changes, position)
        successor.key = key
        successor.exists_from = position
        successor.is_kept = file.is_kept
        successor.cleared_at = file.cleared_at
        successor.fault = file.fault
        if file.records:
            successor.fault = Break(position, BreakReason.KEY_CHANGED)
        return self._add_new(successor)

    def clear(self, source_id: int, command: Line, position: int, *, is_drop: bool) -> None:
        """Takes a `refresh` or a `drop`. One that names only an origin means the file there."""
        if not command.file and not origin_of(command):
            self._state.sources[source_id].gap = Break(position, BreakReason.VAGUE_CLEARING)
            return
        if command.file and not self._meant_by(source_id, command):
            self.file_of(source_id, command, position)
        for changes in self._meant_by(source_id, command):
            successor = self._end(changes, position)
            successor.cleared_at = position
            successor.is_cleared_for_all = command.subscription is None
            if not is_drop:
                successor.exists_from = position
            self._add_new(successor)

    def note_loss(self, source_id: int, command: Line, position: int) -> None:
        """Breaks the file whose changes a source reports as lost, or else all of its files."""
        loss = Break(position, BreakReason.LOST)
        if not command.file:
            self._state.sources[source_id].gap = loss
            return
        named = self._meant_by(source_id, command)
        for changes in named or [self.file_of(source_id, command, position)]:
            if changes.file.is_kept:
                changes.file.fault = loss

    def _meant_by(self, source_id: int, command: Line) -> list[FileChanges]:
        """Returns the files that a command names, by their name or by their origin alone."""
        candidates = [each for each in self._all() if each.file.origin]
        if command.file:
            namesakes = self._files.get(command.file.casefold(), ())
            candidates = [each for each in namesakes if each.file.name == command.file]
        return [
            changes
            for changes in candidates
            if changes.file.source == source_id
            and command.subscription in (None, changes.file.subscription)
            and self._has_origin(changes.file, origin_of(command))
        ]

    def _end(self, changes: FileChanges, position: int) -> FileState:
        """Ends a file's state, and returns an empty one to follow it."""
        file = changes.file
        changes.rows.write()
        file.until = position
        self._store.save_file(file)
        self._files[file.name.casefold()].remove(changes)
        file_id = self._store.new_file_id()
        return FileState(file_id, file.source, file.name, file.subscription, file.origin, position)

    def write_rows(self) -> None:
        """Writes the records that wait."""
        for changes in self._all():
            changes.rows.write()

    def states(self) -> list[FileState]:
        """Returns the present state of every file."""
        return [changes.file for changes in self._all()]

    def save(self) -> None:
        """Writes all that has changed."""
        self.write_rows()
        for file in self.states():
            self._store.save_file(file)
