"""Works out what a bundle would change in an environment, without changing anything."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from admin_gui.actions.environments import copy_plans, own_values, package_copies
from admin_gui.actions.packages import registering
from admin_gui.actions.versions import comparing, snapshots
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model import comparison
from admin_gui.model.comparison import ComparedSide
from admin_gui.model.differences import Difference, DifferenceKind, DifferencePart
from admin_gui.model.entries import Entry, valid_name
from admin_gui.model.packages import Package, PackageForm
from admin_gui.model.references import secret_names
from admin_gui.model.transfers import (
    MASKED_NOTE,
    Bundle,
    BundledEntry,
    BundledPackage,
    Provenance,
    held_note,
)
from admin_gui.model.versions import EntrySnapshot
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored
from admin_gui.sdk.plurals import counted


@dataclass
class PlannedPackage:
    """A package of the bundle, and the one in the destination that it replaces."""

    bundled: BundledPackage
    replaced: Package | None
    #: None if the destination has this very package already.
    difference: Difference | None
    #: Whether its copy does not run until it is accepted.
    is_held: bool = False


@dataclass
class PlannedEntry:
    """A source or target of the bundle, and what becomes of it in the destination."""

    bundled: BundledEntry
    promoted: EntrySnapshot
    #: Its settings in the destination afterwards.
    settings: dict[str, Stored]
    #: What keeps a default from the place of a value that stays behind. It cannot be left out.
    placeholders: dict[str, Stored]
    #: The keys of the settings whose secrets are promoted with them.
    shared_secret_keys: set[str]
    differences: list[Difference]


class PromotionPlan:
    """Compares a bundle with its destination, which is on the left of each difference."""

    def __init__(self, destination: LoadedEnvironment, bundle: Bundle) -> None:
        self.bundle = bundle
        if bundle.folder == destination.folder:
            raise AdminError("Choose two different environments.")
        is_from_this_process = bundle.settings.fingerprint_key_id == comparing.FINGERPRINT_KEY_ID
        self._shares_secrets = is_from_this_process and bundle.provenance == Provenance.SAME_HOST
        self.destination = snapshots.current(destination).whole()
        self._loaded = self.destination.loaded
        self.warnings: list[str] = []
        self.entries = [self._plan_entry(each) for each in bundle.entries]
        self.packages = [self._plan_package(each) for each in bundle.packages]

    @property
    def differences(self) -> list[Difference]:
        """All that would change, the packages first."""
        found = [each.difference for each in self.packages if each.difference]
        for entry in self.entries:
            found += entry.differences
        return found

    def _plan_entry(self, bundled: BundledEntry) -> PlannedEntry:
        promoted = self.bundle.settings.find(valid_name(bundled.name))
        assert promoted is not None
        old = self._loaded.environment.find(promoted.name)
        if old and old.kind != promoted.kind:
            raise AdminError(
                f'{self._loaded.name} has a {old.kind} named "{old.name}". Rename one of them.'
            )
        parameters = self.bundle.settings.parameters(promoted)
        if not self._shares_secrets:
            parameters = own_values.with_own_secrets(parameters)
        kept = self.destination.settings(old) if old else {}
        settled = kept.keys() | self._keys_known_before(old, promoted)
        to_enter = own_values.to_enter(parameters, promoted.settings, settled)
        shared = [each for each in parameters.values() if own_values.has_shared_secret(each)]
        planned = PlannedEntry(
            bundled=bundled,
            promoted=promoted,
            settings=own_values.carried(parameters, promoted.settings, kept),
            placeholders=own_values.placeholders(to_enter),
            shared_secret_keys={each.key for each in shared},
            differences=self._differences_of_identity(old, promoted),
        )
        planned.differences += self._differences_of_settings(planned, kept)
        if to_enter:
            labels = ", ".join(parameter.label for parameter in to_enter)
            self.warnings.append(
                f"{promoted.name} needs its own values in {self._loaded.name} for: {labels}."
            )
        self._warn_of_missing_source(planned)
        return planned

    def _keys_known_before(self, old: Entry | None, promoted: EntrySnapshot) -> set[str]:
        """Returns the parameters that the destination has had the chance to set."""
        if old is None or self._loaded.view.type_name(old) != promoted.type_name:
            return set()
        if self._loaded.view.type_of(old):
            return set(self._loaded.view.parameters(old))
        # Its package is missing or withheld there, so nothing tells what is new.
        return set(self.bundle.settings.parameters(promoted))

    def _differences_of_identity(
        self, old: Entry | None, promoted: EntrySnapshot
    ) -> list[Difference]:
        if old is None:
            return [comparison.of_whole_entry(promoted, f"{promoted.type_name}, disabled")]
        if self._loaded.view.type_name(old) != promoted.type_name:
            return [comparison.of_type(promoted, old.type)]
        return []

    def _differences_of_settings(
        self, planned: PlannedEntry, kept: dict[str, Stored]
    ) -> list[Difference]:
        """Compares the settings that the destination has with those that it would get.

        A reference names the destination's secret, unless that secret is promoted too.
        """
        parameters = self.bundle.settings.parameters(planned.promoted)
        names = secret_names([*kept.values(), *planned.settings.values()])
        own_secrets = comparing.fingerprints(self.destination, names)
        other_keys = (kept.keys() | planned.settings.keys()) - planned.shared_secret_keys
        found = []
        for keys, secrets in (
            (other_keys, own_secrets),
            (planned.shared_secret_keys, self.bundle.settings.secrets),
        ):
            before = ComparedSide(_only(keys, kept), own_secrets)
            after = ComparedSide(_only(keys, planned.settings), secrets)
            found += comparison.of_settings(planned.promoted, parameters, before, after)
        return found

    def _warn_of_missing_source(self, planned: PlannedEntry) -> None:
        source = str(planned.settings.get("@source", ""))
        if not source or self._loaded.environment.find(source) or self.bundle.settings.find(source):
            return
        self.warnings.append(
            f"{planned.promoted.name} reads {source}, which {self._loaded.name} does not have."
        )

    def _plan_package(self, bundled: BundledPackage) -> PlannedPackage:
        if bundled.package.form == PackageForm.PATH:
            package_copies.refuse_lacking(bundled.package.title, bundled.files)
        elif bundled.files:
            # Its title would name the place of the copy, and could be any path.
            raise AdminError(f"{bundled.package.title} has files, but is no file or folder.")
        first_user = next(each for each in self.bundle.entries if each.package == bundled.package)
        old = self._loaded.environment.find(first_user.name)
        replaced = self._package_with(first_user.class_name, old)
        if replaced not in self._loaded.packages:
            replaced = None
        if replaced and self._is_same_package(bundled, replaced):
            return PlannedPackage(bundled, replaced, None)
        for file in bundled.files:
            if file.is_masked:
                self.warnings.append(
                    f"The password in {file.name} stays behind. Enter it in the copy in "
                    f"{self._loaded.name} before you install the requirements there."
                )
        difference = self._difference_of_package(bundled, replaced, old)
        is_held = bool(bundled.files) and self.bundle.provenance == Provenance.SERVER
        if is_held:
            self.warnings.append(held_note([bundled.package.title]))
        return PlannedPackage(bundled, replaced, difference, is_held)

    def _package_with(self, class_name: str, old: Entry | None) -> Package | None:
        """Finds the destination's package for a class, by preference the one that `old` uses."""
        view = self._loaded.view
        old_type = view.type_of(old) if old else None
        for found in (old_type, *view.types):
            if found and found.class_name == class_name:
                return found.package
        if old and old_type is None:
            return view.package_of(old)
        return None

    def _is_same_package(self, bundled: BundledPackage, present: Package) -> bool:
        """Tells whether the destination has a bundled package already.

        One outside its folder never counts, since its author could change it.
        """
        if not bundled.files:
            return present == bundled.package
        if not Path(present.location).is_relative_to(self._loaded.folder):
            return False
        plan = copy_plans.for_package(self._loaded, present)
        contents = {file.name: file.content for file in package_copies.read(present, plan)}
        return all(contents.get(file.name) == file.content for file in bundled.files)

    def _difference_of_package(
        self, bundled: BundledPackage, replaced: Package | None, old: Entry | None
    ) -> Difference:
        old_version = None
        parts = []
        if replaced:
            old_version = self.destination.packages[self._loaded.stored_location(replaced)]
            users = registering.users_of(self._loaded, replaced)
            if any(user != old for user in users):
                names = ", ".join(user.name for user in users)
                parts.append(DifferencePart("Also used by", names, names))
        for file in bundled.files:
            fate = f"goes along, {MASKED_NOTE}" if file.is_masked else "goes along"
            parts.append(DifferencePart(file.name, "", fate))
        for name, reason in bundled.left_behind.items():
            parts.append(DifferencePart(name, "", f"stays behind ({reason})"))
        afterwards = comparison.package_text(bundled.version, old_version)
        if bundled.files:
            afterwards += f", in a copy of {counted(len(bundled.files), 'file')}"
        return Difference(
            kind=DifferenceKind.PACKAGE,
            name=bundled.package.title,
            key=bundled.package.location,
            label=bundled.package.title,
            left=comparison.package_text(old_version),
            right=afterwards,
            parts=tuple(parts),
            is_left_unset=old_version is None,
        )


def _only(keys: set[str], settings: dict[str, Stored]) -> dict[str, Stored]:
    return {key: stored for key, stored in settings.items() if key in keys}
