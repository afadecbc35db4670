"""Carries out the tab's searches in the background, and holds what they have found."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from admin_gui.gui.app.background import Background, LatestJob, unless_unreachable
from admin_gui.gui.search.query_bar import Scope, TypedSearch
from admin_gui.model.hosts import HostPath
from admin_gui.model.search import (
    EventHits,
    EventsEnd,
    FoundEvent,
    FoundRecord,
    Marks,
    Outcome,
    Query,
    RecordHits,
    RecordsEnd,
)
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host, Request

#: So many hits are shown at first, and so many more each time.
PAGE_SIZE = 200
#: Above events, more present records than this would hide them.
RECORDS_ABOVE_EVENTS = 3
#: Of these events, later news is looked for.
_UNSETTLED = (Outcome.WAITING, Outcome.SET_ASIDE)


class _News(NamedTuple):
    marks: Marks
    #: The newest events in place of all, or else some of those shown with later deliveries.
    events: list[FoundEvent]
    #: None unless they are the newest events.
    end: EventsEnd | None = None


class Findings(QObject):
    """The present records and the events of one search, the newest event first."""

    changed = Signal()

    def __init__(self, folder: HostPath, background: Background) -> None:
        super().__init__(background)
        self._folder = folder
        self._background = background
        self._searching = LatestJob(background)
        self._renewing = LatestJob(background)
        self._is_renewal_due = False
        self.typed = TypedSearch()
        self.query = Query()
        self.marks = Marks()
        #: Whether newer events take the place of those shown. That is only so without a search.
        self.is_following = True
        self._forget()

    def _forget(self) -> None:
        self.records: list[FoundRecord] = []
        self.events: list[FoundEvent] = []
        #: Each is None until its search has ended.
        self.records_end: RecordsEnd | None = None
        self.events_end: EventsEnd | None = None
        self.error = ""
        self.is_stopped = False
        #: How much of the journal has been searched, from 0 to 1.
        self.share = 0.0
        #: Where the journal ended when the search had begun.
        self._head: int | None = None

    @property
    def is_searching(self) -> bool:
        """Whether more hits may come by themselves."""
        return self._searching.is_running

    @property
    def has_search(self) -> bool:
        """Whether anything narrows what is shown."""
        return self.typed != TypedSearch()

    @property
    def has_more(self) -> bool:
        """Whether `find_more` would bring more."""
        end = self.records_end if self.typed.scope == Scope.RECORDS else self.events_end
        return bool(end and end.has_more)

    @property
    def is_behind(self) -> bool:
        """Whether the journal has had events since the search began."""
        return self._head is not None and self.marks.head > self._head

    def search(self, typed: TypedSearch) -> None:
        """Begins a search in place of the last."""
        self._searching.cancel()
        self._renewing.cancel()
        self._forget()
        self.typed = typed
        self.is_following = not self.has_search
        try:
            self.query = typed.query()
        except AdminError as error:
            self._fail(error)
            return
        self._searching.run(lambda cancel: _read_marks(self._folder), self._begin, self._fail)
        self.changed.emit()

    def _begin(self, marks: Marks) -> None:
        self.marks = marks
        self._head = marks.head
        self.find_more()

    def find_more(self) -> None:
        """Goes on after the hits that are shown."""
        self.is_stopped = False
        if self.typed.scope == Scope.RECORDS:
            self._find_records(len(self.records) + PAGE_SIZE)
        else:
            self._find_events()
        self.changed.emit()

    def stop(self) -> None:
        """Ends the search, and keeps what it has found."""
        if self.is_searching:
            self._searching.cancel()
            self.is_stopped = True
            self.changed.emit()

    def _find_events(self) -> None:
        query = self.query
        before = self.events[-1].number if self.events else self._head

        def work(cancel: threading.Event) -> EventsEnd:
            search = self._host(cancel, self._take_events).environment(self._folder).search
            return search.events(query, PAGE_SIZE, before, newest_first=True)

        self._searching.run(work, self._end_events, self._fail)

    def _find_records(self, limit: int) -> None:
        query = self.query
        found: list[FoundRecord] = []

        def take(hits: RecordHits) -> None:
            found.extend(hits.records)
            # Those that are shown come once more, and stay until there are more than them.
            if len(found) >= len(self.records):
                self.records = list(found)
                self.changed.emit()

        def work(cancel: threading.Event) -> RecordsEnd:
            return self._host(cancel, take).environment(self._folder).search.records(query, limit)

        self._searching.run(work, self._end_records, self._fail)

    def _host(self, cancel: threading.Event, take: Callable[..., object]) -> Host:
        """Returns a host whose hits reach `take` on the window's thread, unless cancelled."""

        def take_unless_cancelled(hits: object) -> None:
            if not cancel.is_set():
                take(hits)

        def on_progress(hits: object) -> None:
            self._background.post(partial(take_unless_cancelled, hits))

        return Host(Request(cancel=cancel, on_progress=on_progress))

    def _take_events(self, hits: EventHits) -> None:
        self.events += hits.events
        self.share = hits.share
        self.changed.emit()

    def _end_events(self, end: EventsEnd) -> None:
        self.events_end = end
        if self.typed.wants_records and self.records_end is None:
            self._find_records(RECORDS_ABOVE_EVENTS)
        self.changed.emit()
        self.renew()

    def _end_records(self, end: RecordsEnd) -> None:
        self.records_end = end
        self.changed.emit()
        self.renew()

    def _fail(self, error: Exception) -> None:
        self.error = str(error)
        self.changed.emit()

    def renew(self) -> None:
        """Looks for newer events if it follows them, and else for later deliveries."""
        if self.is_searching:
            return
        if self._renewing.is_running:
            self._is_renewal_due = True
            return
        self._is_renewal_due = False
        unsettled = [event for event in self.events if _is_unsettled(event)]
        known = None if self.is_following and (self.is_behind or self.error) else self.marks
        work = partial(_read_news, self._folder, known, self.is_following, unsettled)
        self._renewing.run(lambda cancel: work(), self._take_news, unless_unreachable(self._fail))

    def _take_news(self, news: _News | None) -> None:
        if news and not self.is_searching:
            self.marks = news.marks
            if news.end is None:
                renewed = {event.number: event for event in news.events}
                self.events = [renewed.get(event.number, event) for event in self.events]
            elif self.is_following:
                self.events = news.events
                self.events_end = news.end
                self.error = ""
                self._head = news.marks.head
            self.changed.emit()
        if self._is_renewal_due:
            self.renew()


def _is_unsettled(event: FoundEvent) -> bool:
    # The time of a delivery is noted a moment after it.
    return any(
        each.outcome in _UNSETTLED or (each.outcome == Outcome.DELIVERED and each.latest is None)
        for each in event.deliveries
    )


def _read_marks(folder: HostPath) -> Marks:
    return Host().environment(folder).search.marks()


def _read_news(
    folder: HostPath, known: Marks | None, is_following: bool, unsettled: list[FoundEvent]
) -> _News | None:
    """Returns None if nothing has changed since the marks that are known."""
    marks = _read_marks(folder)
    if marks == known:
        return None
    events: list[FoundEvent] = []
    request = Request(on_progress=lambda hits: events.extend(hits.events))
    search = Host(request).environment(folder).search
    if is_following:
        end = search.events(Query(), PAGE_SIZE, marks.head, newest_first=True)
        return _News(marks, events, end)
    return _News(marks, search.with_present_deliveries(unsettled) if unsettled else [])
