"""The calls of `EnvironmentService.support`."""

from __future__ import annotations

from admin_gui.adapter.metrics import families
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls


class SupportCalls(EnvironmentCalls):
    """Describes an environment to others, with no secret and no record's value."""

    @reads
    def metrics(self) -> str:
        """Returns the metrics in Prometheus' text format, whether the adapter runs or not."""
        return families.as_text(self._load())

    @reads
    def bundle(self, with_messages: bool = False) -> bytes:
        """Returns a zip file. What packages have said may quote records, and so must be wanted."""
        # Imported here, since metrics may be asked for every few seconds.
        from admin_gui.actions.support import bundle

        return bundle.pack(self._load(), with_messages=with_messages)
