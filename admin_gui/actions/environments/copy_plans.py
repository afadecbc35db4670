"""Decides which files go along in an export, a promotion or a clone, and why the others stay behind."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from urllib.parse import parse_qsl

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry, user_folders
from admin_gui.environment.folder import CONTEXT, HISTORY, LOGS, SECRETS, STATE
from admin_gui.model.entries import Entry
from admin_gui.model.naming import file_name
from admin_gui.model.packages import Package
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.packages.java.settings import JavaSettings
from admin_gui.packages.loading.loader import COMPILED_SUFFIXES
from admin_gui.packages.scan import catalog, package_files
from admin_gui.packages.scan.locations import jars_in
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Parameter

#: Where the examples and the built-in targets write unless told otherwise.
OUTPUT = "out"
#: Where an environment keeps sample events.
SAMPLE_EVENTS = "events"

_ENVIRONMENTS_OWN = (CONTEXT, SECRETS, STATE, LOGS, HISTORY)
_CODE_SUFFIXES = (".py", ".jar", ".whl", ".zip", *COMPILED_SUFFIXES)
_KEY_SUFFIXES = (
    ".key",
    ".p12",
    ".pfx",
    ".p8",
    ".pk8",
    ".jks",
    ".jceks",
    ".keystore",
    ".keytab",
    ".ppk",
)
_KEY_PARAMETER = re.compile(r"key(store|tab)?[-_.]?(file|path)?\Z", re.IGNORECASE)
_TLS_FILE_OPTION = re.compile(r"ssl_?(key|cert|rootcert|ca)", re.IGNORECASE)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
_CERTIFICATE = re.compile(rb"^-----BEGIN CERTIFICATE-----", re.MULTILINE)
_SQLITE_URL = re.compile(r"\s*sqlite(?:\+\w+)?:///([^?]+)", re.IGNORECASE)
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")
#: So much of a file is searched for a key or a certificate.
_SEARCHED_BYTES = 2**20


class Reason(Enum):
    """Why a file stays behind."""

    KEY = "a key"
    OUTPUT = "a target may write it"
    HIDDEN = "hidden"
    UNUSED = "no package loads or declares it"


@dataclass
class CopyPlan:
    """The files that go along, and the files and whole folders that stay behind."""

    files: list[Path] = field(default_factory=list)
    left_behind: dict[Path, Reason] = field(default_factory=dict)

    def describe(self, setup: LoadedEnvironment) -> list[str]:
        """Returns the lines that the operator reads before anything is copied."""
        shown = setup.environment.stored_path
        lines = ["Goes along:", f"  {CONTEXT} and property tables, without secrets"]
        lines += [f"  {shown(path)}" for path in self.files]
        if self.left_behind:
            lines.append("Stays behind:")
            lines += [
                f"  {shown(path)} ({reason.value})"
                for path, reason in sorted(self.left_behind.items())
            ]
        return lines


def for_package(setup: LoadedEnvironment, package: Package) -> CopyPlan:
    """Plans the copy of one package that is a file or a folder."""
    wanted = _loaded_files(setup, package)
    return _Sorter(setup).plan(wanted, [Path(package.location)])


def for_environment(setup: LoadedEnvironment, packages: Iterable[Package]) -> CopyPlan:
    """Plans the copy of an environment's own files, with those of these packages."""
    wanted = {path for path in _own_files(setup) if path.is_relative_to(setup.folder)}
    folders = [setup.folder]
    for package in packages:
        wanted |= _loaded_files(setup, package)
        folders.append(Path(package.location))
    return _Sorter(setup).plan(wanted, folders)


def _loaded_files(setup: LoadedEnvironment, package: Package) -> set[Path]:
    scan = setup.scans.get(package)
    if scan is None or scan.is_withheld:
        scan = catalog.remembered(package)
    return package_files.loaded_files(package, scan)


def _own_files(setup: LoadedEnvironment) -> Iterator[Path]:
    """Yields the Java libraries, the sample events, what the sources read, and the targets' certificates."""
    libraries = JavaSettings.of(setup.environment).libraries
    yield from (Path(libraries, name) for name in jars_in(libraries))
    yield from _files_under(setup.folder / SAMPLE_EVENTS)
    for entry in setup.environment.entries():
        for _, path in _named_paths(setup, entry):
            if not path.is_relative_to(setup.folder) or path == setup.folder:
                continue
            if entry.kind == "source":
                for match in [path, *map(Path, glob.glob(str(path)))]:
                    yield from _files_under(match)
            elif _holds(path, _CERTIFICATE):
                yield path


def _files_under(path: Path) -> Iterator[Path]:
    if os.path.isfile(path):
        yield path
    for folder, _, names in os.walk(path):
        yield from (Path(folder, name) for name in names if os.path.isfile(Path(folder, name)))


