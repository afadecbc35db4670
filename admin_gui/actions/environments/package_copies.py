"""Reads and writes the copy of a package, with the files that it loads, for one environment."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import stat
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec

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
_LOCATION_OF_COPY = re.compile(r"packages/[^/]+-[0-9a-f]{8}(-\d+)?/[^/]+")
#: Windows reports every file as one that all may write.
_MOST_RIGHTS = 0o755

T = TypeVar("T")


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


def read_uploaded(path: Path, kind: type[T]) -> T:
    """Returns what a caller on another machine has put into a staged file."""
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError) as error:
        raise AdminError(f"Cannot read {path}: {error}.") from None


def refuse_lacking(title: str, files: list[BundledFile]) -> None:
    """Raises `AdminError` unless the package of this title is among the files of its copy."""
    if title == ".." or all(file.name.partition("/")[0] != title for file in files):
        raise AdminError(f"{title} has no file that could be copied. Choose the package's code.")


def is_copy(stored_location: str) -> bool:
    """Tells whether a package lies where an upload or a promotion puts one."""
    return bool(_LOCATION_OF_COPY.fullmatch(stored_location))


def name_in_copy(package: Package, path: Path) -> str:
    """Returns a file's path from the folder that holds its package."""
    return path.relative_to(Path(package.location).parent).as_posix()


def folder_name(title: str, files: list[BundledFile]) -> str:
    """Returns where a copy goes, from the environment's folder.

    That differs when any file does, so a new version never overwrites what a restore needs.
    """
    digests = [(file.name, _digest(file)) for file in files]
    digest_of_all = hashlib.sha256(repr(digests).encode()).hexdigest()
    stem = file_name(PurePosixPath(title).stem)[:_LONGEST_STEM]
    return f"packages/{stem}-{digest_of_all[:8]}"


def write(files: list[BundledFile], folder: Path) -> None:
    """Makes a folder with these files, whole or not at all."""
    if folder.exists():
        if not is_unchanged(files, folder):
            raise AdminError(
                f"{folder} has been changed since it was copied there. Move it away first."
            )
        return
    aside = path_aside(folder)
    try:
        for file in files:
            _write_file(file, aside)
        shared_files.replace(aside, folder)
    except OSError as error:
        raise AdminError(f"Cannot copy the package to {folder}: {error.strerror}.") from None
    except (ValueError, OverflowError) as error:
        raise AdminError(f"A file of the package has a faulty name or time: {error}.") from None
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _write_file(file: BundledFile, folder: Path) -> None:
    path = folder / file.name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise AdminError(f'The package has a file, "{file.name}", that would leave its folder.')
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.content)
    os.utime(path, (file.modified, file.modified))
    path.chmod(file.mode & _MOST_RIGHTS)


def is_unchanged(files: list[BundledFile], folder: Path) -> bool:
    """Tells whether a folder still has these files."""
    for file in files:
        # The user is meant to put the password back into a masked file.
        if not file.is_masked and trust.digest(folder / file.name) != _digest(file):
            return False
    return True


def _digest(file: BundledFile) -> str:
    return hashlib.sha256(file.content).hexdigest()
