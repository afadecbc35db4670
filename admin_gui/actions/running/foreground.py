"""Runs the adapter in the caller's own process."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.heartbeat import Heartbeat
from admin_gui.adapter.supervisor.main_loop import Supervisor
from admin_gui.model.readings import Overview

_PROGRESS_SECONDS = 0.5


def run(
    folder: Path,
    cancel: threading.Event,
    *,
    only: str | None = None,
    kept_stopped: Sequence[str] = (),
    until_idle: bool = False,
    on_progress: Callable[[Overview], object] | None = None,
) -> Overview:
    """Runs until it is stopped or cancelled, and returns how it has ended.

    It changes the process's working folder.
    """
    supervisor = Supervisor(folder, until_idle=until_idle)
    heartbeat = Heartbeat(folder)
    progress_due = 0.0

    def each_tick() -> None:
        nonlocal progress_due
        heartbeat.beat()
        if cancel.is_set():
            supervisor.ask_to_stop()
        if on_progress and time.monotonic() > progress_due:
            progress_due = time.monotonic() + _PROGRESS_SECONDS
            on_progress(monitor.overview(supervisor.loaded))

    status = supervisor.run(only, each_tick, kept_stopped)
    if status.message:
        return Overview(status, {})  # the journal may be what has failed
    return Overview(status, monitor.overview(supervisor.loaded).readings)
