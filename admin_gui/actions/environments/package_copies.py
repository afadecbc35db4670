"""Reads and writes the copy of a package, with the files that it loads, for one environment."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from pathlib import Path

from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.environment.files import path_aside
from admin_gui.model.naming import file_name
from admin_gui.model.packages import Package
from admin_gui.model.transfers import BundledFile
from admin_gui.packages import trust
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 512 * 2**20
MAX_FILES = 10_000

_LONGEST_STEM = 60


def read(package: Package, plan: CopyPlan) -> list[BundledFile]:
    """Reads the files of a package's plan."""
    statuses = {path: path.stat() for path in plan.files}
    if len(statuses) > MAX_FILES or sum(each.st_size for each in statuses.values()) > MAX_BYTES:
        raise AdminError(
            f"The files of {package.title} pass the limit of {MAX_FILES:,} files or "
            f"{MAX_BYTES // 2**20} MB. Move it to a folder of its own, or declare fewer files."
        )
    return [
        BundledFile(
            name=name_in_copy(package, path),
            content=plan.masked.get(path) or shared_files.read_bytes(path),
            modified=status.st_mtime,
            mode=stat.S_IMODE(status.st_mode),
            is_masked=path in plan.masked,
        )
        for path, status in statuses.items()
    ]


def name_in_copy(package: Package, path: Path) -> str:
    """Returns a file's path from the folder that holds its package."""
    return path.relative_to(Path(package.location).parent).as_posix()


def folder_name(package: Package, files: list[BundledFile]) -> str:
    """Returns where a copy goes, from the environment's folder.

    That differs when any file does, so a new version never overwrites what a restore needs.
    """
    digests = [(file.name, _digest(file)) for file in files]
    digest_of_all = hashlib.sha256(repr(digests).encode()).hexdigest()
    stem = file_name(Path(package.location).stem)[:_LONGEST_STEM]
    return f"packages/{stem}-{digest_of_all[:8]}"


def write(files: list[BundledFile], folder: Path) -> None:
    """Makes a folder with these files, whole or not at all."""
    if folder.exists():
        _refuse_changed_copy(files, folder)
        return
    aside = path_aside(folder)
    try:
        for file in files:
            _write_file(file, aside)
        shared_files.replace(aside, folder)
    except OSError as error:
        raise AdminError(f"Cannot copy the package to {folder}: {error.strerror}.") from None
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _write_file(file: BundledFile, folder: Path) -> None:
    path = folder / file.name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise AdminError(f'The package has a file, "{file.name}", that would leave its folder.')
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.content)
    os.utime(path, (file.modified, file.modified))
    path.chmod(file.mode & 0o777)


def _refuse_changed_copy(files: list[BundledFile], folder: Path) -> None:
    for file in files:
        # The user is meant to put the password back into a masked file.
        if not file.is_masked and trust.digest(folder / file.name) != _digest(file):
            raise AdminError(
                f"{folder} has been changed since it was copied there. Move it away first."
            )


def _digest(file: BundledFile) -> str:
    return hashlib.sha256(file.content).hexdigest()
