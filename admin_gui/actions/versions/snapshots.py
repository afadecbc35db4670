"""An environment's files at one moment, with no secret in them.

A snapshot is what is compared, kept in the history, exported and cloned.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from admin_gui.actions.settings import secret_fields
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import history, notes, properties, xml_file
from admin_gui.environment.change import on_disk
from admin_gui.environment.document import Document
from admin_gui.environment.folder import CONTEXT, Environment, read_document
from admin_gui.environment.history import History, Manifest
from admin_gui.environment.secrets import unused_secret_name
from admin_gui.model.entries import Entry
from admin_gui.model.packages import Package, PackageForm
from admin_gui.model.references import secret_names, secret_reference
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.model.versions import PackageVersion, SavedVersion, VersionFiles
from admin_gui.packages import trust
from admin_gui.packages.scan import catalog
from admin_gui.sdk.credentials import may_hold_credentials
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.former_keys import every_key, under_current_keys
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Parameter, Stored
from admin_gui.sdk.properties import numbered_rows

_MARK_LENGTH = 12


@dataclass
class FilesSnapshot:
    """Holds context.xml and the properties files, with a reference or a mask for each secret."""

    #: The environment as `context` has it, with the packages as they are today.
    loaded: LoadedEnvironment
    context: bytes
    #: Each properties file, by its entry's name.
    tables: dict[str, bytes]
    #: By each package's stored location.
    packages: dict[str, PackageVersion]
    #: The `mark` of each encrypted secret, by its name.
    secrets: dict[str, str]
    #: Why a table is not among `tables`, by its entry's name. A faulty one must not stop a save.
    unread: dict[str, str]
    #: The secrets that stood in plain text, by the names of the references in their places.
    plain_secrets: dict[str, str] = field(default_factory=dict, repr=False)

    def state(self) -> object:
        """Returns something that is equal for equal settings and secrets, and is never shown."""
        return self.context, self.tables, self.secrets, self.plain_secrets

    def whole(self) -> FilesSnapshot:
        """Returns itself for those who copy or overwrite tables, or raises if one is unread."""
        for reason in self.unread.values():
            raise AdminError(reason)
        return self

    def refuse_gone_settings(self, entries: Iterable[Entry]) -> None:
        """Raises for a setting that is gone, since a copy would run with a default instead."""
        for entry in entries:
            for gone in self.loaded.gone_settings(entry, self.settings(entry)):
                message = f"{entry.name} cannot be copied yet. {gone.explanation}"
                raise AdminError(message).with_command(gone.command)

    def document(self) -> Document:
        """Returns its context.xml, to read or to edit."""
        return Document(self.context, self.loaded.folder / CONTEXT)

    def files(self) -> VersionFiles:
        """Returns its files as text."""
        tables = {name: data.decode(errors="replace") for name, data in self.tables.items()}
        return VersionFiles(self.document().text(), tables)

    def settings(self, entry: Entry) -> dict[str, Stored]:
        """Returns an entry's settings, with the rows of its property table."""
        settings = self.loaded.settings(entry, with_properties=False)
        rows = list(_numbered_rows(self, entry).values())
        if rows:
            settings[PROPERTIES] = under_current_keys(rows, _columns(self.loaded, entry))
        return settings

    def known_secret(self, name: str) -> str | None:
        """Returns a secret's value, unless it has changed since or cannot be read."""
        if name in self.plain_secrets:
            return self.plain_secrets[name]
        secrets = self.loaded.environment.secrets
        token = secrets.readable_tokens().get(name)
        if token is None or mark(token) != self.secrets.get(name):
            return None
        try:
            return secrets.reveal(name)
        except AdminError:
            return None

    def contents(self) -> list[bytes]:
        """Returns what the history keeps: the manifest first, and then what it names."""
        manifest = Manifest(
            context=history.digest(self.context),
            tables={name: history.digest(data) for name, data in self.tables.items()},
            packages={location: list(version) for location, version in self.packages.items()},
            secrets=self.secrets,
            unread=self.unread,
        )
        return [json.dumps(manifest, sort_keys=True).encode(), self.context, *self.tables.values()]


def mark(token: str) -> str:
    """Returns a digest of an encrypted secret, which tells nothing but that it has changed."""
    return history.digest(token.encode())[:_MARK_LENGTH]


