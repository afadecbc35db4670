"""Keeps the names that a running source has had up to date."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal, NoRoom
from admin_gui.adapter.workers.unseen_fields import UnseenFields
from admin_gui.model.entries import Kind
from admin_gui.sdk.declared_fields import MAX_FIELDS
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, decode_lines
from admin_gui.sdk.record_checks import may_have_huge_exponent

_PLACE = attrgetter("file", "subscription", "origin", "dbid", "fnr")


class SourceNames:
    """Looks in a source's events for new files, origins, subscriptions and fields."""

    def __init__(self, journal: Journal, source: Member) -> None:
        self._folder = journal.folder
        self._owner = source.name
        self._known = known_names.copy_of(journal.folder, source.name)
        self._schemas = FileSchemas(source.name, source.key)
        self._unseen: dict[str, UnseenFields] = {}
        if not self._known.files:  # version 1 kept no names, but its journal has them
            self._learn_from_journal(journal, source)
        # Its parameter `key` may have changed since the last start.
        for create in _creates(journal, source, journal.head):
            self._schemas.declare(create)
        stale = [name for name, file in self._known.files.items() if file.key != self._key(name)]
        for name in stale:
            self._known.files[name].key = []
        if stale:
            self._store()

    def learn(self, lines: Sequence[Line], *, may_have_new_fields: bool) -> None:
        """Stores new names. Call it before the events are written, so that targets find them."""
        if not may_have_new_fields:
            one_of_each_place = dict(zip(map(_PLACE, lines), lines, strict=True))
            lines = list(one_of_each_place.values())
        if self._learn_from_each(lines):
            self._store()

    def has_only_known_fields(self, line: Line) -> bool:
        """Tells whether a line surely has sound records, with no field that is new to its file."""
        unseen = self._unseen.get(line.file or "")
        if unseen is None or not line.data or unseen.may_be_in(line):
            return False
        # `UnseenFields` has read each fraction as a float, where targets read a decimal.
        return not may_have_huge_exponent(b"".join((line.data, line.before)))

    def _learn_from_journal(self, journal: Journal, source: Member) -> None:
        """Learns what all targets have had first, since to stop at that would hide nothing."""
        targets = [each for each in journal.members(Kind.TARGET) if each.is_present]
        positions = [journal.position(each) for each in targets if each.reads(source.id)]
        delivered_until = min(positions, default=0)
        self._learn_from_each(_creates(journal, source, delivered_until))
        last_whole_block = 0
        for block in journal.blocks(source.id):
            events = [line for line in decode_lines(block.data) if line.op != "commit"]
            delivered = events[: max(delivered_until - block.first, 0)]
            self._learn_from_each(delivered)
            if len(delivered) < len(events):
                break
            last_whole_block = block.id
        for file in self._known.files.values():
            for arrival in file.arrivals:
                arrival.was_delivered = True
        for block in journal.blocks(source.id, last_whole_block):
            self._learn_from_each(decode_lines(block.data))
        self._learn_from_each(_creates(journal, source, journal.head))  # some may be trimmed
        if self._known.files:
            self._store()

    def _learn_from_each(self, lines: Sequence[Line]) -> bool:
        """Returns whether any name was new.

        It keeps the order in which fields come, since a new one may be a hidden one renamed.
        """
        places = set()
        were_new = []
        for line in lines:
            place = _PLACE(line)
            if place not in places or line.op == "create" or self._may_have_new_field(line):
                places.add(place)
                were_new.append(self._known.learn(line))
        if any(were_new):
            self._unseen.clear()
        return any(were_new)

    def _may_have_new_field(self, line: Line) -> bool:
        file = self._known.files.get(line.file or "")
        if line.file is None or file is None:
            return line.file is not None
        if len(file.fields) >= MAX_FIELDS:
            return False
        if line.file not in self._unseen:
            self._unseen[line.file] = UnseenFields(file.fields)
        return self._unseen[line.file].may_be_in(line)

    def _key(self, file: str) -> list[str]:
        origin = self._known.files[file].origins_or_none[0]
        return list(self._schemas.schema_of(Line("insert", file=file, origin=origin)).key)

    def _store(self) -> None:
        for name, file in self._known.files.items():
            file.key = file.key or self._key(name)
        try:
            known_names.write(self._folder, self._owner, self._known)
        except AdminError as error:
            raise NoRoom(str(error)) from None


def _creates(journal: Journal, source: Member, before: int) -> list[Line]:
    return [decode_line(text) for text in journal.creates(source, before)]
