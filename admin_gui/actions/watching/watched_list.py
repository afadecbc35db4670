"""The environments that a window shows, kept up with their files."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from pathlib import Path

from admin_gui.actions.watching.known_scans import KnownScans
from admin_gui.actions.watching.watched_environment import WatchedEnvironment
from admin_gui.environment import registry, server_list
from admin_gui.environment.files import stamp
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.errors import AdminError

log = logging.getLogger(__name__)


class WatchedFolders:
    """Holds some environments as they were last read."""

    def __init__(self) -> None:
        self.scans = KnownScans()
        self.environments: dict[Path, WatchedEnvironment] = {}

    def follow_folders(self, names: Mapping[Path, str]) -> None:
        """Reads those of these environments that are new, and drops all others."""
        for folder in self.environments.keys() - names.keys():
            del self.environments[folder]
        for folder, name in names.items():
            if folder not in self.environments:
                self.environments[folder] = WatchedEnvironment(folder, name, self.scans)

    def follow_files(self, folder: Path, in_use: Collection[HostPath | None]) -> None:
        """Reads an environment again if it has changed. Its tables count only if it is in use."""
        watched = self.environments[folder]
        if watched.is_outdated() or (folder in in_use and watched.have_tables_changed()):
            self.environments[folder] = WatchedEnvironment(folder, watched.name, self.scans)

    def recall_scans(self, folder: Path) -> None:
        """Takes in the scans that a call may have made of an environment's packages."""
        watched = self.environments.get(folder)
        if watched and watched.loaded:
            for package in watched.loaded.scans:
                self.scans.recall(package)


class WatchedList(WatchedFolders):
    """Holds those of the user's list. The window's start waits for the first reading."""

    def __init__(self) -> None:
        super().__init__()
        #: By URL, the names of those on servers, which their own subscriptions follow.
        self.on_servers: dict[str, str] = {}
        self._stamps: dict[Path, object] = {}
        for follow in (self.follow_list, self.follow_server_list):
            try:
                follow()
            except AdminError as error:
                log.warning("%s", error)
        # One that cannot be read is read again, once there is a window for the message.
        self._stamps = {}
        self.scans.end_round()

    def follow_list(self) -> None:
        """Reads the environments that have joined the list, and drops those that have left it."""
        if self._has_changed(registry.path()):
            self.follow_folders(registry.listed())

    def follow_server_list(self) -> None:
        """Keeps `on_servers` up with the list."""
        if self._has_changed(server_list.path()):
            self.on_servers = {str(folder): name for folder, name in server_list.listed().items()}

    def _has_changed(self, path: Path) -> bool:
        """Says yes once for each change, so that a list that cannot be read is reported once."""
        earlier = self._stamps.get(path)
        self._stamps[path] = [stamp(path)]
        return self._stamps[path] != earlier
