"""The calls of `Host.watching`."""

from __future__ import annotations

from admin_gui.service.request import HostCalls


class WatchingCalls(HostCalls):
    """Tells of changes in the listed environments as they happen."""
