"""Removes a source or target, with all that is its own."""

from __future__ import annotations

from admin_gui.actions.records import kept_files
from admin_gui.actions.running import steering
from admin_gui.actions.settings import secret_fields, undelivered
from admin_gui.actions.settings.entries import targets_reading
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.journal import membership
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.verification import results
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.references import secret_names
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import AdminError


def remove(loaded: LoadedEnvironment, name: str, *, consent: Consent = NO_CONSENT) -> None:
    """Removes an entry with its secrets, its table and its position. If it runs, it is stopped."""
    with editing(loaded, f"Remove {name}", consent) as (change, loaded):
        entry = loaded.environment.source_or_target(name)
        _refuse_source_in_use(loaded, entry)
        _ask(loaded, entry, consent)
        secrets = secret_names(loaded.settings(entry).values())
        change.document.remove(name)
        change.files[loaded.properties_path(entry)] = None
        secret_fields.drop_unused(change, loaded, secrets)
    if read_status(loaded.folder).is_live(entry.name):
        steering.stop_removed(loaded.folder)
    membership.remove(loaded.folder, entry)
    if entry.kind == Kind.SOURCE:
        kept_files.delete_those_of_removed_sources(loaded.folder)
    else:
        results.erase_values_of_removed(loaded.folder)


def _refuse_source_in_use(loaded: LoadedEnvironment, entry: Entry) -> None:
    names = ", ".join(target.name for target in targets_reading(loaded, entry))
    if names:
        raise AdminError(
            f'"{entry.name}" is the source of {names}. Give them another source first.'
        )


def _ask(loaded: LoadedEnvironment, entry: Entry, consent: Consent) -> None:
    """Asks before an entry is removed.

    The window always asks, and a command only if events would be lost.
    """
    belongings = "settings and secrets"
    if PROPERTIES in loaded.view.parameters(entry):
        belongings = "settings, secrets and property table"
    loss = undelivered.loss_on_removal(loaded, entry)
    text = (
        f'This deletes the {entry.kind} "{entry.name}" from {loaded.name}, with its {belongings}.'
    )
    question = Question(f"{text} {loss}".strip(), ["Delete"], is_window_only=not loss)
    # The count grows while the user reads it, and is no reason to ask again.
    basis = ("remove", loaded.folder, entry, loaded.property_rows(entry), bool(loss))
    consent.require(question, basis)
