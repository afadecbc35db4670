"""Decides which files go along in an export, a promotion or a clone, and why others stay."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry, user_folders
from admin_gui.environment.folder import CONTEXT, OWN_FILES
from admin_gui.environment.properties import properties_ending
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.packages import Package
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.model.transfers import CopyPreview, ReasonToStay
from admin_gui.packages.java.settings import java_settings
from admin_gui.packages.loading.module_files import COMPILED_SUFFIXES
from admin_gui.packages.locations import jars_in
from admin_gui.packages.scan import catalog, package_files
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.parameters import Parameter, Stored

#: Where the examples and the built-in targets write unless told otherwise.
OUTPUT = "out"
#: Where an environment keeps sample events.
SAMPLE_EVENTS = "events"

_CODE_SUFFIXES = (".py", ".jar", ".whl", ".zip", *COMPILED_SUFFIXES)
_KEY_SUFFIX = re.compile(r"\.(key|p12|pfx|pk?8|jks|jceks|keystore|keytab|ppk)", re.IGNORECASE)
_KEY_PARAMETER = re.compile(r"key(store|tab)?[-_.]?(file|path)?\Z", re.IGNORECASE)
_TLS_FILE_OPTION = re.compile(r"ssl_?(key|cert|rootcert|ca)", re.IGNORECASE)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
_CERTIFICATE = re.compile(rb"^-----BEGIN CERTIFICATE-----", re.MULTILINE)
_SQLITE_URL = re.compile(r"\s*sqlite(?:\+\w+)?:///([^?]+)", re.IGNORECASE)
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")
#: So much of a file is searched for a key or a certificate.
_SEARCHED_BYTES = 2**20


@dataclass
class CopyPlan:
    """The files that go along, and the files and whole folders that stay behind."""

    files: list[Path] = field(default_factory=list)
    #: What goes in the place of a file that holds a password.
    masked: dict[Path, bytes] = field(default_factory=dict)
    left_behind: dict[Path, ReasonToStay] = field(default_factory=dict)

    def preview(self, loaded: LoadedEnvironment) -> CopyPreview:
        """Returns what the operator sees of it."""
        stored = loaded.environment.stored_path
        return CopyPreview(
            environment_name=loaded.name,
            files=[stored(path) for path in self.files],
            masked=[stored(path) for path in self.masked],
            left_behind={stored(path): self.left_behind[path] for path in sorted(self.left_behind)},
        )

    def refuse_unseen_files(self, loaded: LoadedEnvironment, seen: CopyPreview | None) -> None:
        """Raises `AdminError` if it has a file that was not in the preview, if there was one."""
        if seen is not None and not set(self.preview(loaded).files) <= set(seen.files):
            raise AdminError(
                f"{loaded.name} has more files now than were listed, so nothing was copied. "
                "Do it again."
            )


def for_package(loaded: LoadedEnvironment, package: Package) -> CopyPlan:
    """Plans the copy of one package that is a file or a folder."""
    return _plan(loaded, [package], own_files=set(), listed_folders=[])


def for_environment(loaded: LoadedEnvironment, packages: list[Package]) -> CopyPlan:
    """Plans the copy of an environment's own files, with those of these packages."""
    own_files = {path for path in _own_files(loaded) if path.is_relative_to(loaded.folder)}
    return _plan(loaded, packages, own_files, listed_folders=[loaded.folder])


def _plan(
    loaded: LoadedEnvironment,
    packages: list[Package],
    own_files: set[Path],
    listed_folders: list[Path],
) -> CopyPlan:
    """Plans which of `own_files` and of the files that the packages load are copied.

    All else in the packages and the `listed_folders` is named as staying behind.
    """
    wanted = set(own_files)
    masked: dict[Path, bytes] = {}
    for package in packages:
        wanted |= _loaded_files(loaded, package)
        masked |= package_files.masked_requirements(package)
    rules = _CopyRules(loaded)
    plan = CopyPlan()
    for path in sorted(wanted):
        if rules.is_settings(path):
            continue
        reason = rules.reason_to_stay(path)
        if reason:
            plan.left_behind[path] = reason
        else:
            plan.files.append(path)
    plan.masked = {path: masked[path] for path in plan.files if path in masked}
    folders = [*listed_folders, *(Path(package.location) for package in packages)]
    for path in _neighbours({*plan.files, *plan.left_behind}, folders):
        if not rules.is_settings(path):
            plan.left_behind[path] = rules.reason_to_stay(path) or ReasonToStay.UNUSED
    return plan


def _neighbours(files: set[Path], within: list[Path]) -> Iterator[Path]:
    """Yields the other files, and the folders that hold none of these, `within` some folders."""
    their_folders = {folder for path in files for folder in path.parents}
    for folder in their_folders | set(within):
        if not os.path.isdir(folder) or not any(map(folder.is_relative_to, within)):
            continue
        for path in folder.iterdir():
            if path not in files and path not in their_folders and not is_clutter(path):
                yield path


def is_clutter(path: Path) -> bool:
    """Tells whether a file is hidden, or one that Python makes by itself."""
    return path.name.startswith(".") or path.name == "__pycache__"


