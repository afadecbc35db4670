"""An environment's settings at one moment, with no secret in them: what is compared, kept in history and exported."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from admin_gui.actions.settings import secret_fields
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import history, notes
from admin_gui.environment.change import on_disk
from admin_gui.environment.document import Document
from admin_gui.environment.folder import CONTEXT, Environment, read_document
from admin_gui.environment.properties import with_cells
from admin_gui.environment.secrets import unused_secret_name
from admin_gui.model.entries import Entry
from admin_gui.model.packages import Package
from admin_gui.model.references import masked_credentials, secret_names, secret_reference
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.packages import trust
from admin_gui.packages.scan import catalog
from admin_gui.sdk.credentials import may_hold_credentials
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.former_keys import under_current_keys
from admin_gui.sdk.parameters import Rows, Stored
from admin_gui.sdk.properties import decoded, numbered_rows, statements

_XML_COMMENT = re.compile(rb"<!--(.*?)-->", re.DOTALL)


@dataclass
class Snapshot:
    #: The environment as `context` has it, with the packages as they are today.
    setup: LoadedEnvironment
    context: bytes
    #: Each properties file, by its entry's name.
    tables: dict[str, bytes]
    #: By each package's stored location, its version and a digest of its code.
    packages: dict[str, list[str]]
    #: By each secret's name, a digest of its encrypted form, which tells nothing but that it has changed.
    secrets: dict[str, str]
    #: Why a table is not among `tables`, by its entry's name. One target's faulty table must not stop a save.
    unread: dict[str, str]
    #: The secrets that stood in the files in plain text, by the names of the references that took their places.
    plain_secrets: dict[str, str] = field(default_factory=dict, repr=False)

    def state(self) -> object:
        """Something that is equal for equal settings and secrets. It must not be shown or stored."""
        return self.context, self.tables, self.secrets, self.plain_secrets

    def whole(self) -> Snapshot:
        """For those who copy or overwrite tables."""
        for reason in self.unread.values():
            raise AdminError(reason)
        return self

    def refuse_gone_settings(self, entries: Iterable[Entry]) -> None:
        """For those who copy entries: the copy would not know that a key is gone, and would run with a default."""
        for entry in entries:
            for gone in self.setup.gone_settings(entry, self.settings(entry)):
                raise AdminError(f"{entry.name} cannot be copied yet. {gone.explanation}")

    def for_copy(self) -> Snapshot:
        """Returns what an export or a clone takes: all of it, with a mask for the secrets in the user's own notes.

        The history keeps those comments and further lines as they are, since a restore could not bring them back.
        """
        self.whole().refuse_gone_settings(self.setup.environment.entries())
        tables = {}
        for name, data in self.tables.items():
            entry = self.setup.environment.entry(name)
            columns = self.setup.property_keys(entry)
            tables[name] = notes.masked_table(
                self.setup.properties_path(entry), data, notes.TableColumns(columns, ())
            )
        context = notes.masked_context(self.setup.folder / CONTEXT, self.context, ())
        return replace(self, context=context, tables=tables)

    def document(self) -> Document:
        return Document(self.context, self.setup.folder / CONTEXT)

    def settings(self, entry: Entry) -> dict[str, Stored]:
        settings = self.setup.settings(entry, with_properties=False)
        if rows := _rows(self.setup, entry, self.tables.get(entry.name, b"")):
            settings[PROPERTIES] = rows
        return settings

    def secret(self, name: str) -> object:
        """Something that is equal for equal secrets; None for one that is missing."""
        if name in self.plain_secrets:
            return [self.plain_secrets[name]]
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


def _masked_comment(comment: re.Match[bytes]) -> bytes:
    return b"<!--" + masked_credentials(comment[1].decode("latin-1")).encode("latin-1") + b"-->"


def marks(tokens: Mapping[str, str]) -> dict[str, str]:
    return {name: history.digest(token.encode())[:12] for name, token in tokens.items()}


def current(setup: LoadedEnvironment) -> Snapshot:
    return take(
        setup,
        read_document(setup.folder).original,
        on_disk,
        setup.environment.secrets.readable_tokens(),
    )


def take(
    known: LoadedEnvironment,
    context: bytes,
    table_at: Callable[[Path], bytes | None],
    tokens: Mapping[str, str],
) -> Snapshot:
    setup = _setup_of(known, context)
    tables, unread = {}, {}
    for entry in setup.environment.entries():
        found = setup.view.type_of(entry)
        try:
            if (found is None or found.columns) and (
                data := table_at(setup.properties_path(entry))
            ):
                tables[entry.name] = data
        except AdminError as error:
            unread[entry.name] = str(error)
    packages = {
        setup.stored_location(each): [_version(setup, each), trust.own_digest(each)]
        for each in setup.packages
    }
    return _without_plain_secrets(Snapshot(setup, context, tables, packages, marks(tokens), unread))


def _setup_of(known: LoadedEnvironment, context: bytes) -> LoadedEnvironment:
    return known.following(
        Environment(known.folder, Document(context, known.folder / CONTEXT).context())
    )


def _version(setup: LoadedEnvironment, package: Package) -> str:
    scan = setup.scans[package]
    scan = catalog.remembered(package) if scan is None or scan.is_withheld else scan
    return scan.version if scan else ""


def of_version(setup: LoadedEnvironment, number: int) -> Snapshot:
    past = history.History(setup.folder)
    return of_manifest(setup, past.manifest(past.version(number)))


def of_manifest(setup: LoadedEnvironment, manifest: Mapping[str, Any]) -> Snapshot:
    """Reads a version from the history. One that an earlier program kept may hold secrets, which are hidden here."""
    past = history.History(setup.folder)
    context = past.content(manifest["context"])
    tables = {name: past.content(digest) for name, digest in manifest["tables"].items()}
    then = _setup_of(setup, context)
    packages = dict(manifest["packages"])
    for location, (version, code) in packages.items():
        package = then.package("path", location)
        if os.path.isdir(package.location) and code == trust.former_own_digest(package):
            packages[location] = [version, trust.own_digest(package)]
    kept = Snapshot(then, context, tables, packages, manifest["secrets"], dict(manifest["unread"]))
    return _without_plain_secrets(kept)


def _rows(setup: LoadedEnvironment, entry: Entry, data: bytes) -> Rows:
    found = setup.view.type_of(entry)
    rows = list(_numbered_rows(setup, entry, data).values())
    return under_current_keys(rows, found.columns if found else [])


def _numbered_rows(
    setup: LoadedEnvironment, entry: Entry, data: bytes
) -> dict[int, dict[str, str]]:
    if not data:
        return {}
    path = setup.properties_path(entry)
    return numbered_rows(statements(path, decoded(path, data)[0]), setup.property_keys(entry))


def _without_plain_secrets(snapshot: Snapshot) -> Snapshot:
    """Puts a reference in the place of each secret that stands in plain text, and returns the same snapshot."""
    setup = snapshot.setup
    document = None
    for entry in (setup.environment.context.own, *setup.environment.entries()):
        settings = setup.settings(entry, with_properties=False)
        hidden = _with_references(snapshot, entry, settings)
        if hidden != settings:
            spellings = setup.view.spellings(entry)
            changed = {
                spellings.get(key, key): new for key, new in hidden.items() if new != settings[key]
            }
            document = document or snapshot.document()
            document.update(entry.name, changed)
        if entry.name in snapshot.tables:
            try:
                snapshot.tables[entry.name] = _table_with_references(snapshot, entry)
            except AdminError as error:
                del snapshot.tables[entry.name]
                snapshot.unread[entry.name] = str(error)
    if document:
        snapshot.context = document.to_bytes()
        snapshot.setup = setup.following(Environment(setup.folder, document.context()))
    return snapshot


def _with_references(
    snapshot: Snapshot, entry: Entry, settings: dict[str, Stored]
) -> dict[str, Stored]:
    """Each secret gets the name that a save would give it, so that a restore finds it once it has been moved."""

    def stand_in(key: str, secret: str) -> str:
        taken = {*snapshot.secrets, *snapshot.plain_secrets, *secret_names(settings.values())}
        name = unused_secret_name(f"{entry.name or snapshot.setup.name}.{key}", taken)
        snapshot.plain_secrets[name] = secret
        return secret_reference(name)

    return secret_fields.masked(snapshot.setup, entry, settings, stand_in)


def _table_with_references(snapshot: Snapshot, entry: Entry) -> bytes:
    data = snapshot.tables[entry.name]
    found = snapshot.setup.view.type_of(entry)
    columns = found.columns if found else []
    if not any(column.secret for column in columns) and not may_hold_credentials(
        data.decode("latin-1")
    ):
        return data
    numbered = _numbered_rows(snapshot.setup, entry, data)
    rows = under_current_keys(list(numbered.values()), columns)
    hidden = _with_references(snapshot, entry, {PROPERTIES: rows})[PROPERTIES]
    assert isinstance(hidden, list)
    former_keys = {column.key: column.formerly for column in columns}
    cells: dict[tuple[int, str], str] = {}
    for number, row, hidden_row in zip(numbered, rows, hidden, strict=True):
        for key, text in hidden_row.items():
            if text != row[key]:
                cells |= {(number, each): text for each in (key, *former_keys.get(key, ()))}
    return with_cells(snapshot.setup.properties_path(entry), data, cells) if cells else data
