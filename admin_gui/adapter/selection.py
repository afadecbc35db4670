"""Which events, and which of their fields, a target is given."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from admin_gui.sdk.event_format import Line
from admin_gui.sdk.events import Event, Field


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip().casefold() for name in text.split(",") if name.strip())


class Selection:
    """Names are lists with commas between, in any letter case. An empty list of files or subscriptions means all."""

    def __init__(self, files: str, subscriptions: str, omit: str, refused: Iterable[str]) -> None:
        self._files, self._subscriptions, self._omit = _names(files), _names(subscriptions), _names(omit)
        self._refused = frozenset(refused)
        self._fields: dict[str, tuple[object, list[Field]]] = {}
        self._is_left_out = lru_cache(maxsize=100_000)(self._is_named)
        self.takes_all = not (self._files or self._subscriptions or self._refused or self._omit)

    def wants(self, line: Line) -> bool:
        """A `create` or a command that names no file or no subscription concerns them all."""
        if line.op in self._refused or (self._files and line.file and line.file.casefold() not in self._files):
            return False
        if not self._subscriptions or (not line.subscription and line.op in ("create", "command")):
            return True
        return (line.subscription or "").casefold() in self._subscriptions

    def trimmed(self, event: Event) -> Event:
        if self._omit:
            file = (event.file_name.casefold(),)
            event.data, event.before = self._record(event.plain_data(), file), self._record(event.plain_before(), file)
            event.unchanged = [name for name in event.unchanged if not self._is_left_out(file, name)]
            if event.fields:
                if self._fields.get(event.file_name, (None,))[0] is not event.fields:
                    self._fields[event.file_name] = event.fields, self._declared(event.fields, file)
                event.fields = self._fields[event.file_name][1]
        return event

    def _is_named(self, path: tuple[str, ...], name: str) -> bool:
        """SALARY, INCOME.SALARY and EMPLOYEES.INCOME.SALARY all name one field."""
        steps = (*path, name.casefold())
        return any(".".join(steps[start:]) in self._omit for start in range(len(steps)))

    def _record(self, value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {
                name: self._record(each, (*path, name.casefold())) if isinstance(each, dict | list) else each
                for name, each in value.items()
                if not self._is_left_out(path, name)
            }
        return [self._record(each, path) for each in value] if isinstance(value, list) else value

    def _declared(self, fields: Sequence[Field], path: tuple[str, ...]) -> list[Field]:
        return [
            Field(each, fields=self._declared(each.fields, (*path, each.name.casefold()))) if each.fields else each
            for each in fields
            if not self._is_left_out(path, each.name)
        ]
