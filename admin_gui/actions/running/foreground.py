"""Runs the adapter in the caller's own process."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from admin_gui.actions.running.launching import LAUNCHED_VARIABLE
from admin_gui.actions.versions import auditing
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.heartbeat import Heartbeat
from admin_gui.adapter.supervisor.main_loop import Supervisor
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.operations import OperationKind
from admin_gui.model.readings import Overview

if sys.platform == "win32":
    from admin_gui.actions.running import windows_stop

_PROGRESS_SECONDS = 0.5


def run(
    folder: Path,
    cancel: threading.Event,
    *,
    only: str | None = None,
    kept_stopped: Sequence[str] = (),
    until_idle: bool = False,
    on_progress: Callable[[Overview], object] | None = None,
    consent: Consent = NO_CONSENT,
) -> Overview:
    """Runs until it is stopped or cancelled, and returns how it has ended.

    It changes the process's working folder.
    """
    if sys.platform == "win32":
        windows_stop.listen(cancel)
    supervisor = Supervisor(folder, until_idle=until_idle)
    heartbeat = Heartbeat(folder)
    progress_due = 0.0
    is_launched = bool(os.environ.pop(LAUNCHED_VARIABLE, ""))
    is_start_recorded = is_launched

    def each_tick() -> None:
        nonlocal progress_due, is_start_recorded
        heartbeat.beat()
        if not is_start_recorded:
            is_start_recorded = True
            manner = "until idle" if until_idle else "in the foreground"
            start = auditing.Outcome(OperationKind.START, [only] if only else [], manner)
            auditing.record(folder, start, consent)
        if cancel.is_set():
            supervisor.ask_to_stop()
        if on_progress and time.monotonic() > progress_due:
            progress_due = time.monotonic() + _PROGRESS_SECONDS
            on_progress(monitor.overview(supervisor.loaded))

    try:
        status = supervisor.run(only, each_tick, kept_stopped)
    except Exception:
        # Whoever has launched it, or has named a part of it, sees the error.
        if not is_launched and only is None:
            from admin_gui.adapter.alerts import failed_start

            failed_start.tell(folder)
        raise
    if cancel.is_set():
        auditing.record(folder, auditing.Outcome(OperationKind.STOP, [], "by a signal"), NO_CONSENT)
    if status.message:
        return Overview(status, {})  # the journal may be what has failed
    return Overview(status, monitor.overview(supervisor.loaded).readings)
