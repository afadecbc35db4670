"""The calls of `EnvironmentService.records`."""

from __future__ import annotations

from admin_gui.actions.records import kept_files
from admin_gui.model.records import KeptRecordsSummary
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls


class RecordCalls(EnvironmentCalls):
    """Tells of the kept records."""

    @reads
    def kept_files(self) -> KeptRecordsSummary:
        """Lists the kept files. It may take seconds, if many events have just come."""
        return kept_files.summary(self._folder, self._request.cancel)

    def confirm_initial_state(self, source: str, file: str) -> None:
        """Makes a broken `FILE` or `ORIGIN:FILE` whole by its latest initial state. Asks first."""
        request = self._request
        kept_files.confirm_initial_state(
            self._folder, source, file, request.consent, request.cancel
        )
