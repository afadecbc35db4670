"""An environment as one zip file: its packages are in it, and its secrets and state are not."""

from __future__ import annotations

import os
import shutil
import stat
import time
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from admin_gui.actions import consent
from admin_gui.actions.environments import copy_plans, lifecycle, package_copies
from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.actions.versions import snapshots
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.document import Document
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import CONTEXT, HISTORY, LOGS, SECRETS, STATE, Environment
from admin_gui.environment.xml_file import MAX_BYTES as MAX_CONTEXT_BYTES
from admin_gui.model.naming import file_name, free_name
from admin_gui.model.references import secret_names
from admin_gui.packages import trust as acceptance
from admin_gui.packages.loading.archives import MAX_BYTES, MAX_FILES
from admin_gui.sdk.errors import AdminError


def export_plan(setup: LoadedEnvironment) -> CopyPlan:
    """Finds the files that an export takes, for the operator to see first."""
    packages = [package for package in setup.packages if package.form == "path"]
    for package in packages:
        if not os.path.exists(package.location):
            raise AdminError(
                f"{package.location} is missing. Put it back or deregister it, and export again."
            )
    return copy_plans.for_environment(setup, packages)


def export(setup: LoadedEnvironment, archive: Path, plan: CopyPlan | None = None) -> None:
    """Writes the archive. Given the `plan` that the operator has seen, it takes no file that is not in it."""
    archive = registry.real(archive)
    snapshot = snapshots.current(setup).for_copy()
    setup = snapshot.setup
    document = snapshot.document()
    planned = export_plan(setup).files
    if plan is not None and not set(planned) <= set(plan.files):
        raise AdminError(
            f"{setup.name} has more files now than were listed, so nothing was exported. Do it again."
        )
    contents: dict[str, Path | bytes] = {
        path.relative_to(setup.folder).as_posix(): path
        for path in planned
        if path.is_relative_to(setup.folder) and path != archive
    }
    places = {}
    for package in setup.packages:
        path = Path(package.location)
        if package.form != "path":
            continue
        if path.is_relative_to(setup.folder):
            places[package] = path.relative_to(setup.folder).as_posix()
            continue
        files = package_copies.files(package, copy_plans.for_package(setup, package))
        folder = package_copies.folder_name(package, files)
        contents |= {f"{folder}/{name}": file for name, file in files.items() if file != archive}
        places[package] = f"{folder}/{path.name}"
    document.change_packages(
        lambda form, location: places.get(setup.package(form, location), location)
    )
    for entry in setup.environment.entries():
        owner = (
            found.package if (found := setup.view.type_of(entry)) else setup.view.package_of(entry)
        )
        place = places.get(owner) if owner else None
        if place:
            document.set_attribute(entry.name, "package", place)
        if entry.name in snapshot.tables:
            contents[
                PurePosixPath(place or "x").with_name(setup.properties_path(entry).name).as_posix()
            ] = snapshot.tables[entry.name]
    _write(archive, {**contents, CONTEXT: document.to_bytes()})


def _write(archive: Path, contents: dict[str, Path | bytes]) -> None:
    size = sum(
        each.stat().st_size if isinstance(each, Path) else len(each) for each in contents.values()
    )
    if size > MAX_BYTES or len(contents) > MAX_FILES:
        raise AdminError(
            f"The environment's folder holds more than an archive can: {MAX_FILES:,} files or {MAX_BYTES >> 20:,} MB."
        )
    aside = archive.with_name(f".{os.urandom(6).hex()}.saving")
    try:
        with zipfile.ZipFile(aside, "x", zipfile.ZIP_DEFLATED, strict_timestamps=False) as file:
            for name, content in contents.items():
                file.write(content, name) if isinstance(content, Path) else file.writestr(
                    name, content
                )
        os.replace(aside, archive)
    except OSError as error:
        raise AdminError(f"Cannot write {archive}: {error.strerror}.") from None
    finally:
        aside.unlink(missing_ok=True)


