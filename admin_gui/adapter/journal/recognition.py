"""Knows a source or target again that was renamed in context.xml by hand, or removed and brought back.

As a newcomer it would read, or be given, everything a second time.
"""

from __future__ import annotations

import hashlib
import json
from typing import NamedTuple

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.store import Fact, Journal, Member
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import Entry, folded


class Identity(NamedTuple):
    """Digests of a type with all its settings, and with only those that say where it reads or writes."""

    settings: str
    address: str


def _identity(setup: LoadedEnvironment, entry: Entry) -> Identity:
    parameters = setup.view.parameters(entry)
    stored = setup.settings(entry, with_properties=False)
    own = {
        key: parameters[key] for key in stored if key in parameters and not parameters[key].secret
    }
    settings = {
        key: stored[key] for key in own if key not in ("@description", "@enabled", "@source")
    }
    address = {key: value for key, value in settings.items() if own[key].per_environment}
    return Identity(_digest(entry, settings), _digest(entry, address))


def _digest(entry: Entry, settings: object) -> str:
    text = json.dumps([folded(entry.type), settings], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def remember(journal: Journal, setup: LoadedEnvironment, entry: Entry, member: Member) -> None:
    """Notes the settings with which a member starts."""
    journal.set_fact(member, Fact.IDENTITY, _identity(setup, entry))


def recognise(journal: Journal, setup: LoadedEnvironment) -> None:
    """Gives each entry that the journal does not know the place of a departed member that it is the same as."""
    members = journal.members()
    entries = {(entry.kind, folded(entry.name)): entry for entry in setup.environment.entries()}
    departed = [each for each in members if (each.kind, folded(each.name)) not in entries]
    known = {(each.kind, folded(each.name)) for each in members}
    for key, entry in entries.items():
        if key in known:
            continue
        alike = [
            each
            for each in departed
            if each.kind == entry.kind and _is_same(journal, setup, entry, each)
        ]
        if alike:
            member = max(alike, key=lambda each: (_was_called(journal, each, entry.name), each.id))
            departed.remove(member)
            give_name(journal, member, entry.name)


def _is_same(journal: Journal, setup: LoadedEnvironment, entry: Entry, member: Member) -> bool:
    # Removing a target and adding it again is how an operator has it start afresh.
    if entry.kind == "target" and not member.is_present:
        return False
    stored = journal.fact(member, Fact.IDENTITY)
    if stored is None:
        return False
    then = Identity(*stored)
    now = _identity(setup, entry)
    if then.settings == now.settings:
        return True
    return then.address == now.address and _was_called(journal, member, entry.name)


def _was_called(journal: Journal, member: Member, name: str) -> bool:
    return folded(member.name or journal.fact(member, Fact.FORMER_NAME) or "") == folded(name)


def removed_as(journal: Journal, entry: Entry) -> Member | None:
    """The member that was last removed under an entry's name."""
    for member in reversed(journal.members(entry.kind)):
        if not member.name and _was_called(journal, member, entry.name):
            return member
    return None


def give_name(journal: Journal, member: Member, name: str) -> None:
    journal.sql.execute(
        "UPDATE members SET name = ?, is_present = 1 WHERE id = ?", (name, member.id)
    )
    known_names.rename(journal.folder, member.name or journal.fact(member, Fact.FORMER_NAME), name)


def leave_behind(journal: Journal, member: Member) -> None:
    """Frees a removed member's name."""
    journal.set_fact(member, Fact.FORMER_NAME, member.name)
    # A journal of version 1 keeps no facts, so only its name can tell a source that is restored.
    name = (
        member.name if member.kind == "source" and not journal.fact(member, Fact.IDENTITY) else ""
    )
    journal.sql.execute(
        "UPDATE members SET name = ?, is_present = 0 WHERE id = ?", (name, member.id)
    )
