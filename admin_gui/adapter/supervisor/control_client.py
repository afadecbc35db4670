"""Asks the supervisor for something, through files in the state folder."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import overload

import msgspec

from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.supervisor.control_requests import (
    ANSWER_SUFFIX,
    REQUEST_SUFFIX,
    CheckRequest,
    ControlAnswer,
    ControlRequest,
    SetAsideRequest,
    StopRequest,
    requests_folder,
)
from admin_gui.environment.files import write_file
from admin_gui.model.startup import Startup
from admin_gui.model.status import AdapterState, NotAnswering, Status, UpgradeNeeded
from admin_gui.packages.process import protocol
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: A supervisor that is well looks for requests several times a second, whatever its workers do.
ANSWER_SECONDS = 15.0
#: One of an older version does not look while it stops its workers.
_OLDER_STOP_SECONDS = 120.0
_PING_SECONDS = 1.0


class NotRunning(AdminError):
    """The adapter is not there, or has ended before it answered."""


@overload
def ask(folder: Path, request: CheckRequest) -> Startup: ...
@overload
def ask(folder: Path, request: SetAsideRequest) -> str: ...
@overload
def ask(folder: Path, request: ControlRequest) -> object: ...
def ask(folder: Path, request: ControlRequest) -> object:
    """Sends a request, and waits for its result. Raises `NotRunning` and `NotAnswering`."""
    status = read_status(folder)
    if not status.is_running:
        raise NotRunning("The adapter is not running.")
    request_path = _new_request_path(folder)
    answer_path = request_path.with_suffix(ANSWER_SUFFIX)
    write_file(request_path, _encoded_for(status, request))
    try:
        wait_until(folder, lambda: answer_path.exists() or not read_status(folder).is_running)
        if not answer_path.exists():
            raise NotRunning("The adapter has stopped.")
        content = shared_files.read_bytes(answer_path)
    finally:
        shared_files.remove(request_path)
        shared_files.remove(answer_path)
    answer: ControlAnswer = protocol.convert(json.loads(content), ControlAnswer)
    if answer.error is not None:
        raise AdminError(answer.error)
    return answer.result


def wait_until(folder: Path, is_done: Callable[[], object]) -> None:
    """Waits for as long as the supervisor still takes empty requests. Raises `NotAnswering`."""
    ping = _new_request_path(folder)
    pinged_at = time.monotonic()
    try:
        while not is_done():
            waited = time.monotonic() - pinged_at
            if waited > ANSWER_SECONDS and ping.exists():
                _give_up_after(waited, read_status(folder))
            elif waited > _PING_SECONDS and not ping.exists():
                with contextlib.suppress(OSError):
                    ping.touch()
                pinged_at = time.monotonic()
            time.sleep(0.03)
    finally:
        shared_files.remove(ping)


def _new_request_path(folder: Path) -> Path:
    return requests_folder(folder) / f"{time.time_ns()}-{os.urandom(4).hex()}{REQUEST_SUFFIX}"


def _encoded_for(adapter: Status, request: ControlRequest) -> bytes:
    if not adapter.awaits_upgrade:
        return protocol.encode(request)
    # Any other request would have it start a worker, which it no longer finds.
    if not isinstance(request, StopRequest | CheckRequest):
        raise UpgradeNeeded
    fields = msgspec.to_builtins(request)
    del fields["version"]  # version 1 refuses a field that it does not know
    return protocol.encode(fields)


def _give_up_after(waited: float, status: Status) -> None:
    limit = ANSWER_SECONDS
    if status.awaits_upgrade and status.state == AdapterState.STOPPING:
        limit = _OLDER_STOP_SECONDS
    if waited > limit:
        raise NotAnswering(status.pid, limit)
