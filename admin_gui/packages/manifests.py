"""Reads a MANIFEST.MF, which lies in a jar or beside a Python package."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from zipfile import ZipFile

#: The values of a manifest's main section, by their names in lower case.
Manifest: TypeAlias = dict[str, str]

MANIFEST = "META-INF/MANIFEST.MF"
MAX_MANIFEST_BYTES = 2**20

_LINE_END = re.compile(rb"\r\n?")
_ATTRIBUTE = re.compile(r"(?m)^([^:\n]+):(.*)")


def read_manifest(path: Path) -> Manifest:
    """Returns the manifest in a file. Raises `OSError`."""
    with path.open("rb") as file:
        return _parse(file.read(MAX_MANIFEST_BYTES))


def jar_manifest(jar: ZipFile) -> Manifest:
    """Returns a jar's manifest, which is empty if it has none."""
    if MANIFEST not in jar.namelist():
        return {}
    with jar.open(MANIFEST) as file:
        return _parse(file.read(MAX_MANIFEST_BYTES))


def _parse(data: bytes) -> Manifest:
    # A line that starts with a space continues the one before. They are joined before they are
    # decoded, since a line may be cut within a character.
    joined = _LINE_END.sub(b"\n", data).replace(b"\n ", b"")
    text = joined.decode("utf-8-sig", "replace")
    main_section = text.strip().partition("\n\n")[0]
    return {name.strip().lower(): value.strip() for name, value in _ATTRIBUTE.findall(main_section)}
