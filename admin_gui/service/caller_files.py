"""The calls on an environment that name a file of the caller's."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from admin_gui.model.hosts import (
    HostPath,
    ServerPath,
    host_path,
    is_url,
    local_path,
    pure_path,
    server_of,
)
from admin_gui.model.packages import Package, PackageForm, Scan
from admin_gui.sdk.errors import AdminError
from admin_gui.service import carrying
from admin_gui.service.interface import EnvironmentService, Host

if TYPE_CHECKING:
    from admin_gui.model.imported_job import ImportedJob
    from admin_gui.model.records import Backup
    from admin_gui.model.transfers import CopyPreview
    from admin_gui.model.trials import TryEvents, TryOutcome
    from admin_gui.sdk.parameters import Stored


class CallerFiles:
    """Uploads or downloads the file if the environment is on a server, with `CarryProgress`.

    A path on the environment's own host is used where it lies.
    """

    def __init__(self, service: EnvironmentService) -> None:
        self._service = service
        self._request = service.request
        self._server = server_of(service.folder)

    def register(self, location: HostPath, in_place_of: Package | None = None) -> Scan:
        """Registers the package at a path. An uploaded one gets a folder in the environment."""
        packages = self._service.packages
        if carrying.lies_on(self._server, location):
            package = self._package_at(str(pure_path(location)))
            return packages.register(package, in_place_of)
        # Imported here, since the actions take long to import.
        from admin_gui.actions.packages import uploads

        assert self._server
        packed = uploads.pack(local_path(location), self._request.consent)
        content = io.BytesIO(carrying.encoded(packed, str(location)))
        with carrying.uploaded_content(
            self._request, self._server, packed.title, content, str(location)
        ) as there:
            return packages.register_uploaded(there, in_place_of)

    def register_named(self, text: str, in_place_of: Package | None = None) -> Scan:
        """Registers what a command names: a path, a URL, or a distribution on the host."""
        expanded = os.path.expanduser(text)
        if is_url(text) or os.path.exists(expanded):
            return self.register(host_path(expanded), in_place_of)
        package = self._package_at(text)
        if self._server and package.form == PackageForm.PATH:
            url = ServerPath(self._server, package.location)
            raise AdminError(
                f'There is no file or folder "{text}" on this machine. The server\'s is {url}'
            )
        return self._service.packages.register(package, in_place_of)

    def location_of(self, text: str) -> str:
        """Returns how the environment's host knows a package that a command names.

        One that has been uploaded goes by its file's name there.
        """
        if is_url(text):
            path = ServerPath.from_url(text)
            carrying.lies_on(self._server, path)
            return path.text
        if self._server is None or not os.path.exists(text):
            return text
        try:
            return self._service.packages.registered(text).location
        except AdminError:
            return Path(os.path.abspath(text)).name

    def import_job(self, path: HostPath) -> ImportedJob:
        """Adds a disabled Database target for each SQL writer of a go-etl job."""
        with carrying.uploaded(self._request, self._server, path) as there:
            return self._service.packages.import_job(there)

    def try_events(
        self, name: str, events: TryEvents, settings: dict[str, Stored] | None = None
    ) -> TryOutcome:
        """Asks first, and sends a few events to one target. Its progress is `TryProgress`."""
        trials = self._service.trials
        if events.file is None:
            return trials.try_events(name, events, settings)
        with carrying.uploaded(self._request, self._server, events.file) as there:
            return trials.try_events(name, msgspec.structs.replace(events, file=there), settings)

    def export(self, archive: HostPath, seen: CopyPreview, may_replace: bool = False) -> None:
        """Writes an archive with no file that was not `seen`. Asks before it replaces one."""
        with carrying.downloaded(
            self._request, self._server, archive, may_replace=may_replace
        ) as there:
            self._service.transfers.export(there, seen, may_replace)

    def back_up(self, archive: HostPath, may_replace: bool = False) -> Backup:
        """Writes an archive with the state, and with the secrets unless it is downloaded."""
        with_secrets = carrying.lies_on(self._server, archive)
        mode = carrying.PRIVATE_MODE
        with carrying.downloaded(
            self._request, self._server, archive, may_replace=may_replace, mode=mode
        ) as there:
            return self._service.transfers.back_up(there, may_replace, with_secrets)

    def _package_at(self, location: str) -> Package:
        return Host(self._request).at(self._server).system.package_at(location)
