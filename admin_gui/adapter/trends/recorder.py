"""Takes the running adapter's samples, and marks its starts, stops and failures."""

from __future__ import annotations

import collections
import contextlib
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import COUNTS, Slot
from admin_gui.adapter.journal.store import Journal, Lag
from admin_gui.adapter.trends.store import WHOLE, Sample, StoredMark, TrendStore, trends_path
from admin_gui.model.entries import Kind
from admin_gui.model.failure_causes import FailureCause
from admin_gui.model.status import LIVE, WorkerState, WorkerStatus
from admin_gui.model.trends import MarkKind
from admin_gui.sdk.errors import AdminError

_PRUNE_SECONDS = 600
#: While trends cannot be written, only so many marks wait.
_MOST_WAITING_MARKS = 1000
#: A failure with the same cause is marked again only after so long a time without any.
_FAILURE_GAP_SECONDS = 300
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@dataclass
class _Seen:
    """One start of a source or target, as it was at the last sample."""

    status: WorkerStatus
    events: int = 0
    failures: int = 0
    is_live: bool = True
    cause: FailureCause | None = None
    failed_at: float = 0


class TrendRecorder:
    """Records on one thread, though any thread may `mark`."""

    def __init__(self, folder: Path, now: float, warn: Callable[[str], None]) -> None:
        self._folder = folder
        self._warn = warn
        self._store: TrendStore | None = None
        self._marks: collections.deque[StoredMark] = collections.deque(maxlen=_MOST_WAITING_MARKS)
        self._seen: dict[int, _Seen] = {}
        self._is_first_sample = True
        self._sampled_at = now
        self._pruned_at = 0.0
        self._has_warned = False

    def mark(self, moment: float, member_id: int, kind: MarkKind, text: str) -> None:
        """Has a mark written with the next sample."""
        self._marks.append(StoredMark(moment, member_id, kind, text))

    def sample(
        self, now: float, started: Mapping[int, WorkerStatus], is_enabled: Callable[[str], bool]
    ) -> None:
        """Records what has happened since the last sample. `started` is by the members' ids."""
        seconds = max(0, now - self._sampled_at)
        self._sampled_at = now
        try:
            with Journal(self._folder) as journal:
                members = [
                    member
                    for member in journal.members()
                    if member.is_present and (member.id in started or is_enabled(member.name))
                ]
                samples = self._samples(journal, members, started, now, seconds)
            self._write(now, samples)
        except (AdminError, OSError, sqlite3.Error) as error:
            self._recover_from(error)
        self._is_first_sample = False

    def close(self) -> None:
        """Closes the database."""
        if self._store:
            self._store.close()
            self._store = None

    def _samples(
        self,
        journal: Journal,
        members: list[Member],
        started: Mapping[int, WorkerStatus],
        now: float,
        seconds: float,
    ) -> list[Sample]:
        samples = []
        events_read = 0
        lags: dict[tuple[int, int | None], Lag] = {}
        for member in members:
            counters = shared_counters.read(journal.counters_path(member))
            sample = Sample(member.id, seconds)
            if member.id in started:
                sample = self._with_work(sample, started[member.id], sum(counters[COUNTS]), now)
            if member.kind == Kind.SOURCE:
                events_read += sample.events
            else:
                place = (counters[Slot.POSITION], member.source)
                if place not in lags:
                    lags[place] = journal.lag(member, counters[Slot.POSITION])
                sample = _with_lag(sample, lags[place], now)
            if sample.events or sample.lag_events or sample.failures:
                samples.append(sample)
        return [_of_whole(samples, events_read, seconds), *samples]

    def _with_work(self, sample: Sample, status: WorkerStatus, events: int, now: float) -> Sample:
        """Adds the events and the failures since the last sample, and marks what has changed."""
        seen = self._seen.get(sample.member)
        is_live = status.state in LIVE
        # Each start has a status of its own, and counts from zero.
        if seen is None or seen.status is not status:
            seen = _Seen(status)
            self._seen[sample.member] = seen
            if not self._is_first_sample:  # the adapter's own start stands for those
                self.mark(now, sample.member, MarkKind.START, "Started.")
        elif is_live and not seen.is_live:
            self.mark(now, sample.member, MarkKind.START, "Started again.")
        if seen.is_live and not is_live and status.stopped_by:
            self.mark(now, sample.member, MarkKind.STOP, f"Stopped by {status.stopped_by}.")
        elif seen.is_live and status.state == WorkerState.ENDED:
            self.mark(now, sample.member, MarkKind.STOP, "It has read all that there is.")
        seen.is_live = is_live

        failures = status.failures - seen.failures
        seen.failures += failures
        if failures:
            self._mark_failure(sample.member, seen)
        new_events = max(0, events - seen.events)
        seen.events = events
        rate = new_events / max(sample.seconds, 1)
        return sample._replace(events=new_events, peak_rate=rate, failures=failures)

    def _mark_failure(self, member_id: int, seen: _Seen) -> None:
        """Marks the first of a row of failures. The steps count them all."""
        moment = seen.status.error_time
        cause = seen.status.cause
        if cause != seen.cause or moment - seen.failed_at > _FAILURE_GAP_SECONDS:
            self.mark(moment, member_id, MarkKind.FAILURE, cause.text)
        seen.cause = cause
        seen.failed_at = moment

    def _write(self, now: float, samples: list[Sample]) -> None:
        if self._store is None:
            self._store = TrendStore(self._folder)
        marks = list(self._marks.copy())
        self._store.add(now, samples, marks)
        for _ in marks:
            self._marks.popleft()
        if abs(now - self._pruned_at) > _PRUNE_SECONDS:
            self._pruned_at = now
            self._store.prune(now)
        self._has_warned = False

    def _recover_from(self, error: Exception) -> None:
        """Delivery goes on without trends. Damaged ones are begun anew."""
        self.close()
        if not self._has_warned and trends_path(self._folder).exists():
            self._has_warned = True
            self._warn(f"Trends cannot be recorded: {error}")
        if getattr(error, "sqlite_errorcode", 0) in _DAMAGE_CODES:
            with contextlib.suppress(OSError):
                trends_path(self._folder).unlink()


def _with_lag(sample: Sample, lag: Lag, now: float) -> Sample:
    if not lag.events or lag.since is None:
        return sample
    return sample._replace(lag_events=lag.events, lag_seconds=max(0, now - lag.since))


def _of_whole(samples: Iterable[Sample], events_read: int, seconds: float) -> Sample:
    whole = Sample(WHOLE, seconds, events_read, events_read / max(seconds, 1))
    for sample in samples:
        whole = whole._replace(
            lag_events=max(whole.lag_events, sample.lag_events),
            failures=whole.failures + sample.failures,
        )
        if sample.lag_seconds > whole.lag_seconds:
            whole = whole._replace(lag_seconds=sample.lag_seconds, furthest_behind=sample.member)
    return whole
