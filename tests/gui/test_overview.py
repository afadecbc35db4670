"""An environment's Overview: its flow, its gauge, its files and its charts."""

import json
import random
import subprocess
import time
from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.adapter.trends.store import WHOLE, Sample, StoredMark, TrendStore
from admin_gui.gui.pages.overview import axes, trend_panel
from admin_gui.gui.pages.overview.flow_picture import MOST_CARDS
from admin_gui.gui.pages.overview.happenings import clock, happenings, worst_past_lag
from admin_gui.gui.pages.overview.overview_page import OverviewPage
from admin_gui.gui.pages.overview.trend_chart import TrendChart
from admin_gui.gui.pages.page import PageKind
from admin_gui.model.entries import Kind
from admin_gui.model.status import WorkerState
from admin_gui.model.trends import MarkKind, Trend, TrendMark, TrendPoint
from tests.adapter import conftest as adapter_fixtures
from tests.adapter.lines import insert
from tests.benchmarks import estate
from tests.benchmarks.timing import PROGRAM
from tests.fixtures import Site, agreeing
from tests.gui.test_running import PICKY

HOUR = 3600

bare_plant = adapter_fixtures.bare_plant
plant = adapter_fixtures.plant
recorder_scans = adapter_fixtures.recorder_scans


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


def wait_until_active(operator, site, *names):
    def is_active(name):
        reading = operator.window.activity.reading(operator.path(site.folder), name)
        return reading is not None and reading.worker.state == WorkerState.ACTIVE

    operator.until(lambda: all(map(is_active, names)))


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
    wait_until_active(operator, site, "In", "Easy")
    assert titles(page, Kind.TARGET) == ["Fussy", "Easy"]
    operator.until(lambda: " event" in page.flow.cards(Kind.TARGET)[0].face.figures)
    operator.until(lambda: len(page.files.listing.rows) == 2)
    assert [row[:6] for row in page.files.listing.texts()] == [
        ["CARS", "In", "0", "1", "1", "0"],
        ["BOATS", "In", "0", "1", "0", "0"],
    ]
    operator.until(lambda: any(line.startswith("Since") for line in page.flow.journal.lines))
    assert window.views.is_folded
    operator.choose("Monitor")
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
    readings = operator.window.activity.run_states[operator.path(folder)].overview.readings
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


def test_a_past_lag_is_told_with_its_cause_and_its_alert():
    points = [
        TrendPoint(start, lag_seconds=start + 240 - 600, furthest_behind="Audit")
        for start in range(480, 2400, 240)
    ]
    marks = [
        TrendMark(600, MarkKind.FAILURE, "Other", "It ran out of memory."),
        TrendMark(600, MarkKind.FAILURE, "Audit", "Its connection failed."),
        TrendMark(900, MarkKind.ALERT, "Audit", "It keeps failing."),
        TrendMark(2300, MarkKind.RECOVERY, "Audit", "It has recovered."),
    ]
    assert worst_past_lag(Trend(0, HOUR, 240, points, marks)).text == (
        f"Audit: Lagged from {clock(600)} to {clock(2300)}, by up to 30 min. "
        f"Its connection failed. An alert went out at {clock(900)}."
    )
    assert worst_past_lag(Trend(0, 2400, 240, points, marks)) is None


def test_the_bar_of_a_past_lag_leads_to_it_and_never_into_the_future(operator, site):
    start = int(time.time()) // 60 * 60 - 20 * 60
    subprocess.run([*PROGRAM, "run", site.folder, "--until-idle"], check=True)
    store = TrendStore(site.folder)
    for minute in range(5):
        store.add(start + 60 * minute, [Sample(WHOLE, 60, lag_seconds=60 * (minute + 1))])
    store.close()
    page = open_overview(operator, site.folder)
    operator.until(page.past_lag.isVisible)
    assert page.past_lag.message.text().endswith("by up to 5 min.")
    chart = page.trends.chart
    operator.press("Show", page.past_lag)
    operator.until(lambda: chart.trend.end - chart.trend.start > HOUR + 1)
    assert chart.trend.end <= time.time()


def test_it_says_why_its_environment_needs_the_operator(operator, tmp_path):
    folder = lifecycle.create(tmp_path / "Demo", demo=True)
    page = open_overview(operator, folder)
    (folder / "packages" / "audit_trail.py").unlink()
    operator.until(lambda: "audit_trail.py" in page.header.subtitle.text)


