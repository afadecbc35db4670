"""The share of one turn of the event loop that work which can wait may take."""

from __future__ import annotations

import time

#: So long a key press is kept waiting. Laying out and painting come on top.
_SECONDS = 0.008


class TimeSlice:
    """Begins when it is made."""

    def __init__(self) -> None:
        self._deadline = time.perf_counter() + _SECONDS

    @property
    def is_over(self) -> bool:
        """Whether the rest of the work is to wait for another turn."""
        return time.perf_counter() > self._deadline
