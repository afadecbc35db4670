"""Which events, and which of their fields, a target is given."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from admin_gui.model.known_names import KnownNames, names_field
from admin_gui.model.name_lists import (
    NameKind,
    confirmed_names,
    explain,
    recogniser,
    unknown_names,
)
from admin_gui.model.standard_settings import FILES, OMIT, SUBSCRIPTIONS
from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.events import Event, Field
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.origins import names_file


class Choices(NamedTuple):
    """A target's settings under "What it is given", as they were typed."""

    files: str = ""
    subscriptions: str = ""
    omit: str = ""
    #: The operations that it is not given.
    refused: Sequence[str] = ()
    confirmed: str = ""
    share: str = ""
    same_origins: str = ""


class _Place(NamedTuple):
    """A record or a group within it."""

    file: str
    origin: str | None
    prefix: str = ""

    def inside(self, group: str) -> _Place:
        return _Place(self.file, self.origin, f"{self.prefix}{group}.")


class Selection:
    """Names count in any letter case. An empty list of files or subscriptions means all."""

    def __init__(self, choices: Choices, known: KnownNames) -> None:
        self._choices = choices
        self._known = known
        self.confirmed = confirmed_names(choices.confirmed)
        self._files = self._names(choices.files, NameKind.FILES)
        self._subscriptions = self._names(choices.subscriptions, NameKind.SUBSCRIPTIONS)
        self._shared = self._names(choices.share, NameKind.FILES)
        self._omit = self._names(choices.omit, NameKind.FIELDS)
        self.leaves_fields_out = bool(self._omit)
        self._fields: dict[_Place, tuple[object, list[Field]]] = {}
        self._is_left_out = lru_cache(maxsize=100_000)(self._is_named)

    def _names(self, text: str, kind: NameKind) -> list[str]:
        return [
            name.casefold()
            for name in split_names(text, recogniser(self._known, kind, self.confirmed))
        ]

    def _unknown(self, text: str, kind: NameKind) -> list[str]:
        return unknown_names(text, self._known, kind, self.confirmed)

    def unknown_fields(self) -> list[str]:
        """The fields to leave out that match nothing known."""
        return self._unknown(self._choices.omit, NameKind.FIELDS)

    def refuse_unknown_fields(self) -> None:
        """A misspelt name would let the field out that it was meant to hold back."""
        if names := self.unknown_fields():
            raise Permanent(f"{OMIT.label} (omit): {explain(names, self._known, NameKind.FIELDS)}")

    def doubt_about(self, line: Line) -> str:
        """Says why it cannot be told whether a line is wanted: its name is one word of a name that is not known."""
        lists = (
            (FILES, self._choices.files, NameKind.FILES, line.file),
            (SUBSCRIPTIONS, self._choices.subscriptions, NameKind.SUBSCRIPTIONS, line.subscription),
        )
        for parameter, text, kind, own_name in lists:
            for name in self._unknown(text, kind) if own_name and " " in text else ():
                words = [word.rpartition(":")[2] for word in name.casefold().split()]
                if len(words) > 1 and own_name and own_name.casefold() in words:
                    return f"{parameter.label} ({parameter.key[1:]}): {explain([name], self._known, kind)}"
        return ""

    def wants_file(self, file: str, origin: str | None) -> bool:
        return not self._files or any(names_file(written, file, origin) for written in self._files)

    def shares(self, file: str) -> bool:
        return any(written == "*" or names_file(written, file, None) for written in self._shared)

    def wants(self, line: Line, origin: str | None) -> bool:
        """A `create` or a command that names no file or no subscription concerns them all."""
        if line.op in self._choices.refused or (
            line.file and not self.wants_file(line.file, origin)
        ):
            return False
        if not self._subscriptions or (not line.subscription and line.op in ("create", "command")):
            return True
        return (line.subscription or "").casefold() in self._subscriptions

    def trimmed(self, event: Event) -> Event:
        """Returns the event without the fields that are left out."""
        if self._omit:
            place = _Place(event.file_name, event.origin)
            event.data = self._record(event.plain_data(), place)
            event.before = self._record(event.plain_before(), place)
            event.unchanged = [
                name for name in event.unchanged if not self._is_left_out(place, name)
            ]
            if event.fields:
                if self._fields.get(place, (None,))[0] is not event.fields:
                    self._fields[place] = event.fields, self._declared(event.fields, place)
                event.fields = self._fields[place][1]
        return event

    def _is_named(self, place: _Place, name: str) -> bool:
        return any(
            names_field(written, place.file, place.origin, place.prefix + name)
            for written in self._omit
        )

    def _record(self, value: Any, place: _Place) -> Any:
        if isinstance(value, dict):
            return {
                name: self._record(each, place.inside(name))
                if isinstance(each, dict | list)
                else each
                for name, each in value.items()
                if not self._is_left_out(place, name)
            }
        return [self._record(each, place) for each in value] if isinstance(value, list) else value

    def _declared(self, fields: Sequence[Field], place: _Place) -> list[Field]:
        return [
            Field(each, fields=self._declared(each.fields, place.inside(each.name)))
            if each.fields
            else each
            for each in fields
            if not self._is_left_out(place, each.name)
        ]
