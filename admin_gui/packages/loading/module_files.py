"""Tells which files and folders within a package hold its modules."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

COMPILED_SUFFIXES = (".so", ".pyd", ".dll", ".dylib")

_OTHER_FOLDERS = re.compile(r"\..*|__pycache__|__MACOSX|tests?|.*\.(dist-info|egg-info|data)")
_PROJECT_FOLDERS = re.compile(r"build|dist|docs?|examples?|scripts|node_modules|site-packages|venv")
_OTHER_FILES = re.compile(r"\..*|__init__|__main__|setup|conftest|noxfile")
_TESTS = re.compile(r"tests?|test_.*|.*_test")
#: A folder that has one of these is a virtual environment.
_VIRTUAL_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def own_code(path: Path) -> list[Path]:
    """Returns the package's one file, or the modules in its folder, in the order of their paths."""
    if path.is_dir():
        return list(_modules_in(path, is_python_package=False))
    return [path] if path.is_file() else []


def is_source_folder(folder: Path) -> bool:
    """Tells whether a folder within a package may hold its modules."""
    if is_virtual_environment(folder):
        return False
    is_link_to_ancestor = folder.parent.resolve().is_relative_to(folder.resolve())
    if is_link_to_ancestor or _OTHER_FOLDERS.fullmatch(folder.name):
        return False
    return os.access(folder, os.X_OK)


def is_virtual_environment(folder: Path) -> bool:
    """Tells whether a folder holds a Python with its libraries."""
    return any(os.path.exists(folder / mark) for mark in _VIRTUAL_ENVIRONMENT_MARKS)


def is_project_folder(folder: Path) -> bool:
    """Tells whether a folder is named like one that a project has beside its code."""
    return bool(_PROJECT_FOLDERS.fullmatch(folder.name))


def has_init_file(folder: Path) -> bool:
    """Tells whether a folder is a regular Python package."""
    return os.path.isfile(folder / "__init__.py")


def is_module(path: Path) -> bool:
    """Tells whether a file in a package's folder is imported."""
    return path.suffix == ".py" and not _OTHER_FILES.fullmatch(path.stem) and not is_test(path)


def is_test(path: Path) -> bool:
    """Tells whether a file is left out only because it is named like a test."""
    if path.suffix != ".py" or _OTHER_FILES.fullmatch(path.stem):
        return False
    return bool(_TESTS.fullmatch(path.stem))


def imports_relatively(path: Path) -> bool:
    """Tells whether a file has a `from . import`, and so is meant as a part of its folder."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    return bool(re.search(rb"(?m)^from +\.", path.read_bytes()))


def _modules_in(folder: Path, *, is_python_package: bool) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return
    is_python_package = is_python_package or folder / "__init__.py" in paths
    for path in paths:
        if os.path.isdir(path):
            is_looked_into = is_python_package or path.name == "src" or has_init_file(path)
            if is_looked_into and is_source_folder(path):
                yield from _modules_in(path, is_python_package=is_python_package)
        elif path.name == "__init__.py" or is_module(path) or path.suffix in COMPILED_SUFFIXES:
            yield path
