"""Tells what has changed since a source or target was started, without keeping the settings themselves."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from weakref import WeakKeyDictionary

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.files import stamp
from admin_gui.model.entries import Entry
from admin_gui.model.packages import Scan
from admin_gui.model.references import secret_names
from admin_gui.model.standard_settings import DESCRIPTION, ENABLED, START_FROM

_PACKAGE, _ENVIRONMENT = "@package", "@environment"
_SAME_ORIGINS = "@sameOrigins"
_HARMLESS = (DESCRIPTION.key, ENABLED.key, START_FROM.key)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _of_files(scan: Scan, stamp_of: Callable[[str], list[int] | None]) -> str:
    stamps = (
        (os.path.basename(path), stamp_of(path))
        for path, then in scan.stamps.items()
        if then and os.path.isfile(path)
    )
    files = sorted((name, each[0], each[2]) for name, each in stamps if each)
    return _digest(scan.version if scan.package.form == "builtin" else files)


@lru_cache(maxsize=512)
def _as_scanned(scan: Scan) -> str:
    return _of_files(scan, scan.stamps.get)


def of_package(setup: LoadedEnvironment, entry: Entry, *, on_disk: bool = False) -> dict[str, str]:
    """Its package's part of the fingerprint. A retry loads the files that are `on_disk`, not those of the scan."""
    found = setup.view.type_of(entry)
    scan = setup.scans[found.package] if found else None
    if found is None or scan is None:
        return {_PACKAGE: ""}
    return {
        _PACKAGE: _digest(
            [found.class_name, _of_files(scan, stamp) if on_disk else _as_scanned(scan)]
        )
    }


def fingerprint(setup: LoadedEnvironment, entry: Entry) -> dict[str, str]:
    tokens = setup.environment.secrets.readable_tokens()
    prints = {
        key: _digest([stored, [tokens.get(name) for name in sorted(secret_names([stored]))]])
        for key, stored in setup.settings(entry).items()
        if key not in _HARMLESS
    }
    prints |= of_package(setup, entry)
    own = setup.environment.context.own.settings
    prints[_ENVIRONMENT] = _digest(
        {key: stored for key, stored in own.items() if not key.startswith("@")}
    )
    if entry.kind == "target" and (same_origins := own.get(_SAME_ORIGINS)):
        prints[_SAME_ORIGINS] = _digest(same_origins)
    return prints


#: The Monitor asks several times a second, and a setup does not change.
_taken: WeakKeyDictionary[LoadedEnvironment, dict[str, dict[str, str]]] = WeakKeyDictionary()


def changes(setup: LoadedEnvironment, entry: Entry, earlier: Mapping[str, str]) -> list[str]:
    """The labels of what differs now. While a package is still to be scanned, nobody can tell."""
    taken = _taken.setdefault(setup, {})
    if entry.name not in taken:
        taken[entry.name] = fingerprint(setup, entry)
    now = taken[entry.name]
    if now == earlier or not all(setup.scans.values()):
        return []
    parameters = setup.view.parameters(entry)
    labels = {
        _PACKAGE: "the package",
        _ENVIRONMENT: "the environment's settings",
        _SAME_ORIGINS: "the environment's origins",
    }
    keys = (
        [key for key in {**now, **earlier} if now.get(key) != earlier.get(key)] if earlier else []
    )
    return [
        labels.get(key) or (parameters[key].label if key in parameters else key.lstrip("@"))
        for key in keys
    ]
