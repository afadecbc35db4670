"""Launches the supervisor as a process of its own, which outlives its caller."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import psutil

from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment.folder import state_folder
from admin_gui.model.status import Status, UnreadableStatus
from admin_gui.packages.process.process_tree import program
from admin_gui.sdk.errors import AdminError

#: Tells a launched adapter that whoever launched it notes the start in the history.
LAUNCHED_VARIABLE = "TARGET_ADMIN_LAUNCHED"


def launch(folder: Path, options: list[str], earlier: Status) -> None:
    """Runs the command `run` with these options, and returns once it has replaced a status."""
    errors_path = state_folder(folder) / "supervisor.txt"
    command = [*program("admin_gui.cli", "main"), "run", str(folder), *options]
    with open(errors_path, "wb") as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, LAUNCHED_VARIABLE: "1"},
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
            raise AdminError(_last_error(errors_path))
        waiting.join(0.03)


def is_service(pid: int) -> bool:
    """Returns whether systemd has started a process."""
    try:
        return psutil.Process(pid).environ().get("SYSTEMD_EXEC_PID") == str(pid)
    except psutil.Error:
        return False


def _detaching_options() -> dict[str, Any]:
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def _last_error(errors_path: Path) -> str:
    lines = errors_path.read_text("utf-8", "replace").strip().splitlines()
    if not lines:
        return "The adapter ended at once. Is the disk full?"
    return lines[-1].removeprefix("Error: ")


def _has_started(folder: Path, earlier: Status, pid: int) -> bool:
    try:
        status = read_status(folder)
    except UnreadableStatus:
        return False  # the new adapter is about to replace it
    return status.started != earlier.started and not _is_rival(status, pid)


def _is_rival(status: Status, pid: int) -> bool:
    """Returns whether someone else's start has come first."""
    try:
        # On Windows, our process may only have launched the real one.
        return pid not in (status.pid, psutil.Process(status.pid).ppid())
    except psutil.Error:
        return False
