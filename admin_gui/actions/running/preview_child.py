"""Runs the child that looks into a source without moving it, or asks a target for its preview."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

import msgspec

from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Entry
from admin_gui.model.known_names import KnownNames
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError

_WORKER = "admin_gui.adapter.workers.preview_worker"


class Peek(NamedTuple):
    """Holds what was found at the beginning of a source."""

    #: Each file's `create` and first records, as canonical lines.
    texts: list[str]
    #: Why reading failed, if it did.
    reason: str
    #: None unless the source was read to its end.
    names: KnownNames | None


class _Answer(NamedTuple):
    result: Any
    reason: str
    names: Any


def peek(
    loaded: LoadedEnvironment,
    source: Entry,
    cancel: threading.Event | None,
    *,
    wants_names: bool,
) -> Peek:
    """Reads the beginning of a source, which does not move."""
    job = {
        "takes_values_as_written": upgrade.takes_values_as_written(loaded, source),
        "wants_names": wants_names,
    }
    answer = _run(launch_of(loaded, source), job, cancel)
    names = msgspec.convert(answer.names, KnownNames) if answer.names else None
    return Peek(answer.result or [], answer.reason, names)


def preview_text(
    launch: Launch, target: Entry, lines: list[Replayed], cancel: threading.Event | None
) -> str:
    """Returns what a target says that it would make of some events. Raises `AdminError`."""
    job = {"lines": lines, "selection": standard.selection(target)}
    answer = _run(launch, job, cancel)
    if answer.reason:
        raise AdminError(answer.reason)
    return str(answer.result)


def _run(launch: Launch, job: dict[str, Any], cancel: threading.Event | None) -> _Answer:
    job = {**job, "launch": launch.to_json()}
    received: dict[str, Any] = {"step": "Loading", "reason": "", "secrets": launch.secrets}
    with Child(_WORKER, job, launch.time_limit, cancel=cancel) as child:
        for message in child:
            received.update(message)
            child.restart_clock(launch.time_limit)
    assert child.ending
    reason = received["reason"]
    if child.ending.how != ExitKind.FINISHED:
        reason = child.ending.reason(received["step"])
    mask = masker(received["secrets"] or ())
    result = received.get("result")
    if isinstance(result, str):
        result = mask(result)
    return _Answer(result, mask(reason), received.get("names"))
