"""Chooses round values and times for the axes of a chart."""

from __future__ import annotations

import math
from datetime import datetime, timedelta
from typing import NamedTuple

_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_TIME_STEPS = (
    *(minutes * _MINUTE for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * _HOUR for hours in (1, 2, 3, 6, 12)),
    *(days * _DAY for days in (1, 2, 5, 10)),
)
#: Half of each is round too, since an axis is also labelled in its middle.
_DURATION_TOPS = (
    *(10, 20, 60),
    *(minutes * _MINUTE for minutes in (4, 10, 20, 30, 40, 60)),
    *(hours * _HOUR for hours in (4, 6, 12, 24)),
)


class Tick(NamedTuple):
    """A labelled moment on the time axis."""

    time: float
    label: str


def round_top(highest: float) -> float:
    """Returns a round, even number that is not below the highest value."""
    if highest <= 2:
        return 2
    magnitude: int = 10 ** math.floor(math.log10(highest))
    tops = (factor * magnitude for factor in (1, 2, 4, 6, 8, 10))
    return next(top for top in tops if top >= highest)


def round_duration_top(highest: float) -> float:
    """Returns a round span of seconds that is not below the highest value."""
    for top in _DURATION_TOPS:
        if top >= highest:
            return top
    return max(4, round_top(highest / _DAY)) * _DAY


def short_number(number: float) -> str:
    """Words a round number in few characters, such as "20k"."""
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if number >= size:
            return f"{number / size:g}{unit}"
    return f"{number:g}"


def time_ticks(start: float, end: float, most: int) -> list[Tick]:
    """Returns about so many round moments of the local clock. Midnight shows its date."""
    step = next((each for each in _TIME_STEPS if (end - start) / each <= most), _TIME_STEPS[-1])
    moment = datetime.fromtimestamp(start).replace(hour=0, minute=0, second=0, microsecond=0)
    ticks: dict[float, Tick] = {}
    while moment.timestamp() <= end:
        time = moment.timestamp()
        if time >= start:
            # By its time, since the hour that summer time skips is the same as the next.
            ticks[time] = Tick(time, _label(moment))
        moment += timedelta(seconds=step)
    return sorted(ticks.values())


def _label(moment: datetime) -> str:
    if moment.hour or moment.minute:
        return f"{moment:%H:%M}"
    return f"{moment.day} {moment:%b}"
