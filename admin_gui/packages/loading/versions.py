"""Finds a package's version and build date."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import NamedTuple

from admin_gui.packages.loading.loader import OpenedPackage
from admin_gui.packages.manifests import MANIFEST, Manifest, read_manifest


class VersionAndDate(NamedTuple):
    """Holds a version and a build date as they are shown. Either may be empty."""

    version: str
    build_date: str


def version_of(opened: OpenedPackage, module: str = "") -> VersionAndDate:
    """Returns what the manifest says, or else what can be found out.

    The version is then the distribution's, or the `__version__` of `module` or of a parent. The
    build date is the time of the newest file.
    """
    manifest = _manifest(opened)
    version = manifest.get("bundle-version") or opened.version or _module_version(module)
    build_date = manifest.get("build-date") or _newest_time(opened.dated_by)
    return VersionAndDate(" ".join(version.split()), build_date)


def _manifest(opened: OpenedPackage) -> Manifest:
    if opened.jar:
        return opened.jar.manifest
    for folder in opened.folders:
        path = folder / MANIFEST
        opened.importer.watch(path)
        try:
            return read_manifest(path)
        except OSError:
            continue
    return {}


def _module_version(module: str) -> str:
    while module:
        # Unlike getattr, this does not call a module's own __getattr__.
        members = getattr(sys.modules.get(module), "__dict__", {})
        version = members.get("__version__")
        if version and isinstance(version, tuple):
            return ".".join(map(str, version))
        if version:
            return str(version)
        module = module.rpartition(".")[0]
    return ""


def _newest_time(files: list[Path]) -> str:
    times = [file.stat().st_mtime for file in files if file.exists()]
    if not times:
        return ""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(max(times)))
