"""An environment with its packages' scans: the half of it that reads the disk."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from admin_gui.adapter.settings import type_layouts
from admin_gui.adapter.settings.expansion import Expansion
from admin_gui.adapter.settings.mask_key import read_mask_key
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import Environment
from admin_gui.environment.properties import properties_name
from admin_gui.model import gone_settings, hidden_secrets
from admin_gui.model.alert_settings import shared_with_packages
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.gone_settings import GoneSetting, LayoutKeys
from admin_gui.model.naming import about_setting
from admin_gui.model.packages import (
    BUILTIN,
    JavaSettings,
    Package,
    PackageForm,
    Scan,
    TypeDescription,
)
from admin_gui.model.references import secret_names
from admin_gui.model.shaping.rules import masks_fields
from admin_gui.model.standard_settings import FILTER, MAPPING, PROPERTIES
from admin_gui.model.startup import Startup
from admin_gui.packages import trust
from admin_gui.packages.java.settings import expanded_jvm_options, java_settings
from admin_gui.packages.launch import Launch
from admin_gui.packages.locations import jars_in
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.former_keys import every_key, under_current_keys
from admin_gui.sdk.metadata import applies, flatten
from admin_gui.sdk.parameters import Parameter, Rows, Stored
from admin_gui.sdk.properties import read_rows


class LoadedEnvironment:
    """Reads each entry's settings and property table, and tells what it is started with."""

    def __init__(
        self,
        environment: Environment,
        known: Callable[[Package], Scan | None] = catalog.remembered,
        described: Mapping[Package, Scan] | None = None,
    ) -> None:
        """Runs no package: `known` gives each one's scan, or None if that is still to come.

        A package that is `described` has these types though it is withheld, so that a promotion can
        store their settings. Nothing may be started from such an environment.
        """
        self._described = dict(described or {})
        self.environment = environment
        self.folder = environment.folder
        self.name = environment.name
        self._inferred_versions: dict[TypeDescription, list[LayoutKeys]] = {}
        registered = [self.package(*each) for each in environment.context.packages]
        self.packages = list(dict.fromkeys(registered))
        withheld = trust.withheld(environment, self.packages)
        self.scans = {
            package: self._described.get(package) or withheld.get(package) or known(package)
            for package in (BUILTIN, *self.packages)
        }

    @classmethod
    def load(cls, folder: Path, cancel: threading.Event | None = None) -> LoadedEnvironment:
        """Reads an environment, and scans those of its packages that are new or have changed."""
        return cls(Environment.load(folder)).scanned(cancel)

    def scanned(self, cancel: threading.Event | None = None) -> LoadedEnvironment:
        """Returns the environment with every package scanned."""
        waiting = [package for package, scan in self.scans.items() if scan is None]
        if not waiting:
            return self
        results = catalog.scan(waiting, self.view.time_limit, cancel=cancel)
        scans = self.scans | dict(zip(waiting, results, strict=True))
        return LoadedEnvironment(self.environment, scans.get, self._described)

    def following(self, environment: Environment) -> LoadedEnvironment:
        """Returns a later state of the same environment, with the scans that this one has."""

        def known(package: Package) -> Scan | None:
            scan = self.scans.get(package)
            if scan and not scan.is_withheld:
                return scan
            return catalog.remembered(package)

        return LoadedEnvironment(environment, known, self._described)

    def describing(self, scan: Scan) -> LoadedEnvironment:
        """Returns the environment with what another host has found in a package."""
        described = self._described | {scan.package: scan}
        return LoadedEnvironment(self.environment, self.scans.get, described)

    @cached_property
    def view(self) -> EnvironmentView:
        """What can be told of it without the disk."""
        stored_locations = {package: self.stored_location(package) for package in self.packages}
        locations = {entry.package for entry in self.environment.entries() if entry.package}
        named = {location: self.package_at(location) for location in locations}
        named |= {location: package for package, location in stored_locations.items()}
        unregistered = (package for package in named.values() if package not in self.scans)
        deregistered = {package for package in unregistered if os.path.exists(package.location)}
        context = self.environment.context
        view = EnvironmentView(
            self.folder, context, self.scans, stored_locations, named, deregistered
        )
        types = filter(None, map(view.type_of, view.entries(Kind.SOURCE)))
        if any(found.uses_java for found in types):
            view.withheld_library = self.withheld_library()
        return view

    @cached_property
    def front_end_view(self) -> EnvironmentView:
        """The view that a call may return, since no secret is in it."""
        return self.view.with_standard_settings_only()

    @cached_property
    def secret_users(self) -> dict[str, list[str]]:
        """By a secret's name, the sources and targets that refer to it in context.xml."""
        users: dict[str, list[str]] = {}
        for entry in self.environment.entries():
            for name in secret_names(entry.settings.values()):
                users.setdefault(name, []).append(entry.name)
        return users

    def package_at(self, location: str) -> Package:
        """Returns the package that an entry's attribute names, registered or not."""
        installed = Package(PackageForm.DISTRIBUTION, location)
        if installed in self.packages:
            return installed
        return self.package(PackageForm.PATH, location)

    def package(self, form: str, location: str) -> Package:
        """Returns the package that a <Package> element names."""
        if form == PackageForm.DISTRIBUTION:
            return Package(PackageForm.DISTRIBUTION, location)
        package = Package(PackageForm.PATH, str(self.environment.absolute(location)))
        if package.is_jar:
            return Package(package.form, package.location, self._java)
        return package

    def own(self, package: Package) -> Package:
        """Returns a package from elsewhere as it would be here: by this path, with this Java."""
        if package == BUILTIN:
            return package
        return self.package(package.form, self.stored_location(package))

    @cached_property
    def _java(self) -> JavaSettings:
        return java_settings(self.environment)

    @cached_property
    def java_library(self) -> list[Package]:
        """The Java library folder, if it has jars. It is accepted as a package is."""
        if not jars_in(self._java.libraries):
            return []
        return [Package(PackageForm.PATH, self._java.libraries)]

    def withheld_library(self) -> list[Package]:
        """Returns the Java library folder, if its jars may not run until they are accepted."""
        return list(trust.withheld(self.environment, self.java_library))

    def _refuse_withheld_library(self) -> None:
        for library in self.withheld_library():
            cause = trust.why_withheld(self.environment, library)
            raise AdminError(f"The Java library folder waits to be accepted. {cause}.")

    def stored_location(self, package: Package) -> str:
        """Returns how context.xml names a package, or would."""
        if package.form == PackageForm.PATH:
            return self.environment.stored_path(Path(package.location))
        return package.location

    def settings(self, entry: Entry, *, with_properties: bool = True) -> dict[str, Stored]:
        """Returns an entry's saved values, under the keys that its type has now."""
        declared = {written: key for key, written in self.view.spellings(entry).items()}
        settings = {declared.get(key, key): stored for key, stored in entry.settings.items()}
        found = self.view.type_of(entry)
        for table in flatten(found.parameters if found else []):
            stored = settings.get(table.key)
            if table.is_table and isinstance(stored, list):
                settings[table.key] = under_current_keys(stored, table.columns)
        if not with_properties:
            return settings
        rows = self.property_rows(entry)
        if rows:
            settings[PROPERTIES] = rows
        return settings

    def hidden_secrets(self, entry: Entry) -> dict[str, str]:
        """Returns the secret behind each placeholder that the entry's editor gets."""
        saved = self.environment.find(entry.name) or entry
        parameters = self.view.parameters(saved)
        _, secrets = hidden_secrets.with_placeholders(parameters, self.settings(saved))
        return secrets

    def properties_path(self, entry: Entry) -> Path:
        """Returns the file of an entry's property table, which need not exist."""
        folder = self.table_folder(entry) or self.folder
        return folder / properties_name(entry.name, self.name)

    def table_folder(self, entry: Entry) -> Path | None:
        """Returns where the property table belongs. None if nothing tells its package."""
        package = self.view.package_in_use(entry)
        if package:
            return self._beside(package)
        name = properties_name(entry.name, self.name)
        for folder in map(self._beside, self.scans):
            if os.path.exists(folder / name):
                return folder
        return None

    def _beside(self, package: Package) -> Path:
        if package.form == PackageForm.PATH:
            return Path(package.location).parent
        return self.folder

    def property_rows(self, entry: Entry) -> Rows:
        """Returns an entry's property table. The rows are shared, and must not be changed."""
        found = self.view.type_of(entry)
        if entry.kind == Kind.ENVIRONMENT or (found and not found.columns):
            return []
        path = self.properties_path(entry)
        rows = _read_rows(path, tuple(stamp(path) or ()), self.property_keys(entry))
        return under_current_keys(rows, found.columns if found else [])

    def property_keys(self, entry: Entry) -> frozenset[str] | None:
        """Returns the columns that the type has or had, whose lines are cells. None means any."""
        found = self.view.type_of(entry)
        if found is None:
            return None
        keys = set(every_key(found.columns))
        for version in self.type_versions(entry):
            keys.update(version.get(PROPERTIES, ()))
        return frozenset(keys)

    def type_versions(self, entry: Entry) -> list[LayoutKeys]:
        """Returns the keys of each version of the entry's type that was saved or started here."""
        found = self.view.type_of(entry)
        if found is None or found.package == BUILTIN:
            return []
        versions = type_layouts.remembered(self.folder, found)
        if versions or not self._has_undeclared_parameter(entry):
            return versions
        # Nothing is noted until a save or a start, and Problems is to tell before that.
        with contextlib.suppress(OSError, AdminError):
            return self._versions_before_memory(found)
        return []

    def _has_undeclared_parameter(self, entry: Entry) -> bool:
        undeclared = entry.settings.keys() - self.view.parameters(entry).keys()
        return any(not key.startswith("@") for key in undeclared)

    def remember_version(self, found: TypeDescription) -> None:
        """Notes the keys that a type has now, so that a later version can be told from it."""
        if found.package == BUILTIN:
            return
        keys = type_layouts.declared_keys(found)
        earlier = type_layouts.remembered(self.folder, found)
        if keys in earlier:
            return
        # Check also works in a folder that cannot be written, where nothing is saved or started.
        with contextlib.suppress(OSError, AdminError):
            earlier = earlier or self._versions_before_memory(found)
            # Values may still be stored under former keys when a later version forgets those.
            former = type_layouts.former_keys(found)
            if former != keys and former not in earlier:
                earlier = [former, *earlier]
            type_layouts.write(self.folder, found, [*earlier, keys])

    def _versions_before_memory(self, found: TypeDescription) -> list[LayoutKeys]:
        """Returns what the saved settings show of a version that nobody has noted."""
        if found in self._inferred_versions:
            return self._inferred_versions[found]
        versions = []
        location = self.stored_location(found.package)
        if type_layouts.has_changed_since_last_save(self.folder, found, location):
            for entry in self.environment.entries():
                if self.view.type_of(entry) is found:
                    versions.append(type_layouts.stored_keys(entry, self.properties_path(entry)))
        self._inferred_versions[found] = versions
        return versions

    def gone_settings(self, entry: Entry, settings: Mapping[str, Stored]) -> list[GoneSetting]:
        """Returns those of an entry's settings that must be moved or dropped before it starts."""
        return gone_settings.find(self.view.type_of(entry), self.type_versions(entry), settings)

    def labelled(self, entry: Entry, startup: Startup) -> Startup:
        """Adds to a startup what is known of the entry even if it never got as far as running."""
        startup.description = entry.attribute("description")
        found = self.view.type_of(entry)
        if found:
            startup.type = found.name
            startup.version = found.version
            startup.build_date = found.build_date
        return startup

    def launch(self, entry: Entry, settings: Mapping[str, Stored] | None = None) -> Launch:
        """Returns what a child process needs, from the saved settings or from an editor's.

        Raises `AdminError` if the entry cannot start with them.
        """
        found = self.view.type_of(entry)
        if found is None:
            raise AdminError(self.view.why_missing(entry))
        self.remember_version(found)
        if settings is None:
            settings = self.settings(entry)
        else:
            settings = self._without_placeholders(entry, settings)
        self._refuse_unfit(entry, settings)

        expansion = Expansion(self.environment.secrets)
        expanded = self._expanded(entry, settings, expansion)
        rows = expanded.pop(PROPERTIES, [])
        java_options = None
        if found.uses_java:
            self._refuse_withheld_library()
        if found.package.is_jar or found.uses_java:
            java_options = expanded_jvm_options(self.environment, expansion.text)
        mask_key = read_mask_key(self.environment, expansion) if masks_fields(settings) else ""
        return Launch(
            package=found.package,
            kind=entry.kind,
            class_name=found.class_name,
            name=entry.name,
            folder=self.folder,
            parameters=expanded,
            properties_path=self.properties_path(entry),
            property_rows=rows if isinstance(rows, list) else [],
            time_limit=self.view.time_limit,
            type_name=found.name,
            declared_keys=type_layouts.declared_keys(found),
            java=self._java,
            java_options=java_options,
            environment=shared_with_packages(self.environment.context.own),
            mask_key=mask_key,
            mirrors=self.view.mirrors(entry.with_settings(dict(settings)), settings),
            secrets=expansion.texts_to_mask(),
        )

    def _without_placeholders(
        self, entry: Entry, settings: Mapping[str, Stored]
    ) -> Mapping[str, Stored]:
        if not any(map(hidden_secrets.has_placeholder, settings.values())):
            return settings
        secrets = self.hidden_secrets(entry)
        return {
            key: hidden_secrets.without_placeholders(stored, secrets)
            for key, stored in settings.items()
        }

    def _refuse_unfit(self, entry: Entry, settings: Mapping[str, Stored]) -> None:
        """Raises for a gone setting, or for a fault in those that say how the entry is run."""
        gone = self.gone_settings(entry, settings)
        if gone:
            error = AdminError(" ".join(each.explanation for each in gone))
            raise error.with_command("; ".join(each.command for each in gone))
        for parameter in flatten([self.view.running_groups[entry.kind]]):
            try:
                parameter.value(settings.get(parameter.key) or None)
            except InvalidValue as error:
                raise _at_fault(parameter, error) from None
        if settings.get(FILTER.key) or settings.get(MAPPING.key):
            from admin_gui.model.shaping.checks import shaping_faults  # few targets need it

            for fault in shaping_faults(settings):
                table = FILTER if fault.key == FILTER.key else MAPPING
                raise _at_fault(table, InvalidValue(fault.message))

    def _expanded(
        self, entry: Entry, settings: Mapping[str, Stored], expansion: Expansion
    ) -> dict[str, Stored]:
        """Returns the type's own settings and its table, with their references filled in."""
        parameters = self.view.parameters(entry)
        expanded = {}
        for key, stored in settings.items():
            if key.startswith("@") and key != PROPERTIES:
                continue
            parameter = parameters.get(key)
            try:
                expanded[key] = expansion.value(stored, parameter, in_xml=key != PROPERTIES)
            except AdminError as error:
                if parameter and applies(parameter, parameters, settings.get):
                    raise _at_fault(parameter, error) from None
        return expanded


def _at_fault(parameter: Parameter, error: AdminError) -> AdminError:
    return AdminError(about_setting(parameter.label, parameter.key, str(error)))


@lru_cache(maxsize=8192)
def _read_rows(path: Path, file_stamp: tuple[int, ...], columns: frozenset[str] | None) -> Rows:
    return read_rows(path, columns) if file_stamp else []
