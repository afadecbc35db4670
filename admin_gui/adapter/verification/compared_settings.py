"""The settings for which a result holds: a target's destination, and what it is given."""

from __future__ import annotations

import hashlib
from weakref import WeakKeyDictionary

import msgspec

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state
from admin_gui.adapter.loads.given import given_of
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.settings.mask_key import saved_mask_key_digest
from admin_gui.adapter.status.fingerprint import changes
from admin_gui.adapter.status.status_file import read_status
from admin_gui.model.entries import Entry
from admin_gui.model.shaping.rules import masks_fields
from admin_gui.model.status import LIVE
from admin_gui.sdk.errors import AdminError

#: By each target's id. The Monitor asks several times a second, and what is loaded never changes.
_known_digests: WeakKeyDictionary[LoadedEnvironment, dict[int, str]] = WeakKeyDictionary()


def settings_digest(
    loaded: LoadedEnvironment, entry: Entry, journal: Journal, target: Member
) -> str:
    """Returns what changes with a target's saved destination or selection."""
    known = _known_digests.setdefault(loaded, {})
    if target.id not in known:
        given = given_of(loaded, entry, journal, target)
        mask_key = ""
        if masks_fields(entry.settings):
            mask_key = saved_mask_key_digest(loaded.environment)
        deciding = msgspec.to_builtins([given.destination, given.source, given.choices, mask_key])
        known[target.id] = hashlib.sha256(repr(deciding).encode()).hexdigest()[:16]
    return known[target.id]


def refuse_outdated_worker(
    loaded: LoadedEnvironment, entry: Entry, journal: Journal, target: Member
) -> None:
    """Raises if a target runs with another destination or selection than the saved one.

    Verify would then read one place while the changes, and a repair, go to another.
    """
    running = load_state.read(journal, target).given
    worker = read_status(loaded.folder).find(entry.name)
    if running is None or worker is None or worker.state not in LIVE:
        return
    if not changes(loaded, entry, worker.started_with):
        return  # it is starting with the saved settings, and has yet to note them
    if not given_of(loaded, entry, journal, target).is_like(running):
        raise AdminError(
            "It still runs with an earlier destination or selection. Restart it first."
        )
