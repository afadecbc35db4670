"""Remembers how a target passed each span of the journal: given it, moved past it, and so on.

A position alone does not tell what a target got. So whoever moves one by any other means than
delivery notes that here, *before* the move. Spans whose events have all been trimmed are dropped.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Sequence
from enum import StrEnum

import msgspec

from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.workers.choices import Choices

#: For each target. Beyond that the oldest go, and their events count as not recorded.
MAX_SPANS = 5_000


class SpanKind(StrEnum):
    """How a target passed a span. The values are stored."""

    #: It was given what its selection wanted.
    GIVEN = "given"
    BEGAN_LATER = "began later"
    MOVED_PAST = "moved past"
    SET_ASIDE = "set aside"
    #: It was set aside, and has been resent since.
    RESENT = "resent"
    #: It was set aside, and has been discarded since.
    DISCARDED = "discarded"
    #: It was loaded with the records as they were at the span's end.
    LOADED = "loaded"


class TargetSettings(msgspec.Struct, frozen=True):
    """The settings that decide which events a target is given."""

    choices: Choices
    #: The id of its one source. None if it reads them all.
    source: int | None


class Span(msgspec.Struct, omit_defaults=True):
    """The events from `first` up to `end`."""

    kind: SpanKind
    first: int
    #: None while the target is still being given events with these settings.
    end: int | None
    #: When it began, or came to be of this kind.
    time: float
    #: None if they are not known. Journals have them under the key "wishes".
    settings: TargetSettings | None = msgspec.field(default=None, name="wishes")
    #: The files of a load. Empty for all.
    files: tuple[str, ...] = ()

    def holds(self, number: int) -> bool:
        """Tells whether an event lies in it."""
        return self.first <= number and (self.end is None or number < self.end)


def spans_of(journal: Journal, target: Member) -> list[Span]:
    """Returns a target's spans in the order in which they were noted. They may overlap."""
    return msgspec.convert(journal.fact(target, Fact.DELIVERY_LOG) or [], list[Span])


def note_start(journal: Journal, target: Member, position: int, choices: Choices) -> None:
    """Notes that a target's worker delivers from a position on, with these choices."""
    settings = TargetSettings(choices, target.source)
    current = open_span(spans_of(journal, target))
    if current and current.settings == settings and current.first <= position:
        return
    with _changing(journal, target) as spans:
        _close(spans, position)
        spans.append(Span(SpanKind.GIVEN, position, None, time.time(), settings))


def note_jump(journal: Journal, target: Member, kind: SpanKind, first: int, end: int) -> None:
    """Notes that a target's position goes from `first` to `end` without delivery, or back."""
    now = time.time()
    with _changing(journal, target) as spans:
        current = open_span(spans)
        is_trusted = journal.counter(target, Slot.JOURNAL_STAMP) == journal.stamp
        # A position that does not hold in this journal proves no delivery.
        settings = _close(spans, current.first if current and not is_trusted else first)
        spans.append(Span(kind, first, end, now, settings))
        if settings:
            spans.append(Span(SpanKind.GIVEN, end, None, now, settings))


def note_settled(journal: Journal, target: Member, kind: SpanKind, first: int) -> None:
    """Notes that what was set aside from the position `first` is now `RESENT` or `DISCARDED`."""
    with _changing(journal, target) as spans:
        for span in spans:
            if span.kind == SpanKind.SET_ASIDE and span.first == first:
                span.kind = kind
                span.time = time.time()


def note_load(journal: Journal, target: Member, position: int, files: Sequence[str] = ()) -> None:
    """Notes that a load of some files, or of all, is complete as of a position."""
    with _changing(journal, target) as spans:
        current = open_span(spans)
        settings = current.settings if current else None
        spans.append(Span(SpanKind.LOADED, 0, position, time.time(), settings, tuple(files)))


def open_span(spans: list[Span]) -> Span | None:
    """Returns the span in which a target is being given events, if it has ever started."""
    return next((span for span in spans if span.end is None), None)


def _close(spans: list[Span], position: int) -> TargetSettings | None:
    """Ends the open span, if there is one, and returns its settings."""
    current = open_span(spans)
    if current is None:
        return None
    current.end = position
    return current.settings


@contextlib.contextmanager
def _changing(journal: Journal, target: Member) -> Iterator[list[Span]]:
    """Gives a target's spans and stores them again, within the caller's transaction if any."""
    with journal.transaction():
        spans = spans_of(journal, target)
        yield spans
        oldest = journal.oldest
        kept = [span for span in spans if span.end is None or span.end > max(span.first, oldest)]
        journal.set_fact(target, Fact.DELIVERY_LOG, msgspec.to_builtins(kept[-MAX_SPANS:]) or None)
