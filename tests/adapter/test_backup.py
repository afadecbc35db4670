"""`backup` copies an environment at one moment, and unpacking the archive restores it."""

import json
import shutil
import sqlite3
import stat
import threading
import zipfile
from contextlib import closing

import pytest

from admin_gui.actions.environments import backing_up
from admin_gui.adapter.journal.members import Fact
from admin_gui.adapter.journal.store import Journal
from admin_gui.environment import user_folders
from admin_gui.model.entries import Kind
from admin_gui.model.errors import Cancelled
from admin_gui.model.records import BreakReason
from admin_gui.model.status import AdapterState
from tests.adapter.lines import inserts


def populates(*bounds):
    return inserts(*bounds, op="populate", TEXT="x" * 500)


def restore(plant, archive):
    """As the manual says: into an empty folder in the same place."""
    shutil.rmtree(plant.folder)
    with zipfile.ZipFile(archive) as members:
        members.extractall(plant.folder)


def kept(admin, plant):
    [file] = json.loads(admin("records", plant.folder, "--json").stdout)["files"]
    return file["records"], file["reason"] or file["completeness"]


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "backup.zip"


@pytest.mark.both_services
def test_a_backup_taken_while_events_flow_goes_on_with_none_lost(plant, admin, archive):
    plant.limit_journal(0.05)
    plant.target()
    plant.start()
    is_done = threading.Event()
    fed = []

    def feed():
        while not is_done.wait(0.01) and len(fed) < 20_000:
            plant.feed(*populates(len(fed), len(fed) + 20))
            fed.extend(range(len(fed), len(fed) + 20))

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        plant.until(lambda: len(plant.numbers()) > 500)
        admin("backup", plant.folder, archive)
    finally:
        is_done.set()
        feeder.join()
    plant.stop()
    delivered = plant.numbers()
    events = plant.events.read_bytes()
    restore(plant, archive)
    assert plant.status.state == AdapterState.STOPPED
    plant.events.write_bytes(events)
    plant.feed(*populates(len(fed), len(fed) + 1))
    plant.run()
    again = plant.numbers()
    assert again == list(range(again[0], len(fed) + 1))
    assert again[0] <= len(delivered)
    assert kept(admin, plant) == (len(fed) + 1, "whole")


@pytest.mark.both_services
def test_a_database_that_is_ahead_of_the_backup_waits_for_the_operator(
    plant, admin, archive, tmp_path
):
    database = tmp_path / "out.db"
    plant.target("Out", "Database", url=f"sqlite:///{database}")
    plant.feed(*populates(2))
    plant.run()
    admin("backup", plant.folder, archive)
    plant.feed(*populates(2, 4))
    plant.run()
    events = plant.events.read_bytes()
    restore(plant, archive)
    plant.events.write_bytes(events)
    plant.run(status=1)
    assert "Is that from a backup?" in plant.worker().error
    admin("position", plant.folder, "Out", "oldest", "--yes")
    plant.run()
    with closing(sqlite3.connect(database)) as rows:
        assert rows.execute("SELECT count(*) FROM EMP").fetchone() == (4,)


def test_the_files_of_a_source_that_cannot_read_again_are_broken_once_restored(
    plant, admin, archive
):
    plant.feed(*populates(2))
    plant.run()
    with Journal(plant.folder) as journal:
        journal.set_fact(journal.member(Kind.SOURCE, "In"), Fact.CANNOT_READ_AGAIN, True)
    admin("backup", plant.folder, archive)
    assert kept(admin, plant) == (2, "whole")
    restore(plant, archive)
    assert kept(admin, plant) == (2, BreakReason.RESTORED)


def test_it_is_private_and_holds_the_encrypted_secrets_but_never_their_key(site, admin, archive):
    site.save({"password": "hunter2"})
    said = admin("backup", site.folder, archive).stdout
    assert f"Its secrets need the key {user_folders.key_file()}" in said
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    with zipfile.ZipFile(archive) as members:
        content = b"".join(members.read(name) for name in members.namelist())
    assert b"hunter2" not in content
    assert user_folders.key_file().read_bytes().strip() not in content
    restore(site, archive)
    assert site.values()["password"] == "hunter2"


def test_an_archive_is_replaced_only_with_consent_and_only_by_a_whole_one(site, admin, archive):
    archive.write_text("earlier")
    admin("backup", site.folder, archive, status=1)
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(Cancelled):
        backing_up.back_up(site.loaded, archive, cancel=cancel, may_replace=True)
    assert archive.read_text() == "earlier"
    assert not list(archive.parent.glob(".backup-*"))
    admin("backup", site.folder, archive, "--yes")
    assert zipfile.is_zipfile(archive)


@pytest.mark.parametrize("place", ["state/backup.zip", "context.xml", "nowhere/backup.zip"])
def test_a_place_that_cannot_take_the_archive_is_named(site, admin, place):
    assert place in admin("backup", site.folder, site.folder / place, "--yes", status=1).stderr
