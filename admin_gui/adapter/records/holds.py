"""Holds: a load or a Verify keeps the events after its position, and the sources go on.

Held events count towards the room of the kept records, not towards the journal's size. A hold
lapses with its process, and also once it no longer fits into that room.
"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import NamedTuple, Self

from admin_gui.adapter.journal.members import includes_source
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records import room, rules
from admin_gui.environment.folder import STATE
from admin_gui.model.entries import Kind
from admin_gui.model.standard_settings import records_limit
from admin_gui.sdk import shared_files


class Held(NamedTuple):
    """What all holds keep."""

    #: By the id of each source, the position from which its events stay.
    positions: dict[int, int]
    bytes: int


def _lock_path(folder: Path, token: str) -> Path:
    return folder / STATE / "holds" / token


class Hold:
    """Keeps the events from a position on, of one source or of all, until it is closed."""

    def __init__(self, folder: Path, position: int, source_id: int | None = None) -> None:
        import filelock

        self._folder = folder
        self._token = os.urandom(8).hex()
        self._path = _lock_path(folder, self._token)
        self._path.parent.mkdir(exist_ok=True)
        self._lock = filelock.FileLock(self._path, thread_local=False)
        self._lock.acquire()
        try:
            with Journal(folder) as journal, journal.transaction():
                _forget_lapsed(journal)
                query = "INSERT INTO holds VALUES (?, ?, ?)"
                journal.execute(query, self._token, source_id, position)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def move_to(self, position: int) -> None:
        """Lets the events before a position go."""
        with Journal(self._folder) as journal:
            journal.execute("UPDATE holds SET position = ? WHERE token = ?", position, self._token)

    def close(self) -> None:
        """Lets all events go. Its row in the journal is left for the next look at the holds."""
        self._lock.release()
        with contextlib.suppress(OSError):
            self._path.unlink()


def _is_alive(path: Path) -> bool:
    import filelock

    if not path.exists():
        return False
    try:
        with filelock.FileLock(path, timeout=0):
            pass
    except filelock.Timeout:
        return True
    shared_files.remove(path)
    return False


def _forget_lapsed(journal: Journal) -> None:
    for (token,) in journal.execute("SELECT token FROM holds"):
        if not _is_alive(_lock_path(journal.folder, token)):
            journal.execute("DELETE FROM holds WHERE token = ?", token)


def positions(journal: Journal, source_id: int) -> list[int]:
    """Returns the positions of the holds on a source's events, and writes nothing."""
    query = "SELECT token, position FROM holds WHERE ifnull(source, ?1) = ?1"
    holds = journal.execute(query, source_id)
    return [position for token, position in holds if _is_alive(_lock_path(journal.folder, token))]


def held(journal: Journal) -> Held:
    """Returns what the holds keep that have not lapsed. The caller has begun a transaction."""
    _forget_lapsed(journal)
    holds = journal.execute("SELECT position, source FROM holds ORDER BY position")
    while holds:
        found = _held_by(journal, holds)
        if found.bytes <= _spare_bytes(journal.folder, found.bytes):
            return found
        del holds[0]
    return Held({}, 0)


def _held_by(journal: Journal, holds: list[tuple[int, int | None]]) -> Held:
    positions = {}
    size = 0
    for source in journal.members(Kind.SOURCE):
        of_source = [position for position, chosen in holds if includes_source(chosen, source.id)]
        if of_source:
            positions[source.id] = min(of_source)
            query = "SELECT total(size) FROM blocks WHERE next > ? AND source = ?"
            size += int(journal.value(query, positions[source.id], source.id))
    return Held(positions, size)


def _spare_bytes(folder: Path, held_bytes: int) -> int:
    environment = rules.saved_environment(folder)
    limit = records_limit(environment.context if environment else None)
    # The room is half of the disk that would be free, and held events have used some of that.
    allowed = min(limit, room.allowed_bytes(folder, limit) + held_bytes // 2)
    return allowed - room.file_bytes(folder)
