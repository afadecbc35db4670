"""An environment's Overview: its flow, its gauge, its files and its charts."""

import json
import random
import subprocess
import time
from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, Qt

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.adapter.trends.store import WHOLE, Sample, StoredMark, TrendStore
from admin_gui.gui.pages.overview import axes
from admin_gui.gui.pages.overview.flow_picture import MOST_CARDS
from admin_gui.gui.pages.overview.happenings import clock, happenings
from admin_gui.gui.pages.overview.overview_page import OverviewPage
from admin_gui.model.entries import Kind
from admin_gui.model.status import WorkerState
from admin_gui.model.trends import MarkKind, Trend, TrendMark, TrendPoint
from tests.benchmarks import estate
from tests.benchmarks.timing import PROGRAM
from tests.fixtures import Site, agreeing
from tests.gui.test_running import PICKY

HOUR = 3600


@pytest.fixture
def site(tmp_path, write):
    site = Site(lifecycle.create(tmp_path / "Live"))
    site.events = write("Live/events.jsonl", "")
    site.register(write("picky.py", PICKY))
    site.add("In", {"source": "events.jsonl"}, "Event File", "source")
    site.add("Easy", {"refuses": "NONE"}, "Picky")
    site.add("Fussy", {}, "Picky")
    yield site
    agreeing(lambda consent: steering.stop(site.folder, consent=consent))


def feed(site, op, file, name):
    event = {"op": op, "file": file, "data": {"ISN": 1, "NAME": name}}
    with site.events.open("a") as events:
        print(json.dumps(event), file=events)


def open_overview(operator, folder):
    page = operator.start(folder, keep_overview=True).tabs.currentWidget()
    operator.until(lambda: page.flow.cards(Kind.TARGET))
    return page


def titles(page, kind):
    return [card.face.title for card in page.flow.cards(kind)]


def test_it_opens_with_the_window_and_leaves_the_focus_in_the_tree(operator, site):
    page = open_overview(operator, site.folder)
    assert operator.tabs() == ["Overview [Live]"]
    assert operator.window.focusWidget() is operator.window.tree
    assert "has not run yet" in page.header.subtitle.text


def test_enter_on_an_environment_opens_it(operator, site):
    operator.start(site.folder)
    assert isinstance(operator.open("Live"), OverviewPage)


def test_an_empty_environment_offers_its_first_source_and_target(operator, tmp_path):
    page = open_overview(operator, lifecycle.create(tmp_path / "New"))
    assert titles(page, Kind.SOURCE) == ["Add a Source…"]
    operator.expect("Cancel")
    page.flow.cards(Kind.TARGET)[0].click()
    assert operator.has_answered_all()


def test_enter_on_a_card_opens_its_editor(operator, qtbot, site):
    page = open_overview(operator, site.folder)
    qtbot.keyClick(page.flow.cards(Kind.TARGET)[1], Qt.Key.Key_Return)
    assert operator.window.tabs.editor.title == "Fussy"


def test_after_start_it_stays_behind_a_field_that_is_being_typed_in(operator, site):
    window = operator.start(site.folder, keep_overview=True)
    operator.choose("Close")
    editor = operator.open("Fussy")
    field = operator.field("Refuses")
    field.setFocus()
    operator.choose("Start")
    assert operator.tabs() == ["Fussy [Live]", "Overview [Live]"]
    assert window.tabs.currentWidget() is editor
    assert window.focusWidget() is field
    operator.until(operator.action("Stop").isEnabled)


