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
#: A shorter lag that is over is not worth a line at the top of the page.
_NOTABLE_LAG_SECONDS = 60


class Happening(NamedTuple):
    """One line of an environment's story."""

    time: float
    icon: str
    colour: str
    text: str
    #: How long it has lasted.
    seconds: float = 0


def happenings(trend: Trend, name: str) -> list[Happening]:
    """Returns the story of a source or target, or of all, the latest first."""
    found = [of_mark(mark) for mark in trend.marks]
    found += [_of_lag(trend, spell, name) for spell in _spells_of_lag(trend)]
    return sorted(found, reverse=True)


def worst_past_lag(trend: Trend) -> Happening | None:
    """Returns an environment's worst spell of lag that is over, with its cause and its alert."""
    past = [spell for spell in _spells_of_lag(trend) if not _reaches_end(trend, spell)]
    spell = max(past, key=_highest_lag, default=None)
    if spell is None or _highest_lag(spell) < _NOTABLE_LAG_SECONDS:
        return None
    lag = _of_lag(trend, spell, "")
    earliest = spell[0].time - trend.step
    first_marks: dict[MarkKind, TrendMark] = {}
    for mark in trend.marks:
        if mark.name == spell[0].furthest_behind and earliest <= mark.time < lag.time + lag.seconds:
            first_marks.setdefault(mark.kind, mark)
    sentences = [lag.text]
    if MarkKind.FAILURE in first_marks:
        sentences.append(first_marks[MarkKind.FAILURE].text)
    if MarkKind.ALERT in first_marks:
        sentences.append(f"An alert went out at {clock(first_marks[MarkKind.ALERT].time)}.")
    return lag._replace(text=" ".join(sentences))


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


def _highest_lag(spell: list[TrendPoint]) -> float:
    return max(point.lag_seconds for point in spell)


def _reaches_end(trend: Trend, spell: list[TrendPoint]) -> bool:
    return spell[-1].time + 2 * trend.step > trend.end


def _end_of(trend: Trend, last: TrendPoint) -> float:
    """Returns when a spell has ended. A recovery within its last step tells that more exactly."""
    end_of_step = last.time + trend.step
    for mark in trend.marks:
        is_its_recovery = mark.kind == MarkKind.RECOVERY and mark.name == last.furthest_behind
        if is_its_recovery and last.time < mark.time < end_of_step:
            return mark.time
    return end_of_step


def _of_lag(trend: Trend, spell: list[TrendPoint], name: str) -> Happening:
    first = spell[0]
    # A lag that is shorter than its step has begun within it.
    start = first.time + max(0, trend.step - first.lag_seconds)
    end = _end_of(trend, spell[-1])
    if _reaches_end(trend, spell):
        span = f"Lagged from {clock(start)} on"
    else:
        span = f"Lagged from {clock(start)} to {clock(end)}"
    words = f"{span}, by up to {duration(_highest_lag(spell))}."
    subject = first.furthest_behind or name
    if subject:
        words = f"{subject}: {words}"
    return Happening(start, "waiting", "warning", words, end - start)
