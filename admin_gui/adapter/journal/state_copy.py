"""Reads all of `state/` as it is at one moment, while the adapter may run."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from admin_gui.adapter.journal.database_uri import database_uri
from admin_gui.adapter.journal.store import Journal, journal_path
from admin_gui.adapter.records.store import records_path
from admin_gui.adapter.status.status_file import read_status, status_path
from admin_gui.adapter.trends.store import trends_path
from admin_gui.environment.folder import STATE
from admin_gui.model.status import AdapterState
from admin_gui.sdk import shared_files

#: These belong to running processes, and mean nothing in a copy.
_OF_PROCESSES = ("heartbeat", "holds", "requests", "reserve", "supervisor.txt", "unit-order.json")
_PASSING_ENDINGS = (".lock", ".saving", "-wal", "-shm", "-journal")
#: A file up to this size is read at once. A larger one is never changed in place.
_SMALL_BYTES = 2**20
_PAGES_AT_ONCE = 2048


class StateAtMoment(NamedTuple):
    """The contents of `state/`, by path."""

    #: Each is in a transaction, and so goes on showing that moment.
    databases: dict[Path, sqlite3.Connection]
    files: dict[Path, bytes | BinaryIO]


@contextlib.contextmanager
def at_one_moment(folder: Path) -> Iterator[StateAtMoment]:
    """Gives the state. The sources wait only while its small files are read.

    While the journal is locked nothing is written to it or trimmed, so every position lies within
    it, and the kept records reach at least as far as it is trimmed.
    """
    state = StateAtMoment({}, {})
    with contextlib.ExitStack() as opened:
        with contextlib.ExitStack() as locked:
            if journal_path(folder).exists():
                journal = locked.enter_context(Journal(folder))
                locked.enter_context(journal.transaction())
                state.databases[journal_path(folder)] = _reading(journal_path(folder), opened)
                # Damaged records are left out. The restored adapter finds them lost, and says so.
                with contextlib.suppress(sqlite3.DatabaseError):
                    state.databases[records_path(folder)] = _reading(records_path(folder), opened)
            with contextlib.suppress(sqlite3.DatabaseError):  # none yet, or damaged
                state.databases[trends_path(folder)] = _reading(trends_path(folder), opened)
            for path in _plain_files(folder):
                with contextlib.suppress(FileNotFoundError):
                    state.files[path] = _content(path, opened)
        if status_path(folder) in state.files:
            state.files[status_path(folder)] = _as_stopped(folder)
        yield state


def _reading(path: Path, opened: contextlib.ExitStack) -> sqlite3.Connection:
    connection = sqlite3.connect(database_uri(path, "rw"), isolation_level=None, uri=True)
    opened.callback(connection.close)
    connection.execute("BEGIN")
    connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
    return connection


def _plain_files(folder: Path) -> Iterator[Path]:
    databases = (journal_path(folder), records_path(folder), trends_path(folder))
    for path in sorted((folder / STATE).rglob("*")):
        top_name = path.relative_to(folder / STATE).parts[0]
        if top_name in _OF_PROCESSES or path.name.endswith(_PASSING_ENDINGS):
            continue
        if path.is_file() and path not in databases:
            yield path


def _content(path: Path, opened: contextlib.ExitStack) -> bytes | BinaryIO:
    if path.stat().st_size <= _SMALL_BYTES:
        return shared_files.read_bytes(path)
    return opened.enter_context(shared_files.open_to_read(path))


def _as_stopped(folder: Path) -> bytes:
    """Returns the status, so that the copy does not take its adapter for one that has died."""
    status = read_status(folder)
    if status.is_running:
        status.state = AdapterState.STOPPED
    return json.dumps(msgspec.to_builtins(status)).encode()


def copy_database(connection: sqlite3.Connection, path: Path, check: Callable[[], object]) -> None:
    """Writes a database, as its connection sees it, to a new file. `check` may raise to end it."""
    with contextlib.closing(sqlite3.connect(path)) as copy:
        copy.execute("PRAGMA synchronous = OFF")
        connection.backup(copy, pages=_PAGES_AT_ONCE, progress=lambda *counts: check())
