"""Starts, stops and steers the adapter in the background."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from admin_gui.adapter.journal import membership
from admin_gui.adapter.log import log_file
from admin_gui.adapter.status.status_file import (
    is_alive,
    read_last_status,
    read_status,
    sole_charge,
    write_status,
)
from admin_gui.adapter.supervisor import control_client
from admin_gui.environment import registry
from admin_gui.environment.folder import Environment, state_folder
from admin_gui.model.entries import Entry
from admin_gui.model.status import (
    FAILING,
    UPGRADE_ADVICE,
    AdapterState,
    NotAnswering,
    Status,
    UnreadableStatus,
    WorkerState,
    WorkerStatus,
)
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.model.readings import Reading

#: How long the system may take to end a process that has been killed.
_KILL_SECONDS = 10


def _named(folder: Path, name: str) -> str:
    return Environment.load(folder).source_or_target(name).name


def start(folder: Path, name: str | None = None) -> None:
    """All that is enabled, or one source or target. Returns once the adapter runs; see `settled`."""
    environment, status = Environment.load(folder), read_status(folder)
    registry.refuse_copy(environment)
    if status.is_running and name:
        control_client.ask(folder, "start", name=_named(folder, name), account=log_file.account())
    elif status.is_running:
        raise AdminError(
            f"The adapter of {environment.name} is already running (process {status.pid})."
        )
    else:
        _detach(folder, ["--only", _named(folder, name)] if name else [], status)


def _detach(folder: Path, options: list[str], earlier: Status) -> None:
    from admin_gui.packages.process.process_tree import program

    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    errors = state_folder(folder) / "supervisor.txt"
    with open(errors, "wb") as file:
        command = [*program("admin_gui.cli", "main"), "run", str(folder), *options]
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=file,
            **apart,
        )
    # Reaped here, for as long as this process lasts.
    waiting = threading.Thread(target=process.wait, daemon=True)
    waiting.start()
    while not _has_started(folder, earlier, process.pid):
        if not waiting.is_alive():
            said = errors.read_text("utf-8", "replace").strip().splitlines() or [
                "The adapter ended at once. Is the disk full?"
            ]
            raise AdminError(said[-1].removeprefix("Error: "))
        waiting.join(0.03)


def _has_started(folder: Path, earlier: Status, pid: int) -> bool:
    try:
        status = read_status(folder)
    except UnreadableStatus:
        return False  # the new adapter is about to replace it
    return status.started != earlier.started and not _is_rival(status, pid)


def _is_rival(status: Status, pid: int) -> bool:
    """Whether someone else's start has come first. On Windows, our process may only have launched the real one."""
    import psutil

    try:
        return status.pid != pid and psutil.Process(status.pid).ppid() != pid
    except psutil.Error:
        return False


def settled(folder: Path) -> Status:
    """Wait until each source and target has come up, or has failed to."""

    def has_settled() -> bool:
        status = read_status(folder)
        return not status.is_running or all(
            each.state != WorkerState.STARTING for each in status.workers.values()
        )

    control_client.wait_until(folder, has_settled)
    return read_status(folder)


def stop(folder: Path, name: str | None = None) -> bool:
    """Returns, once all is closed, whether the adapter was running. Raises `NotAnswering`; see `force_stop`."""
    status = read_status(folder)
    if name and name not in status.workers:
        name = _named(folder, name)
    if status.state == AdapterState.RUNNING:
        try:
            control_client.ask(folder, "stop", name=name, account=log_file.account())
        except control_client.NotRunning:
            pass
        except (NotAnswering, UnreadableStatus):
            raise
        except AdminError:
            if name:
                raise
            os.kill(status.pid, signal.SIGTERM)  # a full disk has no room for the request
    if status.is_running and not name:
        control_client.wait_until(folder, lambda: not is_alive(status, folder))
    return status.is_running


