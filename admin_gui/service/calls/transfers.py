"""The calls of `EnvironmentService.transfers`."""

from __future__ import annotations

from admin_gui.service.request import EnvironmentCalls


class TransferCalls(EnvironmentCalls):
    """Carries settings and packages into and out of an environment."""
