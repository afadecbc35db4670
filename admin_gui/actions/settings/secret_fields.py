"""Keeps secrets out of every file but the encrypted one, and out of what is shown."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.change import Change
from admin_gui.environment.properties import values_in
from admin_gui.model import hidden_secrets
from admin_gui.model.entries import Entry
from admin_gui.model.references import secret_names, secret_reference, without_braces
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter, Stored


def masked(
    loaded: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored],
    stand_in: hidden_secrets.StandIn = hidden_secrets.mask,
) -> dict[str, Stored]:
    """Returns an entry's settings with a mask for each secret that stands in plain text."""
    return hidden_secrets.masked(loaded.view.parameters(entry), settings, stand_in)


def encrypted(
    change: Change,
    owner: str,
    parameter: Parameter | None,
    stored: Stored,
    old: Stored | None,
    others: Collection[Stored] = (),
) -> Stored:
    """Moves a value's plain secrets into the secrets file, and returns it with references.

    A field's own secret keeps its name, so those who share it follow. A new one takes no name that
    the entry's `others` settings refer to, or it would fill in for a missing one.
    """
    kept_names = secret_names([stored])
    old_names = secret_names([old]) if isinstance(old, str) else set()
    freed_names = sorted(old_names - kept_names)

    def name_for(key: str) -> str:
        wanted = without_braces(f"{owner}.{key}")
        for name in freed_names:
            if re.fullmatch(rf"{re.escape(wanted)}(\.\d+)*", name):
                freed_names.remove(name)
                return name
        return change.secrets.free_name(wanted, kept_names | secret_names(others))

    def stand_in(key: str, secret: str) -> str:
        name = name_for(key)
        change.secrets.put(name, secret)
        return secret_reference(name)

    return hidden_secrets.replace_secrets(parameter, stored, stand_in)


def is_owner(entry_name: str, secret_name: str) -> bool:
    """Tells whether a secret was entered for this entry, and is not just shared with it."""
    return secret_name.startswith(f"{without_braces(entry_name)}.")


def drop_unused(change: Change, loaded: LoadedEnvironment, candidates: Iterable[str]) -> None:
    """Forgets those of the secrets that nothing refers to once the change is made."""
    unused = set(candidates)
    if not unused:
        return
    after = loaded.following(change.now())
    unused -= secret_names(after.environment.context.own.settings.values())
    for entry in after.environment.entries():
        unused -= secret_names(entry.settings.values())
        path = after.properties_path(entry)
        try:
            table = change.content(path)
            if table:
                unused -= secret_names(values_in(path, table))
        except AdminError:
            return  # a table that cannot be read may refer to any of them
    change.unused_secrets |= unused
