"""The page Contents: loads, Verify Data and Repair as an operator meets them."""

# ruff: noqa: F811 (fixtures of other folders are imported, and then named as arguments)

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from admin_gui.adapter.journal.store import Journal
from admin_gui.gui.pages.contents.contents_page import ContentsPage
from admin_gui.gui.pages.events_page import EventsPage
from admin_gui.gui.pages.page import PageKind
from admin_gui.model.standard_settings import MASK_KEY
from tests.adapter.conftest import bare_plant, plant, recorder_scans  # noqa: F401
from tests.adapter.lines import create, insert, inserts
from tests.adapter.set_aside import steps
from tests.adapter.set_aside.test_transactions import fail_database
from tests.gui.disk_watch import DiskWatch


def initial_state(file, count):
    records = [insert(isn, op="populate", file=file, NAME=f"Name {isn}") for isn in range(count)]
    return [create(file, NAME="string"), *records]


def row_of(operator, name):
    badge = operator.badge(name)
    return badge.word, badge.colour


def open_contents(operator, name):
    operator.select(name)
    operator.choose("Contents")
    return operator.window.tabs.currentWidget()


def wait_for_headline(operator, page, beginning):
    operator.until(lambda: page.headline.title.text().startswith(beginning))


def file_states(page):
    return {row[0]: row[2] for row in page.files.texts()}


def shelf_of(plant, name="Copy"):
    path = plant.folder / f"{name}.shelf"
    return json.loads(path.read_text()) if path.exists() else {}


@pytest.fixture
def shelved(plant):
    """The mirror Copy has had 5 records of CARS and 8 of EMP, and the adapter has stopped."""
    plant.register(Path(shutil.copy(Path(__file__).with_name("shelves.py"), plant.folder)))
    plant.target("Copy", "Shelf")
    plant.feed(*initial_state("CARS", 5), *initial_state("EMP", 8))
    plant.run()
    return plant


def test_a_new_database_target_is_filled_damaged_verified_and_repaired(operator, plant, tmp_path):
    plant.limit_journal(0.01)
    plant.target()
    plant.feed(*initial_state("CARS", 300), *initial_state("EMP", 1200))
    plant.start()
    plant.until(lambda: len(plant.numbers()) == 1500)
    plant.feed(insert(300, file="CARS"))  # which trims the journal
    plant.until(lambda: len(plant.numbers()) == 1501)
    with Journal(plant.folder) as journal:
        assert journal.oldest > 1000
    window = operator.start(plant.folder)

    operator.select("Database")
    operator.choose("Add Target", operator.filling("Add", Name="Warehouse"))
    operator.type("URL", "sqlite:///warehouse.db")
    operator.choose("Save")
    operator.press("Contents", window.tabs.editor)
    page = window.tabs.currentWidget()
    operator.until(window.notice.isVisible)
    operator.press("Start It")
    operator.until(lambda: page.files.texts() and "Loaded" in page.files.texts()[-1][-1])
    wait_for_headline(operator, page, "Not verified yet")
    assert [row[:2] for row in page.files.texts()] == [["CARS", "301"], ["EMP", "1,200"]]

    with contextlib.closing(sqlite3.connect(plant.folder / "warehouse.db", timeout=60)) as database:
        operator.until(lambda: database.execute("SELECT count(*) FROM CARS").fetchall() == [(301,)])
        assert database.execute("SELECT count(*) FROM EMP").fetchall() == [(1200,)]
        database.execute("DELETE FROM EMP WHERE ISN < 100")
        database.execute("UPDATE EMP SET NAME = 'Nobody' WHERE ISN = 711")
        database.commit()
    operator.press("Verify Data", page)
    wait_for_headline(operator, page, "100 missing and 1 different in EMP")
    operator.until(lambda: len(page.differences.listing.rows) == 101)
    differences = page.differences.listing.texts()
    assert differences[0] == ["EMP", "ISN=711", "Different", "NAME", "Name 711", "Nobody"]
    assert {row[1] for row in differences[1:]} == {f"ISN={isn}" for isn in range(100)}
    assert file_states(page) == {"CARS": "Equal", "EMP": "Differs"}
    assert row_of(operator, "Warehouse") == ("Data differs", "error")
    assert row_of(operator, "Test") == ("Data differs", "error")

    operator.press("Save Report", page, operator.picking(tmp_path / "report"))
    assert "Nobody" in (tmp_path / "report.html").read_text(encoding="utf-8")

    page.differences.listing.activated.emit(page.differences.listing.rows[0])
    assert isinstance(window.tabs.currentWidget(), EventsPage)
    operator.choose("Close")
    window.tabs.setCurrentWidget(page)

    operator.press("Repair", page, "Repair")
    wait_for_headline(operator, page, "Last proved equal ")
    operator.until(lambda: file_states(page) == {"CARS": "Equal", "EMP": "Equal"})
    assert page.differences.isHidden()
    operator.until(lambda: row_of(operator, "Test") == ("Running", "good"))


