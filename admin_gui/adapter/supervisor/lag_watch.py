"""Notes in the status which targets lag, so that nobody needs their figures to know it."""

from __future__ import annotations

from collections import defaultdict

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.status.lag import RECOVERY_SHARE, LagClock
from admin_gui.adapter.supervisor.worker_handle import WorkerHandle
from admin_gui.adapter.supervisor.worker_pool import WorkerPool
from admin_gui.model.entries import Kind
from admin_gui.model.status import WorkerState


class LagWatch:
    """Changes the status only when a target begins or ceases to lag."""

    def __init__(self, pool: WorkerPool) -> None:
        self._pool = pool
        #: By the targets' ids.
        self._clocks: dict[int, LagClock] = defaultdict(LagClock)

    def look(self, limit: float, now: float) -> None:
        """Holds each target against `limit` seconds. Raises `AdminError`."""
        with Journal(self._pool.folder) as journal:
            for target in self._pool.of_kind(Kind.TARGET):
                self._note(target, self._lag_seconds(journal, target, now), limit)

    def _lag_seconds(self, journal: Journal, target: WorkerHandle, now: float) -> float:
        if target.status.state != WorkerState.ACTIVE:
            return 0
        counters = shared_counters.read(target.config.counters_path)
        is_idle = bool(counters[Slot.IS_WAITING])
        age = 0.0
        if not is_idle:
            since = journal.lag(target.member, counters[Slot.POSITION]).since
            age = now - (since or now)
        return self._clocks[target.member.id].seconds(age, now, is_idle=is_idle)

    def _note(self, target: WorkerHandle, seconds: float, limit: float) -> None:
        status = target.status
        threshold = limit
        if status.lags_beyond == limit:
            threshold *= RECOVERY_SHARE
        lags_beyond = limit if seconds > threshold else 0
        if lags_beyond != status.lags_beyond:
            status.lags_beyond = lags_beyond
            self._pool.changed()
