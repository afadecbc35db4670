"""Keeps what scans found in the user's cache folder, in a file for each package.

A file's first line is its seal, and the rest is the scan as JSON. Losing it costs only time.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import zlib
from functools import cache
from pathlib import Path

import msgspec

import admin_gui
from admin_gui.environment import user_folders
from admin_gui.environment.files import stamp, write_file
from admin_gui.model.packages import Package, Scan
from admin_gui.packages.locations import library_folders
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError


def recall(package: Package) -> Scan | None:
    """Returns the scan that was kept for a package, which may be out of date."""
    try:
        content = shared_files.read_bytes(_file(package))
    except OSError:
        return None
    seal, _, body = content.partition(b"\n")
    if seal != _seal(package, body):
        return None
    try:
        return msgspec.convert(json.loads(body), Scan)
    except msgspec.ValidationError:
        return None


def keep(scan: Scan) -> None:
    """Keeps a scan, if the cache folder can be written."""
    body = _as_json(scan)
    content = _seal(scan.package, body) + b"\n" + body
    with contextlib.suppress(AdminError):
        write_file(_file(scan.package), content, private=True)


def _as_json(value: object) -> bytes:
    # Unlike msgspec, json writes the lone surrogates of a file name that is not UTF-8.
    return json.dumps(msgspec.to_builtins(value)).encode()


def _file(package: Package) -> Path:
    # Two packages that share a file only take turns in it, for the seal names the package in full.
    checksum = zlib.crc32(_as_json([sys.prefix, package]))
    return user_folders.cache_folder() / "scans" / f"{checksum:08x}.scan"


def _seal(package: Package, body: bytes) -> bytes:
    """Returns a line that tells a damaged file, or one for another package, Python or release."""
    writer = [admin_gui.__version__, _code_stamp(), sys.prefix, sys.version, library_folders()]
    return _as_json([package, writer, zlib.crc32(body)])


@cache
def _code_stamp() -> int:
    """Returns a checksum of our own files' stamps, which in a checkout change within a version."""
    root = os.path.dirname(admin_gui.__file__)
    files = []
    for part in ("sdk", "packages"):
        for folder, _, names in os.walk(os.path.join(root, part)):
            files += [os.path.join(folder, name) for name in names if name.endswith(".py")]
    stamps = [stamp(file) for file in sorted(files)]
    return zlib.crc32(repr(stamps).encode())
