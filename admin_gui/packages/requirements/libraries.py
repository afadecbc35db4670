"""The libraries that were installed for one package: where they lie, which are lacking, and how they come first."""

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

from admin_gui.environment import user_folders
from admin_gui.model.packages import Package
from admin_gui.packages.loading import failures
from admin_gui.packages.process.masking import masker
from admin_gui.packages.requirements import parsing
from admin_gui.packages.scan.locations import library_folders
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.shell import command_line

if TYPE_CHECKING:
    from packaging.requirements import Requirement


class Installation(NamedTuple):
    """The one that is in force. Each has a folder of its own, so that writing its record switches over at once."""

    folder: Path | None = None
    lines: Sequence[str] = ()


class Needs(NamedTuple):
    lines: Sequence[str] = ()
    unmet: Sequence[str] = ()
    #: For the user: what is lacking and how to install it, or why the declaration cannot be read.
    problem: str = ""
    #: The package itself has declared what is lacking, so it must not run without it, or on another version.
    is_binding: bool = False


def record_path(package: Package) -> Path:
    # Compiled libraries fit one version of Python on one platform.
    whose = ascii(
        [os.path.realpath(package.location), sys.implementation.cache_tag, sysconfig.get_platform()]
    )
    return (
        user_folders.data_folder()
        / "libraries"
        / hashlib.sha256(whose.encode()).hexdigest()[:16]
        / "installed.json"
    )


def installation(package: Package) -> Installation:
    try:
        record = json.loads((path := record_path(package)).read_bytes())
        folder = path.parent / record["folder"]
        return Installation(folder, list(record["lines"])) if folder.is_dir() else Installation()
    except (OSError, ValueError, LookupError, TypeError):
        return Installation()


def provide(package: Package, unpacked: Path | None, watch: Callable[[Path], None]) -> Needs:
    """In the child, before the package is imported."""
    try:
        lines, is_own = parsing.declared(Path(package.location), unpacked, watch)
    except AdminError as error:
        return Needs(problem=masker([])(str(error)))
    if not lines:
        return Needs()
    watch(record_path(package))
    folder, installed = installation(package)
    path = [str(folder), *sys.path] if folder else sys.path
    new = {line: parsing.requirement(line) for line in lines if line not in installed}
    unmet = [line for line, wanted in new.items() if wanted and not _is_met(wanted, path, set())]
    if folder:
        _put_first(folder)
    if not unmet:
        return Needs(lines)
    failures.import_advice = (
        f"It requires {shown(unmet)}, which {'is' if len(unmet) == 1 else 'are'} not installed. Choose Install "
        f"Requirements in the package's menu, or run: target-admin install DIR {command_line(package.location)}"
    )
    return Needs(lines, unmet, failures.import_advice, is_own)


def shown(lines: Iterable[str]) -> str:
    return masker([])(", ".join(line.partition(" --hash")[0] for line in lines))


def _is_met(wanted: Requirement, path: list[str], seen: set[str]) -> bool:
    from importlib.metadata import distributions

    from packaging.requirements import Requirement

    seen.add(str(wanted))
    there = next(iter(distributions(name=wanted.name, path=path)), None)
    try:
        if (
            there is None
            or wanted.url
            or not wanted.specifier.contains(there.version, prereleases=True)
        ):
            return False
        return all(
            _is_met(each, path, seen)
            for each in map(Requirement, (there.requires or ()) if wanted.extras else ())
            if each.marker and str(each) not in seen
            if any(each.marker.evaluate({"extra": extra}) for extra in wanted.extras)
        )
    except (ValueError, TypeError):
        return False


def _put_first(folder: Path) -> None:
    """After Python's own modules, and before every other library."""
    names = {name.partition(".")[0] for name in os.listdir(folder)} - {
        "admin_gui",
        *sys.stdlib_module_names,
    }
    if "msgspec" in names:
        importlib.import_module("admin_gui.sdk.intake")
    # Our code keeps the modules that it holds, and the package imports its own versions anew.
    for name in [each for each in sys.modules if each.partition(".")[0] in names]:
        del sys.modules[name]
    pythons = list(_pythons(sys.path))
    sys.path[:] = [*pythons, str(folder), *(each for each in sys.path if each not in pythons)]
    site.addsitedir(str(folder))


def _pythons(path: Iterable[str]) -> Iterable[str]:
    others = library_folders()
    return (
        each
        for each in path
        if each.startswith((sys.base_prefix, sys.base_exec_prefix)) and each not in others
    )
