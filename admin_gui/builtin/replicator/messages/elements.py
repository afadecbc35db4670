"""Takes a message apart into its elements, and says what lies where in each."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from admin_gui.builtin.replicator.errors import BadData, shown_bytes
from admin_gui.builtin.replicator.images.values import ByteOrder

MAX_MESSAGE_BYTES = 32 * 2**20
VERSION = "01"
#: The tag and the length.
ELEMENT_START = 8
#: What fills up a record of fixed length.
PADDING = b"\0\x20\x40"
_CODECS = {"URB".encode(codec): codec for codec in ("cp037", "latin-1")}
_ORDERS: dict[bytes, ByteOrder] = {b"\0\1": "big", b"\1\0": "little"}
_CLOCK_EPOCH = datetime(1900, 1, 1, tzinfo=UTC)


class Tag(StrEnum):
    """The kinds of element."""

    HEADER = "URBH"
    TRANSACTION = "URBT"
    RECORD = "URBR"
    IMAGE = "URBD"
    CONTINUATION = "URBC"
    END = "URBE"
    STATUS = "URBS"
    REQUEST = "URBI"
    EXTRACT = "URBU"
    FIELD_TABLE = "URBF"


_SIZES = {
    Tag.HEADER: 64,
    Tag.TRANSACTION: 128,
    Tag.RECORD: 64,
    Tag.IMAGE: 32,
    Tag.CONTINUATION: 48,
    Tag.END: 32,
    Tag.STATUS: 128,
    Tag.REQUEST: 96,
    Tag.EXTRACT: 80,
    Tag.FIELD_TABLE: 112,
}
_TAGS = {tag.encode(codec): (tag, codec, _SIZES[tag]) for tag in Tag for codec in _CODECS.values()}
HEADER_TAGS = tuple(Tag.HEADER.encode(codec) for codec in _CODECS.values())
_LENGTH_AT = {"big": struct.Struct(">I").unpack_from, "little": struct.Struct("<I").unpack_from}


class BadMessage(BadData):
    """A message cannot be taken apart from `position` on."""

    def __init__(self, position: int, reason: str) -> None:
        super().__init__(reason)
        self.position = position


class Element(NamedTuple):
    """One element of a message."""

    tag: Tag
    #: Where it begins in its message.
    position: int
    content: bytes
    #: Of its own text and numbers. A record's data has a coding of its own.
    codec: str
    order: ByteOrder

    def number(self, at: int, size: int) -> int:
        """Returns the unsigned number at an offset."""
        return int.from_bytes(self.content[at : at + size], self.order)

    def text(self, at: int, size: int) -> str:
        """Returns the text at an offset, without its padding."""
        # The vendor's client pads EBCDIC with ASCII's blanks.
        return self.content[at : at + size].rstrip(b" ").decode(self.codec).strip(" \0")

    def time(self, at: int) -> datetime | None:
        """Returns the store clock at an offset, if it is set."""
        clock = self.number(at, 8)
        if not clock or self.content[at : at + 8] in (b" " * 8, b"\x40" * 8):
            return None
        return _CLOCK_EPOCH + timedelta(microseconds=clock >> 12)

    def data(self) -> bytes:
        """Returns what follows the header of an image, a status or a field table."""
        lengths_at = 96 if self.tag is Tag.STATUS else 8
        start = self.number(lengths_at, 4)
        length = self.number(lengths_at + 4, 4)
        if length and not _SIZES[self.tag] <= start <= len(self.content) - length:
            raise BadData(
                f"The {length:,} bytes of data at {start:,} do not lie within their {self.tag} "
                f"of {len(self.content):,} bytes. Its bytes: {shown_bytes(self.content)}."
            )
        return self.content[start : start + length]


def has_tag(data: bytes, position: int) -> bool:
    """Tells whether an element seems to begin at a position."""
    return data[position : position + 3] in _CODECS


def order_at(data: bytes, position: int) -> ByteOrder:
    """Returns the byte order of the element at a position, where no earlier header tells it."""
    if data.startswith(HEADER_TAGS, position):
        return _ORDERS.get(data[position + 10 : position + 12], "big")
    length = data[position + 4 : position + ELEMENT_START]
    is_ascii = data.startswith(b"URB", position)
    if is_ascii and int.from_bytes(length, "little") < int.from_bytes(length, "big"):
        return "little"
    return "big"


def elements_of(
    message: bytes, order: ByteOrder | None = None, *, is_whole: bool = True
) -> Iterator[Element]:
    """Gives the elements, and raises `BadMessage` where it can go no further.

    `order` is that of the last header before. `is_whole` is false for the records of a data set,
    where what a header announces may go on in the next record.
    """
    if len(message) > MAX_MESSAGE_BYTES:
        raise BadMessage(0, "The message is larger than 32 MB, which is the limit.")
    order = order or order_at(message, 0)
    position = 0
    announced_end = 0
    while position < len(message):
        known = _TAGS.get(message[position : position + 4])
        if known is None:
            if position >= announced_end and not message[position:].strip(PADDING):
                return
            raise _bad(message, position, "No element of the replicator that is known begins here")
        tag, codec, least = known
        if position + least > len(message):
            raise _bad(message, position, f"The message ends within a {tag}")
        if tag is Tag.HEADER:
            order = order_at(message, position)
            header = Element(tag, position, message[position : position + least], codec, order)
            _check_header(header, message)
            if is_whole:
                announced_end = _announced_end(header, message)
        elif tag is Tag.EXTRACT:
            extract = Element(tag, position, message[position : position + least], codec, order)
            _check_version(extract, message)
        (length,) = _LENGTH_AT[order](message, position + 4)
        if not least <= length <= len(message) - position:
            raise _bad(message, position, f"A {tag} of {length:,} bytes does not fit here")
        yield Element(tag, position, message[position : position + length], codec, order)
        position += length


def _check_version(element: Element, message: bytes) -> None:
    version = element.text(8, 2)
    if version != VERSION:
        fault = f"The {element.tag} has the version {version!r}, and only {VERSION} is known"
        raise _bad(message, element.position, fault)


def _check_header(header: Element, message: bytes) -> None:
    _check_version(header, message)
    if header.number(10, 2) != 1:
        raise _bad(message, header.position, "The header tells no byte order")


def _announced_end(header: Element, message: bytes) -> int:
    length = header.number(12, 4)
    end = header.position + length
    is_followed_well = message.startswith(HEADER_TAGS, end) or not message[end:].strip(PADDING)
    if end > len(message) or not is_followed_well:
        found = len(message) - header.position
        fault = f"The header announces {length:,} bytes, and the message has {found:,}"
        raise _bad(message, header.position, fault)
    return end


def _bad(message: bytes, position: int, fault: str) -> BadMessage:
    shown = shown_bytes(message[position : position + 64])
    return BadMessage(position, f"{fault}. The bytes: {shown}.")
