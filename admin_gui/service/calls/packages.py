"""The calls of `EnvironmentService.packages`."""

from __future__ import annotations

from admin_gui.service.request import EnvironmentCalls


class PackageCalls(EnvironmentCalls):
    """Registers packages, installs what they need, and accepts their code."""
