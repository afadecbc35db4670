"""Adds, renames, duplicates, enables and disables sources and targets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from admin_gui.actions.settings import secret_fields
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.alerts import mutes
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment.change import Change
from admin_gui.environment.properties import properties_name, with_references
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.entries import Entry, Kind, folded, valid_name
from admin_gui.model.packages import TypeDescription
from admin_gui.model.references import (
    REFERENCE,
    map_texts,
    secret_names,
    secret_reference,
    without_braces,
)
from admin_gui.model.standard_settings import ENABLED
from admin_gui.sdk.errors import AdminError


def find_type(loaded: LoadedEnvironment, kind: Kind, wanted: str) -> TypeDescription:
    """Finds a type by its name or its class, with `PACKAGE:` before it where two have it."""
    types = [each for each in loaded.view.types if each.kind == kind]
    found = [each for each in types if folded(wanted) in _ways_to_name(loaded, each)]
    if len(found) > 1:
        ways = " or ".join(f'"{loaded.view.full_name(each)}"' for each in found)
        raise AdminError(f'More than one type is called "{wanted}". Say {ways}.')
    if not found:
        names = ", ".join(each.name for each in types) or "none"
        sentences = [f'{loaded.name} has no {kind} type "{wanted}". It has: {names}.']
        for other in loaded.view.types:
            if folded(other.name) == folded(wanted):
                sentences.append(f"{other.name} is a type of {other.kind}.")
        for scan in loaded.scans.values():
            if scan and scan.error:
                sentences.append(f"{scan.package.title}: {scan.error}")
        raise AdminError(" ".join(sentences))
    return found[0]


def _ways_to_name(loaded: LoadedEnvironment, found: TypeDescription) -> set[str]:
    package = found.package
    places = (package.title, loaded.stored_location(package), package.location)
    prefixes = ["", *(f"{place}:" for place in places)]
    return {folded(prefix + name) for prefix in prefixes for name in (found.name, found.class_name)}


def new_entry(loaded: LoadedEnvironment, found: TypeDescription, name: str) -> Entry:
    """Returns an entry of a type, which is yet to be added."""
    location = loaded.stored_location(found.package)
    return Entry(found.kind, valid_name(name), found.name, found.class_name, location)


def set_enabled(
    loaded: LoadedEnvironment,
    names: Iterable[str],
    enabled: bool,
    *,
    consent: Consent = NO_CONSENT,
) -> None:
    """Enables or disables sources and targets."""
    names = list(names)
    verb = "Enable" if enabled else "Disable"
    with editing(loaded, f"{verb} {', '.join(names)}", consent) as (change, loaded):
        for name in names:
            if loaded.view.is_enabled(loaded.environment.entry(name)) != enabled:
                change.document.update(name, {ENABLED.key: ENABLED.store(enabled)})


def rename(
    loaded: LoadedEnvironment, name: str, new_name: str, *, consent: Consent = NO_CONSENT
) -> None:
    """Renames an entry. Its secrets, table and position follow, and so do a source's targets."""
    from admin_gui.adapter.journal import membership  # only now, to keep `set` and `show` quick

    new_name = valid_name(new_name)
    with editing(loaded, f"Rename {name} to {new_name}", consent) as (change, loaded):
        entry = loaded.environment.source_or_target(name)
        if new_name == entry.name:
            return
        if read_status(loaded.folder).is_live(entry.name):
            raise AdminError(f"{entry.name} is running. Stop it, and then rename it.")
        if folded(new_name) != folded(name):
            change.document.free(new_name)
        _rename_own_secrets(change, loaded, entry, new_name)
        for reader in targets_reading(loaded, entry):
            change.document.set_attribute(reader.name, "source", new_name)
        carry_table(change, loaded.properties_path(entry), _table_as(loaded, entry, new_name))
        change.document.set_attribute(name, "name", new_name)
        change.renamed[entry.name] = new_name
    membership.rename(loaded.folder, entry, new_name)
    mutes.rename(loaded.folder, entry.name, new_name)


