"""Promotes sources and targets from one environment to another, with their packages."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from admin_gui.actions import comparing, consent, package_copies, registering, snapshots
from admin_gui.actions.comparing import ABSENT, TYPE, WHOLE, Difference, Side
from admin_gui.actions.editing import store
from admin_gui.actions.entries import editing
from admin_gui.adapter import acceptance
from admin_gui.adapter.setup import Setup
from admin_gui.environment.change import Change
from admin_gui.environment.context import Entry, folded
from admin_gui.environment.references import Verbatim, map_texts, secret_names, secret_reference
from admin_gui.packages.descriptions import Package, TypeDescription
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter, Rows, Stored, Table


@dataclass
class _Shipment:
    """A package on its way, and the one in the destination that it replaces."""

    package: Package
    replaced: Package | None
    files: dict[str, Path] = field(default_factory=dict)


class Promotion:
    """Made without changing anything. `differences` is the preview, the destination on the left."""

    def __init__(self, source: Setup, destination: Setup, names: Iterable[str]) -> None:
        if source.folder == destination.folder:
            raise AdminError("Choose two different environments.")
        self._from, self._to = snapshots.current(source).whole(), snapshots.current(destination).whole()
        self.source, self.destination = self._from.setup, self._to.setup
        self.differences: list[Difference] = []
        self._entries: list[tuple[Entry, TypeDescription, dict[str, Stored]]] = []
        self._shipments: dict[Difference, _Shipment] = {}
        self._arrivals: dict[Package, Package | None] = {}
        chosen = {(entry := self.source.environment.source_or_target(name)).name: entry for name in names}
        self._names = list(chosen)
        self.warnings: list[str] = []
        for entry in sorted(chosen.values(), key=lambda each: each.kind):
            self._plan(entry)
        self.differences.sort(key=lambda each: each.kind != "package")

    def _plan(self, entry: Entry) -> None:
        found, old = self.source.type_of(entry), self.destination.environment.find(entry.name)
        if found is None:
            raise AdminError(f"{entry.name}: {self.source.why_missing(entry)}")
        if old and old.kind != entry.kind:
            raise AdminError(f'{self.destination.name} has a {old.kind} named "{old.name}". Rename one of them.')
        if found.package.form != "builtin" and found.package not in self._arrivals:
            self._plan_package(found, old)
        parameters, kept = self.source.parameters(entry), self._to.settings(old) if old else {}
        wanted = _carried(parameters, self._from.settings(entry), kept)
        was = self.destination.type_of(old) if old else None
        if old is None:
            self.differences.append(
                Difference(entry.kind, entry.name, WHOLE, f"The whole {entry.kind}", ABSENT, f"{found.name}, disabled")
            )
        elif (was.name if was else old.type) != found.name:
            self.differences.append(Difference(entry.kind, entry.name, TYPE, "Type", old.type, found.name))
        shared = {key for key, each in parameters.items() if _has_shared_secret(each)}
        for snapshot, keys in ((self._to, (wanted.keys() | kept.keys()) - shared), (self._from, shared)):
            sides = (
                Side(self._to, {k: kept[k] for k in kept if k in keys}),
                Side(snapshot, {k: wanted[k] for k in wanted if k in keys}),
            )
            self.differences += comparing.of_settings(entry, parameters, *sides)
        source = str(wanted.get("@source", ""))
        if source and not self.destination.environment.find(source) and folded(source) not in map(folded, self._names):
            self.warnings.append(f"{entry.name} reads {source}, which {self.destination.name} does not have.")
        self._entries.append((entry, found, wanted))

    def _plan_package(self, found: TypeDescription, old: Entry | None) -> None:
        package, destination = found.package, self.destination
        was = destination.type_of(old) if old else None
        namesakes = [each for each in ([was] if was else []) + destination.types if each.class_name == found.class_name]
        replaced = next((each.package for each in namesakes), None) or (
            destination.package_of(old) if old and not was else None
        )
        replaced = replaced if replaced in destination.packages else None
        self._arrivals[package] = replaced
        shipment = _Shipment(
            package, replaced, package_copies.files(self.source, package) if package.form == "path" else {}
        )
        if replaced and package.form == "distribution" and replaced == package:
            return
        if replaced and shipment.files and Path(replaced.location).is_relative_to(destination.folder):
            there = package_copies.files(destination, replaced)
            if all(
                name in there and acceptance.digest(there[name]) == acceptance.digest(path)
                for name, path in shipment.files.items()
            ):
                return
        theirs = self._to.packages[destination.stored_location(replaced)] if replaced else None
        version, code = self._from.packages[self.source.stored_location(package)]
        copied = (
            f", in a copy of {len(shipment.files):,} file{'s' * (len(shipment.files) != 1)}" if shipment.files else ""
        )
        users = [each.name for each in registering.users_of(destination, replaced)] if replaced else []
        parts = (
            (("Also used by", ", ".join(users), ", ".join(users)),) if set(users) - {old.name if old else ""} else ()
        )
        texts = (
            comparing.package_text(theirs[0], theirs[1]) if theirs else ABSENT,
            comparing.package_text(version, code, theirs) + copied,
        )
        difference = Difference("package", package.title, package.location, package.title, *texts, parts)
        self.differences.append(difference)
        self._shipments[difference] = shipment

    def carry_out(self, left_out: Collection[Difference] = ()) -> None:
        """The user has seen the preview, so a protected destination does not ask again."""
        chosen = [each for each in self.differences if each not in left_out]
        names = ", ".join(entry.name for entry, _, _ in self._entries)
        with consent.given(), editing(self.destination, f"Promote {names} from {self.source.name}") as (change, setup):
            if snapshots.current(setup).contents()[1:] != self._to.contents()[1:]:
                raise AdminError(f"{setup.name} has changed since the preview. Nothing was promoted; look at it again.")
            for shipment in (self._shipments[each] for each in chosen if each in self._shipments):
                arrived = self._arrivals[shipment.package] = self._ship(shipment)
                registering.add_package(change, setup, arrived, shipment.replaced)
                setup = setup.following(change.now()).scanned()
            for entry, found, wanted in self._entries:
                own = [each for each in self.differences if (each.kind, each.name) == (entry.kind, entry.name)]
                if own and all(each in chosen for each in own if each.key in (WHOLE, TYPE)):
                    edits = {
                        each.key: wanted.get(each.key)
                        for each in own
                        if each in chosen and each.key not in (WHOLE, TYPE)
                    }
                    setup = self._promote(change, setup, entry, found, edits)

    def _ship(self, shipment: _Shipment) -> Package:
        if not shipment.files:
            return shipment.package
        folder = self.destination.folder / package_copies.folder_name(shipment.package, shipment.files)
        package_copies.copy(shipment.files, folder)
        return self.destination.package("path", str(folder / Path(shipment.package.location).name))

    def _promote(
        self, change: Change, setup: Setup, entry: Entry, found: TypeDescription, edits: dict[str, Stored | None]
    ) -> Setup:
        package = self._arrivals.get(found.package, found.package)
        if package is None:
            raise AdminError(f"{entry.name} needs {found.package.title}. Promote the package too, or leave both out.")
        identity = {"type": found.name, "class": found.class_name, "package": setup.stored_location(package)}
        if setup.environment.find(entry.name) is None:
            change.document.add(Entry(entry.kind, entry.name))
            identity["enabled"] = "false"
        for attribute, text in identity.items():
            change.document.set_attribute(entry.name, attribute, text or None)
        setup = setup.following(change.now())
        arrived = setup.environment.entry(entry.name)
        if setup.type_of(arrived) is None:
            raise AdminError(f"{entry.name} cannot be promoted. {setup.why_missing(arrived)}")
        parameters = setup.parameters(arrived)
        for key, stored in edits.items():
            if stored is not None and key in parameters and _has_shared_secret(parameters[key]):
                edits[key] = self._with_secrets(stored)
        store(change, setup, arrived, edits)
        return setup

    def _with_secrets(self, stored: Stored) -> Stored:
        """Its secrets in plain text, for `store` to encrypt under the destination's own names."""
        known = secret_names([stored]) & self._from.secrets.keys()
        values = {secret_reference(name): Verbatim(self.source.environment.secrets.reveal(name)) for name in known}
        return map_texts(stored, lambda text: values.get(text, text))


