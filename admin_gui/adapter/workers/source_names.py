"""Keeps the names that a running source has had up to date."""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal, NoRoom
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, decode_line, decode_lines


class SourceNames:
    """Samples a source's events for new files, origins, subscriptions and fields."""

    def __init__(self, journal: Journal, source: Member) -> None:
        self._folder = journal.folder
        self._owner = source.name
        self._known = known_names.read(journal.folder, [source.name])
        if not self._known.files:  # version 1 kept no names, but its journal has them
            self.sample([decode_line(text) for text in journal.creates(source, journal.head)])
            for block in journal.blocks(source.id):
                self.sample(decode_lines(block.data))

    def sample(self, lines: Sequence[Line]) -> None:
        """Stores new names. Call it before the events are written, so that targets find them."""
        if self._known.sample(lines):
            try:
                known_names.write(self._folder, self._owner, self._known)
            except AdminError as error:
                raise NoRoom(str(error)) from None
