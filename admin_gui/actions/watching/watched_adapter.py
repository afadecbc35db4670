"""Follows one environment's adapter, and reads its state no more often than it must."""

from __future__ import annotations

import time

from admin_gui.actions.running import run_state
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.run_state import RunState

#: How often an adapter that is not on show is asked whether it still lives.
_GLANCE_SECONDS = 5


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
            or (self.state.may_be_running and (is_shown or self._is_due_a_glance()))
        ):
            self.state = run_state.with_new_overview(
                self.loaded, self.state, with_figures=with_figures
            )
        else:
            # Once it is on show again, its figures may be old.
            self._has_figures = with_figures
            return None
        self._status_stamp = status_stamp
        self.findings_stamp = findings_stamp
        self._has_figures = with_figures
        self._read_at = time.monotonic()
        return self.state

    def _is_due_a_glance(self) -> bool:
        return time.monotonic() > self._read_at + _GLANCE_SECONDS
