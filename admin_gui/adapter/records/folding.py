"""Folds the journal's events into the kept records. Any process may, each in its turn."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Block, Journal
from admin_gui.adapter.log import log_file
from admin_gui.adapter.records import aligning, holds, room
from admin_gui.adapter.records.open_files import OpenFiles
from admin_gui.adapter.records.source_events import SourceEvents
from admin_gui.adapter.records.states import StoreState
from admin_gui.adapter.records.store import RecordsDamaged, RecordStore
from admin_gui.model.entries import Kind
from admin_gui.model.log import LogLevel

#: So much of the journal is folded in one transaction, and then up to the source's next commit.
BATCH_BYTES = 16 * 2**20
#: Records wait in memory until so much of the journal has been read.
_WAITING_BYTES = 2 * 2**20


def fold(folder: Path, position: int, check: Callable[[], object] = lambda: None) -> None:
    """Folds at least the events before a position, and has that on disk when it returns.

    `check` is called every so often, and may raise to end the work.
    """
    with Journal(folder) as journal, contextlib.closing(RecordStore(folder)) as store:
        fold_with(journal, store, position, check)


def fold_with(
    journal: Journal, store: RecordStore, position: int, check: Callable[[], object] = lambda: None
) -> None:
    """Does what `fold` does, on connections that are open and in no transaction."""
    try:
        _fold_batches(journal, store, position, check)
    except RecordsDamaged as error:
        log_file.add_message(journal.folder, LogLevel.WARNING, log_file.ADAPTER, str(error))
        _fold_batches(journal, store, position, check)


def _fold_batches(
    journal: Journal, store: RecordStore, position: int, check: Callable[[], object]
) -> None:
    while not _fold_batch(journal, store, position, check):
        check()
    store.give_room_back()


def _fold_batch(
    journal: Journal, store: RecordStore, position: int, check: Callable[[], object]
) -> bool:
    """Returns whether the position, or else the journal's end, has been reached."""
    # In this order: the journal as it is read must be no older than what another has folded.
    with store.transaction(), journal.transaction("DEFERRED"):
        state = aligning.align(journal, store)
        goal = min(position, journal.head)
        files = OpenFiles(store, state)
        batch = _Batch(journal, store, state, files)
        reached = batch.fold(goal, check)
        batch.write(reached)
        files.save()
        for source_state in state.sources.values():
            source_state.folded = max(source_state.folded, reached)
        state.position = max(state.position, reached)
        state.token = aligning.token_at(journal, state.position)
        store.save_state(state)
        room.report(store, state, files.states())
    return reached >= goal


class _Batch:
    """Folds the blocks of all sources in their order, within one transaction of the store."""

    def __init__(
        self, journal: Journal, store: RecordStore, state: StoreState, files: OpenFiles
    ) -> None:
        self._journal = journal
        self._store = store
        self._state = state
        self._files = files
        self._sources: dict[int, Member] = {each.id: each for each in journal.members(Kind.SOURCE)}
        self._events: dict[int, SourceEvents] = {}

    def fold(self, goal: int, check: Callable[[], object]) -> int:
        """Returns the position before which all is folded."""
        start = min((each.folded for each in self._state.sources.values()), default=goal)
        if start >= goal:
            return start
        read_bytes = 0
        waiting_bytes = 0
        for block in self._blocks_from(start):
            source_state = self._state.sources[block.source]
            if block.first >= source_state.folded:
                end = self._events_of(block).fold(block)
            else:
                end = block.first
            read_bytes += len(block.data)
            waiting_bytes += len(block.data)
            if waiting_bytes >= _WAITING_BYTES:
                waiting_bytes = 0
                self.write(end)
                check()
            if (end >= goal or read_bytes >= BATCH_BYTES) and self._may_end_at(block, end):
                return end
        return self._journal.head

    def write(self, position: int) -> None:
        """Writes the records that wait, which are those before a position, and sees to the room."""
        self._files.write_rows()
        present = self._files.states()
        room.keep_within_room(self._store, self._state, present, position, self._first_in_use)

    def _first_in_use(self, source_id: int) -> int:
        journal = self._journal
        targets = [each for each in journal.members(Kind.TARGET) if each.is_present]
        positions = [journal.position(target) for target in targets if target.reads(source_id)]
        return min([*positions, *holds.positions(journal, source_id), journal.head])

    def _blocks_from(self, position: int) -> Iterator[Block]:
        return self._journal.blocks(None, self._journal.block_id_before(position))

    def _events_of(self, block: Block) -> SourceEvents:
        if block.source not in self._events:
            source = self._sources[block.source]
            events = SourceEvents(self._journal, source, block.first, self._files)
            self._events[block.source] = events
        return self._events[block.source]

    def _may_end_at(self, block: Block, end: int) -> bool:
        """Tells whether a block has been folded, and ends its transaction."""
        query = "SELECT NOT continues AND next = ? FROM blocks WHERE id = ?"
        return bool(self._journal.value(query, end, block.id))
