"""The live figures of sources and targets, as the Monitor and `status` show them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from admin_gui.model.entries import Entry
from admin_gui.model.status import FAILING, Status, WorkerState, WorkerStatus

OPERATIONS = ("create", "populate", "insert", "update", "delete", "command")


@dataclass
class Reading:
    """One source or target."""

    entry: Entry
    worker: WorkerStatus
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(OPERATIONS, 0))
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
        return self.worker.state != WorkerState.DISABLED and bool(
            self.worker.warnings or self.blocked_sources
        )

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
            cause = (
                "The events that wait for it fill the journal"
                if self.fills_journal
                else "The journal is full"
            )
            remarks.append(f"{cause}, so nothing new comes from {', '.join(self.blocked_sources)}.")
        elif self.is_awaited:
            remarks.append(self.outlook)
        if self.restart_for:
            remarks.append(f"Needs a restart for: {', '.join(self.restart_for)}.")
        if self.changed_since_failure:
            remarks.append(
                f"Changed since then: {', '.join(self.changed_since_failure)}. Start it to try that."
            )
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


def _time_of_day(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
