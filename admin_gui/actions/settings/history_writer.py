"""Adds the versions that one change of the settings leaves in the history."""

from __future__ import annotations

import json
import logging
from datetime import datetime
from pathlib import PurePath

from admin_gui.actions.versions import snapshots
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.adapter.log import log_file
from admin_gui.environment.history import History, digest
from admin_gui.model.versions import SavedVersion
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

log = logging.getLogger(__name__)

_CHANGED_OUTSIDE = "Changed outside this program"


class HistoryWriter:
    """Writes the history around a change, under that change's lock."""

    def __init__(self, before: FilesSnapshot) -> None:
        """Puts a damaged history aside, and upgrades one that an earlier program wrote."""
        self._before = before
        self._history = History(before.loaded.folder)
        try:
            self._versions = self._history.versions()
        except AdminError:
            shared_files.replace(self._history.index, self._history.index.with_suffix(".damaged"))
            self._versions = []
        if self._history.is_outdated():
            self._upgrade()

    def record_outside_changes(self) -> None:
        """Records what has happened since the latest version, lest the change be blamed for it."""
        summary = self._outside_changes()
        if summary:
            self._add(self._before, summary, renamed={}, account="")

    def record(
        self, after: FilesSnapshot, summary: str, renamed: dict[str, str], reason: str
    ) -> None:
        """Records the change once it is written. If that fails, the next change records it."""
        earlier_marks = self._before.secrets.values()
        changed = sorted(name for name, mark in after.secrets.items() if mark not in earlier_marks)
        if changed:
            summary += f" (secret changed: {', '.join(changed)})"
        try:
            self._add(after, summary, renamed, log_file.account(), reason)
        except (AdminError, OSError):
            log.info("A change is saved, but not in the history.", exc_info=True)

    def _outside_changes(self) -> str:
        if not self._versions:
            return "As it was first found"
        try:
            then = self._history.manifest(self._versions[-1])
        except AdminError:
            return _CHANGED_OUTSIDE
        now = json.loads(self._before.contents()[0])
        if any(then.get(part) != now[part] for part in ("context", "tables", "secrets")):
            return _CHANGED_OUTSIDE
        changed = []
        for location, (_, code) in self._before.packages.items():
            _, earlier_code = then["packages"].get(location, ["", ""])
            if earlier_code != code:
                changed.append(PurePath(location).name)
        if not changed:
            return ""
        return f"The code of {', '.join(changed)} has changed"

    def _add(
        self,
        snapshot: FilesSnapshot,
        summary: str,
        renamed: dict[str, str],
        account: str,
        reason: str = "",
    ) -> None:
        contents = snapshot.contents()
        number = self._versions[-1].number + 1 if self._versions else 1
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        manifest = digest(contents[0])
        version = SavedVersion(number, time, account, summary, manifest, renamed, reason)
        self._versions.append(version)
        self._history.add(self._versions, contents)

    def _upgrade(self) -> None:
        """Writes each version anew, without the secrets that it has kept in plain text."""
        self._versions, contents = snapshots.cleaned_history(self._before.loaded, self._versions)
        self._history.replace(self._versions, contents)