def test_a_reload_shows_file_by_file_while_the_others_go_on(operator, shelved):
    shelved.target()
    shelved.feed(*initial_state("ZOO", 3))
    shelved.start()
    shelved.until(lambda: "ZOO" in shelf_of(shelved))
    (shelved.folder / "Copy.gate").write_text("EMP 4")
    operator.start(shelved.folder)
    page = open_contents(operator, "Copy")
    wait_for_headline(operator, page, "Not verified yet")

    operator.press("Reload", page, "Reload")
    wait_for_headline(operator, page, "Reloading EMP")
    at_gate = {"CARS": "Loaded", "EMP": "Loading", "ZOO": "Waiting"}
    operator.until(lambda: file_states(page) == at_gate)
    assert page.headline.bar.isVisible()
    operator.until(lambda: row_of(operator, "Copy") == ("Loading", "accent"))
    operator.until(lambda: row_of(operator, "Test") == ("Loading", "accent"))
    shelved.feed(*inserts(100, 101))
    operator.until(lambda: 100 in shelved.numbers())

    (shelved.folder / "Copy.gate").unlink()
    operator.until(lambda: row_of(operator, "Test") == ("Running", "good"))


def test_verify_survives_closing_the_page_and_can_be_cancelled(operator, shelved):
    gate = shelved.folder / "Copy.gate"
    gate.write_text("reading")
    window = operator.start(shelved.folder)
    operator.select("Copy")
    operator.choose("Verify Data")
    page = window.tabs.currentWidget()
    wait_for_headline(operator, page, "Verifying")
    operator.press("Cancel", page)
    operator.until(lambda: not window.activity.verifies)
    wait_for_headline(operator, page, "Not verified yet")

    operator.press("Verify Data", page)
    operator.choose("Close")
    gate.unlink()
    operator.until(lambda: not window.activity.verifies)
    wait_for_headline(operator, open_contents(operator, "Copy"), "Last proved equal ")


def test_selected_files_are_verified_and_repaired_alone(operator, shelved, tmp_path):
    stored = shelf_of(shelved)
    del stored["CARS"]["1"]
    stored["EMP"]["2"]["NAME"] = "Name  2"
    (shelved.folder / "Copy.shelf").write_text(json.dumps(stored))
    with DiskWatch(tmp_path.parent) as watch:
        operator.start(shelved.folder)
        page = open_contents(operator, "Copy")
        wait_for_headline(operator, page, "Not verified yet")
        page.files.table.selectRow(1)
        operator.press("Verify Data", page.selection_bar)
        operator.until(lambda: file_states(page) == {"CARS": "Not verified", "EMP": "Differs"})
        assert page.differences.listing.texts()[0][4:] == ["Name 2", "'Name··2'"]
        wait_for_headline(operator, page, "1 different in EMP")
        operator.press("Repair", page.selection_bar, "Repair")
        wait_for_headline(operator, page, "Only some files are verified")
    assert watch.touches == []
    assert shelf_of(shelved)["EMP"]["2"]["NAME"] == "Name 2"
    assert "1" not in shelf_of(shelved)["CARS"]


def test_a_difference_shows_everywhere_and_the_monitor_offers_the_repair(operator, shelved, admin):
    (shelved.folder / "Copy.shelf").write_text("{}")
    shelved.start()
    admin("verify", shelved.folder, "Copy", status=1)
    window = operator.start(shelved.folder)
    operator.until(lambda: row_of(operator, "Test") == ("Data differs", "error"))
    editor = operator.open("Copy")
    operator.until(lambda: editor.state.text == "Data differs")
    assert "13 missing" in editor.notice.message.text()
    startup = window.views.view("Startup").listing
    operator.until(
        lambda: ("Copy", "Data differs") in [(row[0], row[3]) for row in startup.texts()]
    )

    problems = window.views.view("Problems")
    operator.until(lambda: any("13 missing" in row[3] for row in problems.texts()))
    problems.activated.emit(problems.rows[0])
    assert isinstance(window.tabs.currentWidget(), ContentsPage)

    operator.choose("Monitor")
    monitor = window.views.view("Monitor")
    operator.until(monitor.trouble.isVisible)
    operator.press("Repair", monitor, "Repair")
    operator.until(lambda: row_of(operator, "Test") == ("Running", "good"))
    assert editor.notice.isHidden()


def test_saving_another_destination_asks_and_is_not_green_until_answered(operator, shelved):
    window = operator.start(shelved.folder)
    editor = operator.open("Copy")
    operator.type("Room", "cellar")
    operator.choose("Save", "Decide Later")
    assert "13 records" in operator.messages[0]
    assert not editor.is_dirty
    operator.until(lambda: row_of(operator, "Copy") == ("Needs a load", "error"))
    assert row_of(operator, "Test") == ("Needs a load", "error")

    operator.press("Choose Whether to Load", editor, "Reload Now")
    page = open_contents(operator, "Copy")
    wait_for_headline(operator, page, "A reload is waiting")
    operator.press("Start It", page)
    operator.until(lambda: not window.activity.busy and row_of(operator, "Copy")[0] == "Active")
    wait_for_headline(operator, page, "Not verified yet")


