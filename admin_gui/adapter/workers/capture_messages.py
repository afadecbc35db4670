"""What passes between Inspect and its worker."""

from __future__ import annotations

from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from admin_gui.packages.process.protocol import ChildProtocol
from admin_gui.sdk.inspection import Capture, ElementRange, InspectedElements, InspectionTotals


class InspectJob(Struct, tag=True):
    """Has the worker tell of a capture's elements. Its last report is the totals."""

    capture: Capture
    wanted: ElementRange


class BufferJob(Struct, tag=True):
    """Has the worker write the explicit format buffer of an FDT."""

    fdt: Path
    occurrences: int


class BufferWritten(Struct, tag=True):
    """Answers a `BufferJob`."""

    buffer: str


class JobRefused(Struct, tag=True):
    """Says what the operator must mend first."""

    reason: str


class ElementsTaken(Struct):
    """Lets the worker go on, so that a slow reader does not fill the parent's memory."""


CaptureJob: TypeAlias = InspectJob | BufferJob
CaptureReport: TypeAlias = InspectedElements | InspectionTotals | BufferWritten | JobRefused

CAPTURE_WORKER: ChildProtocol[CaptureJob, ElementsTaken, CaptureReport] = ChildProtocol(
    "admin_gui.adapter.workers.capture_worker", 1, CaptureJob, CaptureReport, ElementsTaken
)
