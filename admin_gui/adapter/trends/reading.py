"""Answers for a span of time with a few hundred points, in which every peak is kept."""

from __future__ import annotations

import contextlib
import math
import sqlite3
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.database_uri import database_uri
from admin_gui.adapter.trends.store import KEPT_BY_STEP, WHOLE, trends_path
from admin_gui.environment.folder import Environment
from admin_gui.environment.history import History
from admin_gui.model.trends import KEPT_SECONDS, MarkKind, Trend, TrendMark, TrendPoint
from admin_gui.sdk.errors import AdminError

MOST_POINTS = 360
MOST_MARKS = 300

#: Stands for a source or target that has never run.
_NO_MEMBER = -1

# `WHOLE` has a row for each step in which the adapter ran. A source or target has one only for
# the steps in which it did something.
_STEPS = """
    WITH RECURSIVE starts (start) AS (
        VALUES (:first) UNION ALL SELECT start + :length FROM starts WHERE start + :length <= :end)
    SELECT
        starts.start / :step * :step AS point, whole.seconds, own.events, own.peak_rate,
        own.lag_seconds, own.lag_events, own.failures, own.furthest_behind
    FROM starts
    CROSS JOIN steps AS whole
        ON (whole.length, whole.start, whole.member) = (:length, starts.start, :whole)
    LEFT JOIN steps AS own
        ON (own.length, own.start, own.member) = (:length, starts.start, :member)"""
_POINTS = f"""
    SELECT
        point, total(events) / max(total(seconds), 1), ifnull(max(peak_rate), 0),
        ifnull(max(lag_seconds), 0), ifnull(max(lag_events), 0), ifnull(sum(failures), 0), worst
    FROM (
        SELECT *, first_value(furthest_behind)
            OVER (PARTITION BY point ORDER BY lag_seconds DESC) AS worst
        FROM ({_STEPS}))
    GROUP BY point ORDER BY point"""
_MARKS = """
    SELECT min(time), kind, member, text, count(*) FROM marks
    WHERE time BETWEEN :start AND :end AND (:member = :whole OR member IN (:member, :whole))
    GROUP BY CAST(time / :step AS INTEGER), kind, member"""


def trend(environment: Environment, name: str, seconds: float, end: float, now: float) -> Trend:
    """Returns the `seconds` before `end` for a source or target, or with no name for all."""
    if not 0 < seconds <= KEPT_SECONDS:
        raise AdminError("A trend covers more than 0 seconds, and at most 30 days.")
    start = end - seconds
    length = _stored_length(start, seconds, now)
    step = length * math.ceil(seconds / MOST_POINTS / length)
    names, member = _members(environment, name)
    arguments = {
        "start": start,
        "end": end,
        "first": int(start // step) * step,
        "length": length,
        "step": step,
        "member": member,
        "whole": WHOLE,
    }
    points, marks = _read(environment.folder, arguments, names)
    marks += _saves(environment.folder, start, end)
    return Trend(start, end, step, points, _thinned(marks, step))


def _stored_length(start: float, seconds: float, now: float) -> int:
    """Returns the longest stored step that is fine enough, of those that reach back so far."""
    reaching = [length for length, kept in KEPT_BY_STEP.items() if now - kept <= start]
    if not reaching:
        return max(KEPT_BY_STEP)
    fine_enough = [length for length in reaching if length <= seconds / MOST_POINTS]
    return max(fine_enough, default=min(reaching))


def _members(environment: Environment, name: str) -> tuple[dict[int, str], int]:
    """Returns each member's name by its id, and the id of the one that is asked for."""
    entry = environment.source_or_target(name) if name else None
    with membership.existing(environment.folder) as journal:
        if journal is None:
            return {}, _NO_MEMBER
        names = {member.id: member.name for member in journal.members()}
        if entry is None:
            return names, WHOLE
        member = journal.member_for(entry)
        return names, member.id if member else _NO_MEMBER


def _read(
    folder: Path, arguments: Mapping[str, float], names: Mapping[int, str]
) -> tuple[list[TrendPoint], list[TrendMark]]:
    path = trends_path(folder)
    if not path.exists():
        return [], []
    try:
        with contextlib.closing(sqlite3.connect(database_uri(path, "rw"), uri=True)) as sql:
            if sql.execute("PRAGMA user_version").fetchone() == (0,):
                return [], []  # the adapter is just making it
            point_rows = sql.execute(_POINTS, arguments).fetchall()
            mark_rows = sql.execute(_MARKS, arguments).fetchall()
    except sqlite3.Error as error:
        raise AdminError(f"Cannot read {path}: {error}.") from None
    points = [
        TrendPoint(moment, rate, peak, lag, waiting, failures, names.get(worst, ""))
        for moment, rate, peak, lag, waiting, failures, worst in point_rows
    ]
    marks = [
        TrendMark(moment, MarkKind(kind), names.get(member, ""), text, count)
        for moment, kind, member, text, count in mark_rows
    ]
    return points, marks


def _saves(folder: Path, start: float, end: float) -> list[TrendMark]:
    """Returns the saves from History, which also has those made while the adapter was stopped."""
    marks = []
    with contextlib.suppress(AdminError, ValueError):  # History itself tells of that
        for version in History(folder).versions():
            moment = datetime.fromisoformat(version.time).timestamp()
            # A change by hand has no account, and its version's time is not when it was made.
            if version.account and start <= moment <= end:
                text = f"Saved by {version.account}: {version.summary}"
                marks.append(TrendMark(moment, MarkKind.SAVE, "", text))
    return marks


def _thinned(marks: list[TrendMark], step: int) -> list[TrendMark]:
    """Joins neighbours of one kind, ever further apart, until there are few enough."""
    marks = sorted(marks, key=lambda mark: mark.time)
    width = step
    while len(marks) > MOST_MARKS:
        joined: dict[tuple[float, MarkKind], TrendMark] = {}
        for mark in marks:
            key = (mark.time // width, mark.kind)
            first = joined.setdefault(key, mark)
            if first is not mark:
                joined[key] = replace(first, count=first.count + mark.count)
        marks = list(joined.values())
        width *= 2
    return marks
