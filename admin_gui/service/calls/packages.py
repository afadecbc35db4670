"""The calls of `EnvironmentService.packages`."""

from __future__ import annotations

import contextlib

from admin_gui.actions.go_etl import job_import
from admin_gui.actions.packages import missing_libraries, registering, requirements, rescanning
from admin_gui.actions.running import steering
from admin_gui.actions.versions import auditing
from admin_gui.model.hosts import HostPath, local_path
from admin_gui.model.imported_job import ImportedJob
from admin_gui.model.operations import OperationKind
from admin_gui.model.packages import Package, Scan
from admin_gui.model.registration import InstallOutcome, InstallProgress, PackageContents
from admin_gui.sdk.errors import AdminError
from admin_gui.service.marks import reads, reports
from admin_gui.service.request import EnvironmentCalls


class PackageCalls(EnvironmentCalls):
    """Registers packages, installs what they need, and imports go-etl jobs."""

    @reads
    def contents(self) -> list[PackageContents]:
        """Returns what the built-in package and each registered one hold."""
        loaded = self._load()
        scans = [scan for scan in loaded.scans.values() if scan]
        return [PackageContents(loaded.stored_location(scan.package), scan) for scan in scans]

    @reads
    def registered(self, name_or_path: str) -> Package:
        """Finds a registered package, which may be gone from the disk."""
        return registering.registered(self._load_unscanned(), name_or_path)

    @reads
    def registered_or_on_disk(self, name_or_path: str) -> Package:
        """Finds a registered package, or else the one that lies at a path."""
        return registering.registered_or_on_disk(self._load_unscanned(), name_or_path)

    @reports(InstallProgress)
    def register(self, package: Package, in_place_of: Package | None = None) -> Scan:
        """Registers a package, and returns what it holds. Its progress is `InstallProgress`.

        It asks first if the package lacks requirements, or has no types.
        """
        return registering.scan_and_register(
            self._load_unscanned(),
            package,
            in_place_of=in_place_of,
            consent=self._request.consent,
            on_progress=self._request.on_progress,
            cancel=self._request.cancel,
        )

    @reports(InstallProgress)
    def register_uploaded(self, file: HostPath, in_place_of: Package | None = None) -> Scan:
        """Does what `register` does to the `UploadedPackage` in a staged file."""
        # Imported here, since only a server needs it.
        from admin_gui.actions.packages import uploads

        return uploads.register(
            self._load_unscanned(),
            local_path(file),
            in_place_of=in_place_of,
            consent=self._request.consent,
            on_progress=self._request.on_progress,
            cancel=self._request.cancel,
        )

    def deregister(self, package: Package) -> list[str]:
        """Deregisters a package, and asks first if it is in use. Returns the names of its users."""
        return registering.deregister(self._load(), package, consent=self._request.consent)

    @reads
    def rescan(self, package: Package) -> Scan:
        """Scans a package afresh, unless its code waits to be accepted."""
        return rescanning.rescan(self._load_unscanned(), package, cancel=self._request.cancel)

    @reports(InstallProgress)
    def install_libraries(self, names: list[str]) -> None:
        """Asks first, and installs missing libraries for all packages of this account.

        What was failing for want of them is tried again at once.
        """
        request = self._request
        missing_libraries.ask_and_install(
            names, request.consent, request.on_progress, request.cancel
        )
        # The libraries are installed all the same, and the Monitor shows what still fails.
        with contextlib.suppress(AdminError):
            for name in missing_libraries.failing_for_want_of(self._load(), names):
                with auditing.recorded(self._folder, OperationKind.RETRY, name, request.consent):
                    steering.retry(self._folder, name, consent=request.consent)

    @reports(InstallProgress)
    def install_requirements(self, package: Package) -> InstallOutcome:
        """Asks first, and installs what a package lacks. Its progress is `InstallProgress`."""
        request = self._request
        return requirements.ask_and_install(
            self._load_unscanned(), package, request.consent, request.on_progress, request.cancel
        )

    def import_job(self, path: HostPath) -> ImportedJob:
        """Adds a disabled Database target for each SQL writer of a go-etl job."""
        consent = self._request.consent
        return job_import.import_job(self._load(), local_path(path), consent=consent)
