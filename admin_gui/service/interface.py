"""The groups of calls. Each is imported on first use, so a command loads only what it needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar, cast

from admin_gui.model.hosts import HostPath, Server, ServerPath, local_path, server_of
from admin_gui.service.request import EnvironmentCalls, HostCalls, Request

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
    from admin_gui.service.calls.staging import StagingCalls
    from admin_gui.service.calls.support import SupportCalls
    from admin_gui.service.calls.system import SystemCalls
    from admin_gui.service.calls.transfers import TransferCalls
    from admin_gui.service.calls.trends import TrendCalls
    from admin_gui.service.calls.trials import TrialCalls
    from admin_gui.service.calls.verification import VerificationCalls
    from admin_gui.service.calls.versions import VersionCalls
    from admin_gui.service.calls.watching import WatchingCalls

HostCallsT = TypeVar("HostCallsT", bound=HostCalls)
EnvironmentCallsT = TypeVar("EnvironmentCallsT", bound=EnvironmentCalls)


class Host:
    """A machine and an account: this one, or a server."""

    def __init__(self, request: Request | None = None, server: Server | None = None) -> None:
        self.request = request or Request()
        self.server = server

    def at(self, place: HostPath | Server | None) -> Host:
        """Returns a server, or the host that a path lies on. None stands for this machine."""
        if isinstance(place, Server):
            return Host(self.request, place)
        return Host(self.request, server_of(place))

    def environment(self, folder: HostPath) -> EnvironmentService:
        """Returns the service of the environment in a folder, on whichever host that is."""
        return EnvironmentService(folder, self.request)

    def _calls(self, group: type[HostCallsT]) -> HostCallsT:
        if self.server:
            return _on_server(group, self.server, None, self.request)
        return group(self.request)

    @property
    def environments(self) -> EnvironmentListCalls:
        """Lists, creates, imports and forgets environments."""
        from admin_gui.service.calls.environments import EnvironmentListCalls

        return self._calls(EnvironmentListCalls)

    @property
    def system(self) -> SystemCalls:
        """Does what concerns the machine, and no one environment."""
        from admin_gui.service.calls.system import SystemCalls

        return self._calls(SystemCalls)

    @property
    def folders(self) -> FolderCalls:
        """Lists and makes folders, for someone who browses the host from elsewhere."""
        from admin_gui.service.calls.folders import FolderCalls

        return self._calls(FolderCalls)

    @property
    def staging(self) -> StagingCalls:
        """Takes and hands over the files of a caller on another machine."""
        from admin_gui.service.calls.staging import StagingCalls

        return self._calls(StagingCalls)

    @property
    def captures(self) -> CaptureCalls:
        """Looks into files of the replicator's messages."""
        from admin_gui.service.calls.captures import CaptureCalls

        return self._calls(CaptureCalls)

    @property
    def watching(self) -> WatchingCalls:
        """Tells of changes in the listed environments as they happen."""
        from admin_gui.service.calls.watching import WatchingCalls

        return self._calls(WatchingCalls)


class EnvironmentService:
    """One environment, on any host."""

    def __init__(self, folder: HostPath, request: Request) -> None:
        self.folder = folder
        self.request = request

    def _calls(self, group: type[EnvironmentCallsT]) -> EnvironmentCallsT:
        if isinstance(self.folder, ServerPath):
            return _on_server(group, self.folder.server, self.folder, self.request)
        return group(local_path(self.folder), self.request)

    @property
    def settings(self) -> SettingsCalls:
        """Reads and saves settings, and adds, renames and removes sources and targets."""
        from admin_gui.service.calls.settings import SettingsCalls

        return self._calls(SettingsCalls)

    @property
    def packages(self) -> PackageCalls:
        """Registers packages, installs what they need, and imports go-etl jobs."""
        from admin_gui.service.calls.packages import PackageCalls

        return self._calls(PackageCalls)

    @property
    def running(self) -> RunningCalls:
        """Starts, stops and steers the adapter."""
        from admin_gui.service.calls.running import RunningCalls

        return self._calls(RunningCalls)

    @property
    def loads(self) -> LoadCalls:
        """Loads a target from the kept records, and settles its need for that."""
        from admin_gui.service.calls.loads import LoadCalls

        return self._calls(LoadCalls)

    @property
    def verification(self) -> VerificationCalls:
        """Compares a mirror with the kept records, and repairs it."""
        from admin_gui.service.calls.verification import VerificationCalls

        return self._calls(VerificationCalls)

    @property
    def set_aside(self) -> SetAsideCalls:
        """Lists what has been set aside, and mends, resends or discards it."""
        from admin_gui.service.calls.set_aside import SetAsideCalls

        return self._calls(SetAsideCalls)

    @property
    def trials(self) -> TrialCalls:
        """Checks, tests, tries and previews sources and targets, outside the adapter."""
        from admin_gui.service.calls.trials import TrialCalls

        return self._calls(TrialCalls)

    @property
    def observing(self) -> ObservingCalls:
        """Reads the status and the log."""
        from admin_gui.service.calls.observing import ObservingCalls

        return self._calls(ObservingCalls)

    @property
    def trends(self) -> TrendCalls:
        """Tells how rate, lag and failures went over time."""
        from admin_gui.service.calls.trends import TrendCalls

        return self._calls(TrendCalls)

    @property
    def alerts(self) -> AlertCalls:
        """Mutes alerts, and sends a test."""
        from admin_gui.service.calls.alerts import AlertCalls

        return self._calls(AlertCalls)

    @property
    def support(self) -> SupportCalls:
        """Gives the metrics, and a support bundle."""
        from admin_gui.service.calls.support import SupportCalls

        return self._calls(SupportCalls)

    @property
    def records(self) -> RecordCalls:
        """Lists the kept records, and confirms an initial state."""
        from admin_gui.service.calls.records import RecordCalls

        return self._calls(RecordCalls)

    @property
    def samples(self) -> SampleCalls:
        """Shows the files, fields and records that a target could be given."""
        from admin_gui.service.calls.samples import SampleCalls

        return self._calls(SampleCalls)

    @property
    def search(self) -> SearchCalls:
        """Finds events and records."""
        from admin_gui.service.calls.search import SearchCalls

        return self._calls(SearchCalls)

    @property
    def versions(self) -> VersionCalls:
        """Lists, compares and restores saved versions."""
        from admin_gui.service.calls.versions import VersionCalls

        return self._calls(VersionCalls)

    @property
    def transfers(self) -> TransferCalls:
        """Carries settings and packages into and out of an environment."""
        from admin_gui.service.calls.transfers import TransferCalls

        return self._calls(TransferCalls)


def _on_server(
    group: type[HostCallsT], server: Server, folder: ServerPath | None, request: Request
) -> HostCallsT:
    from admin_gui.service.remote.proxy import RemoteCalls

    return cast(HostCallsT, RemoteCalls(group, server, folder, request))
