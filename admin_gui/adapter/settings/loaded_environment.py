"""An environment together with what its packages hold: which type each entry is, and what it is started with."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote

from admin_gui.adapter.settings import gone_settings, type_layouts
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import Environment
from admin_gui.environment.properties import properties_name
from admin_gui.model.entries import Entry
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.packages import BUILTIN, Package, Scan
from admin_gui.model.references import REFERENCE, is_reference, map_texts
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.model.startup import Startup
from admin_gui.packages import trust
from admin_gui.packages.java.settings import JavaSettings
from admin_gui.packages.launch import Launch
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.former_keys import every_key, under_current_keys
from admin_gui.sdk.metadata import applies, flatten
from admin_gui.sdk.parameters import Parameter, Rows, Stored
from admin_gui.sdk.properties import read_rows


class LoadedEnvironment:
    """`scans` has None for a package whose scan is still to come."""

    def __init__(
        self, environment: Environment, known: Callable[[Package], Scan | None] = catalog.remembered
    ) -> None:
        self.environment = environment
        self.folder, self.name = environment.folder, environment.name
        self.packages = list(
            dict.fromkeys(self.package(*each) for each in environment.context.packages)
        )
        held = trust.withheld(environment, self.packages)
        self.scans = {
            package: held.get(package) or known(package) for package in (BUILTIN, *self.packages)
        }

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
        return EnvironmentView(
            self.folder, context, self.scans, stored_locations, named, deregistered
        )

    def package_at(self, location: str) -> Package:
        """Returns the package that an entry's attribute names, registered or not."""
        installed = Package("distribution", location)
        return installed if installed in self.packages else self.package("path", location)

    @classmethod
    def load(cls, folder: Path, cancel: threading.Event | None = None) -> LoadedEnvironment:
        """With every package scanned, which takes a while only for those that are new or have changed."""
        return cls(Environment.load(folder)).scanned(cancel)

    def scanned(self, cancel: threading.Event | None = None) -> LoadedEnvironment:
        if waiting := [package for package, scan in self.scans.items() if scan is None]:
            found = dict(
                zip(
                    waiting, catalog.scan(waiting, self.view.time_limit, cancel=cancel), strict=True
                )
            )
            return LoadedEnvironment(self.environment, {**self.scans, **found}.get)
        return self

    def following(self, environment: Environment) -> LoadedEnvironment:
        """A later state of the same environment."""
        known = {
            package: scan for package, scan in self.scans.items() if scan and not scan.is_withheld
        }
        return LoadedEnvironment(
            environment, lambda package: known.get(package) or catalog.remembered(package)
        )

    def package(self, form: str, location: str) -> Package:
        """The package that a <Package> element names."""
        if form == "distribution":
            return Package("distribution", location)
        package = Package("path", str(self.environment.absolute(location)))
        return package._replace(java=self._java.to_text()) if package.is_jar else package

    def own(self, package: Package) -> Package:
        """A package from elsewhere as this environment has it, or would: by its own path, and with its Java."""
        return (
            package
            if package == BUILTIN
            else self.package(package.form, self.stored_location(package))
        )

    @cached_property
    def _java(self) -> JavaSettings:
        return JavaSettings.of(self.environment)

    def stored_location(self, package: Package) -> str:
        return (
            self.environment.stored_path(Path(package.location))
            if package.form == "path"
            else package.location
        )

    def settings(self, entry: Entry, *, with_properties: bool = True) -> dict[str, Stored]:
        declared = {typed: key for key, typed in self.view.spellings(entry).items()}
        settings = {declared.get(key, key): stored for key, stored in entry.settings.items()}
        found = self.view.type_of(entry)
        for table in flatten(found.parameters if found else []):
            stored = settings.get(table.key)
            if table.is_table and isinstance(stored, list):
                settings[table.key] = under_current_keys(stored, table.columns)
        if with_properties and (rows := self.property_rows(entry)):
            settings[PROPERTIES] = rows
        return settings

    def properties_path(self, entry: Entry) -> Path:
        return (self.table_folder(entry) or self.folder) / properties_name(entry.name, self.name)

    def table_folder(self, entry: Entry) -> Path | None:
        """Where the property table belongs. None if the type is missing and nothing tells whose it was."""
        found = self.view.type_of(entry)
        if package := (found.package if found else self.view.package_of(entry)):
            return self._beside(package)
        name = properties_name(entry.name, self.name)
        return next(
            (folder for folder in map(self._beside, self.scans) if os.path.exists(folder / name)),
            None,
        )

    def _beside(self, package: Package) -> Path:
        return Path(package.location).parent if package.form == "path" else self.folder

    def property_rows(self, entry: Entry) -> Rows:
        found = self.view.type_of(entry)
        if entry.kind == "environment" or (found and not found.columns):
            return []
        path = self.properties_path(entry)
        rows = _rows(path, tuple(stamp(path) or ()), self.property_keys(entry))
        return under_current_keys(rows, found.columns if found else [])

    def property_keys(self, entry: Entry) -> frozenset[str] | None:
        """The columns whose lines in the properties file are cells: those that the type has or had. None is any."""
        found = self.view.type_of(entry)
        if found is None:
            return None
        return frozenset([*every_key(found.columns), *gone_settings.earlier_columns(self, found)])

    def labelled(self, entry: Entry, startup: Startup) -> Startup:
        """With what is known of the entry even if it never got as far as running."""
        startup.description = entry.attribute("description")
        if found := self.view.type_of(entry):
            startup.type = found.name
            startup.version, startup.build_date = found.version, found.build_date
        return startup

    def launch(self, entry: Entry, settings: Mapping[str, Stored] | None = None) -> Launch:
        """What a child process needs, from the saved settings or from an editor's. Raises `AdminError`."""
        found = self.view.type_of(entry)
        if found is None:
            raise AdminError(self.view.why_missing(entry))
        type_layouts.remember(self, found)
        settings = self.settings(entry) if settings is None else settings
        if gone := gone_settings.find(self, entry, settings):
            raise AdminError(" ".join(each.explanation for each in gone))
        parameters = self.view.parameters(entry)
        for running in flatten([self.view.running_groups[entry.kind]]):
            try:
                running.value(settings.get(running.key) or None)
            except InvalidValue as error:
                raise _at_fault(running, error) from None
        secrets: list[str] = []
        expanded = {}
        for key, stored in settings.items():
            parameter = parameters.get(key)
            try:
                if key == PROPERTIES or not key.startswith("@"):
                    expanded[key] = self._expand(
                        stored, parameter, secrets, in_xml=key != PROPERTIES
                    )
            except AdminError as error:
                if parameter and applies(parameter, parameters, settings.get):
                    raise _at_fault(parameter, error) from None
        rows = expanded.pop(PROPERTIES, [])
        own, java_options = self.environment.context.own, None
        if found.package.is_jar:
            java_options = self._java.arguments(
                lambda text: str(self._expand(text, None, secrets, in_xml=True))
            )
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
            java_options=java_options,
            environment={
                key: stored for key, stored in own.settings.items() if not key.startswith("@")
            },
            secrets=[*dict.fromkeys(filter(None, [*secrets, *map(unquote, secrets)]))],
        )

    def _expand(
        self, stored: Stored, parameter: Parameter | None, secrets: list[str], *, in_xml: bool
    ) -> Stored:
        """Fill in references, once, and gather in `secrets` what must be masked."""
        if isinstance(stored, list) and parameter.is_table:
            columns = {column.key: column for column in parameter.columns}
            return [
                {
                    key: str(self._expand(text, columns.get(key), secrets, in_xml=in_xml))
                    for key, text in row.items()
                }
                for row in stored
            ]

        def lookup(kind: str, name: str) -> str:
            if kind == "secret":
                secrets.append(self.environment.secrets.reveal(name))
                return secrets[-1]
            if name not in os.environ:
                raise AdminError(f'The environment variable "{name}" is not set.')
            return os.environ[name]

        def secret_only(reference: re.Match[str]) -> str:
            if reference[1] == "secret":
                return lookup("secret", reference[2])
            return reference[0]

        def expand(text: str) -> str:
            is_secret = parameter is not None and parameter.secret
            if "${" in text and (is_reference(text) if is_secret else in_xml):
                text = REFERENCE.sub(lambda found: lookup(found[1], found[2]), text)
            elif (
                "${secret:" in text and not is_secret
            ):  # in a property table, ${env:…} is plain text
                text = REFERENCE.sub(secret_only, text)
            if is_secret:
                secrets.append(text)
            return text

        return map_texts(stored, expand)


def _at_fault(parameter: Parameter, error: AdminError) -> AdminError:
    return AdminError(f"{parameter.label} ({parameter.key.lstrip('@')}): {error}")


@lru_cache(maxsize=8192)
def _rows(path: Path, version: tuple[int, ...], columns: frozenset[str] | None) -> Rows:
    return read_rows(path, columns) if version else []
