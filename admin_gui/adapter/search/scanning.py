"""Reads through the journal in pieces of bounded size, forwards or backwards."""

from __future__ import annotations

import contextlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.search.sieve import Sieve
from admin_gui.sdk.event_format import Line, decode_line, decode_lines

#: Small blocks are searched together, up to this size. A quiet source writes one for each event.
_PIECE_BYTES = 2**19
_COMMIT = b'"commit"'

#: The members of a `_StoredBlock`, which takes too long to make for each of a million blocks.
_Row = tuple[int, int, int, int, float, bytes]


class _StoredBlock(NamedTuple):
    id: int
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
    """Blocks that follow one another, the oldest first."""

    def __init__(self, rows: list[_Row], share: float) -> None:
        self._rows = rows
        #: How much of the journal has been read with it, from 0 to 1.
        self.share = share

    def candidates(self, sieve: Sieve | None, *, newest_first: bool) -> Iterator[Candidate]:
        """Yields the lines that pass a sieve, or without one all. Commits are among them."""
        contents = [row[-1] for row in self._rows]
        data = b"\n".join(contents)
        starts = sieve.line_starts(data) if sieve else _starts_of(data.split(b"\n"))
        if not starts:
            return
        if newest_first:
            starts.reverse()
        block_starts = _starts_of(contents)
        blocks: dict[int, _NumberedBlock] = {}
        for start in starts:
            index = bisect_right(block_starts, start) - 1
            if index not in blocks:
                blocks[index] = _NumberedBlock(_StoredBlock(*self._rows[index]))
            yield Candidate(blocks[index], start - block_starts[index])


def _starts_of(parts: list[bytes]) -> list[int]:
    """Returns where each part begins, once they are joined by line breaks."""
    return list(accumulate((len(part) + 1 for part in parts[:-1]), initial=0))


def pieces(
    journal: Journal, *, newest_first: bool, start: int = 0, before: int = BEYOND_END
) -> Iterator[Piece]:
    """Yields the blocks that hold the events between two positions, but none written meanwhile.

    No transaction stays open between pieces, so a slow reader holds nothing up.
    """
    oldest_id = journal.block_id_before(start) + 1
    newest_id = min(journal.block_id_before(before) + 1, journal.last_block_id)
    count = newest_id - oldest_id + 1
    while oldest_id <= newest_id:
        rows = _read_piece(journal, oldest_id, newest_id, "DESC" if newest_first else "ASC")
        if not rows:
            return
        last_id = rows[-1][0]
        if newest_first:
            newest_id = last_id - 1
            rows.reverse()
        else:
            oldest_id = last_id + 1
        yield Piece(rows, 1 - (newest_id - oldest_id + 1) / count)


def _read_piece(journal: Journal, oldest_id: int, newest_id: int, order: str) -> list[_Row]:
    # A cursor reads one row ahead, so the one that is cut short must not read the contents.
    sizes = f"SELECT id, size FROM blocks WHERE id BETWEEN ? AND ? ORDER BY id {order}"
    block_ids = []
    room = _PIECE_BYTES
    with contextlib.closing(journal.sql.execute(sizes, (oldest_id, newest_id))) as cursor:
        for block_id, size in cursor:
            block_ids.append(block_id)
            room -= size
            if room <= 0:
                break
    if not block_ids:
        return []
    query = f"""
        SELECT blocks.id, source, first, next, time, data
        FROM blocks JOIN contents ON contents.id = content
        WHERE blocks.id BETWEEN ? AND ? ORDER BY blocks.id {order}"""
    rows = journal.execute(query, min(block_ids), max(block_ids))
    # They may have been trimmed in between.
    return rows or _read_piece(journal, oldest_id, newest_id, order)
