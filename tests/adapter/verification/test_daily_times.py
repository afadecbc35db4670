"""A daily time comes once on each day, also where daylight saving skips or repeats it."""

import time
from datetime import datetime

import pytest

from admin_gui.adapter.verification.daily_times import latest_due


@pytest.fixture(autouse=True)
def in_berlin():
    if not hasattr(time, "tzset"):
        pytest.skip("The time zone cannot be set here.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("day", "due"),
    [
        ("2027-06-01", "2027-06-01T02:30+02:00"),
        ("2027-03-28", "2027-03-28T03:30+02:00"),
        ("2027-10-31", "2027-10-31T02:30+02:00"),
    ],
)
def test_a_day_has_one_moment_at_which_it_is_due(day, due):
    midnight = int(datetime.fromisoformat(day).timestamp())
    moments = {latest_due("02:30", now) for now in range(midnight, midnight + 23 * 3600, 600)}
    assert [each for each in moments if each >= midnight] == [
        datetime.fromisoformat(due).timestamp()
    ]
