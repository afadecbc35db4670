"""Reads sqlrep.log and its rolled files as one, in either direction, a piece at a time."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import log_path

SHOWN_BYTES = 2_000
_PIECE = 128 * 1024
_PREFIX = re.compile(rb"^\d{4}-\d\d-\d\d [\d:.]+ (\w+) +\[(.*?)\] ", re.MULTILINE)
_RANKS = {"DEBUG": 0, "INFO": 1, "WARNING": 2, "ERROR": 3, "CRITICAL": 3}

#: A file's inode and first line, which follow it through a roll and change when it is emptied.
Identity = tuple[int, bytes]


class Place(NamedTuple):
    file: Identity
    offset: int


class LogLine(NamedTuple):
    start: Place
    end: Place
    text: str
    #: A line of the startup block has those of the line before it.
    level: str
    name: str


class Wanted(NamedTuple):
    least_level: str = "DEBUG"
    name: str = ""
    #: Looked for in any letter case.
    words: str = ""
    #: Only the lines that mark a start or a Check.
    starts: bool = False

    def may_be_in(self, data: bytes) -> bool:
        if self.starts:
            return log_file.STARTED.encode() in data or log_file.CHECKED.encode() in data
        if self.words and self.words.casefold() not in data.decode(errors="replace").casefold():
            return False
        if log_file.BLOCK_HEADING.encode() in data or b"State : " in data:
            return True
        is_grave_enough = _RANKS[self.least_level] < 2 or any(
            word in data for word in (b"WARNING", b"ERROR", b"CRITICAL")
        )
        return (
            is_grave_enough and f"[{self.name}]".encode() in data if self.name else is_grave_enough
        )

    def takes(self, line: LogLine, whole: str) -> bool:
        if self.starts:
            return line.name == log_file.ADAPTER and whole.partition("] ")[2].startswith(
                (log_file.STARTED, log_file.CHECKED)
            )
        return (
            _RANKS.get(line.level, 1) >= _RANKS[self.least_level]
            and self.name in ("", line.name)
            and (not self.words or self.words.casefold() in whole.casefold())
        )


class Stretch(NamedTuple):
    """The wanted lines between two places, and whether the log has none beyond them in the direction read."""

    lines: list[LogLine]
    start: Place | None
    end: Place | None
    is_all: bool


class LogReader:
    """Holds no file open between calls, since Windows could not roll it."""

    def __init__(self, folder: Path) -> None:
        self._path = log_path(folder)
        self._known: set[Identity] = set()

    @contextlib.contextmanager
    def _files(self) -> Iterator[dict[Identity, BinaryIO]]:
        """Oldest first. Opened newest first, so that one that rolls meanwhile is met twice rather than never."""
        with contextlib.ExitStack() as stack:
            found: dict[Identity, BinaryIO] = {}
            for number in range(log_file.KEPT_FILES + 1):
                with contextlib.suppress(OSError):
                    file = stack.enter_context(open(log_file.rolled(self._path, number), "rb"))
                    if (first := file.readline(80)).endswith(b"\n") or len(first) == 80:
                        found.setdefault((os.fstat(file.fileno()).st_ino, first), file)
            yield dict(reversed(found.items()))
            self._known = set(found) or self._known

    def before(
        self, end: Place | None, wanted: Wanted, count: int, cancel: threading.Event
    ) -> Stretch:
        """The last lines before a place, or before the end of the log."""
        with self._files() as files:
            order = list(files)
            if end is None and order:
                end = Place(
                    order[-1], _line_start(files[order[-1]], files[order[-1]].seek(0, os.SEEK_END))
                )
            if end is None or end.file not in files:
                return Stretch([], end, end, True)
            lines: list[LogLine] = []
            for identity in reversed(order[: order.index(end.file) + 1]):
                file = files[identity]
                offset = end.offset if identity == end.file else file.seek(0, os.SEEK_END)
                while offset and not cancel.is_set():
                    start = _line_start(file, max(0, offset - _PIECE))
                    lines[:0] = _lines(file, identity, start, offset, wanted)
                    offset = start
                    if len(lines) >= count:
                        return Stretch(lines[-count:], lines[-count].start, end, False)
            return Stretch(lines, Place(order[0], 0), end, True)

    def after(
        self, start: Place | None, wanted: Wanted, count: int, cancel: threading.Event
    ) -> Stretch:
        """The first lines from a place on. If its file was emptied or removed, from what has been written since."""
        known = self._known
        with self._files() as files:
            order, end = list(files), start
            if (
                start is not None
                and start.file in files
                and files[start.file].seek(0, os.SEEK_END) >= start.offset
            ):
                todo = [start, *(Place(each, 0) for each in order[order.index(start.file) + 1 :])]
            else:
                todo = [
                    Place(each, 0)
                    for each in order
                    if each not in known or not start or each == start.file
                ]
            lines: list[LogLine] = []
            for identity, offset in todo:
                file = files[identity]
                size = _line_start(file, file.seek(0, os.SEEK_END))
                while offset < size and not cancel.is_set():
                    stop = min(size, _line_end(file, offset + _PIECE))
                    lines += _lines(file, identity, offset, stop, wanted)
                    offset = stop
                    if len(lines) >= count:
                        return Stretch(lines[:count], start, lines[count - 1].end, False)
                end = Place(identity, offset)
            return Stretch(lines, start, end, True)


def _line_start(file: BinaryIO, offset: int) -> int:
    """Where the line begins that holds this offset."""
    size = 4096
    while offset:
        start = file.seek(max(0, offset - size))
        if (found := file.read(offset - start).rfind(b"\n")) >= 0:
            return start + found + 1
        offset, size = start, min(size * 4, 2**22)
    return 0


def _line_end(file: BinaryIO, offset: int) -> int:
    file.seek(offset)
    while (piece := file.readline(2**22)) and not piece.endswith(b"\n"):
        pass
    return file.tell()


def _lines(
    file: BinaryIO, identity: Identity, start: int, end: int, wanted: Wanted
) -> list[LogLine]:
    if end - start > 4 * _PIECE:  # it holds a huge line, of which only the beginning is read
        found = []
        while start < end:
            stop = min(end, _line_end(file, start))
            file.seek(start)
            found += _parsed(
                file.read(min(stop - start, _PIECE)), identity, start, wanted, ("INFO", ""), stop
            )
            start = stop
        return found
    earlier = file.seek(max(0, start - 4096))
    data = file.read(end - earlier)
    if not wanted.may_be_in(data):
        return []
    level, name = (_PREFIX.findall(data, 0, start - earlier) or [(b"INFO", b"")])[-1]
    return _parsed(
        data[start - earlier :],
        identity,
        start,
        wanted,
        (level.decode(), name.decode(errors="replace")),
    )


def _parsed(
    data: bytes,
    identity: Identity,
    offset: int,
    wanted: Wanted,
    origin: tuple[str, str],
    end: int = 0,
) -> list[LogLine]:
    found = []
    for raw in data.removesuffix(b"\n").split(b"\n"):
        if prefix := _PREFIX.match(raw):
            origin = prefix[1].decode(), prefix[2].decode(errors="replace")
        whole = raw.decode(errors="replace").removesuffix("\r")
        start, offset = offset, end or offset + len(raw) + 1
        text = (
            whole
            if offset - start <= SHOWN_BYTES
            else f"{whole[:SHOWN_BYTES]}… ({offset - start:,} bytes)"
        )
        line = LogLine(Place(identity, start), Place(identity, offset), text, *origin)
        if wanted.takes(line, whole):
            found.append(line)
    return found
