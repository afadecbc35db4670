"""Takes from a target's settings those that decide what it gets, and where it puts that."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.tables import VERSION
from admin_gui.adapter.loads import load_state
from admin_gui.adapter.loads.load_state import Given
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.settings.mask_key import mask_key_digest
from admin_gui.adapter.status.fingerprint import fingerprint
from admin_gui.adapter.status.status_file import read_last_status
from admin_gui.adapter.workers.choices import choices_of, chosen_source_id
from admin_gui.model.differences import TYPE_KEY
from admin_gui.model.entries import Entry
from admin_gui.model.references import MASK, REFERENCE, map_texts, masked_credentials
from admin_gui.model.shaping.rules import masks_fields
from admin_gui.model.standard_settings import (
    FILES,
    FILTER,
    MAPPING,
    OMIT,
    OPERATIONS,
    SUBSCRIPTIONS,
)
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.metadata import applies
from admin_gui.sdk.parameters import Parameter, Stored

_SELECTING = (FILES, SUBSCRIPTIONS, OMIT, FILTER, MAPPING, *OPERATIONS)
_SELECTING_KEYS = {"@source", *(each.key for each in _SELECTING)}


class _Destination(NamedTuple):
    digests: dict[str, str]
    labels: dict[str, str]
    mirrors: bool
    mask_key_digest: str


#: By each entry's name. The Monitor asks several times a second, and what is loaded never changes.
_known_destinations: WeakKeyDictionary[LoadedEnvironment, dict[str, _Destination]]
_known_destinations = WeakKeyDictionary()


def given_of(loaded: LoadedEnvironment, entry: Entry, journal: Journal, target: Member) -> Given:
    """Returns what a target's saved settings give it. Raises `AdminError` for unreadable ones."""
    known = _known_destinations.setdefault(loaded, {})
    if entry.name not in known:
        known[entry.name] = _destination(loaded, entry)
    digests, labels, mirrors, key_digest = known[entry.name]
    changed_since_upgrade: tuple[str, ...] = ()
    earlier = _version_1_fingerprint(journal, target)
    if earlier and load_state.read(journal, target).given is None:
        changed_since_upgrade = _changed_since(earlier, loaded, entry, digests)
    choices = choices_of(entry, loaded.environment.context.own)
    source_id = chosen_source_id(journal, entry)
    return Given(choices, source_id, mirrors, digests, labels, changed_since_upgrade, key_digest)


def _destination(loaded: LoadedEnvironment, entry: Entry) -> _Destination:
    settings = loaded.settings(entry)
    parameters = loaded.view.parameters(entry)
    key_digest = mask_key_digest(loaded.environment) if masks_fields(settings) else ""
    destination = _Destination({}, {}, loaded.view.mirrors(entry, settings), key_digest)
    found = loaded.view.type_of(entry)
    if found:
        destination.digests[TYPE_KEY] = _digest(found.class_name.rpartition(".")[2])
        destination.labels[TYPE_KEY] = "Its type"
    for key, parameter in parameters.items():
        if not any(each.destination for each in (parameter, *parameter.columns)):
            continue
        stored = None
        if applies(parameter, parameters, settings.get):
            stored = settings.get(key, parameter.default)
        destination.digests[key] = _digest(_address_in(parameter, stored))
        destination.labels[key] = f'"{parameter.label}"'
    return destination


def _address_in(parameter: Parameter, stored: Stored | None) -> Stored | None:
    """Returns the part of a value that says where the data lies, without any secret."""
    if not stored:
        return None
    if parameter.is_table:
        marked = [column for column in parameter.columns if column.destination]
        keys = [column.key for column in marked or parameter.columns]
        try:
            stored = [{key: row.get(key, "") for key in keys} for row in parameter.rows(stored)]
        except InvalidValue:
            return None
    return map_texts(stored, _without_secrets) or None


def _without_secrets(text: str) -> str:
    masked = masked_credentials(text.strip())
    return REFERENCE.sub(lambda found: MASK if found[1] == "secret" else found[0], masked)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _version_1_fingerprint(journal: Journal, target: Member) -> Mapping[str, str]:
    if journal.version >= VERSION:
        return journal.fact(target, Fact.VERSION_1_SETTINGS) or {}
    worker = read_last_status(journal.folder).find(target.name)
    return worker.last_well_with if worker else {}


def _changed_since(
    earlier: Mapping[str, str],
    loaded: LoadedEnvironment,
    entry: Entry,
    destination: Mapping[str, str],
) -> tuple[str, ...]:
    """Returns the labels of the deciding settings that differ from an earlier fingerprint."""
    if not earlier:
        return ()
    now = fingerprint(loaded, entry)
    return tuple(
        f'"{parameter.label}"'
        for key, parameter in loaded.view.parameters(entry).items()
        if (key in destination or key in _SELECTING_KEYS) and now.get(key) != earlier.get(key)
    )