def is_key(path: Path) -> bool:
    """Tells whether a file is a key store, or holds a private key."""
    real = registry.real(path)
    if real == registry.real(user_folders.key_file()) or _KEY_SUFFIX.fullmatch(real.suffix):
        return True
    return path.suffix.lower() not in _CODE_SUFFIXES and _holds(real, _PRIVATE_KEY)


def _loaded_files(loaded: LoadedEnvironment, package: Package) -> set[Path]:
    scan = loaded.scans.get(package)
    if scan is None or scan.is_withheld:
        scan = catalog.remembered(package)
    return package_files.loaded_files(package, scan)


def _own_files(loaded: LoadedEnvironment) -> Iterator[Path]:
    """Yields the Java libraries, the sample events, what sources read, and the certificates."""
    libraries = java_settings(loaded.environment).libraries
    for name in jars_in(libraries):
        yield Path(libraries, name)
    yield from _files_under(loaded.folder / SAMPLE_EVENTS)
    for entry in loaded.environment.entries():
        for _, path in _named_paths(loaded, entry):
            if not path.is_relative_to(loaded.folder) or path == loaded.folder:
                continue
            if entry.kind == Kind.SOURCE:
                for match in [path, *map(Path, glob.glob(str(path)))]:
                    yield from _files_under(match)
            elif _holds(path, _CERTIFICATE):
                yield path


def _files_under(path: Path) -> Iterator[Path]:
    if os.path.isfile(path):
        yield path
    for folder, _, names in os.walk(path):
        for name in names:
            if os.path.isfile(Path(folder, name)):
                yield Path(folder, name)


def _named_paths(loaded: LoadedEnvironment, entry: Entry) -> Iterator[tuple[str, Path]]:
    """Yields each path in a setting, a table or a URL, after the key or option that names it."""
    absolute = loaded.environment.absolute
    for parameter, text in _texts(loaded, entry):
        if not text.strip() or "\0" in text:
            continue
        if parameter.is_path:
            yield parameter.key, absolute(text)
        elif "://" in text:
            for name, value in parse_qsl(text.partition("?")[2]):
                if _TLS_FILE_OPTION.fullmatch(name) and "\0" not in value:
                    yield name, absolute(value)
        database = _SQLITE_URL.match(text)
        if database and entry.kind == Kind.TARGET:
            for suffix in _SQLITE_SUFFIXES:
                yield parameter.key, absolute(database[1].strip() + suffix)


def _texts(loaded: LoadedEnvironment, entry: Entry) -> Iterator[tuple[Parameter, str]]:
    """Yields the text of each setting and each cell, stored or by default."""
    parameters = loaded.view.parameters(entry)
    settings = loaded.settings(entry, with_properties=PROPERTIES in parameters)
    for key, parameter in parameters.items():
        if not parameter.is_table:
            yield from _with_defaults([parameter], settings)
            continue
        try:
            rows = parameter.rows(settings.get(key))
        except InvalidValue:
            continue
        for row in rows:
            yield from _with_defaults(parameter.columns, dict(row))


def _with_defaults(
    parameters: Iterable[Parameter], values: dict[str, Stored]
) -> Iterator[tuple[Parameter, str]]:
    for parameter in parameters:
        text = values.get(parameter.key, parameter.default)
        if isinstance(text, str):
            yield parameter, text


def _holds(path: Path, pattern: re.Pattern[bytes]) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with shared_files.open_to_read(path) as file:
            return pattern.search(file.read(_SEARCHED_BYTES)) is not None
    except OSError:
        return False


class _CopyRules:
    """Knows the files that are never copied, whatever wants them."""

    def __init__(self, loaded: LoadedEnvironment) -> None:
        names = {loaded.name, *registry.listed().values()}
        self._table_endings = tuple(map(properties_ending, names))
        key_files = [user_folders.key_file(), loaded.environment.secrets.key_file()]
        self._keys = set(map(registry.real, key_files))
        self._outputs = {registry.real(loaded.folder / OUTPUT)}
        for entry in loaded.environment.entries():
            for key, path in _named_paths(loaded, entry):
                if _KEY_PARAMETER.search(key):
                    self._keys.add(registry.real(path))
                elif entry.kind == Kind.TARGET and not _holds(path, _CERTIFICATE):
                    self._outputs.add(registry.real(path))
        # Where a target writes beside a package, only the package's own files are wanted anyway.
        packages = [registry.real(package.location) for package in loaded.packages]
        self._output_folders = {
            folder
            for folder in self._outputs
            if not any(package.is_relative_to(folder) for package in packages)
        }

    def is_settings(self, path: Path) -> bool:
        """Tells an environment's settings, which are copied apart, and its state, which is not."""
        if path.name.endswith(self._table_endings):
            return True
        return any(
            each.name in OWN_FILES and os.path.exists(each.with_name(CONTEXT))
            for each in (path, *path.parents)
        )

    def reason_to_stay(self, path: Path) -> ReasonToStay | None:
        """Says why a file must not be copied, if it must not."""
        real = registry.real(path)
        if real in self._keys or is_key(path):
            return ReasonToStay.KEY
        if real in self._outputs or not self._output_folders.isdisjoint(real.parents):
            return ReasonToStay.OUTPUT
        if path.name.startswith("."):
            return ReasonToStay.HIDDEN
        return None
