"""Finds the messages in a capture: a file that holds them end to end, or as a data set's records.

A *frame* is one message with the descriptor words that belong to it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import IO

from admin_gui.builtin.replicator.messages.elements import (
    ELEMENT_START,
    HEADER_TAGS,
    MAX_MESSAGE_BYTES,
    PADDING,
    has_tag,
    order_at,
)

#: So many bytes at the start of a capture tell its framing.
HEAD_BYTES = 16
_WORD = 4
_CHUNK = 2**20
_NO_DATA = tuple("NOSPRE".encode(codec) for codec in ("cp037", "ascii"))
#: The segment bytes of a record's first and middle parts.
_GOES_ON = (1, 3)
_MOST_SEGMENTS = 200_000
_MOST_EXACT_READS = 16
_HEADER_TAG = re.compile(b"|".join(HEADER_TAGS))


class Container(Enum):
    """What lies around the messages."""

    NOTHING = auto()
    RECORDS = auto()
    BLOCKS = auto()


#: How many descriptor words stand before a message.
_LEADING_WORDS = {Container.NOTHING: 0, Container.RECORDS: 1, Container.BLOCKS: 2}


class _NoFrame(Exception):
    """The bytes do not tell where they end. They are sound up to `position`."""

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.position = position


class Framing:
    """How one capture is divided."""

    def __init__(self, head: bytes) -> None:
        """Takes the capture's first `HEAD_BYTES`."""
        self.container = Container.NOTHING
        if _has_content(head, _WORD):
            self.container = Container.RECORDS
        elif _has_content(head, 2 * _WORD) and not has_tag(head, 0):
            self.container = Container.BLOCKS
        self._has_headers = head.startswith(HEADER_TAGS)
        self._order = order_at(head, 0)

    @property
    def has_whole_messages(self) -> bool:
        """Tells whether each frame holds all that its header announces."""
        return self.container is Container.NOTHING

    def frames(self, data: bytes) -> list[bytes]:
        """Returns the whole frames at the start of the data, which begins with one."""
        frames = []
        start = 0
        while start < len(data):
            end = self._end(data, start)
            if end > len(data):
                break
            frames.append(data[start:end])
            start = end
        return frames

    def read(self, stream: IO[bytes], size: int, most: int) -> bytes:
        """Reads about `size` bytes and at most `most`, on to the end of a frame if there is one."""
        data = stream.read(min(max(size, HEAD_BYTES), most))
        wanted = len(data)
        start = 0
        reads = 0
        while start < wanted:
            end = self._end(data, start)
            if end <= len(data):
                start = end
                continue
            reads += 1
            if reads > _MOST_EXACT_READS:
                # Each segment tells only of the next, and all are gone through after each read.
                end = max(end, 2 * len(data))
            more = stream.read(min(end, most) - len(data))
            if not more:
                return data
            data += more
        if start < len(data):
            stream.seek(start - len(data), os.SEEK_CUR)
        return data[:start]

    def message_in(self, frame: bytes) -> bytes:
        """Returns a frame without its descriptor words. What is no frame stays as it is."""
        if self.container is Container.NOTHING:
            return b"" if frame in _NO_DATA else frame
        try:
            end, parts = self._records(frame, 0)
        except _NoFrame:
            return frame
        if end != len(frame):
            return frame
        return b"".join(frame[part] for part in parts if frame[part] not in _NO_DATA)

    def _end(self, data: bytes, start: int) -> int:
        """Returns where a frame ends. If the data ends first, the frame may be longer still."""
        try:
            if self.container is Container.NOTHING:
                return self._plain_end(data, start)
            return self._records(data, start)[0]
        except _NoFrame as damage:
            return self._end_of_damage(data, damage.position)

    def _plain_end(self, data: bytes, start: int) -> int:
        if data.startswith(_NO_DATA, start):
            return start + len(_NO_DATA[0])
        if data[start] in PADDING and not self._has_headers:
            run = data[start : start + 4096]
            return start + len(run) - len(run.lstrip(PADDING))
        if start + HEAD_BYTES > len(data):
            return start + HEAD_BYTES
        if data.startswith(HEADER_TAGS, start):
            length = int.from_bytes(data[start + 12 : start + 16], order_at(data, start))
        elif has_tag(data, start):
            length = int.from_bytes(data[start + 4 : start + ELEMENT_START], self._order)
        else:
            raise _NoFrame(start)
        if not HEAD_BYTES <= length <= MAX_MESSAGE_BYTES:
            raise _NoFrame(start)
        return start + length

    def _records(self, data: bytes, start: int) -> tuple[int, list[slice]]:
        """Returns the end of a record with all its segments, or of their blocks, and the data."""
        parts: list[slice] = []
        position = start
        while position + _WORD <= len(data):
            end = position + _word_length(data, position)
            if end - start > MAX_MESSAGE_BYTES or len(parts) > _MOST_SEGMENTS:
                raise _NoFrame(position)
            if end > len(data):
                return end, parts
            if self.container is Container.BLOCKS:
                position += _WORD
            goes_on = False
            while position < end:
                record_end = position + _word_length(data, position)
                if record_end > end or data[position + 2] > max(_GOES_ON) or data[position + 3]:
                    raise _NoFrame(position)
                goes_on = data[position + 2] in _GOES_ON
                parts.append(slice(position + _WORD, record_end))
                position = record_end
            if not goes_on:
                return end, parts
        return position + _WORD, parts

    def _end_of_damage(self, data: bytes, start: int) -> int:
        """Takes all up to the next header as one frame, which the decoder will refuse."""
        words = _WORD * _LEADING_WORDS[self.container]
        end = min(len(data), start + _CHUNK)
        header = _HEADER_TAG.search(data, start + words + 1, end)
        return header.start() - words if header else end


def is_capture(head: bytes) -> bool:
    """Tells whether a file begins as a capture does, and as no text does."""
    is_text = b"\0" not in head[:HEAD_BYTES]
    return not is_text and (has_tag(head, 0) or Framing(head).container is not Container.NOTHING)


def _has_content(head: bytes, position: int) -> bool:
    return has_tag(head, position) or head.startswith(_NO_DATA, position)


def _word_length(data: bytes, position: int) -> int:
    length = int.from_bytes(data[position : position + 2])
    if length < _WORD:
        raise _NoFrame(position)
    return length


def frames_in(stream: IO[bytes]) -> Iterator[tuple[Framing, bytes]]:
    """Gives each frame of a capture, and at its end what is left of one."""
    framing = Framing(stream.read(HEAD_BYTES))
    stream.seek(0)
    while data := framing.read(stream, _CHUNK, _CHUNK + MAX_MESSAGE_BYTES):
        frames = framing.frames(data)
        rest = data[sum(map(len, frames)) :]
        for frame in filter(None, [*frames, rest]):
            yield framing, frame
