"""Reads sqlrep.log and its rolled files as one, in either direction, a piece at a time."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.parsing import PIECE_BYTES, line_end, line_start, wanted_lines
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import log_path
from admin_gui.model.log import LogFileIdentity, LogFilter, LogLine, LogPlace, LogStretch
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: So much of a file's first line is part of its identity.
_IDENTITY_BYTES = 80
_GLANCE_SECONDS = 0.1

#: The oldest first.
_OpenFiles = dict[LogFileIdentity, BinaryIO]


class LogReader:
    """Reads an environment's log. It holds no file open between two calls.

    `known_files` are the `files` of the last stretch that an earlier reader gave.
    """

    def __init__(self, folder: Path, known_files: Iterable[LogFileIdentity] = ()) -> None:
        self._path = log_path(folder)
        self._known_files = list(known_files)

    def before(
        self, end: LogPlace | None, wanted: LogFilter, count: int, cancel: threading.Event
    ) -> LogStretch:
        """Returns the last lines before a place, or before the end of the log."""
        with self._open_files() as files:
            order = list(files)
            if end is None and order:
                end = LogPlace(order[-1], _end_of_whole_lines(files[order[-1]]))
            if end is None or end.file not in files:
                return self._stretch([], end, end, is_all=True)
            lines: list[LogLine] = []
            for identity in reversed(order[: order.index(end.file) + 1]):
                file = files[identity]
                offset = end.offset if identity == end.file else _size(file)
                while offset and not cancel.is_set():
                    start = line_start(file, max(0, offset - PIECE_BYTES))
                    lines[:0] = wanted_lines(file, LogPlace(identity, start), offset, wanted)
                    offset = start
                    if len(lines) >= count:
                        return self._stretch(lines[-count:], lines[-count].start, end, is_all=False)
            return self._stretch(lines, LogPlace(order[0], 0), end, is_all=True)

    def after(
        self, start: LogPlace | None, wanted: LogFilter, count: int, cancel: threading.Event
    ) -> LogStretch:
        """Returns the first lines from a place on, or from the beginning of the log.

        If the place's file was emptied or removed, they are of what has been written since.
        """
        known_before = self._known_files
        with self._open_files() as files:
            lines: list[LogLine] = []
            end = start
            for identity, offset in _unread(files, start, known_before):
                file = files[identity]
                size = _end_of_whole_lines(file)
                while offset < size and not cancel.is_set():
                    stop = min(size, line_end(file, offset + PIECE_BYTES))
                    lines += wanted_lines(file, LogPlace(identity, offset), stop, wanted)
                    offset = stop
                    if len(lines) >= count:
                        del lines[count:]
                        return self._stretch(lines, start, lines[-1].end, is_all=False)
                end = LogPlace(identity, offset)
            return self._stretch(lines, start, end, is_all=True)

    def wait_after(
        self, start: LogPlace | None, wanted: LogFilter, count: int, cancel: threading.Event
    ) -> LogStretch:
        """Returns what `after` does, once that has a line or the wait is cancelled."""
        while True:
            seen = stamp(self._path)
            stretch = self.after(start, wanted, count, cancel)
            if stretch.lines:
                return stretch
            start = stretch.end
            while not cancel.wait(_GLANCE_SECONDS) and stamp(self._path) == seen:
                pass
            if cancel.is_set():
                return stretch

    def _stretch(
        self, lines: list[LogLine], start: LogPlace | None, end: LogPlace | None, *, is_all: bool
    ) -> LogStretch:
        return LogStretch(lines, start, end, is_all, self._known_files)

    @contextlib.contextmanager
    def _open_files(self) -> Iterator[_OpenFiles]:
        """Opens the newest first, so that one that rolls meanwhile is met twice, and not never."""
        with contextlib.ExitStack() as stack:
            newest_first: _OpenFiles = {}
            refusals = []
            for number in range(log_file.KEPT_FILES + 1):
                try:
                    path = log_file.rolled(self._path, number)
                    file = stack.enter_context(shared_files.open_to_read(path))
                    identity = _identity(file)
                except (FileNotFoundError, NotADirectoryError):
                    continue
                except OSError as error:
                    refusals.append(error)
                    continue
                if identity:
                    newest_first.setdefault(identity, file)
            if refusals and not newest_first:
                raise AdminError(f"Cannot read {self._path}: {refusals[0].strerror}.")
            if newest_first:
                self._known_files = list(newest_first)
            yield dict(reversed(newest_first.items()))


def _identity(file: BinaryIO) -> LogFileIdentity | None:
    """Returns None until the first line has been written."""
    first_line = file.readline(_IDENTITY_BYTES)
    if first_line.endswith(b"\n") or len(first_line) == _IDENTITY_BYTES:
        return os.fstat(file.fileno()).st_ino, first_line
    return None


def _unread(
    files: _OpenFiles, start: LogPlace | None, known_files: list[LogFileIdentity]
) -> list[LogPlace]:
    """Returns where reading begins in each file that has lines after a place."""
    order = list(files)
    if start is None:
        return [LogPlace(identity, 0) for identity in order]
    if start.file in files and _size(files[start.file]) >= start.offset:
        later = order[order.index(start.file) + 1 :]
        return [start, *(LogPlace(identity, 0) for identity in later)]
    written_since = [each for each in order if each not in known_files or each == start.file]
    return [LogPlace(identity, 0) for identity in written_since]


def _size(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def _end_of_whole_lines(file: BinaryIO) -> int:
    return line_start(file, _size(file))
