"""Checks the names in a target's settings against those that the state folder knows."""

from __future__ import annotations

from collections.abc import Mapping

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.known_names import KnownNames
from admin_gui.model.name_lists import NameChecker
from admin_gui.sdk.parameters import Stored


def known_to(loaded: LoadedEnvironment, entry: Entry) -> dict[str, KnownNames]:
    """Returns what each source has met, and the target itself, by name. A source needs none."""
    if entry.kind != Kind.TARGET:
        return {}
    owners = [*loaded.view.source_names, entry.name]
    stamps = known_names.stamps(loaded.folder, owners)
    return {
        owner: known_names.of_one(loaded.folder, owner)
        for owner, stamp in zip(owners, stamps, strict=True)
        if stamp
    }


def name_faults(
    loaded: LoadedEnvironment, entry: Entry, settings: Mapping[str, Stored]
) -> dict[str, str]:
    """Returns by key what is wrong with the names in an entry's settings."""
    return NameChecker(loaded.view, entry, known_to(loaded, entry)).faults(settings)
