"""The live figures of sources and targets, as the Monitor and `status` show them."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from enum import StrEnum

import msgspec

from admin_gui.model.alerts import Mute
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.loads import Holdings, LoadProgress
from admin_gui.model.records import RecordsHealth
from admin_gui.model.sentences import sentence
from admin_gui.model.set_aside import SetAsideMark
from admin_gui.model.status import FAILING, Status, WorkerState, WorkerStatus
from admin_gui.model.verification import VerifyStatus

OPERATIONS = ("create", "populate", "insert", "update", "delete", "command")

_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_RATE_SECONDS = 3
_NAMED_TRANSACTIONS = 5


class RestartCause(StrEnum):
    """Why the running adapter is not as the saved settings say, for one source or target."""

    CHANGED = "changed"
    NEW = "new"
    DISABLED = "disabled"


class Reading(msgspec.Struct):
    """The state and the figures of one source or target."""

    #: With its standard settings only.
    entry: Entry
    worker: WorkerStatus
    counts: dict[str, int] = msgspec.field(default_factory=lambda: dict.fromkeys(OPERATIONS, 0))
    #: Events in each of the last seconds, the latest last.
    rates: Sequence[int] = (0,)
    lag_events: int = 0
    lag_seconds: float = 0
    progress: float | None = None
    #: A source's open transactions, with the number of events in each.
    open_transactions: dict[str, int] = {}
    restart_cause: RestartCause | None = None
    #: The labels of what has been saved since it was started, if it runs or has failed.
    changed_since_start: list[str] = []
    #: The same since it last came up.
    changed_since_well: list[str] = []
    #: Of a source that a full journal pauses until the operator acts: why, and the way on.
    blockage: str = ""
    #: Of a target: those of its sources that have a `blockage`.
    blocked_sources: list[str] = []
    fills_journal: bool = False
    #: Whether this is a target that does not run, for which the running adapter keeps events.
    is_awaited: bool = False
    #: For how much longer it can keep them.
    journal_seconds: float | None = None
    #: Of a target: its load, and whether it needs one.
    holdings: Holdings = Holdings()
    set_aside: SetAsideMark = msgspec.field(default_factory=SetAsideMark)
    #: Of a target: what Verify Data has found.
    verification: VerifyStatus = VerifyStatus()
    #: Its own. One of the whole environment is among the overview's.
    mute: Mute | None = None

    @property
    def restart_for(self) -> list[str]:
        """What it needs a restart for, as `status --json` lists it."""
        match self.restart_cause:
            case RestartCause.CHANGED:
                return self.changed_since_start
            case RestartCause.NEW:
                return ["being new"]
            case RestartCause.DISABLED:
                return ["being disabled"]
        return []

    @property
    def restart_remark(self) -> str:
        """A sentence on why it needs a restart. Empty if it needs none."""
        match self.restart_cause:
            case RestartCause.CHANGED:
                return f"Needs a restart for: {', '.join(self.changed_since_start)}."
            case RestartCause.NEW:
                return "It has not been started yet."
            case RestartCause.DISABLED:
                return "It is disabled, but runs until it is stopped or restarted."
        return ""

    @property
    def failure(self) -> str:
        """Why it is failing. Empty if it is not."""
        if self.worker.state in FAILING:
            return self.worker.error or "It has failed."
        return self.blockage or self.holdings.failure or self.verification.failure

    @property
    def data_failures(self) -> list[str]:
        """A sentence for each reason why it may not hold all that it should, though it runs."""
        causes = [self.holdings.failure]
        if self.worker.state != WorkerState.DISABLED:
            causes.append(self.verification.failure)
            if self.set_aside:
                causes.append(self.set_aside.text(self.entry.kind))
        return [f"{self.entry.name}: {cause}" for cause in causes if cause]

    @property
    def has_warning(self) -> bool:
        """Whether all is not well, although it may be Active."""
        if self.worker.state == WorkerState.DISABLED:
            return False
        if self.holdings.is_partly_loaded or self.set_aside or self.verification.warning:
            return True
        return bool(self.worker.warnings or self.blocked_sources or self.is_lagging)

    @property
    def is_lagging(self) -> bool:
        """Whether it is a target that works, but is further behind than `alertLag` allows."""
        return self.worker.state == WorkerState.ACTIVE and self.worker.lags_beyond > 0

    @property
    def lag_remark(self) -> str:
        """A sentence on its lag, which needs no figures. Empty unless it lags."""
        if not self.is_lagging:
            return ""
        return f"It lags: events have waited for more than {duration(self.worker.lags_beyond)}."

    @property
    def rate(self) -> int:
        """Events a second, over the last few."""
        return round(sum(self.rates[-_RATE_SECONDS:]) / _RATE_SECONDS)

    @property
    def lag(self) -> str:
        """How far a target is behind, or a source through its files."""
        if self.progress is not None:
            return f"{int(self.progress * 100)}% read"
        if self.lag_events:
            return f"{self.lag_events:,} ({duration(self.lag_seconds)})"
        if self.entry.kind == Kind.TARGET:
            return "0"
        return ""

    @property
    def remark(self) -> str:
        """What an operator should know of it, the most pressing first."""
        remarks = list(filter(None, self._remarks()))
        return " ".join([*map(sentence, remarks[:-1]), *remarks[-1:]])

    def _remarks(self) -> Iterator[str]:
        worker = self.worker
        if worker.state in FAILING:
            yield worker.error
        if worker.state == WorkerState.RETRYING and worker.is_login_refused:
            yield f"The next login is at {_time_of_day(worker.retry_time)}."
        if worker.state == WorkerState.PAUSED:
            yield worker.note
        yield self.lag_remark
        yield from self._load_remarks()
        yield from self.verification.remarks
        if self.set_aside:
            yield self.set_aside.text(self.entry.kind)
        if self.blocked_sources:
            yield self._blocked_remark()
        elif self.is_awaited:
            yield self.outlook
        if self.restart_cause:
            yield self.restart_remark
        elif self.changed_since_start:
            changes = ", ".join(self.changed_since_start)
            yield f"Changed since then: {changes}. Start it to try that."
        if self.open_transactions:
            count = sum(self.open_transactions.values())
            names = ", ".join(list(self.open_transactions)[:_NAMED_TRANSACTIONS])
            yield f"{count:,} events are kept until their open transaction commits (tx {names})."
        yield from reversed(worker.warnings)
        if self.mute:
            yield self.mute.remark
        if worker.error and worker.state not in FAILING:
            yield f"Last error, {_time_of_day(worker.error_time)}: {worker.error}"

    def _load_remarks(self) -> Iterator[str]:
        holdings = self.holdings
        if holdings.load:
            yield _load_remark(holdings.load)
        if holdings.failure:
            yield holdings.failure
        elif holdings.needs:
            yield f"A reload would give it the present records. {holdings.why}"
        yield from holdings.remarks

    def _blocked_remark(self) -> str:
        effect = f"so nothing new comes from {', '.join(self.blocked_sources)}."
        if self.fills_journal:
            return f"The events that wait for it fill the journal, {effect}"
        return f"The journal is full, {effect}"

    @property
    def outlook(self) -> str:
        """How long the journal will last for a target that does not run."""
        if self.journal_seconds is None:
            return "The journal keeps its events. None has come yet."
        if self.journal_seconds > 365 * _DAY:
            span = "more than a year"
        else:
            span = f"about {duration(self.journal_seconds)} more"
        return f"At the recent pace, the journal can keep its events for {span}."


class Overview(msgspec.Struct):
    """The adapter's status, with a reading for each saved source and target by its name."""

    status: Status
    readings: dict[str, Reading]
    environment_name: str = ""
    records: RecordsHealth = RecordsHealth()
    #: Those that still last.
    mutes: list[Mute] = []

    @property
    def failures(self) -> list[str]:
        """A sentence for each reason why the adapter is not well."""
        readings = self.readings.values()
        failures = []
        if self.status.message:
            failures.append(self.status.message)
        failing = [each.entry.name for each in readings if each.worker.state in FAILING]
        if failing:
            failures.append(f"Failing: {', '.join(failing)}.")
        for reading in readings:
            if reading.blockage:
                failures.append(f"{reading.entry.name} is paused. {reading.blockage}")
            failures += reading.data_failures
        return failures


def _load_remark(load: LoadProgress) -> str:
    if not load.has_begun:
        return f"A {load.kind} is ordered."
    remark = f"{load.kind.capitalize()}: {load.done:,} of {load.total:,} records"
    if load.present_file and load.present_file.file:
        remark += f", at {load.present_file.file}"
    if load.seconds_left is not None:
        remark += f", about {duration(load.seconds_left)} left"
    return f"{remark}."


def _time_of_day(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))


def duration(seconds: float) -> str:
    """Returns a span of time in the largest unit of which it has two."""
    for unit, size in (("d", _DAY), ("h", _HOUR), ("min", _MINUTE)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
