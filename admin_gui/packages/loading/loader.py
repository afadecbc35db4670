"""Opens a package of any form, in the child: which modules it has, and where its icons and its version are."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import admin_gui
from admin_gui.model.packages import Package, PackageForm, PassedOver
from admin_gui.packages.loading.importer import Importer
from admin_gui.packages.requirements import libraries
from admin_gui.packages.scan import locations
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from importlib.metadata import Distribution

    from admin_gui.packages.java.jar import Jar

MAX_MODULES = 1_000
COMPILED_SUFFIXES = (".so", ".pyd", ".dll", ".dylib")
_OTHER_FOLDERS = re.compile(r"\..*|__pycache__|__MACOSX|tests?|.*\.(dist-info|egg-info|data)")
_PROJECT_FOLDERS = re.compile(r"build|dist|docs?|examples?|scripts|node_modules|site-packages|venv")
_OTHER_FILES = re.compile(r"\..*|__init__|__main__|setup|conftest|noxfile")
_TESTS = re.compile(r"tests?|test_.*|.*_test")


@dataclass
class Contents:
    """A package, ready to be imported."""

    importer: Importer
    #: The modules to look into, by the names that the user knows, parents first.
    modules: list[str] = field(default_factory=list)
    #: What entry points name in those modules, as (module, attribute): classes, or objects with hooks.
    named: list[tuple[str, str]] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    #: Where a manifest and icons may be, the innermost first.
    folders: list[Path] = field(default_factory=list)
    #: The files whose time is the build date when no manifest gives one.
    dated_by: list[Path] = field(default_factory=list)
    version: str = ""
    unpacked: Path | None = None
    needs: libraries.Needs = field(default_factory=libraries.Needs)
    #: A jar has no modules, and brings its own manifest.
    jar: Jar | None = None
    manifest: dict[str, str] | None = None


def open_package(package: Package, watch: Callable[[Path], None] = lambda _: None) -> Contents:
    """Runs none of the package's code. Raises `AdminError`."""
    if problem := locations.problem(package):
        raise AdminError(problem)
    contents = Contents(Importer(watch))
    path = Path(package.location)
    if package.is_jar and not path.is_dir():
        from admin_gui.packages.java.jar import Jar

        contents.jar = Jar(contents, package)
        return contents
    try:
        if package.form == PackageForm.BUILTIN:
            _open_builtin(contents)
        elif package.form == PackageForm.DISTRIBUTION:
            _open_distribution(contents, package.location)
        else:
            opener = _open_folder if path.is_dir() else _BY_SUFFIX.get(path.suffix.lower())
            if not opener:
                kinds = ", ".join([*_BY_SUFFIX, ".jar"])
                raise AdminError(f"{path} is not a package. Choose a folder, or a file in {kinds}.")
            opener(contents, path)
            contents.folders.append(path.parent)
            contents.importer.folders.append(path.parent)
            contents.needs = libraries.provide(package, contents.unpacked, watch)
    except OSError as error:
        raise AdminError(
            f"Cannot read {error.filename or package.title}: {error.strerror}."
        ) from None
    if not contents.modules:
        but = " Files that are named like tests are not imported." if contents.passed_over else ""
        raise AdminError(f"There is no Python module in {package.location}.{but}")
    return contents


def _open_builtin(contents: Contents) -> None:
    contents.version = admin_gui.__version__
    contents.modules.append("admin_gui.builtin.hooks")
    contents.dated_by += Path(admin_gui.__file__).with_name("builtin").rglob("*.py")
    for path in contents.dated_by:
        contents.importer.watch(path)


def _open_file(contents: Contents, path: Path) -> None:
    if path.name == "__init__.py":
        _open_folder(contents, path.parent)
        contents.importer.folders.append(path.parent.parent)
    else:
        _add_top(contents, path.stem, path)


def _open_folder(contents: Contents, folder: Path) -> None:
    contents.folders.append(folder)
    contents.importer.folders.append(folder)
    entries = list(_entries(contents, folder))
    if (folder / "__init__.py").is_file() or any(_imports_relatively(path) for _, path in entries):
        _add_top(contents, folder.name, folder)
        return
    for name, path in entries:
        if path.is_file() or (path / "__init__.py").is_file():
            _add_top(contents, name, path)
        elif name == "src" or (contents.unpacked and not _PROJECT_FOLDERS.fullmatch(name)):
            # A zip file often holds one folder with all in it; a wheel may hold a namespace package.
            if any(folder.glob("*.dist-info")):
                _add_top(contents, name, path)
            else:
                _open_folder(contents, path)


