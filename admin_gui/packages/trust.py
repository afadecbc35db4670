"""Holds a package back until someone has accepted its code.

That applies in a protected environment, and to the packages that came in an archive or from a
server.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from admin_gui.environment.files import stamp, write_file
from admin_gui.environment.folder import CONTEXT, OWN_FILES, STATE, Environment, state_folder
from admin_gui.model.packages import BUILTIN, Package, PackageForm, Scan
from admin_gui.model.standard_settings import PROTECTED, setting
from admin_gui.packages.java.settings import java_settings
from admin_gui.packages.loading.module_files import own_code
from admin_gui.packages.locations import jars_in
from admin_gui.sdk import shared_files

_CODE_SUFFIXES = (".py", ".jar", ".class", ".whl", ".zip", ".so", ".pyd", ".dll")
_MOST_FILES_NAMED = 5

#: The digest of each file of code, by its path; for an installed distribution, its version.
Code = dict[str, str]


@dataclass
class _Acceptances:
    """The file `accepted.json`, in which a package goes by its stored location."""

    packages: dict[str, Code] = field(default_factory=dict)
    #: The packages that came in an archive or from a server, and have never been accepted.
    imported: list[str] = field(default_factory=list)

    @staticmethod
    def path(folder: Path) -> Path:
        return folder / STATE / "accepted.json"

    @classmethod
    def read(cls, folder: Path) -> _Acceptances:
        try:
            stored = json.loads(shared_files.read_bytes(cls.path(folder)))
            return cls(dict(stored.get("packages", {})), list(stored.get("imported", [])))
        except (OSError, ValueError, TypeError, AttributeError):
            return cls()

    def write(self, folder: Path) -> None:
        state_folder(folder)
        write_file(self.path(folder), json.dumps(vars(self), indent=1).encode())


def withheld(environment: Environment, packages: Iterable[Package]) -> dict[Package, Scan]:
    """Returns what stands in for the scan of each package that may not run yet."""
    acceptances = _Acceptances.read(environment.folder)
    is_protected = _is_protected(environment)
    if not is_protected and not acceptances.imported:
        return {}
    found = {}
    for package in packages:
        location = _stored_location(environment, package)
        if package == BUILTIN or not (is_protected or location in acceptances.imported):
            continue
        code = code_of(environment, package)
        accepted = acceptances.packages.get(location, {})
        if code and code != accepted:
            found[package] = _withheld_scan(environment, package, code, accepted)
    return found


def why_withheld(environment: Environment, package: Package) -> str:
    """Says what keeps a withheld package from running, without a full stop."""
    acceptances = _Acceptances.read(environment.folder)
    accepted = acceptances.packages.get(_stored_location(environment, package), {})
    return _cause(code_of(environment, package), accepted)


def accept(environment: Environment, packages: Iterable[Package]) -> None:
    """Lets these packages run as they are now."""
    acceptances = _Acceptances.read(environment.folder)
    if not _is_protected(environment) and not acceptances.imported:
        return
    accepted = {
        _stored_location(environment, package): code_of(environment, package)
        for package in packages
    }
    acceptances.packages |= accepted
    acceptances.imported = [each for each in acceptances.imported if each not in accepted]
    acceptances.write(environment.folder)


@contextlib.contextmanager
def undone_on_error(folder: Path) -> Iterator[None]:
    """Takes back what the block has accepted, if it ends in an error or a question."""
    earlier = _Acceptances.read(folder)
    try:
        yield
    except BaseException:
        if _Acceptances.read(folder) != earlier:
            earlier.write(folder)
        raise


def distrust(folder: Path, locations: list[str]) -> None:
    """Holds these packages of a new environment back until they are accepted."""
    _Acceptances(imported=locations).write(folder)


def hold(environment: Environment, package: Package) -> None:
    """Holds one more package back, unless its present code has been accepted before."""
    acceptances = _Acceptances.read(environment.folder)
    location = _stored_location(environment, package)
    if location not in acceptances.imported:
        acceptances.imported.append(location)
        acceptances.write(environment.folder)


def code_of(environment: Environment, package: Package) -> Code:
    """Returns what is accepted: all code within the package's reach, but for other packages."""
    if package.form == PackageForm.DISTRIBUTION:
        from importlib.metadata import distributions  # slow to import, and seldom needed

        versions = (each.version for each in distributions(name=package.location))
        return {"version": next(versions, "")}
    path = Path(package.location)
    registered = [
        environment.absolute(location)
        for form, location in environment.context.packages
        if form == "path"
    ]
    code = {}
    for file in _within_reach(path):
        if file.suffix.lower() not in _CODE_SUFFIXES:
            continue
        if file.is_relative_to(path) or not any(map(file.is_relative_to, registered)):
            code[file.relative_to(path.parent).as_posix()] = digest(file)
    if code and package.is_jar:
        libraries = java_settings(environment).libraries
        for name in jars_in(libraries):
            jar = Path(libraries, name)
            code[environment.stored_path(jar)] = digest(jar)
    return code


