"""Packs a package on the caller's machine, and registers its copy on a server."""

from __future__ import annotations

import itertools
import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

from admin_gui.actions.environments import copy_plans, package_copies
from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.actions.packages import registering, requirements
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.folder import CONTEXT, Environment
from admin_gui.environment.properties import properties_ending
from admin_gui.model import naming
from admin_gui.model.consent import Consent, Question
from admin_gui.model.packages import Package, PackageForm, Scan
from admin_gui.model.transfers import UploadedPackage
from admin_gui.packages.loading.module_files import is_virtual_environment
from admin_gui.packages.scan import catalog, package_files
from admin_gui.sdk.errors import AdminError


def pack(path: Path, consent: Consent) -> UploadedPackage:
    """Reads a package with what it loads, and all else in its folder if it is one.

    None of its code is run. It asks first if a key stays behind.
    """
    if not os.path.exists(path):
        raise AdminError(f'There is no file or folder "{path}".')
    package = catalog.package_at(path)
    root = Path(package.location)
    wanted = package_files.loaded_files(package, catalog.remembered(package))
    wanted.update(itertools.islice(_files_in(root), package_copies.MAX_FILES + 1))
    table_endings = tuple(map(properties_ending, registry.listed().values()))
    plan = CopyPlan()
    keys = []
    for file in sorted(wanted):
        if copy_plans.is_clutter(file) or file.name.endswith(table_endings):
            continue
        if copy_plans.is_key(file):
            keys.append(package_copies.name_in_copy(package, file))
        else:
            plan.files.append(file)
    try:
        files = package_copies.read(package, plan)
    except OSError as error:
        raise AdminError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if keys:
        text = f"These keys of {package.title} stay on this machine: {naming.short_list(keys)}."
        consent.require(Question(text, ["Upload Without Them"]), ("upload", package, keys))
    return UploadedPackage(package.title, files)


def _files_in(root: Path) -> Iterator[Path]:
    """Yields a folder's files, but none of a virtual environment or of an environment of ours."""
    if root.is_file():
        yield root
    for folder, folder_names, file_names in os.walk(root):
        paths = [Path(folder, name) for name in folder_names]
        folder_names[:] = [path.name for path in paths if not _is_left_out(path)]
        if CONTEXT in file_names:
            folder_names.clear()
            continue
        yield from filter(os.path.isfile, (Path(folder, name) for name in file_names))


def _is_left_out(folder: Path) -> bool:
    return copy_plans.is_clutter(folder) or is_virtual_environment(folder)


def register(
    loaded: LoadedEnvironment,
    file: Path,
    *,
    in_place_of: Package | None,
    consent: Consent,
    on_progress: requirements.OnProgress,
    cancel: threading.Event | None = None,
) -> Scan:
    """Gives the package in a staged file a folder in the environment, and registers it.

    It takes the place of an earlier copy of the same name. That one's files stay, for the workers
    that run it and for a restore.
    """
    uploaded = package_copies.read_uploaded(file, UploadedPackage)
    package_copies.refuse_lacking(uploaded.title, uploaded.files)
    earlier = _earlier_copy(loaded, uploaded.title)
    folder = _folder_for(loaded, uploaded, earlier)
    package = loaded.package(PackageForm.PATH, str(folder / uploaded.title))
    package_copies.write(uploaded.files, folder)
    try:
        return registering.scan_and_register(
            loaded,
            package,
            in_place_of=in_place_of or earlier,
            asks_about_lost_types=in_place_of is None,
            consent=consent,
            on_progress=on_progress,
            cancel=cancel,
        )
    except BaseException:
        if package not in LoadedEnvironment(Environment.load(loaded.folder)).packages:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def _earlier_copy(loaded: LoadedEnvironment, title: str) -> Package | None:
    for package in loaded.packages:
        if package.title == title and package_copies.is_copy(loaded.stored_location(package)):
            return package
    return None


def _folder_for(
    loaded: LoadedEnvironment, uploaded: UploadedPackage, earlier: Package | None
) -> Path:
    """Returns where an uploaded package goes: its present folder if unchanged, or else a new one.

    A folder of a former version is not used again, since its property tables are outdated.
    """
    name = package_copies.folder_name(uploaded.title, uploaded.files)
    if earlier and loaded.stored_location(earlier).startswith(name):
        present = Path(earlier.location).parent
        if package_copies.is_unchanged(uploaded.files, present):
            return present
    free_name = naming.free_name(name, lambda each: os.path.lexists(loaded.folder / each), "-")
    return loaded.folder / free_name
