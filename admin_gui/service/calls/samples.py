"""The calls of `EnvironmentService.samples`."""

from __future__ import annotations

from admin_gui.actions.records.given_records import RecordSampler
from admin_gui.actions.records.source_files import source_files
from admin_gui.model.source_files import Matches, SampleLine, SourceFiles
from admin_gui.sdk.parameters import Stored
from admin_gui.service.marks import reads, reports
from admin_gui.service.request import EnvironmentCalls


class SampleCalls(EnvironmentCalls):
    """Shows what a target could be given. `settings` are the unsaved values in its editor."""

    @reads
    def files(self, name: str, settings: dict[str, Stored]) -> SourceFiles:
        """Lists the files and fields of its sources. One that has never run is read, not moved."""
        loaded = self._load()
        return source_files(loaded, loaded.environment.entry(name), settings, self._request.cancel)

    @reads
    @reports(Matches)
    def matches(
        self, name: str, settings: dict[str, Stored], file: str, lines: list[SampleLine]
    ) -> Matches:
        """Counts the records of a file that meet its condition, and shows the first as given.

        It judges the file's `lines` if there are any, and else its kept records. Its progress is
        `Matches`.
        """
        loaded = self._load()
        entry = loaded.environment.entry(name)
        sampler = RecordSampler(loaded, entry, settings, file, self._request.cancel)
        if lines:
            return sampler.of_lines(lines)
        return sampler.of_kept_records(self._request.on_progress)
