"""Converts between seconds and dates, also before 1970, where the functions of Windows fail."""

from __future__ import annotations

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


def _present_zone() -> tzinfo | None:
    return datetime.now(UTC).astimezone().tzinfo
