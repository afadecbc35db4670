"""Adds, renames, duplicates, switches and removes sources and targets."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from admin_gui.actions.settings import secret_fields
from admin_gui.actions.settings.editing import store
from admin_gui.actions.settings.saving import recorded
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment import registry
from admin_gui.environment.change import Change
from admin_gui.environment.properties import properties_name, with_references
from admin_gui.model.entries import Entry, folded, valid_name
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
from admin_gui.sdk.parameters import Stored


@contextlib.contextmanager
def editing(setup: LoadedEnvironment, summary: str) -> Iterator[tuple[Change, LoadedEnvironment]]:
    """A change, and the setup as it is on disk under that change's lock."""
    with recorded(setup, summary) as change:
        registry.refuse_copy(change.before)
        yield change, setup.following(change.before).scanned()


def find_type(setup: LoadedEnvironment, kind: str, wanted: str) -> TypeDescription:
    """By its name, its class, or `PACKAGE:either` where two packages have it."""
    found = []
    for each in setup.view.types:
        places = (
            "",
            f"{each.package.title}:",
            f"{setup.stored_location(each.package)}:",
            f"{each.package.location}:",
        )
        if each.kind == kind and folded(wanted) in {
            folded(p + n) for p in places for n in (each.name, each.class_name)
        }:
            found.append(each)
    if len(found) > 1:
        ways = " or ".join(
            f'"{setup.stored_location(each.package) or "Built-in"}:{each.class_name}"'
            for each in found
        )
        raise AdminError(f'More than one type is called "{wanted}". Say {ways}.')
    if not found:
        names = ", ".join(each.name for each in setup.view.types if each.kind == kind)
        broken = "".join(
            f" {scan.package.title}: {scan.error}"
            for scan in setup.scans.values()
            if scan and scan.error
        )
        raise AdminError(
            f'{setup.name} has no {kind} type "{wanted}". It has: {names or "none"}.{broken}'
        )
    return found[0]


def new_entry(setup: LoadedEnvironment, found: TypeDescription, name: str) -> Entry:
    return Entry(
        found.kind,
        valid_name(name),
        found.name,
        found.class_name,
        setup.stored_location(found.package),
    )


def add(
    setup: LoadedEnvironment, entry: Entry, settings: Mapping[str, Stored | None] | None = None
) -> None:
    with editing(setup, f"Add {entry.name}") as (change, setup):
        change.document.add(entry)
        store(change, setup, entry, settings or {})


def set_enabled(setup: LoadedEnvironment, names: Iterable[str], enabled: bool) -> None:
    names = list(names)
    with editing(setup, f"{'Enable' if enabled else 'Disable'} {', '.join(names)}") as (
        change,
        setup,
    ):
        for name in names:
            if setup.view.is_enabled(setup.environment.entry(name)) != enabled:
                change.document.update(name, {ENABLED.key: ENABLED.store(enabled)})


def disabled(setup: LoadedEnvironment) -> list[str]:
    """Returns the names of the sources and targets that are not enabled."""
    return [entry.name for entry in setup.environment.entries() if not setup.view.is_enabled(entry)]


def loss_on_removal(setup: LoadedEnvironment, name: str) -> str:
    """What the operator must agree to first, if anything."""
    from admin_gui.adapter.journal import membership

    entry = setup.environment.source_or_target(name)
    if not (waiting := membership.undelivered(setup.folder, entry)):
        return ""
    if entry.kind == "source":
        return f"{entry.name} has {waiting:,} events in open transactions, which will never be delivered."
    return f"{waiting:,} events have not been delivered to {entry.name}, and never will be."


def remove(setup: LoadedEnvironment, name: str) -> None:
    """If it is running, it is stopped."""
    from admin_gui.actions.running import steering
    from admin_gui.adapter.journal import membership

    with editing(setup, f"Remove {name}") as (change, setup):
        entry = setup.environment.source_or_target(name)
        if readers := _readers_of(setup, entry):
            names = ", ".join(reader.name for reader in readers)
            raise AdminError(
                f'"{entry.name}" is the source of {names}. Give them another source first.'
            )
        secrets = secret_names(setup.settings(entry).values())
        change.document.remove(name)
        change.files[setup.properties_path(entry)] = None
        secret_fields.drop_unused(change, setup, secrets)
    if read_status(setup.folder).is_live(entry.name):
        steering.stop(setup.folder, entry.name)
    membership.rename(setup.folder, entry, "")


