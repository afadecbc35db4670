"""The calls of `EnvironmentService.settings`."""

from __future__ import annotations

from admin_gui.service.request import EnvironmentCalls


class SettingsCalls(EnvironmentCalls):
    """Reads and saves settings, and adds, renames and removes sources and targets."""
