"""Tells what has changed since a source or target was started, without keeping its settings.

A fingerprint has a digest for each setting, by its key. Fingerprints are stored, so the way in
which a digest is made must stay.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from weakref import WeakKeyDictionary

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.settings.mask_key import saved_mask_key_digest
from admin_gui.environment.files import stamp
from admin_gui.model.alert_settings import EXPECT_EVERY, shared_with_packages
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.naming import written_key
from admin_gui.model.packages import BUILTIN, Scan
from admin_gui.model.references import secret_names
from admin_gui.model.shaping.rules import masks_fields
from admin_gui.model.standard_settings import DESCRIPTION, ENABLED, MASK_KEY, START_FROM, VERIFY_AT

_PACKAGE = "@package"
_ENVIRONMENT = "@environment"
_SAME_ORIGINS = "@sameOrigins"
_LABELS = {
    _PACKAGE: "the package",
    _ENVIRONMENT: "the environment's settings",
    _SAME_ORIGINS: "the environment's origins",
    MASK_KEY.key: "the environment's mask key",
}
#: A change of these needs no restart.
_HARMLESS = (DESCRIPTION.key, ENABLED.key, START_FROM.key, VERIFY_AT.key, EXPECT_EVERY.key)

#: By each entry's name. The Monitor asks several times a second, and what is loaded never changes.
_known_fingerprints: WeakKeyDictionary[LoadedEnvironment, dict[str, dict[str, str]]]
_known_fingerprints = WeakKeyDictionary()


def fingerprint(loaded: LoadedEnvironment, entry: Entry) -> dict[str, str]:
    """Returns the digests of all that a source or target would be started with."""
    tokens = loaded.environment.secrets.readable_tokens()
    digests = {}
    for key, stored in loaded.settings(entry).items():
        if key not in _HARMLESS:
            its_tokens = [tokens.get(name) for name in sorted(secret_names([stored]))]
            digests[key] = _digest([stored, its_tokens])
    digests |= of_package(loaded, entry)
    own = loaded.environment.context.own.settings
    digests[_ENVIRONMENT] = _digest(shared_with_packages(loaded.environment.context.own))
    if entry.kind == Kind.TARGET and own.get(_SAME_ORIGINS):
        digests[_SAME_ORIGINS] = _digest(own[_SAME_ORIGINS])
    if masks_fields(entry.settings):
        digests[MASK_KEY.key] = saved_mask_key_digest(loaded.environment)
    return digests


def of_package(loaded: LoadedEnvironment, entry: Entry, *, on_disk: bool = False) -> dict[str, str]:
    """Returns the package's part of a fingerprint.

    A retry loads the files that are `on_disk`, which may be newer than those of the scan.
    """
    description = loaded.view.type_of(entry)
    if description is None:
        return {_PACKAGE: ""}
    scan = loaded.scans[description.package]
    if scan is None:
        return {_PACKAGE: ""}
    files = _digest_of_files(scan, stamp) if on_disk else _digest_as_scanned(scan)
    return {_PACKAGE: _digest([description.class_name, files])}


def changes(loaded: LoadedEnvironment, entry: Entry, earlier: Mapping[str, str]) -> list[str]:
    """Returns the labels of what differs from an earlier fingerprint.

    There are none while a package is still to be scanned, since nobody can tell.
    """
    known = _known_fingerprints.setdefault(loaded, {})
    if entry.name not in known:
        known[entry.name] = fingerprint(loaded, entry)
    now = known[entry.name]
    if not earlier or now == earlier or not all(loaded.scans.values()):
        return []
    labels = {key: parameter.label for key, parameter in loaded.view.parameters(entry).items()}
    labels |= _LABELS
    changed_keys = [key for key in {**now, **earlier} if now.get(key) != earlier.get(key)]
    return [labels.get(key, written_key(key)) for key in changed_keys]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _digest_of_files(scan: Scan, stamp_of: Callable[[str], list[int] | None]) -> str:
    if scan.package == BUILTIN:
        return _digest(scan.version)
    files = []
    for path, scanned_stamp in scan.stamps.items():
        if not scanned_stamp or not os.path.isfile(path):
            continue
        match stamp_of(path):
            case [modified, _, size, *_]:
                files.append((os.path.basename(path), modified, size))
    return _digest(sorted(files))


@lru_cache(maxsize=512)
def _digest_as_scanned(scan: Scan) -> str:
    return _digest_of_files(scan, scan.stamps.get)
