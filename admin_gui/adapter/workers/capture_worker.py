"""The child's side of Inspect. The decoder is built-in code, which only a child process loads."""

from __future__ import annotations

from admin_gui.adapter.workers.capture_messages import (
    CAPTURE_WORKER,
    BufferJob,
    BufferWritten,
    CaptureJob,
    CaptureReport,
    ElementsTaken,
    JobRefused,
)
from admin_gui.model.packages import BUILTIN
from admin_gui.packages.loading.loader import open_package
from admin_gui.packages.process.channel import Channel
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.inspection import InspectedElements

PROTOCOL = CAPTURE_WORKER
_INSPECTOR = "admin_gui.builtin.inspection.inspector"


def work(job: CaptureJob, channel: Channel[ElementsTaken, CaptureReport]) -> None:
    """Does the job, or says why it cannot be done."""
    inspector = open_package(BUILTIN).importer.load(_INSPECTOR)
    try:
        if isinstance(job, BufferJob):
            channel.send(BufferWritten(inspector.write_buffer(job.fdt, job.occurrences)))
        else:
            for report in inspector.inspect(job.capture, job.wanted):
                channel.send(report)
                if isinstance(report, InspectedElements):
                    channel.receive()
    except AdminError as error:
        channel.send(JobRefused(str(error)))
