"""Knows the libraries that were installed for one package, and puts them before all others."""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from admin_gui.environment import user_folders
from admin_gui.environment.files import write_file
from admin_gui.model.packages import BUILTIN, Package
from admin_gui.model.references import masked_credentials
from admin_gui.packages.locations import library_folders
from admin_gui.packages.process import failures
from admin_gui.packages.requirements import parsing
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from packaging.requirements import Requirement

#: Owns the libraries that were installed because they were missing. Every package finds them.
SHARED = BUILTIN


class Installation(NamedTuple):
    """Tells where a package's libraries lie, and which requirements they were installed for."""

    folder: Path | None = None
    lines: Sequence[str] = ()


class _InstallationRecord(msgspec.Struct, kw_only=True):
    """Is the content of installed.json, which names the installation that is in force.

    Each installation has a folder of its own, so writing this file switches over at once.
    """

    #: The package's location, for whoever looks at the file.
    package: str = ""
    #: The name of a folder beside the file.
    folder: str
    lines: list[str]


class RequirementsStatus(msgspec.Struct):
    """Tells what a package requires, and what of that is lacking."""

    lines: list[str] = []
    unmet: list[str] = []
    #: Says what is lacking and how to install it, or why the requirements cannot be read.
    problem: str = ""
    #: The package itself has declared what is lacking, so it must not run without it, or on
    #: another version of it.
    blocks_start: bool = False


def record_path(package: Package) -> Path:
    """Returns the file that names a package's installation."""
    # Compiled libraries fit one version of Python on one platform.
    owner = [
        "" if package == SHARED else os.path.realpath(package.location),
        sys.implementation.cache_tag,
        sysconfig.get_platform(),
    ]
    digest = hashlib.sha256(ascii(owner).encode()).hexdigest()
    return user_folders.data_folder() / "libraries" / digest[:16] / "installed.json"


def installation(package: Package) -> Installation:
    """Returns the installation that is in force, which is empty if there is none."""
    path = record_path(package)
    try:
        record = msgspec.convert(json.loads(shared_files.read_bytes(path)), _InstallationRecord)
    except (OSError, ValueError, msgspec.ValidationError):
        return Installation()
    folder = path.parent / record.folder
    if not os.path.isdir(folder):
        return Installation()
    return Installation(folder, record.lines)


def record_installation(package: Package, folder: Path, lines: Sequence[str]) -> None:
    """Puts in force the installation in a folder, which lies beside `record_path`."""
    record = _InstallationRecord(package=package.location, folder=folder.name, lines=list(lines))
    content = json.dumps(msgspec.to_builtins(record), indent=1)
    write_file(record_path(package), content.encode(), private=True)


def provide_shared(watch: Callable[[Path], None]) -> None:
    """Puts the shared libraries on the path, in the child, after the program's own."""
    # The folder, since a watched file counts as part of the package, which would need a restart.
    watch(record_path(SHARED).parent)
    folder = installation(SHARED).folder
    if folder:
        site.addsitedir(str(folder))
        failures.library_folders.append(os.path.join(folder, ""))


def provide(
    package: Package, unpacked: Path | None, watch: Callable[[Path], None]
) -> RequirementsStatus:
    """Puts a package's libraries on the path, in the child, and returns what is still lacking."""
    try:
        declared = parsing.declared(Path(package.location), unpacked, watch)
    except AdminError as error:
        return RequirementsStatus(problem=masked_credentials(str(error)))
    if not declared.lines:
        return RequirementsStatus()

    watch(record_path(package))
    installed = installation(package)
    unmet = _unmet(declared.lines, installed)
    if installed.folder:
        _put_first(installed.folder)
        failures.library_folders.append(os.path.join(installed.folder, ""))
    if not unmet:
        return RequirementsStatus(declared.lines)

    verb = "is" if len(unmet) == 1 else "are"
    problem = (
        f"It requires {shown(unmet)}, which {verb} not installed. "
        "Choose Install Requirements in the package's menu."
    )
    failures.import_advice = problem
    return RequirementsStatus(declared.lines, unmet, problem, blocks_start=declared.is_own)


def shown(lines: Iterable[str]) -> str:
    """Returns requirements as a list for the user, without their hashes and passwords."""
    return masked_credentials(", ".join(line.partition(" --hash")[0] for line in lines))


def _unmet(lines: list[str], installed: Installation) -> list[str]:
    path = list(sys.path)
    if installed.folder:
        path.insert(0, str(installed.folder))
    unmet = []
    for line in lines:
        if line in installed.lines:
            continue
        wanted = parsing.requirement(line)
        if wanted and not _is_met(wanted, path, set()):
            unmet.append(line)
    return unmet


def _is_met(wanted: Requirement, path: list[str], seen: set[str]) -> bool:
    """Tells whether a library is on a path in a fitting version, with what its extras need."""
    # These are slow to import, and most packages have no requirements.
    from importlib.metadata import distributions

    from packaging.requirements import Requirement

    seen.add(str(wanted))
    found = next(iter(distributions(name=wanted.name, path=path)), None)
    if found is None or wanted.url:
        return False
    try:
        if not wanted.specifier.contains(found.version, prereleases=True):
            return False
        if not wanted.extras:
            return True
        for needed in map(Requirement, found.requires or ()):
            if str(needed) in seen or not _is_for_extras(needed, wanted.extras):
                continue
            if not _is_met(needed, path, seen):
                return False
    except (ValueError, TypeError):
        return False
    return True


def _is_for_extras(needed: Requirement, extras: set[str]) -> bool:
    if needed.marker is None:
        return False
    return any(needed.marker.evaluate({"extra": extra}) for extra in extras)


def _put_first(folder: Path) -> None:
    """Puts a folder on the path after Python's own modules, and before every other library."""
    names = {name.partition(".")[0] for name in os.listdir(folder)}
    names -= {"admin_gui", *sys.stdlib_module_names}
    # Our code keeps the modules that it holds, and the package imports its own versions anew.
    if "msgspec" in names:
        importlib.import_module("admin_gui.sdk.intake")
    for module in list(sys.modules):
        if module.partition(".")[0] in names:
            del sys.modules[module]

    pythons_own = [entry for entry in sys.path if _is_part_of_python(entry)]
    others = [entry for entry in sys.path if entry not in pythons_own]
    sys.path[:] = [*pythons_own, str(folder), *others]
    site.addsitedir(str(folder))


def _is_part_of_python(entry: str) -> bool:
    is_under_python = entry.startswith((sys.base_prefix, sys.base_exec_prefix))
    return is_under_python and entry not in library_folders()
