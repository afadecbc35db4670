"""The calls of `Host.system`."""

from __future__ import annotations

from admin_gui.service.request import HostCalls


class SystemCalls(HostCalls):
    """Does what concerns the machine, and no one environment."""
