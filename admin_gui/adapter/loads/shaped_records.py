"""Filters and maps kept records many at once, for a load and for Verify Data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from admin_gui.adapter.records.snapshot import KeptRecord
from admin_gui.adapter.workers.admission import SHAPED_AT_ONCE, Admission, ShapedAhead

#: No more records are read ahead once they have so much JSON, so that large ones fit the memory.
MOST_BYTES_AHEAD = 2**20


def with_shaped_events(
    records: Iterable[KeptRecord], admission: Admission, position: int
) -> Iterator[tuple[KeptRecord, ShapedAhead]]:
    """Yields each record with what `Admission.shaped_ahead` gives for it."""
    for source_id, of_source in groupby(records, attrgetter("file.source")):
        source = admission.state_of(source_id, position)
        for some in _runs(of_source):
            lines = [record.line for record in some]
            yield from zip(some, admission.shaped_ahead(lines, source), strict=True)


def _runs(records: Iterable[KeptRecord]) -> Iterator[list[KeptRecord]]:
    """Yields the records in lists that are shaped at once."""
    run = []
    size = 0
    for record in records:
        run.append(record)
        size += len(record.line.data)
        if len(run) == SHAPED_AT_ONCE or size >= MOST_BYTES_AHEAD:
            yield run
            run = []
            size = 0
    if run:
        yield run
