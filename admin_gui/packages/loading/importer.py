"""Imports a user's modules, in the child, so that they shadow nothing and run as they are on disk.

No folder of theirs is put on `sys.path`. A package's own module keeps its name where that is free,
and gets a private one where it is taken. The modules beside it are looked for last, after Python's,
ours and the installed libraries.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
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


class _SourceOnlyLoader(SourceFileLoader):
    """Reads and writes no .pyc file, which is trusted by whole seconds and can outlive an edit."""

    def get_code(self, fullname: str) -> CodeType:
        """Compiles the source anew."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class PackageImporter:
    """Imports the one package of this process, and tells `watch` of each path before trying it."""

    def __init__(self, watch: Callable[[Path], None]) -> None:
        self.watch = watch
        #: Where modules beside the package are looked for.
        self.folders: list[Path] = []
        #: The package's top-level modules, by their names in `sys.modules`.
        self._own: dict[str, ModuleSpec] = {}
        #: The private name of each module whose own name is taken.
        self._private_names: dict[str, str] = {}
        #: The top-level modules that were found beside the package.
        self._neighbours: set[str] = set()
        sys.meta_path.insert(0, self)
        sys.meta_path.append(_NeighbourFinder(self))

    def add(self, name: str, path: Path) -> None:
        """Makes a file or folder importable, as the top-level module that the user calls `name`."""
        is_folder = path.is_dir()
        real_name = name
        if "." in name or _is_reserved(name) or (not is_folder and _means_a_library(name, path)):
            real_name = "_package_" + name.replace(".", "_")
            self._private_names[name] = real_name

        source = path / "__init__.py" if is_folder else path
        if source.is_file():
            loader = _SourceOnlyLoader(real_name, str(source))
            spec = ModuleSpec(real_name, loader, origin=str(source), is_package=is_folder)
            spec.has_location = True
        else:
            spec = ModuleSpec(real_name, None, is_package=True)
        if is_folder:
            spec.submodule_search_locations = [str(path)]
        self._own[real_name] = spec

    def add_installed(self, name: str) -> None:
        """Has an installed module read from its source, since an editable one is edited too."""
        if name in sys.modules:
            return
        spec = importlib.util.find_spec(name)
        if spec:
            self._own[name] = self._from_source(spec)

    def load(self, name: str) -> ModuleType:
        """Imports a module by the name that the user knows."""
        return importlib.import_module(_renamed(name, self._private_names))

    def known_name(self, module: str) -> str:
        """Returns the name under which the user knows a loaded module."""
        known_names = {private: known for known, private in self._private_names.items()}
        return _renamed(module, known_names)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        """Finds a module of the package, or one within a neighbour. Python asks this first."""
        top, _, rest = name.partition(".")
        if not rest:
            return self._own.get(name)
        if top in self._own or top in self._neighbours:
            return self._search(name, path or [])
        return None

    def find_neighbour(self, name: str) -> ModuleSpec | None:
        """Finds a top-level module that lies beside the package."""
        if name in self._private_names or _is_reserved(name):
            return None
        spec = self._search(name, [str(folder) for folder in self.folders])
        if spec:
            self._neighbours.add(name)
        return spec

    def _search(self, name: str, folders: Sequence[str]) -> ModuleSpec | None:
        last_part = name.rpartition(".")[2]
        for folder in folders:
            self.watch(Path(folder, last_part + ".py"))
            self.watch(Path(folder, last_part, "__init__.py"))
        spec = PathFinder.find_spec(name, folders)
        if spec is None:
            return None
        if not spec.origin:
            # Python would look for a namespace package's folders anew on sys.path, in vain.
            spec.submodule_search_locations = list(spec.submodule_search_locations or [])
        return self._from_source(spec)

    def _from_source(self, spec: ModuleSpec) -> ModuleSpec:
        if spec.origin:
            self.watch(Path(spec.origin))
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _SourceOnlyLoader(spec.name, spec.origin)
        return spec


class _NeighbourFinder:
    """Finds what lies beside the package. Python asks it last."""

    def __init__(self, importer: PackageImporter) -> None:
        self._importer = importer

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        """Finds a top-level module."""
        if path is not None:
            return None
        return self._importer.find_neighbour(name)

    def find_distributions(self, context: Any = None) -> Iterable[Any]:
        """Lets a wheel ask `importlib.metadata` for its own version."""
        # It is slow to import, and whoever asks this has imported it already.
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        folders = [os.fspath(folder) for folder in self._importer.folders]
        wanted = DistributionFinder.Context(name=getattr(context, "name", None), path=folders)
        return MetadataPathFinder.find_distributions(wanted)


def is_within(module: str, parent: str) -> bool:
    """Tells whether a module is `parent`, or lies in it."""
    return module == parent or module.startswith(parent + ".")


def _is_reserved(name: str) -> bool:
    return name in sys.stdlib_module_names or name in _OURS or name in sys.modules


def _means_a_library(name: str, file: Path) -> bool:
    """Tells whether a file's name is also that of a library, installed or imported by that file.

    A target for Redis is likely to be called redis.py, and its `import redis` does not mean itself.
    """
    for finder in sys.meta_path:
        is_ours = isinstance(finder, PackageImporter | _NeighbourFinder)
        if not is_ours and finder.find_spec(name, None):
            return True
    try:
        source = file.read_text("utf-8", "replace")
    except OSError:
        return False
    return bool(re.search(rf"(?m)^\s*(import|from)\s+{re.escape(name)}\b", source))


def _renamed(module: str, new_names: Mapping[str, str]) -> str:
    for old, new in new_names.items():
        if is_within(module, old):
            return new + module.removeprefix(old)
    return module
