"""The supervisor's eye on each worker's gauge: whether it moves, and how fast."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.supervisor.worker_handle import WorkerHandle


class RateSampler:
    """Keeps no gauge open, since a process may have only so many files."""

    def __init__(self) -> None:
        self._totals: dict[Path, int] = {}
        self._sampled = time.monotonic()
        self._lock = threading.Lock()

    def watch(self, keepers: Iterable[WorkerHandle]) -> None:
        with self._lock:
            elapsed = time.monotonic() - self._sampled
            is_sample_due = elapsed >= 1
            for keeper in keepers:
                path = keeper.plan.gauge_path
                figures = shared_counters.read(path)
                keeper.watch(
                    (figures[shared_counters.HANDED], figures[shared_counters.BEAT]),
                    is_waiting=bool(figures[shared_counters.WAITING]),
                )
                keeper.moved_to(figures[shared_counters.POSITION])
                if is_sample_due:
                    self._sample(path, figures, elapsed)
            if is_sample_due:
                self._sampled += elapsed

    def _sample(self, path: Path, figures: Sequence[int], elapsed: float) -> None:
        total = sum(figures[shared_counters.COUNTS])
        rates = figures[shared_counters.RATES]
        rate = round(max(0, total - self._totals.get(path, 0)) / elapsed)
        self._totals[path] = total
        if rate or any(rates):  # an idle adapter writes nothing
            with shared_counters.mapped(path, sync=False) as slots:
                shared_counters.fill(slots, shared_counters.RATES, [*rates[1:], rate])
