"""The calls of `EnvironmentService.versions`."""

from __future__ import annotations

from admin_gui.service.request import EnvironmentCalls


class VersionCalls(EnvironmentCalls):
    """Lists, compares and restores saved versions."""
