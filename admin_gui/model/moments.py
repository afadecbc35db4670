"""Converts between seconds, dates and words.

`in_utc` and `in_local_zone` also work before 1970, where the functions of Windows fail.
"""

from __future__ import annotations

import time
from datetime import UTC, datetime, timedelta, tzinfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def in_utc(seconds: float) -> datetime:
    """Returns the moment so many seconds after 1970 began."""
    return _EPOCH + timedelta(seconds=seconds)


def in_local_zone(moment: datetime) -> datetime:
    """Returns a moment in this machine's zone. One without a zone is taken to be in it."""
    try:
        return moment.astimezone()
    except OSError:
        if moment.tzinfo is None:
            return moment.replace(tzinfo=_present_zone())
        return moment.astimezone(_present_zone())


def moment_text(seconds: float) -> str:
    """Returns a moment as the local date and time of day, to the minute."""
    # With its zone, since a server may word it for a reader in another.
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(seconds))


def _present_zone() -> tzinfo | None:
    return datetime.now(UTC).astimezone().tzinfo
