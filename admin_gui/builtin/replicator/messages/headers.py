"""What the start of a transaction and the header of a record say."""

from __future__ import annotations

from datetime import datetime
from enum import StrEnum

import msgspec

from admin_gui.builtin.replicator.images.values import DataCoding
from admin_gui.builtin.replicator.messages.elements import Element


class ImageKind(StrEnum):
    """The state of a record that an image shows."""

    AFTER = "A"
    BEFORE = "B"
    KEY = "K"


class TransactionStart(msgspec.Struct, frozen=True):
    """What a URBT says."""

    subscription: str
    number: int
    records: int
    time: datetime | None
    dbid: int
    coding: DataCoding
    #: Whether it goes on in the next message.
    goes_on: bool

    @classmethod
    def of(cls, element: Element) -> TransactionStart:
        """Reads it."""
        return cls(
            subscription=element.text(8, 8),
            number=element.number(16, 4),
            records=element.number(20, 4),
            time=element.time(24),
            dbid=element.number(40, 2),
            coding=DataCoding(element.content[89], element.number(92, 4), element.number(96, 4)),
            goes_on=element.text(88, 1) == "Y",
        )


class RecordHeader(msgspec.Struct, frozen=True):
    """What a URBR says."""

    images: int
    fnr: int
    isn: int
    #: I, U, D, or R for an initial state.
    change: str
    response: int

    @classmethod
    def of(cls, element: Element) -> RecordHeader:
        """Reads it."""
        return cls(
            images=element.number(12, 2),
            fnr=element.number(14, 2),
            isn=element.number(16, 4),
            change=element.text(28, 1),
            response=element.number(30, 2),
        )

    @property
    def is_initial(self) -> bool:
        """Tells whether the record is part of an initial state."""
        return self.change == "R"