def test_a_damaged_context_file_is_told_in_full_with_a_way_to_it(operator, site):
    page = open_overview(operator, site.folder)
    context_file = site.folder / "context.xml"
    whole = context_file.read_bytes()
    context_file.write_text("<damaged")
    operator.until(lambda: "line 1" in page.trouble.message.text())
    operator.press("Show context.xml", page)
    assert operator.window.tabs.currentWidget().KIND == PageKind.CONTEXT
    context_file.write_bytes(whole)


def test_the_charts_follow_when_their_target_is_renamed(operator, site, admin):
    subprocess.run([*PROGRAM, "run", site.folder, "--until-idle"], check=True)
    trends = open_overview(operator, site.folder).trends
    operator.until(lambda: trends.chart.trend)
    trends.subject.setCurrentIndex(trends.subject.findData("Easy"))
    earlier = trends.chart.trend
    admin("rename", site.folder, "Easy", "Simple")
    operator.until(lambda: trends.subject.findData("Simple") > 0)
    operator.until(lambda: trends.chart.trend not in (None, earlier))
    assert trends.subject.currentText() == "All sources and targets"


def test_test_and_the_restart_bar_leave_the_focus_in_the_field(operator, qtbot, site):
    window = operator.start(site.folder)
    operator.choose("Start")
    operator.until(operator.action("Stop").isEnabled)
    editor = operator.open("Fussy")
    operator.type("Refuses", "OTHER")
    field = window.focusWidget()
    selected = window.workspace.selected
    operator.choose("Save")
    operator.until(window.notice.isVisible)
    for title in ("Restart It", "Test"):
        buttons = [each for each in window.findChildren(QAbstractButton) if each.isVisible()]
        button = next(each for each in buttons if each.text().startswith(title))
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        operator.until(lambda: not window.activity.busy)
        assert window.focusWidget() is field
        assert window.tabs.currentWidget() is editor
        assert window.workspace.selected == selected


def test_a_target_that_lags_is_not_green(operator, plant):
    plant.target()
    plant.save({"@alertLag": "1"}, "")
    plant.trouble(at="insert 1", do="wait")
    plant.start()
    page = open_overview(operator, plant.folder)
    operator.until(lambda: page.flow.cards(Kind.TARGET)[0].face.badge.colour == "good")

    plant.feed(insert(1))
    operator.until(lambda: page.flow.cards(Kind.TARGET)[0].face.badge.colour == "warning")
    cause = "Out: It lags: events have waited for more than 1 s."
    operator.until(lambda: page.header.subtitle.text == cause)


def test_the_views_fold_for_it_and_come_back_as_they_were(operator, qtbot, site):
    window = operator.start(site.folder)
    views = window.views
    operator.open("Fussy")
    height = views.height()
    operator.choose("Overview")
    operator.until(lambda: views.height() == views.tab_bar.sizeHint().height())
    operator.open("Fussy")
    operator.until(lambda: views.height() == height)
    operator.choose("Overview")
    qtbot.mouseClick(views.tab_bar, Qt.MouseButton.LeftButton, pos=QPoint(10, 10))
    assert not views.is_folded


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


def test_the_charts_say_why_they_are_empty_just_after_a_start(operator, site, monkeypatch):
    monkeypatch.setattr(trend_panel, "_read", lambda *_: Trend(0, 600, 5))
    page = open_overview(operator, site.folder)
    operator.choose("Start")
    operator.until(lambda: page.trends.chart.message.startswith("The charts begin in a few"))


def test_the_charts_promise_nothing_once_the_adapter_has_stopped(
    operator, site, admin, monkeypatch
):
    monkeypatch.setattr(trend_panel, "_read", lambda *_: Trend(0, 600, 5))
    admin("start", site.folder)
    admin("stop", site.folder)
    page = open_overview(operator, site.folder)
    operator.until(lambda: page.trends.chart.message.startswith("Nothing is recorded"))


@pytest.mark.parametrize(("first_time", "is_named"), [(590, True), (5, False)])
def test_the_time_before_the_start_is_named_where_there_is_room(qtbot, first_time, is_named):
    chart = TrendChart()
    qtbot.addWidget(chart)
    chart.resize(800, 300)
    chart.show_trend(Trend(0, 600, 5, [TrendPoint(first_time)]), "")
    assert (chart.caption() == f"Not running before {clock(first_time)}") == is_named


def test_a_new_target_is_to_be_started_and_not_restarted(operator, site, admin):
    admin("start", site.folder)
    open_overview(operator, site.folder)
    admin("add", site.folder, "target", "Later", "Console Dump")
    operator.until(lambda: operator.badge("Live").word == "Partly stopped")
    operator.press("Start It")
    operator.until(lambda: operator.badge("Later").word == WorkerState.ACTIVE)
