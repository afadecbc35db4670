"""New Target Package, Try, Preview and the import of a job, through the window."""

import json

import psutil
import pytest
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel

from admin_gui.actions.environments import lifecycle
from tests.actions.running import misbehaving
from tests.fixtures import Site


@pytest.fixture
def books(operator, tmp_path):
    site = misbehaving.set_up(Site(lifecycle.create(tmp_path / "Test")))
    operator.start(site.folder)
    return site


def words_in(dialog):
    return " ".join(label.text() for label in dialog.findChildren(QLabel) if label.isVisible())


def send(operator, dialog, answers=()):
    operator.press("Send Events", dialog, *answers)
    operator.until(lambda: not dialog.is_busy)
    return dialog.outcome.message.text()


def test_a_new_package_is_written_and_registered(operator, opened, tmp_path):
    def copy_the_commands(dialog):
        operator.press("Copy", dialog)
        operator.press("Close", dialog)

    naming = operator.filling("Create", **{"Name": "Search Index", "Create in": tmp_path})
    operator.choose("New Target Package", naming, copy_the_commands)
    assert "-m pip install" in QApplication.clipboard().text()
    assert (tmp_path / "Search Index" / "SearchIndex.png").exists()
    operator.until(lambda: "Search Index" in operator.rows())


def test_a_bad_name_keeps_the_dialog_open_and_registering_can_be_declined(
    operator, opened, tmp_path
):
    def answer(dialog):
        operator.type("Name", "3rd", dialog)
        operator.press("Create", dialog)
        assert "Begin with a letter" in dialog.error.text()
        dialog.findChild(QCheckBox).click()
        operator.filling("Create", **{"Name": "Third", "Create in": tmp_path})(dialog)

    operator.choose("New Target Package", answer, "Close")
    assert (tmp_path / "Third" / "third.py").exists()
    assert "third.py" not in (opened / "context.xml").read_text()


def test_try_warns_first_then_shows_the_failing_call_with_unsaved_values(operator, books):
    editor = operator.open("Book")
    operator.type("Mood", "raises")

    def answer(dialog):
        assert "will really write" in words_in(dialog) and not dialog.listing.rows
        assert "ValueError: refused ********" in send(operator, dialog)
        assert dialog.listing.current.name == "insert"
        details = dialog.details.toPlainText()
        assert all(each in details for each in ("Traceback", "password ********", "ULVANG"))
        operator.press("Close", dialog)

    operator.choose("Try", answer)
    assert editor.is_dirty and "mood" not in books.entry("Book").settings


def test_try_says_why_there_are_no_latest_events_and_then_sends_a_file(operator, books):
    def answer(dialog):
        dialog.events.setCurrentIndex(1)
        assert "holds no events" in send(operator, dialog)
        operator.press("From a File", dialog, operator.picking(books.folder / "events.jsonl"))
        assert send(operator, dialog) == "Book took 7 events."
        operator.press("Close", dialog)

    operator.select("Book")
    operator.choose("Try", answer)
    assert len((books.folder / "ledger.txt").read_bytes().splitlines()) == 6


def test_try_writes_nothing_if_its_question_is_cancelled(operator, books):
    books.save({"@protected": "true"}, "")

    def answer(dialog):
        assert send(operator, dialog, answers=["Cancel"]) == "Nothing was sent."
        operator.press("Close", dialog)

    operator.until(lambda: operator.window.workspace.view(operator.path(books.folder)).is_protected)
    operator.select("Book")
    operator.choose("Try", answer)
    assert not (books.folder / "ledger.txt").exists()


@pytest.mark.parametrize("button", ["Cancel", "Close"])
def test_a_try_that_hangs_is_ended_by(operator, books, button):
    operator.open("Book")
    operator.type("Mood", "hangs")

    def answer(dialog):
        operator.press("Send Events", dialog)
        operator.until(
            lambda: ["insert", "EMPLOYEES ISN 999000004", "Running…"] in dialog.listing.texts()
        )
        (child,) = (
            each
            for each in psutil.Process().children(recursive=True)
            if "admin_gui.adapter.workers.try_worker" in each.cmdline()
        )
        children.append(child)
        operator.press(button, dialog)
        if button == "Cancel":
            operator.until(lambda: "Cancelled" in dialog.outcome.message.text())
            operator.press("Close", dialog)

    children = []
    operator.choose("Try", answer)
    operator.until(lambda: not children[0].is_running())


def test_preview_shows_what_the_unsaved_values_give(operator, books):
    operator.open("Book")
    operator.type("Mood", "new")

    def answer(dialog):
        assert (
            operator.field("Preview of Book", dialog)
            .toPlainText()
            .startswith("new True ********\ncreate EMPLOYEES")
        )
        operator.press("Close", dialog)

    operator.choose("Preview", answer)


def test_an_imported_job_opens_its_target_and_lists_what_was_left_out(operator, opened, write):
    connection = {"url": "tcp(db1:3306)/shop", "table": {"name": "<b>ORDERS</b>"}}
    writer = {"name": "mysqlwriter", "parameter": {"connection": connection, "session": ["SET x"]}}
    job = write("job.json", json.dumps({"job": {"content": [{"writer": writer}]}}))

    def answer(dialog):
        assert "<b>ORDERS</b>, session Left out." in words_in(dialog)
        operator.press("Close", dialog)

    operator.choose("Import go-etl Job", operator.picking(job), answer)
    assert operator.field("URL").text() == "mysql://db1:3306/shop"
