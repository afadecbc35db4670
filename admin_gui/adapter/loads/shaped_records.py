"""Filters and maps kept records many at once, for a load and for Verify Data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter

from admin_gui.adapter.records.snapshot import KeptRecord
from admin_gui.adapter.workers.admission import SHAPED_AT_ONCE, Admission
from admin_gui.sdk.events import Event


def with_shaped_events(
    records: Iterable[KeptRecord], admission: Admission, position: int
) -> Iterator[tuple[KeptRecord, Event | None]]:
    """Yields each record with what `Admission.shaped_ahead` gives for it."""
    for source_id, of_source in groupby(records, attrgetter("file.source")):
        source = admission.state_of(source_id, position)
        while some := list(islice(of_source, SHAPED_AT_ONCE)):
            lines = [record.line for record in some]
            yield from zip(some, admission.shaped_ahead(lines, source), strict=True)
