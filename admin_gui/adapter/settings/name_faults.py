"""Finds the names in a target's settings that match nothing that its sources have had."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Entry, folded
from admin_gui.model.known_names import KnownNames
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.parameters import Stored


class NameKind(StrEnum):
    """What a list names. A parameter's `names` is one of these."""

    FILES = "files"
    SUBSCRIPTIONS = "subscriptions"
    FIELDS = "fields"


_STANDARD_LISTS = {
    standard.FILES.key: NameKind.FILES,
    standard.SHARE.key: NameKind.FILES,
    standard.SUBSCRIPTIONS.key: NameKind.SUBSCRIPTIONS,
    standard.OMIT.key: NameKind.FIELDS,
}


def confirmed_names(text: str) -> frozenset[str]:
    return frozenset(name.casefold() for name in split_names(text))


def recogniser(
    known: KnownNames, kind: NameKind, confirmed: frozenset[str]
) -> Callable[[str], bool]:
    """Returns a function that tells whether a name is known, or is confirmed by the operator."""
    has = {
        NameKind.FILES: known.has_file,
        NameKind.SUBSCRIPTIONS: known.has_subscription,
        NameKind.FIELDS: known.has_field,
    }[kind]
    return lambda name: name == "*" or name.casefold() in confirmed or has(name)


def unknown_names(
    text: str, known: KnownNames, kind: NameKind, confirmed: frozenset[str]
) -> list[str]:
    is_known = recogniser(known, kind, confirmed)
    return [name for name in split_names(text, is_known) if not is_known(name)]


def explain(names: list[str], known: KnownNames, kind: NameKind) -> str:
    """Says that the names match nothing, what the first may have been meant as, and how to go on."""
    shown = ", ".join(f'"{name}"' for name in names[:5])
    message = f"No {kind.removesuffix('s')} that its sources have had is called {shown}."
    candidates = {name.casefold(): name for name in _names_of(known, kind)}
    last_step = names[0].rpartition(".")[2] if kind is NameKind.FIELDS else names[0]
    for close in difflib.get_close_matches(last_step.casefold(), candidates, n=1):
        if close != last_step.casefold():
            message += f" Do you mean {candidates[close]}?"
    label = standard.CONFIRMED_NAMES.label
    return f'{message} Correct it, or if it is yet to come, add it to "{label}" (confirmedNames).'


def _names_of(known: KnownNames, kind: NameKind) -> set[str]:
    if kind is NameKind.FILES:
        return set(known.files)
    if kind is NameKind.SUBSCRIPTIONS:
        return {name for file in known.files.values() for name in file.subscriptions}
    return {path.rpartition(".")[2] for file in known.files.values() for path in file.fields}


def name_lists(
    setup: LoadedEnvironment, target: Entry, settings: Mapping[str, Stored]
) -> dict[str, tuple[str, NameKind]]:
    """By key, the text and the kind of each setting that holds names."""
    lists = {}
    for key, parameter in setup.view.parameters(target).items():
        kind = _STANDARD_LISTS.get(key) or parameter.names
        text = settings.get(key)
        if kind and isinstance(text, str) and text.strip() not in ("", "*") and "${" not in text:
            lists[key] = text, NameKind(kind)
    return lists


def source_names(setup: LoadedEnvironment, settings: Mapping[str, Stored]) -> list[str]:
    """The names of the sources that a target with these settings reads."""
    chosen = folded(str(settings.get("@source") or ""))
    return [
        each.name
        for each in setup.environment.entries("source")
        if chosen in ("", folded(each.name))
    ]


def name_faults(
    setup: LoadedEnvironment, target: Entry, settings: Mapping[str, Stored]
) -> dict[str, str]:
    """By key, what is wrong with the names in a target's settings. While a source is unknown, nothing is."""
    lists = name_lists(setup, target, settings) if target.kind == "target" else {}
    if not lists:
        return {}
    owners = (*source_names(setup, settings), target.name)
    stamps = known_names.stamps(setup.folder, owners)
    if not any(stamps[:-1]):
        return {}
    confirmed = str(settings.get(standard.CONFIRMED_NAMES.key) or "")
    faults = {
        key: _fault(setup.folder, owners, stamps, text, kind, confirmed)
        for key, (text, kind) in lists.items()
    }
    return {key: message for key, message in faults.items() if message}


@lru_cache(maxsize=16)
def _known(folder: Path, owners: tuple[str, ...], stamps: object) -> KnownNames:
    return known_names.read(folder, owners)


@lru_cache(maxsize=4096)
def _fault(
    folder: Path, owners: tuple[str, ...], stamps: object, text: str, kind: NameKind, confirmed: str
) -> str:
    known = _known(folder, owners, stamps)
    names = unknown_names(text, known, kind, confirmed_names(confirmed))
    return explain(names, known, kind) if names and known.files else ""
