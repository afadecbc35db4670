"""Collects what the decoder makes of some messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from admin_gui.builtin.replicator.errors import BadData, LayoutNeeded
from admin_gui.builtin.replicator.statuses import NoticeLevel
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.intake import RefusedMessage

encode = msgspec.json.Encoder(decimal_format="number").encode
#: The transaction of a refusal that belongs to none. Setting it aside then takes no other along.
_LONE_TX = "stop"
_MOST_BYTES_KEPT = 2**20


class Notice(NamedTuple):
    """Something for the log or for Problems."""

    level: NoticeLevel
    text: str


class Decoded:
    """Events as JSON, with the place that each came from."""

    def __init__(self) -> None:
        self.lines: list[bytes] = []
        #: For each line, the index of its message and the position of its element.
        self.places: list[tuple[int, int]] = []
        #: The place of the element at hand.
        self.place = (0, 0)
        self.notices: list[Notice] = []
        #: The first transaction to end, if it was cut off. Earlier messages may have begun it.
        self.abandoned: str | None = None
        self._has_ended_one = False
        #: The indexes of the lines of the transaction that is open.
        self._open_lines: list[int] = []

    def add(self, line: Line) -> None:
        """Adds an event."""
        self.add_text(encode(line), is_in_transaction=line.tx is not None)

    def add_text(self, text: bytes, *, is_in_transaction: bool = False) -> None:
        """Adds an event that is JSON already."""
        if is_in_transaction:
            self._open_lines.append(len(self.lines))
        self.lines.append(text)
        self.places.append(self.place)

    def commit(self, tx: str) -> None:
        """Ends the open transaction."""
        self.add_text(encode(Line("commit", tx)))
        self._open_lines = []
        self._has_ended_one = True

    def abandon(self, tx: str) -> None:
        """Takes back the open transaction. Blank lines keep the others in their places."""
        for index in self._open_lines:
            self.lines[index] = b""
        self._open_lines = []
        # A later one lies wholly here, and may have the number of one that is committed here.
        if not self._has_ended_one:
            self.abandoned = tx
        self._has_ended_one = True

    def refuse(
        self, error: BadData, data: bytes, tx: str | None, about: Mapping[str, object] | None = None
    ) -> None:
        """Adds a line that stops the source, unless the operator has set it aside."""
        content = {
            "op": "unreadable",
            "tx": tx or _LONE_TX,
            **(about or {}),
            "reason": str(error),
            "bytes": data[:_MOST_BYTES_KEPT].hex().upper(),
        }
        refused = RefusedMessage(encode(content))
        refused.reason = str(error)
        refused.needs_setting = isinstance(error, LayoutNeeded)
        self.add_text(refused, is_in_transaction=tx is not None)
        if tx is None:
            self.add_text(encode(Line("commit", _LONE_TX)))
