"""Keeps a target from getting two origins under one file name."""

from __future__ import annotations

from collections.abc import Mapping

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.adapter.workers.selection import Selection
from admin_gui.sdk.errors import SettingNeeded
from admin_gui.sdk.origins import may_be_same


class FileOrigins:
    """Remembers the origin of each file name, beginning with the `earlier` ones."""

    def __init__(self, earlier: Mapping[str, str], same: SameOrigins) -> None:
        self._origins = {file: same.representative(origin) for file, origin in earlier.items()}

    def admit(self, file: str, origin: str, selection: Selection) -> bool:
        """Notes a file's origin, and returns whether that is news.

        Raises `SettingNeeded` if the file has had another origin that still comes under its name.
        """
        if selection.shares(file):
            return False
        given_name = selection.given_name(file, origin).casefold()
        earlier = self._origins.get(given_name)
        if earlier is not None:
            if may_be_same(earlier, origin):
                if len(origin) <= len(earlier):  # it tells no more than the earlier one did
                    return False
            elif selection.gives_as(file, earlier, given_name):
                raise SettingNeeded(_two_origins(file, earlier, origin))
        self._origins[given_name] = origin
        return True


class TargetOrigins:
    """The origin from which one target has had each file, kept in the journal."""

    def __init__(self, journal: Journal, target: Member, same: SameOrigins) -> None:
        self._journal = journal
        self._target = target
        self._origins = FileOrigins(stored_origins(journal, target), same)

    def admit(self, file: str, origin: str, selection: Selection) -> None:
        """Stores a file's origin if it is new. Raises `SettingNeeded` as `FileOrigins` does."""
        if not self._origins.admit(file, origin, selection):
            return
        given_name = selection.given_name(file, origin).casefold()
        with self._journal.transaction():
            query = "INSERT OR REPLACE INTO origins VALUES (?, ?, ?)"
            self._journal.execute(query, self._target.id, given_name, origin)


def stored_origins(journal: Journal, target: Member) -> dict[str, str]:
    """Returns the origin of each file that a target has had."""
    return dict(journal.execute("SELECT file, origin FROM origins WHERE target = ?", target.id))


def _two_origins(file: str, earlier: str, origin: str) -> str:
    return (
        f"The file {file} comes from two origins, {earlier} and {origin}, "
        "whose records would overwrite each other. "
        f'Select one under "Files" (files={earlier}:{file}), '
        "and give the other a target of its own. "
        f'Or give one another name under "Mapping", as the file {origin}:{file}. '
        f"If no key occurs in both, let them share (share={file}). "
        "If the file has only moved, say so in the environment's settings "
        f'(sameOrigins="{earlier} = {origin}").'
    )
