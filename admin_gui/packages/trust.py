"""Holds a package back until someone has accepted its code: in a protected environment, and after an import."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from admin_gui.environment.files import stamp, write_file
from admin_gui.environment.folder import (
    CONTEXT,
    HISTORY,
    LOGS,
    SECRETS,
    STATE,
    Environment,
    state_folder,
)
from admin_gui.model.packages import Package, Scan
from admin_gui.model.standard_settings import PROTECTED, setting
from admin_gui.packages.java.settings import JavaSettings
from admin_gui.packages.scan.locations import jars_in

_CODE = (".py", ".jar", ".class", ".whl", ".zip", ".so", ".pyd", ".dll")
#: In the record: the packages that came in an archive, and have never been accepted.
_IMPORTED = "imported"


def _path(folder: Path) -> Path:
    return folder / STATE / "accepted.json"


def _record(folder: Path) -> dict[str, Any]:
    try:
        return {"packages": {}, **json.loads(_path(folder).read_bytes())}
    except (OSError, ValueError, TypeError):
        return {"packages": {}}


def _within_reach(package: Package) -> list[Path]:
    """All that a package could import, which is more than it does: its own files and those beside it."""
    if package.form != "path" or not os.path.exists(path := Path(package.location)):
        return []
    own = (CONTEXT, SECRETS, STATE, LOGS, HISTORY) if (path.parent / CONTEXT).exists() else ()
    found: list[Path] = []
    for each in sorted(path.parent.iterdir()):
        is_code = each.name == "META-INF" or os.path.exists(each / "__init__.py")
        if each == path or (
            each.name not in own and not _is_hidden(each) and (each.is_file() or is_code)
        ):
            found += _under(each)
    return found


def _is_hidden(path: Path) -> bool:
    return (
        path.name.startswith(".")
        or path.name == "__pycache__"
        or os.path.exists(path / "pyvenv.cfg")
    )


def _under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and not path.parent.resolve().is_relative_to(path.resolve()):
        for inner in sorted(path.iterdir()):
            if not _is_hidden(inner):
                yield from _under(inner)


@lru_cache(maxsize=20_000)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def digest(path: Path) -> str:
    return _digest(path, tuple(stamp(path) or ()))


def own_digest(package: Package) -> str:
    """Of the package's own code, without what lies beside it. Empty for one that is not a file or folder."""
    if package.form != "path":
        return ""
    path = Path(package.location)
    if not path.is_dir():
        return _digest_of_all(_under(path))
    from admin_gui.packages.loading.loader import own_code

    return _digest_of_all(own_code(path))


def former_own_digest(package: Package) -> str:
    """As a history of format 1 has it, which counts a folder's tests and builds too."""
    path = Path(package.location)
    return _digest_of_all(
        each for each in _under(path) if each == path or each.suffix.lower() in _CODE
    )


def _digest_of_all(files: Iterable[Path]) -> str:
    digests = "".join(map(digest, files))
    return hashlib.sha256(digests.encode()).hexdigest()[:16] if digests else ""


def code_of(environment: Environment, package: Package) -> dict[str, str]:
    """What is accepted: the digest of each file of code, but for the other packages beside it."""
    if package.form == "distribution":
        from importlib.metadata import distributions

        return {
            "version": next((each.version for each in distributions(name=package.location)), "")
        }
    path = Path(package.location)
    others = [
        environment.absolute(at) for form, at in environment.context.packages if form == "path"
    ]
    code = {
        each.relative_to(path.parent).as_posix(): digest(each)
        for each in _within_reach(package)
        if each.suffix.lower() in _CODE
        and (each.is_relative_to(path) or not any(map(each.is_relative_to, others)))
    }
    if code and package.is_jar and (folder := JavaSettings.of(environment).libraries):
        code |= {
            environment.stored_path(Path(folder, name)): digest(Path(folder, name))
            for name in jars_in(folder)
        }
    return code


def _key(environment: Environment, package: Package) -> str:
    return (
        environment.stored_path(Path(package.location))
        if package.form == "path"
        else package.location
    )


def withheld(environment: Environment, packages: Iterable[Package]) -> dict[Package, Scan]:
    """For each package that may not run yet, what stands in for its scan."""
    record, is_protected = _record(environment.folder), setting(environment.context.own, PROTECTED)
    found = {}
    for package in packages if is_protected or record.get(_IMPORTED) else ():
        accepted = record["packages"].get(key := _key(environment, package))
        if package.form == "builtin" or (not is_protected and key not in record[_IMPORTED]):
            continue
        if (code := code_of(environment, package)) and code != accepted:
            changed = sorted(
                name
                for name in {*code, *(accepted or ())}
                if code.get(name) != (accepted or {}).get(name)
            )
            cause = (
                f"Its files have changed ({', '.join(changed[:5])})"
                if accepted
                else "It has not been accepted"
            )
            error = f"{cause}, so it does not run here. Accept it in the tree's menu, or with: target-admin accept DIR"
            paths = [str(_path(environment.folder)), package.location]
            paths += [
                str(base / name)
                for name in changed
                for base in (Path(package.location).parent, environment.folder)
            ]
            found[package] = Scan(
                package, error=error, is_withheld=True, stamps={path: stamp(path) for path in paths}
            )
    return found


def accept(environment: Environment, packages: Iterable[Package]) -> None:
    """Let these packages run as they are now."""
    record = _record(environment.folder)
    if setting(environment.context.own, PROTECTED) or record.get(_IMPORTED):
        accepted = {
            _key(environment, package): code_of(environment, package) for package in packages
        }
        record[_IMPORTED] = [key for key in record.get(_IMPORTED, []) if key not in accepted]
        _write(environment.folder, {**record, "packages": record["packages"] | accepted})


def distrust(folder: Path, locations: list[str]) -> None:
    _write(folder, {_IMPORTED: locations})


def _write(folder: Path, record: dict[str, Any]) -> None:
    state_folder(folder)
    write_file(_path(folder), json.dumps(record, indent=1).encode())
