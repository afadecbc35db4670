"""The draft of one source, target or environment, which follows what others save meanwhile."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from admin_gui.model import gone_settings
from admin_gui.model.draft import Draft, Fault
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.gone_settings import GoneSetting
from admin_gui.model.hidden_secrets import PLACEHOLDER
from admin_gui.model.known_names import KnownNames
from admin_gui.model.name_lists import SHAPING_KEYS, NameChecker, kind_of_names
from admin_gui.model.naming import written_key
from admin_gui.model.packages import TypeDescription
from admin_gui.model.references import is_reference, secret_names, texts
from admin_gui.model.saved_settings import DraftState, SavedSettings, SaveOutcome
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.metadata import describe, rebuild
from admin_gui.sdk.parameters import Group, Layout, Parameter, Stored, String, Table

if TYPE_CHECKING:
    from admin_gui.model.shaping.checks import ShapingFault


class EntryDraft(Draft):
    """Holds the edits to an entry, and judges them without the disk. No threads share it."""

    def __init__(self, on_disk: SavedSettings, state: DraftState | None = None) -> None:
        """With a `state`, it goes on from there. What was saved since shows as a conflict."""
        super().__init__([], {}, on_disk.view.folder)
        self.entry = on_disk.entry
        #: Keys that were edited here and then changed on disk.
        self.conflicts: set[str] = set()
        #: Keys that are stored, though the type does not have them.
        self.strays: set[str] = set()
        #: The saved values that keep it from starting until they are moved or dropped.
        self.saved_gone_settings: list[GoneSetting] = []
        #: What the type's own rules have said of the present values, by key.
        self.broken_rules: dict[str, str] = {}
        self._secret_marks = on_disk.secret_marks
        self._had_type = False
        self._sampled_names: Mapping[str, KnownNames] = {}
        if state:
            self._go_on_from(state)
        self.follow(on_disk)

    def _go_on_from(self, state: DraftState) -> None:
        self.set_layout(rebuild(state.layout))
        self.saved = dict(state.saved)
        self.edits = dict(state.edits)
        self.conflicts = set(state.conflicts)
        self.point_groups_thousands = state.point_groups_thousands
        if state.secret_marks is not None:
            self._secret_marks = state.secret_marks
        self._had_type = True

    def state(self) -> DraftState:
        """Returns a copy of the draft as plain data."""
        entry = self.entry
        return DraftState(
            folder=str(self.view.folder),
            entry=(entry.kind, entry.name, entry.type, entry.class_name, entry.package),
            layout=describe(self.layout),
            saved=dict(self.saved),
            edits=dict(self.edits),
            conflicts=sorted(self.conflicts),
            secret_marks=self._secret_marks,
            point_groups_thousands=self.point_groups_thousands,
        )

    @property
    def view(self) -> EnvironmentView:
        """The environment, as the draft last saw it."""
        return self.on_disk.view

    @property
    def type(self) -> TypeDescription | None:
        """The entry's type, unless it is missing or the entry is the environment."""
        return self.view.type_of(self.entry)

    @property
    def is_gone(self) -> bool:
        """Whether the entry was removed or renamed on disk. Saving puts it back."""
        return self.on_disk.is_gone

    @property
    def secret_names(self) -> list[str]:
        """The names of the environment's encrypted secrets."""
        marks = self.on_disk.secret_marks
        return sorted(name for name in marks if not PLACEHOLDER.fullmatch(name))

    def set_layout(self, layout: Layout) -> None:
        """Gives the draft other fields. Its values stay."""
        super().set_layout(layout)
        self._name_lists = {key for key, each in self.parameters.items() if kind_of_names(each)}

    def follow(self, on_disk: SavedSettings) -> None:
        """Takes in what is on disk now, under the edits. An equal `layout` is not replaced."""
        self.on_disk = on_disk
        if not on_disk.is_gone:
            self.entry = on_disk.entry
            self._take_values(on_disk)
        self._renew_name_checker()
        if not self.layout:
            self.set_layout(self._current_layout())
        elif not on_disk.is_gone:
            layout = self._current_layout()
            if describe(layout) != describe(self.layout):
                self.set_layout(layout)

    def learn_names(self, sampled_names: Mapping[str, KnownNames]) -> None:
        """Takes in, by source, the names to check against until that source has run."""
        self._sampled_names = sampled_names
        self._renew_name_checker()

    def _renew_name_checker(self) -> None:
        known = {**self._sampled_names, **self.on_disk.known_names}
        self._name_checker = NameChecker(self.view, self.entry, known)

    def follow_save(self, outcome: SaveOutcome) -> None:
        """Takes in what became of the draft's `state`. The edits that were not saved stay."""
        if outcome.is_saved:
            self.edits = {key: edit for key, edit in self.edits.items() if key in outcome.refused}
        self.follow(outcome.settings)
        if outcome.is_saved:
            self.conflicts = set()

    def follow_late_save(self, sent: DraftState, outcome: SaveOutcome) -> None:
        """Does the same for a `state` that was sent a while ago. What was edited since stays."""
        saved_keys = sent.edits.keys() - outcome.refused if outcome.is_saved else set()
        edited_since = {
            key: self.get(key) for key in saved_keys if self.get(key) != sent.edits[key]
        }
        for key in saved_keys:
            self.edits.pop(key, None)
        self.follow(outcome.settings)
        for key, stored in edited_since.items():
            self.set(key, stored)

    def _take_values(self, on_disk: SavedSettings) -> None:
        values = on_disk.values
        self.edits = {
            key: edit for key, edit in self.edits.items() if _changes(key, edit, values.get(key))
        }
        for key in self.edits:
            if values.get(key) != self.saved.get(key) or self._has_new_secret(key, on_disk):
                self.conflicts.add(key)
        self.conflicts &= self.edits.keys()
        self.saved = dict(values)
        self._secret_marks = on_disk.secret_marks
        self.saved_gone_settings = gone_settings.find(self.type, on_disk.type_versions, values)

    def _has_new_secret(self, key: str, on_disk: SavedSettings) -> bool:
        """Tells whether a secret behind the key's saved value has changed."""
        if on_disk.secret_marks == self._secret_marks:
            return False
        saved = self.saved.get(key, "")
        names = secret_names([saved])
        for text in texts(saved):
            names.update(PLACEHOLDER.findall(text))
        return any(on_disk.secret_marks.get(name) != self._secret_marks.get(name) for name in names)

    def _current_layout(self) -> Layout:
        is_environment = self.entry.kind == Kind.ENVIRONMENT
        has_type = is_environment or self.type is not None
        if self._had_type and not has_type:
            return self.layout  # an author's slip in the package must not take the fields away
        self._had_type = has_type
        declared = self.view.parameters(self.entry)
        stray_fields = [
            _stray_field(key, stored, self.parameters.get(key))
            for key, stored in {**self.settings(), **self.saved}.items()
            if key not in declared and not key.startswith("@")
        ]
        self.strays = {field.key for field in stray_fields}
        layout = list(self.view.layout(self.entry))
        if stray_fields:
            group = Group("No longer used" if has_type else "Stored settings", stray_fields)
            # The last group of a source or target says how it is run, and stays the last.
            if is_environment:
                layout.append(group)
            else:
                layout.insert(-1, group)
        return layout

    def resolve(self, *, keep_mine: bool) -> None:
        """Settles all conflicts, in favour of the edits or of what is on disk."""
        if not keep_mine:
            for key in self.conflicts:
                self.edits.pop(key, None)
        self.conflicts = set()

    def gone_settings(self) -> list[GoneSetting]:
        """Returns the values that would still have to be moved or dropped after a save."""
        if self.saved_gone_settings and self.edits:
            return gone_settings.find(self.type, self.on_disk.type_versions, self.settings())
        return self.saved_gone_settings

    def fault(self, key: str) -> Fault | None:
        """Returns what is wrong with a field: its value, a gone setting, a rule, or a name."""
        fault = self.own_fault(key) or self._gone_fault(key)
        return fault or self._rule_fault(key) or self._name_fault(key) or self._shaping_fault(key)

    def _rule_fault(self, key: str) -> Fault | None:
        message = self.broken_rules.get(key)
        return Fault(message) if message else None

    def _gone_fault(self, key: str) -> Fault | None:
        if all(gone.value.field != key for gone in self.saved_gone_settings):
            return None
        for gone in self.gone_settings():
            if gone.value.field == key:
                return Fault(f"{gone.cause} Move or drop it.")
        return None

    def _name_fault(self, key: str) -> Fault | None:
        if key not in self._name_lists or not self.get(key):
            return None
        message = self._name_checker.fault(self.parameters[key], self.settings())
        return Fault(message) if message else None

    def shaping_faults(self, key: str) -> list[ShapingFault]:
        """Returns all that the filter and the mapping find wrong with one setting."""
        if key not in SHAPING_KEYS or not self.get(key):
            return []
        faults = self._name_checker.shaping_faults(self.settings())
        return [fault for fault in faults if fault.key == key]

    def _shaping_fault(self, key: str) -> Fault | None:
        for fault in self.shaping_faults(key):
            return Fault(fault.message, cell=fault.cell)
        return None

    def dependent_faults(self) -> list[str]:
        """Returns the keys of the fields whose fault an edit to another can end or bring back."""
        name_lists = [key for key in {*self._name_lists, *SHAPING_KEYS} if self.get(key)]
        return [*name_lists, *(gone.value.field for gone in self.saved_gone_settings)]

    def label(self, key: str) -> str:
        """Returns what the editor calls a setting."""
        if key in self.parameters:
            return self.parameters[key].label
        return written_key(key)

    def refusals(self) -> dict[str, str]:
        """Returns the keys of the edits that cannot be saved, each with a message that names it."""
        refusals = {}
        for key in self.edits:
            if key not in self.parameters:
                continue
            fault = self.own_fault(key)
            if fault and fault.refused:
                refusals[key] = f"{self.label(key)}: {fault.message}"
        has_table = PROPERTIES in self.parameters and self.on_disk.has_table_folder
        if PROPERTIES in self.edits and not has_table:
            refusals[PROPERTIES] = (
                "Properties: The table cannot be saved while its type is missing."
            )
        return refusals


def entry_of(state: DraftState) -> Entry:
    """Returns the entry that a draft was made for, without its settings."""
    return Entry(*state.entry)


def _changes(key: str, edit: Stored | None, saved: Stored | None) -> bool:
    """Tells whether an edit makes a difference to a saved value."""
    if (edit or None) != (saved or None):
        return True
    # Both are empty or unset, which differ: unset means the default. A property table has none.
    return key != PROPERTIES and (edit is None) != (saved is None)


def _stray_field(key: str, stored: Stored, former: Parameter | None = None) -> Parameter:
    """Returns a field for a setting that no type describes. What was a secret stays one."""
    if former and former.is_table:
        return Table(key, key, former.columns)
    if isinstance(stored, list):
        samples = {column: text for row in stored for column, text in row.items() if text}
        columns = [_stray_field(column, text) for column, text in samples.items()]
        return Table(key, key, columns or [_stray_field("value", "")])
    was_secret = former is not None and former.secret
    is_secret = was_secret or _stands_for_secret(stored)
    return String(key, key, secret=is_secret, multiline="\n" in stored and not is_secret)


def _stands_for_secret(text: str) -> bool:
    if is_reference(text):
        return bool(secret_names([text]))
    return PLACEHOLDER.fullmatch(text) is not None
