"""The calls of `EnvironmentService.versions`."""

from __future__ import annotations

from admin_gui.actions.versions import auditing, comparing, restoring, snapshots
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.environment.history import History
from admin_gui.environment.operations import OperationLog
from admin_gui.model.operations import Operation
from admin_gui.model.versions import Restored, SavedVersion, SettingsSnapshot, VersionFiles
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls


class VersionCalls(EnvironmentCalls):
    """Lists, compares and restores saved versions."""

    @reads
    def history(self) -> list[SavedVersion]:
        """Returns the versions that are kept, the oldest first."""
        return History(self._folder).versions()

    @reads
    def operations(self) -> list[Operation]:
        """Returns the starts, stops and other operations that are kept, the oldest first."""
        return OperationLog(self._folder).read()

    @reads
    def snapshot(self, number: int | None = None) -> SettingsSnapshot:
        """Returns the settings of a version, or as they are now, for `model.comparison`."""
        return comparing.plain(self._snapshot(number))

    @reads
    def files(self, number: int) -> VersionFiles:
        """Returns the text of a version's context.xml and properties files."""
        return self._snapshot(number).files()

    def restore(self, number: int, name: str | None = None) -> Restored:
        """Brings back a version, or one source or target of it. Asks first."""
        loaded = self._load()
        with auditing.asking_for_reason(self._folder):
            return restoring.restore(loaded, number, name, self._request.consent)

    def _snapshot(self, number: int | None) -> FilesSnapshot:
        loaded = self._load()
        if number is None:
            return snapshots.current(loaded)
        return snapshots.of_version(loaded, number)
