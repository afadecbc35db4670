"""The kept records of an adapter that really runs, also after the released version's."""

import json
import sqlite3
import stat
import zipfile
from contextlib import closing

import pytest

from admin_gui.actions.environments import problems
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.store import records_path
from admin_gui.model.entries import Kind
from admin_gui.model.records import BreakReason
from tests.adapter.conftest import Plant
from tests.adapter.lines import create, insert, inserts


def populates(*bounds):
    return inserts(*bounds, op="populate", TEXT="x" * 500)


def kept(admin, plant):
    [file] = json.loads(admin("records", plant.folder, "--json").stdout)["files"]
    return file["records"], file["reason"] or file["completeness"]


def folded_records(plant):
    """Counts what records.db holds, and folds nothing."""
    try:
        uri = f"{records_path(plant.folder).as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            return database.execute("SELECT count(*) FROM records").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def is_trimmed(plant):
    with Journal(plant.folder) as journal:
        return journal.member(Kind.SOURCE, "In").trimmed > 0


def test_a_quiet_adapter_folds_ahead_and_keeps_the_records_private(plant):
    plant.target()
    plant.feed(*populates(5))
    plant.start()
    plant.until(lambda: folded_records(plant) == 5)
    assert stat.S_IMODE(records_path(plant.folder).parent.stat().st_mode) == 0o700


def test_they_outlast_the_journal_go_with_their_source_and_are_in_no_copy(plant, admin, tmp_path):
    plant.limit_journal(0.05)
    plant.target()
    for start in (0, 200):
        plant.feed(*populates(start, start + 200))
        plant.run()
    assert is_trimmed(plant)
    assert kept(admin, plant) == (400, "whole")
    admin("export", plant.folder, tmp_path / "export.zip")
    admin("clone", plant.folder, tmp_path / "Clone")
    with zipfile.ZipFile(tmp_path / "export.zip") as archive:
        assert not [name for name in archive.namelist() if "records.db" in name]
    assert not records_path(tmp_path / "Clone").exists()
    assert "kept records" in admin("remove", plant.folder, "In", status=1).stderr
    admin("remove", plant.folder, "In", "--yes")
    assert folded_records(plant) == 0


@pytest.mark.both_services
def test_a_setting_that_would_erase_kept_records_asks_first(plant, admin):
    admin("set", plant.folder, "In", "notKept=EMP")
    version_without_emp = len(admin("history", plant.folder).stdout.splitlines())
    admin("set", plant.folder, "In", "notKept=")
    admin("configure", plant.folder, "journalLimit=0.05")
    plant.target()
    for start in (0, 300):
        plant.feed(*populates(start, start + 300))
        plant.run()
    for command, *words in (
        ("configure", "recordsLimit=0"),
        ("configure", "recordsLimit=0.01"),
        ("set", "In", "notKept=emp"),
    ):
        assert "This erases" in admin(command, plant.folder, *words, status=1).stderr
    admin("configure", plant.folder, "recordsLimit=100")
    admin("set", plant.folder, "In", "notKept=OTHER")
    assert "600" in admin("records", plant.folder).stdout
    admin("restore", plant.folder, version_without_emp, "In", "--yes")
    assert "say not to keep it" in admin("records", plant.folder).stdout


def test_a_file_that_was_given_up_shows_in_status_and_problems(plant, admin):
    admin("configure", plant.folder, "journalLimit=0.05", "recordsLimit=0.3")
    plant.target()
    for start in (0, 600):
        plant.feed(*populates(start, start + 600))
        plant.run()
    warning = "The kept records of EMP were given up"
    assert warning in admin("status", plant.folder).stdout
    assert any(warning in problem.message for problem in problems.problems(plant.loaded))
    assert warning in plant.log
    assert plant.numbers() == list(range(1200))


