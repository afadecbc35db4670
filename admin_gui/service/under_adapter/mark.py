"""The decorator for the calls that need what the adapter has."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, cast

from admin_gui.adapter.status.status_file import read_status
from admin_gui.model.status import AdapterState, UnreadableStatus
from admin_gui.service.marks import CallT
from admin_gui.service.request import EnvironmentCalls


def under_adapter(call: CallT) -> CallT:
    """Has the adapter make a call while it runs, with its own account and variables."""

    @functools.wraps(call)
    def in_adapter_or_here(group: EnvironmentCalls, *arguments: Any, **keywords: Any) -> object:
        if _takes_calls(group._folder):
            from admin_gui.service.under_adapter import caller  # slow to import

            connection = caller.connect(group._folder)
            if connection:
                return caller.make_call(connection, group, call.__name__, arguments, keywords)
        return call(group, *arguments, **keywords)

    return cast(CallT, in_adapter_or_here)


def _takes_calls(folder: Path) -> bool:
    try:
        status = read_status(folder)
    except UnreadableStatus:
        return False
    return status.state == AdapterState.RUNNING and not status.awaits_upgrade
