"""Lines of sqlrep.log, and how a front end says which of them it wants."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

import msgspec

#: The name under which the supervisor writes its own lines.
ADAPTER = "adapter"

#: A file's inode and first line, which follow it through a roll and change when it is emptied.
LogFileIdentity = tuple[int, bytes]


class LogLevel(StrEnum):
    """How grave a line is, from the least to the most."""

    DEBUG = "DEBUG"
    INFO = "INFO"
    WARNING = "WARNING"
    ERROR = "ERROR"


class LogPlace(NamedTuple):
    """A place between two lines. It stays valid when the log rolls."""

    file: LogFileIdentity
    offset: int


class LogLine(NamedTuple):
    """One line. A line of the startup block has the level and name of the line before it."""

    start: LogPlace
    end: LogPlace
    #: With control characters escaped, and cut if it is very long.
    text: str
    level: LogLevel
    name: str


class LogFilter(msgspec.Struct, frozen=True):
    """Says which lines are wanted. By default all are."""

    least_level: LogLevel = LogLevel.DEBUG
    #: Of a source or target, or `ADAPTER`.
    name: str = ""
    #: Looked for in any letter case.
    words: str = ""
    #: Only the lines that mark a start or a Check.
    starts: bool = False


class LogStretch(msgspec.Struct):
    """The wanted lines between two places. The places are None while the log is empty."""

    lines: list[LogLine] = []
    start: LogPlace | None = None
    end: LogPlace | None = None
    #: Whether the log has no more of them, in the direction in which it was read.
    is_all: bool = True
    #: The files that the log had. Whoever reads on passes them back.
    files: list[LogFileIdentity] = []
