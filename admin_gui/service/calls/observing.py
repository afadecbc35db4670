"""The calls of `EnvironmentService.observing`."""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.adapter.log.reading import LogReader
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.model.journal_use import JournalUse
from admin_gui.model.log import LogFileIdentity, LogFilter, LogPlace, LogStretch
from admin_gui.model.readings import Overview
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls


class ObservingCalls(EnvironmentCalls):
    """Reads the status and the log."""

    @reads
    def overview(self) -> Overview:
        """Returns whether the adapter runs, with each source's and target's state and figures."""
        return monitor.overview(LoadedEnvironment.load(self._folder))

    @reads
    def journal_use(self) -> JournalUse:
        """Returns how full the journal is, with the counts for each file."""
        # Imported on first use, since `status` and the window's start need none of it.
        from admin_gui.adapter.status import journal_use

        return journal_use.read(LoadedEnvironment.load(self._folder))

    @reads
    def log_before(self, end: LogPlace | None, wanted: LogFilter, count: int) -> LogStretch:
        """Returns the last wanted lines before a place, or before the end of the log."""
        return LogReader(self._folder).before(end, wanted, count, self._request.cancel)

    @reads
    def log_after(
        self,
        start: LogPlace | None,
        wanted: LogFilter,
        count: int,
        known_files: Sequence[LogFileIdentity] = (),
        wait: bool = False,
    ) -> LogStretch:
        """Returns the first wanted lines from a place on, or from the beginning of the log.

        `known_files` are the `files` of the stretch that the place came with. With `wait`, the
        call returns only once there is a line, or it is cancelled.
        """
        reader = LogReader(self._folder, known_files)
        read = reader.wait_after if wait else reader.after
        return read(start, wanted, count, self._request.cancel)
