"""Reads through the journal in pieces of bounded size, forwards or backwards."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.search.sieve import Sieve
from admin_gui.sdk.event_format import Line, decode_line, decode_lines

#: Small blocks are searched together, up to this size. A quiet source writes one for each event.
_PIECE_BYTES = 2**18
_COMMIT = b'"commit"'
_BLOCKS_BETWEEN = """
    blocks JOIN contents ON contents.id = content WHERE blocks.id >= ? AND blocks.id < ?"""


class _StoredBlock(NamedTuple):
    source: int
    first: int
    end: int
    time: float
    data: bytes


class Candidate:
    """A line that has passed a sieve. Its number is worked out only if it is asked for."""

    def __init__(self, block: _NumberedBlock, start: int) -> None:
        self._block = block
        self._start = start
        data = block.stored.data
        end = data.find(b"\n", start)
        self.text = data[start:] if end < 0 else data[start:end]
        self.line: Line = decode_line(self.text)
        self.source_id = block.stored.source
        #: When the adapter read it.
        self.read_time = block.stored.time

    @property
    def number(self) -> int:
        """Its position in the journal."""
        return self._block.number_at(self._start)


class _NumberedBlock:
    """Tells the numbers of a block's events. Its commits have none."""

    def __init__(self, stored: _StoredBlock) -> None:
        self.stored = stored
        #: The line that was last asked about, which is mostly near the next one.
        self._start = 0
        self._number = stored.first

    def number_at(self, start: int) -> int:
        """Returns the number of the event whose line begins there."""
        if start >= self._start:
            self._number += self._events_between(self._start, start)
        else:
            self._number -= self._events_between(start, self._start)
        self._start = start
        return self._number

    def _events_between(self, start: int, end: int) -> int:
        data = self.stored.data
        if self._has_plain_commits:
            return data.count(b"\n", start, end) - data.count(_COMMIT, start, end)
        return sum(line.op != "commit" for line in decode_lines(data[start:end]))

    @cached_property
    def _has_plain_commits(self) -> bool:
        """Whether the word occurs once for each commit, so that counting it is enough."""
        data = self.stored.data
        events = self.stored.end - self.stored.first
        return data.count(b"\n") + 1 - data.count(_COMMIT) == events


class Piece:
    """The blocks with a range of ids. Those that are trimmed before it is read are left out."""

    def __init__(self, journal: Journal, ids: range, share: float) -> None:
        self._journal = journal
        self._ids = ids
        #: How much of the journal has been read with it, from 0 to 1.
        self.share = share

    def candidates(self, sieve: Sieve | None, *, newest_first: bool) -> Iterator[Candidate]:
        """Yields the lines that pass a sieve, or without one all. Commits are among them."""
        if sieve and len(self._ids) > 1 and not sieve.may_match(self._all_contents()):
            return
        order = "DESC" if newest_first else "ASC"
        query = f"""
            SELECT source, first, next, time, data FROM {_BLOCKS_BETWEEN}
            ORDER BY blocks.id {order}"""
        for row in self._journal.execute(query, self._ids.start, self._ids.stop):
            block = _NumberedBlock(_StoredBlock(*row))
            data = block.stored.data
            starts = sieve.line_starts(data) if sieve else _all_line_starts(data)
            if newest_first:
                starts.reverse()
            for start in starts:
                yield Candidate(block, start)

    def _all_contents(self) -> bytes:
        """Returns all its blocks as one text, which SQLite gives much faster than one by one."""
        query = f"SELECT CAST(group_concat(data, char(10)) AS BLOB) FROM {_BLOCKS_BETWEEN}"
        contents: bytes | None = self._journal.value(query, self._ids.start, self._ids.stop)
        return contents or b""


def _all_line_starts(data: bytes) -> list[int]:
    return list(accumulate((len(line) + 1 for line in data.split(b"\n")[:-1]), initial=0))


def pieces(
    journal: Journal, *, newest_first: bool, start: int = 0, before: int = BEYOND_END
) -> Iterator[Piece]:
    """Yields the blocks that hold the events between two positions, but none written meanwhile.

    No transaction stays open between pieces, so a slow reader holds nothing up.
    """
    last_id = min(journal.block_id_before(before) + 1, journal.last_block_id)
    every_id = range(journal.block_id_before(start) + 1, last_id + 1)
    unread = every_id
    # So many blocks are taken at once. It follows their size.
    count = 1
    while unread:
        ids = unread[-count:] if newest_first else unread[:count]
        query = "SELECT total(size) FROM blocks WHERE id >= ? AND id < ?"
        size = journal.value(query, ids.start, ids.stop)
        if size > _PIECE_BYTES and count > 1:
            count //= 2
            continue
        unread = unread[:-count] if newest_first else unread[count:]
        yield Piece(journal, ids, 1 - len(unread) / len(every_id))
        if 2 * size < _PIECE_BYTES:
            count *= 2