def test_saving_the_environment_asks_about_a_mirror_that_needs_a_load_by_it(operator, plant, admin):
    admin("make-mask-key", plant.folder)
    mapping = [{"file": "EMP", "field": "NAME", "as": "mask"}]
    steps.add_database(plant, **{"@mapping": mapping})
    plant.feed(*initial_state("EMP", 8))
    plant.run()
    window = operator.start(plant.folder)
    editor = window.tabs.edit(operator.path(plant.folder), "")
    operator.type(MASK_KEY.label, "another key, of more than thirty-two characters")
    operator.choose("Save", "Reload Now")
    assert "8 records" in operator.messages[-1]
    assert not editor.is_dirty
    plant.run()


def test_a_file_is_not_called_equal_once_the_destination_has_changed(operator, shelved, admin):
    admin("verify", shelved.folder, "Copy")
    operator.start(shelved.folder)
    operator.open("Copy")
    operator.type("Room", "cellar")
    operator.choose("Save", "Changes Only")
    page = open_contents(operator, "Copy")
    wait_for_headline(operator, page, "Not verified yet")
    assert file_states(page) == {"CARS": "Not verified", "EMP": "Not verified"}


def test_restoring_an_earlier_destination_asks_too(operator, shelved, admin):
    shelved.save({"room": "cellar"}, "Copy")
    admin("reload", shelved.folder, "Copy", "--yes")
    shelved.run()
    window = operator.start(shelved.folder)
    operator.choose("History")
    history = window.tabs.currentWidget()
    operator.until(lambda: len(history.listing.rows) > 1)
    version_rows = [row for row, cells in enumerate(history.listing.texts()) if cells[0]]
    history.listing.table.selectRow(version_rows[1])
    operator.press("Restore", history, "Restore", "Changes Only")
    page = open_contents(operator, "Copy")
    operator.until(lambda: "changes only" in page.remarks.message.text().lower())


def test_a_target_that_cannot_be_verified_says_why_and_can_be_reloaded(operator, shelved):
    shelved.target("Blind", "Blind Shelf")
    shelved.target("Out")
    shelved.run()
    operator.start(shelved.folder)
    for name, headline in (("Blind", "It cannot be verified"), ("Out", "It keeps a history")):
        page = open_contents(operator, name)
        wait_for_headline(operator, page, headline)
        assert page.main_button.isHidden()
        assert [row[:2] for row in page.files.texts()] == [["CARS", "5"], ["EMP", "8"]]
        operator.press("Reload", page, "Cancel")


def test_the_page_is_calm_before_a_start_comes_back_and_goes_with_its_target(operator, site):
    operator.start(site.folder)
    page = open_contents(operator, "Audit")
    operator.until(lambda: page.files.empty.heading.text() == "No files yet")
    operator.until(lambda: page.main_button.text() == "Start It")
    operator.choose("Quit")
    operator.quit()
    operator.start()
    assert operator.tabs() == ["Contents of Audit [Test]"]
    site.remove()
    operator.until(lambda: operator.tabs() == [])


def test_a_failure_and_then_what_is_set_aside_are_the_headline(operator, plant):
    plant.target()
    plant.trouble(at="insert 1", do="reject")
    plant.start()
    window = operator.start(plant.folder)
    page = open_contents(operator, "Out")
    plant.feed(insert(1))
    wait_for_headline(operator, page, "It has failed")
    operator.choose("Set Aside", "Set Aside")
    window.tabs.setCurrentWidget(page)
    wait_for_headline(operator, page, "It lacks events that were set aside")
    operator.until(lambda: row_of(operator, "Test") == ("Set aside", "warning"))
    operator.press("What Is Set Aside", page)
    assert window.tabs.currentWidget().KIND == PageKind.SET_ASIDE


def test_startup_does_not_call_a_target_active_that_failed_later(operator, plant):
    plant.target()
    plant.trouble(at="insert 1", do="reject")
    plant.start()
    startup = operator.start(plant.folder).views.view("Startup")
    plant.feed(insert(1))
    operator.until(lambda: [row[3] for row in startup.listing.texts()] == ["Failed", "Active"])
    assert "The service rejects it." in startup.listing.texts()[0][4]
    assert "1 failed, 1 active" in startup.summary.text


def test_after_a_resend_a_difference_offers_verify_and_not_repair(operator, plant, admin):
    fail_database(plant, insert(3, NAME="bad"), **{"@setAsideLimit": "1"})
    plant.run()
    steps.run_sql(plant, "DROP TRIGGER refuse")
    admin("verify", plant.folder, "Db", status=1)
    steps.resend(plant, "Db")
    plant.run()
    operator.start(plant.folder)
    page = open_contents(operator, "Db")
    wait_for_headline(operator, page, "1 missing in EMP")
    operator.press("Verify Data", page.headline)
    wait_for_headline(operator, page, "Last proved equal ")
