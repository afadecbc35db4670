"""The calls of `EnvironmentService.trends`."""

from __future__ import annotations

import time

from admin_gui.adapter.trends import reading
from admin_gui.environment.folder import Environment
from admin_gui.model.trends import Trend
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls


class TrendCalls(EnvironmentCalls):
    """Tells how rate, lag and failures went over time."""

    @reads
    def read(self, name: str, seconds: float, end: float | None = None) -> Trend:
        """Returns the `seconds` before `end`, or before now. No name is the whole environment."""
        now = time.time()
        return reading.trend(Environment.load(self._folder), name, seconds, end or now, now)
