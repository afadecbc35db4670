"""Remembers when a target's position passed each event, in a file of bounded size.

The supervisor looks at each position five times a second, and notes each move as a step.
Once the file is full, older steps are joined, so their times become less exact and never wrong.
"""

from __future__ import annotations

import contextlib
import operator
import struct
import threading
import time
from bisect import bisect_right
from itertools import compress, count, pairwise
from pathlib import Path
from typing import NamedTuple

from admin_gui.adapter.journal.members import Member
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: For each target. They take 1.3 MB.
MAX_STEPS = 40_000
_STORED_STEP = struct.Struct("=qqdd")


class PositionStep(NamedTuple):
    """The position went from `first` to `end`, at some time from `earliest` to `latest`."""

    first: int
    end: int
    earliest: float
    latest: float


def _path_of(folder: Path, target: Member) -> Path:
    return folder / STATE / "delivery-times" / str(target.id)


def _read_whole_steps(path: Path) -> bytes:
    """Returns a file's bytes, less a step that a crash has cut short."""
    try:
        data = shared_files.read_bytes(path)
    except FileNotFoundError:
        return b""
    return data[: len(data) - len(data) % _STORED_STEP.size]


class StepWriter:
    """Notes the moves of one target's position, which is at `position` to begin with."""

    def __init__(self, folder: Path, target: Member, position: int) -> None:
        self._path = _path_of(folder, target)
        self._position = position
        self._seen_at = time.time()
        self._lock = threading.Lock()

    def see(self, position: int) -> None:
        """Takes in where the position is now. Any thread may call it."""
        with self._lock:
            step = PositionStep(self._position, position, self._seen_at, time.time())
            self._position = position
            self._seen_at = step.latest
            if step.end > step.first:
                # A time that cannot be stored is shown as not recorded, and holds up no delivery.
                with contextlib.suppress(OSError, AdminError):
                    self._append(step)

    def _append(self, step: PositionStep) -> None:
        if not self._path.exists():
            # Without its parents, so that a state folder that was deleted stays so.
            self._path.parent.mkdir(exist_ok=True)
            self._path.touch(mode=0o600)
        with open(self._path, "ab") as file:
            steps_before, torn_bytes = divmod(file.tell(), _STORED_STEP.size)
            if torn_bytes:
                file.truncate(steps_before * _STORED_STEP.size)
            file.write(_STORED_STEP.pack(*step))
        if steps_before >= MAX_STEPS:
            stored = _STORED_STEP.iter_unpack(_read_whole_steps(self._path))
            steps = _thinned([PositionStep(*each) for each in stored])
            data = b"".join(_STORED_STEP.pack(*each) for each in steps)
            write_file(self._path, data, private=True)


def _thinned(steps: list[PositionStep]) -> list[PositionStep]:
    """Returns half of `MAX_STEPS` at most: the newest as they are, and the others joined."""
    share = MAX_STEPS // 4
    older = steps[:-share]
    whole_seconds = older[-1].latest - older[0].earliest
    seconds = 1.0
    while len(older) > share and seconds < 2 * whole_seconds:
        older = _joined(older, seconds)
        seconds *= 2
    return older[-share:] + steps[-share:]


def _joined(steps: list[PositionStep], seconds: float) -> list[PositionStep]:
    """Joins steps that follow one another, as long as they take no longer than so many seconds."""
    joined = steps[:1]
    for step in steps[1:]:
        last = joined[-1]
        if step.first == last.end and 0 <= step.latest - last.earliest <= seconds:
            joined[-1] = PositionStep(last.first, step.end, last.earliest, step.latest)
        else:
            joined.append(step)
    return joined


class DeliveryTimes:
    """Looks up the steps of one target. It decodes few of them, as the window asks often."""

    def __init__(self, folder: Path, target: Member) -> None:
        self._data = _read_whole_steps(_path_of(folder, target))
        numbers = memoryview(self._data).cast("q")
        firsts = numbers[0 :: len(PositionStep._fields)].tolist()
        self._ends = numbers[1 :: len(PositionStep._fields)].tolist()
        has_moved_back = map(operator.lt, firsts[1:], self._ends)
        #: The indexes between which the position only rises.
        self._turns = [0, *compress(count(1), has_moved_back), len(firsts)]

    def step_over(self, number: int, since: float) -> PositionStep | None:
        """Returns the first step over an event since a time, if one was seen."""
        for low, high in pairwise(self._turns):
            index = bisect_right(self._ends, number, low, high)
            if index == high:
                continue
            step = PositionStep(*_STORED_STEP.unpack_from(self._data, index * _STORED_STEP.size))
            if step.first <= number and step.latest >= since:
                return step
        return None