@pytest.mark.parametrize("megabytes", [100, 0.05], ids=["never trimmed", "trimmed"])
def test_the_released_versions_files_are_unbroken_unless_it_trimmed_them(
    older_admin, admin, tmp_path, megabytes
):
    plant = Plant(tmp_path / "Test")
    older_admin("init", plant.folder)
    plant.limit_journal(megabytes)
    plant.feed(create())
    older_admin("add", plant.folder, "source", "In", "Event File", "source=events.jsonl")
    older_admin("add", plant.folder, "target", "Lines", "Files", "folder=lines")
    for start in (0, 200):
        plant.feed(*inserts(start, start + 200, TEXT="x" * 500))
        older_admin("run", plant.folder, "--until-idle")
    assert is_trimmed(plant) == (megabytes < 1)
    expected = (400, "unbroken")
    if is_trimmed(plant):
        expected = (200, BreakReason.TRIMMED_BY_VERSION_1)
    assert kept(admin, plant) == expected
    plant.feed(*populates(1))
    plant.run()
    if is_trimmed(plant):
        assert kept(admin, plant) == (201, BreakReason.TRIMMED_BY_VERSION_1)
        admin("records", plant.folder, "--confirm", "In", "EMP", "--yes")
    assert kept(admin, plant)[1] == "whole"


def add_other_source(plant):
    other = plant.folder / "other.jsonl"
    other.touch()
    plant.source("Other", source=other.name)
    plant.target()
    return other


def send(plant, path, *events):
    plant.feed(*(event | {"origin": "1/1"} for event in events), path=path)
    plant.run()


def found_records(plant, admin):
    return json.loads(admin("find", plant.folder, "EMP", "--json").stdout)["records"]


PAY_UNCHANGED = {"unchanged": ["PAY"]}
MOVED = insert(9, op="update") | PAY_UNCHANGED | {"before": {"ISN": 2}}


def test_an_unchanged_value_is_the_latest_that_any_source_has_sent(plant, admin):
    other = add_other_source(plant)
    send(plant, plant.events, create(PAY="integer"), *inserts(1, 3, op="populate", PAY=1))
    send(plant, other, create(PAY="integer"), *inserts(1, 3, op="update", PAY=2))
    send(plant, plant.events, insert(1, op="update") | PAY_UNCHANGED, MOVED)
    assert found_records(plant, admin) == [{"ISN": 1, "PAY": 2}, {"ISN": 9, "PAY": 2}]


def test_an_unchanged_value_stays_gone_if_another_source_has_cleared_it(plant, admin):
    other = add_other_source(plant)
    send(plant, plant.events, create(PAY="integer"), *inserts(1, 3, op="populate", PAY=1))
    send(plant, other, create(PAY="integer"), *inserts(1, 3, op="update"))
    send(plant, plant.events, insert(1, op="update") | PAY_UNCHANGED, MOVED)
    assert [record.get("PAY") for record in found_records(plant, admin)] == [None, None]


def test_an_unchanged_value_is_kept_if_another_source_does_not_have_the_field(plant, admin):
    other = add_other_source(plant)
    with_both = create(PAY="integer", AGE="integer")
    send(plant, plant.events, with_both, insert(1, op="populate", PAY=1, AGE=1))
    send(plant, other, create(AGE="integer"), insert(1, op="update", AGE=2))
    send(plant, plant.events, insert(1, op="update") | {"unchanged": ["PAY", "AGE"]})
    assert found_records(plant, admin) == [{"ISN": 1, "PAY": 1, "AGE": 2}]


def test_an_unchanged_value_is_that_of_a_record_which_another_source_has_made_anew(plant, admin):
    other = add_other_source(plant)
    send(plant, other, create(PAY="integer"), *inserts(1, 3, op="populate", PAY=1))
    send(plant, plant.events, create(PAY="integer"), *inserts(1, 3, op="delete"))
    send(plant, other, *inserts(1, 3, PAY=2))
    send(plant, plant.events, insert(1, op="update") | PAY_UNCHANGED, MOVED)
    assert found_records(plant, admin) == [{"ISN": 1, "PAY": 2}, {"ISN": 9, "PAY": 2}]
