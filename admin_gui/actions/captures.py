"""Inspect: shows what is in a capture of the replicator's messages, and writes format buffers."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from admin_gui.actions.environments import copy_plans
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.workers.capture_messages import (
    CAPTURE_WORKER,
    BufferJob,
    BufferWritten,
    CaptureJob,
    CaptureReport,
    ElementsTaken,
    InspectJob,
    JobRefused,
)
from admin_gui.environment import registry
from admin_gui.environment.folder import CONTEXT, SECRETS
from admin_gui.model.entries import Entry
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.inspection import (
    Capture,
    Definitions,
    ElementRange,
    InspectedElements,
    InspectionTotals,
)
from admin_gui.sdk.parameters import Parameter, Stored

#: The worker reports several times a second. One that is silent for so long is given up.
_SILENCE_SECONDS = 120


def inspect(
    capture: Capture,
    wanted: ElementRange,
    on_progress: Callable[[InspectedElements | InspectionTotals], object],
    cancel: threading.Event | None = None,
) -> InspectionTotals:
    """Hands over the wanted elements and the totals as they come, and returns the last totals."""
    totals = InspectionTotals()
    for report in _reports(InspectJob(capture, wanted), cancel):
        assert isinstance(report, InspectedElements | InspectionTotals)
        on_progress(report)
        if isinstance(report, InspectionTotals):
            totals = report
    return totals


def explicit_buffer(fdt: Path, occurrences: int, cancel: threading.Event | None = None) -> str:
    """Returns a format buffer that spells out every field of an FDT, with counts."""
    (report,) = _reports(BufferJob(fdt, occurrences), cancel)
    assert isinstance(report, BufferWritten)
    return report.buffer


def refuse_secret_files(*files: str | Path | None) -> None:
    """Raises `AdminError` for a key or a file of settings, since Inspect shows any file's bytes."""
    for file in filter(None, files):
        path = registry.real(file)
        is_settings = path.name in (CONTEXT, SECRETS) or path.suffix == ".properties"
        if is_settings or copy_plans.is_key(path):
            raise AdminError(
                f"{file} may hold secrets, which do not leave the server. Choose another file."
            )


def capture_of(
    loaded: LoadedEnvironment, source: Entry, settings: Mapping[str, Stored] | None
) -> Capture | None:
    """Returns a source's file and first layout, or None unless it has the replicator's format.

    Without an editor's `settings`, the saved ones count.
    """
    if settings is None:
        settings = loaded.settings(source)
    parameters = loaded.view.parameters(source)
    values = _readable_values(parameters, settings, loaded.folder)
    if values.get("format") != "replicator" or "layouts" not in parameters:
        return None
    columns = {column.key: column for column in parameters["layouts"].columns}
    rows = settings.get("layouts")
    first_row = rows[0] if rows and isinstance(rows, list) else {}
    layout = _readable_values(columns, first_row, loaded.folder)
    definitions = Definitions(
        fdt=_text_of(layout.get("fdt")),
        ddm=_text_of(layout.get("ddm")),
        buffer=layout.get("buffer") or "",
        before_buffer=layout.get("beforeBuffer") or "",
        key_buffer=layout.get("keyBuffer") or "",
        file_number=layout.get("fnr"),
    )
    file = loaded.folder / str(values.get("source") or "")
    code_page = values.get("codePage")
    return Capture(str(file) if file.is_file() else None, definitions, int(code_page or 0) or None)


def _text_of(path: Path | None) -> str | None:
    return str(path) if path else None


def _readable_values(
    parameters: Mapping[str, Parameter], stored: Mapping[str, Stored], folder: Path
) -> dict[str, Any]:
    """Returns the typed values, without those that a half-filled editor has wrong."""
    values = {}
    for key, parameter in parameters.items():
        with contextlib.suppress(InvalidValue):
            values[key] = parameter.value(stored.get(key), folder)
    return values


def _reports(job: CaptureJob, cancel: threading.Event | None) -> Iterator[CaptureReport]:
    with Child(CAPTURE_WORKER, job, _SILENCE_SECONDS, cancel=cancel) as child:
        for report in child:
            if isinstance(report, JobRefused):
                raise AdminError(report.reason)
            yield report
            if isinstance(report, InspectedElements):
                child.send(ElementsTaken())
            child.restart_clock(_SILENCE_SECONDS)
    assert child.ending
    if child.ending.how != ExitKind.FINISHED:
        raise AdminError(child.ending.reason("Inspect"))
