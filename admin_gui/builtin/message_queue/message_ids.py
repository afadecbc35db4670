"""Keeps the ids of a queue's latest messages, small enough to store with each write."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

#: Ids that count up by one, as a producer's do, make one run. More than a broker sends
#: unacknowledged.
MAX_RUNS = 3000

#: The text with which the ids begin, and the first and the last number that they end with.
Run = tuple[str, int, int]


def _split(message_id: str) -> tuple[str, int]:
    """Returns an id's text and the number at its end, or the whole id and 0."""
    stem = message_id.rstrip("0123456789")
    digits = message_id[len(stem) :].lstrip("0")
    if not 0 < len(digits) < 19:
        return message_id, 0
    return message_id[: -len(digits)], int(digits)


class MessageIds:
    """The ids that have been read, as runs."""

    def __init__(self, runs: Iterable[Sequence[Any]] = ()) -> None:
        #: The one that was extended longest ago comes first.
        self._runs: dict[Run, None] = {}
        for stem, first, last in runs:
            self._runs[stem, first, last] = None
        self._by_end = {(stem, last): first for stem, first, last in self._runs}

    def add(self, message_id: str) -> None:
        """Adds an id, and forgets the oldest run if there are too many."""
        stem, number = _split(message_id)
        first = self._by_end.pop((stem, number - 1), number)
        self._runs.pop((stem, first, number - 1), None)
        self._runs[stem, first, number] = None
        self._by_end[stem, number] = first
        if len(self._runs) > MAX_RUNS:
            oldest = next(iter(self._runs))
            del self._runs[oldest]
            oldest_stem, _, oldest_last = oldest
            self._by_end.pop((oldest_stem, oldest_last), None)

    def runs(self) -> list[Run]:
        """Returns the runs, to be stored."""
        return list(self._runs)


class EarlierIds:
    """The stored runs, for look-up."""

    def __init__(self, runs: Iterable[Sequence[Any]]) -> None:
        self._ranges: dict[str, list[range]] = {}
        for stem, first, last in runs:
            self._ranges.setdefault(stem, []).append(range(first, last + 1))
        self._highest = {
            stem: max(each.stop for each in ranges) for stem, ranges in self._ranges.items()
        }

    def __contains__(self, message_id: str) -> bool:
        stem, number = _split(message_id)
        if number >= self._highest.get(stem, 0):
            return False
        return any(number in each for each in self._ranges[stem])
