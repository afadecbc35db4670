"""The live figures of an environment, as the Monitor and `status` show them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from admin_gui.adapter import gauge
from admin_gui.adapter.fingerprint import changes
from admin_gui.adapter.setup import Setup
from admin_gui.adapter.status import FAILING, LIVE, Status, WorkerStatus, read_status
from admin_gui.environment.context import Entry, folded
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.adapter.journal import Journal, Member


@dataclass
class Reading:
    """One source or target."""

    entry: Entry
    worker: WorkerStatus
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(gauge.OPERATIONS, 0))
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
        worker, remarks = self.worker, []
        if worker.state in FAILING:
            remarks.append(worker.error)
        if worker.state == "Paused":
            remarks.append(worker.note)
        if self.restart_for:
            remarks.append(f"Needs a restart for: {', '.join(self.restart_for)}.")
        if self.changed_since_failure:
            remarks.append(f"Changed since then: {', '.join(self.changed_since_failure)}. Start it to try that.")
        if opened := self.open_transactions:
            names = ", ".join(list(opened)[:5])
            remarks.append(
                f"{sum(opened.values()):,} events are kept until their open transaction commits (tx {names})."
            )
        if worker.error and worker.state not in FAILING:
            remarks.append(
                f"Last error, {time.strftime('%H:%M:%S', time.localtime(worker.error_time))}: {worker.error}"
            )
        return " ".join(remarks)


@dataclass
class Overview:
    status: Status
    readings: dict[str, Reading]


def overview(setup: Setup, *, with_figures: bool = True) -> Overview:
    status = read_status(setup.folder)
    entries = setup.environment.entries("source") + setup.environment.entries("target")
    readings = {entry.name: _reading(setup, entry, status) for entry in entries}
    made = Overview(status, readings)
    if with_figures:
        from admin_gui.adapter import membership

        with membership.existing(setup.folder) as journal:
            for member in journal.members() if journal else ():
                entry = setup.environment.context.entries.get(folded(member.name))
                if journal and entry and entry.kind == member.kind:
                    _add_figures(readings[entry.name], journal, member)
    return made


def _reading(setup: Setup, entry: Entry, status: Status) -> Reading:
    worker = status.workers.get(entry.name) or WorkerStatus(entry.kind, entry.name, "Stopped")
    reading, is_enabled = Reading(entry, worker), not setup.is_switched_off(entry)
    try:
        if not is_enabled and worker.state not in LIVE:
            worker.state = "Disabled"
        elif status.is_running and not is_enabled:
            reading.restart_for = ["being disabled"]
        elif status.is_running and worker.state != "Stopped":
            reading.restart_for = changes(setup, entry, worker.started_with)
        elif status.is_running and not worker.started_with:
            reading.restart_for = ["being new"]
        elif worker.state in FAILING:
            reading.changed_since_failure = changes(setup, entry, worker.started_with)
        if worker.last_well_with:
            reading.changed_since_well = changes(setup, entry, worker.last_well_with)
    except AdminError:
        pass  # a properties file that cannot be read, which Problems names
    return reading


def _add_figures(reading: Reading, journal: Journal, member: Member) -> None:
    figures = gauge.read(journal.gauge_path(member))
    reading.counts = dict(zip(gauge.OPERATIONS, figures[gauge.COUNTS], strict=True))
    if reading.worker.state in (*LIVE, "Ended"):
        reading.rates = figures[gauge.RATES]
    if member.kind == "source":
        reading.open_transactions = journal.open_transactions(member)
        reading.progress = min(1, figures[gauge.DONE] / figures[gauge.TOTAL]) if figures[gauge.TOTAL] else None
    else:
        reading.lag_events, since = journal.lag(member, figures[gauge.POSITION])
        reading.lag_seconds = max(0, time.time() - since) if since else 0


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