def digest(path: Path) -> str:
    """Returns the digest of a file, or nothing if it cannot be read."""
    return _digest(path, tuple(stamp(path) or ()))


def own_digest(package: Package) -> str:
    """Returns a digest of a file's or folder's own code, without what lies beside it."""
    if package.form != PackageForm.PATH:
        return ""
    path = Path(package.location)
    if not path.is_dir():
        return _digest_of_all(_files_under(path))
    return _digest_of_all(own_code(path))


def former_own_digest(package: Package) -> str:
    """Returns the digest as a history of format 1 has it, with a folder's tests and builds."""
    path = Path(package.location)
    return _digest_of_all(
        file for file in _files_under(path) if file == path or file.suffix.lower() in _CODE_SUFFIXES
    )


def _is_protected(environment: Environment) -> bool:
    return bool(setting(environment.context.own, PROTECTED))


def _stored_location(environment: Environment, package: Package) -> str:
    if package.form == PackageForm.PATH:
        return environment.stored_path(Path(package.location))
    return package.location


def _withheld_scan(environment: Environment, package: Package, code: Code, accepted: Code) -> Scan:
    error = f"{_cause(code, accepted)}, so it does not run here until you accept it."
    watched = [str(_Acceptances.path(environment.folder)), package.location]
    for name in _changed_files(code, accepted):
        watched.append(str(Path(package.location).parent / name))
        watched.append(str(environment.folder / name))
    stamps = {path: stamp(path) for path in watched}
    return Scan(package, error=error, is_withheld=True, stamps=stamps)


def _cause(code: Code, accepted: Code) -> str:
    if not accepted:
        return "It has not been accepted"
    names = _changed_files(code, accepted)[:_MOST_FILES_NAMED]
    return f"Its files have changed ({', '.join(names)})"


def _changed_files(code: Code, accepted: Code) -> list[str]:
    return sorted(name for name in code | accepted if code.get(name) != accepted.get(name))


def _within_reach(path: Path) -> Iterator[Path]:
    """Yields all that a package could import: its own files, and those beside it."""
    if not os.path.exists(path):
        return
    is_in_environment = (path.parent / CONTEXT).exists()
    for neighbour in sorted(path.parent.iterdir()):
        is_ours = is_in_environment and neighbour.name in OWN_FILES
        if neighbour == path or (not is_ours and _is_importable(neighbour)):
            yield from _files_under(neighbour)


def _is_importable(path: Path) -> bool:
    if _is_hidden(path):
        return False
    return path.is_file() or path.name == "META-INF" or os.path.exists(path / "__init__.py")


def _is_hidden(path: Path) -> bool:
    is_virtual_environment = os.path.exists(path / "pyvenv.cfg")
    return path.name.startswith(".") or path.name == "__pycache__" or is_virtual_environment


def _files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    if not path.is_dir():
        return
    is_link_to_ancestor = path.parent.resolve().is_relative_to(path.resolve())
    if is_link_to_ancestor:
        return
    for inner in sorted(path.iterdir()):
        if not _is_hidden(inner):
            yield from _files_under(inner)


@lru_cache(maxsize=20_000)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    """The file's `version` is a part of the cache's key."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _digest_of_all(files: Iterable[Path]) -> str:
    digests = "".join(map(digest, files))
    if not digests:
        return ""
    return hashlib.sha256(digests.encode()).hexdigest()[:16]
