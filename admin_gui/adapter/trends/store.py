"""The database of trends: each sample goes into steps of several lengths, and old steps go."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from admin_gui.environment.folder import STATE
from admin_gui.model.trends import KEPT_SECONDS, SAMPLE_SECONDS, MarkKind

#: Stands for the whole environment in the place of a member's id in the journal.
WHOLE = 0
MOST_MARKS = 50_000

_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
#: For how long the steps of each length are kept, the shortest first.
KEPT_BY_STEP = {
    SAMPLE_SECONDS: _HOUR + _MINUTE,
    _MINUTE: 3 * _DAY,
    10 * _MINUTE: 8 * _DAY,
    _HOUR: KEPT_SECONDS + _DAY,
}

# The key begins with the time, so that a sample of all members touches only a few pages.
_TABLES = """
    CREATE TABLE IF NOT EXISTS steps (
        length INTEGER, start INTEGER, member INTEGER,
        seconds REAL, events INTEGER, peak_rate REAL,
        lag_seconds REAL, lag_events INTEGER, failures INTEGER, furthest_behind INTEGER,
        PRIMARY KEY (length, start, member)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS marks (time REAL, member INTEGER, kind TEXT, text TEXT);
    CREATE INDEX IF NOT EXISTS marks_by_time ON marks (time);
    PRAGMA user_version = 1"""
_ADD_TO_STEP = """
    INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET
        seconds = seconds + excluded.seconds,
        events = events + excluded.events,
        peak_rate = max(peak_rate, excluded.peak_rate),
        lag_seconds = max(lag_seconds, excluded.lag_seconds),
        lag_events = max(lag_events, excluded.lag_events),
        failures = failures + excluded.failures,
        furthest_behind = iif(
            excluded.lag_seconds > lag_seconds, excluded.furthest_behind, furthest_behind)"""


class Sample(NamedTuple):
    """What one member did since the sample before. One that did nothing needs none."""

    member: int
    #: The time that it covers.
    seconds: float
    events: int = 0
    peak_rate: float = 0
    lag_seconds: float = 0
    lag_events: int = 0
    failures: int = 0
    #: In the sample of the `WHOLE`, the member with the highest lag.
    furthest_behind: int = WHOLE


class StoredMark(NamedTuple):
    """A mark that knows its member by id, and so outlasts a rename."""

    time: float
    member: int
    kind: MarkKind
    text: str


def trends_path(folder: Path) -> Path:
    """Returns where an environment's trends are kept."""
    return folder / STATE / "trends.db"


class TrendStore:
    """Writes trends. Raises `sqlite3.Error`."""

    def __init__(self, folder: Path) -> None:
        self._sql = sqlite3.connect(trends_path(folder), isolation_level=None)
        try:
            self._sql.executescript(f"""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                {_TABLES}""")
        except sqlite3.Error:
            self._sql.close()
            raise

    def close(self) -> None:
        """Closes the database."""
        self._sql.close()

    def add(self, now: float, samples: Iterable[Sample], marks: Iterable[StoredMark] = ()) -> None:
        """Adds the samples of one moment, with the marks since the moment before."""
        rows = [
            (length, int(now // length) * length, *sample)
            for sample in samples
            for length in KEPT_BY_STEP
        ]
        with self._transaction():
            self._sql.executemany(_ADD_TO_STEP, rows)
            self._sql.executemany("INSERT INTO marks VALUES (?, ?, ?, ?)", marks)

    def prune(self, now: float) -> None:
        """Removes what is too old. Its room is used again."""
        with self._transaction():
            for length, kept in KEPT_BY_STEP.items():
                query = "DELETE FROM steps WHERE length = ? AND start < ?"
                self._sql.execute(query, (length, now - kept))
            self._sql.execute("DELETE FROM marks WHERE time < ?", (now - KEPT_SECONDS,))
            query = "DELETE FROM marks WHERE rowid <= (SELECT max(rowid) FROM marks) - ?"
            self._sql.execute(query, (MOST_MARKS,))

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        self._sql.execute("BEGIN IMMEDIATE")
        with self._sql:
            yield
