"""The calls of `EnvironmentService.running`."""

from __future__ import annotations

from admin_gui.service.request import EnvironmentCalls


class RunningCalls(EnvironmentCalls):
    """Starts, stops and steers the adapter."""
