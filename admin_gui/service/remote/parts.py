"""Cuts a message into frames, and joins them again among those of other messages."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Iterator

from admin_gui.sdk.errors import AdminError
from admin_gui.service.remote.frames import MOST_DATA_BYTES, Frame, FrameKind, ProtocolError

#: Files go in pieces, so a support bundle is the largest message.
MOST_MESSAGE_BYTES = 256 * 2**20

_MOST_UNFINISHED_MESSAGES = 1000
#: The sizes of the messages that are compressed. Larger ones are mostly archives.
_COMPRESSED_SIZES = range(300, 512 * 2**10)


def frames_of(number: int, message: bytes) -> Iterator[Frame]:
    """Yields a message's frames. Raises `AdminError` if it is too large."""
    if len(message) > MOST_MESSAGE_BYTES:
        raise AdminError(
            f"{len(message) // 2**20} MB are too much to carry between two hosts at once. "
            f"The most is {MOST_MESSAGE_BYTES // 2**20} MB."
        )
    last_kind = FrameKind.LAST_PART
    if len(message) in _COMPRESSED_SIZES:
        message = zlib.compress(message)
        last_kind = FrameKind.LAST_COMPRESSED_PART
    start = 0
    while start + MOST_DATA_BYTES < len(message):
        yield Frame(FrameKind.PART, number, message[start : start + MOST_DATA_BYTES])
        start += MOST_DATA_BYTES
    yield Frame(last_kind, number, message[start:])


class MessageJoiner:
    """Joins frames to messages, and limits the memory that the other side can fill."""

    def __init__(self) -> None:
        self._unfinished: dict[int, bytearray] = {}
        self._unfinished_bytes = 0

    def add(self, frame: Frame) -> bytearray | None:
        """Returns the message that a frame completes. Raises `ProtocolError`."""
        match frame.kind:
            case FrameKind.PART:
                self._keep(frame)
            case FrameKind.LAST_PART:
                self._keep(frame)
                return self._remove(frame.number)
            case FrameKind.LAST_COMPRESSED_PART:
                self._keep(frame)
                return _decompressed(self._remove(frame.number))
            case FrameKind.DROPPED:
                self._remove(frame.number)
        return None

    def _keep(self, frame: Frame) -> None:
        self._unfinished.setdefault(frame.number, bytearray()).extend(frame.data)
        self._unfinished_bytes += len(frame.data)
        is_too_much = self._unfinished_bytes > 2 * MOST_MESSAGE_BYTES
        if is_too_much or len(self._unfinished) > _MOST_UNFINISHED_MESSAGES:
            raise ProtocolError("It sends more at once than is allowed.")

    def _remove(self, number: int) -> bytearray:
        message = self._unfinished.pop(number, bytearray())
        self._unfinished_bytes -= len(message)
        return message


def _decompressed(message: bytearray) -> bytearray:
    decompressor = zlib.decompressobj()
    with contextlib.suppress(zlib.error):
        plain = decompressor.decompress(message, _COMPRESSED_SIZES.stop)
        if decompressor.eof:
            return bytearray(plain)
    raise ProtocolError("A compressed message is damaged or too large.")
