"""The calls of `EnvironmentService.observing`."""

from __future__ import annotations

from admin_gui.service.request import EnvironmentCalls


class ObservingCalls(EnvironmentCalls):
    """Reads the status, the problems, the log and the latest events."""