def _members(file: zipfile.ZipFile, archive: Path) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """Refuses the whole archive if any entry could land outside the folder."""
    members = [each for each in file.infolist() if not each.is_dir()]
    if len(members) > MAX_FILES or sum(each.file_size for each in members) > MAX_BYTES:
        raise AdminError(
            f"{archive} holds more than the limit of {MAX_FILES:,} files or {MAX_BYTES >> 20:,} MB."
        )
    found = {}
    for member in members:
        path = PurePosixPath(member.filename.replace("\\", "/"))
        is_astray = (
            path.is_absolute()
            or not path.parts
            or any(not part.strip(". ") or ":" in part for part in path.parts)
        )
        if is_astray or stat.S_ISLNK(member.external_attr >> 16):
            raise AdminError(
                f'{archive} has an entry, "{member.filename}", that could leave the folder.'
            )
        found[path] = member
    # Someone may have unpacked it and zipped the folder again.
    top = min(
        (path.parent for path in found if path.name == CONTEXT),
        key=lambda path: len(path.parts),
        default=None,
    )
    if top is None or found[top / CONTEXT].file_size > MAX_CONTEXT_BYTES:
        raise AdminError(
            f"{archive} is not an exported environment: it has no {CONTEXT} that can be read."
        )
    inside = {
        path.relative_to(top): member for path, member in found.items() if path.is_relative_to(top)
    }
    return {
        path: each
        for path, each in inside.items()
        if path.parts[0].lower().rstrip(". ") not in (STATE, SECRETS, HISTORY, LOGS)
    }


def import_archive(
    archive: Path, folder: Path, name: str | None = None, *, trust: bool = True
) -> Path:
    """Makes a new environment, with every source and target disabled.

    To `trust` its packages needs the user's consent. Without that, each is held back until it is accepted.
    """
    folder = registry.real(folder)
    try:
        with zipfile.ZipFile(archive) as file:
            members = _members(file, archive)
            document = Document(
                file.read(members.pop(PurePosixPath(CONTEXT))), Path(archive, CONTEXT)
            )
            context = document.context()
            name = lifecycle.unused_name(name or free_name(context.name, registry.holder))
            if trust and context.packages:
                titles = ", ".join(PurePosixPath(location).name for _, location in context.packages)
                text = f"{archive.name} has packages ({titles}). They will run as this account."
                consent.ask(consent.Question(text, "Import"))
            document.set_attribute("", "name", name)
            lifecycle.disable_all(document)
            with lifecycle.new_folder(folder):
                for path, member in members.items():
                    own_name = path.name.replace(
                        f".{file_name(context.name)}.properties", f".{file_name(name)}.properties"
                    )
                    _extract(file, member, folder / path.with_name(own_name))
                write_file(folder / CONTEXT, document.to_bytes())
                _settle_trust(folder, trust)
    except OSError as error:
        raise AdminError(f"Cannot read {archive}: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise AdminError(f"{archive} cannot be read as a zip file ({error}).") from None
    registry.remember(folder, name)
    return folder


def _extract(file: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with file.open(member) as packed, open(path, "xb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    made = time.mktime((*member.date_time, 0, 0, -1))
    os.utime(path, (made, made))


def _settle_trust(folder: Path, trust: bool) -> None:
    setup = LoadedEnvironment(Environment.load(folder), lambda package: None)
    if trust:
        acceptance.accept(setup.environment, setup.packages)
    else:
        acceptance.distrust(folder, [setup.stored_location(package) for package in setup.packages])


def secrets_to_enter(setup: LoadedEnvironment) -> list[str]:
    """Each as `Target: Label`."""
    known, found = setup.environment.secrets.readable_tokens().keys(), []
    for entry in setup.environment.entries():
        parameters = setup.view.parameters(entry)
        for key, stored in setup.settings(entry).items():
            if missing := secret_names([stored]) - known:
                label = parameters[key].label if key in parameters else key
                found.append(f"{entry.name}: {label} ({', '.join(sorted(missing))})")
    return found
