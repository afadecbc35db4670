"""Reads a file of the replicator's messages. Each is to it what a line is to a file of JSON."""

from __future__ import annotations

from functools import cached_property
from typing import IO

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.replicator.messages.elements import MAX_MESSAGE_BYTES
from admin_gui.builtin.replicator.messages.framing import HEAD_BYTES, Framing


class CaptureContent(FileContent):
    """A capture as it was when it had a stamp."""

    has_line_breaks = False

    @cached_property
    def framing(self) -> Framing:
        """Tells how it is divided."""
        with self.open() as stream:
            return Framing(stream.read(HEAD_BYTES))

    def next_chunk(self, stream: IO[bytes], size: int) -> bytes:
        """Reads about so many bytes, and on to the end of a message if there is one."""
        most = size + HEAD_BYTES + MAX_MESSAGE_BYTES
        if not self.is_compressed:
            most = min(most, max(0, self.stamp.size - stream.tell()))
        return self.framing.read(stream, size, most)

    def whole_part(self, data: bytes) -> bytes:
        """Returns a chunk without a last message that its writer has not finished."""
        if not self.is_compressed and self.stamp.size < HEAD_BYTES:
            return b""  # its framing is not known yet
        return data[: sum(map(len, self.framing.frames(data)))]

    def split(self, data: bytes) -> list[bytes]:
        """Returns the messages of a chunk with their descriptor words, and what is left of one."""
        frames = self.framing.frames(data)
        rest = data[sum(map(len, frames)) :]
        return [*frames, rest] if rest else frames
