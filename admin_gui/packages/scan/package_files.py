"""Finds the files that a package loads, without running any of its code."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import shlex
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from admin_gui.model.packages import Package, Scan
from admin_gui.packages.loading.loader import COMPILED_SUFFIXES, own_code
from admin_gui.packages.loading.versions import MAX_MANIFEST_BYTES, parse_manifest
from admin_gui.packages.requirements import parsing
from admin_gui.packages.scan.icons import SUFFIXES as ICON_SUFFIXES
from admin_gui.packages.scan.locations import jars_in
from admin_gui.sdk.errors import AdminError

#: How a Python class, and how a jar's manifest, declare the data files that they read.
_DECLARATION = "package_files"
_MANIFEST_DECLARATION = "package-files"
_MANIFEST = "META-INF/MANIFEST.MF"


def loaded_files(package: Package, scan: Scan | None) -> set[Path]:
    """Returns its modules or jars, icons, manifest and requirements, what it declares, and what its scan read.

    All of them lie in or under the folder that holds the package.
    """
    path = Path(package.location)
    beside = path.parent
    if path.name == "__init__.py":
        path = beside
    found = _of_jar(path) if package.is_jar else _of_python(path)
    found.update(map(Path, scan.stamps if scan else ()))
    normal = {Path(os.path.normpath(each)) for each in found}
    return {each for each in normal if each.is_relative_to(beside) and os.path.isfile(each)}


def _of_jar(jar: Path) -> set[Path]:
    """Every jar beside it is on its class path."""
    found = {jar.parent / name for name in jars_in(str(jar.parent))}
    with (
        contextlib.suppress(OSError, KeyError, zipfile.BadZipFile),
        zipfile.ZipFile(jar) as archive,
    ):
        for name in archive.namelist():
            if name.endswith(".class"):
                class_name = re.split(r"[/$]", name.removesuffix(".class"))[-1]
                found.update(_icons(class_name, [jar.parent]))
        with archive.open(_MANIFEST) as file:
            manifest = parse_manifest(file.read(MAX_MANIFEST_BYTES).decode(errors="replace"))
        for pattern in manifest.get(_MANIFEST_DECLARATION, "").split():
            found.update(_matching(pattern, jar.parent, jar))
    return found


def _of_python(path: Path) -> set[Path]:
    """Follows each import statement, since one within a function is not run by a scan."""
    roots = [path, path / "src", path.parent] if path.is_dir() else [path.parent]
    found = {root / _MANIFEST for root in roots}
    found.update(_requirement_files(path))
    waiting = own_code(path)
    while waiting:
        module = waiting.pop()
        if module in found:
            continue
        found.add(module)
        for node in _statements(module):
            if isinstance(node, ast.Import | ast.ImportFrom):
                waiting += _imported(node, module, roots)
            elif isinstance(node, ast.ClassDef):
                found.update(_icons(node.name, [module.parent, *roots]))
            elif module.suffix == ".py":
                for pattern in _declared_patterns(node, module):
                    found.update(_matching(pattern, module.parent, module))
    return found


def _statements(module: Path) -> Iterator[ast.AST]:
    """A module that cannot be read or parsed has none; its scan says why."""
    for source in _sources(module):
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError):
            continue
        yield from ast.walk(tree)


def _sources(module: Path) -> Iterator[bytes]:
    with contextlib.suppress(OSError, zipfile.BadZipFile):
        if module.suffix == ".py":
            yield module.read_bytes()
        elif module.suffix.lower() in (".zip", ".whl"):
            with zipfile.ZipFile(module) as archive:
                yield from (
                    archive.read(name) for name in archive.namelist() if name.endswith(".py")
                )


def _imported(
    statement: ast.Import | ast.ImportFrom, module: Path, roots: list[Path]
) -> Iterator[Path]:
    names = [alias.name for alias in statement.names]
    if isinstance(statement, ast.ImportFrom):
        names = [f"{statement.module or ''}.{name}" for name in names]
        if statement.level:
            roots = list(module.parents[statement.level - 1 : statement.level])
    for root in roots:
        for name in names:
            yield from _modules_named(name, root)


def _modules_named(dotted_name: str, root: Path) -> Iterator[Path]:
    """A Python package comes with all its modules, since it may import them by a name that it works out."""
    folder = root
    for name in filter(None, dotted_name.split(".")):
        if os.path.isfile(folder / name / "__init__.py"):
            yield from own_code(folder / name)
        elif os.path.isfile(folder / f"{name}.py"):
            yield folder / f"{name}.py"
        elif os.path.isdir(folder):
            yield from (
                each for each in folder.glob(f"{name}.*") if each.suffix in COMPILED_SUFFIXES
            )
        folder /= name


def _icons(class_name: str, folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        for suffix in ICON_SUFFIXES:
            yield folder / f"{class_name}{suffix}"


def _declared_patterns(statement: ast.AST, module: Path) -> list[str]:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if name == _DECLARATION:
            pass
        case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value) if (
            name == _DECLARATION
        ):
            pass
        case _:
            return []
    try:
        patterns = ast.literal_eval(value)
    except (ValueError, TypeError):
        patterns = None
    if not isinstance(patterns, list | tuple) or not all(
        isinstance(each, str) for each in patterns
    ):
        raise AdminError(
            f'{module}, line {value.lineno}: write {_DECLARATION} as a plain list, such as ["templates/*.html"].'
        )
    return list(patterns)


def _matching(pattern: str, folder: Path, declared_in: Path) -> Iterator[Path]:
    """A folder that matches stands for all that is in it."""
    try:
        matches = list(folder.glob(pattern))
    except (ValueError, NotImplementedError, IndexError):
        raise AdminError(
            f'{declared_in} declares "{pattern}", which is no path from its own folder.'
        ) from None
    for path in matches:
        yield path
        if path.is_dir():
            yield from path.rglob("*")


def _requirement_files(path: Path) -> list[Path]:
    """Returns the files of requirements, and the constraints and wheels that they name."""
    found: list[Path] = []
    try:
        lines = parsing.declared(path, None, found.append).lines
    except AdminError:
        return found  # Problems reports requirements that cannot be read
    for line in lines:
        option, _, value = line.partition(" ")
        if option in ("-c", "--constraint"):
            found.append(Path(shlex.split(value)[0]))
        elif option in ("-f", "--find-links"):
            found += Path(shlex.split(value)[0]).glob("*.whl")
        elif value.startswith("@ file:"):
            found.append(Path(url2pathname(urlsplit(value.removeprefix("@ ")).path)))
    return found
