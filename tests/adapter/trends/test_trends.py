"""Trends keep peaks in bounded space, through restarts and renames."""

import contextlib
import sqlite3
import time

import pytest

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.trends import reading
from admin_gui.adapter.trends.store import WHOLE, Sample, StoredMark, TrendStore, trends_path
from admin_gui.model.trends import KEPT_SECONDS, MarkKind
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from tests.adapter.lines import insert

HOUR = 3600


@pytest.fixture
def store(plant):
    with Journal(plant.folder, create=True), contextlib.closing(TrendStore(plant.folder)) as store:
        yield store


def read(plant, name="", seconds=HOUR):
    return Host().environment(plant.folder).trends.read(name, seconds)


@pytest.mark.parametrize("seconds", [600, HOUR, 24 * HOUR, 7 * 24 * HOUR, KEPT_SECONDS])
def test_a_peak_of_one_sample_shows_in_every_range(plant, store, seconds):
    now = time.time()
    for age in range(5, 300, 5):
        store.add(now - age, [Sample(WHOLE, 5, 10, 2, lag_seconds=99 if age == 100 else 1)])
    points = read(plant, seconds=seconds).points
    assert max(point.lag_seconds for point in points) == 99
    assert {point.rate for point in points} == {2}


def test_space_and_answers_are_bounded(plant, store):
    now = time.time()
    for hours in range(40 * 24, 0, -1):
        moment = now - hours * HOUR
        store.add(moment, [Sample(WHOLE, 5)], [StoredMark(moment, WHOLE, MarkKind.START, "x")])
    store.prune(now)
    trend = read(plant, seconds=KEPT_SECONDS)
    assert 300 < len(trend.points) <= reading.MOST_POINTS + 1
    assert len(trend.marks) <= reading.MOST_MARKS
    assert sum(mark.count for mark in trend.marks if mark.kind == MarkKind.START) >= 30 * 24 - 1
    with contextlib.closing(sqlite3.connect(trends_path(plant.folder))) as sql:
        [(oldest,)] = sql.execute("SELECT min(start) FROM steps")
    assert oldest > now - 32 * 24 * HOUR


def test_failures_and_lag_outlast_a_restart_and_a_rename(plant, admin):
    plant.target()
    plant.trouble(at="insert 1", do="reject")
    plant.feed(insert(1))
    plant.run(status=1)
    admin("rename", plant.folder, "Out", "New")
    plant.run()
    trend = read(plant, "New")
    assert sum(point.failures for point in trend.points) >= 1
    assert max(point.lag_events for point in trend.points) == 1
    assert [mark.name for mark in trend.marks if mark.kind == MarkKind.FAILURE] == ["New"]
    assert "New" in {point.furthest_behind for point in read(plant).points}


def test_damaged_trends_stop_no_delivery_and_are_begun_anew(plant):
    plant.target()
    plant.feed(insert(1))
    trends_path(plant.folder).parent.mkdir(exist_ok=True)
    trends_path(plant.folder).write_bytes(b"damaged" * 1000)
    plant.run()
    assert plant.numbers() == [1]
    assert read(plant).points


@pytest.mark.parametrize("seconds", [0, -1, KEPT_SECONDS + 1, float("nan")])
def test_a_span_beyond_the_limits_is_refused(plant, seconds):
    with pytest.raises(AdminError, match="30 days"):
        read(plant, seconds=seconds)
