"""Launches the supervisor so that it outlives its caller: through its unit, or detached."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

import psutil

from admin_gui.actions.running import systemd, unit_orders
from admin_gui.actions.running.systemd import Unit
from admin_gui.actions.running.unit_orders import Order
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment.folder import state_folder
from admin_gui.model.status import Status, UnreadableStatus
from admin_gui.packages.process.process_tree import program
from admin_gui.sdk.errors import AdminError

#: Tells a detached adapter who has launched it. They note the start in the history.
LAUNCHED_VARIABLE = "TARGET_ADMIN_LAUNCHED"
_UNIT_POLL_SECONDS = 0.2


def launch(folder: Path, order: Order, earlier: Status) -> None:
    """Has the command `run` carry out an order, and returns once it has replaced a status."""
    unit = systemd.noted_unit(folder)
    if unit:
        # One that we started ourselves would lack the unit's variables.
        _start_unit(folder, unit, order, earlier)
    else:
        _start_detached(folder, order, earlier)


def errors_path(folder: Path) -> Path:
    """Returns the file in which a launched adapter says why it could not start."""
    return state_folder(folder) / "supervisor.txt"


def _start_detached(folder: Path, order: Order, earlier: Status) -> None:
    options = [f"--except={name}" for name in order.kept_stopped]
    if order.only:
        options.append(f"--only={order.only}")
    command = [*program("admin_gui.cli", "main"), "run", str(folder), *options]
    with open(errors_path(folder), "wb") as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, LAUNCHED_VARIABLE: order.account, systemd.UNIT_VARIABLE: ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            **_detaching_options(),
        )
    # This reaps it, for as long as our own process lasts.
    waiting = threading.Thread(target=process.wait, daemon=True)
    waiting.start()
    while not _has_started(folder, earlier, process.pid):
        if not waiting.is_alive():
            raise AdminError(_last_error(errors_path(folder)))
        waiting.join(0.03)


def _start_unit(folder: Path, unit: Unit, order: Order, earlier: Status) -> None:
    errors = errors_path(folder)
    errors.unlink(missing_ok=True)
    deadline = time.monotonic() + unit_orders.ORDER_SECONDS
    with unit_orders.placed(folder, order):
        unit.start()
        while not _later_status(folder, earlier):
            if unit.has_ended() and not _later_status(folder, earlier):
                # Else systemd tries again and again, and then without the order.
                unit.stop()
                raise _why_ended(unit, errors)
            if time.monotonic() > deadline:
                raise AdminError(
                    f"The unit {unit.name} has not started this adapter. "
                    f"If it runs another environment now, remove {systemd.note_path(folder)}."
                ).with_command(unit.command("systemctl", "status"))
            time.sleep(_UNIT_POLL_SECONDS)


def _why_ended(unit: Unit, errors: Path) -> AdminError:
    if errors.exists():
        return AdminError(_last_error(errors))
    error = AdminError(f"The unit {unit.name} has ended at once. The system's journal says why.")
    return error.with_command(unit.command("journalctl", "--unit"))


def _detaching_options() -> dict[str, Any]:
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def _last_error(errors: Path) -> str:
    lines = errors.read_text("utf-8", "replace").strip().splitlines()
    if not lines:
        return "The adapter ended at once. Is the disk full?"
    return lines[-1].removeprefix("Error: ")


def _has_started(folder: Path, earlier: Status, pid: int) -> bool:
    status = _later_status(folder, earlier)
    return status is not None and not _is_rival(status, pid)


def _later_status(folder: Path, earlier: Status) -> Status | None:
    """Returns the status once it is that of a later start."""
    try:
        status = read_status(folder)
    except UnreadableStatus:
        return None  # the new adapter is about to replace it
    if status.started == earlier.started:
        return None
    return status


def _is_rival(status: Status, pid: int) -> bool:
    """Returns whether someone else's start has come first."""
    try:
        # On Windows, our process may only have launched the real one.
        return pid not in (status.pid, psutil.Process(status.pid).ppid())
    except psutil.Error:
        return False
