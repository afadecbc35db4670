"""Compares large files with what was read of them, a little at a time, so that reading goes on."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from admin_gui.builtin.event_file.disk.content import CHUNK, FileContent
from admin_gui.builtin.event_file.position.mark import Mark
from admin_gui.builtin.event_file.position.mark_index import MarkIndex

#: One chunk is compared every so many seconds.
COMPARING_SECONDS = 0.25


class ChunkComparison:
    """Compares a file with all that had been read of it, a chunk at a time."""

    def __init__(self, mark: Mark) -> None:
        self.mark = mark
        self._done = 0
        self._crc = 0

    def step(self, file: FileContent) -> bool | None:
        """Returns whether they are equal, or None until that is known."""
        size = min(CHUNK, self.mark.offset - self._done)
        with file.open() as stream:
            stream.seek(self._done)
            self._crc = zlib.crc32(stream.read(size), self._crc)
        self._done += size
        if self._done < self.mark.offset:
            return None
        return self._crc == self.mark.whole


class LargeFileChecks:
    """The files of which only the edges were compared when they changed."""

    def __init__(self, marks: MarkIndex, content_of: Callable[[str], FileContent | None]) -> None:
        self._marks = marks
        self._content_of = content_of
        #: The numbers of their marks, in the order of their turns.
        self._waiting: dict[int, None] = {}
        self._comparison: ChunkComparison | None = None
        self._next_step = 0.0

    def add(self, marks: Iterable[Mark]) -> None:
        """Takes on those of the marks that need comparing."""
        for mark in marks:
            if mark.needs_comparing:
                self._waiting[mark.number] = None

    def step(self) -> str | None:
        """Compares one more chunk if that is due. Returns the name of a file that differs."""
        if not self._waiting or time.monotonic() < self._next_step:
            return None
        self._next_step = time.monotonic() + COMPARING_SECONDS
        number = next(iter(self._waiting))
        mark = self._marks.get(number)
        file = None
        if mark and mark.needs_comparing:
            file = self._content_of(mark.name)
        if mark is None or file is None:
            del self._waiting[number]
            return None
        comparison = self._comparison
        self._comparison = None  # unless this step succeeds
        if comparison is None or comparison.mark.number != number:
            comparison = ChunkComparison(mark)
        is_equal = comparison.step(file)
        if is_equal is None:
            self._comparison = comparison
            return None
        del self._waiting[number]
        if not is_equal:
            return mark.name
        if mark.stamp == comparison.mark.stamp:
            self._marks.put(replace(mark, needs_comparing=False))
        else:
            self._waiting[number] = None  # it has changed again meanwhile
        return None