def current(loaded: LoadedEnvironment) -> FilesSnapshot:
    """Takes a snapshot of what is on disk."""
    context = read_document(loaded.folder).original
    return take(loaded, context, on_disk, loaded.environment.secrets.readable_tokens())


def for_copy(loaded: LoadedEnvironment) -> FilesSnapshot:
    """Takes the snapshot for an export or a clone, or raises if a part of it would be lost."""
    snapshot = current(loaded).whole()
    snapshot.refuse_gone_settings(snapshot.loaded.environment.entries())
    return snapshot


def take(
    known: LoadedEnvironment,
    context: bytes,
    table_at: Callable[[Path], bytes | None],
    tokens: Mapping[str, str],
) -> FilesSnapshot:
    """Takes a snapshot of these contents. `known` is any state of the same environment."""
    loaded = _loaded_from(known, context)
    tables = {}
    unread = {}
    for entry in loaded.environment.entries():
        found = loaded.view.type_of(entry)
        if found and not found.columns:
            continue
        try:
            data = table_at(loaded.properties_path(entry))
        except AdminError as error:
            unread[entry.name] = str(error)
            continue
        if data:
            tables[entry.name] = data
    packages = {loaded.stored_location(each): _version(loaded, each) for each in loaded.packages}
    marks = {name: mark(token) for name, token in tokens.items()}
    snapshot = FilesSnapshot(loaded, context, tables, packages, marks, unread)
    _hide_secrets(snapshot)
    return snapshot


def of_version(loaded: LoadedEnvironment, number: int) -> FilesSnapshot:
    """Reads a version from the history, by its number."""
    past = History(loaded.folder)
    return of_manifest(loaded, past.manifest(past.version(number)))


def of_manifest(loaded: LoadedEnvironment, manifest: Manifest) -> FilesSnapshot:
    """Reads a version from the history, and hides the secrets that an earlier program kept."""
    past = History(loaded.folder)
    context = past.content(manifest["context"])
    tables = {name: past.content(digest) for name, digest in manifest["tables"].items()}
    then = _loaded_from(loaded, context)
    packages = {}
    for location, (version, code) in manifest["packages"].items():
        package = then.package(PackageForm.PATH, location)
        if os.path.isdir(package.location) and code == trust.former_own_digest(package):
            code = trust.own_digest(package)
        packages[location] = PackageVersion(version, code)
    unread = dict(manifest["unread"])
    snapshot = FilesSnapshot(then, context, tables, packages, manifest["secrets"], unread)
    _hide_secrets(snapshot)
    return snapshot


def cleaned_history(
    loaded: LoadedEnvironment, versions: list[SavedVersion]
) -> tuple[list[SavedVersion], set[bytes]]:
    """Returns these versions and their contents, with all hidden that counts as a secret today."""
    past = History(loaded.folder)
    cleaned = []
    all_contents: set[bytes] = set()
    for version in versions:
        try:
            contents = of_manifest(loaded, past.manifest(version)).contents()
        except AdminError:
            cleaned.append(version)  # it is damaged, and stays listed as such
            continue
        cleaned.append(version._replace(manifest=history.digest(contents[0])))
        all_contents.update(contents)
    return cleaned, all_contents


def table_columns(loaded: LoadedEnvironment, entry: Entry) -> notes.TableColumns:
    """Returns what tells the cells and the secrets of an entry's properties file."""
    secret_columns = [column for column in _columns(loaded, entry) if column.secret]
    return notes.TableColumns(loaded.property_keys(entry), set(every_key(secret_columns)))


def secret_keys(loaded: LoadedEnvironment) -> set[str]:
    """Returns the key of each secret parameter or column of any type."""
    fields: list[Parameter] = []
    for found in loaded.view.types:
        for parameter in flatten(found.parameters):
            fields += [parameter, *parameter.columns]
    return set(every_key([each for each in fields if each.secret]))


def _loaded_from(known: LoadedEnvironment, context: bytes) -> LoadedEnvironment:
    document = Document(context, known.folder / CONTEXT)
    return known.following(Environment(known.folder, document.context()))


