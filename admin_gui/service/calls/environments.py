"""The calls of `Host.environments`."""

from __future__ import annotations

from admin_gui.service.request import HostCalls


class EnvironmentListCalls(HostCalls):
    """Lists, creates, imports and forgets environments."""