def duplicate(
    loaded: LoadedEnvironment, name: str, new_name: str, *, consent: Consent = NO_CONSENT
) -> None:
    """Copies an entry with its secrets and table. The copy is disabled: it has the same address."""
    with editing(loaded, f"Duplicate {name} as {new_name}", consent) as (change, loaded):
        entry = loaded.environment.source_or_target(name)
        copy = replace(entry, name=valid_name(new_name))
        change.document.duplicate(name, copy.name)
        table = _table_as(loaded, entry, copy.name)
        carry_table(change, loaded.properties_path(entry), table, keep=True)
        new_secret_names = _copy_own_secrets(change, loaded, entry, copy.name)
        _refer_to(new_secret_names, change, copy, table)
        change.document.update(copy.name, {ENABLED.key: "false"})


def carry_table(change: Change, old: Path, new: Path, *, keep: bool = False) -> None:
    """Moves a properties file, or with `keep` copies it. It never overwrites another table."""
    data = change.content(old)
    if data is None or old == new:
        return
    is_same_file = new.exists() and old.exists() and new.samefile(old)
    if change.content(new) not in (None, b"", data) and not is_same_file:
        raise AdminError(f"{new} is in the way of the property table. Move or remove it first.")
    change.files[new] = data
    if not keep:
        change.files[old] = None


def targets_reading(loaded: LoadedEnvironment, source: Entry) -> list[Entry]:
    """Returns the targets that have chosen an entry as their one source."""
    if source.kind != Kind.SOURCE:
        return []
    targets = loaded.environment.entries(Kind.TARGET)
    return [each for each in targets if folded(each.attribute("source")) == folded(source.name)]


def _table_as(loaded: LoadedEnvironment, entry: Entry, new_name: str) -> Path:
    return loaded.properties_path(entry).with_name(properties_name(new_name, loaded.name))


def _rename_own_secrets(
    change: Change, loaded: LoadedEnvironment, entry: Entry, new_owner: str
) -> None:
    new_names = _copy_own_secrets(change, loaded, entry, new_owner)
    if not new_names:
        return
    for sharer in loaded.environment.own_and_entries():
        _refer_to(new_names, change, sharer, loaded.properties_path(sharer))
    change.unused_secrets |= new_names.keys()


def _copy_own_secrets(
    change: Change, loaded: LoadedEnvironment, entry: Entry, new_owner: str
) -> dict[str, str]:
    """Returns the name of each copy, by that of its original."""
    copies: dict[str, str] = {}
    for name in sorted(secret_names(loaded.settings(entry).values())):
        if not secret_fields.is_owner(entry.name, name):
            continue
        wanted = without_braces(new_owner) + name[len(entry.name) :]
        tokens = change.secrets.tokens
        token = tokens.get(name)
        if token is not None and wanted != name and tokens.get(wanted) == token:
            # A change that was cut short has left this copy, and perhaps a table that refers to it.
            copies[name] = wanted
        else:
            copies[name] = change.secrets.free_name(wanted, copies.values())
        if token is not None:
            tokens[copies[name]] = token
    return copies


def _refer_to(new_names: Mapping[str, str], change: Change, entry: Entry, table: Path) -> None:
    """Makes an entry and its table refer to some secrets by their new names."""

    def new_reference(reference: re.Match[str]) -> str:
        kind, name = reference.groups()
        if kind != "secret":
            return reference[0]
        return secret_reference(new_names.get(name, name))

    def renamed(text: str) -> str:
        return REFERENCE.sub(new_reference, text)

    settings = {key: map_texts(stored, renamed) for key, stored in entry.settings.items()}
    updates = {key: new for key, new in settings.items() if new != entry.settings[key]}
    change.document.update(entry.name, updates)
    data = change.content(table)
    if data:
        new_data = with_references(table, data, renamed)
        if new_data != data:
            change.files[table] = new_data
