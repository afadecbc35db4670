"""Keeps the files that have more to read in the order in which they are read."""

from __future__ import annotations

import heapq
from typing import NamedTuple

from admin_gui.builtin.event_file.disk.names import ReadingOrder
from admin_gui.builtin.event_file.position.mark import Mark


class _Rank(NamedTuple):
    """The lower, the sooner a file is read."""

    is_new: bool
    by_name: ReadingOrder
    #: Above 0 for a file that has been put behind another of the same `by_name`.
    delay: int = 0


class ReadingQueue:
    """The files that have more to read. One that was begun comes before a new one."""

    def __init__(self) -> None:
        #: Both by the number of a file's mark.
        self._ranks: dict[int, _Rank] = {}
        self._modified: dict[int, int] = {}
        #: It also holds ranks that are no longer true, until they come to the top.
        self._heap: list[tuple[_Rank, int]] = []

    def put(self, mark: Mark, by_name: ReadingOrder) -> None:
        """Adds a file, or moves it."""
        rank = _Rank(not mark.has_read_events, by_name)
        if mark.replaces is not None:  # a name that is used again says nothing of the file's age
            for number, other in self._ranks.items():
                if number != mark.number and self._modified[number] < mark.stamp.modified:
                    rank = max(rank, other._replace(delay=other.delay + 1))
        if self._ranks.get(mark.number) != rank:
            heapq.heappush(self._heap, (rank, mark.number))
        self._ranks[mark.number] = rank
        self._modified[mark.number] = mark.stamp.modified

    def remove(self, number: int) -> None:
        """Takes a file out, if it is in."""
        self._ranks.pop(number, None)
        self._modified.pop(number, None)

    def first(self) -> int | None:
        """Returns the number of the first file's mark."""
        while self._heap:
            rank, number = self._heap[0]
            if self._ranks.get(number) == rank:
                return number
            heapq.heappop(self._heap)
        return None
