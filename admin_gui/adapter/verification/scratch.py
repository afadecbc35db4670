"""A database for what one Verify must not hold in memory."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from admin_gui.sdk import shared_files


@contextlib.contextmanager
def scratch_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Gives a new database that nothing else reads, and deletes it at the end."""
    try:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
            yield database
    finally:
        shared_files.remove(path)
