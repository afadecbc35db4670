"""An environment's entries together with the types that its packages hold."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Context, Entry, EntryLookup, Kind, folded
from admin_gui.model.hosts import HostPath
from admin_gui.model.packages import BUILTIN, Package, Scan, TypeDescription
from admin_gui.model.standard_settings import PROPERTIES, setting
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.metadata import applies, flatten
from admin_gui.sdk.parameters import Boolean, Group, Layout, Parameter, Stored, Table


class EnvironmentView(msgspec.Struct, EntryLookup, eq=False, dict=True):
    """Holds what can be told of an environment's settings at one moment, without the disk."""

    folder: HostPath
    context: Context
    #: The built-in package and each registered one. None stands for a scan that is still to come.
    scans: dict[Package, Scan | None]
    #: How context.xml names each registered package.
    stored_locations: dict[Package, str]
    #: The package behind each location that an entry names, registered or not.
    named_packages: dict[str, Package]
    #: Those of them that still exist, but are no longer registered.
    deregistered: set[Package]
    #: The Java library folder, if a source needs its jars and they wait to be accepted.
    withheld_library: list[Package] = []

    def with_standard_settings_only(self) -> EnvironmentView:
        """Returns the view for a front end. Any other setting may hold a plain secret."""
        context = self.context.with_standard_settings_only()
        return msgspec.structs.replace(self, context=context)

    @property
    def time_limit(self) -> float:
        """The seconds that a package may take to load, and a target to start in a Check."""
        return float(setting(self.context.own, standard.TIME_LIMIT))

    @property
    def colour(self) -> str:
        """The colour that marks the environment, such as `#7b8494`."""
        return standard.COLOURS[setting(self.context.own, standard.COLOUR)]

    @property
    def is_protected(self) -> bool:
        """Whether saving and stopping ask first."""
        return bool(setting(self.context.own, standard.PROTECTED))

    @cached_property
    def packages(self) -> list[Package]:
        """The registered packages."""
        return [package for package in self.scans if package != BUILTIN]

    @property
    def is_scanned(self) -> bool:
        """Whether every package has a scan."""
        return all(self.scans.values())

    @cached_property
    def withheld_packages(self) -> list[Package]:
        """The packages that may not run until someone accepts their code."""
        scanned = [package for package, scan in self.scans.items() if scan and scan.is_withheld]
        return scanned + self.withheld_library

    def stored_location(self, package: Package) -> str:
        """Returns how context.xml names a registered package."""
        return self.stored_locations.get(package, package.location)

    def package_of(self, entry: Entry) -> Package | None:
        """Returns the package that an entry names, registered or not."""
        return self.named_packages.get(entry.package)

    @cached_property
    def types(self) -> list[TypeDescription]:
        """The types of all packages that are scanned."""
        return [found for scan in self.scans.values() if scan for found in scan.types]

    def full_name(self, found: TypeDescription) -> str:
        """Returns the `PACKAGE:CLASS` by which a type can be told from any other."""
        return f"{self.stored_location(found.package) or found.package.title}:{found.class_name}"

    def type_of(self, entry: Entry) -> TypeDescription | None:
        """Returns an entry's type. If none fits, or several do, `why_missing` explains."""
        candidates = self._candidates(entry)
        if len(candidates) != 1:
            return None
        return candidates[0]

    def type_name(self, entry: Entry) -> str:
        """Returns the name that an entry's type has today, or the stored one if it is missing."""
        found = self.type_of(entry)
        return found.name if found else entry.type

    def package_in_use(self, entry: Entry) -> Package | None:
        """Returns the package of an entry's type, or the one that it names if that is missing."""
        found = self.type_of(entry)
        return found.package if found else self.package_of(entry)

    @cached_property
    def _known_candidates(self) -> dict[tuple[str, ...], list[TypeDescription]]:
        return {}

    def _candidates(self, entry: Entry) -> list[TypeDescription]:
        identity = (entry.kind, entry.type, entry.class_name, entry.package)
        if identity not in self._known_candidates:
            self._known_candidates[identity] = self._find_candidates(entry)
        return self._known_candidates[identity]

    def _find_candidates(self, entry: Entry) -> list[TypeDescription]:
        package = self.package_of(entry)
        if package in self.deregistered:
            return []  # it has not moved, so a namesake in another package is not its type
        among = [each for each in self.types if each.kind == entry.kind]
        if package in self.scans:
            among = [each for each in among if each.package == package]
        by_name = [each for each in among if folded(each.name) == folded(entry.type)]
        if not entry.class_name:
            return by_name
        by_class = [each for each in among if each.class_name == entry.class_name]
        if not by_class and package in self.scans:
            return by_name  # within its own package, a class may have been renamed
        return by_class

    def withheld_from(self, entry: Entry) -> Scan | None:
        """Returns what stands in for the entry's package, if that waits to be accepted."""
        if not self.withheld_packages or self.type_of(entry):
            return None
        named = self.package_of(entry)
        scanned = [package for package in self.withheld_packages if package in self.scans]
        candidates = [package for package in scanned if named in (None, package)]
        for package in candidates:
            if entry.class_name.startswith(Path(package.title).stem):
                return self.scans[package]
        if not candidates:
            return None
        return self.scans[candidates[0]]

    def why_missing(self, entry: Entry) -> str:
        """Explains why an entry has no type, and what to do."""
        candidates = self._candidates(entry)
        if candidates:
            places = [each.package.location or each.package.title for each in candidates]
            return (
                f'The type "{entry.type}" is in both {" and ".join(places)}. '
                "Say which in context.xml, with class or package."
            )
        withheld = self.withheld_from(entry)
        if withheld:
            return f"{withheld.package.title}: {withheld.error}"
        failure = self._failure_to_load(entry)
        if failure:
            return f'The type "{entry.type}" is missing. {failure}'
        if self.package_of(entry) in self.scans:
            return f'{entry.package} no longer has the type "{entry.type}" ({entry.class_name}).'
        return (
            f'The type "{entry.type}" is in no registered package. '
            f"Register {entry.package or 'its package'}."
        )

    def _failure_to_load(self, entry: Entry) -> str:
        """Returns what went wrong in the entry's package, or in any if it names none."""
        package = self.package_of(entry)
        scans = list(self.scans.values())
        if package:
            scans = [self.scans.get(package)]
        for scan in filter(None, scans):
            if scan.error:
                return f"{scan.package.title}: {scan.error}"
            faults = [each for each in scan.passed_over if each.is_fault]
            own_faults = [each for each in faults if entry.class_name.endswith(each.name)]
            if own_faults:
                return f"{scan.package.title}: {own_faults[0].reason}"
            if faults and package:
                return f"{scan.package.title}: {faults[0].reason}"
        return ""

    def is_enabled(self, entry: Entry) -> bool:
        """Tells whether the adapter starts an entry, which takes a clear yes."""
        try:
            return bool(standard.ENABLED.value(entry.settings.get(standard.ENABLED.key) or None))
        except InvalidValue:
            return False

    def is_switched_off(self, entry: Entry) -> bool:
        """Tells whether an entry is disabled on purpose, and not by a slip of the hand."""
        return not setting(entry, standard.ENABLED)

    def mirrors(self, entry: Entry, settings: Mapping[str, Stored]) -> bool:
        """Tells whether a target with these settings holds present states, and not a history."""
        found = self.type_of(entry)
        if found is None or found.mirrors_when is None:
            return bool(setting(entry, standard.MIRRORS))
        condition = Boolean("", visible_when=found.mirrors_when)
        return applies(condition, self.parameters(entry), settings.get)

    @cached_property
    def disabled_names(self) -> list[str]:
        """The names of the sources and targets that are not enabled."""
        return [entry.name for entry in self.entries() if not self.is_enabled(entry)]

    def layout(self, entry: Entry) -> Layout:
        """Returns all that the entry's editor shows of its type and of the standard settings."""
        if entry.kind == Kind.ENVIRONMENT:
            return standard.ENVIRONMENT
        layout: list[Parameter | Group] = [standard.DESCRIPTION]
        found = self.type_of(entry)
        if found:
            layout += found.parameters
        if found and found.columns:
            layout.append(Table(PROPERTIES, "Properties", found.columns))
        layout.append(self.running_groups[entry.kind])
        return layout

    @cached_property
    def running_groups(self) -> dict[Kind, Group]:
        """By kind, the settings that say how the adapter runs a source or a target."""
        kinds = (Kind.SOURCE, Kind.TARGET)
        return {kind: standard.running_group(kind, self.source_names) for kind in kinds}

    @cached_property
    def source_names(self) -> list[str]:
        """The names of the sources."""
        return [source.name for source in self.entries(Kind.SOURCE)]

    def parameters(self, entry: Entry) -> dict[str, Parameter]:
        """Returns the parameters of the entry's layout, by key."""
        return {parameter.key: parameter for parameter in flatten(self.layout(entry))}

    def spellings(self, entry: Entry) -> dict[str, str]:
        """Maps a parameter's key to its former key or other letter case in context.xml."""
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