def _version(loaded: LoadedEnvironment, package: Package) -> PackageVersion:
    scan = loaded.scans[package]
    if scan is None or scan.is_withheld:
        scan = catalog.remembered(package)
    return PackageVersion(scan.version if scan else "", trust.own_digest(package))


def _columns(loaded: LoadedEnvironment, entry: Entry) -> list[Parameter]:
    found = loaded.view.type_of(entry)
    return found.columns if found else []


def _numbered_rows(snapshot: FilesSnapshot, entry: Entry) -> dict[int, dict[str, str]]:
    if entry.name not in snapshot.tables:
        return {}
    path = snapshot.loaded.properties_path(entry)
    lines = properties.lines_of(path, snapshot.tables[entry.name])
    return numbered_rows(lines, snapshot.loaded.property_keys(entry))


def _hide_secrets(snapshot: FilesSnapshot) -> None:
    """Puts a reference in the place of each plain secret, and a mask for one in a note."""
    loaded = snapshot.loaded
    edits = {}
    for entry in loaded.environment.own_and_entries():
        edits[entry.name] = _edits_that_hide(snapshot, entry)
        if entry.name in snapshot.tables:
            try:
                snapshot.tables[entry.name] = _hidden_table(snapshot, entry)
            except AdminError as error:
                del snapshot.tables[entry.name]
                snapshot.unread[entry.name] = str(error)
    if any(edits.values()):
        document = snapshot.document()
        for name, settings in edits.items():
            document.update(name, settings)
        snapshot.context = document.to_bytes()
        snapshot.loaded = loaded.following(Environment(loaded.folder, document.context()))
    if xml_file.may_have_comments(snapshot.context):
        path = loaded.folder / CONTEXT
        snapshot.context = notes.masked_context(path, snapshot.context, secret_keys(loaded))


def _edits_that_hide(snapshot: FilesSnapshot, entry: Entry) -> dict[str, Stored]:
    """Returns each setting that has a plain secret, by its key in context.xml."""
    settings = snapshot.loaded.settings(entry, with_properties=False)
    hidden = _with_references(snapshot, entry, settings)
    if hidden == settings:
        return {}
    spellings = snapshot.loaded.view.spellings(entry)
    return {spellings.get(key, key): new for key, new in hidden.items() if new != settings[key]}


def _with_references(
    snapshot: FilesSnapshot, entry: Entry, settings: dict[str, Stored]
) -> dict[str, Stored]:
    """Returns settings with a reference in the place of each secret in plain text.

    Each secret gets the name that a save would give it, so that a restore finds it there.
    """

    def stand_in(key: str, secret: str) -> str:
        taken = {*snapshot.secrets, *snapshot.plain_secrets, *secret_names(settings.values())}
        name = unused_secret_name(f"{entry.name or snapshot.loaded.name}.{key}", taken)
        snapshot.plain_secrets[name] = secret
        return secret_reference(name)

    return secret_fields.masked(snapshot.loaded, entry, settings, stand_in)


def _hidden_table(snapshot: FilesSnapshot, entry: Entry) -> bytes:
    data = snapshot.tables[entry.name]
    columns = table_columns(snapshot.loaded, entry)
    if not columns.secret_keys and not may_hold_credentials(data.decode("latin-1")):
        return data
    path = snapshot.loaded.properties_path(entry)
    cells = _cells_that_hide(snapshot, entry)
    data = notes.masked_table(path, data, columns)
    if cells:
        return properties.with_cells(path, data, cells)
    return data


def _cells_that_hide(snapshot: FilesSnapshot, entry: Entry) -> dict[properties.CellAddress, str]:
    """Returns a new text for each cell that has a plain secret, under each key of its column."""
    columns = _columns(snapshot.loaded, entry)
    numbered = _numbered_rows(snapshot, entry)
    rows = under_current_keys(list(numbered.values()), columns)
    hidden_rows = _with_references(snapshot, entry, {PROPERTIES: rows})[PROPERTIES]
    assert isinstance(hidden_rows, list)
    former_keys = {column.key: column.formerly for column in columns}
    cells = {}
    for number, row, hidden_row in zip(numbered, rows, hidden_rows, strict=True):
        for key, text in hidden_row.items():
            if text == row[key]:
                continue
            for spelling in (key, *former_keys.get(key, ())):
                cells[number, spelling] = text
    return cells
