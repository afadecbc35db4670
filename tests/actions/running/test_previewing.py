"""Preview, from a source that has never run and from the journal."""

import pytest

from admin_gui.sdk import AdminError
from admin_gui.sdk.sample import sample_events
from admin_gui.service import Host
from tests.actions.running.misbehaving import write_events
from tests.fixtures import ending, start_admin

CARS = [{"op": "insert", "file": "CARS", "data": {"REG": number}} for number in range(100)]


def preview(site, edits=()):
    draft = site.draft("Book", edits)
    return Host().environment(site.folder).trials.preview("Book", draft.settings())


def test_a_source_that_never_ran_is_read_and_nothing_is_written(books, admin):
    books.save({"follow": "true", "key": "REG"}, "Employees")
    write_events(books, [*CARS, *sample_events()])
    before = books.files()
    lines = admin("preview", books.folder, "Book").stdout.splitlines()
    assert lines[:21] == ["well True ********", *["insert CARS REG REG"] * 20]
    assert lines[21] == "create EMPLOYEES ISN ISN,FIRST_NAME,NAME,BIRTH,CITY,LANG,INCOME"
    assert books.files() == before


def test_the_journal_gives_each_files_latest_create_and_the_records_after_it(books):
    create = {
        "op": "create",
        "file": "CARS",
        "key": ["REG"],
        "fields": [{"name": "REG", "type": "integer"}],
    }
    write_events(books, [*CARS, create, CARS[0]])
    assert ending(start_admin("run", books.folder, "--until-idle"))[0] == 0
    (books.folder / "events.jsonl").unlink()
    assert preview(books).text.splitlines()[1:] == ["create CARS REG REG", "insert CARS REG REG"]


def test_unsaved_values_the_file_filter_and_left_out_fields_apply(books):
    write_events(books, [*CARS, *sample_events()])
    lines = preview(
        books, {"mood": "new", "@files": "employees", "@omit": "BIRTH,INCOME"}
    ).text.splitlines()
    assert lines[:2] == ["new True ********", "create EMPLOYEES ISN ISN,FIRST_NAME,NAME,CITY,LANG"]
    assert not [line for line in lines if "CARS" in line or "BIRTH" in line]
    with pytest.raises(AdminError, match="leave out every file"):
        preview(books, {"@files": "BOATS"})


def test_a_source_that_reading_would_move_is_not_opened(books):
    books.add("Queue", {}, "Tap", "source")
    shown = preview(books)
    assert shown.sources == ["Employees"]
    assert shown.gaps[0].startswith("Queue: It has not run yet")
    with pytest.raises(AdminError, match="nothing to preview"):
        preview(books, {"@source": "Queue"})
    assert not (books.folder / "opened.txt").exists()


def test_what_precedes_a_bad_line_is_shown_and_the_line_is_named(books):
    write_events(books, [CARS[0], {"op": "merge"}])
    shown = preview(books)
    assert "insert CARS" in shown.text and "line 2" in shown.gaps[0]


def test_a_failure_is_masked_and_a_type_with_no_preview_says_so(books, admin):
    with pytest.raises(AdminError, match=r"preview failed at ledger.py:\d+: KeyError: '\*{8}'"):
        preview(books, {"mood": "raises"})
    books.add("Dump", {}, "Console Dump")
    assert "has no preview" in admin("preview", books.folder, "Dump", status=1).stderr


def test_a_name_that_matches_nothing_is_pointed_out(books, admin):
    books.save({"@omit": "BRITH"}, "Book")
    assert "Do you mean BIRTH?" in admin("preview", books.folder, "Book").stderr
    assert not (books.folder / "state" / "journal.db").exists()


def test_a_misspelt_file_that_leaves_nothing_to_preview_is_named(books):
    with pytest.raises(AdminError, match="Do you mean EMPLOYEES"):
        preview(books, {"@files": "EMPLOYES"})


def test_test_points_out_such_a_name_too_and_the_source_does_not_move(books):
    settings = books.draft("Book", {"@omit": "BRITH"}).settings()
    startup = Host().environment(books.folder).trials.test("Book", settings)
    assert "Do you mean BIRTH?" in startup.reason
    assert ending(start_admin("run", books.folder, "--until-idle"))[0] == 0
    assert len((books.folder / "ledger.txt").read_bytes().splitlines()) == 6