def _open_archive(contents: Contents, path: Path) -> None:
    from importlib.metadata import PathDistribution

    from admin_gui.packages.loading.archives import unpack

    folder = contents.unpacked = unpack(path)
    _open_folder(contents, folder)
    contents.dated_by = [path]
    if len(found := list(folder.glob("*.dist-info"))) == 1:
        _read_metadata(contents, PathDistribution(found[0]))


def _open_distribution(contents: Contents, name: str) -> None:
    from importlib.metadata import distribution

    installed = distribution(name)
    for entry in installed.entry_points.select(group=locations.GROUP):
        top, *rest = entry.module.split(".")
        contents.importer.add_installed(top)
        contents.modules.append(entry.module)
        spec = contents.importer.find_spec(top, None) or getattr(
            sys.modules.get(top), "__spec__", None
        )
        if spec and spec.origin and not spec.submodule_search_locations:
            contents.dated_by.append(Path(spec.origin))
        for root in map(Path, (spec and spec.submodule_search_locations) or []):
            contents.folders.append(root)
            if (path := root.joinpath(*rest)).is_dir():
                _add_tree(contents, entry.module, path)
            else:
                contents.dated_by.append(path.with_suffix(".py"))
    _read_metadata(contents, installed)


def _read_metadata(contents: Contents, distribution: Distribution) -> None:
    contents.version = distribution.version if "Version" in distribution.metadata else ""
    entries = distribution.entry_points.select(group=locations.GROUP)
    contents.named = [(entry.module, entry.attr) for entry in entries if entry.attr]
    contents.modules = list(dict.fromkeys(contents.modules))


_BY_SUFFIX = {".py": _open_file, ".whl": _open_archive, ".zip": _open_archive}


def _add_top(contents: Contents, name: str, path: Path) -> None:
    contents.importer.add(name, path)
    _add_tree(contents, name, path)


def _add_tree(contents: Contents, name: str, path: Path) -> None:
    source = path / "__init__.py" if path.is_dir() else path
    contents.importer.watch(source)
    if source.is_file():
        contents.modules.append(name)
        contents.dated_by.append(source)
    if len(contents.modules) > MAX_MODULES:
        raise AdminError(
            f"It has more than the limit of {MAX_MODULES:,} modules. Register only the target's folder."
        )
    if path.is_dir():
        for inner, inner_path in _entries(contents, path):
            is_data = inner_path.is_dir() and not (inner_path / "__init__.py").is_file()
            if "." not in inner and not (
                is_data and (_PROJECT_FOLDERS.fullmatch(inner) or inner_path.is_symlink())
            ):
                _add_tree(contents, f"{name}.{inner}", inner_path)


def _entries(contents: Contents, folder: Path) -> Iterator[tuple[str, Path]]:
    """The modules in a folder, and the folders that may hold more."""
    contents.importer.watch(folder)
    for path in sorted(folder.iterdir()):
        if os.path.isdir(path):
            if _is_source_folder(path):
                contents.importer.watch(path / "__init__.py")
                yield path.name, path
        elif _is_module(path):
            yield path.stem, path
        elif path.suffix == ".py" and not _OTHER_FILES.fullmatch(path.stem):
            test = PassedOver(
                path.name, "It is named like a test, so it is not imported.", is_fault=False
            )
            if test not in contents.passed_over:
                contents.passed_over.append(test)


def own_code(path: Path) -> list[Path]:
    """Returns the package's one file, or the modules in its folder, in the order of their paths."""
    if path.is_dir():
        return list(_modules_in(path, is_python_package=False))
    return [path] if path.is_file() else []


def _modules_in(folder: Path, *, is_python_package: bool) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return
    is_python_package = is_python_package or folder / "__init__.py" in paths
    for path in paths:
        if os.path.isdir(path):
            is_looked_into = (
                is_python_package or path.name == "src" or os.path.isfile(path / "__init__.py")
            )
            if is_looked_into and _is_source_folder(path):
                yield from _modules_in(path, is_python_package=is_python_package)
        elif path.name == "__init__.py" or _is_module(path) or path.suffix in COMPILED_SUFFIXES:
            yield path


def _is_source_folder(folder: Path) -> bool:
    """Tells whether a folder within a package may hold its modules."""
    is_environment = any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    leads_back = folder.parent.resolve().is_relative_to(folder.resolve())
    if is_environment or leads_back or _OTHER_FOLDERS.fullmatch(folder.name):
        return False
    return os.access(folder, os.X_OK)


def _is_module(path: Path) -> bool:
    """Tells whether a file in a package's folder is imported."""
    return (
        path.suffix == ".py"
        and not _OTHER_FILES.fullmatch(path.stem)
        and not _TESTS.fullmatch(path.stem)
    )


def _imports_relatively(path: Path) -> bool:
    return (
        path.is_file()
        and os.access(path, os.R_OK)
        and bool(re.search(rb"(?m)^from +\.", path.read_bytes()))
    )
