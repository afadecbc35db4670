"""Turns a snapshot into plain data, which can be compared anywhere and holds no secret."""

from __future__ import annotations

import hmac
import os
from collections.abc import Iterable
from typing import Any

from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.model import comparison
from admin_gui.model.differences import Difference
from admin_gui.model.entries import Entry
from admin_gui.model.packages import TypeDescription
from admin_gui.model.references import secret_names
from admin_gui.model.versions import EntrySnapshot, SettingsSnapshot
from admin_gui.sdk.metadata import describe

FINGERPRINT_KEY_ID = os.urandom(8).hex()

_DIGEST_KEY = os.urandom(32)
#: The fingerprint of each secret that this process has met, by the secret's digest.
_fingerprints: dict[bytes, str] = {}


def differences(
    left: FilesSnapshot, right: FilesSnapshot, only: str | None = None
) -> list[Difference]:
    """Returns all that differs, or what differs in the source or target that is named `only`."""
    return comparison.differences(plain(left), plain(right), only)


def plain(snapshot: FilesSnapshot, entries: Iterable[Entry] | None = None) -> SettingsSnapshot:
    """Returns a snapshot as plain data, with all its entries or with these."""
    view = snapshot.loaded.view
    if entries is None:
        entries = view.own_and_entries()
    layouts: list[list[dict[str, Any]]] = []
    layout_numbers: dict[tuple[str, TypeDescription | None], int] = {}
    plain_entries = []
    for entry in entries:
        found = view.type_of(entry)
        if (entry.kind, found) not in layout_numbers:
            layout_numbers[entry.kind, found] = len(layouts)
            layouts.append(describe(view.layout(entry)))
        plain_entries.append(
            EntrySnapshot(
                kind=entry.kind,
                name=entry.name,
                type_name=view.type_name(entry),
                settings=snapshot.settings(entry),
                layout=layout_numbers[entry.kind, found],
            )
        )
    used = secret_names(stored for each in plain_entries for stored in each.settings.values())
    return SettingsSnapshot(
        name=view.name,
        entries=plain_entries,
        layouts=layouts,
        packages=snapshot.packages,
        secrets=fingerprints(snapshot, used),
        fingerprint_key_id=FINGERPRINT_KEY_ID,
    )


def fingerprints(snapshot: FilesSnapshot, names: Iterable[str]) -> dict[str, str]:
    """Returns a text that is equal for equal secrets, for each of these that is set.

    It is drawn at random, so it tells nothing of a secret to the machine that it may go to.
    """
    found = {}
    for name in sorted(names):
        value = snapshot.known_secret(name)
        if value is not None:
            found[name] = _fingerprint(f"value {value}")
        elif name in snapshot.secrets:
            found[name] = _fingerprint(f"mark {snapshot.secrets[name]}")
    return found


def _fingerprint(text: str) -> str:
    digest = hmac.digest(_DIGEST_KEY, text.encode(errors="backslashreplace"), "sha256")
    return _fingerprints.setdefault(digest, os.urandom(16).hex())