def force_stop(folder: Path) -> bool:
    """Kill the adapter, which goes on at its next start as after a crash. Returns whether it was running."""
    import psutil

    status = read_status(folder)
    if not status.is_running:
        return False
    with contextlib.suppress(psutil.NoSuchProcess):
        supervisor = psutil.Process(status.pid)
        for process in [supervisor, *supervisor.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    deadline = time.monotonic() + _KILL_SECONDS
    while is_alive(status, folder):
        if time.monotonic() > deadline:
            raise AdminError(
                f"The system has not ended process {status.pid}. It may wait for a disk that hangs."
            )
        time.sleep(0.03)
    with sole_charge(folder, folder.name):
        status = read_last_status(folder)
        status.state = AdapterState.STOPPED
        status.message = ""
        write_status(folder, status)
    log_file.append(
        folder,
        log_file.lines(
            "WARNING", log_file.ADAPTER, f"Stopped. {log_file.account()} has ended it by force."
        ),
    )
    return True


def stop_removed(folder: Path) -> None:
    """Stop what runs and is no longer in context.xml. The adapter would do so itself, a moment later."""
    environment = Environment.load(folder)
    status = read_status(folder)
    for name in status.workers:
        if status.is_live(name) and not environment.find(name):
            with contextlib.suppress(control_client.NotRunning):
                control_client.ask(folder, "stop", name=name, account=log_file.account())


def restart(folder: Path, names: list[str] | None = None) -> None:
    """With the settings that are saved now. Without names, what the operator has stopped stays stopped."""
    status = read_status(folder)
    if status.awaits_upgrade and names is None:
        _finish_upgrade(folder, status)
        return
    if not status.is_running:
        start(folder, names[0] if names else None)
        if not names or len(names) == 1:
            return
        names = names[1:]
    control_client.ask(folder, "restart", names=names, account=log_file.account())


def _finish_upgrade(folder: Path, status: Status) -> None:
    """Replace the supervisor of an older version by one of this version."""
    environment = Environment.load(folder)
    registry.refuse_copy(environment)
    if _is_service(status.pid):
        raise AdminError(f"{UPGRADE_ADVICE} It runs as a service, so use: systemctl restart")
    options = []
    for name, worker in status.workers.items():
        was_stopped_alone = worker.state == WorkerState.STOPPED and worker.started_with
        if was_stopped_alone and environment.find(name):
            options.append(f"--except={name}")
    stop(folder)
    _detach(folder, options, status)


def _is_service(pid: int) -> bool:
    """Whether systemd has started this process. One that we start in its place would lack the unit's variables."""
    import psutil

    try:
        return psutil.Process(pid).environ().get("SYSTEMD_EXEC_PID") == str(pid)
    except psutil.Error:
        return False


def retry(folder: Path, name: str) -> None:
    """Now, instead of after the pause, with the settings that it was started with."""
    control_client.ask(folder, "retry", name=_named(folder, name))


def retry_with_saved(folder: Path, name: str) -> None:
    """Now, with the settings that are saved."""
    control_client.ask(folder, "restart", names=[_named(folder, name)], account=log_file.account())


def saved_since_failing(reading: Reading) -> str:
    """The changes that `retry` would not use, as a sentence. Empty if there are none."""
    changes = reading.changed_since_start
    if not changes or reading.worker.state not in FAILING:
        return ""
    return f"Since {reading.entry.name} was started, this has changed: {', '.join(changes)}."


def set_aside_question(folder: Path, worker: WorkerStatus) -> str:
    """What `set_aside` would take from a source or target."""
    from admin_gui.adapter.journal import setting_aside

    setting_aside.refuse_unless_stuck(worker.name, worker)
    if worker.kind == "source":
        return f"{worker.name} will go on without the message that it cannot read. That is kept in a file."
    count = setting_aside.count_events(folder, worker.name, worker.stuck_at)
    if count == 1:
        return f"{worker.name} will go on without the one event that it fails on. That is kept in a file."
    return (
        f"{worker.name} will go on without all {count:,} events of the transaction that it fails on. "
        "They are kept in a file."
    )


def set_aside(folder: Path, name: str, shown: int | None = None) -> Path:
    """Move past the transaction that a target fails on, or the message that a source cannot read.

    `shown` is the `stuck_at` that the operator was asked about.
    Returns the file in which it is kept, or for a source the folder in which it is about to be.
    """
    from admin_gui.adapter.journal import setting_aside

    name = _named(folder, name)
    if read_status(folder).is_running:
        kept_in = control_client.ask(
            folder, "set_aside", name=name, account=log_file.account(), shown=shown
        )
        return Path(kept_in or setting_aside.place(folder))
    with sole_charge(folder, folder.name):
        status = read_last_status(folder)
        worker = setting_aside.refuse_unless_stuck(name, status.workers.get(name), shown)
        path = setting_aside.place(folder)
        if worker.kind == "target":
            path = setting_aside.transaction(folder, name, worker.stuck_at, log_file.account())
        worker.skip = worker.digest
        _moved_on(folder, status, name)
    return path


def _moved_on(folder: Path, status: Status, name: str) -> None:
    if worker := status.workers.get(name):
        worker.state = WorkerState.STOPPED
        worker.unstick()
        write_status(folder, status)


def position_effect(entry: Entry, where: str) -> str:
    """What follows from a choice of `choose_position`, as the words after "it will"."""
    effects = {
        ("target", "oldest"): "get all kept events again",
        ("target", "now"): "never get what waits for it",
        (
            "source",
            "oldest",
        ): "read again what it is unsure of, so its targets may get those events twice",
        (
            "source",
            "now",
        ): "pass over what it is unsure of, so its targets may never get those events",
    }
    return effects[entry.kind, where]


def choose_position(folder: Path, name: str, where: str) -> None:
    """Have a target, or a source that cannot tell what it has read, go on from the `oldest` event or from `now`."""
    name = _named(folder, name)
    try:
        control_client.ask(folder, "position", name=name, where=where, account=log_file.account())
    except control_client.NotRunning:
        with sole_charge(folder, folder.name):
            membership.choose(folder, name, where, log_file.account())
            _moved_on(folder, read_last_status(folder), name)
