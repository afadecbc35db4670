"""Finds the files that a package loads, without running any of its code."""

from __future__ import annotations

import ast
import codecs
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
from admin_gui.model.references import MASK
from admin_gui.packages.loading.module_files import COMPILED_SUFFIXES, own_code
from admin_gui.packages.manifests import MANIFEST
from admin_gui.packages.requirements import parsing
from admin_gui.packages.scan.icons import SUFFIXES as ICON_SUFFIXES
from admin_gui.packages.scan.jar_dependencies import JarIndex, used_jars
from admin_gui.sdk.credentials import credentials_in
from admin_gui.sdk.errors import AdminError

#: How a Python class, and how a jar's manifest, declare the data files that they read.
_DECLARATION = "package_files"
_MANIFEST_DECLARATION = "package-files"
#: pip fills this in from the environment, so it is no secret itself.
_PIP_VARIABLE = re.compile(r"\$\{\w+\}")


def loaded_files(package: Package, scan: Scan | None) -> set[Path]:
    """Returns a package's code, icons, manifest and requirements, and what it declares or read.

    All of them lie in or under the folder that holds the package.
    """
    read_by_scan = {Path(path) for path in scan.stamps} if scan else set()
    if package.is_jar:
        found = _files_of_jar(Path(package.location))
        # A scan depends on every jar of the class path, used or not.
        found |= {path for path in read_by_scan if path.suffix.lower() != ".jar"}
    else:
        found = _files_of_python(_root(package)) | read_by_scan
    beside = Path(package.location).parent
    normal = {Path(os.path.normpath(path)) for path in found}
    return {path for path in normal if path.is_relative_to(beside) and os.path.isfile(path)}


def masked_requirements(package: Package) -> dict[Path, bytes]:
    """Returns each file of requirements that holds a password, with a mask in its place."""
    if package.is_jar:
        return {}
    masked = {}
    for path in _requirement_files(_root(package)):
        if path.suffix.lower() == ".whl" or not os.path.isfile(path):
            continue
        data = path.read_bytes()
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding = "utf-16" if is_utf16 else "latin-1"
        text = data.decode(encoding, "replace")
        masked_text = "".join(map(_masked_requirement, text.splitlines(keepends=True)))
        if masked_text != text:
            masked[Path(os.path.normpath(path))] = masked_text.encode(encoding)
    return masked


def _masked_requirement(line: str) -> str:
    for found in reversed(credentials_in(line, may_be_code=True)):
        if not _PIP_VARIABLE.fullmatch(line, found.start, found.end):
            line = line[: found.start] + MASK + line[found.end :]
    return line


def _root(package: Package) -> Path:
    path = Path(package.location)
    return path.parent if path.name == "__init__.py" else path


def _files_of_jar(path: Path) -> set[Path]:
    jar = JarIndex(path)
    found = used_jars(jar)
    for name in jar.classes:
        simple_name = re.split(r"[/$]", name)[-1]
        found.update(_icons(simple_name, [path.parent]))
    for pattern in jar.manifest.get(_MANIFEST_DECLARATION, "").split():
        found.update(_matching(pattern, path))
    return found


def _files_of_python(path: Path) -> set[Path]:
    """Follows each import statement, since one within a function is not run by a scan."""
    roots = [path.parent]
    if path.is_dir():
        roots = [path, path / "src", path.parent]
    found = {root / MANIFEST for root in roots}
    found.update(_requirement_files(path))
    waiting = own_code(path)
    while waiting:
        module = waiting.pop()
        if module in found:
            continue
        found.add(module)
        for node in _syntax_nodes(module):
            if isinstance(node, ast.Import | ast.ImportFrom):
                waiting += _imported(node, module, roots)
            elif isinstance(node, ast.ClassDef):
                found.update(_icons(node.name, [module.parent, *roots]))
            elif module.suffix == ".py":
                for pattern in _declared_patterns(node, module):
                    found.update(_matching(pattern, module))
    return found


def _syntax_nodes(module: Path) -> Iterator[ast.AST]:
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
                for name in archive.namelist():
                    if name.endswith(".py"):
                        yield archive.read(name)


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
    """A Python package comes with all its modules, since it may work out their names."""
    folder = root
    for name in filter(None, dotted_name.split(".")):
        if os.path.isfile(folder / name / "__init__.py"):
            yield from own_code(folder / name)
        elif os.path.isfile(folder / f"{name}.py"):
            yield folder / f"{name}.py"
        elif os.path.isdir(folder):
            for path in folder.glob(f"{name}.*"):
                if path.suffix in COMPILED_SUFFIXES:
                    yield path
        folder /= name


def _icons(class_name: str, folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        for suffix in ICON_SUFFIXES:
            yield folder / f"{class_name}{suffix}"


def _declared_patterns(statement: ast.AST, module: Path) -> list[str]:
    declared = _declaration(statement)
    if declared is None:
        return []
    try:
        patterns = ast.literal_eval(declared)
    except (ValueError, TypeError):
        patterns = None
    if isinstance(patterns, list | tuple) and all(isinstance(each, str) for each in patterns):
        return list(patterns)
    raise AdminError(
        f"{module}, line {declared.lineno}: write {_DECLARATION} as a plain list, "
        'such as ["templates/*.html"].'
    )


def _declaration(statement: ast.AST) -> ast.expr | None:
    """Returns what a statement assigns to `package_files`, if it does."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) if name == _DECLARATION:
            return statement.value
        case ast.AnnAssign(target=ast.Name(id=name)) if name == _DECLARATION:
            return statement.value
    return None


def _matching(pattern: str, declared_in: Path) -> Iterator[Path]:
    """A folder that matches stands for all that is in it."""
    try:
        matches = list(declared_in.parent.glob(pattern))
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
            url = urlsplit(value.removeprefix("@ "))
            found.append(Path(url2pathname(url.path)))
    return found
