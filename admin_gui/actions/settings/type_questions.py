"""Asks an entry's type which rules its settings break, and which values it offers for one."""

from __future__ import annotations

import threading
from collections.abc import Mapping

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.model.choices import OfferedValues
from admin_gui.model.entries import Entry, folded
from admin_gui.model.errors import Cancelled
from admin_gui.packages.loading import questions
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Stored


def broken_rules(
    loaded: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored] | None = None,
    cancel: threading.Event | None = None,
) -> dict[str, str]:
    """Returns a message for each key that breaks a rule, in the saved settings or an editor's."""
    found = loaded.view.type_of(entry)
    if found is None or not found.rule_keys or found.missing_library:
        return {}
    try:
        launch = launch_of(loaded, entry, settings)
    except AdminError:
        return {}  # a variable may be set only where the adapter runs, and Check tells of that
    try:
        return questions.broken_rules(launch, cancel)
    except Cancelled:
        raise
    except AdminError as error:
        return {found.rule_keys[0]: f"The settings could not be checked together. {error}"}


def choices(
    loaded: LoadedEnvironment,
    entry: Entry,
    key: str,
    settings: Mapping[str, Stored] | None = None,
    cancel: threading.Event | None = None,
) -> OfferedValues:
    """Returns the values that are offered for a key, given the saved settings or an editor's."""
    found = loaded.view.type_of(entry)
    if found is None:
        raise AdminError(loaded.view.why_missing(entry))
    keys = [parameter.key for parameter in flatten(found.parameters) if parameter.has_choices]
    if key not in keys:
        key = next((each for each in keys if folded(each) == folded(key)), key)
    if key not in keys:
        listed = ", ".join(keys) or "no parameter"
        raise AdminError(f'{found.name} offers no choices for "{key}". It does for: {listed}.')
    return questions.choices(launch_of(loaded, entry, settings), key, cancel)
