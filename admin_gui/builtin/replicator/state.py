"""What the decoder remembers from one message to the next. It is stored with the offset."""

from __future__ import annotations

import zlib

import msgspec

from admin_gui.builtin.replicator.images.values import ByteOrder
from admin_gui.builtin.replicator.messages.headers import (
    ImageKind,
    RecordHeader,
    TransactionStart,
)

#: A message is known again by the checksum of at least so many of its first bytes.
_LEAST_COMPARED = 32


class OpenRecord(msgspec.Struct):
    """A record whose images have not all come."""

    header: RecordHeader
    #: Whether it is skipped or has been refused, so that its images do not matter.
    is_passed_over: bool = False
    images_seen: int = 0
    images: dict[ImageKind, bytes] = {}


class OpenTransaction(msgspec.Struct):
    """A transaction that has not ended."""

    tx: str
    #: None if the source has begun to read in the middle of it.
    start: TransactionStart | None
    records_seen: int = 0
    record: OpenRecord | None = None

    @property
    def lacks_only_its_end(self) -> bool:
        """Tells whether all its records have come, and no later message was to go on with it."""
        if self.start is None or self.start.goes_on or self.record:
            return False
        return 0 < self.records_seen == self.start.records


class StopPlace(msgspec.Struct, frozen=True):
    """The element at which a source has stopped, in a message that will come again."""

    position: int
    checksum: int

    @classmethod
    def of(cls, message: bytes, position: int) -> StopPlace:
        """Notes a position, with a checksum of the message up to there."""
        return cls(position, zlib.crc32(message[: max(position, _LEAST_COMPARED)]))

    def is_in(self, message: bytes) -> bool:
        """Tells whether this is that message."""
        return self == self.of(message, self.position)


class DecoderState(msgspec.Struct):
    """All but the field tables, which seldom change and are stored apart."""

    #: Of the latest header. None while there has been none, as in an ADARPE file.
    order: ByteOrder | None = None
    #: The sender and the number of the latest message.
    sender: int = 0
    message_number: int = 0
    transaction: OpenTransaction | None = None
    #: How many transactions were cut off.
    cut_off: int = 0
    stop: StopPlace | None = None
