"""The calls of `EnvironmentService.search`."""

from __future__ import annotations

from admin_gui.actions.records import finding
from admin_gui.model.search import (
    EventHits,
    EventsEnd,
    FoundEvent,
    Marks,
    Query,
    RecordHits,
    RecordsEnd,
    Stretch,
)
from admin_gui.service.marks import reads, reports
from admin_gui.service.request import EnvironmentCalls


class SearchCalls(EnvironmentCalls):
    """Finds events and records. A name that matches nothing raises `AdminError`."""

    @reads
    @reports(EventHits)
    def events(
        self,
        query: Query,
        limit: int | None = None,
        before: int | None = None,
        newest_first: bool = False,
        within: list[Stretch] | None = None,
    ) -> EventsEnd:
        """Gives `EventHits` to `on_progress` as they are found. It can be cancelled.

        With `before`, only the events with a lower number are searched. With `within`, only those
        parts of the journal, which are in their order.
        """
        return finding.find_events(
            self._folder,
            query,
            self._request.on_progress,
            self._request.cancel,
            limit=limit,
            before=before,
            newest_first=newest_first,
            within=within,
        )

    @reads
    @reports(RecordHits)
    def records(self, query: Query, limit: int | None = None) -> RecordsEnd:
        """Gives `RecordHits` to `on_progress` as they are found. It can be cancelled."""
        request = self._request
        return finding.find_records(self._folder, query, request.on_progress, request.cancel, limit)

    @reads
    def with_present_deliveries(self, events: list[FoundEvent]) -> list[FoundEvent]:
        """Returns events that were found earlier, with what has become of them by now."""
        return finding.with_present_deliveries(self._folder, events)

    @reads
    def marks(self) -> Marks:
        """Returns what tells whether there are new events, files or deliveries."""
        return finding.marks(self._folder)
