"""Takes a batch's events, and hands them to the writer in parts of bounded size."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from admin_gui.sdk import Event, encode_event
from admin_gui.targets.database.parts import Clearing, Part
from admin_gui.targets.database.settings import Settings

#: The most JSON that waits in memory. The more does, the more changes of one key collapse into one write.
PART_BYTES = 128 * 2**20
#: What a dict spends on an entry, its key and the head of its bytes.
_ENTRY_BYTES = 120
_NUL = re.compile(rb"(\\\\)|\\u0000")


@dataclass
class _Place:
    """Files that share a table share a place, so that their events stay in order."""

    part: Part
    read_key: Callable[[bytes], Any]
    key_type: object = None


class Batch:
    def __init__(
        self, settings: Settings, write: Callable[[Sequence[Part | Clearing]], None], *, has_sources: bool = True
    ) -> None:
        self._settings, self._write, self._has_sources = settings, write, has_sources
        self._places: dict[str, _Place] = {}
        self._last: _Place | None = None
        self._readers: dict[str, tuple[Part, Callable[[bytes], Any]]] = {}
        self._source, self._bytes = "", 0

    def _stem(self, file: str) -> str:
        return (self._settings.table or file).casefold()

    def declare(self, event: Event) -> _Place:
        """The file's tables are made even if no record follows."""
        stem, self._source = self._stem(event.file_name), event.source
        fresh = Part(event.source if self._has_sources else "", event.file_name, event.fields, event.key)
        if stem in self._places and self._places[stem].part.successor() != fresh:
            self._write([self._places.pop(stem).part])
        if stem not in self._places:
            if fresh.file not in self._readers or self._readers[fresh.file][0] != fresh:
                self._readers[fresh.file] = fresh.successor(), fresh.key_reader()
            self._places[stem] = _Place(fresh, self._readers[fresh.file][1])
        self._last = self._places[stem]
        return self._last

    def add(self, event: Event) -> None:
        if self._bytes >= PART_BYTES:
            self._write(self.take())
        place, line, is_delete = self._last, encode_event(event), event.operation == "delete"
        if (
            place is None
            or (part := place.part).file != event.file_name
            or part.fields is not event.fields
            or part.key != event.key
            or self._source != event.source
        ):
            place = self.declare(event)
            part = place.part
        if self._settings.strips_nul:
            line = _NUL.sub(rb"\1", line)
        self._bytes += len(line) + _ENTRY_BYTES
        if not self._settings.is_replica:
            if not is_delete:
                part.lines[len(part.lines)] = line
            return
        keys = place.read_key(line)
        key = keys.data.get(part.key[0]) if len(part.key) == 1 else None
        if type(key) is not place.key_type:
            key = part.key_of(keys.data)
            if key is None and is_delete:
                key = part.key_of(keys.before)
            if key is None:
                raise part.keyless(event)
            part = self._admit(place, key)
        if keys.before and event.operation == "update" and (old := part.key_of(keys.before)) not in (None, key):
            if event.unchanged:
                self._cut(place).moved_from = old
                place.part.keep(key, line, event.unchanged)
                self._cut(place)
                return
            self._admit(place, old).lines[old] = None
            place.part.kept.pop(old, None)
            part = self._admit(place, key)
        if event.unchanged and not is_delete:
            part.keep(key, line, event.unchanged)
        else:
            part.lines[key] = None if is_delete else line
            if part.kept:
                part.kept.pop(key, None)

    def _cut(self, place: _Place) -> Part:
        if place.part.lines:
            self._write([place.part])
            place.part = place.part.successor()
        return place.part

    def _admit(self, place: _Place, key: Any) -> Part:
        """7 and "7" are two keys here and one in the table, so a part holds keys of one type."""
        kind = tuple(map(type, key)) if type(key) is tuple else type(key)
        if kind == place.key_type:
            return place.part
        place.key_type = kind
        return self._cut(place)

    def clear(self, source: str, file: str, command: str) -> None:
        """What waits goes first: it may be another file's, or tell of tables that are to be cleared too."""
        clearing = Clearing(source if self._has_sources else "", file, command)
        self._last, place = None, self._places.pop(self._stem(file), None)
        if place and (place.part.source, place.part.file) == clearing[:2]:
            place.part = place.part.successor()
        self._write([place.part, clearing] if place else [clearing])

    def take(self) -> list[Part]:
        parts = [each.part for each in self._places.values()]
        self._places, self._last, self._bytes = {}, None, 0
        return parts
