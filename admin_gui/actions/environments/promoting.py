"""Promotes sources and targets from one environment to another, with their packages."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from admin_gui.actions import consent
from admin_gui.actions.environments import copy_plans, own_values, package_copies
from admin_gui.actions.packages import registering
from admin_gui.actions.settings.editing import store
from admin_gui.actions.settings.saving import editing
from admin_gui.actions.versions import comparing, snapshots
from admin_gui.actions.versions.comparing import TYPE, WHOLE, Side
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.change import Change, ChangedMeanwhile
from admin_gui.model.differences import ABSENT, Difference
from admin_gui.model.entries import Entry, folded
from admin_gui.model.packages import Package, TypeDescription
from admin_gui.model.references import Verbatim, map_texts, secret_names, secret_reference
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter, Stored


@dataclass
class _Shipment:
    """A package on its way, and the one in the destination that it replaces."""

    package: Package
    replaced: Package | None
    files: dict[str, Path] = field(default_factory=dict)
    #: Where the files go, from the destination's folder. It is named after their contents in the preview.
    folder_name: str = ""


@dataclass
class _Arrival:
    """A source or target on its way."""

    entry: Entry
    type: TypeDescription
    #: Its settings in the destination afterwards.
    settings: dict[str, Stored]
    #: What keeps a default from taking the place of a value that stays behind. It cannot be left out.
    placeholders: dict[str, Stored]


class Promotion:
    """Made without changing anything. `differences` is the preview, the destination on the left."""

    def __init__(
        self, source: LoadedEnvironment, destination: LoadedEnvironment, names: Iterable[str]
    ) -> None:
        if source.folder == destination.folder:
            raise AdminError("Choose two different environments.")
        self._from, self._to = (
            snapshots.current(source).whole(),
            snapshots.current(destination).whole(),
        )
        self.source, self.destination = self._from.setup, self._to.setup
        self.differences: list[Difference] = []
        self._entries: list[_Arrival] = []
        self._shipments: dict[Difference, _Shipment] = {}
        self._arrivals: dict[Package, Package | None] = {}
        chosen = {
            (entry := self.source.environment.source_or_target(name)).name: entry for name in names
        }
        self._names = list(chosen)
        self.warnings: list[str] = []
        for entry in sorted(chosen.values(), key=lambda each: each.kind):
            self._plan(entry)
        self.differences.sort(key=lambda each: each.kind != "package")

    def _plan(self, entry: Entry) -> None:
        found, old = self.source.view.type_of(entry), self.destination.environment.find(entry.name)
        if found is None:
            raise AdminError(f"{entry.name}: {self.source.view.why_missing(entry)}")
        if old and old.kind != entry.kind:
            raise AdminError(
                f'{self.destination.name} has a {old.kind} named "{old.name}". Rename one of them.'
            )
        if found.package.form != "builtin" and found.package not in self._arrivals:
            self._plan_package(found, old)
        parameters, kept = self.source.view.parameters(entry), self._to.settings(old) if old else {}
        theirs = self._from.settings(entry)
        self._from.refuse_gone_settings([entry])
        wanted = own_values.carried(parameters, theirs, kept)
        was = self.destination.view.type_of(old) if old else None
        settled = set(kept)
        if old and was and was.name == found.name:
            settled |= self.destination.view.parameters(old).keys()
        elif old and not was and old.type == found.name:
            settled |= (
                parameters.keys()
            )  # its package is missing or withheld there, so nothing tells what is new
        placeholders = own_values.placeholders(parameters, theirs, settled)
        if to_enter := own_values.to_enter(parameters, theirs, settled):
            labels = ", ".join(parameter.label for parameter in to_enter)
            self.warnings.append(
                f"{entry.name} needs its own values in {self.destination.name} for: {labels}."
            )
        if old is None:
            self.differences.append(
                Difference(
                    entry.kind,
                    entry.name,
                    WHOLE,
                    f"The whole {entry.kind}",
                    ABSENT,
                    f"{found.name}, disabled",
                )
            )
        elif (was.name if was else old.type) != found.name:
            self.differences.append(
                Difference(entry.kind, entry.name, TYPE, "Type", old.type, found.name)
            )
        shared = {key for key, each in parameters.items() if _has_shared_secret(each)}
        for snapshot, keys in (
            (self._to, (wanted.keys() | kept.keys()) - shared),
            (self._from, shared),
        ):
            sides = (
                Side(self._to, {k: kept[k] for k in kept if k in keys}),
                Side(snapshot, {k: wanted[k] for k in wanted if k in keys}),
            )
            self.differences += comparing.of_settings(entry, parameters, *sides)
        source = str(wanted.get("@source", ""))
        if (
            source
            and not self.destination.environment.find(source)
            and folded(source) not in map(folded, self._names)
        ):
            self.warnings.append(
                f"{entry.name} reads {source}, which {self.destination.name} does not have."
            )
        self._entries.append(_Arrival(entry, found, wanted, placeholders))

    def _plan_package(self, found: TypeDescription, old: Entry | None) -> None:
        package, destination = found.package, self.destination
        was = destination.view.type_of(old) if old else None
        namesakes = [
            each
            for each in ([was] if was else []) + destination.view.types
            if each.class_name == found.class_name
        ]
        replaced = next((each.package for each in namesakes), None) or (
            destination.view.package_of(old) if old and not was else None
        )
        replaced = replaced if replaced in destination.packages else None
        self._arrivals[package] = replaced
        shipment = _Shipment(package, replaced)
        plan = copy_plans.CopyPlan()
        if package.form == "path":
            plan = copy_plans.for_package(self.source, package)
            shipment.files = package_copies.files(package, plan)
            shipment.folder_name = package_copies.folder_name(package, shipment.files)
        if replaced and package.form == "distribution" and replaced == package:
            return
        if (
            replaced
            and shipment.files
            and Path(replaced.location).is_relative_to(destination.folder)
        ):
            there = package_copies.files(replaced, copy_plans.for_package(destination, replaced))
            if all(
                name in there and trust.digest(there[name]) == trust.digest(path)
                for name, path in shipment.files.items()
            ):
                return
        theirs = self._to.packages[destination.stored_location(replaced)] if replaced else None
        version, code = self._from.packages[self.source.stored_location(package)]
        copied = (
            f", in a copy of {len(shipment.files):,} file{'s' * (len(shipment.files) != 1)}"
            if shipment.files
            else ""
        )
        users = (
            [each.name for each in registering.users_of(destination, replaced)] if replaced else []
        )
        parts = []
        if set(users) - {old.name if old else ""}:
            parts.append(("Also used by", ", ".join(users), ", ".join(users)))
        parts += [(name, "", "goes along") for name in shipment.files]
        for path, reason in sorted(plan.left_behind.items()):
            name = path.relative_to(Path(package.location).parent).as_posix()
            parts.append((name, "", f"stays behind ({reason.value})"))
        texts = (
            comparing.package_text(theirs[0], theirs[1]) if theirs else ABSENT,
            comparing.package_text(version, code, theirs) + copied,
        )
        difference = Difference(
            "package", package.title, package.location, package.title, *texts, tuple(parts)
        )
        self.differences.append(difference)
        self._shipments[difference] = shipment

    def carry_out(self, left_out: Collection[Difference] = ()) -> None:
        """The user has seen the preview, so a protected destination does not ask again."""
        chosen = [each for each in self.differences if each not in left_out]
        names = ", ".join(arrival.entry.name for arrival in self._entries)
        with (
            consent.given(),
            editing(self.destination, f"Promote {names} from {self.source.name}") as (
                change,
                setup,
            ),
        ):
            if snapshots.current(setup).state() != self._to.state():
                raise ChangedMeanwhile(setup.name)
            for shipment in (self._shipments[each] for each in chosen if each in self._shipments):
                arrived = self._arrivals[shipment.package] = self._ship(shipment)
                registering.add_package(change, setup, arrived, shipment.replaced)
                setup = setup.following(change.now()).scanned()
            for arrival in self._entries:
                entry = arrival.entry
                own = [
                    each
                    for each in self.differences
                    if (each.kind, each.name) == (entry.kind, entry.name)
                ]
                if any(each not in chosen for each in own if each.key in (WHOLE, TYPE)):
                    continue
                keys = [
                    each.key for each in own if each in chosen and each.key not in (WHOLE, TYPE)
                ]
                if own or arrival.placeholders:
                    setup = self._promote(change, setup, arrival, keys)

    def _ship(self, shipment: _Shipment) -> Package:
        if not shipment.files:
            return shipment.package
        if package_copies.folder_name(shipment.package, shipment.files) != shipment.folder_name:
            raise ChangedMeanwhile(shipment.package.title)
        folder = self.destination.folder / shipment.folder_name
        package_copies.copy(shipment.files, folder)
        return self.destination.package("path", str(folder / Path(shipment.package.location).name))

    def _promote(
        self, change: Change, setup: LoadedEnvironment, arrival: _Arrival, keys: list[str]
    ) -> LoadedEnvironment:
        entry = arrival.entry
        found = arrival.type
        package = self._arrivals.get(found.package, found.package)
        if package is None:
            raise AdminError(
                f"{entry.name} needs {found.package.title}. Promote the package too, or leave both out."
            )
        identity = {
            "type": found.name,
            "class": found.class_name,
            "package": setup.stored_location(package),
        }
        if setup.environment.find(entry.name) is None:
            change.document.add(Entry(entry.kind, entry.name))
            identity["enabled"] = "false"
        for attribute, text in identity.items():
            change.document.set_attribute(entry.name, attribute, text or None)
        setup = setup.following(change.now())
        arrived = setup.environment.entry(entry.name)
        if setup.view.type_of(arrived) is None:
            raise AdminError(f"{entry.name} cannot be promoted. {setup.view.why_missing(arrived)}")
        parameters = setup.view.parameters(arrived)
        edits = {key: arrival.settings.get(key) for key in keys}
        for key, stored in edits.items():
            if stored is None:
                continue
            if key in parameters and _has_shared_secret(parameters[key]):
                edits[key] = self._with_secrets(stored)
            # One of the destination's own may stand in plain text in the very table that is written anew.
            for name in secret_names([edits[key] or ""]) & self._to.plain_secrets.keys():
                change.secrets.put(name, self._to.plain_secrets[name])
        edits |= {key: stored for key, stored in arrival.placeholders.items() if key in parameters}
        store(change, setup, arrived, edits)
        return setup

    def _with_secrets(self, stored: Stored) -> Stored:
        """Its secrets in plain text, for `store` to encrypt under the destination's own names."""
        values = {}
        for name in secret_names([stored]):
            if name in self._from.plain_secrets:
                values[secret_reference(name)] = Verbatim(self._from.plain_secrets[name])
            elif name in self._from.secrets:
                values[secret_reference(name)] = Verbatim(
                    self.source.environment.secrets.reveal(name)
                )
        return map_texts(stored, lambda text: values.get(text, text))


def _has_shared_secret(parameter: Parameter) -> bool:
    """Whether it has a secret that its author declared to be the same in every environment, and no other."""
    secrets = [each for each in parameter.columns or [parameter] if each.secret]
    return (
        bool(secrets)
        and not parameter.per_environment
        and not any(each.per_environment for each in secrets)
    )
