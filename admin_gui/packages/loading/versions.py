"""A package's version and build date."""

from __future__ import annotations

import re
import sys
import time
from pathlib import Path

from admin_gui.packages.loading.loader import Contents

MAX_MANIFEST_BYTES = 2**20


def version_of(contents: Contents, module: str = "") -> tuple[str, str]:
    """From the manifest; else from the distribution or the `__version__` of `module` or a parent, and file times."""
    manifest = _manifest(contents) if contents.manifest is None else contents.manifest
    version = manifest.get("bundle-version") or contents.version
    while module and not version:
        version = getattr(sys.modules.get(module), "__dict__", {}).get("__version__") or ""
        module = module.rpartition(".")[0]
    text = ".".join(map(str, version)) if isinstance(version, tuple) else str(version)
    return " ".join(text.split()), manifest.get("build-date") or _newest(contents.dated_by)


def parse_manifest(text: str) -> dict[str, str]:
    """The main section, by lower-case name. A line that starts with a space continues the one before."""
    main = re.sub(r"\r\n?", "\n", text).strip().partition("\n\n")[0].replace("\n ", "")
    return {
        name.strip().lower(): value.strip()
        for name, value in re.findall(r"(?m)^([^:\n]+):(.*)", main)
    }


def _manifest(contents: Contents) -> dict[str, str]:
    for folder in contents.folders:
        path = folder / "META-INF" / "MANIFEST.MF"
        contents.importer.watch(path)
        try:
            with path.open("rb") as file:
                return parse_manifest(file.read(MAX_MANIFEST_BYTES).decode("utf-8-sig", "replace"))
        except OSError:
            continue
    return {}


def _newest(files: list[Path]) -> str:
    times = [file.stat().st_mtime for file in files if file.exists()]
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(max(times))) if times else ""