def _has_shared_secret(parameter: Parameter) -> bool:
    """Whether it has a secret that its author declared to be the same in every environment, and no other."""
    secrets = [each for each in (parameter.columns if isinstance(parameter, Table) else [parameter]) if each.secret]
    return bool(secrets) and not parameter.per_environment and not any(each.per_environment for each in secrets)


def _carried(parameters: dict[str, Parameter], theirs: dict[str, Stored], kept: dict[str, Stored]) -> dict[str, Stored]:
    """The source's settings, but for what belongs to each environment, and what the type does not have."""
    wanted = {key: stored for key, stored in kept.items() if key not in parameters or parameters[key].per_environment}
    for key, parameter in parameters.items():
        if key in theirs and not parameter.per_environment:
            stored, old = theirs[key], kept.get(key)
            is_rows = isinstance(parameter, Table) and isinstance(stored, list)
            wanted[key] = _carried_rows(parameter, stored, old if isinstance(old, list) else []) if is_rows else stored  # type: ignore[arg-type]
    return wanted


def _carried_rows(table: Table, rows: Rows, kept: Rows) -> Rows:
    """A cell that belongs to each environment is taken from the destination's row that is otherwise the same,
    or else from the only one that begins the same."""
    own = [column.key for column in table.columns if column.per_environment]
    common = [column.key for column in table.columns if not column.per_environment]
    if not own:
        return rows
    matches: dict[tuple[str, ...], Rows] = {}
    for row in kept:
        whole = tuple(row.get(key, "") for key in common)
        for identity in {whole, whole[:1]}:
            matches.setdefault(identity, []).append(row)
    carried = []
    for row in rows:
        whole = tuple(row.get(key, "") for key in common)
        alike = matches.get(whole[:1], [])
        old = matches[whole].pop(0) if matches.get(whole) else alike[0] if len(alike) == 1 else {}
        carried.append(
            {key: text for key, text in row.items() if key not in own} | {key: old[key] for key in own if key in old}
        )
    return carried
