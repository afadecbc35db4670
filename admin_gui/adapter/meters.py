"""The supervisor's eye on each worker's gauge: whether it moves, and how fast."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from admin_gui.adapter import gauge
from admin_gui.adapter.keeper import Keeper


class Meters:
    def __init__(self) -> None:
        self._mapped = contextlib.ExitStack()
        self._slots: dict[Path, memoryview] = {}
        self._totals: dict[Path, int] = {}
        self._sampled = time.monotonic()
        self._lock = threading.Lock()

    def watch(self, keepers: Iterable[Keeper]) -> None:
        with self._lock:
            elapsed = time.monotonic() - self._sampled
            for keeper in keepers:
                path = keeper.plan.gauge_path
                if path not in self._slots:
                    self._slots[path] = self._mapped.enter_context(gauge.mapped(path))
                slots = self._slots[path]
                keeper.watch((slots[gauge.HANDED], slots[gauge.BEAT]), is_waiting=bool(slots[gauge.WAITING]))
                keeper.moved_to(slots[gauge.POSITION])
                if elapsed >= 1:
                    self._sample(path, slots, elapsed)
            self._sampled += elapsed if elapsed >= 1 else 0

    def _sample(self, path: Path, slots: memoryview, elapsed: float) -> None:
        total, rates = sum(slots[gauge.COUNTS]), slots[gauge.RATES].tolist()
        rate = round(max(0, total - self._totals.get(path, 0)) / elapsed)
        self._totals[path] = total
        if rate or any(rates):  # an idle adapter writes nothing
            gauge.fill(slots, gauge.RATES, [*rates[1:], rate])

    def close(self) -> None:
        with self._lock:
            self._slots.clear()
            self._mapped.close()
