"""Asks the supervisor for something, through files in the state folder, which only its owner can write."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE
from admin_gui.model.status import UPGRADE_ADVICE, AdapterState, NotAnswering, Status
from admin_gui.sdk.errors import AdminError

#: A supervisor that is well looks for requests several times a second, whatever its workers do.
ANSWER_SECONDS = 15.0
#: One of an older version does not look while it stops its workers.
_OLDER_STOP_SECONDS = 120.0
_PING_SECONDS = 1.0
#: Each other request would have an adapter of an older version start a worker of this one.
_SERVED_BY_OLDER_VERSIONS = ("stop", "check")


class NotRunning(AdminError):
    pass


def requests_folder(folder: Path) -> Path:
    return folder / STATE / "requests"


def _new_request(folder: Path) -> Path:
    return requests_folder(folder) / f"{time.time_ns()}-{os.urandom(4).hex()}.request"


def ask(folder: Path, do: str, **arguments: object) -> Any:
    """Wait for the answer. Raises `NotRunning` if the adapter is not there or ends first, and `NotAnswering`."""
    status = read_status(folder)
    if not status.is_running:
        raise NotRunning("The adapter is not running.")
    if status.awaits_upgrade and do not in _SERVED_BY_OLDER_VERSIONS:
        raise AdminError(f"{UPGRADE_ADVICE} Use: target-admin restart DIR")
    request = _new_request(folder)
    reply = request.with_suffix(".reply")
    write_file(request, json.dumps({"do": do, **arguments}).encode())
    try:
        wait_until(folder, lambda: reply.exists() or not read_status(folder).is_running)
        if not reply.exists():
            raise NotRunning("The adapter has stopped.")
        answer = json.loads(reply.read_bytes())
    finally:
        request.unlink(missing_ok=True)
        reply.unlink(missing_ok=True)
    if "error" in answer:
        raise AdminError(answer["error"])
    return answer["result"]


def wait_until(folder: Path, is_done: Callable[[], object]) -> None:
    """Wait for as long as the supervisor shows life, by taking an empty request. Raises `NotAnswering`."""
    ping = _new_request(folder)
    pinged = time.monotonic()
    try:
        while not is_done():
            waited = time.monotonic() - pinged
            if waited > ANSWER_SECONDS and ping.exists():
                _give_up_after(waited, read_status(folder))
            elif waited > _PING_SECONDS and not ping.exists():
                with contextlib.suppress(OSError):
                    ping.touch()
                pinged = time.monotonic()
            time.sleep(0.03)
    finally:
        ping.unlink(missing_ok=True)


def _give_up_after(waited: float, status: Status) -> None:
    limit = ANSWER_SECONDS
    if status.awaits_upgrade and status.state == AdapterState.STOPPING:
        limit = _OLDER_STOP_SECONDS
    if waited > limit:
        raise NotAnswering(status.pid, limit)


def take(inbox: str) -> list[tuple[Path, dict[str, Any]]]:
    """The supervisor's side: each new request, and the file for its answer."""
    try:
        names = sorted(os.listdir(inbox))
    except OSError:
        return []
    taken = []
    for name in names:
        if name.endswith(".request"):
            path = Path(inbox, name)
            # One that was withdrawn, or is only a ping, needs no answer.
            with contextlib.suppress(OSError, ValueError):
                content = path.read_bytes()
                path.unlink()
                taken.append((path.with_suffix(".reply"), json.loads(content)))
    return taken
