"""Registers and deregisters an environment's packages."""

from __future__ import annotations

import os
import threading

from admin_gui.actions.settings.entries import carry_table
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.change import Change
from admin_gui.model.entries import Entry, folded
from admin_gui.model.packages import Package, Scan
from admin_gui.packages import trust
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError


def look_into(
    setup: LoadedEnvironment,
    package: Package,
    cancel: threading.Event | None = None,
    *,
    to_register: bool = False,
) -> Scan:
    """Scan a package afresh. One that is withheld is not run, unless the user is registering it, which accepts it."""
    package = setup.own(package)
    if not to_register and (held := trust.withheld(setup.environment, [package])):
        return held[package]
    return catalog.scan([package], setup.view.time_limit, cancel=cancel, force=True)[0]


def why_empty(scan: Scan) -> str:
    reasons = (
        [scan.error] if scan.error else [f"{each.name}: {each.reason}" for each in scan.passed_over]
    )
    return " ".join(reasons) or "It has no class that extends AbstractTarget or AbstractReader."


def register(
    setup: LoadedEnvironment, package: Package, *, in_place_of: Package | None = None
) -> None:
    """Targets of a package that it replaces, or that is gone, go over to it with their property tables."""
    verb = f"Replace {in_place_of.title} by" if in_place_of else "Register"
    with editing(setup, f"{verb} {package.title}") as (change, setup):
        add_package(change, setup, package, in_place_of)


def add_package(
    change: Change, before: LoadedEnvironment, package: Package, in_place_of: Package | None = None
) -> None:
    package, in_place_of = before.own(package), in_place_of and before.own(in_place_of)
    if in_place_of and in_place_of != package:
        _drop(change, before, in_place_of)
    if package not in before.packages:
        try:
            change.document.add_package(package.form, before.stored_location(package))
        except ValueError:
            raise AdminError(
                f"The path {package.location!r} has a character that XML cannot hold. Rename it."
            ) from None
    trust.accept(change.now(), [package])
    after = before.following(change.now()).scanned()
    for entry in before.environment.entries():
        old = before.view.type_of(entry)
        if old and old.package != in_place_of:
            if after.view.type_of(entry) is not old:  # the newcomer has a type of the same name
                _bind(change, entry, old.class_name, before.stored_location(old.package))
            continue
        scan = before.scans.get(before.view.package_of(entry) or package)
        if (
            scan
            and scan.package not in (package, in_place_of)
            and os.path.exists(scan.package.location)
        ):
            continue  # its own package is there, and only broken
        moved = Entry(
            entry.kind, entry.name, entry.type, entry.class_name, after.stored_location(package)
        )
        if (new := after.view.type_of(moved)) and (
            entry.package or old or after.view.type_of(entry)
        ):
            carry_table(
                change, before.properties_path(entry), after.properties_path(moved), keep=True
            )
            _bind(change, entry, new.class_name, moved.package)


def _bind(change: Change, entry: Entry, class_name: str, location: str) -> None:
    change.document.set_attribute(entry.name, "class", class_name)
    change.document.set_attribute(entry.name, "package", location or None)


def users_of(setup: LoadedEnvironment, package: Package) -> list[Entry]:
    package = setup.own(package)
    return [
        entry
        for entry in setup.environment.entries()
        if (found.package if (found := setup.view.type_of(entry)) else setup.view.package_of(entry))
        == package
    ]


def registered(setup: LoadedEnvironment, wanted: str) -> Package:
    """A registered package by its path, from here or from the environment, or by its name. It may be gone."""
    paths = {
        os.path.abspath(wanted),
        os.path.realpath(wanted),
        str(setup.environment.absolute(wanted)),
    }
    found = [each for each in setup.packages if each.location in paths] or [
        each for each in setup.packages if folded(each.title) == folded(wanted)
    ]
    if len(found) != 1:
        known = ", ".join(map(setup.stored_location, setup.packages)) or "none"
        raise AdminError(
            f'"{wanted}" is not one registered package of {setup.name}. Registered: {known}.'
        )
    return found[0]


def deregister(setup: LoadedEnvironment, package: Package) -> None:
    """Its files stay, and its targets keep their settings."""
    with editing(setup, f"Deregister {package.title}") as (change, setup):
        _drop(change, setup, setup.own(package))


def _drop(change: Change, setup: LoadedEnvironment, package: Package) -> None:
    for entry in users_of(setup, package):
        if found := setup.view.type_of(entry):
            _bind(change, entry, found.class_name, setup.stored_location(package))
    change.document.change_packages(
        lambda form, at: None if setup.package(form, at) == package else at
    )
