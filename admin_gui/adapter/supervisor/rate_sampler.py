"""Watches each worker's shared counters: whether they move, and how fast."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.shared_counters import COUNTS, RATES
from admin_gui.adapter.supervisor.worker_handle import WorkerHandle


class RateSampler:
    """Notes each worker's events a second. It keeps no file open, as a process has only so many."""

    def __init__(self) -> None:
        self._totals: dict[Path, int] = {}
        self._sampled_at = time.monotonic()
        self._lock = threading.Lock()

    def watch(self, handles: Iterable[WorkerHandle]) -> None:
        """Shows each handle its counters, and once a second takes a sample."""
        with self._lock:
            elapsed = time.monotonic() - self._sampled_at
            is_sample_due = elapsed >= 1
            for handle in handles:
                path = handle.config.counters_path
                counters = shared_counters.read(path)
                handle.watch(counters)
                if is_sample_due:
                    self._sample(path, counters, elapsed)
            if is_sample_due:
                self._sampled_at += elapsed

    def _sample(self, path: Path, counters: Sequence[int], elapsed: float) -> None:
        total = sum(counters[COUNTS])
        rates = counters[RATES]
        rate = round(max(0, total - self._totals.get(path, 0)) / elapsed)
        self._totals[path] = total
        if rate or any(rates):  # an idle adapter writes nothing
            with shared_counters.mapped(path, sync=False) as writable:
                shared_counters.fill(writable, RATES, [*rates[1:], rate])
