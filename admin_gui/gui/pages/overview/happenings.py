"""Puts into words what happened in a span of time: its marks, and each spell of lag."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from admin_gui.gui.views.urgency import WORRYING_LAG_SECONDS
from admin_gui.model.readings import duration
from admin_gui.model.trends import MarkKind, Trend, TrendMark, TrendPoint

#: From each kind of mark to its icon and colour.
MARK_LOOKS = {
    MarkKind.FAILURE: ("error", "error"),
    MarkKind.ALERT: ("bell", "warning"),
    MarkKind.RECOVERY: ("good", "good"),
    MarkKind.START: ("start", "good"),
    MarkKind.STOP: ("stop", "muted"),
    MarkKind.SAVE: ("save", "muted"),
}


class Happening(NamedTuple):
    """One line of an environment's story."""

    time: float
    icon: str
    colour: str
    text: str


def happenings(trend: Trend, name: str) -> list[Happening]:
    """Returns the story of a source or target, or of all, the latest first."""
    found = [of_mark(mark) for mark in trend.marks]
    found += [_of_lag(trend, spell, name) for spell in _spells_of_lag(trend)]
    return sorted(found, reverse=True)


def of_mark(mark: TrendMark) -> Happening:
    """Returns a mark's look and words."""
    words = mark.text
    if mark.kind in (MarkKind.ALERT, MarkKind.RECOVERY):
        words = f"Alert sent: {words}"
    if mark.name:
        words = f"{mark.name}: {words}"
    if mark.count > 1:
        words += f" ({mark.count:,} times)"
    return Happening(mark.time, *MARK_LOOKS[mark.kind], words)


def clock(seconds: float) -> str:
    """Words a moment as "02:10", after its date unless that is today."""
    moment = datetime.fromtimestamp(seconds)
    if moment.date() == date.today():
        return f"{moment:%H:%M}"
    return f"{moment.day} {moment:%b %H:%M}"


def _spells_of_lag(trend: Trend) -> Iterator[list[TrendPoint]]:
    spell: list[TrendPoint] = []
    for point in trend.points:
        if point.lag_seconds <= WORRYING_LAG_SECONDS:
            continue
        if spell and not _continues(spell[-1], point, trend.step):
            yield spell
            spell = []
        spell.append(point)
    if spell:
        yield spell


def _continues(last: TrendPoint, point: TrendPoint, step: int) -> bool:
    return point.time - last.time <= step and point.furthest_behind == last.furthest_behind


def _of_lag(trend: Trend, spell: list[TrendPoint], name: str) -> Happening:
    worst = max(spell, key=lambda point: point.lag_seconds)
    start = spell[0].time
    end = spell[-1].time + trend.step
    if end + trend.step > trend.end:
        span = f"Has lagged since {clock(start)}"
    else:
        span = f"Lagged from {clock(start)} to {clock(end)}"
    words = f"{worst.furthest_behind or name}: {span}, by up to {duration(worst.lag_seconds)}."
    return Happening(start, "waiting", "warning", words)
