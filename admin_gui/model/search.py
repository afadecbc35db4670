"""A search for events and records, and what it finds."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum

import msgspec

from admin_gui.model import moments
from admin_gui.sdk.event_format import Line, decode_line, encode_json


class FieldValue(msgspec.Struct, frozen=True):
    """A field with a value, as one would type them. An empty `field` stands for any field."""

    field: str
    value: str

    @classmethod
    def of(cls, field: str, typed_value: object) -> FieldValue:
        """Returns a field with a value of any type, spelt as in an event."""
        if isinstance(typed_value, str):
            return cls(field, str(typed_value))
        return cls(field, encode_json(typed_value).decode().strip('"'))


class Query(msgspec.Struct, frozen=True):
    """What to find. Each part that is given must hold."""

    #: `FILE` or `ORIGIN:FILE`. Empty for all.
    file: str = ""
    values: tuple[FieldValue, ...] = ()
    #: Empty for all.
    operations: tuple[str, ...] = ()
    #: Both in seconds since 1970, and both included.
    since: float | None = None
    until: float | None = None

    def covers_time(self, time: float) -> bool:
        """Tells whether a time lies between `since` and `until`."""
        if self.since is not None and time < self.since:
            return False
        return self.until is None or time <= self.until


class Outcome(StrEnum):
    """What has become of an event at one target."""

    DELIVERED = "delivered"
    WAITING = "waiting"
    LEFT_OUT = "left out"
    SET_ASIDE = "set aside"
    #: It did not get the event, but later a load of the records as they were by then.
    LOADED = "covered by a load"
    #: It passed the event before the adapter began to remember how.
    NOT_RECORDED = "not recorded"


class Delivery(msgspec.Struct, frozen=True):
    """What one target did with an event, and when."""

    target: str
    outcome: Outcome
    #: Why, in a few words. Empty where the outcome says it all.
    reason: str = ""
    #: It happened from `earliest` to `latest`, in seconds since 1970. None if that is not known.
    earliest: float | None = None
    latest: float | None = None

    @property
    def when(self) -> str:
        """The time in words, as a span if it is not known to the second."""
        if self.earliest is None or self.latest is None:
            return ""
        if self.latest - self.earliest <= 1:
            return time_text(self.latest)
        start = time_text(self.earliest)
        day = start.partition(" ")[0]
        return f"{start} to {time_text(self.latest).removeprefix(f'{day} ')}"


class FoundRecord(msgspec.Struct, frozen=True):
    """A record as it is at present."""

    #: The name of the source that read it.
    source: str
    #: Its file as a `Query` takes it: with the origin, if there are several. Empty for none.
    file: str
    #: Empty if it has no key.
    key: tuple[FieldValue, ...]
    #: Its line in our event format.
    text: bytes

    @property
    def line(self) -> Line:
        """Its line, decoded."""
        return decode_line(self.text)


class FoundEvent(FoundRecord, frozen=True):
    """An event or command in the journal."""

    #: Its position in the journal, from 0.
    number: int
    source_id: int
    #: Its own time, or else when the adapter read it, in seconds since 1970.
    time: float
    #: When the adapter read it.
    read_time: float
    deliveries: tuple[Delivery, ...] = ()


class EventHits(msgspec.Struct, frozen=True):
    """The events that a search has found since it last told of any."""

    events: list[FoundEvent]
    #: How much of the journal has been searched, from 0 to 1.
    share: float


class RecordHits(msgspec.Struct, frozen=True):
    """The records that a search has found since it last told of any."""

    records: list[FoundRecord]


class Reach(msgspec.Struct, frozen=True):
    """How far back the journal goes."""

    #: Since when it has every event that was read. None while it has none.
    since: float | None = None
    #: So many earlier events have been trimmed.
    trimmed: int = 0

    @property
    def text(self) -> str:
        """The same as a sentence."""
        if self.since is None:
            return "The journal holds no events."
        if not self.trimmed:
            return f"The journal has every event, back to {time_text(self.since)}."
        return f"The journal reaches back to {time_text(self.since)}; earlier events are gone."


class EventsEnd(msgspec.Struct, frozen=True):
    """How a search for events has ended."""

    reach: Reach = Reach()
    #: Whether it has stopped at its limit, before another event that matches.
    has_more: bool = False


class Stretch(msgspec.Struct, frozen=True):
    """The journal's events from one position up to another."""

    start: int
    end: int


class RecordsEnd(msgspec.Struct, frozen=True):
    """How a search for records has ended."""

    #: Each says why records may be missing or out of date.
    warnings: list[str] = []
    has_more: bool = False
    #: If the search had to read the journal: the only parts of it in which events may match.
    events_within: list[Stretch] | None = None


class Marks(msgspec.Struct, frozen=True):
    """What tells cheaply whether anything that a search shows may have changed."""

    #: The position after the journal's last event.
    head: int = 0
    #: It changes when a target comes, goes or moves.
    targets: str = ""
    #: The files that the sources have had, as a `Query` takes them.
    files: tuple[str, ...] = ()


def time_text(seconds: float) -> str:
    """Returns a time as a date and a time of day, in the zone of this machine."""
    try:
        moment = moments.in_local_zone(moments.in_utc(seconds))
    except (ValueError, OverflowError):
        return "out of range"
    return moment.replace(tzinfo=None).isoformat(" ", "seconds")


def key_text(key: Sequence[FieldValue]) -> str:
    """Returns a key for display, such as `ISN=4711`."""
    return " ".join(f"{part.field}={part.value}" for part in key)