def _named_paths(setup: LoadedEnvironment, entry: Entry) -> Iterator[tuple[str, Path]]:
    """Yields each file or folder that a setting names, also in a table or a URL, after the key or option that does."""
    for parameter, text in _texts(setup, entry):
        if parameter.is_path:
            yield parameter.key, setup.environment.absolute(text)
        elif "?" in text and "://" in text:
            yield from _certificates_and_keys(setup, text)
        if entry.kind == "target" and (url := _SQLITE_URL.match(text)):
            for suffix in _SQLITE_SUFFIXES:
                yield parameter.key, setup.environment.absolute(url[1].strip() + suffix)


def _certificates_and_keys(setup: LoadedEnvironment, url: str) -> Iterator[tuple[str, Path]]:
    for name, value in parse_qsl(url.partition("?")[2]):
        if _TLS_FILE_OPTION.fullmatch(name) and "\0" not in value:
            yield name, setup.environment.absolute(value)


def _texts(setup: LoadedEnvironment, entry: Entry) -> Iterator[tuple[Parameter, str]]:
    parameters = setup.view.parameters(entry)
    settings = setup.settings(entry, with_properties=PROPERTIES in parameters)
    for key, parameter in parameters.items():
        columns = [parameter]
        rows = [settings]
        if parameter.is_table:
            columns = list(parameter.columns)
            try:
                rows = [dict(row) for row in parameter.rows(settings.get(key))]
            except InvalidValue:
                continue
        for row in rows:
            for column in columns:
                text = row.get(column.key, column.default)
                if isinstance(text, str) and text.strip() and "\0" not in text:
                    yield column, text


def _holds(path: Path, mark: re.Pattern[bytes]) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return mark.search(file.read(_SEARCHED_BYTES)) is not None
    except OSError:
        return False


class _Sorter:
    """Keeps keys and targets' output out of the files that are wanted, whatever wants them."""

    def __init__(self, setup: LoadedEnvironment) -> None:
        self._setup = setup
        names = {setup.name, *registry.listed().values()}
        self._table_endings = tuple(f".{file_name(name)}.properties" for name in names)
        self._keys = {user_folders.key_file().resolve()}
        self._outputs = {(setup.folder / OUTPUT).resolve()}
        for entry in setup.environment.entries():
            for key, path in _named_paths(setup, entry):
                if _KEY_PARAMETER.search(key):
                    self._keys.add(registry.real(path))
                elif entry.kind == "target" and not _holds(path, _CERTIFICATE):
                    self._outputs.add(registry.real(path))
        # Where a target writes beside a package, only the package's own files are wanted there in the first place.
        self._output_folders = {
            folder
            for folder in self._outputs
            if not any(
                registry.real(package.location).is_relative_to(folder) for package in setup.packages
            )
        }

    def plan(self, wanted: set[Path], folders: list[Path]) -> CopyPlan:
        """Whatever else lies in the `folders` is listed as staying behind."""
        plan = CopyPlan()
        for path in sorted(wanted):
            if self._is_settings(path):
                continue
            if reason := self._objection(path):
                plan.left_behind[path] = reason
            else:
                plan.files.append(path)
        sorted_out = {*plan.files, *plan.left_behind}
        their_folders = {folder for path in sorted_out for folder in path.parents}
        for folder in their_folders | set(folders):
            if not os.path.isdir(folder) or not any(map(folder.is_relative_to, folders)):
                continue
            for path in folder.iterdir():
                is_clutter = path.name.startswith(".") or path.name == "__pycache__"
                if path not in sorted_out and path not in their_folders and not is_clutter:
                    self._leave(plan, path)
        return plan

    def _leave(self, plan: CopyPlan, path: Path) -> None:
        if not self._is_settings(path):
            plan.left_behind[path] = self._objection(path) or Reason.UNUSED

    def _is_settings(self, path: Path) -> bool:
        """An environment's settings are copied apart, without their secrets, and its state never is."""
        if path.name.endswith(self._table_endings):
            return True
        own = (each for each in (path, *path.parents) if each.name in _ENVIRONMENTS_OWN)
        return any(os.path.exists(each.with_name(CONTEXT)) for each in own)

    def _objection(self, path: Path) -> Reason | None:
        real = registry.real(path)
        is_code = path.suffix.lower() in _CODE_SUFFIXES
        if real in self._keys or real.suffix.lower() in _KEY_SUFFIXES:
            return Reason.KEY
        if not is_code and _holds(real, _PRIVATE_KEY):
            return Reason.KEY
        if real in self._outputs or not self._output_folders.isdisjoint(real.parents):
            return Reason.OUTPUT
        return Reason.HIDDEN if path.name.startswith(".") else None
