"""Saves settings as a command gives them, `KEY=VALUE`, checked by the rules of the editor."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence

from admin_gui.actions.settings import reading
from admin_gui.actions.settings.editing import store, summary_of
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.folder import Environment
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.gone_settings import NO_TABLE, UnusedValue
from admin_gui.model.naming import about_setting, written_key
from admin_gui.model.references import Verbatim
from admin_gui.model.saved_settings import AssignmentOutcome, Assignments
from admin_gui.model.shared_draft import secret_sharers
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.former_keys import under_current_keys
from admin_gui.sdk.parameters import Parameter, Stored


def assign(
    loaded: LoadedEnvironment, name: str, given: Assignments, *, consent: Consent = NO_CONSENT
) -> list[str]:
    """Changes an entry's settings, all or none. Returns what is still wrong with the entry."""
    [faults] = assign_several(loaded, [name], given, consent=consent).faults.values()
    return faults


def assign_several(
    loaded: LoadedEnvironment,
    names: Sequence[str],
    given: Assignments,
    *,
    consent: Consent = NO_CONSENT,
) -> AssignmentOutcome:
    """Does what `assign` does to several entries, as one version."""
    with editing(loaded, "", consent) as (change, loaded):
        entries = {entry.name: entry for entry in map(loaded.environment.entry, names)}
        drafts = [_draft_with(loaded, entry, given) for entry in entries.values()]
        change.summary = summary_of(drafts)
        for draft in drafts:
            store(change, loaded, draft.entry, draft.edits, draft.parameters)
    faults = {
        draft.entry.name: _remaining_faults(draft) + broken_rules(loaded, draft) for draft in drafts
    }
    sharers = secret_sharers(drafts, lambda name: loaded.secret_users.get(name, ()))
    return AssignmentOutcome(faults, sharers)


def add(
    loaded: LoadedEnvironment, entry: Entry, given: Assignments, *, consent: Consent = NO_CONSENT
) -> list[str]:
    """Adds a source or target with its first settings. Returns what is still wrong with it."""
    with editing(loaded, f"Add {entry.name}", consent) as (change, loaded):
        change.document.add(entry)
        draft = _draft_with(loaded, entry, given)
        store(change, loaded, entry, draft.edits)
    return _remaining_faults(draft) + broken_rules(loaded, draft)


def _draft_with(loaded: LoadedEnvironment, entry: Entry, given: Assignments) -> EntryDraft:
    draft = EntryDraft(reading.saved_settings(loaded, entry))
    for move in given.moves:
        _move(draft, move)
    for name in given.drops:
        _apply(draft, _find_unused(draft, name).edits_to_drop(draft.settings()))
    _enter_values(draft, given)
    for refusal in draft.refusals().values():
        raise AdminError(f"{entry.name or loaded.name}: {refusal}")
    return draft


def _remaining_faults(draft: EntryDraft) -> list[str]:
    gone_fields = {gone.value.field for gone in draft.gone_settings()}
    messages = [
        _about(draft, key, fault.message)
        for key, fault in draft.faults().items()
        if key not in gone_fields and (key not in draft.strays or draft.get(key) is not None)
    ]
    return messages + [f"{gone.cause} Use: {gone.command}" for gone in draft.gone_settings()]


def broken_rules(loaded: LoadedEnvironment, draft: EntryDraft) -> list[str]:
    """Returns what the type's rules find once a draft is saved, if its edits bear on them."""
    found = draft.type
    if found is None or draft.edits.keys().isdisjoint(found.rule_keys):
        return []
    # It is slow to import, and most commands never come here.
    from admin_gui.actions.settings import type_questions

    saved = loaded.following(Environment.load(loaded.folder))
    faults = type_questions.broken_rules(saved, saved.environment.entry(draft.entry.name))
    return [_about(draft, key, message) for key, message in faults.items()]


