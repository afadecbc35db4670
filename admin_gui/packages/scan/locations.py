"""Where packages lie, and which are gone."""

from __future__ import annotations

import os
import re
import site
import sys
import zlib
from pathlib import Path

from admin_gui.environment.files import stamp
from admin_gui.model.packages import Package, PackageForm
from admin_gui.sdk.errors import AdminError

#: The entry point group of an installed package.
GROUP = "target_adapter"
#: As the last part of a path that a scan depends on: which jars that folder has, whatever else comes and goes there.
EVERY_JAR = "*.jar"


def package_at(text_or_path: str | Path) -> Package:
    """An existing file or folder, or else the installed distribution of that name."""
    text = os.fspath(text_or_path)
    path = os.path.expanduser(text)
    if os.path.exists(path):
        return Package(PackageForm.PATH, os.path.abspath(path))
    if package := _installed_as(text):
        return package
    raise AdminError(
        f'There is no file or folder "{text}", and no installed distribution of that name with an entry point in the '
        f'group "{GROUP}".'
    )


def installed() -> list[Package]:
    from importlib.metadata import entry_points

    names = {entry.dist.name for entry in entry_points(group=GROUP) if entry.dist}
    return [Package(PackageForm.DISTRIBUTION, name) for name in sorted(names, key=str.casefold)]


def problem(package: Package) -> str:
    """What is missing, if the package is not there."""
    if package.form == PackageForm.PATH and not os.path.exists(package.location):
        return f"{package.location} is missing. Put it back, or register the package where it lies now."
    if package.form == PackageForm.DISTRIBUTION and not _installed_as(package.location):
        return (
            f'The distribution "{package.location}" is missing from {sys.prefix}. Install it again.'
        )
    return ""


def library_folders() -> list[str]:
    """The folders that change when a library is installed or removed."""
    folders = [*site.getsitepackages(), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    return [folder for folder in folders if os.path.isabs(folder)]


def first_stamps(package: Package) -> dict[str, list[int] | None]:
    """What every result depends on, even one for which nothing could be read."""
    paths = [*library_folders(), *([package.location] if package.form == PackageForm.PATH else [])]
    return {path: stamp(path) for path in paths}


def jars_in(folder: str) -> list[str]:
    try:
        return sorted(
            name for name in os.listdir(folder) if name.lower().endswith(".jar") and name[0] != "."
        )
    except OSError:
        return []


def stamp_of(path: str) -> list[int] | None:
    """As `stamp`, but it knows `EVERY_JAR`."""
    if path.endswith(EVERY_JAR):
        return [zlib.crc32(ascii(jars_in(os.path.dirname(path))).encode())]
    return stamp(path)


def _installed_as(name: str) -> Package | None:
    return next((each for each in installed() if _normal(each.location) == _normal(name)), None)


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
