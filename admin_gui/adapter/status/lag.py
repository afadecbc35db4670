"""Says how much of a target's wait counts as lag, alike for its state and for its alerts."""

from __future__ import annotations

#: A figure must fall to this share of its limit, so that one that hovers there is one trouble.
RECOVERY_SHARE = 0.8


class LagClock:
    """Leaves out the time for which a target that has all events lets its batch fill."""

    def __init__(self) -> None:
        self._last_idle = 0.0

    def seconds(self, oldest_event_age: float, now: float, *, is_idle: bool) -> float:
        """Takes one look at a target, and returns its lag."""
        if is_idle:
            self._last_idle = now
        return min(oldest_event_age, now - self._last_idle)
