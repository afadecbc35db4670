"""The window looks well only while the adapter is, and offers the way on."""

# ruff: noqa: F811 (fixtures of other folders are imported, and then named as arguments)

import psutil
import pytest

from admin_gui.actions.running import steering
from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.reading import LogReader
from admin_gui.adapter.status import heartbeat
from admin_gui.adapter.status.status_file import read_status, status_path
from admin_gui.adapter.supervisor import control_client
from admin_gui.environment import registry
from admin_gui.model.status import UPGRADE_ADVICE
from tests.adapter.conftest import bare_plant, plant, recorder_scans  # noqa: F401
from tests.adapter.lines import commit, insert, inserts
from tests.adapter.older import older_admin, older_plant  # noqa: F401
from tests.adapter.status.test_health import fill_the_journal, gated  # noqa: F401


def view(operator, title):
    operator.choose(title)
    return operator.window.views.view(title)


def row_of(operator, name):
    badge = operator.badge(name)
    return badge.word, badge.colour


def test_a_failed_target_shows_in_its_environments_row_and_in_problems(operator, plant):
    long_id = "t" * 60
    plant.target()
    plant.trouble(at="insert 7", do="reject")
    plant.start()
    operator.start(plant.folder)
    operator.until(lambda: row_of(operator, "Test") == ("Running", "good"))
    plant.feed(*inserts(50, tx=long_id), commit(long_id))
    operator.until(lambda: row_of(operator, "Test") == ("Failed", "error"))
    problems = view(operator, "Problems")
    title = operator.window.workspace.environments[operator.path(plant.folder)].title
    failure = ["Error", title, "Out", f"Failed: {plant.worker().error}"]
    operator.until(lambda: problems.texts()[:1] == [failure])
    assert row_of(operator, "Out") == ("Failed", "error")
    problems.activated.emit(problems.rows[0])
    operator.press("Set Aside", operator.window.views.view("Monitor"), "Set Aside")
    assert "without all 50 events" in operator.messages[0]
    operator.until(lambda: failure not in problems.texts())
    operator.until(lambda: row_of(operator, "Out") == ("Set aside", "warning"))
    operator.until(lambda: problems.rows and "Set aside: 50 events" in problems.texts()[0][-1])


def test_a_full_journal_is_red_and_the_monitor_offers_to_start_the_target_that_fills_it(
    operator, plant
):
    fill_the_journal(plant)
    operator.start(plant.folder)
    monitor = view(operator, "Monitor")
    operator.until(monitor.trouble.isVisible)
    assert row_of(operator, "Test") == ("Journal full", "error")
    assert row_of(operator, "Out") == ("Active", "warning")
    assert "events that Held has not had" in monitor.trouble.message.text()
    operator.press("Start the Target", monitor)
    operator.until(
        lambda: row_of(operator, "Test") == ("Running", "good") and plant.numbers("Held") == [0, 1]
    )


def test_retry_now_offers_the_saved_settings(operator, gated):
    gated.target(type_name="Gate", password="wrong-one")
    gated.start()
    gated.save({"password": "right-one"}, "Out")
    operator.start(gated.folder)
    monitor = view(operator, "Monitor")
    operator.until(monitor.trouble.isVisible)
    assert row_of(operator, "Test") == ("Retrying", "error")
    operator.press("Retry Now", monitor, "With the Saved Settings")
    operator.until(lambda: operator.messages)
    assert "this has changed: Password." in operator.messages[0]
    operator.until(lambda: row_of(operator, "Out") == ("Active", "good"))


def test_a_source_that_is_unsure_is_told_where_to_go_on(operator, gated):
    gated.source("Tape", "Unsure")
    gated.start()
    operator.start(gated.folder)
    monitor = view(operator, "Monitor")
    operator.until(monitor.trouble.isVisible)

    def from_now(dialog):
        assert dialog.windowTitle() == "Where Tape starts"
        operator.press("From Now", dialog)

    operator.press("Choose Where to Start", monitor, from_now)
    assert "pass over what it is unsure of" in operator.messages[0]
    operator.until(lambda: "Going on from now." in gated.log)


@pytest.mark.local_service(reason="it patches this process")
def test_an_unreadable_status_is_shown_and_a_frozen_adapter_can_be_ended(
    operator, plant, monkeypatch
):
    plant.start()
    psutil.Process(plant.status.pid).suspend()
    path = status_path(plant.folder)
    content = path.read_bytes()
    path.write_text("{")
    try:
        operator.start(plant.folder)
        operator.until(lambda: row_of(operator, "Test") == ("Unknown", "error"))
        assert not operator.action("Start").isEnabled()
    finally:
        path.write_bytes(content)
    operator.until(operator.action("Stop").isEnabled)
    monkeypatch.setattr(control_client, "ANSWER_SECONDS", 0.1)
    operator.choose("Stop", "End It by Force")
    operator.until(operator.action("Start").isEnabled)
    assert "has not answered" in operator.messages[0]
    assert read_status(plant.folder).state == "Stopped"