def _enter_values(draft: EntryDraft, given: Assignments) -> None:
    """Refuses a value that its parameter does. A name that matches nothing may yet come."""
    keys = []
    for wanted, text in given.values.items():
        key = _find_key(draft, wanted)
        keys.append(key)
        if text is None:
            draft.set(key, None)
            continue
        if wanted in given.verbatim:
            text = Verbatim(text)
        try:
            draft.set(key, _stored(draft.parameters[key], text))
        except InvalidValue as error:
            raise _at_fault(draft, key, str(error)) from None
    for key in keys:
        fault = draft.own_fault(key)
        if fault and draft.get(key):
            raise _at_fault(draft, key, fault.message)
        for shaping_fault in draft.shaping_faults(key):
            if not shaping_fault.unknown_name:
                raise _at_fault(draft, key, shaping_fault.message)


def _about(draft: EntryDraft, key: str, message: str) -> str:
    return about_setting(draft.label(key), key, message)


def _at_fault(draft: EntryDraft, key: str, message: str) -> AdminError:
    return AdminError(f"{draft.entry.name or draft.view.name}: {_about(draft, key, message)}")


def _find_key(draft: EntryDraft, wanted: str) -> str:
    """Returns the key that a command means by a name.

    A type's own key wins over a standard setting, which `@` then tells apart.
    """
    if wanted in draft.parameters:
        return wanted
    for key in draft.parameters:
        if folded(key) == folded(wanted):
            return key
    # A script that was written for an earlier version of the package goes on working.
    for key, parameter in draft.parameters.items():
        if folded(wanted) in map(folded, parameter.formerly):
            return key
    for key in draft.parameters:
        if folded(key) == folded(f"@{wanted}"):
            return key
    raise _no_such_key(draft, wanted)


def _no_such_key(draft: EntryDraft, wanted: str) -> AdminError:
    entry = draft.entry
    if entry.kind != Kind.ENVIRONMENT and draft.type is None:
        return AdminError(f"{entry.name}: {draft.view.why_missing(entry)}")
    what = entry.type or "An environment"
    if wanted == PROPERTIES:
        return AdminError(f"{what} has no property table.")
    keys = ", ".join(written_key(key) for key in draft.parameters if key != PROPERTIES)
    return AdminError(f'{what} has no parameter "{wanted}". It has: {keys}.')


def _stored(parameter: Parameter, text: str) -> Stored:
    if any(column.formerly for column in parameter.columns):
        text = json.dumps(under_current_keys(parameter.rows(text), parameter.columns))
    return parameter.from_command(text)


def _move(draft: EntryDraft, move: str) -> None:
    name, _, new_name = move.partition("=")
    unused = _find_unused(draft, name)
    new_key = _find_successor(draft, unused.table, new_name)
    _apply(draft, unused.edits_to_move(draft.settings(), new_key))
    refusal = draft.refusals().get(unused.table or new_key)
    if refusal:
        raise AdminError(f'{draft.entry.name}: "{name}" cannot be moved there. {refusal}')


def _apply(draft: EntryDraft, edits: Mapping[str, Stored | None]) -> None:
    for key, stored in edits.items():
        draft.set(key, stored)


def _unused_values(draft: EntryDraft) -> Iterable[UnusedValue]:
    for key in sorted(draft.strays):
        if draft.get(key) is not None:
            yield UnusedValue(NO_TABLE, key)
    for table in draft.parameters.values():
        rows = draft.get(table.key)
        if table.is_table and isinstance(rows, list):
            stored_keys: set[str] = set().union(*rows)
            for key in sorted(stored_keys - {column.key for column in table.columns}):
                yield UnusedValue(table.key, key)


def _find_unused(draft: EntryDraft, name: str) -> UnusedValue:
    by_name = {unused.name: unused for unused in _unused_values(draft)}
    if name not in by_name:
        names = ", ".join(by_name) or "none"
        raise AdminError(f'{draft.entry.name} has no unused setting "{name}". It has: {names}.')
    return by_name[name]


def _find_successor(draft: EntryDraft, table_key: str, name: str) -> str:
    table = draft.parameters.get(table_key)
    if table and table.is_table:
        keys = [column.key for column in table.columns]
        name = name.removeprefix(f"{written_key(table_key)}.")
    else:
        declared = [key for key in draft.parameters if key not in draft.strays]
        keys = [key for key in declared if not key.startswith("@")]
    if name not in keys:
        raise AdminError(
            f'{draft.entry.name}: nothing can be moved to "{name}". Name one of: {", ".join(keys)}.'
        )
    return name
