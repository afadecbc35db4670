"""Saves the settings of one source, target or environment, without overwriting anyone else's."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from admin_gui.actions.settings import reading, secret_fields
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import properties
from admin_gui.environment.change import Change
from admin_gui.model import hidden_secrets
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.entries import Entry, folded
from admin_gui.model.entry_draft import EntryDraft, entry_of
from admin_gui.model.references import map_cells, secret_names
from admin_gui.model.saved_settings import DraftState, SaveOutcome
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter, Rows, Stored, String


def save(
    loaded: LoadedEnvironment, state: DraftState, *, consent: Consent = NO_CONSENT
) -> SaveOutcome:
    """Writes an editor's edits, but for those that are refused. With a conflict it writes none."""
    entry = entry_of(state)
    with editing(loaded, "", consent) as (change, loaded):
        draft = EntryDraft(reading.for_editor(loaded, entry), state)
        if draft.conflicts:
            return SaveOutcome(is_saved=False, settings=draft.on_disk)
        refused = draft.refusals()
        edits = {key: edit for key, edit in draft.edits.items() if key not in refused}
        change.summary = summary_of([draft], refused)
        if draft.is_gone:
            change.document.add(entry)
            edits = {**draft.saved, **edits}
        edits = _without_placeholders(loaded, entry, edits)
        store(change, loaded, loaded.environment.find(entry.name) or entry, edits, draft.parameters)
    after = reading.for_editor(loaded.following(change.now()), entry)
    return SaveOutcome(is_saved=True, settings=after, refused=list(refused))


def save_several(
    loaded: LoadedEnvironment, states: Sequence[DraftState], *, consent: Consent = NO_CONSENT
) -> None:
    """Writes the edits to several entries as one version, all or none."""
    with editing(loaded, "", consent) as (change, loaded):
        drafts = [EntryDraft(reading.for_editor(loaded, entry_of(each)), each) for each in states]
        for draft in drafts:
            _refuse_unless_savable(draft)
            entry = loaded.environment.entry(draft.entry.name)
            edits = _without_placeholders(loaded, entry, draft.edits)
            store(change, loaded, entry, edits, draft.parameters)
        change.summary = summary_of(drafts)


def _refuse_unless_savable(draft: EntryDraft) -> None:
    name = draft.entry.name
    advice = "Nothing is saved. Cancel, and edit them again."
    if draft.is_gone:
        raise AdminError(f"Someone else has removed or renamed {name}. {advice}")
    if draft.conflicts:
        labels = ", ".join(map(draft.label, sorted(draft.conflicts)))
        raise AdminError(f"Someone else has changed {labels} of {name}. {advice}")
    for refusal in draft.refusals().values():
        raise AdminError(f"{name}: {refusal}")


def summary_of(drafts: Sequence[EntryDraft], refused: Collection[str] = ()) -> str:
    """Returns the history's line for the edits in some drafts, but for the refused keys."""
    names = ", ".join(draft.entry.name or "the environment" for draft in drafts)
    labels = {key: draft.label(key) for draft in drafts for key in draft.edits}
    saved_labels = [label for key, label in labels.items() if key not in refused]
    return f"Edit {names}: {', '.join(saved_labels)}"


def _without_placeholders(
    loaded: LoadedEnvironment, entry: Entry, edits: dict[str, Stored | None]
) -> dict[str, Stored | None]:
    restored = dict(edits)
    for key, stored in edits.items():
        if stored and hidden_secrets.has_placeholder(stored):
            secrets = loaded.hidden_secrets(entry)
            restored[key] = hidden_secrets.without_placeholders(stored, secrets)
    return restored


def store(
    change: Change,
    loaded: LoadedEnvironment,
    entry: Entry,
    edits: Mapping[str, Stored | None],
    parameters: Mapping[str, Parameter] | None = None,
) -> None:
    """Puts each of an entry's edits where it belongs: context.xml, its table, or the secrets."""
    found = loaded.view.type_of(entry)
    if found:
        loaded.remember_version(found)
    parameters = parameters or loaded.view.parameters(entry)
    saved = loaded.settings(entry)
    if edits:
        edits = {**_with_plain_secrets(loaded, entry, saved), **edits}
    owner = entry.name or loaded.name
    for key, stored in edits.items():
        parameter = parameters.get(key)
        if stored is not None:
            old = saved.get(key)
            others = [value for other, value in saved.items() if other != key]
            stored = secret_fields.encrypted(change, owner, parameter, stored, old, others)
            stored = _movable(loaded, parameter, stored)
        if key != PROPERTIES:
            _store_in_context(change, loaded, entry, key, stored, parameter)
        elif parameter and parameter.is_table:
            path = loaded.properties_path(entry)
            keys = loaded.property_keys(entry) or frozenset()
            rows = parameter.rows(stored)
            change.files[path] = _properties_file(path, rows, parameter.columns, keys)
    replaced = [saved[key] for key in edits if key in saved]
    secret_fields.drop_unused(change, loaded, secret_names(replaced))


def _with_plain_secrets(
    loaded: LoadedEnvironment, entry: Entry, saved: Mapping[str, Stored]
) -> dict[str, Stored]:
    """Returns the values that have a secret typed in by hand. Any save encrypts them too."""
    masked = secret_fields.masked(loaded, entry, saved)
    return {key: stored for key, stored in saved.items() if masked[key] != stored}


def _store_in_context(
    change: Change,
    loaded: LoadedEnvironment,
    entry: Entry,
    key: str,
    stored: Stored | None,
    parameter: Parameter | None,
) -> None:
    """Writes one setting in the file's own letter case, and leaves nothing under a former key."""
    updates: dict[str, Stored | None] = dict.fromkeys(parameter.formerly if parameter else [])
    spelling = loaded.view.spellings(entry).get(key, key)
    if folded(spelling) == folded(key):
        updates[spelling] = stored
    else:
        updates[spelling] = None
        updates[key] = stored
    try:
        change.document.update(entry.name, updates)
    except ValueError:
        label = parameter.label if parameter else key
        raise AdminError(f"{entry.name}: {label} holds a character that XML cannot hold.") from None


def _properties_file(
    path: Path, rows: Rows, columns: Sequence[Parameter], keys: frozenset[str]
) -> bytes:
    """Returns the file's new bytes. Of `keys` that are no columns now, those in the rows stay."""
    former_keys = keys - {column.key for column in columns}
    kept = former_keys & set().union(*rows)
    dropped = former_keys - kept
    data = None
    if dropped:
        data = properties.with_rows(path, [], [String(key) for key in dropped])
    return properties.with_rows(path, rows, [*columns, *map(String, sorted(kept))], data)


def _movable(loaded: LoadedEnvironment, parameter: Parameter | None, stored: Stored) -> Stored:
    """Returns a value with each path that leads into the environment's folder made relative."""
    if parameter and parameter.is_table:
        columns = {column.key: column for column in parameter.columns}
        return map_cells(
            parameter, stored, lambda key, text: _movable_text(loaded, columns.get(key), text)
        )
    if isinstance(stored, str):
        return _movable_text(loaded, parameter, stored)
    return stored


def _movable_text(loaded: LoadedEnvironment, parameter: Parameter | None, text: str) -> str:
    if not (parameter and parameter.is_path) or "${" in text:
        return text
    if not os.path.isabs(text):
        # Windows reads both, but on Linux a backslash would become part of a name.
        return text.replace(os.sep, "/")
    with contextlib.suppress(ValueError):  # a NUL is refused later, by the field's name
        relative = loaded.environment.stored_path(loaded.environment.absolute(text))
        if not os.path.isabs(relative):
            return relative
    return text
