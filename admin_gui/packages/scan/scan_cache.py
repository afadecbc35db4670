"""Keeps what scans found in the user's cache folder, a file for each package. Losing it costs only time."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import zlib
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import admin_gui
from admin_gui.environment import user_folders
from admin_gui.environment.files import stamp, write_file
from admin_gui.model.packages import Package, PassedOver, Scan, TypeDescription
from admin_gui.packages.scan.locations import library_folders
from admin_gui.sdk.errors import AdminError


def recall(package: Package) -> Scan | None:
    try:
        seal, _, body = _file(package).read_bytes().partition(b"\n")
    except OSError:
        return None
    if seal != _seal(package, body):
        return None
    plain = json.loads(body)
    plain["types"] = [TypeDescription(package, **each) for each in plain["types"]]
    plain["passed_over"] = [PassedOver(*each) for each in plain["passed_over"]]
    return Scan(package, **plain)


def keep(scan: Scan) -> None:
    body = json.dumps({**_plain(scan), "types": [_plain(each) for each in scan.types]}).encode()
    with contextlib.suppress(AdminError):
        write_file(_file(scan.package), _seal(scan.package, body) + b"\n" + body, private=True)


def _plain(described: Scan | TypeDescription) -> dict[str, Any]:
    return {
        each.name: getattr(described, each.name)
        for each in fields(described)
        if each.name != "package"
    }


def _file(package: Package) -> Path:
    # Two packages that share a file only take turns in it, for the seal names the package in full.
    return (
        user_folders.cache_folder()
        / "scans"
        / f"{zlib.crc32(json.dumps([sys.prefix, package]).encode()):08x}.scan"
    )


def _seal(package: Package, body: bytes) -> bytes:
    """Differs if the file is damaged, or was written for another package, Python or version of this program."""
    writer = [admin_gui.__version__, _code_stamp(), sys.prefix, sys.version, library_folders()]
    return json.dumps([package, writer, zlib.crc32(body)]).encode()


@cache
def _code_stamp() -> int:
    """In a checkout the code changes while the version stays."""
    root = os.path.dirname(admin_gui.__file__)
    folders = [each for name in ("sdk", "packages") for each in os.walk(os.path.join(root, name))]
    files = [
        os.path.join(folder, name)
        for folder, _, names in folders
        for name in names
        if name.endswith(".py")
    ]
    return zlib.crc32(repr([stamp(file) for file in sorted(files)]).encode())
