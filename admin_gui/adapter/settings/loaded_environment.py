"""An environment together with what its packages hold: which type each entry is, and what it is started with."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote

from admin_gui.adapter.settings import gone_settings, type_layouts
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import Environment
from admin_gui.environment.properties import properties_name
from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Entry, folded
from admin_gui.model.packages import BUILTIN, Package, Scan, TypeDescription
from admin_gui.model.references import REFERENCE, is_reference, map_texts
from admin_gui.model.standard_settings import PROPERTIES, setting
from admin_gui.model.startup import Startup
from admin_gui.packages import trust
from admin_gui.packages.java.settings import JavaSettings
from admin_gui.packages.launch import Launch
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.former_keys import every_key, under_current_keys
from admin_gui.sdk.metadata import applies, flatten
from admin_gui.sdk.parameters import Group, Layout, Parameter, Rows, Stored, Table
from admin_gui.sdk.properties import read_rows


class LoadedEnvironment:
    """`scans` has None for a package whose scan is still to come."""

    def __init__(self, environment: Environment, known: Callable[[Package], Scan | None] = catalog.remembered) -> None:
        self.environment = environment
        self.folder, self.name = environment.folder, environment.name
        self.packages = list(dict.fromkeys(self.package(*each) for each in environment.context.packages))
        held = trust.withheld(environment, self.packages)
        self.scans = {package: held.get(package) or known(package) for package in (BUILTIN, *self.packages)}

    @classmethod
    def load(cls, folder: Path, cancel: threading.Event | None = None) -> LoadedEnvironment:
        """With every package scanned, which takes a while only for those that are new or have changed."""
        return cls(Environment.load(folder)).scanned(cancel)

    def scanned(self, cancel: threading.Event | None = None) -> LoadedEnvironment:
        if waiting := [package for package, scan in self.scans.items() if scan is None]:
            found = dict(zip(waiting, catalog.scan(waiting, self.time_limit, cancel=cancel), strict=True))
            return LoadedEnvironment(self.environment, {**self.scans, **found}.get)
        return self

    def following(self, environment: Environment) -> LoadedEnvironment:
        """A later state of the same environment."""
        known = {package: scan for package, scan in self.scans.items() if scan and not scan.is_withheld}
        return LoadedEnvironment(environment, lambda package: known.get(package) or catalog.remembered(package))

    @property
    def time_limit(self) -> float:
        return float(setting(self.environment.context.own, standard.TIME_LIMIT))

    def package(self, form: str, location: str) -> Package:
        """The package that a <Package> element names."""
        if form == "distribution":
            return Package("distribution", location)
        package = Package("path", str(self.environment.absolute(location)))
        return package._replace(java=self._java.to_text()) if package.is_jar else package

    def own(self, package: Package) -> Package:
        """A package from elsewhere as this environment has it, or would: by its own path, and with its Java."""
        return package if package == BUILTIN else self.package(package.form, self.stored_location(package))

    @cached_property
    def _java(self) -> JavaSettings:
        return JavaSettings.of(self.environment)

    def stored_location(self, package: Package) -> str:
        return self.environment.stored_path(Path(package.location)) if package.form == "path" else package.location

    def package_of(self, entry: Entry) -> Package | None:
        """The package that the entry names, registered or not."""
        if not entry.package:
            return None
        installed = Package("distribution", entry.package)
        return installed if installed in self.packages else self.package("path", entry.package)

    @cached_property
    def types(self) -> list[TypeDescription]:
        return [found for scan in self.scans.values() if scan for found in scan.types]

    def type_of(self, entry: Entry) -> TypeDescription | None:
        candidates = self._candidates(entry.kind, entry.type, entry.class_name, entry.package)
        return candidates[0] if len(candidates) == 1 else None

    @cached_property
    def _candidates(self) -> Callable[[str, str, str, str], list[TypeDescription]]:
        types, scans = self.types, self.scans

        @cache
        def candidates(kind: str, name: str, class_name: str, location: str) -> list[TypeDescription]:
            package = self.package_of(Entry(kind, "", package=location))
            if package and package not in scans and os.path.exists(package.location):
                return []  # deregistered, not moved: a namesake in another package is not its type
            among = [each for each in types if each.kind == kind and (package not in scans or each.package == package)]
            by_name = [each for each in among if folded(each.name) == folded(name)]
            if not class_name:
                return by_name
            # Within its own package, a class may have been renamed while its type's name stayed.
            return [each for each in among if each.class_name == class_name] or (by_name if package in scans else [])

        return candidates

    def withheld_from(self, entry: Entry) -> Scan | None:
        """What stands in for the entry's package, if that waits to be accepted."""
        held = [scan for scan in self.scans.values() if scan and scan.is_withheld]
        own = (
            [scan for scan in held if self.package_of(entry) in (None, scan.package)]
            if held and not self.type_of(entry)
            else []
        )
        return min(own, key=lambda scan: not entry.class_name.startswith(Path(scan.package.title).stem), default=None)

    def why_missing(self, entry: Entry) -> str:
        """For an entry whose `type_of` is None."""
        candidates = self._candidates(entry.kind, entry.type, entry.class_name, entry.package)
        if candidates:
            where = " and ".join(each.package.location or each.package.title for each in candidates)
            return f'The type "{entry.type}" is in both {where}. Say which in context.xml, with class or package.'
        if held := self.withheld_from(entry):
            return f"{held.package.title}: {held.error}"
        package = self.package_of(entry)
        for scan in filter(None, [self.scans.get(package)] if package else self.scans.values()):
            faults = [each for each in scan.passed_over if each.is_fault]
            own = [each for each in faults if entry.class_name.endswith(each.name)]
            if reason := scan.error or next((each.reason for each in own or (faults if package else [])), ""):
                return f'The type "{entry.type}" is missing. {scan.package.title}: {reason}'
        if package in self.scans:
            return f'{entry.package} no longer has the type "{entry.type}" ({entry.class_name}).'
        return f'The type "{entry.type}" is in no registered package. Register {entry.package or "its package"}.'

    def is_enabled(self, entry: Entry) -> bool:
        """What is neither true nor false starts nothing."""
        try:
            return bool(standard.ENABLED.value(entry.settings.get(standard.ENABLED.key) or None))
        except InvalidValue:
            return False

    def is_switched_off(self, entry: Entry) -> bool:
        """Disabled on purpose, and not by a slip of the hand."""
        return not setting(entry, standard.ENABLED)

    def layout(self, entry: Entry) -> Layout:
        """All that the entry's editor shows of its type and of the standard settings."""
        if entry.kind == "environment":
            return standard.ENVIRONMENT
        found = self.type_of(entry)
        table = [Table(PROPERTIES, "Properties", found.columns)] if found and found.columns else []
        return [standard.DESCRIPTION, *(found.parameters if found else []), *table, self._running[entry.kind]]

    @cached_property
    def _running(self) -> dict[str, Group]:
        sources = [source.name for source in self.environment.entries("source")]
        return {kind: standard.running_group(kind, sources) for kind in ("source", "target")}

    def parameters(self, entry: Entry) -> dict[str, Parameter]:
        return {parameter.key: parameter for parameter in flatten(self.layout(entry))}

    def spellings(self, entry: Entry) -> dict[str, str]:
        """From a parameter's key to the one in context.xml, where that is a former key or differs in letter case."""
        parameters = self.parameters(entry)
        strays = {folded(key): key for key in entry.settings if key not in parameters}
        spellings: dict[str, str] = {}
        for key, parameter in parameters.items():
            if not strays or key in entry.settings:
                continue
            for spelling in map(folded, (key, *parameter.formerly)):
                if spelling in strays:
                    spellings[key] = strays.pop(spelling)
                    break
        return spellings

    def settings(self, entry: Entry, *, with_properties: bool = True) -> dict[str, Stored]:
        declared = {typed: key for key, typed in self.spellings(entry).items()}
        settings = {declared.get(key, key): stored for key, stored in entry.settings.items()}
        found = self.type_of(entry)
        for table in flatten(found.parameters if found else []):
            stored = settings.get(table.key)
            if isinstance(table, Table) and isinstance(stored, list):
                settings[table.key] = under_current_keys(stored, table.columns)
        if with_properties and (rows := self.property_rows(entry)):
            settings[PROPERTIES] = rows
        return settings

    def properties_path(self, entry: Entry) -> Path:
        return (self.table_folder(entry) or self.folder) / properties_name(entry.name, self.name)

    def table_folder(self, entry: Entry) -> Path | None:
        """Where the property table belongs. None if the type is missing and nothing tells whose it was."""
        found = self.type_of(entry)
        if package := (found.package if found else self.package_of(entry)):
            return self._beside(package)
        name = properties_name(entry.name, self.name)
        return next((folder for folder in map(self._beside, self.scans) if os.path.exists(folder / name)), None)

    def _beside(self, package: Package) -> Path:
        return Path(package.location).parent if package.form == "path" else self.folder

    def property_rows(self, entry: Entry) -> Rows:
        found = self.type_of(entry)
        if entry.kind == "environment" or (found and not found.columns):
            return []
        path = self.properties_path(entry)
        rows = _rows(path, tuple(stamp(path) or ()), self.property_keys(entry))
        return under_current_keys(rows, found.columns if found else [])

    def property_keys(self, entry: Entry) -> frozenset[str] | None:
        """The columns whose lines in the properties file are cells: those that the type has or had. None is any."""
        found = self.type_of(entry)
        if found is None:
            return None
        return frozenset([*every_key(found.columns), *gone_settings.earlier_columns(self, found)])

    def labelled(self, entry: Entry, startup: Startup) -> Startup:
        """With what is known of the entry even if it never got as far as running."""
        startup.description = entry.attribute("description")
        if found := self.type_of(entry):
            startup.type = found.name
            startup.version, startup.build_date = found.version, found.build_date
        return startup

    def launch(self, entry: Entry, settings: Mapping[str, Stored] | None = None) -> Launch:
        """What a child process needs, from the saved settings or from an editor's. Raises `AdminError`."""
        found = self.type_of(entry)
        if found is None:
            raise AdminError(self.why_missing(entry))
        type_layouts.remember(self, found)
        settings = self.settings(entry) if settings is None else settings
        if gone := gone_settings.find(self, entry, settings):
            raise AdminError(" ".join(each.explanation for each in gone))
        parameters = self.parameters(entry)
        for running in flatten([self._running[entry.kind]]):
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
                    expanded[key] = self._expand(stored, parameter, secrets, in_xml=key != PROPERTIES)
            except AdminError as error:
                if parameter and applies(parameter, parameters, settings.get):
                    raise _at_fault(parameter, error) from None
        rows = expanded.pop(PROPERTIES, [])
        own, java_options = self.environment.context.own, None
        if found.package.is_jar:
            java_options = self._java.arguments(lambda text: str(self._expand(text, None, secrets, in_xml=True)))
        return Launch(
            package=found.package,
            kind=entry.kind,
            class_name=found.class_name,
            name=entry.name,
            folder=self.folder,
            parameters=expanded,
            properties_path=self.properties_path(entry),
            property_rows=rows if isinstance(rows, list) else [],
            time_limit=self.time_limit,
            type_name=found.name,
            java_options=java_options,
            environment={key: stored for key, stored in own.settings.items() if not key.startswith("@")},
            secrets=[*dict.fromkeys(filter(None, [*secrets, *map(unquote, secrets)]))],
        )

    def _expand(self, stored: Stored, parameter: Parameter | None, secrets: list[str], *, in_xml: bool) -> Stored:
        """Fill in references, once, and gather in `secrets` what must be masked."""
        if isinstance(stored, list) and isinstance(parameter, Table):
            columns = {column.key: column for column in parameter.columns}
            return [
                {key: str(self._expand(text, columns.get(key), secrets, in_xml=in_xml)) for key, text in row.items()}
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
            elif "${secret:" in text and not is_secret:  # in a property table, ${env:…} is plain text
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
