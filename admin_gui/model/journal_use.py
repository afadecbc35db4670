"""How much of the journal is in use, and what has passed through it."""

from __future__ import annotations

import msgspec


class FileCounts(msgspec.Struct):
    """The events that one source has read for one file."""

    file: str
    source: str
    #: By operation.
    counts: dict[str, int]
    #: When the latest of them came, in seconds since 1970.
    last_time: float


class JournalUse(msgspec.Struct, frozen=True):
    """The journal's room, in bytes, and the counts of its files."""

    limit: int
    #: All that it holds, delivered or not.
    kept: int = 0
    #: What some target has yet to get. Only that can fill the journal and pause a source.
    waiting: int = 0
    #: When its oldest event came, in seconds since 1970.
    oldest_time: float | None = None
    #: How long the room would last at the recent pace, if the slowest target got nothing more.
    seconds_left: float | None = None
    #: The busiest files, the busiest first.
    files: list[FileCounts] = []
    #: The number of all files, listed or not.
    file_count: int = 0
