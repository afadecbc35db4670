"""The live figures of an environment, as the Monitor and `status` show them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import changes
from admin_gui.adapter.status.status_file import FAILING, LIVE, Status, WorkerState, WorkerStatus, read_status
from admin_gui.environment.context import Entry, folded
from admin_gui.environment.settings import JOURNAL_LIMIT, setting
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.adapter.journal.store import Journal, Member

#: A target in one of these states makes room in the journal without the operator's help.
_MAKING_ROOM = (WorkerState.STARTING, WorkerState.ACTIVE, WorkerState.STOPPING)


@dataclass
class Reading:
    """One source or target."""

    entry: Entry
    worker: WorkerStatus
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(shared_counters.OPERATIONS, 0))
    #: Events in each of the last seconds, the latest last.
    rates: Sequence[int] = (0,)
    lag_events: int = 0
    lag_seconds: float = 0
    progress: float | None = None
    #: A source's open transactions, with the number of events in each.
    open_transactions: dict[str, int] = field(default_factory=dict)
    #: What has been saved since it was started, and what has changed since it last came up.
    restart_for: list[str] = field(default_factory=list)
    changed_since_well: list[str] = field(default_factory=list)
    #: What has been saved since it failed, in an adapter that no longer runs.
    changed_since_failure: list[str] = field(default_factory=list)
    #: Of a source that a full journal pauses until the operator acts: why, and the way on.
    blockage: str = ""
    #: Of a target: those of its sources that have a `blockage`.
    blocked_sources: list[str] = field(default_factory=list)
    fills_journal: bool = False
    #: Of a target that does not run while the adapter does: whether the journal keeps events for it, and for how long.
    is_awaited: bool = False
    journal_seconds: float | None = None

    @property
    def failure(self) -> str:
        """Why it is failing. Empty if it is not."""
        if self.worker.state in FAILING:
            return self.worker.error or "It has failed."
        return self.blockage

    @property
    def has_warning(self) -> bool:
        """Whether all is not well, although it may be Active."""
        return self.worker.state != WorkerState.DISABLED and bool(self.worker.warnings or self.blocked_sources)

    @property
    def rate(self) -> int:
        """Events a second, over the last three."""
        return round(sum(self.rates[-3:]) / 3)

    @property
    def lag(self) -> str:
        """How far a target is behind, or a source through its files."""
        if self.progress is not None:
            return f"{int(self.progress * 100)}% read"
        return (
            f"{self.lag_events:,} ({duration(self.lag_seconds)})"
            if self.lag_events
            else "0" * (self.entry.kind == "target")
        )

    @property
    def remark(self) -> str:
        """What an operator should know of it, the most pressing first."""
        worker = self.worker
        remarks = []
        if worker.state in FAILING:
            remarks.append(worker.error)
        if worker.state == WorkerState.RETRYING and worker.is_login_refused:
            remarks.append(f"The next login is at {_time_of_day(worker.retry_time)}.")
        if worker.state == WorkerState.PAUSED:
            remarks.append(worker.note)
        if self.blocked_sources:
            cause = "The events that wait for it fill the journal" if self.fills_journal else "The journal is full"
            remarks.append(f"{cause}, so nothing new comes from {', '.join(self.blocked_sources)}.")
        elif self.is_awaited:
            remarks.append(self.outlook)
        if self.restart_for:
            remarks.append(f"Needs a restart for: {', '.join(self.restart_for)}.")
        if self.changed_since_failure:
            remarks.append(f"Changed since then: {', '.join(self.changed_since_failure)}. Start it to try that.")
        if opened := self.open_transactions:
            names = ", ".join(list(opened)[:5])
            remarks.append(
                f"{sum(opened.values()):,} events are kept until their open transaction commits (tx {names})."
            )
        remarks += reversed(worker.warnings)
        if worker.error and worker.state not in FAILING:
            remarks.append(f"Last error, {_time_of_day(worker.error_time)}: {worker.error}")
        return " ".join(remarks)

    @property
    def outlook(self) -> str:
        """How long the journal will last for a target that does not run."""
        if self.journal_seconds is None:
            return "The journal keeps its events. None has come yet."
        if self.journal_seconds > 365 * 86_400:
            return "At the recent pace, the journal can keep its events for more than a year."
        return f"At the recent pace, the journal can keep its events for about {duration(self.journal_seconds)} more."


@dataclass
class Overview:
    status: Status
    readings: dict[str, Reading]


def overview(setup: LoadedEnvironment, *, with_figures: bool = True) -> Overview:
    """Raises `UnreadableStatus`, and with figures `AdminError` if the journal cannot be used."""
    status = read_status(setup.folder)
    entries = setup.environment.entries("source") + setup.environment.entries("target")
    workers = {(worker.kind, folded(name)): worker for name, worker in status.workers.items()}
    readings = {}
    for entry in entries:
        never_started = WorkerStatus(entry.kind, entry.name, WorkerState.STOPPED)
        worker = workers.get((entry.kind, folded(entry.name)), never_started)
        readings[entry.name] = _reading(setup, entry, worker, status)
    _add_blockages(list(readings.values()), status)
    if with_figures:
        from admin_gui.adapter.journal import membership

        with membership.existing(setup.folder) as journal:
            for member in journal.members() if journal else ():
                found = setup.environment.context.entries.get(folded(member.name))
                if journal and found and found.kind == member.kind:
                    _add_figures(readings[found.name], journal, member)
                    if status.is_running:
                        _add_outlook(readings[found.name], journal, member, setup)
    return Overview(status, readings)


def _reading(setup: LoadedEnvironment, entry: Entry, worker: WorkerStatus, status: Status) -> Reading:
    reading = Reading(entry, worker)
    is_enabled = not setup.is_switched_off(entry)
    try:
        if not is_enabled and worker.state not in LIVE:
            worker.state = WorkerState.DISABLED
        elif status.is_running and not is_enabled:
            reading.restart_for = ["being disabled"]
        elif status.is_running and worker.state != WorkerState.STOPPED and not worker.stopped_by:
            reading.restart_for = changes(setup, entry, worker.started_with)
        elif status.is_running and not worker.started_with and not worker.stopped_by:
            reading.restart_for = ["being new"]
        elif worker.state in FAILING:
            reading.changed_since_failure = changes(setup, entry, worker.started_with)
        if worker.last_well_with:
            reading.changed_since_well = changes(setup, entry, worker.last_well_with)
    except AdminError:
        pass  # a properties file that cannot be read, which Problems names
    return reading


def _add_blockages(readings: list[Reading], status: Status) -> None:
    targets = [each for each in readings if each.entry.kind == "target"]
    for source in readings:
        if source.worker.state != WorkerState.PAUSED:
            continue
        names = ("", folded(source.entry.name))
        readers = [target for target in targets if folded(target.entry.attribute("source")) in names]
        if source.worker.holder is not None:
            suspects = [each for each in targets if folded(each.entry.name) == folded(source.worker.holder)]
        elif status.awaits_upgrade:  # it names the target only in its note
            suspects = readers
        else:
            continue
        holder = next((each for each in suspects if each.worker.state not in _MAKING_ROOM), None)
        if suspects and holder is None:
            continue
        source.blockage = f"{source.worker.note} {_way_to_room(holder)}"
        if holder:
            holder.fills_journal = True
        for target in readers:
            target.blocked_sources.append(source.entry.name)


def _way_to_room(holder: Reading | None) -> str:
    if holder is None:
        return "Start a target that reads them, or raise Journal size."
    step = "Start"
    if holder.worker.state in FAILING:
        step = "Mend"
    elif holder.worker.state == WorkerState.DISABLED:
        step = "Enable and start"
    return f"{step} {holder.entry.name}, remove it, or raise Journal size."


def _add_figures(reading: Reading, journal: Journal, member: Member) -> None:
    figures = shared_counters.read(journal.gauge_path(member))
    reading.counts = dict(zip(shared_counters.OPERATIONS, figures[shared_counters.COUNTS], strict=True))
    if reading.worker.state in (*LIVE, WorkerState.ENDED):
        reading.rates = figures[shared_counters.RATES]
    if member.kind == "source":
        reading.open_transactions = journal.open_transactions(member)
        reading.progress = (
            min(1, figures[shared_counters.DONE] / figures[shared_counters.TOTAL])
            if figures[shared_counters.TOTAL]
            else None
        )
    else:
        reading.lag_events, since = journal.lag(member, figures[shared_counters.POSITION])
        reading.lag_seconds = max(0, time.time() - since) if since else 0


def _add_outlook(reading: Reading, journal: Journal, member: Member, setup: LoadedEnvironment) -> None:
    from admin_gui.adapter.status import journal_room

    if member.kind == "target" and reading.worker.state not in LIVE:
        limit = int(setting(setup.environment.context.own, JOURNAL_LIMIT) * 2**20)
        reading.is_awaited = True
        reading.journal_seconds = journal_room.seconds_left(
            journal, member, journal.position(member), limit, time.time()
        )


def _time_of_day(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
