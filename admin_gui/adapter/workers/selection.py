"""Which events, and which of their fields, a target is given."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from admin_gui.adapter.workers.choices import Choices
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.model.known_names import KnownNames, names_field
from admin_gui.model.name_lists import (
    NameKind,
    confirmed_names,
    explain,
    recogniser,
    unknown_names,
)
from admin_gui.model.standard_settings import FILES, OMIT, SUBSCRIPTIONS
from admin_gui.sdk.errors import SettingNeeded
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.events import Event
from admin_gui.sdk.field import Field
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.origins import names_file

_ALL = "*"


class _Group(NamedTuple):
    """A record of some file, or a group within it."""

    file: str
    origin: str | None
    prefix: str = ""

    def inside(self, name: str) -> _Group:
        """Returns the group that one of its members is."""
        return _Group(self.file, self.origin, f"{self.prefix}{name}.")


class _TrimmedFields(NamedTuple):
    declared: Sequence[Field]
    kept: list[Field]


class Selection:
    """Applies a target's choices.

    Names count in any letter case, and a list of files or subscriptions that is empty or has `*`
    means all. `source_names` are those that may stand in for an event's missing origin.
    """

    def __init__(
        self, choices: Choices, known: KnownNames, source_names: Collection[str] = ()
    ) -> None:
        self._choices = choices
        self._known = known
        self._source_names = {name.casefold() for name in source_names}
        self.same_origins = SameOrigins(choices.same_origins)
        self.confirmed = confirmed_names(choices.confirmed)
        self._files = self._names(choices.files, NameKind.FILES) or [_ALL]
        self._subscriptions = self._names(choices.subscriptions, NameKind.SUBSCRIPTIONS) or [_ALL]
        self._shared = self._names(choices.share, NameKind.FILES)
        self._omit = self._fields_to_omit()
        self.leaves_fields_out = bool(self._omit)
        self._trimmed_fields: dict[_Group, _TrimmedFields] = {}
        self._is_left_out = lru_cache(maxsize=100_000)(self._is_named_in_omit)

    def _names(self, text: str, kind: NameKind) -> list[str]:
        is_known = recogniser(self._known, kind, self.confirmed)
        return [name.casefold() for name in split_names(text, is_known)]

    def _fields_to_omit(self) -> list[str]:
        """Words that no known field has as its name may be one name or several: both count."""
        names = []
        for name in split_names(self._choices.omit.casefold()):
            names.append(name)
            if " " in name and not self._known.has_field(name):
                names += name.split()
        return names

    def _unknown(self, text: str, kind: NameKind) -> list[str]:
        return unknown_names(text, self._known, kind, self.confirmed)

    def unknown_fields(self) -> list[str]:
        """Returns the fields to leave out that match nothing known."""
        return self._unknown(self._choices.omit, NameKind.FIELDS)

    def refuse_unknown_fields(self) -> None:
        """Raises `SettingNeeded` for a misspelt name, which would let its field out."""
        if _ALL in self._omit:
            message = f'{OMIT.label} (omit): "*" is no field. Name each one to leave out.'
            raise SettingNeeded(message, OMIT.key)
        names = self.unknown_fields()
        if names:
            message = f"{OMIT.label} (omit): {explain(names, self._known, NameKind.FIELDS)}"
            raise SettingNeeded(message, OMIT.key)

    def doubt_about(self, line: Line) -> SettingNeeded | None:
        """Returns the error to raise if it cannot be told whether a line is wanted.

        That is so where its name is one word of a name that is not known.
        """
        lists = (
            (FILES, self._choices.files, NameKind.FILES, line.file),
            (SUBSCRIPTIONS, self._choices.subscriptions, NameKind.SUBSCRIPTIONS, line.subscription),
        )
        for parameter, text, kind, own_name in lists:
            if not own_name or " " not in text:
                continue
            for name in self._unknown(text, kind):
                words = [word.rpartition(":")[2] for word in name.casefold().split()]
                if len(words) > 1 and own_name.casefold() in words:
                    key = parameter.key.removeprefix("@")
                    message = f"{parameter.label} ({key}): {explain([name], self._known, kind)}"
                    return SettingNeeded(message, parameter.key)
        return None

    def wants_file(self, file: str, origin: str | None) -> bool:
        """Tells whether a file is selected, by this origin or one that is declared the same."""
        if _ALL in self._files:
            return True
        origins = self._all_names(origin)
        return any(names_file(written, file, each) for written in self._files for each in origins)

    def shares(self, file: str) -> bool:
        """Tells whether several origins may come under a file name."""
        return any(written == _ALL or names_file(written, file, None) for written in self._shared)

    def wants(self, line: Line, origin: str | None) -> bool:
        """Tells whether the target gets a line.

        A `create` or a command that names no file or no subscription concerns them all.
        """
        if line.op in self._choices.refused:
            return False
        if line.file and not self.wants_file(line.file, origin):
            return False
        if _ALL in self._subscriptions:
            return True
        if not line.subscription:
            return line.op in ("create", "command")
        return line.subscription.casefold() in self._subscriptions

    def trimmed(self, event: Event) -> Event:
        """Takes the fields that are left out from an event, and returns it."""
        if not self._omit:
            return event
        record = _Group(event.file_name, event.origin)
        event.data = self._trimmed_value(event.plain_data(), record)
        event.before = self._trimmed_value(event.plain_before(), record)
        event.unchanged = [name for name in event.unchanged if not self._is_left_out(record, name)]
        if event.fields:
            fields = self._trimmed_fields.get(record)
            if fields is None or fields.declared is not event.fields:
                fields = _TrimmedFields(event.fields, self._kept_fields(event.fields, record))
                self._trimmed_fields[record] = fields
            event.fields = fields.kept
        return event

    def omitted_names(self, file: str) -> set[str]:
        """Returns the names to leave out that a file has, or may have since no file has them."""
        of_file = KnownNames(files={file: self._known.files[file]})
        return {
            name
            for name in self._omit
            if of_file.has_field(name)
            or not (self._known.has_field(name) or name in self.confirmed)
        }

    def _all_names(self, origin: str | None) -> Sequence[str | None]:
        return [None] if origin is None else self.same_origins.all_names(origin)

    def _is_named_in_omit(self, group: _Group, name: str) -> bool:
        has_true_origin = (group.origin or "").casefold() not in self._source_names
        for written in self._omit:
            origins = self._all_names(group.origin)
            if not has_true_origin and written.partition(":")[0] not in self._source_names:
                origins = [None]  # it may be from the origin that is written
            if any(names_field(written, group.file, each, group.prefix + name) for each in origins):
                return True
        return False

    def _trimmed_value(self, value: Any, group: _Group) -> Any:
        if isinstance(value, list):
            return [self._trimmed_value(occurrence, group) for occurrence in value]
        if not isinstance(value, dict):
            return value
        kept = {}
        for name, member in value.items():
            if self._is_left_out(group, name):
                continue
            if isinstance(member, dict | list):
                member = self._trimmed_value(member, group.inside(name))
            kept[name] = member
        return kept

    def _kept_fields(self, fields: Sequence[Field], group: _Group) -> list[Field]:
        kept = []
        for field in fields:
            if self._is_left_out(group, field.name):
                continue
            if field.fields:
                members = self._kept_fields(field.fields, group.inside(field.name))
                field = Field(field, fields=members)
            kept.append(field)
        return kept
