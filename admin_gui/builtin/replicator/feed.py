"""The one way in which a source hands over the replicator's messages, and gets events."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import msgspec

from admin_gui.builtin.connections.rules import Faults, faults_of
from admin_gui.builtin.replicator.decoded import Decoded
from admin_gui.builtin.replicator.decoder import MessageDecoder
from admin_gui.builtin.replicator.file_layouts import FileLayouts, checked_code_page, layout_rows
from admin_gui.builtin.replicator.parameters import reads_replicator
from admin_gui.builtin.replicator.state import DecoderState, StopPlace
from admin_gui.builtin.replicator.statuses import NoticeLevel
from admin_gui.sdk import AbstractReader, Messages, ReadContext
from admin_gui.sdk.intake import RefusedMessage

#: The keys of the notes in which the decoder's state is stored.
STATE_NOTE = "replicator.state"
TABLES_NOTE = "replicator.tables"
NOTES = (STATE_NOTE, TABLES_NOTE)


def open_feed(reader: AbstractReader, context: ReadContext) -> ReplicatorFeed | None:
    """Returns a source's feed, or None if it reads JSON. Bad definitions raise an `AdminError`."""
    if not reads_replicator(reader.parameters):
        return None
    return ReplicatorFeed(reader, context)


def layout_faults(parameters: Mapping[str, Any]) -> Faults:
    """Reads the definitions if the source needs them, and gives what is wrong with them."""
    if not reads_replicator(parameters):
        return
    yield from faults_of("layouts", lambda: layout_rows(parameters["layouts"] or ()))
    yield from faults_of("codePage", lambda: checked_code_page(parameters["codePage"]))


def wrong_format(place: str) -> Messages:
    """Returns what stops a source that is set to JSON, and has found the replicator's messages."""
    refused = RefusedMessage(b"?")
    refused.needs_setting = True
    refused.reason = (
        "It holds the Event Replicator's binary messages, and not JSON. "
        'Set the source\'s "Format" to Event Replicator (format=replicator).'
    )
    return Messages([refused], lambda count: None, lambda index: place)


class ReplicatorFeed:
    """Decodes what a source reads, and keeps the decoder's state in the source's notes."""

    def __init__(self, reader: AbstractReader, context: ReadContext) -> None:
        self._reader = reader
        self._layouts = FileLayouts.from_parameters(reader.parameters)
        self._layouts.recall_tables(context.notes.get(TABLES_NOTE, {}))
        self._stored_tables = self._layouts.tables
        state = msgspec.convert(context.notes.get(STATE_NOTE, {}), DecoderState)
        self._decoder = MessageDecoder(self._layouts, state)

    def events_of(self, read: Messages, context: ReadContext, *, is_whole: bool = True) -> Messages:
        """Returns what the source's `read` is to return for some binary messages.

        An empty message is passed over. `read.offset_after` is asked only for 1 or more.
        `is_whole` is false for the records of a data set.
        """
        earlier_offset = context.offset
        earlier_state = msgspec.json.encode(self._decoder.state)
        earlier_tables = self._layouts.tables
        decoded = self._decode(read, len(read.bodies), is_whole)
        if not decoded.lines:
            decoded.add_text(b"")

        def offset_after(count: int) -> Any:
            done = len(read.bodies)
            if count < len(decoded.lines):
                # The source stops, so the state must be that before the line's element.
                done, position = decoded.places[count]
                self._layouts.use_tables(earlier_tables)
                state = msgspec.json.decode(earlier_state, type=DecoderState)
                self._decoder = MessageDecoder(self._layouts, state)
                self._decode(read, done, is_whole)
                self._decoder.take(read.bodies[done], done, is_whole=is_whole, end=position)
                state.stop = StopPlace.of(read.bodies[done], position)
            self._store(context)
            return read.offset_after(done) if done else earlier_offset

        def place_of(index: int) -> str:
            message_index, position = decoded.places[index]
            return f"{read.place_of(message_index)}, byte {position}"

        return Messages(decoded.lines, offset_after, place_of)

    def _decode(self, read: Messages, count: int, is_whole: bool) -> Decoded:
        self._decoder.decoded = Decoded()
        for index, message in enumerate(read.bodies[:count]):
            if message:
                self._decoder.take(message, index, is_whole=is_whole)
        return self._decoder.decoded

    def _store(self, context: ReadContext) -> None:
        decoded = self._decoder.decoded
        self._decoder.decoded = Decoded()
        for level, text in decoded.notices:
            if level is NoticeLevel.WARNING:
                self._reader.warn(text)
            else:
                self._reader.log.info("%s", text)
        if decoded.abandoned and decoded.abandoned in context.open_transactions():
            context.discard_open_transactions([decoded.abandoned])
        context.set_note(STATE_NOTE, msgspec.to_builtins(self._decoder.state))
        if self._layouts.tables is not self._stored_tables:
            self._stored_tables = self._layouts.tables
            context.set_note(TABLES_NOTE, self._layouts.stored_tables())
