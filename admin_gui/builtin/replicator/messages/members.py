"""Names the members of each element, for an operator who inspects a capture."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from admin_gui.builtin.replicator.messages.elements import Element, Tag


class MemberType(Enum):
    """How a member's bytes are shown."""

    TEXT = auto()
    NUMBER = auto()
    CLOCK = auto()
    HEXADECIMAL = auto()


class Member(NamedTuple):
    """One member of an element."""

    label: str
    offset: int
    size: int
    type: MemberType

    def value_in(self, element: Element) -> object:
        """Returns its value."""
        if self.type is MemberType.TEXT:
            return element.text(self.offset, self.size)
        if self.type is MemberType.NUMBER:
            return element.number(self.offset, self.size)
        if self.type is MemberType.CLOCK:
            return element.time(self.offset)
        return element.content[self.offset : self.offset + self.size].hex().upper()


MEMBERS = {
    Tag.HEADER: (
        Member("version", 8, 2, MemberType.TEXT),
        Member("byte order", 10, 2, MemberType.NUMBER),
        Member("message length", 12, 4, MemberType.NUMBER),
        Member("message number", 16, 4, MemberType.NUMBER),
        Member("sent", 20, 8, MemberType.CLOCK),
        Member("replicator id", 28, 2, MemberType.NUMBER),
        Member("nucleus id", 30, 2, MemberType.NUMBER),
        Member("sender", 32, 8, MemberType.TEXT),
    ),
    Tag.TRANSACTION: (
        Member("subscription", 8, 8, MemberType.TEXT),
        Member("transaction number", 16, 4, MemberType.NUMBER),
        Member("records", 20, 4, MemberType.NUMBER),
        Member("committed", 24, 8, MemberType.CLOCK),
        Member("processed", 32, 8, MemberType.CLOCK),
        Member("database id", 40, 2, MemberType.NUMBER),
        Member("nucleus id", 42, 2, MemberType.NUMBER),
        Member("user session", 44, 28, MemberType.HEXADECIMAL),
        Member("replicator id", 72, 2, MemberType.NUMBER),
        Member("replicator's nucleus id", 74, 2, MemberType.NUMBER),
        Member("subscription's version", 76, 2, MemberType.TEXT),
        Member("may be a repeat", 78, 1, MemberType.TEXT),
        Member("initial state", 79, 1, MemberType.TEXT),
        Member("request token", 80, 8, MemberType.TEXT),
        Member("goes on", 88, 1, MemberType.TEXT),
        Member("architecture", 89, 1, MemberType.NUMBER),
        Member("sent again on request", 90, 1, MemberType.TEXT),
        Member("sorted", 91, 1, MemberType.TEXT),
        Member("code page", 92, 4, MemberType.NUMBER),
        Member("wide code page", 96, 4, MemberType.NUMBER),
        Member("utility token", 100, 2, MemberType.NUMBER),
        Member("origin", 102, 1, MemberType.TEXT),
        Member("user id", 104, 8, MemberType.TEXT),
    ),
    Tag.RECORD: (
        Member("record number", 8, 4, MemberType.NUMBER),
        Member("images", 12, 2, MemberType.NUMBER),
        Member("file number", 14, 2, MemberType.NUMBER),
        Member("ISN", 16, 4, MemberType.NUMBER),
        Member("changed", 20, 8, MemberType.CLOCK),
        Member("change", 28, 1, MemberType.TEXT),
        Member("may be a repeat", 29, 1, MemberType.TEXT),
        Member("response code", 30, 2, MemberType.NUMBER),
        Member("subcode", 32, 4, MemberType.NUMBER),
        Member("error detail", 36, 8, MemberType.TEXT),
        Member("was a delete", 44, 1, MemberType.TEXT),
        Member("was an update", 45, 1, MemberType.TEXT),
    ),
    Tag.IMAGE: (
        Member("header length", 8, 4, MemberType.NUMBER),
        Member("data length", 12, 4, MemberType.NUMBER),
        Member("image number", 16, 4, MemberType.NUMBER),
        Member("kind", 20, 1, MemberType.TEXT),
    ),
    Tag.CONTINUATION: (
        Member("subscription", 8, 8, MemberType.TEXT),
        Member("transaction number", 16, 4, MemberType.NUMBER),
        Member("record number", 20, 4, MemberType.NUMBER),
        Member("image number", 24, 4, MemberType.NUMBER),
        Member("goes on", 28, 1, MemberType.TEXT),
    ),
    Tag.END: (
        Member("subscription", 8, 8, MemberType.TEXT),
        Member("transaction number", 16, 4, MemberType.NUMBER),
    ),
    Tag.STATUS: (
        Member("request token", 8, 8, MemberType.TEXT),
        Member("request type", 16, 4, MemberType.TEXT),
        Member("status", 20, 4, MemberType.TEXT),
        Member("made", 24, 8, MemberType.CLOCK),
        Member("response code", 32, 4, MemberType.NUMBER),
        Member("subcode", 36, 4, MemberType.NUMBER),
        Member("error detail", 40, 8, MemberType.TEXT),
        Member("initial state", 48, 8, MemberType.TEXT),
        Member("subscription", 56, 8, MemberType.TEXT),
        Member("destination", 64, 8, MemberType.TEXT),
        Member("processed", 72, 8, MemberType.CLOCK),
        Member("committed", 80, 8, MemberType.CLOCK),
        Member("transaction number", 88, 4, MemberType.NUMBER),
        Member("database id", 92, 2, MemberType.NUMBER),
        Member("file number", 94, 2, MemberType.NUMBER),
        Member("header length", 96, 4, MemberType.NUMBER),
        Member("data length", 100, 4, MemberType.NUMBER),
        Member("utility token", 104, 2, MemberType.NUMBER),
        Member("origin", 106, 1, MemberType.TEXT),
        Member("input queue", 112, 8, MemberType.TEXT),
    ),
    Tag.REQUEST: (
        Member("header length", 8, 4, MemberType.NUMBER),
        Member("data length", 12, 4, MemberType.NUMBER),
        Member("request token", 16, 8, MemberType.TEXT),
        Member("answer to", 24, 8, MemberType.TEXT),
        Member("request type", 32, 4, MemberType.TEXT),
        Member("database id", 36, 2, MemberType.NUMBER),
        Member("file number", 38, 2, MemberType.NUMBER),
        Member("initial state", 40, 8, MemberType.TEXT),
        Member("subscription", 48, 8, MemberType.TEXT),
        Member("destination", 56, 8, MemberType.TEXT),
        Member("code page", 64, 4, MemberType.NUMBER),
        Member("wide code page", 68, 4, MemberType.NUMBER),
        Member("architecture", 72, 1, MemberType.NUMBER),
        Member("transaction number", 76, 4, MemberType.NUMBER),
    ),
    Tag.EXTRACT: (
        Member("version", 8, 2, MemberType.TEXT),
        Member("extract", 10, 8, MemberType.TEXT),
        Member("run", 18, 8, MemberType.CLOCK),
        Member("local time", 26, 22, MemberType.TEXT),
    ),
    Tag.FIELD_TABLE: (
        Member("header length", 8, 4, MemberType.NUMBER),
        Member("data length", 12, 4, MemberType.NUMBER),
        Member("version", 16, 2, MemberType.TEXT),
        Member("file label", 18, 5, MemberType.TEXT),
        Member("flags", 23, 1, MemberType.NUMBER),
        Member("global format", 24, 8, MemberType.TEXT),
        Member("database id", 32, 4, MemberType.NUMBER),
        Member("file number", 36, 2, MemberType.NUMBER),
        Member("file name", 40, 32, MemberType.TEXT),
        Member("made", 72, 8, MemberType.CLOCK),
        Member("entries", 80, 2, MemberType.NUMBER),
        Member("entry length", 82, 2, MemberType.NUMBER),
    ),
}
#: Of one entry of a field table.
ENTRY_MEMBERS = (
    Member("name", 22, 32, MemberType.TEXT),
    Member("format", 4, 1, MemberType.HEXADECIMAL),
    Member("kind", 5, 1, MemberType.HEXADECIMAL),
    Member("length", 6, 2, MemberType.NUMBER),
    Member("scale", 8, 2, MemberType.NUMBER),
    Member("handling", 10, 1, MemberType.HEXADECIMAL),
    Member("occurrences", 12, 2, MemberType.NUMBER),
    Member("from", 14, 2, MemberType.NUMBER),
    Member("inner occurrences", 16, 2, MemberType.NUMBER),
    Member("inner from", 18, 2, MemberType.NUMBER),
    Member("periodic group", 54, 2, MemberType.TEXT),
    Member("redefines", 58, 2, MemberType.TEXT),
)
