"""When a daily Verify is due."""

from __future__ import annotations

from datetime import datetime, time, timedelta


def latest_due(time_of_day: str, now: float) -> float:
    """Returns the last moment up to `now` at which the local clock showed a time such as 02:30.

    Each day has exactly one: of a time that daylight saving repeats the first, and for one that it
    skips the moment an hour later.
    """
    hour, minute = map(int, time_of_day.split(":"))
    day = datetime.fromtimestamp(now).date()
    while True:
        moment = datetime.combine(day, time(hour, minute)).timestamp()
        if moment <= now:
            return moment
        day -= timedelta(days=1)
