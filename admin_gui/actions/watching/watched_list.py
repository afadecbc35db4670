"""The environments on the user's list, kept up with their files."""

from __future__ import annotations

import logging
from collections.abc import Collection
from pathlib import Path

from admin_gui.actions.watching.known_scans import KnownScans
from admin_gui.actions.watching.watched_environment import WatchedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.files import stamp
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.errors import AdminError

log = logging.getLogger(__name__)


class WatchedList:
    """Holds each listed environment as it was last read. The window's start waits for the first."""

    def __init__(self) -> None:
        self.scans = KnownScans()
        self.environments: dict[Path, WatchedEnvironment] = {}
        self._list_stamp: object = None
        try:
            self.follow_list()
        except AdminError as error:
            log.warning("%s", error)
            self._list_stamp = None  # it is read again once there is a window for the message
        self.scans.end_round()

    def follow_list(self) -> None:
        """Reads the environments that have joined the list, and drops those that have left it."""
        list_stamp = [stamp(registry.path())]
        if list_stamp == self._list_stamp:
            return
        # Noted first, so that a list that cannot be read is reported once.
        self._list_stamp = list_stamp
        listed = registry.listed()
        for folder in self.environments.keys() - listed.keys():
            del self.environments[folder]
        for folder, name in listed.items():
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
