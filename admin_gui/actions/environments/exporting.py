"""Writes an environment to one zip file, with its packages and without its secrets and state."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path, PurePosixPath

from admin_gui.actions.environments import copy_plans, package_copies, typed_secrets
from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.actions.replacing import ask_before_replacing
from admin_gui.actions.versions import snapshots
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.files import path_aside
from admin_gui.environment.folder import CONTEXT
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.packages import Package, PackageForm
from admin_gui.model.transfers import CopyPreview
from admin_gui.packages.loading.archives import MAX_BYTES, MAX_FILES
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: Each member of an archive by its name: a file to read, or the content itself.
_Members = dict[str, Path | bytes]
_MOST_PLACES_SHOWN = 10


def preview(loaded: LoadedEnvironment) -> CopyPreview:
    """Lists the files that an export takes, for the operator to see first."""
    return _plan(loaded).preview(loaded)


def export(
    loaded: LoadedEnvironment,
    archive: Path,
    seen: CopyPreview | None = None,
    consent: Consent = NO_CONSENT,
    *,
    may_replace: bool = False,
) -> None:
    """Writes the archive. Given the preview that the operator has `seen`, it takes no more."""
    if not may_replace:
        ask_before_replacing(archive, consent)
    archive = registry.real(archive)
    snapshot = snapshots.for_copy(loaded)
    loaded = snapshot.loaded
    plan = _plan(loaded)
    plan.refuse_unseen_files(loaded, seen)
    _ask_about_typed_secrets(loaded, plan, consent)
    members: _Members = {}
    for path in plan.files:
        if path.is_relative_to(loaded.folder):
            members[path.relative_to(loaded.folder).as_posix()] = plan.masked.get(path, path)
    locations = {}
    for package in _file_packages(loaded):
        locations[package] = _add_package(members, loaded, package)
    members |= _settings(snapshot, locations)
    _write(archive, {name: member for name, member in members.items() if member != archive})


def _ask_about_typed_secrets(loaded: LoadedEnvironment, plan: CopyPlan, consent: Consent) -> None:
    """Asks before a password leaves in a package's file, which would not work if it were masked."""
    locations = [Path(package.location) for package in _file_packages(loaded)]
    folders = {each if each.is_dir() else each.parent for each in locations}
    places = []
    for path in plan.files:
        if path in plan.masked or folders.isdisjoint(path.parents):
            continue
        name = loaded.environment.stored_path(path)
        places += [f"{name}, line {line}" for line in typed_secrets.lines_with_secrets(path)]
    if not places:
        return
    shown = places[:_MOST_PLACES_SHOWN]
    if len(places) > len(shown):
        shown.append(f"and {len(places) - len(shown):,} more")
    lines = [
        "These lines seem to hold a password, which anyone with the archive could read:",
        *shown,
        "Give the package a secret parameter for it instead.",
    ]
    consent.require(Question("\n".join(lines), ["Export Anyway"]), places)


def _file_packages(loaded: LoadedEnvironment) -> list[Package]:
    return [package for package in loaded.packages if package.form == PackageForm.PATH]


def _plan(loaded: LoadedEnvironment) -> CopyPlan:
    packages = _file_packages(loaded)
    for package in packages:
        if not os.path.exists(package.location):
            raise AdminError(
                f"{package.location} is missing. Put it back or deregister it, and export again."
            )
    return copy_plans.for_environment(loaded, packages)


def _add_package(members: _Members, loaded: LoadedEnvironment, package: Package) -> str:
    """Adds a copy of a package that lies outside the folder. Returns its place in the archive."""
    path = Path(package.location)
    if path.is_relative_to(loaded.folder):
        return path.relative_to(loaded.folder).as_posix()
    plan = copy_plans.for_package(loaded, package)
    folder = package_copies.folder_name(package.title, package_copies.read(package, plan))
    for file in plan.files:
        name = package_copies.name_in_copy(package, file)
        members[f"{folder}/{name}"] = plan.masked.get(file, file)
    return f"{folder}/{path.name}"


def _settings(snapshot: FilesSnapshot, locations: dict[Package, str]) -> _Members:
    """Returns context.xml and the property tables, for the packages' places in the archive."""
    loaded = snapshot.loaded
    document = snapshot.document()
    document.change_packages(
        lambda form, location: locations.get(loaded.package(form, location), location)
    )
    members: _Members = {}
    for entry in loaded.environment.entries():
        package = loaded.view.package_in_use(entry)
        table_folder = PurePosixPath()
        if package in locations:
            document.set_attribute(entry.name, "package", locations[package])
            table_folder = PurePosixPath(locations[package]).parent
        if entry.name in snapshot.tables:
            table = table_folder / loaded.properties_path(entry).name
            members[table.as_posix()] = snapshot.tables[entry.name]
    members[CONTEXT] = document.to_bytes()
    return members


def _write(archive: Path, members: _Members) -> None:
    if len(members) > MAX_FILES or sum(map(_size, members.values())) > MAX_BYTES:
        raise AdminError(
            "The environment's folder holds more than an archive can: "
            f"{MAX_FILES:,} files or {MAX_BYTES // 2**20:,} MB."
        )
    aside = path_aside(archive)
    try:
        with zipfile.ZipFile(aside, "x", zipfile.ZIP_DEFLATED, strict_timestamps=False) as file:
            for name, member in members.items():
                if isinstance(member, Path):
                    file.write(member, name)
                else:
                    file.writestr(name, member)
        shared_files.replace(aside, archive)
    except OSError as error:
        raise AdminError(f"Cannot write {archive}: {error.strerror}.") from None
    finally:
        shared_files.remove(aside)


def _size(member: Path | bytes) -> int:
    return member.stat().st_size if isinstance(member, Path) else len(member)
