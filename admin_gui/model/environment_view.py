"""An environment's entries together with the types that its packages hold."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

import msgspec

from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Context, Entry, EntryLookup, folded
from admin_gui.model.packages import BUILTIN, Package, Scan, TypeDescription
from admin_gui.model.standard_settings import PROPERTIES, setting
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Group, Layout, Parameter, Table


class EnvironmentView(msgspec.Struct, EntryLookup, eq=False, dict=True):
    """All that a front end knows of an environment's settings at one moment."""

    folder: Path
    context: Context
    #: The built-in package and each registered one. None stands for a scan that is still to come.
    scans: dict[Package, Scan | None]
    #: How context.xml names each registered package.
    stored_locations: dict[Package, str]
    #: The package behind each location that an entry names, registered or not.
    named_packages: dict[str, Package]
    #: Those of them that still exist, but are no longer registered.
    deregistered: set[Package]

    @cached_property
    def packages(self) -> list[Package]:
        """The registered packages."""
        return [package for package in self.scans if package != BUILTIN]

    def stored_location(self, package: Package) -> str:
        """Returns how context.xml names a registered package."""
        return self.stored_locations.get(package, package.location)

    def package_of(self, entry: Entry) -> Package | None:
        """Returns the package that an entry names, registered or not."""
        return self.named_packages.get(entry.package)

    @cached_property
    def _known_candidates(self) -> dict[tuple[str, ...], list[TypeDescription]]:
        return {}

    def _candidates(self, entry: Entry) -> list[TypeDescription]:
        identity = entry.kind, entry.type, entry.class_name, entry.package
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

    @property
    def time_limit(self) -> float:
        return float(setting(self.context.own, standard.TIME_LIMIT))

    @cached_property
    def types(self) -> list[TypeDescription]:
        return [found for scan in self.scans.values() if scan for found in scan.types]

    def type_of(self, entry: Entry) -> TypeDescription | None:
        candidates = self._candidates(entry)
        return candidates[0] if len(candidates) == 1 else None

    def withheld_from(self, entry: Entry) -> Scan | None:
        """What stands in for the entry's package, if that waits to be accepted."""
        held = [scan for scan in self.scans.values() if scan and scan.is_withheld]
        own = (
            [scan for scan in held if self.package_of(entry) in (None, scan.package)]
            if held and not self.type_of(entry)
            else []
        )
        return min(
            own,
            key=lambda scan: not entry.class_name.startswith(Path(scan.package.title).stem),
            default=None,
        )

    def why_missing(self, entry: Entry) -> str:
        """For an entry whose `type_of` is None."""
        candidates = self._candidates(entry)
        if candidates:
            where = " and ".join(each.package.location or each.package.title for each in candidates)
            return f'The type "{entry.type}" is in both {where}. Say which in context.xml, with class or package.'
        if held := self.withheld_from(entry):
            return f"{held.package.title}: {held.error}"
        package = self.package_of(entry)
        for scan in filter(None, [self.scans.get(package)] if package else self.scans.values()):
            faults = [each for each in scan.passed_over if each.is_fault]
            own = [each for each in faults if entry.class_name.endswith(each.name)]
            if reason := scan.error or next(
                (each.reason for each in own or (faults if package else [])), ""
            ):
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
        return [
            standard.DESCRIPTION,
            *(found.parameters if found else []),
            *table,
            self.running_groups[entry.kind],
        ]

    @cached_property
    def running_groups(self) -> dict[str, Group]:
        sources = [source.name for source in self.entries("source")]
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
