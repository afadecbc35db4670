"""The tab Events and Records."""

import csv
import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMenu

from admin_gui.actions.environments import lifecycle
from admin_gui.gui.commands import running
from admin_gui.gui.pages.page import PageKind
from admin_gui.gui.search import findings
from tests.adapter.lines import as_lines, create, insert, inserts
from tests.fixtures import Site, ending, start_admin

QUIET = """
    from admin_gui.sdk import AbstractTarget

    class Quiet(AbstractTarget):
        pass
"""


def run(site, *events):
    with open(site.folder / "events.jsonl", "ab") as file:
        file.write(as_lines(*events))
    assert ending(start_admin("run", site.folder, "--until-idle")) == (0, "")


@pytest.fixture
def staff(tmp_path, write):
    site = Site(lifecycle.create(tmp_path / "Staff"))
    write("Staff/events.jsonl", "")
    site.register(write("quiet.py", QUIET))
    site.add("In", {"source": "events.jsonl"}, "Event File", "source")
    site.add("Out", {}, "Quiet")
    change = insert(2, op="update", NAME="=1+1") | {"before": {"ISN": 2, "NAME": "OLD"}}
    run(site, create(NAME="string"), *inserts(1, 6, op="populate", NAME="OLD"), change)
    return site


def settled(operator, page):
    """Returns the operation and the key of each row, once the search has ended."""
    operator.until(lambda: not page.findings.is_searching)
    return [(row[1], row[3]) for row in page.listing.texts()]


def save_as(operator, page, title, path):
    [action] = [each for each in page.findChild(QMenu).actions() if title in each.text()]
    operator.expect(operator.picking(path))
    action.trigger()


def test_a_record_is_searched_followed_copied_and_saved(operator, staff, qtbot, tmp_path):
    operator.start(staff.folder)
    operator.choose("Events and Records")
    page = operator.window.tabs.currentWidget()
    assert len(settled(operator, page)) == 7

    operator.type("Values", "nam=x")
    qtbot.keyClick(page.query_bar.values, Qt.Key.Key_Return)
    assert settled(operator, page) == []
    assert "Do you mean NAME?" in page.notice.message.text()

    operator.type("Values", 'name="=1+1"')
    qtbot.keyClick(page.query_bar.values, Qt.Key.Key_Return)
    assert settled(operator, page) == [("record", "ISN=2"), ("update", "ISN=2")]

    qtbot.keyClick(page.listing.table, Qt.Key.Key_Return)
    assert [row[0] for row in settled(operator, page)] == ["record", "update", "populate"]
    assert page.status.text.startswith("1 present record, 2 events. The journal has every event")

    qtbot.keyClick(page.listing.table, Qt.Key.Key_Down)
    [[target, outcome, when, _]] = page.panes.deliveries.texts()
    assert (target, outcome) == ("Out", "Delivered")
    assert when.startswith("20")
    operator.press("Copy", page)
    assert json.loads(QApplication.clipboard().text())["before"] == {"ISN": 2, "NAME": "OLD"}

    save_as(operator, page, "CSV", tmp_path / "hits.csv")
    with open(tmp_path / "hits.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["op"], row["data.NAME"]) for row in csv.DictReader(file)]
    assert rows == [("present", "'=1+1"), ("populate", "OLD"), ("update", "'=1+1")]
    save_as(operator, page, "JSON Lines", tmp_path / "hits.jsonl")
    saved = json.loads((tmp_path / "hits.jsonl").read_text().splitlines()[-1])
    assert saved["data"]["NAME"] == "=1+1"
    assert saved["targets"]["Out"]["outcome"] == "delivered"

    operator.press("Back", page)
    assert len(settled(operator, page)) == 2


def test_long_lists_come_in_pages(operator, staff, monkeypatch):
    monkeypatch.setattr(findings, "PAGE_SIZE", 4)
    operator.start(staff.folder)
    running.show_record(
        operator.window.context, operator.path(staff.folder), "EMP", {"NAME": "OLD"}
    )
    page = operator.window.tabs.currentWidget()
    assert len(settled(operator, page)) == 3 + 4
    operator.press("Show More", page)
    assert len(settled(operator, page)) == 3 + 6
    operator.press("All Records", page)
    assert settled(operator, page) == [("record", f"ISN={number}") for number in (1, 3, 4, 5)]


def test_a_waiting_event_becomes_delivered_while_it_is_shown(operator, staff):
    staff.save({"@enabled": "false"}, "Out")
    run(staff, insert(9))
    operator.start(staff.folder)
    running.show_record(operator.window.context, operator.path(staff.folder), "EMP", {"ISN": 9})
    page = operator.window.tabs.currentWidget()
    settled(operator, page)
    assert page.listing.texts()[1][4] == "1 waiting"
    staff.save({"@enabled": "true"}, "Out")
    run(staff)
    operator.until(lambda: page.listing.texts()[1][4] == "1 delivered")


def test_a_layout_that_was_stored_with_latest_events_opens_the_tab(operator, tmp_path):
    assert PageKind("Latest events") == PageKind.EVENTS
    operator.start(lifecycle.create(tmp_path / "New"))
    operator.choose("Events and Records")
    operator.window.close()
    operator.quit()
    operator.start()
    page = operator.window.tabs.currentWidget()
    assert settled(operator, page) == []
    assert page.listing.empty.heading.text() == "No events yet"
