"""Where packages lie, and which are gone."""

from __future__ import annotations

import os
import re
import site
import sys
import zlib
from pathlib import Path

from admin_gui.environment.files import stamp
from admin_gui.model.packages import Package, PackageForm, Stamps
from admin_gui.sdk.errors import AdminError

#: The entry point group of an installed package.
GROUP = "target_adapter"
#: A scan that depends on a path with this last part depends on which jars that folder has,
#: whatever else comes and goes there.
EVERY_JAR = "*.jar"


def package_at(text_or_path: str | Path) -> Package:
    """Returns an existing file or folder, or else the installed distribution of that name."""
    text = os.fspath(text_or_path)
    path = os.path.expanduser(text)
    if os.path.exists(path):
        return Package(PackageForm.PATH, os.path.abspath(path))
    package = _installed_as(text)
    if package is None:
        raise AdminError(
            f'There is no file or folder "{text}", and no installed distribution of that name '
            f'with an entry point in the group "{GROUP}".'
        )
    return package


def installed() -> list[Package]:
    """Returns the installed distributions that are packages, by name."""
    from importlib.metadata import entry_points  # too slow for the window's warm start

    names = {entry.dist.name for entry in entry_points(group=GROUP) if entry.dist}
    return [Package(PackageForm.DISTRIBUTION, name) for name in sorted(names, key=str.casefold)]


def problem(package: Package) -> str:
    """Says what is missing, if the package is not there."""
    location = package.location
    if package.form == PackageForm.PATH and not os.path.exists(location):
        return f"{location} is missing. Put it back, or register the package where it lies now."
    if package.form == PackageForm.DISTRIBUTION and not _installed_as(location):
        return f'The distribution "{location}" is missing from {sys.prefix}. Install it again.'
    return ""


def library_folders() -> list[str]:
    """Returns the folders that change when a library is installed or removed."""
    folders = [*site.getsitepackages(), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    return [folder for folder in folders if os.path.isabs(folder)]


def first_stamps(package: Package) -> Stamps:
    """Returns what every scan depends on, even one for which nothing could be read."""
    paths = library_folders()
    if package.form == PackageForm.PATH:
        paths.append(package.location)
    return {path: stamp(path) for path in paths}


def jars_in(folder: str) -> list[str]:
    """Returns the names of the jars in a folder, in their order on the class path."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    return [name for name in names if name.lower().endswith(".jar") and not name.startswith(".")]


def stamp_of(path: str) -> list[int] | None:
    """Returns the `stamp` of a path, which may end in `EVERY_JAR`."""
    if path.endswith(EVERY_JAR):
        names = jars_in(os.path.dirname(path))
        return [zlib.crc32(ascii(names).encode())]
    return stamp(path)


def canonical_name(distribution: str) -> str:
    """Returns a distribution's name in the form in which pip compares it."""
    return re.sub(r"[-_.]+", "-", distribution).lower()


def _installed_as(name: str) -> Package | None:
    for package in installed():
        if canonical_name(package.location) == canonical_name(name):
            return package
    return None
