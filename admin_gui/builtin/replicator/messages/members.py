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


class ElementMember(NamedTuple):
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
        ElementMember("version", 8, 2, MemberType.TEXT),
        ElementMember("byte order", 10, 2, MemberType.NUMBER),
        ElementMember("message length", 12, 4, MemberType.NUMBER),
        ElementMember("message number", 16, 4, MemberType.NUMBER),
        ElementMember("sent", 20, 8, MemberType.CLOCK),
        ElementMember("replicator id", 28, 2, MemberType.NUMBER),
        ElementMember("nucleus id", 30, 2, MemberType.NUMBER),
        ElementMember("sender", 32, 8, MemberType.TEXT),
    ),
    Tag.TRANSACTION: (
        ElementMember("subscription", 8, 8, MemberType.TEXT),
        ElementMember("transaction number", 16, 4, MemberType.NUMBER),
        ElementMember("records", 20, 4, MemberType.NUMBER),
        ElementMember("committed", 24, 8, MemberType.CLOCK),
        ElementMember("processed", 32, 8, MemberType.CLOCK),
        ElementMember("database id", 40, 2, MemberType.NUMBER),
        ElementMember("nucleus id", 42, 2, MemberType.NUMBER),
        ElementMember("user session", 44, 28, MemberType.HEXADECIMAL),
        ElementMember("replicator id", 72, 2, MemberType.NUMBER),
        ElementMember("replicator's nucleus id", 74, 2, MemberType.NUMBER),
        ElementMember("subscription's version", 76, 2, MemberType.TEXT),
        ElementMember("may be a repeat", 78, 1, MemberType.TEXT),
        ElementMember("initial state", 79, 1, MemberType.TEXT),
        ElementMember("request token", 80, 8, MemberType.TEXT),
        ElementMember("goes on", 88, 1, MemberType.TEXT),
        ElementMember("architecture", 89, 1, MemberType.NUMBER),
        ElementMember("sent again on request", 90, 1, MemberType.TEXT),
        ElementMember("sorted", 91, 1, MemberType.TEXT),
        ElementMember("code page", 92, 4, MemberType.NUMBER),
        ElementMember("wide code page", 96, 4, MemberType.NUMBER),
        ElementMember("utility token", 100, 2, MemberType.NUMBER),
        ElementMember("origin", 102, 1, MemberType.TEXT),
        ElementMember("user id", 104, 8, MemberType.TEXT),
    ),
    Tag.RECORD: (
        ElementMember("record number", 8, 4, MemberType.NUMBER),
        ElementMember("images", 12, 2, MemberType.NUMBER),
        ElementMember("file number", 14, 2, MemberType.NUMBER),
        ElementMember("ISN", 16, 4, MemberType.NUMBER),
        ElementMember("changed", 20, 8, MemberType.CLOCK),
        ElementMember("change", 28, 1, MemberType.TEXT),
        ElementMember("may be a repeat", 29, 1, MemberType.TEXT),
        ElementMember("response code", 30, 2, MemberType.NUMBER),
        ElementMember("subcode", 32, 4, MemberType.NUMBER),
        ElementMember("error detail", 36, 8, MemberType.TEXT),
        ElementMember("was a delete", 44, 1, MemberType.TEXT),
        ElementMember("was an update", 45, 1, MemberType.TEXT),
    ),
    Tag.IMAGE: (
        ElementMember("header length", 8, 4, MemberType.NUMBER),
        ElementMember("data length", 12, 4, MemberType.NUMBER),
        ElementMember("image number", 16, 4, MemberType.NUMBER),
        ElementMember("kind", 20, 1, MemberType.TEXT),
    ),
    Tag.CONTINUATION: (
        ElementMember("subscription", 8, 8, MemberType.TEXT),
        ElementMember("transaction number", 16, 4, MemberType.NUMBER),
        ElementMember("record number", 20, 4, MemberType.NUMBER),
        ElementMember("image number", 24, 4, MemberType.NUMBER),
        ElementMember("goes on", 28, 1, MemberType.TEXT),
    ),
    Tag.END: (
        ElementMember("subscription", 8, 8, MemberType.TEXT),
        ElementMember("transaction number", 16, 4, MemberType.NUMBER),
    ),
    Tag.STATUS: (
        ElementMember("request token", 8, 8, MemberType.TEXT),
        ElementMember("request type", 16, 4, MemberType.TEXT),
        ElementMember("status", 20, 4, MemberType.TEXT),
        ElementMember("made", 24, 8, MemberType.CLOCK),
        ElementMember("response code", 32, 4, MemberType.NUMBER),
        ElementMember("subcode", 36, 4, MemberType.NUMBER),
        ElementMember("error detail", 40, 8, MemberType.TEXT),
        ElementMember("initial state", 48, 8, MemberType.TEXT),
        ElementMember("subscription", 56, 8, MemberType.TEXT),
        ElementMember("destination", 64, 8, MemberType.TEXT),
        ElementMember("processed", 72, 8, MemberType.CLOCK),
        ElementMember("committed", 80, 8, MemberType.CLOCK),
        ElementMember("transaction number", 88, 4, MemberType.NUMBER),
        ElementMember("database id", 92, 2, MemberType.NUMBER),
        ElementMember("file number", 94, 2, MemberType.NUMBER),
        ElementMember("header length", 96, 4, MemberType.NUMBER),
        ElementMember("data length", 100, 4, MemberType.NUMBER),
        ElementMember("utility token", 104, 2, MemberType.NUMBER),
        ElementMember("origin", 106, 1, MemberType.TEXT),
        ElementMember("input queue", 112, 8, MemberType.TEXT),
    ),
    Tag.REQUEST: (
        ElementMember("header length", 8, 4, MemberType.NUMBER),
        ElementMember("data length", 12, 4, MemberType.NUMBER),
        ElementMember("request token", 16, 8, MemberType.TEXT),
        ElementMember("answer to", 24, 8, MemberType.TEXT),
        ElementMember("request type", 32, 4, MemberType.TEXT),
        ElementMember("database id", 36, 2, MemberType.NUMBER),
        ElementMember("file number", 38, 2, MemberType.NUMBER),
        ElementMember("initial state", 40, 8, MemberType.TEXT),
        ElementMember("subscription", 48, 8, MemberType.TEXT),
        ElementMember("destination", 56, 8, MemberType.TEXT),
        ElementMember("code page", 64, 4, MemberType.NUMBER),
        ElementMember("wide code page", 68, 4, MemberType.NUMBER),
        ElementMember("architecture", 72, 1, MemberType.NUMBER),
        ElementMember("transaction number", 76, 4, MemberType.NUMBER),
    ),
    Tag.EXTRACT: (
        ElementMember("version", 8, 2, MemberType.TEXT),
        ElementMember("extract", 10, 8, MemberType.TEXT),
        ElementMember("run", 18, 8, MemberType.CLOCK),
        ElementMember("local time", 26, 22, MemberType.TEXT),
    ),
    Tag.FIELD_TABLE: (
        ElementMember("header length", 8, 4, MemberType.NUMBER),
        ElementMember("data length", 12, 4, MemberType.NUMBER),
        ElementMember("version", 16, 2, MemberType.TEXT),
        ElementMember("file label", 18, 5, MemberType.TEXT),
        ElementMember("flags", 23, 1, MemberType.NUMBER),
        ElementMember("global format", 24, 8, MemberType.TEXT),
        ElementMember("database id", 32, 4, MemberType.NUMBER),
        ElementMember("file number", 36, 2, MemberType.NUMBER),
        ElementMember("file name", 40, 32, MemberType.TEXT),
        ElementMember("made", 72, 8, MemberType.CLOCK),
        ElementMember("entries", 80, 2, MemberType.NUMBER),
        ElementMember("entry length", 82, 2, MemberType.NUMBER),
    ),
}
#: Of one entry of a field table.
ENTRY_MEMBERS = (
    ElementMember("name", 22, 32, MemberType.TEXT),
    ElementMember("format", 4, 1, MemberType.HEXADECIMAL),
    ElementMember("kind", 5, 1, MemberType.HEXADECIMAL),
    ElementMember("length", 6, 2, MemberType.NUMBER),
    ElementMember("scale", 8, 2, MemberType.NUMBER),
    ElementMember("handling", 10, 1, MemberType.HEXADECIMAL),
    ElementMember("occurrences", 12, 2, MemberType.NUMBER),
    ElementMember("from", 14, 2, MemberType.NUMBER),
    ElementMember("inner occurrences", 16, 2, MemberType.NUMBER),
    ElementMember("inner from", 18, 2, MemberType.NUMBER),
    ElementMember("periodic group", 54, 2, MemberType.TEXT),
    ElementMember("redefines", 58, 2, MemberType.TEXT),
)
