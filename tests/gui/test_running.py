"""The adapter, started and watched in the window."""

import json

import pytest
from PySide6.QtWidgets import QPlainTextEdit

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.adapter.log import log_file
from admin_gui.adapter.status.status_file import read_status
from tests.fixtures import Site, agreeing

PICKY = """
    from admin_gui.sdk import AbstractTarget, String

    class Picky(AbstractTarget):
        def getMetadata(self):
            return [String("refuses", "Refuses", default="BAD")]

        def insert(self, event):
            if event.data["NAME"] == self.parameters["refuses"]:
                raise ValueError("not that one")

        update = insert
"""


@pytest.fixture
def live(tmp_path, write):
    site = Site(lifecycle.create(tmp_path / "Live"))
    site.events = write("Live/events.jsonl", "")
    site.register(write("picky.py", PICKY))
    site.add("In", {"source": "events.jsonl"}, "Event File", "source")
    site.add("One", {}, "Picky")
    site.add("Two", {"refuses": "NONE"}, "Picky")
    yield site
    agreeing(lambda consent: steering.stop(site.folder, consent=consent))


def feed(site, name, **more):
    with site.events.open("a") as file:
        print(
            json.dumps({"op": "insert", "file": "F", "data": {"ISN": 1, "NAME": name}, **more}),
            file=file,
        )


def monitor(operator):
    titles = [
        "State",
        "Rate",
        "Lag",
        "Create",
        "Populate",
        "Insert",
        "Update",
        "Delete",
        "Command",
        "Remark",
    ]
    rows = operator.window.views.view("Monitor").listing.texts()
    return {row[0]: dict(zip(titles, row[1:], strict=True)) for row in rows}


def start(operator, live, *answers):
    operator.start(live.folder)
    operator.choose("Start", *answers)
    operator.until(lambda: [each["State"] for each in monitor(operator).values()] == ["Active"] * 3)
    operator.until(operator.action("Stop").isEnabled)


def test_the_adapter_outlives_the_window_and_the_next_one_finds_and_stops_it(operator, live):
    start(operator, live)
    feed(live, "ANN")
    operator.until(lambda: monitor(operator)["Two"]["Insert"] == "1")
    operator.quit()
    assert read_status(live.folder).is_running
    operator.start(live.folder)
    operator.until(lambda: operator.badge("Live").word == "Running")
    assert not operator.action("Start").isEnabled()
    operator.choose("Stop")
    operator.until(operator.action("Start").isEnabled)
    startup = operator.window.views.view("Startup")
    assert startup.summary.text.startswith("Start of Live, today at")
    assert startup.summary.text.endswith("3 active. It has stopped since.")


def test_a_failure_is_shown_with_its_event_and_can_be_set_aside(operator, live):
    start(operator, live)
    feed(live, "BAD")
    feed(live, "ANN")
    operator.until(
        lambda: (
            monitor(operator)["Two"]["Insert"] == "2"
            and monitor(operator)["One"]["State"] == "Retrying"
        )
    )
    assert monitor(operator)["One"]["Lag"].startswith("2 (")
    view = operator.window.views.view("Monitor")

    def has_both(dialog):
        text = dialog.findChild(QPlainTextEdit).toPlainText()
        assert "picky.py" in text
        assert '"NAME": "BAD"' in text
        operator.press("Close", dialog)

    operator.press("Details", view, has_both)
    operator.press("Set Aside", view, "Set Aside")
    operator.until(lambda: monitor(operator)["One"]["Lag"] == "0")
    operator.until(lambda: "Set aside: 1 event" in view.trouble.message.text())
    operator.until(lambda: monitor(operator)["One"]["Insert"] == "1")


def test_the_window_offers_to_restart_just_what_has_changed(operator, live):
    start(operator, live)
    before = {name: each.pid for name, each in read_status(live.folder).workers.items()}
    operator.open("One")
    operator.type("Refuses", "OTHER")
    operator.choose("Save")
    notice = operator.window.notice
    operator.until(notice.isVisible)
    assert notice.message.text() == "In Live, One needs a restart for: Refuses."
    assert operator.badge("One").word == "Restart"
    operator.press("Restart It", notice)
    operator.until(
        lambda: operator.badge("One").word == "Active" and not operator.window.activity.busy
    )
    after = {name: each.pid for name, each in read_status(live.folder).workers.items()}
    assert [name for name in before if before[name] != after[name]] == ["One"]


