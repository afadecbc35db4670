"""The calls of `EnvironmentService.trials`."""

from __future__ import annotations

from admin_gui.service.request import EnvironmentCalls


class TrialCalls(EnvironmentCalls):
    """Checks, tests, tries and previews sources and targets, outside the adapter."""
