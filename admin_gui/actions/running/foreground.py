"""Runs the adapter in the caller's own process."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from admin_gui.actions.running import launching, systemd, unit_orders
from admin_gui.actions.settings import environment_key
from admin_gui.actions.versions import auditing
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.heartbeat import Heartbeat
from admin_gui.adapter.supervisor.main_loop import Supervisor
from admin_gui.environment import accounts
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.operations import OperationKind
from admin_gui.model.readings import Overview
from admin_gui.sdk.errors import AdminError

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
    unit = systemd.unit_of_process(os.getpid())
    order = unit_orders.take(folder) if unit else None
    launcher = os.environ.pop(launching.LAUNCHED_VARIABLE, "")
    if order:
        launcher = order.account
        only = order.only or only
        kept_stopped = [*kept_stopped, *order.kept_stopped]
    # A batch run that a timer starts is not what Start should start.
    if unit and not until_idle:
        systemd.note_unit(folder, unit)
    environment_key.note_at_start(folder)

    supervisor = Supervisor(folder, launcher or accounts.account(), until_idle=until_idle)
    heartbeat = Heartbeat(folder)
    progress_due = 0.0
    is_start_recorded = bool(launcher)

    def each_tick() -> None:
        nonlocal progress_due, is_start_recorded
        heartbeat.beat()
        if not is_start_recorded:
            is_start_recorded = True
            manner = "until idle" if until_idle else "in the foreground"
            start = auditing.OperationOutcome(OperationKind.START, [only] if only else [], manner)
            auditing.record(folder, start, consent)
        if cancel.is_set():
            supervisor.ask_to_stop()
        if on_progress and time.monotonic() > progress_due:
            progress_due = time.monotonic() + _PROGRESS_SECONDS
            on_progress(monitor.overview(supervisor.loaded))

    try:
        status = supervisor.run(only, each_tick, kept_stopped)
    except Exception as error:
        if order and isinstance(error, AdminError):
            # Whoever has ordered the unit's start may have no right to read the system's journal.
            launching.errors_path(folder).write_text(str(error), "utf-8", "replace")
        # Whoever has launched it, or has named a part of it, sees the error.
        if not launcher and only is None:
            from admin_gui.adapter.alerts import failed_start

            failed_start.tell(folder)
        raise
    if cancel.is_set() and not unit_orders.take(folder):
        stop = auditing.OperationOutcome(OperationKind.STOP, [], "by a signal")
        auditing.record(folder, stop, NO_CONSENT)
    if status.message:
        return Overview(status, {})  # the journal may be what has failed
    return Overview(status, monitor.overview(supervisor.loaded).readings)
