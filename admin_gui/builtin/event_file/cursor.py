"""Reads on in a file from where its mark ends."""

from __future__ import annotations

import contextlib

from admin_gui.builtin.event_file.disk.content import CHUNK, Edges, FileChanged, FileContent
from admin_gui.builtin.event_file.position.mark import Mark


class FileCursor:
    """An open file, at the end of what was read of it."""

    def __init__(self, file: FileContent, mark: Mark) -> None:
        self.file = file
        self._offset = mark.offset
        self._stack = contextlib.ExitStack()
        self._stream = self._stack.enter_context(file.open())
        self._edges = Edges()
        #: Whether anything follows the last chunk.
        self.has_more = True
        self._is_placed = False

    def is_at(self, file: FileContent, mark: Mark) -> bool:
        """Tells whether it can go on where this mark ends."""
        is_same_file = file.name == self.file.name and file.stamp == self.file.stamp
        return is_same_file and mark.offset == self._offset

    def take(self) -> tuple[Edges, bytes]:
        """Returns the edges of what was read before, and the next chunk."""
        with self._stack as stack:
            if not self._is_placed:
                self._edges = Edges.of(self._stream, self._offset)
                self._is_placed = True
            data = self.file.next_chunk(self._stream, CHUNK)
            # Only an archive stays open, since it is unpacked from its start.
            if self.file.is_compressed:
                self.has_more = bool(self._stream.peek(1))  # type: ignore[attr-defined]
            else:
                self.has_more = self._offset + len(data) < self.file.stamp.size
            if self.file.is_compressed and self.has_more:
                self._stack = stack.pop_all()
        edges = self._edges
        self._edges = edges.after(data)
        self._offset += len(data)
        return edges, data

    def close(self) -> None:
        """Closes the file."""
        with contextlib.suppress(FileChanged):
            self._stack.close()
