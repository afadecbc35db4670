"""The saved versions of an environment, and its settings at one moment as plain data."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from admin_gui.model.entries import Kind, folded
from admin_gui.sdk.metadata import flatten, rebuild
from admin_gui.sdk.parameters import Parameter, Stored


class SavedVersion(NamedTuple):
    """One line of an environment's history."""

    number: int
    time: str
    account: str
    summary: str
    #: The digest of its manifest, which names its files.
    manifest: str
    #: From old name to new, for the sources and targets that this version renamed.
    renamed: dict[str, str]
    #: Why it was saved, if the user has said so.
    reason: str = ""


class VersionFiles(msgspec.Struct, frozen=True):
    """The text of a version's files, with no secret in it."""

    context: str
    #: Each properties file, by its entry's name.
    tables: dict[str, str]


class Restored(msgspec.Struct, frozen=True):
    """The outcome of a restore."""

    has_changed: bool
    secrets_to_enter: list[str] = []


class PackageVersion(NamedTuple):
    """What tells two states of a package apart."""

    version: str
    #: A digest of its own code. An installed distribution has none.
    code: str


class EntrySnapshot(msgspec.Struct, frozen=True):
    """A source, a target or the environment itself, with references in place of its secrets."""

    kind: Kind
    name: str
    type_name: str
    #: With the rows of its property table.
    settings: dict[str, Stored]
    #: Its place in the `layouts` of the snapshot.
    layout: int


class SettingsSnapshot(msgspec.Struct, frozen=True, dict=True):
    """An environment's settings at one moment, with all that is needed to compare them."""

    name: str
    entries: list[EntrySnapshot]
    #: The described parameters of each type that is in use.
    layouts: list[list[dict[str, Any]]]
    #: By each package's stored location.
    packages: dict[str, PackageVersion]
    #: A fingerprint of each secret that is set, by the secret's name.
    secrets: dict[str, str]
    #: Fingerprints can be compared only between snapshots that agree in this.
    fingerprint_key_id: str

    def find(self, name: str) -> EntrySnapshot | None:
        """Finds an entry by its name in any letter case. The empty name is the environment's."""
        return self._entries_by_name.get(folded(name))

    def parameters(self, entry: EntrySnapshot) -> dict[str, Parameter]:
        """Returns an entry's parameters and standard settings, by key."""
        return self._parameters_by_layout[entry.layout]

    @cached_property
    def _entries_by_name(self) -> dict[str, EntrySnapshot]:
        return {folded(entry.name): entry for entry in self.entries}

    @cached_property
    def _parameters_by_layout(self) -> list[dict[str, Parameter]]:
        return [
            {parameter.key: parameter for parameter in flatten(rebuild(layout))}
            for layout in self.layouts
        ]
