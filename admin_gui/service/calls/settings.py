"""The calls of `EnvironmentService.settings`.

A few import their action only when called, to keep `show` and `set` quick.
"""

from __future__ import annotations

from admin_gui.actions.settings import assignments, editing, entries, reading
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.problems import Problem
from admin_gui.model.saved_settings import (
    AssignmentOutcome,
    Assignments,
    ContextText,
    DraftState,
    SavedSettings,
    SaveOutcome,
    ShownSettings,
)
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls


class SettingsCalls(EnvironmentCalls):
    """Reads and saves settings, and adds, renames and removes sources and targets."""

    @reads
    def view(self) -> EnvironmentView:
        """Returns the entries and the types, once every package is scanned."""
        return self._load().front_end_view

    @reads
    def show(self) -> ShownSettings:
        """Returns all the saved settings, without secrets."""
        return reading.shown_settings(self._load())

    @reads
    def context_text(self) -> ContextText:
        """Returns the text of context.xml, without secrets."""
        from admin_gui.actions.settings import context_text

        return context_text.read(self._folder)

    @reads
    def needed_loads(self) -> dict[str, str]:
        """Returns why each mirror needs a load that does, by its name."""
        from admin_gui.actions.records import needed_loads

        return needed_loads.read(self._folder)

    @reads
    def problems(self) -> list[Problem]:
        """Returns what is amiss in the settings, the packages and the adapter."""
        from admin_gui.actions.environments import problems

        return problems.of_folder(self._folder)

    @reads
    def open(self, entry: Entry) -> SavedSettings:
        """Returns what an editor needs for an entry, even a removed one. It waits for no scan."""
        return reading.for_editor(self._load_unscanned(), entry)

    def save(self, draft: DraftState) -> SaveOutcome:
        """Saves an editor's edits, unless someone else has changed the same settings."""
        return editing.save(self._load(), draft, consent=self._request.consent)

    @reads
    def open_several(self, entries: list[Entry]) -> list[SavedSettings]:
        """Returns what an editor needs for each of several entries."""
        loaded = self._load()
        return [reading.for_editor(loaded, entry) for entry in entries]

    def save_several(self, drafts: list[DraftState]) -> None:
        """Saves the edits to several entries as one version, all or none."""
        editing.save_several(self._load(), drafts, consent=self._request.consent)

    def assign_several(self, names: list[str], given: Assignments) -> AssignmentOutcome:
        """Changes several entries as one version. Returns what there is to tell of it."""
        return assignments.assign_several(self._load(), names, given, consent=self._request.consent)

    def make_mask_key(self) -> None:
        """Makes the environment's random key for masks. Refuses if it has one."""
        from admin_gui.actions.settings import mask_key

        mask_key.make(self._load(), self._request.consent)

    def replace_lost_key(self) -> str:
        """Asks first, gives up a key that cannot be found, and returns the new one's file."""
        from admin_gui.actions.settings import environment_key

        return environment_key.replace_lost(self._folder, self._request.consent)

    def assign(self, name: str, given: Assignments) -> list[str]:
        """Changes an entry's settings, or under the empty name the environment's own.

        Returns what is still wrong with them.
        """
        return assignments.assign(self._load(), name, given, consent=self._request.consent)

    def add(self, kind: Kind, name: str, type_name: str, given: Assignments) -> list[str]:
        """Adds a source or target. Returns what is still wrong with its settings."""
        loaded = self._load()
        found = entries.find_type(loaded, kind, type_name)
        entry = entries.new_entry(loaded, found, name)
        return assignments.add(loaded, entry, given, consent=self._request.consent)

    def set_enabled(self, names: list[str], enabled: bool) -> None:
        """Enables or disables sources and targets."""
        entries.set_enabled(self._load(), names, enabled, consent=self._request.consent)

    def rename(self, name: str, new_name: str) -> None:
        """Renames a source or target."""
        entries.rename(self._load(), name, new_name, consent=self._request.consent)

    def duplicate(self, name: str, new_name: str) -> None:
        """Copies a source or target. The copy is disabled."""
        entries.duplicate(self._load(), name, new_name, consent=self._request.consent)

    def remove(self, name: str) -> None:
        """Removes a source or target, with its secrets and its property table."""
        from admin_gui.actions.settings import removing

        removing.remove(self._load(), name, consent=self._request.consent)
