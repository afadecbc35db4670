"""The calls of `Host.captures`."""

from __future__ import annotations

from admin_gui.actions import captures
from admin_gui.model.hosts import HostPath, local_path
from admin_gui.sdk.inspection import Capture, ElementRange, InspectedElements, InspectionTotals
from admin_gui.service.marks import reads, reports
from admin_gui.service.request import HostCalls


class CaptureCalls(HostCalls):
    """Looks into files of the replicator's messages. Every path is the host's."""

    @reads
    @reports(InspectedElements | InspectionTotals)
    def inspect(self, capture: Capture, wanted: ElementRange) -> InspectionTotals:
        """Reads a capture. Its progress is `InspectedElements` and `InspectionTotals`."""
        if self._request.is_remote:
            definitions = capture.definitions
            captures.refuse_secret_files(capture.path, definitions.fdt, definitions.ddm)
        return captures.inspect(capture, wanted, self._request.on_progress, self._request.cancel)

    @reads
    def explicit_buffer(self, fdt: HostPath, occurrences: int) -> str:
        """Returns a format buffer that spells out every field of an FDT, with counts."""
        if self._request.is_remote:
            captures.refuse_secret_files(local_path(fdt))
        return captures.explicit_buffer(local_path(fdt), occurrences, self._request.cancel)
