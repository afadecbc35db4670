"""Starts, stops and steers the adapter in the background."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from admin_gui.adapter import log, membership, requests
from admin_gui.adapter.status import Status, birth_of, read_status, sole_charge
from admin_gui.environment import listing
from admin_gui.environment.folder import Environment, state_folder
from admin_gui.sdk.errors import AdminError


def _named(folder: Path, name: str) -> str:
    return Environment.load(folder).source_or_target(name).name


def start(folder: Path, name: str | None = None) -> None:
    """All that is enabled, or one source or target. Returns once the adapter runs; see `settled`."""
    environment, status = Environment.load(folder), read_status(folder)
    listing.refuse_copy(environment)
    if status.is_running and name:
        requests.ask(folder, "start", name=_named(folder, name), account=log.account())
    elif status.is_running:
        raise AdminError(f"The adapter of {environment.name} is already running (process {status.pid}).")
    else:
        _detach(folder, ["--only", _named(folder, name)] if name else [], status)


def _detach(folder: Path, options: list[str], earlier: Status) -> None:
    from admin_gui.packages.processes import program

    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    errors = state_folder(folder) / "supervisor.txt"
    with open(errors, "wb") as file:
        command = [*program("admin_gui.cli", "main"), "run", str(folder), *options]
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=file, **apart
        )
    # Reaped here, for as long as this process lasts.
    waiting = threading.Thread(target=process.wait, daemon=True)
    waiting.start()
    while (status := read_status(folder)).started == earlier.started or _is_rival(status, process.pid):
        if not waiting.is_alive():
            said = errors.read_text("utf-8", "replace").strip().splitlines() or [
                "The adapter ended at once. Is the disk full?"
            ]
            raise AdminError(said[-1].removeprefix("Error: "))
        waiting.join(0.03)


def _is_rival(status: Status, pid: int) -> bool:
    """Whether someone else's start has come first. On Windows, our process may only have launched the real one."""
    import psutil

    try:
        return status.pid != pid and psutil.Process(status.pid).ppid() != pid
    except psutil.Error:
        return False


def settled(folder: Path) -> Status:
    """Wait until each source and target has come up, or has failed to."""
    while (status := read_status(folder)).is_running and any(w.state == "Starting" for w in status.workers.values()):
        time.sleep(0.05)
    return status


def stop(folder: Path, name: str | None = None) -> bool:
    """Returns, once all is closed, whether the adapter was running."""
    status = read_status(folder)
    if name and name not in status.workers:
        name = _named(folder, name)
    if status.state == "Running":
        try:
            requests.ask(folder, "stop", name=name, account=log.account())
        except requests.NotRunning:
            pass
        except AdminError:
            if name:
                raise
            os.kill(status.pid, signal.SIGTERM)  # a full disk has no room for the request
    while status.is_running and not name and birth_of(status.pid, folder) is not None:
        time.sleep(0.03)
    return status.is_running


def restart(folder: Path, names: list[str] | None = None) -> None:
    """With the settings that are saved now."""
    if not read_status(folder).is_running:
        start(folder, names[0] if names else None)
        if not (names := names and names[1:]):
            return
    requests.ask(folder, "restart", names=names, account=log.account())


def retry(folder: Path, name: str) -> None:
    """Now, instead of after the pause, with the settings that it was started with."""
    requests.ask(folder, "retry", name=_named(folder, name))


def set_aside(folder: Path, name: str) -> Path:
    """Move past the transaction that a target fails on, or the message that a source cannot read.

    Returns the file in which it is kept, or for a source the folder in which it is about to be.
    """
    from admin_gui.adapter import setting_aside

    name, status = _named(folder, name), read_status(folder)
    if status.is_running:
        return Path(requests.ask(folder, "set_aside", name=name, account=log.account()) or setting_aside.place(folder))
    with sole_charge(folder, folder.name):
        worker = (status := read_status(folder)).workers.get(name)
        if worker is None or worker.state != "Failed" or not worker.can_set_aside:
            raise AdminError(f"{name} is not stuck on a transaction.")
        path = setting_aside.place(folder)
        if worker.kind == "target":
            path = setting_aside.transaction(folder, name, worker.stuck_at, log.account())
        worker.skip = worker.digest
        _moved_on(folder, status, name)
    return path


def _moved_on(folder: Path, status: Status, name: str) -> None:
    if worker := status.workers.get(name):
        worker.state = "Stopped"
        worker.unstick()
        status.write(folder)


def choose_position(folder: Path, name: str, where: str) -> None:
    """Have a target go on from the `oldest` event kept, or from `now`."""
    entry = Environment.load(folder).source_or_target(name)
    if entry.kind != "target":
        raise AdminError(f"{entry.name} is a source. Only a target has a position in the journal.")
    name = entry.name
    try:
        requests.ask(folder, "position", name=name, where=where, account=log.account())
    except requests.NotRunning:
        with sole_charge(folder, folder.name):
            membership.choose(folder, name, where, log.account())
            _moved_on(folder, read_status(folder), name)
