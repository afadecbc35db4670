"""Takes a batch's events, and hands them to the writer in parts of bounded size."""

from __future__ import annotations

from typing import Any, Protocol

from admin_gui.sdk import Event, encode_event
from admin_gui.targets.database.parts import Clearing, Part
from admin_gui.targets.database.settings import Settings

#: About this many bytes of JSON are held decoded, which takes some eight times as much memory.
PART_BYTES = 8 * 2**20
#: One event in so many is weighed. A prime, so as not to fall in step with a pattern in the events.
_STRIDE = 13


class Outlet(Protocol):
    def write(self, steps: list[Part | Clearing]) -> None: ...


class Batch:
    def __init__(self, settings: Settings, outlet: Outlet, *, has_sources: bool = True) -> None:
        self._settings, self._outlet, self._has_sources = settings, outlet, has_sources
        self._parts: dict[str, Part] = {}
        self._part: Part | None = None
        self._key_types: dict[str, Any] = {}
        self._stem = self._source = ""
        self._bytes = self._countdown = 0

    def _stem_of(self, file: str) -> str:
        return (self._settings.table or file).casefold()

    def _part_for(self, event: Event) -> Part:
        """Files that share a table share a place, so that their events stay in order."""
        source = event.source if self._has_sources else ""
        self._stem = stem = self._stem_of(event.file_name)
        part, fresh = self._parts.get(stem), Part(source, event.file_name, event.fields, event.key)
        if part and part.successor() != fresh:
            self._outlet.write([self._parts.pop(stem)])
        self._part = self._parts.setdefault(stem, fresh)
        self._source = event.source
        return self._part

    def _cut(self, part: Part) -> Part:
        if part.records:
            self._outlet.write([part])
            self._part = self._parts[self._stem] = part = part.successor()
        return part

    def declare(self, event: Event) -> None:
        self._part_for(event)

    def add(self, event: Event) -> None:
        self._countdown -= 1
        if self._countdown < 0:
            self._weigh(event)
        part = self._part
        if (
            part is None
            or part.file != event.file_name
            or part.fields is not event.fields
            or part.key != event.key
            or self._source != event.source
        ):
            part = self._part_for(event)
        if not self._settings.is_replica:
            if event.operation != "delete":
                part.records[len(part.records)] = event.plain_data()
            return
        record, before = event.plain_data(), event.plain_before()
        key = record.get(part.key[0]) if len(part.key) == 1 else None
        if type(key) is not self._key_types.get(self._stem):
            key = part.key_of(record)
            if key is None and event.operation == "delete":
                key = part.key_of(before)
            part = self._admit(part, event, key)
        if before and event.operation == "update" and (old := part.key_of(before)) not in (None, key):
            if event.unchanged:
                part = self._cut(part)
                part.moved_from = old
                part.keep(key, record, event.unchanged)
                self._cut(part)
                return
            part = self._admit(part, event, old)
            part.records[old] = None
            part.kept.pop(old, None)
            part = self._admit(part, event, key)
        if event.unchanged and event.operation != "delete":
            part.keep(key, record, event.unchanged)
        else:
            part.records[key] = None if event.operation == "delete" else record
            if part.kept:
                part.kept.pop(key, None)

    def _admit(self, part: Part, event: Event, key: Any) -> Part:
        """7 and "7" are two keys here and one in the table, so a part holds keys of one type."""
        if key is None:
            raise part.keyless(event)
        kind = tuple(map(type, key)) if type(key) is tuple else type(key)
        if kind != self._key_types.get(self._stem):
            self._key_types[self._stem] = kind
            return self._cut(part)
        return part

    def _weigh(self, event: Event) -> None:
        if self._bytes >= PART_BYTES:
            self._outlet.write(list(self.take()))
        size = len(encode_event(event))
        self._countdown = _STRIDE - 1 if size < 2**14 else 0
        self._bytes += size * (self._countdown + 1)

    def clear(self, source: str, file: str, command: str) -> None:
        """What waits is written first: it may be another file's, or tell of tables that are to be cleared too."""
        self._part, waiting = None, self._parts.pop(self._stem_of(file), None)
        clearing = Clearing(source if self._has_sources else "", file, command)
        if waiting and (waiting.source, waiting.file) == clearing[:2]:
            waiting = waiting.successor()
        self._outlet.write([waiting, clearing] if waiting else [clearing])

    def take(self) -> list[Part]:
        parts, self._parts, self._part, self._bytes = list(self._parts.values()), {}, None, 0
        return parts
