"""Runs the child that looks into a source without moving it, or asks a target for its preview."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import NamedTuple

from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.journal.source_times import finer_times_of
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.adapter.workers.choices import Choices
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.adapter.workers.trial_messages import (
    PREVIEW_WORKER,
    PeekJob,
    PreviewJob,
    PreviewResult,
    PreviewStep,
)
from admin_gui.model.entries import Entry
from admin_gui.model.known_names import KnownNames
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


class Peek(NamedTuple):
    """Holds what was found at the beginning of a source."""

    #: Each file's `create` and first records, as canonical lines.
    texts: list[str]
    #: Why reading failed, if it did.
    reason: str
    #: None unless the source was read to its end.
    names: KnownNames | None


def peek(
    loaded: LoadedEnvironment,
    source: Entry,
    cancel: threading.Event | None,
    *,
    wants_names: bool,
) -> Peek:
    """Reads the beginning of a source, which does not move."""
    as_written = upgrade.takes_values_as_written(loaded, source)
    finer_times = finer_times_of(loaded, source)
    result = _run(PeekJob(launch_of(loaded, source), as_written, finer_times, wants_names), cancel)
    return Peek(result.lines, result.reason, result.names)


def first_lines(
    loaded: LoadedEnvironment,
    source: Entry,
    settings: Mapping[str, Stored] | None,
    count: int,
    cancel: threading.Event | None,
) -> PreviewResult:
    """Reads a source's first lines as they come. They are not masked, and it does not move."""
    job = PeekJob(
        launch_of(loaded, source, settings),
        upgrade.takes_values_as_written(loaded, source),
        finer_times_of(loaded, source),
        wants_names=False,
        first_lines=count,
    )
    return _run(job, cancel)


def target_preview(
    launch: Launch, choices: Choices, lines: list[Replayed], cancel: threading.Event | None
) -> PreviewResult:
    """Returns what a target would make of some events, or which libraries that needs.

    Raises `AdminError` for any other failure.
    """
    result = _run(PreviewJob(launch, lines, choices), cancel)
    if result.reason and not result.libraries_to_install:
        raise AdminError(result.reason)
    return result


def _run(job: PeekJob | PreviewJob, cancel: threading.Event | None) -> PreviewResult:
    step = "Loading"
    result = PreviewResult(secrets=job.launch.secrets)
    with Child(PREVIEW_WORKER, job, job.launch.time_limit, cancel=cancel) as child:
        for report in child:
            if isinstance(report, PreviewStep):
                step = report.name
            else:
                result = report
            child.restart_clock(job.launch.time_limit)
    assert child.ending
    if child.ending.how != ExitKind.FINISHED:
        result.reason = child.ending.reason(step)
    mask = masker(result.secrets)
    result.reason = mask(result.reason)
    result.traceback = mask(result.traceback)
    result.printed = child.output.text(mask)
    result.text = mask(result.text)
    return result
