"""Lists the kept files as they are now, and takes the operator's word that one is complete."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.membership import existing
from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.records import folding
from admin_gui.adapter.records.breaks import Breaks
from admin_gui.adapter.records.states import Break, FileState
from admin_gui.adapter.records.store import RecordsDamaged, RecordStore
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.records import KeptFileSummary


class InitialState(NamedTuple):
    """What has come for a broken file since its gap."""

    file: FileState
    gap: Break
    #: The records that have come or changed since, and those that have not.
    newer: int
    older: int


@contextlib.contextmanager
def present_files(folder: Path, check: Callable[[], object]) -> Iterator[PresentFiles]:
    """Folds all that the journal holds, and gives the files. Nobody else folds meanwhile."""
    with Journal(folder) as journal, contextlib.closing(RecordStore(folder)) as store:
        folding.fold_with(journal, store, BEYOND_END, check)
        with store.transaction():
            yield PresentFiles(journal, store)


def files_beyond_journal(folder: Path, entry: Entry) -> list[FileState]:
    """Returns a source's kept files, or none if the journal has all to make them again."""
    with existing(folder) as journal, contextlib.closing(RecordStore(folder)) as store:
        source = journal.member_for(entry) if journal else None
        if source is None or not source.trimmed:
            return []
        with contextlib.suppress(RecordsDamaged), store.transaction("DEFERRED"):
            files = [file for file in store.files() if file.source == source.id]
            return [file for file in files if file.until is None and file.records]
    return []


class PresentFiles:
    """The files at the position up to which they are folded, within one transaction."""

    def __init__(self, journal: Journal, store: RecordStore) -> None:
        self.journal = journal
        self._store = store
        state = store.state()
        self._position = state.position
        #: What records.db takes on disk.
        self.used_bytes = store.used_bytes
        self._breaks = Breaks(journal, state, self._position)
        self._files = [
            file for file in store.files() if file.until is None and file.exists_from is not None
        ]

    def summaries(self) -> list[KeptFileSummary]:
        """Returns each file's counts and state, by source and name."""
        names = {source.id: source.name for source in self.journal.members(Kind.SOURCE)}
        summaries = []
        for file in sorted(self._files, key=lambda file: (file.source, file.name.casefold())):
            gap = self._breaks.of(file)
            summary = KeptFileSummary(
                source=names[file.source],
                name=file.name,
                subscription=file.subscription,
                origin=file.origin,
                records=file.records,
                bytes=file.size,
                completeness=self._breaks.completeness(file),
                reason=gap.reason if gap else None,
                can_confirm=self._breaks.can_confirm(file),
            )
            summaries.append(summary)
        return summaries

    def of_source(self, source: Member) -> list[FileState]:
        """Returns the files of one source."""
        return [file for file in self._files if file.source == source.id]

    def is_broken(self, file: FileState) -> bool:
        """Tells whether a file lacks the effect of some events."""
        return self._breaks.of(file) is not None

    def initial_state(self, file: FileState) -> InitialState | None:
        """Returns what the operator may confirm as complete, if there is any."""
        gap = self._breaks.of(file)
        if gap is None or not self._breaks.can_confirm(file):
            return None
        query = "SELECT count(*) FROM records WHERE file = ? AND position < ? AND length(line)"
        older = self._store.value(query, file.id, gap.position)
        return InitialState(file, gap, file.records - older, older)

    def confirm(self, initial_state: InitialState) -> None:
        """Makes a file whole. The records that the initial state lacks no longer exist."""
        file = initial_state.file
        older = "FROM records WHERE file = ?1 AND position < ?2 AND length(line)"
        which = (file.id, initial_state.gap.position)
        file.size -= int(self._store.value(f"SELECT total(length(line)) {older}", *which))
        file.records -= initial_state.older
        # They can still be read at every earlier position, where the file stays broken.
        columns = "file, key, ?3, position, layout, checksum, line"
        self._store.execute(
            f"INSERT INTO replaced SELECT {columns} {older}", *which, self._position - 1
        )
        self._store.execute(f"DELETE {older}", *which)
        file.confirmed_at = self._position
        file.confirmed_break = initial_state.gap.position
        file.revision += 1
        self._store.save_file(file)
