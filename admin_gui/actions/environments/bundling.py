"""Packs sources and targets with their packages, for another environment to take."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import msgspec

from admin_gui.actions.environments import copy_plans, package_copies
from admin_gui.actions.versions import comparing, snapshots
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.files import write_file
from admin_gui.model.entries import Kind
from admin_gui.model.packages import BUILTIN, Package, PackageForm
from admin_gui.model.transfers import Bundle, BundledEntry, BundledPackage
from admin_gui.sdk.errors import AdminError


def pack(loaded: LoadedEnvironment, names: Iterable[str]) -> Bundle:
    """Returns these sources and targets as they are saved."""
    snapshot = snapshots.current(loaded).whole()
    view = snapshot.loaded.view
    by_name = {entry.name: entry for entry in map(view.source_or_target, names)}
    entries = sorted(by_name.values(), key=lambda entry: entry.kind != Kind.SOURCE)
    bundled = []
    for entry in entries:
        found = view.type_of(entry)
        if found is None:
            raise AdminError(f"{entry.name}: {view.why_missing(entry)}")
        bundled.append(BundledEntry(entry.name, found.class_name, found.package))
    snapshot.refuse_gone_settings(entries)
    packages = dict.fromkeys(each.package for each in bundled if each.package != BUILTIN)
    return Bundle(
        folder=loaded.folder,
        settings=msgspec.structs.replace(comparing.plain(snapshot, entries), packages={}),
        entries=bundled,
        packages=[_packed(snapshot, package) for package in packages],
    )


def _packed(snapshot: FilesSnapshot, package: Package) -> BundledPackage:
    version = snapshot.packages[snapshot.loaded.stored_location(package)]
    if package.form != PackageForm.PATH:
        return BundledPackage(package, version)
    plan = copy_plans.for_package(snapshot.loaded, package)
    left_behind = {
        package_copies.name_in_copy(package, path): reason
        for path, reason in sorted(plan.left_behind.items())
    }
    files = package_copies.read(package, plan)
    types = [found for found in snapshot.loaded.view.types if found.package == package]
    return BundledPackage(package, version, files, left_behind, types)


def put_packages_apart(bundle: Bundle, path: Path) -> Bundle:
    """Writes a bundle's packages to a file, and returns the rest of it."""
    try:
        content = msgspec.msgpack.encode(bundle.packages)
    except UnicodeEncodeError as error:
        raise AdminError(
            f"The path {error.object!r} is not UTF-8, so it cannot leave the server. Rename it."
        ) from None
    write_file(path, content, private=True)
    return msgspec.structs.replace(bundle, packages=[])


def with_packages_from(bundle: Bundle, path: Path) -> Bundle:
    """Returns a bundle with the packages that have come apart from it."""
    packages = package_copies.read_uploaded(path, list[BundledPackage])
    return msgspec.structs.replace(bundle, packages=packages)
