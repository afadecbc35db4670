"""Writes what a source has read to the journal, on a thread of its own, while it reads on."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from admin_gui.adapter.journal import trimming
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import COUNTS, Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.adapter.set_aside import withholding
from admin_gui.adapter.set_aside.withholding import PassedMessage, Withholder
from admin_gui.adapter.workers import messages
from admin_gui.model.readings import OPERATIONS
from admin_gui.sdk.event_format import Line

#: Reading waits for the journal once this much is in memory.
BUFFER_BYTES = 2 * 2**20
#: Most pauses last for one batch of a target, so a paused source looks often at first.
_FIRST_WAIT_SECONDS = 0.01
_LONGEST_WAIT_SECONDS = 0.1
_WAIT_GROWTH = 1.1


class JournalWriter:
    """Takes events from the reading thread. `has_news` is set after each write and on an error."""

    def __init__(
        self,
        journal: Journal,
        source: Member,
        counters: memoryview,
        limit: int,
        send: Callable[[messages.WorkerReport], None],
        has_news: threading.Event,
    ) -> None:
        self._journal = journal
        self._source = source
        self._counters = counters
        self._send = send
        self._has_news = has_news
        #: The journal's size in bytes.
        self.limit = limit
        #: Once set, a full journal is written all the same: a source may not be able to read again.
        self.is_stopping = False
        #: The offset up to which all is in the journal.
        self.safe_offset = journal.offset(source)
        self.error: BaseException | None = None
        self.buffer = TransactionBuffer(journal.open_transactions(source))
        self.withholder = Withholder(journal, source, self.buffer)
        self._changed = threading.Condition()
        self._is_writing = False
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)

    def start(self) -> None:
        """Begins to write."""
        trimming.note_limit(self._journal, self._source, self.limit)
        self._thread.start()

    def close(self) -> None:
        """Waits for the write that is under way, and begins no other."""
        with self._changed:
            self.is_stopping = True
            self._is_closing = True
            self._changed.notify_all()
        self._thread.join()

    def add(
        self,
        texts: list[bytes],
        lines: list[Line],
        offset: Any,
        notes: Mapping[str, str | None],
        to_discard: Collection[str],
        passed: Sequence[PassedMessage],
    ) -> None:
        """Takes the results of one read, which are stored together."""
        with self._changed:
            for tx in to_discard:
                self.withholder.give_up(tx)
            self.withholder.add(texts, lines, passed)
            self.buffer.move_to(offset, notes)
            self._changed.notify_all()

    def open_transactions(self) -> set[str]:
        """Returns the ids of the source's open transactions, written or not."""
        with self._changed:
            return self.buffer.open_transactions().union(self.withholder.collecting)

    def has_room(self) -> bool:
        """Tells whether more may be read."""
        return self.buffer.next_write.size < BUFFER_BYTES

    def has_written_all(self) -> bool:
        """Tells whether all that has been read is in the journal."""
        return self.buffer.next_write.is_empty and not self._is_writing

    def wait_for(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Waits until a condition holds or a write fails. Returns whether all is well by then."""
        with self._changed:
            self._changed.wait_for(lambda: condition() or self.error, seconds)
            return condition() and not self.error

    def _run(self) -> None:
        try:
            while self._write_next():
                self._has_news.set()
        except BaseException as error:
            with self._changed:
                self.error = error
                self._changed.notify_all()
            self._has_news.set()

    def _write_next(self) -> bool:
        """Returns False, without writing, once the writer is closing."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_closing or not self.buffer.next_write.is_empty)
            if self._is_closing:
                return False
            self._is_writing = True
            write = self.buffer.take()
            self._changed.notify_all()
        self._wait_for_room_in_journal()
        head = withholding.append(self._journal, self._source, write)
        self._send(messages.Written(head))
        if write.discarded:
            trimming.give_room_back(self._journal, self.limit)
        for slot, operation in enumerate(OPERATIONS, COUNTS.start):
            self._counters[slot] += write.counts[operation]
        with self._changed:
            self.safe_offset = write.offset
            self._is_writing = False
            self._changed.notify_all()
        return True

    def _wait_for_room_in_journal(self) -> None:
        reported_holder = None
        wait_seconds = _FIRST_WAIT_SECONDS
        while True:
            holder = trimming.make_room(self._journal, self._source, self.limit)
            if holder is None:
                break
            if holder != reported_holder:
                reported_holder = holder
                self._counters[Slot.IS_READING] = False
                self._send(messages.Paused(holder))
            if self.is_stopping:
                break
            time.sleep(wait_seconds)
            wait_seconds = min(wait_seconds * _WAIT_GROWTH, _LONGEST_WAIT_SECONDS)
        if reported_holder is not None:
            self._counters[Slot.IS_READING] = True
            self._send(messages.Resumed())
        trimming.note_limit(self._journal, self._source, self.limit)
