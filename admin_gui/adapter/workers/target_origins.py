"""Keeps a target from getting two origins under one file name, whose records would overwrite each other."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.adapter.journal.store import Journal, Member
from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.origins import may_be_same


class SameOrigins:
    """The operator's word that origins are one, such as `12/11 = 14/11`, or for whole databases `12 = 14`."""

    def __init__(self, text: str) -> None:
        self._first_of: dict[str, str] = {}
        for group in split_names(text):
            first, *others = (name.strip() for name in group.split("="))
            first = self._first_of.get(first.casefold(), first)
            self._first_of |= {other.casefold(): first for other in others}

    def representative(self, origin: str | None) -> str | None:
        """Returns the origin that stands for all that are the same as this one."""
        if origin is None:
            return None
        if origin.casefold() in self._first_of:
            return self._first_of[origin.casefold()]
        for separator in "/.":
            database, found, rest = origin.partition(separator)
            if found and database.casefold() in self._first_of:
                return self._first_of[database.casefold()] + separator + rest
        return origin


class TargetOrigins:
    """The origin from which one target has had each file, kept in the journal."""

    def __init__(self, journal: Journal, target: Member, same: SameOrigins) -> None:
        self._journal = journal
        self._target = target
        rows = journal.sql.execute(
            "SELECT file, origin FROM origins WHERE target = ?", (target.id,)
        )
        self._origins = {file: same.representative(origin) for file, origin in rows}

    def admit(self, file: str, origin: str, is_selected: Callable[[str, str], bool]) -> None:
        """Raises `Permanent` if the target has had the file from another origin, and still selects that one."""
        earlier = self._origins.get(file.casefold())
        if earlier is not None and may_be_same(earlier, origin):
            if len(origin) <= len(earlier):
                return
        elif earlier is not None and is_selected(file, earlier):
            raise Permanent(
                f"The file {file} comes from two origins, {earlier} and {origin}, whose records would overwrite each "
                f'other. Select one under "Files" (files={earlier}:{file}), and give the other a target of its own. '
                f"If no key occurs in both, let them share (share={file}). If the file has only moved, say so in the "
                f'environment\'s settings (sameOrigins="{earlier} = {origin}").'
            )
        self._origins[file.casefold()] = origin
        with self._journal.transaction():
            query = "INSERT OR REPLACE INTO origins VALUES (?, ?, ?)"
            self._journal.sql.execute(query, (self._target.id, file.casefold(), origin))
