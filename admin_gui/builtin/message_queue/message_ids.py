"""The ids of the latest messages from a queue, in a form small enough to store with each write to the journal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

#: Ids that count up by one, as a producer's do, make one run. More than a broker sends unacknowledged.
MAX_RUNS = 3000

Run = tuple[str, int, int]


def _split(message_id: str) -> tuple[str, int]:
    stem = message_id.rstrip("0123456789")
    digits = message_id[len(stem) :].lstrip("0")
    return (message_id[: -len(digits)], int(digits)) if 0 < len(digits) < 19 else (message_id, 0)


class MessageIds:
    def __init__(self, runs: Iterable[Sequence[Any]] = ()) -> None:
        #: The one that was extended longest ago comes first.
        self._runs: dict[Run, None] = {(run[0], run[1], run[2]): None for run in runs}
        self._by_end = {(stem, last): first for stem, first, last in self._runs}

    def add(self, message_id: str) -> None:
        stem, number = _split(message_id)
        first = self._by_end.pop((stem, number - 1), number)
        self._runs.pop((stem, first, number - 1), None)
        self._runs[stem, first, number] = None
        self._by_end[stem, number] = first
        if len(self._runs) > MAX_RUNS:
            oldest = next(iter(self._runs))
            del self._runs[oldest]
            self._by_end.pop((oldest[0], oldest[2]), None)

    def runs(self) -> list[Run]:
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
        return number < self._highest.get(stem, 0) and any(
            number in each for each in self._ranges[stem]
        )
