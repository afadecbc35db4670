"""Edits the settings of one source, target or environment, and saves them without overwriting anyone else's."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from admin_gui.actions.settings import secret_fields
from admin_gui.adapter.settings import gone_settings, type_layouts
from admin_gui.adapter.settings.gone_settings import GoneSetting
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import properties, registry
from admin_gui.environment.change import Change
from admin_gui.model import standard_settings as standard
from admin_gui.model.draft import Draft, Fault
from admin_gui.model.entries import Entry, folded
from admin_gui.model.references import is_reference, map_cells, secret_names
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import rebuild
from admin_gui.sdk.parameters import Group, Layout, Parameter, Rows, Stored, String, Table


class Conflict(AdminError):
    """Someone else has changed a setting that this draft changes too."""


class EntryDraft(Draft):
    def __init__(self, setup: LoadedEnvironment, entry: Entry) -> None:
        super().__init__([], {}, setup.folder)
        self.setup, self.entry = setup, entry
        #: Keys that were edited here and then changed on disk.
        self.conflicts: set[str] = set()
        #: Keys that are stored, though the type does not have them.
        self.strays: set[str] = set()
        #: Whether the entry was removed or renamed on disk. Saving puts it back.
        self.is_gone = False
        #: The saved values that keep it from starting until they are moved or dropped.
        self.saved_gone_settings: list[GoneSetting] = []
        self._had_type = False
        self._tokens: dict[str, str] = {}
        self.follow(setup)
        if self.is_gone:  # an entry that is yet to be added
            self.set_layout(self._layout())

    def set_layout(self, layout: Layout) -> None:
        super().set_layout(layout)
        #: The keys of the fields that name files, subscriptions or fields.
        self._name_lists = {
            key for key, parameter in self.parameters.items() if _holds_names(parameter)
        }

    def follow(self, setup: LoadedEnvironment) -> None:
        """Take in what is on disk now, under the edits."""
        entry = setup.environment.find(self.entry.name)
        self.setup, self.is_gone = setup, entry is None
        if entry is None:
            return
        saved = setup.settings(entry)
        tokens = dict(setup.environment.secrets.readable_tokens())
        edits = {
            key: edit
            for key, edit in self.edits.items()
            if (edit or None) != (saved.get(key) or None) or self._is_clearing(key, edit, saved)
        }
        for key in edits:
            old = self.saved.get(key)
            if saved.get(key) != old or any(
                tokens.get(n) != self._tokens.get(n) for n in secret_names([old or ""])
            ):
                self.conflicts.add(key)
        self.entry, self.saved, self.edits, self._tokens = entry, saved, edits, tokens
        self.conflicts &= edits.keys()
        self.saved_gone_settings = gone_settings.find(setup, entry, saved)
        self.set_layout(self._layout())

    @staticmethod
    def _is_clearing(key: str, edit: Stored | None, saved: Mapping[str, Stored]) -> bool:
        """Whether the edit goes from empty to default or back. A property table has no default."""
        return key != PROPERTIES and (edit is None) == (key in saved)

    def _layout(self) -> Layout:
        has_type = not self.entry.name or self.setup.view.type_of(self.entry) is not None
        if self._had_type and not has_type:
            return self.layout  # an author's slip in the package must not take the fields away
        self._had_type = has_type
        layout, known = (
            list(self.setup.view.layout(self.entry)),
            self.setup.view.parameters(self.entry),
        )
        strays = [
            _stray(key, stored, self.parameters.get(key))
            for key, stored in {**self.settings(), **self.saved}.items()
            if key not in known and not key.startswith("@")
        ]
        self.strays = {stray.key for stray in strays}
        if strays:
            group = Group("No longer used" if has_type else "Stored settings", strays)
            layout.insert(len(layout) - bool(self.entry.name), group)
        return layout

    def recover(self, kept: dict[str, Any]) -> None:
        """Go on with edits that `recovery` kept. What was saved since shows as a conflict."""
        self.set_layout(rebuild(kept["layout"]))
        self.saved, self.edits, self.conflicts = (
            kept["saved"],
            kept["edits"],
            set(kept["conflicts"]),
        )
        self._had_type = True
        self.follow(self.setup)

    def resolve(self, *, keep_mine: bool) -> None:
        if not keep_mine:
            self.edits = {
                key: edit for key, edit in self.edits.items() if key not in self.conflicts
            }
        self.conflicts = set()

    def gone_settings(self) -> list[GoneSetting]:
        """Returns the values that would still have to be moved or dropped once the edits are saved."""
        if self.saved_gone_settings and self.edits:
            return gone_settings.find(self.setup, self.entry, self.settings())
        return self.saved_gone_settings

    def fault(self, key: str) -> Fault | None:
        if fault := super().fault(key):
            return fault
        if any(gone.field == key for gone in self.saved_gone_settings):
            for gone in self.gone_settings():
                if gone.field == key:
                    return Fault(f"{gone.cause} Move or drop it.")
        if key in self._name_lists and self.get(key):
            return self._name_fault(key)
        return None

    def _name_fault(self, key: str) -> Fault | None:
        from admin_gui.adapter.settings.name_faults import name_faults

        message = name_faults(self.setup, self.entry, self.settings()).get(key)
        return Fault(message) if message else None

    def dependent_faults(self) -> list[str]:
        name_lists = [key for key in self._name_lists if self.get(key)]
        return [*name_lists, *(gone.field for gone in self.saved_gone_settings)]

    def label(self, key: str) -> str:
        return self.parameters[key].label if key in self.parameters else key.lstrip("@")

    def refusals(self) -> dict[str, str]:
        """The edits that cannot be saved, each with a message that names its field."""
        faults = {key: self.fault(key) for key in self.edits if key in self.parameters}
        found = {
            key: f"{self.label(key)}: {fault.message}"
            for key, fault in faults.items()
            if fault and fault.refused
        }
        if PROPERTIES in self.edits and (
            PROPERTIES not in self.parameters or not self.setup.table_folder(self.entry)
        ):
            found[PROPERTIES] = "Properties: The table cannot be saved while its type is missing."
        return found

    def save(self) -> None:
        """Write the edits, but for the `refusals`, which stay. Raises `Conflict` and writes nothing if there is one."""
        from admin_gui.actions.settings.saving import recorded

        with recorded(self.setup, "") as change:
            registry.refuse_copy(change.before)
            self.follow(self.setup.following(change.before))
            if self.conflicts:
                labels = ", ".join(sorted(map(self.label, self.conflicts)))
                raise Conflict(
                    f"Someone else has changed {labels} of {self.entry.name or self.setup.name} too."
                )
            refused = self.refusals()
            edits = {key: edit for key, edit in self.edits.items() if key not in refused}
            change.summary = (
                f"Edit {self.entry.name or 'the environment'}: {', '.join(map(self.label, edits))}"
            )
            if self.is_gone:
                entry = self.entry
                change.document.add(
                    Entry(entry.kind, entry.name, entry.type, entry.class_name, entry.package)
                )
                edits = {**self.saved, **edits}
            store(change, self.setup, self.entry, edits, self.parameters)
        self.edits = {key: edit for key, edit in self.edits.items() if key in refused}
        self.follow(self.setup.following(change.now()))
        self.conflicts = set()


def _holds_names(parameter: Parameter) -> bool:
    if parameter.key in (
        standard.FILES.key,
        standard.SHARE.key,
        standard.SUBSCRIPTIONS.key,
        standard.OMIT.key,
    ):
        return True
    return parameter.names is not None


def _stray(key: str, stored: Stored, former: Parameter | None = None) -> Parameter:
    """A field for a setting that no type describes. What was a secret stays one."""
    if former and former.is_table:
        return Table(key, key, former.columns)
    if isinstance(stored, list):
        samples = {column: text for row in stored for column, text in row.items() if text}
        return Table(
            key, key, [_stray(column, text) for column, text in (samples or {"value": ""}).items()]
        )
    secret = (former is not None and former.secret) or (
        is_reference(stored) and bool(secret_names([stored]))
    )
    return String(key, key, secret=secret, multiline="\n" in stored and not secret)


def store(
    change: Change,
    setup: LoadedEnvironment,
    entry: Entry,
    edits: Mapping[str, Stored | None],
    parameters: Mapping[str, Parameter] | None = None,
) -> None:
    """Put settings of an entry where each belongs: context.xml, the properties file or the secrets."""
    if found := setup.view.type_of(entry):
        type_layouts.remember(setup, found)
    parameters, spellings = parameters or setup.view.parameters(entry), setup.view.spellings(entry)
    saved = setup.settings(entry)
    if edits:  # a secret that was typed into the file by hand moves too
        hidden = secret_fields.masked(setup, entry, saved)
        edits = {**{key: stored for key, stored in saved.items() if hidden[key] != stored}, **edits}
    for key, stored in edits.items():
        parameter = parameters.get(key)
        if stored is not None:
            others = [each for other, each in saved.items() if other != key]
            stored = secret_fields.encrypted(
                change, entry.name or setup.name, parameter, stored, saved.get(key), others
            )
            stored = _movable(setup, parameter, stored)
        if key != PROPERTIES:
            try:
                change.document.update(entry.name, _as_written(key, stored, parameter, spellings))
            except ValueError:
                label = parameter.label if parameter else key
                raise AdminError(
                    f"{entry.name}: {label} holds a character that XML cannot hold."
                ) from None
        elif parameter and parameter.is_table:
            path = setup.properties_path(entry)
            keys = setup.property_keys(entry) or frozenset()
            change.files[path] = _properties_file(
                path, parameter.rows(stored), list(parameter.columns), keys
            )
    secret_fields.drop_unused(
        change, setup, secret_names(saved[key] for key in edits if key in saved)
    )


def _as_written(
    key: str, stored: Stored | None, parameter: Parameter | None, spellings: Mapping[str, str]
) -> dict[str, Stored | None]:
    """Returns the changes to context.xml for one setting. An edit leaves nothing under a former key."""
    changes: dict[str, Stored | None] = dict.fromkeys(parameter.formerly if parameter else [])
    spelling = spellings.get(key, key)
    if folded(spelling) == folded(key):
        return {**changes, spelling: stored}
    return {**changes, spelling: None, key: stored}


def _properties_file(
    path: Path, rows: Rows, columns: list[Parameter], keys: frozenset[str]
) -> bytes:
    """Returns the file's new bytes. Of the `keys` that are no columns now, only those that the rows hold stay."""
    others = keys - {column.key for column in columns}
    kept = others & set().union(*rows)
    data = None
    if dropped := others - kept:
        data = properties.with_rows(path, [], [String(key) for key in dropped])
    return properties.with_rows(path, rows, [*columns, *map(String, sorted(kept))], data)


def _movable(setup: LoadedEnvironment, parameter: Parameter | None, stored: Stored) -> Stored:
    """With each path that leads into the environment's folder made relative."""
    if parameter and parameter.is_table:
        columns = {column.key: column for column in parameter.columns}
        return map_cells(
            parameter, stored, lambda key, text: str(_movable(setup, columns.get(key), text))
        )
    if (
        parameter
        and parameter.is_path
        and isinstance(stored, str)
        and os.path.isabs(stored)
        and "${" not in stored
    ):
        with contextlib.suppress(ValueError):  # a NUL is refused later, by the field's name
            relative = setup.environment.stored_path(setup.environment.absolute(stored))
            return stored if os.path.isabs(relative) else relative
    return stored
