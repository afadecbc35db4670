"""Knows a source or target again that was renamed in context.xml by hand, or has come back.

As a newcomer it would read, or be given, everything a second time.
"""

from __future__ import annotations

import hashlib
import json
from typing import NamedTuple

from admin_gui.adapter.journal import known_names, upgrade
from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import Entry, Kind, folded

#: These may change while it stays the same source or target.
_INCIDENTAL_KEYS = ("@description", "@enabled", "@source")


class _Identity(NamedTuple):
    #: A digest of the type and all its settings but the secret ones.
    settings: str
    #: A digest of the type and those settings that say where it reads or writes.
    address: str


def _identity(loaded: LoadedEnvironment, entry: Entry) -> _Identity:
    parameters = loaded.view.parameters(entry)
    settings = {}
    address = {}
    for key, value in loaded.settings(entry, with_properties=False).items():
        parameter = parameters.get(key)
        if parameter is None or parameter.secret or key in _INCIDENTAL_KEYS:
            continue
        settings[key] = value
        if parameter.per_environment:
            address[key] = value
    return _Identity(_digest(entry, settings), _digest(entry, address))


def _digest(entry: Entry, settings: object) -> str:
    text = json.dumps([folded(entry.type), settings], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def remember(journal: Journal, loaded: LoadedEnvironment, entry: Entry, member: Member) -> None:
    """Notes the settings with which a member starts."""
    journal.set_fact(member, Fact.IDENTITY, _identity(loaded, entry))


def recognise(journal: Journal, loaded: LoadedEnvironment) -> None:
    """Gives each unknown entry the place of a departed member that it is the same as."""
    members = journal.members()
    known = {(member.kind, folded(member.name)) for member in members}
    entries = {(entry.kind, folded(entry.name)): entry for entry in loaded.environment.entries()}
    departed = [member for member in members if (member.kind, folded(member.name)) not in entries]
    for key, entry in entries.items():
        if key in known:
            continue
        alike = [member for member in departed if _is_same(journal, loaded, entry, member)]
        if alike:
            namesakes = [member for member in alike if _was_called(journal, member, entry.name)]
            newest = (namesakes or alike)[-1]
            departed.remove(newest)
            give_name(journal, newest, entry.name)


def _is_same(journal: Journal, loaded: LoadedEnvironment, entry: Entry, member: Member) -> bool:
    if member.kind != entry.kind:
        return False
    # Removing a target and adding it again is how an operator has it start afresh.
    if entry.kind == Kind.TARGET and not member.is_present:
        return False
    stored = journal.fact(member, Fact.IDENTITY)
    if stored is None:
        return member.is_present and upgrade.ran_as(journal, member, loaded, entry)
    then = _Identity(*stored)
    now = _identity(loaded, entry)
    if then.settings == now.settings:
        return True
    if then.address != now.address:
        return False
    # Two targets at one address may well differ, as in their tables. Two sources read the same.
    has_address = now.address != _digest(entry, {})
    is_renamed_source = entry.kind == Kind.SOURCE and member.is_present and has_address
    return is_renamed_source or _was_called(journal, member, entry.name)


def possible_successors(journal: Journal, loaded: LoadedEnvironment, gone: list[str]) -> set[str]:
    """Returns the folded names of the new targets that may be one that has just gone, edited.

    They have its type and address, but other settings, so only the operator can tell.
    """
    if not gone:
        return set()
    addresses = set()
    known = set()
    for member in journal.members(Kind.TARGET):
        known.add(folded(member.name))
        stored = journal.fact(member, Fact.IDENTITY)
        if stored and member.name in gone:
            addresses.add(_Identity(*stored).address)
    successors = set()
    for entry in loaded.environment.entries(Kind.TARGET):
        if folded(entry.name) not in known and _identity(loaded, entry).address in addresses:
            successors.add(folded(entry.name))
    return successors


def _last_name(journal: Journal, member: Member) -> str:
    return member.name or journal.fact(member, Fact.FORMER_NAME) or ""


def _was_called(journal: Journal, member: Member, name: str) -> bool:
    return folded(_last_name(journal, member)) == folded(name)


def removed_as(journal: Journal, entry: Entry) -> Member | None:
    """Returns the member that was last removed under an entry's name."""
    for member in reversed(journal.members(entry.kind)):
        if not member.name and _was_called(journal, member, entry.name):
            return member
    return None


def give_name(journal: Journal, member: Member, name: str) -> None:
    """Renames a member, and makes it present again if it has been removed."""
    journal.execute("UPDATE members SET name = ?, is_present = 1 WHERE id = ?", name, member.id)
    known_names.rename(journal.folder, known_names.owner_name(member), name)


def mark_removed(journal: Journal, member: Member) -> None:
    """Notes that a member has been removed, and frees its name."""
    journal.set_fact(member, Fact.FORMER_NAME, member.name)
    journal.execute("UPDATE members SET is_present = 0 WHERE id = ?", member.id)
    # A journal of version 1 keeps no facts, so only its name can tell a source that is restored.
    if member.kind == Kind.TARGET or journal.fact(member, Fact.IDENTITY):
        free_name(journal, member)


def free_name(journal: Journal, member: Member) -> None:
    """Takes its name from a member that context.xml no longer has."""
    journal.execute("UPDATE members SET name = '', is_present = 0 WHERE id = ?", member.id)
    removed = member._replace(name="")
    known_names.rename(journal.folder, member.name, known_names.owner_name(removed))
