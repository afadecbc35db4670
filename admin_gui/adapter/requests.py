"""Asks the supervisor for something, through files in the state folder, which only its owner can write."""

from __future__ import annotations

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any

from admin_gui.adapter.status import read_status
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE
from admin_gui.sdk.errors import AdminError


class NotRunning(AdminError):
    pass


def requests_folder(folder: Path) -> Path:
    return folder / STATE / "requests"


def ask(folder: Path, do: str, **arguments: object) -> Any:
    """Wait for the answer. Raises `NotRunning` if the adapter is not there, or ends first."""
    if not read_status(folder).is_running:
        raise NotRunning("The adapter is not running.")
    request = requests_folder(folder) / f"{time.time_ns()}-{os.urandom(4).hex()}.request"
    reply = request.with_suffix(".reply")
    write_file(request, json.dumps({"do": do, **arguments}).encode())
    try:
        while not reply.exists():
            time.sleep(0.03)
            if not read_status(folder).is_running and not reply.exists():
                raise NotRunning("The adapter has stopped.")
        answer = json.loads(reply.read_bytes())
    finally:
        request.unlink(missing_ok=True)
        reply.unlink(missing_ok=True)
    if "error" in answer:
        raise AdminError(answer["error"])
    return answer["result"]


def take(inbox: str) -> list[tuple[Path, dict[str, Any]]]:
    """The supervisor's side: each new request, and the file for its answer."""
    taken = []
    with contextlib.suppress(OSError, ValueError):
        for name in sorted(os.listdir(inbox)):
            if name.endswith(".request"):
                path = Path(inbox, name)
                content = path.read_bytes()
                path.unlink()
                taken.append((path.with_suffix(".reply"), json.loads(content)))
    return taken
