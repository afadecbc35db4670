"""Starts, stops and steers the adapter in the background."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from admin_gui.adapter import log, membership, requests
from admin_gui.adapter.status import Status, birth_of, read_status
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
    while read_status(folder).started == earlier.started:
        if not waiting.is_alive():
            said = errors.read_text("utf-8", "replace").strip().splitlines() or [
                "The adapter ended at once. Is the disk full?"
            ]
            raise AdminError(said[-1].removeprefix("Error: "))
        waiting.join(0.03)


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
        with contextlib.suppress(requests.NotRunning):
            requests.ask(folder, "stop", name=name, account=log.account())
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
    worker = status.workers.get(name)
    if worker is None or worker.state != "Failed" or not worker.can_set_aside:
        raise AdminError(f"{name} is not stuck on a transaction.")
    path = setting_aside.place(folder)
    if worker.kind == "target":
        path = setting_aside.transaction(folder, name, log.account())
    worker.state, worker.can_set_aside, worker.skip = "Stopped", False, worker.digest
    status.write(folder)
    return path


def choose_position(folder: Path, name: str, where: str) -> None:
    """Have a target go on from the `oldest` event kept, or from `now`."""
    name = _named(folder, name)
    try:
        requests.ask(folder, "position", name=name, where=where, account=log.account())
    except requests.NotRunning:
        membership.choose(folder, name, where, log.account())
