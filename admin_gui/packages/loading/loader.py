"""Opens a package of any form, in the child, to find its modules, icons and version.

What only wheels, distributions or jars need is imported where it is used, since it is slow to
import and each child would wait for it.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import admin_gui
from admin_gui.model.packages import Package, PackageForm, PassedOver
from admin_gui.packages import locations
from admin_gui.packages.loading import module_files
from admin_gui.packages.loading.importer import PackageImporter
from admin_gui.packages.requirements import libraries
from admin_gui.packages.requirements.libraries import RequirementsStatus
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from importlib.metadata import Distribution

    from admin_gui.packages.java.jar import Jar

MAX_MODULES = 1_000


@dataclass
class OpenedPackage:
    """Holds a package that is ready to be imported."""

    importer: PackageImporter
    #: The modules to look into, by the names that the user knows, parents first.
    modules: list[str] = field(default_factory=list)
    #: The module and attribute of each class, or object with hooks, that an entry point names.
    entry_points: list[tuple[str, str]] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    #: Where a manifest and icons may be, the innermost first.
    folders: list[Path] = field(default_factory=list)
    #: The files whose time is the build date when no manifest gives one.
    dated_by: list[Path] = field(default_factory=list)
    version: str = ""
    #: Where the files of a wheel or zip file are.
    unpacked: Path | None = None
    requirements: RequirementsStatus = field(default_factory=RequirementsStatus)
    #: A jar has no modules, and brings its own manifest.
    jar: Jar | None = None


def open_package(
    package: Package, watch: Callable[[Path], None] = lambda path: None
) -> OpenedPackage:
    """Opens a package without running any of its code. Raises `AdminError`.

    `watch` is told of each path on which the package depends, now and while it is imported.
    """
    problem = locations.problem(package)
    if problem:
        raise AdminError(problem)
    libraries.provide_shared(watch)
    opened = OpenedPackage(PackageImporter(watch))
    if package.is_jar and not os.path.isdir(package.location):
        _open_jar(opened, package)
        return opened

    try:
        if package.form == PackageForm.BUILTIN:
            _open_builtin(opened)
        elif package.form == PackageForm.DISTRIBUTION:
            _open_distribution(opened, package.location)
        else:
            _open_path(opened, package)
    except OSError as error:
        unreadable = error.filename or package.title
        raise AdminError(f"Cannot read {unreadable}: {error.strerror}.") from None
    if not opened.modules:
        message = f"There is no Python module in {package.location}."
        if opened.passed_over:
            message += " Files that are named like tests are not imported."
        raise AdminError(message)
    return opened


def _open_jar(opened: OpenedPackage, package: Package) -> None:
    from admin_gui.packages.java.jar import Jar

    jar = Jar(package, opened.importer.watch)
    opened.jar = jar
    opened.version = jar.manifest.get("implementation-version", "")
    opened.folders.append(jar.path.parent)
    opened.dated_by.append(jar.path)


def _open_builtin(opened: OpenedPackage) -> None:
    opened.version = admin_gui.__version__
    opened.modules.append("admin_gui.builtin.hooks")
    opened.dated_by += Path(admin_gui.__file__).with_name("builtin").rglob("*.py")
    for path in opened.dated_by:
        opened.importer.watch(path)


def _open_path(opened: OpenedPackage, package: Package) -> None:
    path = Path(package.location)
    suffix = path.suffix.lower()
    if path.is_dir():
        _open_folder(opened, path)
    elif suffix == ".py":
        _open_file(opened, path)
    elif suffix in (".whl", ".zip"):
        _open_archive(opened, path)
    else:
        raise AdminError(
            f"{path} is not a package. Choose a folder, or a file in .py, .whl, .zip, .jar."
        )
    opened.folders.append(path.parent)
    opened.importer.folders.append(path.parent)
    opened.requirements = libraries.provide(package, opened.unpacked, opened.importer.watch)


def _open_file(opened: OpenedPackage, path: Path) -> None:
    if path.name == "__init__.py":
        _open_folder(opened, path.parent)
        opened.importer.folders.append(path.parent.parent)
    else:
        _add_top_level(opened, path.stem, path)


def _open_folder(opened: OpenedPackage, folder: Path) -> None:
    opened.folders.append(folder)
    opened.importer.folders.append(folder)
    entries = list(_entries(opened, folder))
    if module_files.has_init_file(folder) or any(
        module_files.imports_relatively(path) for _, path in entries
    ):
        _add_top_level(opened, folder.name, folder)
        return

    is_wheel = any(folder.glob("*.dist-info"))
    for name, path in entries:
        if path.is_file() or module_files.has_init_file(path):
            _add_top_level(opened, name, path)
        elif name == "src" or (opened.unpacked and not module_files.is_project_folder(path)):
            if is_wheel:
                # It is a namespace package.
                _add_top_level(opened, name, path)
            else:
                # A zip file often holds one folder with all in it.
                _open_folder(opened, path)


def _open_archive(opened: OpenedPackage, path: Path) -> None:
    from importlib.metadata import PathDistribution

    from admin_gui.packages.loading import archives

    folder = archives.unpack(path)
    opened.unpacked = folder
    _open_folder(opened, folder)
    opened.dated_by = [path]
    metadata_folders = list(folder.glob("*.dist-info"))
    if len(metadata_folders) == 1:
        _read_metadata(opened, PathDistribution(metadata_folders[0]))


def _open_distribution(opened: OpenedPackage, name: str) -> None:
    from importlib.metadata import distribution

    installed = distribution(name)
    for entry_point in installed.entry_points.select(group=locations.GROUP):
        _add_installed(opened, entry_point.module)
    _read_metadata(opened, installed)


def _add_installed(opened: OpenedPackage, module: str) -> None:
    top, *rest = module.split(".")
    opened.importer.add_installed(top)
    opened.modules.append(module)
    spec = opened.importer.find_spec(top, None) or getattr(sys.modules.get(top), "__spec__", None)
    if spec is None:
        return
    roots = [Path(root) for root in spec.submodule_search_locations or []]
    if spec.origin and not roots:
        opened.dated_by.append(Path(spec.origin))
    for root in roots:
        opened.folders.append(root)
        path = root.joinpath(*rest)
        if path.is_dir():
            _add_modules(opened, module, path)
        else:
            opened.dated_by.append(path.with_suffix(".py"))


def _read_metadata(opened: OpenedPackage, distribution: Distribution) -> None:
    opened.version = distribution.version if "Version" in distribution.metadata else ""
    entry_points = distribution.entry_points.select(group=locations.GROUP)
    opened.entry_points = [(each.module, each.attr) for each in entry_points if each.attr]
    opened.modules = list(dict.fromkeys(opened.modules))


def _add_top_level(opened: OpenedPackage, name: str, path: Path) -> None:
    opened.importer.add(name, path)
    _add_modules(opened, name, path)


def _add_modules(opened: OpenedPackage, name: str, path: Path) -> None:
    """Adds a module, and for a folder all those within it."""
    source = path / "__init__.py" if path.is_dir() else path
    opened.importer.watch(source)
    if source.is_file():
        opened.modules.append(name)
        opened.dated_by.append(source)
    if len(opened.modules) > MAX_MODULES:
        raise AdminError(
            f"It has more than the limit of {MAX_MODULES:,} modules. "
            "Register only the target's folder."
        )
    if not path.is_dir():
        return
    for inner_name, inner_path in _entries(opened, path):
        if "." not in inner_name and not _is_data_folder(inner_path):
            _add_modules(opened, f"{name}.{inner_name}", inner_path)


def _is_data_folder(path: Path) -> bool:
    if not path.is_dir() or module_files.has_init_file(path):
        return False
    return module_files.is_project_folder(path) or path.is_symlink()


def _entries(opened: OpenedPackage, folder: Path) -> Iterator[tuple[str, Path]]:
    """Yields the name and path of each module in a folder, and of each folder that may hold any."""
    opened.importer.watch(folder)
    for path in sorted(folder.iterdir()):
        if os.path.isdir(path):
            if module_files.is_source_folder(path):
                opened.importer.watch(path / "__init__.py")
                yield path.name, path
        elif module_files.is_module(path):
            yield path.stem, path
        elif module_files.is_test(path):
            reason = "It is named like a test, so it is not imported."
            test = PassedOver(path.name, reason, is_fault=False)
            if test not in opened.passed_over:
                opened.passed_over.append(test)
