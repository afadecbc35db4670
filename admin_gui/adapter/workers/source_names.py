"""Keeps the names that a running source has had up to date."""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal, NoRoom
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, decode_lines


class SourceNames:
    """Samples a source's events for new files, origins, subscriptions and fields."""

    def __init__(self, journal: Journal, source: Member) -> None:
        self._folder = journal.folder
        self._owner = source.name
        self._known = known_names.read(journal.folder, [source.name])
        self._schemas = FileSchemas(source.name, source.key)
        if not self._known.files:  # version 1 kept no names, but its journal has them
            self.sample([decode_line(text) for text in journal.creates(source, journal.head)])
            for block in journal.blocks(source.id):
                self.sample(decode_lines(block.data))
        # Its parameter `key` may have changed since the last start.
        for text in journal.creates(source, journal.head):
            self._schemas.declare(decode_line(text))
        stale = [name for name, file in self._known.files.items() if file.key != self._key(name)]
        for name in stale:
            self._known.files[name].key = []
        if stale:
            self._store()

    def sample(self, lines: Sequence[Line]) -> None:
        """Stores new names. Call it before the events are written, so that targets find them."""
        if self._known.sample(lines):
            self._store()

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
