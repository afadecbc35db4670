"""The smallest unit on the wire. Its form never changes, so that any two versions can greet.

A login script, or a job that it has left behind, may print into the same pipe at any time. So a
frame is small enough to be written in one piece, and whatever lies between two frames is skipped.
"""

from __future__ import annotations

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

#: Begins each frame. It is no text in UTF-8, and none of its ends is also its beginning.
MARK = b"\xf5\x00TAdm\r\n"
#: The checksum of the rest of the frame, its kind, its number, and the length of its data.
_HEADER = struct.Struct(">IBQH")
_CHECKSUM = struct.Struct(">I")
#: The most that Linux writes to a pipe without letting another writer in.
_FRAME_BYTES = 4096
MOST_DATA_BYTES = _FRAME_BYTES - len(MARK) - _HEADER.size


class FrameKind(IntEnum):
    """Tells what a frame means, and what its number is."""

    #: A part of the message with that number. More follow.
    PART = 1
    LAST_PART = 2
    #: The message with that number will not be finished.
    DROPPED = 3
    #: So many more bytes of messages have arrived.
    RECEIPT = 4
    #: The sender is alive, and has nothing to say.
    HEARTBEAT = 5
    #: The last part of a message that zlib has compressed.
    LAST_COMPRESSED_PART = 6


class Frame(NamedTuple):
    """Holds a part of a message, or a word about the stream."""

    kind: FrameKind
    number: int = 0
    data: bytes = b""

    def packed(self) -> bytes:
        """Returns the bytes to write."""
        header = _HEADER.pack(0, self.kind, self.number, len(self.data))
        checked = header[_CHECKSUM.size :] + self.data
        return MARK + _CHECKSUM.pack(zlib.crc32(checked)) + checked


class ProtocolError(Exception):
    """The other side has sent what the protocol does not allow."""


class FrameParser:
    """Finds the frames in a stream of bytes, however that is cut into pieces."""

    def __init__(self) -> None:
        self._unread = bytearray()

    def feed(self, data: bytes) -> list[Frame]:
        """Returns the frames that are complete now. Raises `ProtocolError` for a damaged one."""
        self._unread += data
        frames = []
        while frame := self._take_frame():
            frames.append(frame)
        return frames

    def _take_frame(self) -> Frame | None:
        start = self._unread.find(MARK)
        if start < 0:
            del self._unread[: -len(MARK)]  # the end may be the beginning of a mark
            return None
        del self._unread[:start]
        data_start = len(MARK) + _HEADER.size
        if len(self._unread) < data_start:
            return None
        checksum, kind, number, length = _HEADER.unpack_from(self._unread, len(MARK))
        if length > MOST_DATA_BYTES or not min(FrameKind) <= kind <= max(FrameKind):
            raise ProtocolError("A frame's header is damaged.")
        end = data_start + length
        if len(self._unread) < end:
            return None
        if zlib.crc32(self._unread[len(MARK) + _CHECKSUM.size : end]) != checksum:
            raise ProtocolError("A frame is damaged.")
        frame = Frame(FrameKind(kind), number, bytes(self._unread[data_start:end]))
        del self._unread[:end]
        return frame
