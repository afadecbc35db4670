"""The groups of calls. Each is imported on first use, so a command loads only what it needs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from admin_gui.model.hosts import HostPath, Server, local_path
from admin_gui.service.request import Request

if TYPE_CHECKING:
    from admin_gui.service.calls.alerts import AlertCalls
    from admin_gui.service.calls.captures import CaptureCalls
    from admin_gui.service.calls.environments import EnvironmentListCalls
    from admin_gui.service.calls.folders import FolderCalls
    from admin_gui.service.calls.loads import LoadCalls
    from admin_gui.service.calls.observing import ObservingCalls
    from admin_gui.service.calls.packages import PackageCalls
    from admin_gui.service.calls.records import RecordCalls
    from admin_gui.service.calls.running import RunningCalls
    from admin_gui.service.calls.samples import SampleCalls
    from admin_gui.service.calls.search import SearchCalls
    from admin_gui.service.calls.set_aside import SetAsideCalls
    from admin_gui.service.calls.settings import SettingsCalls
    from admin_gui.service.calls.support import SupportCalls
    from admin_gui.service.calls.system import SystemCalls
    from admin_gui.service.calls.transfers import TransferCalls
    from admin_gui.service.calls.trends import TrendCalls
    from admin_gui.service.calls.trials import TrialCalls
    from admin_gui.service.calls.verification import VerificationCalls
    from admin_gui.service.calls.versions import VersionCalls
    from admin_gui.service.calls.watching import WatchingCalls


class Host:
    """This machine and account."""

    def __init__(self, request: Request | None = None) -> None:
        self._request = request or Request()

    def at(self, place: HostPath | Server | None) -> Host:
        """Returns a server, or the host that a path lies on. None stands for this machine."""
        return self

    def environment(self, folder: HostPath) -> EnvironmentService:
        """Returns the service of the environment in a folder, on whichever host that is."""
        return EnvironmentService(local_path(folder), self._request)

    @property
    def environments(self) -> EnvironmentListCalls:
        """Lists, creates, imports and forgets environments."""
        from admin_gui.service.calls.environments import EnvironmentListCalls

        return EnvironmentListCalls(self._request)

    @property
    def system(self) -> SystemCalls:
        """Does what concerns the machine, and no one environment."""
        from admin_gui.service.calls.system import SystemCalls

        return SystemCalls(self._request)

    @property
    def folders(self) -> FolderCalls:
        """Lists and makes folders, for someone who browses the host from elsewhere."""
        from admin_gui.service.calls.folders import FolderCalls

        return FolderCalls(self._request)

    @property
    def captures(self) -> CaptureCalls:
        """Looks into files of the replicator's messages."""
        from admin_gui.service.calls.captures import CaptureCalls

        return CaptureCalls(self._request)

    @property
    def watching(self) -> WatchingCalls:
        """Tells of changes in the listed environments as they happen."""
        from admin_gui.service.calls.watching import WatchingCalls

        return WatchingCalls(self._request)


class EnvironmentService:
    """One environment."""

    def __init__(self, folder: Path, request: Request) -> None:
        self._folder = folder
        self._request = request

    @property
    def settings(self) -> SettingsCalls:
        """Reads and saves settings, and adds, renames and removes sources and targets."""
        from admin_gui.service.calls.settings import SettingsCalls

        return SettingsCalls(self._folder, self._request)

    @property
    def packages(self) -> PackageCalls:
        """Registers packages, installs what they need, and imports go-etl jobs."""
        from admin_gui.service.calls.packages import PackageCalls

        return PackageCalls(self._folder, self._request)

    @property
    def running(self) -> RunningCalls:
        """Starts, stops and steers the adapter."""
        from admin_gui.service.calls.running import RunningCalls

        return RunningCalls(self._folder, self._request)

    @property
    def loads(self) -> LoadCalls:
        """Loads a target from the kept records, and settles its need for that."""
        from admin_gui.service.calls.loads import LoadCalls

        return LoadCalls(self._folder, self._request)

    @property
    def verification(self) -> VerificationCalls:
        """Compares a mirror with the kept records, and repairs it."""
        from admin_gui.service.calls.verification import VerificationCalls

        return VerificationCalls(self._folder, self._request)

    @property
    def set_aside(self) -> SetAsideCalls:
        """Lists what has been set aside, and mends, resends or discards it."""
        from admin_gui.service.calls.set_aside import SetAsideCalls

        return SetAsideCalls(self._folder, self._request)

    @property
    def trials(self) -> TrialCalls:
        """Checks, tests, tries and previews sources and targets, outside the adapter."""
        from admin_gui.service.calls.trials import TrialCalls

        return TrialCalls(self._folder, self._request)

    @property
    def observing(self) -> ObservingCalls:
        """Reads the status and the log."""
        from admin_gui.service.calls.observing import ObservingCalls

        return ObservingCalls(self._folder, self._request)

    @property
    def trends(self) -> TrendCalls:
        """Tells how rate, lag and failures went over time."""
        from admin_gui.service.calls.trends import TrendCalls

        return TrendCalls(self._folder, self._request)

    @property
    def alerts(self) -> AlertCalls:
        """Mutes alerts, and sends a test."""
        from admin_gui.service.calls.alerts import AlertCalls

        return AlertCalls(self._folder, self._request)

    @property
    def support(self) -> SupportCalls:
        """Gives the metrics, and a support bundle."""
        from admin_gui.service.calls.support import SupportCalls

        return SupportCalls(self._folder, self._request)

    @property
    def records(self) -> RecordCalls:
        """Lists the kept records, and confirms an initial state."""
        from admin_gui.service.calls.records import RecordCalls

        return RecordCalls(self._folder, self._request)

    @property
    def samples(self) -> SampleCalls:
        """Shows the files, fields and records that a target could be given."""
        from admin_gui.service.calls.samples import SampleCalls

        return SampleCalls(self._folder, self._request)

    @property
    def search(self) -> SearchCalls:
        """Finds events and records."""
        from admin_gui.service.calls.search import SearchCalls

        return SearchCalls(self._folder, self._request)

    @property
    def versions(self) -> VersionCalls:
        """Lists, compares and restores saved versions."""
        from admin_gui.service.calls.versions import VersionCalls

        return VersionCalls(self._folder, self._request)

    @property
    def transfers(self) -> TransferCalls:
        """Carries settings and packages into and out of an environment."""
        from admin_gui.service.calls.transfers import TransferCalls

        return TransferCalls(self._folder, self._request)
