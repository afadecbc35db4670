"""The built-in source that reads events from files."""

from __future__ import annotations

import codecs
import heapq
import json
import os
import time
from collections import deque
from typing import Any, BinaryIO

from admin_gui.builtin.event_file.file_offsets import Edges, Mark
from admin_gui.builtin.event_file.file_set import FileSet
from admin_gui.sdk import (
    AbstractReader,
    AdminError,
    Boolean,
    File,
    Layout,
    Messages,
    ReadContext,
    key_parameter,
)

CHUNK = 2**20
#: More than the longest event, which is refused with its line.
LONGEST_LINE = 65 * 2**20
POLL_SECONDS = 0.02
#: So many files, those last written to, are looked at in each poll; the rest less often.
WATCHED_FILES = 8
#: In the offset, beside the mark of each file by its path: the setting under which they were read.
_SOURCE = ""


class EventFile(AbstractReader):
    """Reads JSON Lines, ours or Debezium's, from a file, a folder or a pattern, and follows them as they grow."""

    can_peek = True

    def getMetadata(self) -> Layout:
        return [
            File(
                "source",
                "File, folder or pattern",
                required=True,
                help="A pattern is such as events/*.jsonl.",
            ),
            Boolean(
                "follow",
                "Follow",
                default=True,
                help="Wait for more at the end. When off, the source ends there.",
            ),
            key_parameter(),
        ]

    def open(self, context: ReadContext) -> None:
        source = str(self.parameters["source"])
        stored = dict(context.offset or {})
        is_same_source = stored.pop(_SOURCE, None) == self._short(source)
        marks = {
            os.path.normpath(self.environment_folder / path): Mark(*mark)
            for path, mark in stored.items()
        }
        self._files = FileSet(
            source, marks, lambda path, text: self.log.warning("%s %s", self._short(path), text)
        )
        if not is_same_source:  # what only the earlier setting named is read no further
            marks = self._files.marks = {
                path: marks[path] for path in self._files.named() if path in marks
            }
        self._stored: dict[str, Any] = {}
        self._told = context.offset
        self._progress: tuple[object, int, int] = None, 0, 0
        self._waiting: deque[str] = deque()
        self._next_survey = 0.0
        self._watched: dict[str, object] = {}
        self._has_ended = False
        self._unfinished: dict[str, int] = {}
        # Raised, and so tried again: the file may yet come.
        if self._files.is_pattern:
            if not self.parameters["follow"] and not self._files.named():
                raise AdminError(f"No file matches {source}.")
        elif not os.path.exists(source) and not (marks and self.parameters["follow"]):
            raise AdminError(f"There is no file or folder {source}.")
        elif os.path.exists(source) and not os.access(source, os.R_OK):
            raise AdminError(f"Cannot read {source}: permission denied.")

    def eof(self) -> bool:
        return self._has_ended

    def read(self, context: ReadContext) -> Messages | None:
        is_surveyed = not self._waiting and self._survey()
        while self._waiting:
            if messages := self._read_from(self._waiting[0]):
                return messages
            self._waiting.popleft()
        if (stored := self._stored) is not self._told:
            is_new, self._told = stored != self._told, stored
            if is_new:  # so that a file that was empty or has moved is known after a restart
                self._next_survey = 0
                return Messages([], lambda count: stored, str)
        if self._files.unsettled:
            self._next_survey = 0
            time.sleep(POLL_SECONDS)
        elif is_surveyed and not self.parameters["follow"]:
            self._has_ended = True
        elif is_surveyed or self._next_survey:
            context.wait(POLL_SECONDS)
        return None

    def _survey(self) -> bool:
        """Look at every file if that is due. In between, the latest files and their folders tell of most news."""
        if time.monotonic() < self._next_survey and all(
            _stamp(path) == seen for path, seen in self._watched.items()
        ):
            return False
        began, files = time.thread_time(), self._files
        latest = heapq.nlargest(
            WATCHED_FILES, files.versions, lambda path: files.versions[path].time
        )
        # Before the survey, so that nothing that happens during it is taken as seen.
        paths = [files.source, *latest]
        self._watched = {path: _stamp(path) for path in {*paths, *map(os.path.dirname, paths)}}
        self._waiting.extend(self._changed_files())
        self._next_survey = time.monotonic() + min(20.0, 1000 * (time.thread_time() - began))
        return True

    def _read_from(self, path: str) -> Messages | None:
        self._next_survey = 0
        mark = self._files.marks[path]
        try:
            # Open only for this read, since Windows cannot rotate a file that is open.
            with open(path, "rb") as file:
                status, data = os.fstat(file.fileno()), self._whole_lines(path, file, mark)
                edges = Edges.of(file, mark.offset)
        except FileNotFoundError:
            status = None
        if status is None or status.st_ino != mark.inode or edges.crc != mark.edges:
            self._start_over(path)
            return None
        if not data:
            return None
        mark, lines = mark._replace(time=status.st_mtime_ns), data.splitlines()
        self._files.marks[path] = mark.after(
            edges, data, len(lines) - (not data.endswith((b"\n", b"\r")))
        )
        stored = self._stored = self._told = {
            **self._stored,
            self._short(path): list(self._files.marks[path]),
        }

        def offset_after(count: int) -> dict[str, Any]:
            if count == len(lines):
                return stored
            return {
                **stored,
                self._short(path): list(
                    mark.after(edges, b"".join(data.splitlines(True)[:count]), count)
                ),
            }

        return Messages(
            lines, offset_after, lambda index: f"{self._short(path)}, line {mark.lines + index + 1}"
        )

    def _start_over(self, path: str) -> None:
        """The file was rotated since the survey, and the order of what waits may no longer hold."""
        self._files.doubt(self._waiting)
        self._waiting = deque([path, *self._changed_files()])

    def _changed_files(self) -> list[str]:
        changed = self._files.survey()
        self._stored = {self._short(path): list(mark) for path, mark in self._files.marks.items()}
        self._stored[_SOURCE] = self._short(self._files.source)
        return changed

    def _whole_lines(self, path: str, file: BinaryIO, mark: Mark) -> bytes:
        file.seek(mark.offset)
        data = file.read(CHUNK)
        if not data.endswith(b"\n"):
            data += file.readline(LONGEST_LINE)
        if data.endswith(b"\n") or len(data) > LONGEST_LINE or data.startswith(codecs.BOM_UTF16_LE):
            return data
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        if end or not data.strip():
            return data[:end]
        if not self.parameters["follow"] or _parses(data):
            return data.removesuffix(b"\r")  # which may be half of a line break
        if self._unfinished.get(path) != mark.offset:
            self._unfinished[path] = mark.offset
            self.log.info(
                "%s, line %d is not complete yet. Waiting for the rest.",
                self._short(path),
                mark.lines + 1,
            )
        return b""

    def _short(self, path: str) -> str:
        """Relative inside the environment, so that its folder can be moved."""
        return path.removeprefix(os.path.join(self.environment_folder, ""))

    def progress(self) -> tuple[int, int]:
        if self._progress[0] is not self._stored:  # a folder may have many thousands of files
            done = sum(mark.offset for mark in self._files.marks.values())
            self._progress = (
                self._stored,
                done,
                max(done, sum(each.size for each in self._files.versions.values())),
            )
        return self._progress[1:]


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _parses(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line, parse_int=str), dict)
    except (ValueError, RecursionError):
        return False
