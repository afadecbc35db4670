"""The newest events in the journal, as the Latest Events tab shows them."""

from __future__ import annotations

import msgspec


class JournalEvent(msgspec.Struct, frozen=True):
    """One event or command."""

    #: Its position in the journal, from 0.
    number: int
    #: The name of the source that read it.
    source: str
    #: Its line, which `sdk.event_format.decode_line` reads.
    text: bytes


class LatestEvents(msgspec.Struct, frozen=True):
    """The newest events first, and the position at which the journal ended."""

    head: int
    events: list[JournalEvent]