def test_an_older_adapter_is_shown_and_a_restart_replaces_it(operator, older_plant):
    older_plant.feed(insert(0))
    operator.start(older_plant.folder)
    monitor = view(operator, "Monitor")
    operator.until(lambda: [each.counts["insert"] for each in monitor.listing.rows] == [1, 1, 1])
    notice = operator.window.notice
    assert notice.message.text() == f"Test: {UPGRADE_ADVICE}"
    assert row_of(operator, "Test") == ("Restart", "warning")
    operator.press("Restart", notice)
    operator.until(lambda: row_of(operator, "Test") == ("Running", "good"))
    assert not older_plant.status.awaits_upgrade
    steering.stop(older_plant.folder)


@pytest.mark.parametrize("upset", ["a wide line", "a shorter window"])
def test_the_log_view_keeps_following(operator, site, upset):
    log_file.append(
        site.folder,
        log_file.lines("INFO", "One", "\n".join(f"line {number}" for number in range(300))),
    )
    window = operator.start(site.folder)
    log_view = view(operator, "Log")
    bar = log_view.box.verticalScrollBar()

    def shows_at_end(text):
        return (
            log_view.lines
            and log_view.lines[-1].text.endswith(text)
            and bar.value() == bar.maximum()
        )

    operator.until(lambda: shows_at_end("line 299"))
    height = log_view.box.viewport().height()
    if upset == "a wide line":
        log_file.append(site.folder, log_file.lines("INFO", "One", "wide " * 300))
    else:
        above, below = window.down.sizes()
        window.down.setSizes([above + 40, below - 40])
    operator.until(lambda: log_view.box.viewport().height() < height)
    log_file.append(site.folder, log_file.lines("INFO", "One", "the next"))
    operator.until(lambda: shows_at_end("the next"))


@pytest.mark.local_service(reason="it damages the list of local folders")
@pytest.mark.parametrize("is_open", [True, False])
def test_a_typo_in_the_list_of_environments_gives_one_message(operator, site, qtbot, is_open):
    content = registry.path().read_bytes()
    if is_open:
        operator.start()
    with qtbot.capture_exceptions() as reported:
        registry.path().write_bytes(content[:-3])
        if not is_open:
            operator.start()
        operator.until(lambda: reported)
        workspace = operator.window.workspace
        for _ in range(3):
            workspace.catch_up(operator.window)
        registry.path().write_bytes(content)
        operator.select("Test")
    [(_, error, _)] = reported
    assert "Cannot read the list of environments" in str(error)


def test_a_name_that_matches_nothing_is_listed_once_the_source_has_met_its_files(operator, plant):
    plant.target(_files="STAF")
    plant.start()
    operator.start(plant.folder)
    problems = view(operator, "Problems")
    operator.until(lambda: problems.rows and row_of(operator, "In") == ("Active", "good"))
    plant.feed(insert(0, file="STAFF"))
    operator.until(lambda: any(each.key == "@files" for each in problems.rows))


@pytest.mark.local_service(reason="it patches this process")
def test_the_log_view_makes_one_call_while_the_log_is_quiet(operator, site, monkeypatch):
    waits = []
    wait_after = LogReader.wait_after

    def noted(reader, start, wanted, count, cancel):
        waits.append(cancel)
        return wait_after(reader, start, wanted, count, cancel)

    monkeypatch.setattr(LogReader, "wait_after", noted)
    operator.start(site.folder)
    log_view = view(operator, "Log")
    operator.until(lambda: waits and not waits[-1].is_set())
    calls = len(waits)
    log_file.append(site.folder, log_file.lines("INFO", "One", "news"))
    operator.until(lambda: log_view.lines and len(waits) == calls + 1)
    view(operator, "Problems")
    assert waits[-1].is_set()


@pytest.mark.local_service(reason="it patches this process")
def test_an_adapter_that_freezes_turns_red_by_itself(operator, plant, monkeypatch):
    plant.start()
    plant.until(heartbeat.heartbeat_path(plant.folder).exists)
    operator.start(plant.folder)
    operator.until(lambda: row_of(operator, "Test") == ("Running", "good"))
    psutil.Process(plant.status.pid).suspend()
    monkeypatch.setattr(heartbeat, "SILENCE_SECONDS", 0)
    operator.until(lambda: row_of(operator, "Test") == ("Failed", "error"))