def test_a_running_environment_shows_its_files_its_journal_and_its_failure(operator, site):
    feed(site, "insert", "CARS", "A")
    feed(site, "update", "CARS", "B")
    feed(site, "insert", "BOATS", "BAD")
    window = operator.start(site.folder, keep_overview=True)
    operator.choose("Close")
    operator.choose("Start")
    page = window.tabs.currentWidget()
    operator.until(lambda: "not that one" in page.trouble.message.text())
    assert titles(page, Kind.TARGET) == ["Fussy", "Easy"]
    operator.until(lambda: " event" in page.flow.cards(Kind.TARGET)[0].face.figures)
    operator.until(lambda: len(page.files.listing.rows) == 2)
    assert [row[:6] for row in page.files.listing.texts()] == [
        ["CARS", "In", "0", "1", "1", "0"],
        ["BOATS", "In", "0", "1", "0", "0"],
    ]
    assert page.flow.journal.lines[1].startswith("Since")
    monitor = window.views.view("Monitor").listing
    operator.until(lambda: monitor.texts()[0][0] == "Fussy")
    assert monitor.texts()[1][:4:3] == ["In", ""]
    operator.until(operator.action("Stop").isEnabled)
    assert window.views.view("Monitor").trouble.isHidden()
    operator.press("Edit", page.trouble)
    assert window.tabs.editor.title == "Fussy"
    assert window.views.view("Monitor").trouble.isVisible()


def test_of_200_targets_the_worst_have_cards(operator, tmp_path):
    [folder] = estate.make(tmp_path, 1, packages_each=1, targets_each=200)
    page = open_overview(operator, folder)
    readings = operator.window.activity.run_states[folder].overview.readings
    readings["Target 150"].worker.state = WorkerState.FAILED
    page.refresh()
    cards = page.flow.cards(Kind.TARGET)
    assert len(cards) == MOST_CARDS
    assert cards[0].face.title == "Target 150"
    assert cards[-1].face.title == "195 more targets"
    cards[-1].click()
    assert operator.window.views.view("Monitor").isVisible()


def test_the_charts_tell_of_a_night(operator, qtbot, site):
    start = int(time.time()) // HOUR * HOUR - 12 * HOUR
    subprocess.run([*PROGRAM, "run", site.folder, "--until-idle"], check=True)
    store = TrendStore(site.folder)
    for minute in range(120):
        store.add(start + 60 * minute, [Sample(WHOLE, 60, events=1200, peak_rate=25)])
    store.add(start, [], [StoredMark(start + HOUR, WHOLE, MarkKind.ALERT, "Sent to <the> desk.")])
    store.close()
    trends = open_overview(operator, site.folder).trends
    chart = trends.chart
    operator.until(lambda: chart.trend and chart.trend.points)

    def at(moment):
        return QPoint(round(chart.x_of(moment)), 50)

    chart.move_cursor(start + HOUR)
    assert chart.readout()[1] == "20 events a second, at most 25"
    assert chart.readout()[-1].endswith("Sent to <the> desk.")
    chart.grab()
    chart.move_cursor(start + 5 * HOUR)
    assert chart.readout()[1] == "Not running"
    qtbot.mousePress(chart, Qt.MouseButton.LeftButton, pos=at(start))
    qtbot.mouseRelease(chart, Qt.MouseButton.LeftButton, pos=at(start + 2 * HOUR))
    operator.until(lambda: chart.trend.end - chart.trend.start < 3 * HOUR)
    operator.press("30 d", trends)
    operator.until(lambda: chart.trend.end - chart.trend.start >= 30 * 24 * HOUR)


def test_a_spell_of_lag_is_told_with_its_times_beside_the_marks():
    points = [
        TrendPoint(minute * 60, lag_seconds=(minute - 9) * 60, furthest_behind="Audit")
        for minute in range(10, 40)
    ]
    alert = TrendMark(900, MarkKind.ALERT, "Audit", "It lags.")
    story = happenings(Trend(0, HOUR, 60, points, [alert]), "")
    assert [each.text for each in story] == [
        "Audit: Alert sent: It lags.",
        f"Audit: Lagged from {clock(600)} to {clock(2400)}, by up to 30 min.",
    ]


def test_axes_hold_every_value_and_their_ticks_lie_in_order():
    generator = random.Random(15)
    for _ in range(200):
        value = 10 ** generator.uniform(-2, 7)
        assert axes.round_top(value) >= value
        assert axes.round_duration_top(value) >= value
        start = generator.uniform(1.7e9, 1.9e9)
        end = start + 10 ** generator.uniform(2.8, 6.4)
        times = [tick.time for tick in axes.time_ticks(start, end, 8)]
        assert 2 <= len(times) <= 9
        assert all(earlier < later for earlier, later in pairwise([start, *times, end]))
