"""Reads saved settings, for an editor or for `show`."""

from __future__ import annotations

import hashlib
import os

import msgspec

from admin_gui.actions.settings import secret_fields
from admin_gui.adapter.settings import name_faults
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model import hidden_secrets
from admin_gui.model.entries import Entry
from admin_gui.model.references import secret_names
from admin_gui.model.saved_settings import SavedSettings, ShownEntry, ShownSettings

#: Known to this process alone, so that nobody can try guesses against a plain secret's mark.
_MARK_KEY = os.urandom(32)


def saved_settings(loaded: LoadedEnvironment, entry: Entry) -> SavedSettings:
    """Returns an entry's settings for a draft that stays within the service. It has no marks."""
    saved = loaded.environment.find(entry.name)
    entry = saved or entry
    return SavedSettings(
        view=loaded.view,
        entry=entry,
        values=loaded.settings(saved) if saved else {},
        type_versions=loaded.type_versions(entry),
        known_names=name_faults.known_to(loaded, entry),
        has_table_folder=loaded.table_folder(entry) is not None,
        is_gone=saved is None,
    )


def for_editor(loaded: LoadedEnvironment, entry: Entry) -> SavedSettings:
    """Returns an entry's settings for a front end: with no secret, plain or encrypted."""
    settings = saved_settings(loaded, entry)
    parameters = loaded.view.parameters(settings.entry)
    values, plain_secrets = hidden_secrets.with_placeholders(parameters, settings.values)
    # A token gives a guess nothing to go by, so its mark needs no key and outlasts a connection.
    tokens = loaded.environment.secrets.readable_tokens()
    marks = {name: _mark(token) for name, token in tokens.items()}
    marks |= {name: _mark(secret, _MARK_KEY) for name, secret in plain_secrets.items()}
    return msgspec.structs.replace(
        settings,
        view=loaded.front_end_view,
        entry=settings.entry.with_standard_settings_only(),
        values=values,
        secret_marks=marks,
        secret_users={
            name: loaded.secret_users.get(name, []) for name in secret_names(values.values())
        },
    )


def _mark(secret: str, key: bytes = b"") -> str:
    data = secret.encode(errors="surrogatepass")
    return hashlib.blake2s(data, key=key, digest_size=8).hexdigest()


def shown_settings(loaded: LoadedEnvironment) -> ShownSettings:
    """Returns all the settings, with a mask for each secret that stands in plain text."""
    own = _shown_entry(loaded, loaded.environment.context.own)
    entries = [_shown_entry(loaded, entry) for entry in loaded.environment.entries()]
    return ShownSettings(loaded.name, own, entries)


def _shown_entry(loaded: LoadedEnvironment, entry: Entry) -> ShownEntry:
    settings = secret_fields.masked(loaded, entry, loaded.settings(entry))
    type_name = loaded.view.type_name(entry)
    return ShownEntry(entry.with_settings(settings), type_name, loaded.view.is_enabled(entry))