def test_stopping_a_protected_environment_shows_what_will_stop(operator, live):
    live.save({"@protected": "true"}, "")
    start(operator, live, "Start")

    asked = []

    def lists_all(dialog):
        asked.append(dialog)
        assert {"In", "One", "Two"} <= set(operator.rows(operator.field("Differences", dialog)))
        operator.press("Cancel", dialog)

    operator.choose("Stop", lists_all)
    operator.until(lambda: asked and operator.action("Stop").isEnabled())
    assert read_status(live.folder).state == "Running"
    operator.choose("Stop", "Stop")
    operator.until(lambda: not read_status(live.folder).is_running)


def test_the_latest_events_show_before_and_after_side_by_side(operator, live):
    start(operator, live)
    operator.choose("Events and Records")
    feed(live, "NEW", op="update", before={"ISN": 1, "NAME": "OLD"})
    page = operator.window.tabs.currentWidget()
    operator.until(lambda: page.listing.rows)
    rows = [
        [item.text(column) for column in range(3)] for item in operator.items(page.panes.record)
    ]
    assert rows == [["ISN", "1", "1"], ["NAME (changed)", "OLD", "NEW"]]


def test_a_check_that_is_out_of_date_says_so(operator, live):
    operator.start(live.folder)
    assert operator.check()["One"][2] == operator.badge("One").word == "Active"
    live.save({"refuses": "OTHER"}, "One")
    operator.until(lambda: operator.badge("One").word == "")
    assert (
        operator.window.views.view("Startup").listing.texts()[0][4]
        == "Changed since this Check: Refuses."
    )


def test_the_log_view_follows_filters_pages_and_jumps_to_a_start(operator, live):
    log_file.append(
        live.folder, log_file.lines("INFO", log_file.ADAPTER, f"{log_file.STARTED} someone")
    )
    log_file.append(
        live.folder,
        log_file.lines("INFO", "One", "\n".join(f"line {number}" for number in range(6000))),
    )
    operator.start(live.folder)
    operator.choose("Log")
    view = operator.window.views.view("Log")

    def shown():
        assert view.box.toPlainText().splitlines() == [line.text for line in view.lines]
        return [line.text.partition("] ")[2] for line in view.lines]

    operator.until(lambda: shown()[-1:] == ["line 5999"])
    log_file.append(live.folder, log_file.lines("ERROR", "Two", "<b>trouble</b>"))
    operator.until(lambda: shown()[-1] == "<b>trouble</b>")
    operator.until(lambda: view.box.verticalScrollBar().setValue(0) or shown()[1] == "line 0")
    assert shown()[1:] == [f"line {number}" for number in range(3999)]
    operator.press("Follow", view)
    operator.until(lambda: shown()[-1] == "<b>trouble</b>")
    operator.press("Previous Start", view)
    operator.until(lambda: shown()[0] == "Started by someone")
    operator.type("Search the log", "LINE 123", view)
    operator.until(lambda: shown() == ["line 123", *(f"line 123{digit}" for digit in range(10))])
    view.show_in_context()
    operator.until(lambda: "line 1240" in shown())
    assert view.box.extraSelections()[0].cursor.block().text().endswith("line 1239")
    operator.qtbot.keyClick(view.level, "E")
    operator.until(lambda: shown() == ["<b>trouble</b>"])


def test_a_target_that_a_retry_brought_up_with_mended_code_needs_no_restart(
    operator, live, tmp_path
):
    start(operator, live)
    feed(live, "BAD")
    operator.until(lambda: monitor(operator)["One"]["State"] == "Retrying")
    (tmp_path / "picky.py").write_text(
        (tmp_path / "picky.py").read_text().replace("raise ValueError", "print")
    )
    operator.until(lambda: monitor(operator)["One"]["Insert"] == "1")
    operator.until(
        lambda: (
            operator.window.activity.run_states[operator.path(live.folder)].to_restart == ["Two"]
        )
    )


def test_a_protected_environment_offers_to_accept_changed_code_before_any_restart(
    operator, live, tmp_path
):
    live.save({"@protected": "true"}, "")
    start(operator, live, "Start")
    (tmp_path / "picky.py").write_text((tmp_path / "picky.py").read_text() + "# a remark\n")
    notice = operator.window.notice
    operator.until(lambda: "until you accept its code" in notice.message.text())
    operator.choose("Restart", "OK")
    operator.until(operator.has_answered_all)
    assert "would not come up again" in operator.messages[-1]
    operator.until(notice.isVisible)
    operator.press("Accept", notice, "Accept")
    operator.until(
        lambda: notice.message.text().endswith("One, Two need a restart for: the package.")
    )
    assert {each["State"] for each in monitor(operator).values()} == {"Active"}
