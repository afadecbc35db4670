"""Turns a piece of one log file into the lines that a filter wants."""

from __future__ import annotations

import re
from typing import BinaryIO, NamedTuple

from admin_gui.adapter.log import log_file
from admin_gui.model.log import ADAPTER, LogFileIdentity, LogFilter, LogLevel, LogLine, LogPlace

#: So much of a file is read at a time, and then on to the end of a line.
PIECE_BYTES = 128 * 1024
SHOWN_BYTES = 2_000
_LARGEST_READ = 2**22
#: How far before a piece the line is looked for that a startup block follows.
_LOOK_BACK_BYTES = 4096
_PREFIX = re.compile(rb"^\d{4}-\d\d-\d\d [\d:.]+ (\w+) +\[(.*?)\] ", re.MULTILINE)
#: By the word in the file. Any other counts as INFO.
_LEVELS = {level.encode(): level for level in LogLevel} | {b"CRITICAL": LogLevel.ERROR}
_RANKS = {level: rank for rank, level in enumerate(LogLevel)}
_GRAVE_WORDS = (b"WARNING", b"ERROR", b"CRITICAL")
_START_MARKS = (log_file.STARTED, log_file.CHECKED)


class _Heading(NamedTuple):
    """What a line's prefix says. It holds for the lines after it that have none."""

    level: LogLevel = LogLevel.INFO
    name: str = ""


def _heading(level: bytes, name: bytes) -> _Heading:
    return _Heading(_LEVELS.get(level, LogLevel.INFO), name.decode(errors="replace"))


def line_start(file: BinaryIO, offset: int) -> int:
    """Returns where the line begins that holds an offset."""
    size = 4096
    while offset:
        start = file.seek(max(0, offset - size))
        line_break = file.read(offset - start).rfind(b"\n")
        if line_break >= 0:
            return start + line_break + 1
        offset = start
        size = min(size * 4, _LARGEST_READ)
    return 0


def line_end(file: BinaryIO, offset: int) -> int:
    """Returns where the line ends that holds an offset."""
    file.seek(offset)
    while True:
        piece = file.readline(_LARGEST_READ)
        if not piece or piece.endswith(b"\n"):
            return file.tell()


def wanted_lines(file: BinaryIO, start: LogPlace, end: int, wanted: LogFilter) -> list[LogLine]:
    """Returns the wanted lines from a place up to an offset in the same file."""
    if end - start.offset > 4 * PIECE_BYTES:
        return _lines_around_huge_one(file, start, end, wanted)
    earlier = file.seek(max(0, start.offset - _LOOK_BACK_BYTES))
    data = file.read(end - earlier)
    if not _may_hold(data, wanted):
        return []
    prefixes = _PREFIX.findall(data, 0, start.offset - earlier)
    heading = _heading(*prefixes[-1]) if prefixes else _Heading()
    lines = []
    offset = start.offset
    for raw in data[offset - earlier :].removesuffix(b"\n").split(b"\n"):
        heading = _heading_of(raw, heading)
        next_offset = offset + len(raw) + 1
        whole = raw.decode(errors="replace").removesuffix("\r")
        if _is_wanted(whole, heading, wanted):
            lines.append(_line(whole, heading, start.file, offset, next_offset))
        offset = next_offset
    return lines


def _lines_around_huge_one(
    file: BinaryIO, start: LogPlace, end: int, wanted: LogFilter
) -> list[LogLine]:
    """Reads line by line, and only the beginning of each."""
    lines = []
    heading = _Heading()
    offset = start.offset
    while offset < end:
        next_offset = min(end, line_end(file, offset))
        if next_offset <= offset:
            break  # the file has been emptied meanwhile
        file.seek(offset)
        raw = file.read(min(next_offset - offset, PIECE_BYTES))
        heading = _heading_of(raw, heading)
        whole = raw.decode(errors="replace").removesuffix("\n").removesuffix("\r")
        if _is_wanted(whole, heading, wanted):
            lines.append(_line(whole, heading, start.file, offset, next_offset))
        offset = next_offset
    return lines


def _heading_of(raw: bytes, previous: _Heading) -> _Heading:
    prefix = _PREFIX.match(raw)
    if prefix is None:
        return previous
    return _heading(prefix[1], prefix[2])


def _line(whole: str, heading: _Heading, file: LogFileIdentity, start: int, end: int) -> LogLine:
    text = whole
    if end - start > SHOWN_BYTES:
        text = f"{whole[:SHOWN_BYTES]}… ({end - start:,} bytes)"
    return LogLine(LogPlace(file, start), LogPlace(file, end), log_file.one_line(text), *heading)


def _may_hold(data: bytes, wanted: LogFilter) -> bool:
    """Rules out most pieces at a glance, which keeps a search through all files quick."""
    if wanted.starts:
        return any(mark.encode() in data for mark in _START_MARKS)
    if wanted.words and wanted.words.casefold() not in data.decode(errors="replace").casefold():
        return False
    if log_file.BLOCK_HEADING.encode() in data or b"State : " in data:
        return True
    if wanted.name and f"[{wanted.name}]".encode() not in data:
        return False
    if _RANKS[wanted.least_level] >= _RANKS[LogLevel.WARNING]:
        return any(word in data for word in _GRAVE_WORDS)
    return True


def _is_wanted(whole: str, heading: _Heading, wanted: LogFilter) -> bool:
    if wanted.starts:
        message = whole.partition("] ")[2]
        return heading.name == ADAPTER and message.startswith(_START_MARKS)
    if _RANKS[heading.level] < _RANKS[wanted.least_level]:
        return False
    if wanted.name and wanted.name != heading.name:
        return False
    return not wanted.words or wanted.words.casefold() in whole.casefold()
