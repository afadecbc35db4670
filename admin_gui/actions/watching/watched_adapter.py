"""Follows one environment's adapter, and reads its state no more often than it must."""

from __future__ import annotations

import time
from collections import deque

from admin_gui.actions.running import run_state
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.run_state import RunState

#: How often an adapter that is not on show is asked whether it still lives.
_GLANCE_SECONDS = 5
#: The figures of one that is on show are read as often as this share of a processor allows.
_PROCESSOR_SHARE = 0.007


class WatchedAdapter:
    """Holds the last `state` that was read for one reading of an environment's settings."""

    def __init__(self, loaded: LoadedEnvironment) -> None:
        self.loaded = loaded
        self.state: RunState | None = None
        #: Changes with the reports, and with the names that sources have met.
        self.findings_stamp: object = None
        self._status_stamp: object = None
        self._has_figures = False
        self._read_at = 0.0
        #: The processor time of the last reads. One of them may have been spent on imports.
        self._costs = deque([0.0], maxlen=3)

    def news(self, *, is_shown: bool, is_touched: bool, with_figures: bool) -> RunState | None:
        """Returns the state if it may have changed, and else None."""
        folder = self.loaded.folder
        status_stamp = run_state.status_stamp(folder)
        findings_stamp = run_state.findings_stamp(folder)
        if self.state is None or findings_stamp != self.findings_stamp:
            self.state = run_state.read(self.loaded, with_figures=with_figures)
        elif (
            is_touched
            or status_stamp != self._status_stamp
            or (with_figures and not self._has_figures)
            or (self.state.may_be_running and self._is_due(is_shown))
        ):
            began = time.thread_time()
            self.state = run_state.with_new_overview(
                self.loaded, self.state, with_figures=with_figures
            )
            self._costs.append(time.thread_time() - began)
        else:
            # Once it is on show again, its figures may be old.
            self._has_figures = with_figures
            return None
        self._status_stamp = status_stamp
        self.findings_stamp = findings_stamp
        self._has_figures = with_figures
        self._read_at = time.monotonic()
        return self.state

    def _is_due(self, is_shown: bool) -> bool:
        pause: float = _GLANCE_SECONDS
        if is_shown:
            pause = min(pause, min(self._costs) / _PROCESSOR_SHARE)
        return time.monotonic() >= self._read_at + pause
