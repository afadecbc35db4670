"""Imports a user's modules, in the child, so that they shadow nothing and always run as they are on disk.

No folder of theirs is put on `sys.path`. A package's own module keeps its name where that is free, and gets a private
one where it is taken. The modules beside it are looked for last, after Python's, ours and the installed libraries.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

#: What our own code may still import in the child after the package is loaded.
_OURS = {
    "admin_gui",
    "PIL",
    "filelock",
    "javaproperties",
    "jpype",
    "msgspec",
    "platformdirs",
    "pluggy",
    "psutil",
}


class _SourceOnly(SourceFileLoader):
    """A .pyc file is trusted by size and whole second, so it can outlive a quick edit. None is read or written."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class Importer:
    """`watch` is told of each path before it is read or tried. A process has one of these, for its one package."""

    def __init__(self, watch: Callable[[Path], None]) -> None:
        self.watch = watch
        #: Where modules beside the package are looked for.
        self.folders: list[Path] = []
        self._own: dict[str, ModuleSpec] = {}
        self._private: dict[str, str] = {}
        self._beside: set[str] = set()
        sys.meta_path.insert(0, self)
        sys.meta_path.append(_Last(self))

    def add(self, name: str, path: Path) -> None:
        """Make a file or folder importable as the top-level module that the user knows as `name`."""
        is_folder = path.is_dir()
        real = name
        if "." in name or _is_reserved(name) or (not is_folder and _means_a_library(name, path)):
            real = self._private[name] = "_package_" + name.replace(".", "_")
        source = path / "__init__.py" if is_folder else path
        spec = ModuleSpec(real, None, is_package=True)
        if source.is_file():
            spec = ModuleSpec(
                real, _SourceOnly(real, str(source)), origin=str(source), is_package=is_folder
            )
            spec.has_location = True
        if is_folder:
            spec.submodule_search_locations = [str(path)]
        self._own[real] = spec

    def add_installed(self, name: str) -> None:
        """An editable install is edited like any other source."""
        if name not in sys.modules and (spec := importlib.util.find_spec(name)):
            self._own[name] = self._from_source(spec)

    def load(self, name: str) -> ModuleType:
        return importlib.import_module(_renamed(name, self._private.items()))

    def known_name(self, module: str) -> str:
        """The name under which the user knows a loaded module."""
        return _renamed(module, ((real, name) for name, real in self._private.items()))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        top, _, rest = name.partition(".")
        if not rest:
            return self._own.get(name)
        return self._search(name, path or []) if top in self._own or top in self._beside else None

    def find_beside(self, name: str) -> ModuleSpec | None:
        if name in self._private or _is_reserved(name):
            return None
        if spec := self._search(name, [str(folder) for folder in self.folders]):
            self._beside.add(name)
        return spec

    def _search(self, name: str, folders: Sequence[str]) -> ModuleSpec | None:
        last = name.rpartition(".")[2]
        for folder in folders:
            self.watch(Path(folder, last + ".py"))
            self.watch(Path(folder, last, "__init__.py"))
        spec = PathFinder.find_spec(name, folders)
        if spec and not spec.origin:
            # Python would work out a namespace package's folders anew from sys.path, where they are not.
            spec.submodule_search_locations = list(spec.submodule_search_locations or [])
        return spec and self._from_source(spec)

    def _from_source(self, spec: ModuleSpec) -> ModuleSpec:
        if spec.origin:
            self.watch(Path(spec.origin))
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _SourceOnly(spec.name, spec.origin)
        return spec


class _Last:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return self._importer.find_beside(name) if path is None else None

    def find_distributions(self, context: Any = None) -> Iterable[Any]:
        """Lets a wheel ask `importlib.metadata` for its own version."""
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        folders = [os.fspath(folder) for folder in self._importer.folders]
        wanted = DistributionFinder.Context(name=getattr(context, "name", None), path=folders)
        return MetadataPathFinder.find_distributions(wanted)


def _is_reserved(name: str) -> bool:
    return name in sys.stdlib_module_names or name in _OURS or name in sys.modules


def _means_a_library(name: str, file: Path) -> bool:
    """A target for Redis is likely to be called redis.py, and its `import redis` does not mean itself."""
    if any(
        finder.find_spec(name, None)
        for finder in sys.meta_path
        if not isinstance(finder, Importer | _Last)
    ):
        return True
    try:
        return bool(
            re.search(
                rf"(?m)^\s*(import|from)\s+{re.escape(name)}\b", file.read_text("utf-8", "replace")
            )
        )
    except OSError:
        return False


def _renamed(module: str, names: Iterable[tuple[str, str]]) -> str:
    for old, new in names:
        if is_within(module, old):
            return new + module[len(old) :]
    return module


def is_within(module: str, parent: str) -> bool:
    return module == parent or module.startswith(parent + ".")
