"""Finds the names in a target's settings that match nothing, for Check, Test, Try and Preview."""

from __future__ import annotations

import threading
from collections.abc import Iterable

from admin_gui.actions.running import preview_child
from admin_gui.adapter.journal import known_names, membership
from admin_gui.adapter.settings import name_faults
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model import name_lists
from admin_gui.model.entries import Entry
from admin_gui.model.errors import Cancelled
from admin_gui.model.naming import about_setting
from admin_gui.sdk.errors import AdminError


def learn_names(
    loaded: LoadedEnvironment, entries: Iterable[Entry], cancel: threading.Event | None
) -> None:
    """Looks into the sources that have never run, where a target's settings name something."""
    source_names = set()
    for entry in entries:
        if name_lists.has_names_to_check(loaded.view, entry, entry.settings):
            source_names.update(name_lists.source_names(loaded.view, entry.settings))
    for name in sorted(source_names):
        source = loaded.environment.entry(name)
        if loaded.view.is_switched_off(source) or _has_run(loaded, source):
            continue
        try:
            names = preview_child.peek(loaded, source, cancel, wants_names=True).names
        except Cancelled:
            raise
        except AdminError:
            continue  # the source's own Check says what is wrong with it
        if names:
            known_names.write(loaded.folder, source.name, names)


def describe(loaded: LoadedEnvironment, entry: Entry) -> list[str]:
    """Returns a sentence for each of an entry's settings with a name that matches nothing."""
    faults = name_faults.name_faults(loaded, entry, entry.settings)
    parameters = loaded.view.parameters(entry)
    return [about_setting(parameters[key].label, key, text) for key, text in faults.items()]


def _has_run(loaded: LoadedEnvironment, source: Entry) -> bool:
    with membership.existing(loaded.folder) as journal:
        if journal is None:
            return False
        member = journal.member_for(source)
        return member is not None and journal.offset(member) is not None
