"""Finds the names in a target's settings that match nothing that its sources have had."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import TYPE_CHECKING

from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.known_names import KnownNames
from admin_gui.model.shaping.rules import mapping_rows
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.parameters import Parameter, Stored

if TYPE_CHECKING:
    from admin_gui.model.shaping.checks import ShapingFault

#: A message lists no more names than this.
_MAX_LISTED = 5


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
#: The settings that `NameChecker.shaping_faults` may find at fault.
SHAPING_KEYS = (standard.FILTER.key, standard.MAPPING.key, standard.OMIT.key)


def kind_of_names(parameter: Parameter) -> NameKind | None:
    """Returns what a parameter names, or None if it is no list of names."""
    if parameter.names:
        return NameKind(parameter.names)
    return _STANDARD_LISTS.get(parameter.key)


def is_checkable(stored: Stored | None) -> bool:
    """Tells whether a list's value has names that can be checked before the target starts."""
    return isinstance(stored, str) and stored.strip() not in ("", "*") and "${" not in stored


def has_names_to_check(view: EnvironmentView, entry: Entry, settings: Mapping[str, Stored]) -> bool:
    """Tells whether an entry is a target that names any file, subscription or field."""
    if entry.kind != Kind.TARGET:
        return False
    return any(map(settings.get, SHAPING_KEYS)) or any(
        kind_of_names(parameter) and is_checkable(settings.get(key))
        for key, parameter in view.parameters(entry).items()
    )


def source_names(view: EnvironmentView, settings: Mapping[str, Stored]) -> list[str]:
    """Returns the names of the sources that a target with these settings reads."""
    chosen = folded(str(settings.get("@source") or ""))
    return [name for name in view.source_names if chosen in ("", folded(name))]


def confirmed_names(text: str) -> frozenset[str]:
    """Returns the names in the setting `confirmedNames`, in the form in which they are compared."""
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
    """Returns the names in a list that are neither known nor confirmed."""
    is_known = recogniser(known, kind, confirmed)
    return [name for name in split_names(text, is_known) if not is_known(name)]


def explain(names: list[str], known: KnownNames, kind: NameKind) -> str:
    """Says that the names match nothing, what the first may mean, and how to go on."""
    import difflib  # only now, to keep the commands quick

    shown = ", ".join(f'"{name}"' for name in names[:_MAX_LISTED])
    message = f"No {kind.removesuffix('s')} that its sources have had is called {shown}."
    candidates = {name.casefold(): name for name in _names_of(known, kind)}
    written = names[0].casefold()
    if kind is NameKind.FIELDS:
        written = written.rpartition(".")[2]
    for close in difflib.get_close_matches(written, candidates, n=1):
        if close != written:
            message += f" Do you mean {candidates[close]}?"
    label = standard.CONFIRMED_NAMES.label
    return f'{message} Correct it, or if it is yet to come, add it to "{label}" (confirmedNames).'


def _names_of(known: KnownNames, kind: NameKind) -> set[str]:
    if kind is NameKind.FILES:
        return set(known.files)
    if kind is NameKind.SUBSCRIPTIONS:
        return {name for file in known.files.values() for name in file.subscriptions}
    return {path.rpartition(".")[2] for file in known.files.values() for path in file.fields}


class NameChecker:
    """Checks one target's lists of names. It keeps its verdicts, since an editor asks often."""

    def __init__(
        self, view: EnvironmentView, target: Entry, known: Mapping[str, KnownNames]
    ) -> None:
        """`known` is by the name of a source or the target. It lacks those that have met none."""
        self._view = view
        self._target = target
        self._known = known
        self._merged: dict[tuple[str, ...], KnownNames] = {}
        self._verdicts: dict[tuple[object, ...], str] = {}
        self._last_shaping: tuple[object, list[ShapingFault]] = (None, [])

    def faults(self, settings: Mapping[str, Stored]) -> dict[str, str]:
        """Returns by key what is wrong with the names in the settings."""
        parameters = self._view.parameters(self._target)
        messages = {key: self.fault(each, settings) for key, each in parameters.items()}
        return {key: message for key, message in messages.items() if message}

    def fault(self, parameter: Parameter, settings: Mapping[str, Stored]) -> str:
        """Returns what is wrong with one list, or with the filter or the mapping."""
        message = self._list_fault(parameter, settings)
        if message or parameter.key not in SHAPING_KEYS:
            return message
        faults = self.shaping_faults(settings)
        return next((fault.message for fault in faults if fault.key == parameter.key), "")

    def shaping_faults(self, settings: Mapping[str, Stored]) -> list[ShapingFault]:
        """Returns each fault of the filter and the mapping, and a mirror's left-out key."""
        if self._target.kind != Kind.TARGET or not any(map(settings.get, SHAPING_KEYS)):
            return []
        from admin_gui.model.shaping.checks import shaping_faults  # few targets need it

        sources = self._sources(settings)
        mirrors = self._view.mirrors(self._target.with_settings(dict(settings)), settings)
        keys = (*SHAPING_KEYS, standard.FILES.key, standard.CONFIRMED_NAMES.key)
        case = (sources, mirrors, *map(settings.get, keys))
        if case != self._last_shaping[0]:
            known = self._known_through(sources) if sources else None
            self._last_shaping = (case, shaping_faults(settings, known, mirrors=mirrors))
        return self._last_shaping[1]

    def _sources(self, settings: Mapping[str, Stored]) -> tuple[str, ...]:
        return tuple(name for name in source_names(self._view, settings) if name in self._known)

    def _list_fault(self, parameter: Parameter, settings: Mapping[str, Stored]) -> str:
        """Explains the names in a list that match nothing. Empty if there are none.

        While its sources have met no name, nothing is wrong with a list.
        """
        kind = kind_of_names(parameter)
        text = settings.get(parameter.key)
        if self._target.kind != Kind.TARGET or kind is None or not is_checkable(text):
            return ""
        sources = self._sources(settings)
        if not sources:
            return ""
        confirmed = confirmed_names(str(settings.get(standard.CONFIRMED_NAMES.key) or ""))
        # A type's own parameters use the names that the mapping gives.
        mappings = mapping_rows(settings) if parameter.names else ()
        case = (sources, text, kind, confirmed, mappings)
        if case not in self._verdicts:
            known = self._known_through(sources)
            if mappings:
                from admin_gui.model.shaping.checks import as_given  # few targets need it

                known = as_given(known, mappings)
            unknown = unknown_names(str(text), known, kind, confirmed)
            self._verdicts[case] = ""
            if unknown and known.files:
                self._verdicts[case] = explain(unknown, known, kind)
        return self._verdicts[case]

    def _known_through(self, sources: tuple[str, ...]) -> KnownNames:
        if sources not in self._merged:
            merged = KnownNames()
            for owner in (*sources, self._target.name):
                if owner in self._known:
                    merged.merge(self._known[owner])
            self._merged[sources] = merged
        return self._merged[sources]