def rename(setup: LoadedEnvironment, name: str, new_name: str) -> None:
    """The secrets, the property table and the position follow, and so do the targets that read a source."""
    from admin_gui.adapter.journal import membership

    new_name = valid_name(new_name)
    with editing(setup, f"Rename {name} to {new_name}") as (change, setup):
        entry = setup.environment.source_or_target(name)
        if new_name == entry.name:
            return
        if read_status(setup.folder).is_live(entry.name):
            raise AdminError(f"{entry.name} is running. Stop it, and then rename it.")
        if folded(new_name) != folded(name):
            change.document.free(new_name)
        moved = _copy_own_secrets(change, setup, entry, new_name)
        for other in (setup.environment.context.own, *setup.environment.entries()) if moved else ():
            _repoint(change, other, setup.properties_path(other), moved)
        change.unused_secrets |= moved.keys()
        for reader in _readers_of(setup, entry):
            change.document.set_attribute(reader.name, "source", new_name)
        carry_table(change, setup.properties_path(entry), _table_as(setup, entry, new_name))
        change.document.set_attribute(name, "name", new_name)
        change.renamed[entry.name] = new_name
    membership.rename(setup.folder, entry, new_name)


def duplicate(setup: LoadedEnvironment, name: str, new_name: str) -> None:
    """The copy gets its own secrets and property table. It is disabled, since it would write to the same place."""
    with editing(setup, f"Duplicate {name} as {new_name}") as (change, setup):
        entry = setup.environment.source_or_target(name)
        copy = replace(entry, name=valid_name(new_name))
        change.document.duplicate(name, copy.name)
        table = _table_as(setup, entry, copy.name)
        carry_table(change, setup.properties_path(entry), table, keep=True)
        _repoint(change, copy, table, _copy_own_secrets(change, setup, entry, copy.name))
        change.document.update(copy.name, {ENABLED.key: "false"})


def carry_table(change: Change, old: Path, new: Path, *, keep: bool = False) -> None:
    """Move a properties file, or with `keep` copy it. Another table in its way is never overwritten."""
    data = change.content(old)
    if data is None or old == new:
        return
    if change.content(new) not in (None, b"", data) and not (
        new.exists() and old.exists() and new.samefile(old)
    ):
        raise AdminError(f"{new} is in the way of the property table. Move or remove it first.")
    change.files[new] = data
    if not keep:
        change.files[old] = None


def _table_as(setup: LoadedEnvironment, entry: Entry, new_name: str) -> Path:
    return setup.properties_path(entry).with_name(properties_name(new_name, setup.name))


def _readers_of(setup: LoadedEnvironment, source: Entry) -> list[Entry]:
    targets = setup.environment.entries("target") if source.kind == "source" else []
    return [
        target for target in targets if folded(target.attribute("source")) == folded(source.name)
    ]


def _copy_own_secrets(
    change: Change, setup: LoadedEnvironment, entry: Entry, new_owner: str
) -> dict[str, str]:
    """Returns the new name of each."""
    copies: dict[str, str] = {}
    for name in sorted(secret_names(setup.settings(entry).values())):
        if secret_fields.is_owner(entry.name, name):
            wanted, token = (
                without_braces(new_owner) + name[len(entry.name) :],
                change.secrets.tokens.get(name),
            )
            # A change that was cut short has left this very copy, and perhaps a table that refers to it.
            is_left_over = (
                token is not None and wanted != name and change.secrets.tokens.get(wanted) == token
            )
            copies[name] = (
                wanted if is_left_over else change.secrets.free_name(wanted, copies.values())
            )
            if token is not None:
                change.secrets.tokens[copies[name]] = token
    return copies


def _repoint(change: Change, entry: Entry, table: Path, new_names: Mapping[str, str]) -> None:
    def renamed(text: str) -> str:
        return REFERENCE.sub(
            lambda found: (
                secret_reference(new_names.get(found[2], found[2]))
                if found[1] == "secret"
                else found[0]
            ),
            text,
        )

    settings = {key: map_texts(stored, renamed) for key, stored in entry.settings.items()}
    change.document.update(
        entry.name, {key: new for key, new in settings.items() if new != entry.settings[key]}
    )
    if (data := change.content(table)) and (
        new_data := with_references(table, data, renamed)
    ) != data:
        change.files[table] = new_data
