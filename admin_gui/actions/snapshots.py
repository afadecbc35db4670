"""An environment's settings at one moment, with no secret in them: what is compared, kept in history and exported."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from admin_gui.actions import hiding
from admin_gui.adapter import acceptance
from admin_gui.adapter.setup import Setup
from admin_gui.environment import history
from admin_gui.environment.change import on_disk
from admin_gui.environment.context import Entry
from admin_gui.environment.document import Document
from admin_gui.environment.folder import CONTEXT, Environment, read_document
from admin_gui.environment.properties import with_rows
from admin_gui.environment.references import secret_reference
from admin_gui.environment.settings import PROPERTIES
from admin_gui.packages import catalog
from admin_gui.packages.descriptions import Package
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Rows, Stored, Table
from admin_gui.sdk.properties import decoded, numbered_rows, statements


@dataclass
class Snapshot:
    #: The environment as `context` has it, with the packages as they are today.
    setup: Setup
    context: bytes
    #: Each properties file, by its entry's name.
    tables: dict[str, bytes]
    #: By each package's stored location, its version and a digest of its code.
    packages: dict[str, list[str]]
    #: By each secret's name, a digest of its encrypted form, which tells nothing but that it has changed.
    secrets: dict[str, str]
    #: Why a table is not among `tables`, by its entry's name. One target's faulty table must not stop a save.
    unread: dict[str, str]

    def whole(self) -> Snapshot:
        """For those who copy or overwrite tables."""
        for reason in self.unread.values():
            raise AdminError(reason)
        return self

    def document(self) -> Document:
        return Document(self.context, self.setup.folder / CONTEXT)

    def settings(self, entry: Entry) -> dict[str, Stored]:
        settings = self.setup.settings(entry, with_properties=False)
        if rows := _rows(self.setup, entry, self.tables.get(entry.name, b"")):
            settings[PROPERTIES] = rows
        return settings

    def secret(self, name: str) -> object:
        """Something that is equal for equal secrets; None for one that is missing."""
        store = self.setup.environment.secrets
        try:
            if name in self.secrets and marks(store.tokens).get(name) == self.secrets[name]:
                return [store.reveal(name)]
        except AdminError:
            pass
        return self.secrets.get(name)

    def contents(self) -> list[bytes]:
        """For the history: the manifest first, and then what it names."""
        tables = {name: history.digest(data) for name, data in self.tables.items()}
        manifest = {
            "context": history.digest(self.context),
            "tables": tables,
            "packages": self.packages,
            "secrets": self.secrets,
            "unread": self.unread,
        }
        return [json.dumps(manifest, sort_keys=True).encode(), self.context, *self.tables.values()]


def marks(tokens: Mapping[str, str]) -> dict[str, str]:
    return {name: history.digest(token.encode())[:12] for name, token in tokens.items()}


def current(setup: Setup) -> Snapshot:
    return take(setup, read_document(setup.folder).original, on_disk, setup.environment.secrets.readable_tokens())


def take(known: Setup, context: bytes, table_at: Callable[[Path], bytes | None], tokens: Mapping[str, str]) -> Snapshot:
    document = Document(context, known.folder / CONTEXT)
    setup = known.following(Environment(known.folder, document.context()))
    tables, unread = {}, {}
    for entry in setup.environment.entries():
        typed_as, settings = setup.spellings(entry), setup.settings(entry, with_properties=False)
        hidden = _with_references(setup, entry, settings)
        if hidden != settings:
            document.update(
                entry.name, {typed_as.get(key, key): new for key, new in hidden.items() if new != settings[key]}
            )
        found = setup.type_of(entry)
        try:
            if (found is None or found.columns) and (data := table_at(setup.properties_path(entry))):
                tables[entry.name] = _table_without_secrets(setup, entry, data)
        except AdminError as error:
            unread[entry.name] = str(error)
    if (hidden_context := document.to_bytes()) != context:
        setup = setup.following(Environment(setup.folder, document.context()))
    packages = {
        setup.stored_location(each): [_version(setup, each), acceptance.own_digest(each)] for each in setup.packages
    }
    return Snapshot(setup, hidden_context, tables, packages, marks(tokens), unread)


def _version(setup: Setup, package: Package) -> str:
    scan = setup.scans[package]
    scan = catalog.remembered(package) if scan is None or scan.is_withheld else scan
    return scan.version if scan else ""


def of_version(setup: Setup, number: int) -> Snapshot:
    past = history.History(setup.folder)
    manifest = past.manifest(past.version(number))
    context = past.content(manifest["context"])
    then = setup.following(Environment(setup.folder, Document(context, setup.folder / CONTEXT).context()))
    tables = {name: past.content(digest) for name, digest in manifest["tables"].items()}
    return Snapshot(then, context, tables, manifest["packages"], manifest["secrets"], manifest["unread"])


def _with_references(setup: Setup, entry: Entry, settings: dict[str, Stored]) -> dict[str, Stored]:
    """A reference in the place of each secret that was typed into a file by hand."""
    return hiding.masked(setup, entry, settings, lambda key, _: secret_reference(f"{entry.name}.{key}"))


def _rows(setup: Setup, entry: Entry, data: bytes) -> Rows:
    if not data:
        return []
    path, found = setup.properties_path(entry), setup.type_of(entry)
    columns = {column.key for column in found.columns} if found else None
    return list(numbered_rows(statements(path, decoded(path, data)[0]), columns).values())


def _table_without_secrets(setup: Setup, entry: Entry, data: bytes) -> bytes:
    table = setup.parameters(entry).get(PROPERTIES)
    if not isinstance(table, Table) or not any(column.secret for column in table.columns):
        return data
    rows = _rows(setup, entry, data)
    hidden = _with_references(setup, entry, {PROPERTIES: rows})[PROPERTIES]
    return data if hidden == rows else with_rows(setup.properties_path(entry), table.rows(hidden), table.columns, data)
