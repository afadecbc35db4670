"""Gathers the facts on which alerts are decided."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from admin_gui.adapter.alerts.troubles import PATIENCE_SECONDS, Facts, MemberFacts
from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.lag import LagClock
from admin_gui.adapter.status.undelivered import undelivered_bytes
from admin_gui.model.alert_settings import ALERT_LAG, EXPECT_EVERY
from admin_gui.model.entries import Kind
from admin_gui.model.problems import licence_days_left
from admin_gui.model.readings import Reading, RestartCause
from admin_gui.model.standard_settings import journal_limit, setting
from admin_gui.model.startup import Startup
from admin_gui.model.status import WorkerState

#: Only the operator brings a source or target into one of these states.
_AT_REST = (WorkerState.STOPPING, WorkerState.STOPPED, WorkerState.DISABLED)


class WorkingTime:
    """Counts for how long a source or target has worked. A short row of retries is no break."""

    def __init__(self) -> None:
        self._began: float | None = None
        self._last_worked = 0.0

    def seconds(self, state: WorkerState, now: float) -> float:
        """Takes the state at one look. Returns 0 unless that is Active or Ended."""
        if state in (WorkerState.ACTIVE, WorkerState.ENDED):
            if self._began is None:
                self._began = now
            self._last_worked = now
            return now - self._began
        if state != WorkerState.RETRYING or now - self._last_worked >= PATIENCE_SECONDS:
            self._began = None
        return 0


class FactFinder:
    """Looks at the running adapter, and remembers what only a row of looks can tell."""

    def __init__(self) -> None:
        #: By the members' ids.
        self._working_times: dict[int, WorkingTime] = defaultdict(WorkingTime)
        self._lag_clocks: dict[int, LagClock] = defaultdict(LagClock)
        self._last_event_times: dict[int, float] = {}
        self._licences: dict[int, Startup] = {}

    def look(
        self,
        loaded: LoadedEnvironment,
        startups: Mapping[str, Startup],
        now: float,
        *,
        has_finished: bool = False,
    ) -> Facts:
        """Returns the facts. Raises `AdminError`.

        After a run that `has_finished` its work, what has stopped without a failure is well.
        """
        readings = monitor.overview(loaded).readings
        context = loaded.environment.context
        members = []
        with Journal(loaded.folder) as journal:
            for member in journal.members():
                entry = member.entry_in(loaded.environment)
                if entry is None:
                    continue
                reading = readings[entry.name]
                startup = startups.get(entry.name)
                if startup and startup.license:
                    self._licences[member.id] = startup
                if has_finished and _has_run_well(reading):
                    reading.worker.state = WorkerState.ENDED
                members.append(self._of_member(journal, member, reading, now))
            share = undelivered_bytes(journal) / journal_limit(context)
        return Facts(members, float(setting(context.own, ALERT_LAG)), share)

    def _of_member(
        self, journal: Journal, member: Member, reading: Reading, now: float
    ) -> MemberFacts:
        worker = reading.worker
        silent_seconds = None
        expect_every = None
        lag_seconds = 0.0
        if member.kind == Kind.TARGET:
            progress = float(journal.position(member))
            lag_seconds = self._lag_seconds(journal, member, reading, now)
        else:
            expect_every = setting(reading.entry, EXPECT_EVERY)
            progress = 0
            if expect_every or worker.failures:
                progress = self._last_event_time(journal, member)
            if progress:
                silent_seconds = now - progress
        licence = self._licences.get(member.id)
        return MemberFacts(
            member.id,
            reading.entry.name,
            worker.state,
            is_held=_is_held(reading),
            working_seconds=self._working_times[member.id].seconds(worker.state, now),
            progress=progress,
            cause=worker.cause,
            failures=worker.failures,
            lag_events=reading.lag_events,
            lag_seconds=lag_seconds,
            is_restarting=worker.is_restarting,
            is_loading=worker.state == WorkerState.LOADING,
            holder=worker.holder or "",
            is_blocked=bool(reading.blockage),
            silent_seconds=silent_seconds,
            expect_every=float(expect_every) if expect_every else None,
            damage=reading.verification.damage,
            needs_load=reading.holdings.needs_load,
            events_set_aside=reading.set_aside.waiting + reading.set_aside.resending,
            licence_days=licence_days_left(licence) if licence else None,
        )

    def _lag_seconds(self, journal: Journal, target: Member, reading: Reading, now: float) -> float:
        is_idle = False
        if reading.lag_events and reading.worker.state == WorkerState.ACTIVE:
            counters = shared_counters.read(journal.counters_path(target))
            is_idle = bool(counters[shared_counters.Slot.IS_WAITING])
        return self._lag_clocks[target.id].seconds(reading.lag_seconds, now, is_idle=is_idle)

    def _last_event_time(self, journal: Journal, source: Member) -> float:
        """Returns when a source last wrote, also if that is trimmed since. 0 if nobody knows."""
        query = "SELECT time FROM blocks WHERE source = ? ORDER BY id DESC LIMIT 1"
        latest = journal.value(query, source.id)
        if latest:
            self._last_event_times[source.id] = latest
        return self._last_event_times.get(source.id, 0)


def _is_held(reading: Reading) -> bool:
    worker = reading.worker
    if worker.stopped_by or worker.is_restarting or worker.state in _AT_REST:
        return True
    # One that is disabled runs on until the next restart.
    return reading.restart_cause == RestartCause.DISABLED


def _has_run_well(reading: Reading) -> bool:
    worker = reading.worker
    return worker.state == WorkerState.STOPPED and bool(worker.started_with)
