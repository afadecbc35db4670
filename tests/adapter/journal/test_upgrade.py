"""What the released program has stored opens, and goes on."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.journal.store import Journal
from tests.adapter.conftest import Plant
from tests.adapter.lines import commit, create, insert
from tests.adapter.older import older_admin  # noqa: F401
from tests.inputs import INPUTS


@pytest.fixture(scope="module")
def made_by_the_release(older_admin, tmp_path_factory):  # noqa: F811
    """An environment that has run, with an open transaction, a history and an archive."""
    home = tmp_path_factory.mktemp("release")
    plant = Plant(home / "Test")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        older_admin("init", plant.folder)
        numbered = {"dbid": 1, "fnr": 11}
        plant.feed(
            create(CODE="string") | numbered,
            insert(0, CODE="007") | numbered,
            insert(1, "9") | numbered,
        )
        shutil.copy(INPUTS / "schemaless-decimal.jsonl", plant.folder / "untyped.jsonl")
        older_admin("add", plant.folder, "source", "In", "Event File", "source=events.jsonl")
        older_admin(
            "add", plant.folder, "source", "Untyped", "Event File", "source=untyped.jsonl", "key=id"
        )
        older_admin(
            "add",
            plant.folder,
            "target",
            "Tables",
            "Database",
            "url=sqlite:///out.db",
            "--source",
            "In",
        )
        older_admin(
            "add", plant.folder, "target", "Lines", "Files", "folder=lines", "--source", "In"
        )
        older_admin("set", plant.folder, "Tables", "--description", "Second")
        older_admin("run", plant.folder, "--until-idle")
        older_admin("export", plant.folder, home / "Test.zip")
    return home


@pytest.fixture
def plant(made_by_the_release, tmp_path):
    return Plant(shutil.copytree(made_by_the_release / "Test", tmp_path / "Test"))


def stored(plant):
    with closing(sqlite3.connect(plant.folder / "out.db")) as database:
        return database.execute("SELECT ISN, CODE FROM EMP ORDER BY ISN").fetchall()


def test_its_sources_and_targets_go_on_from_where_they_were(plant):
    plant.feed(commit("9"), insert(2, CODE=8))
    plant.run()
    plant.feed(insert(3))
    plant.run()
    assert stored(plant) == [(0, "007"), (1, None), (2, "8"), (3, None)]
    lines = [
        json.loads(line)
        for path in plant.folder.glob("lines/**/*.jsonl")
        for line in path.read_text().splitlines()
    ]
    assert sorted(line["data"]["ISN"] for line in lines if line["op"] == "insert") == [0, 1, 2, 3]


def test_looking_at_it_migrates_nothing(plant, admin):
    admin("status", plant.folder)
    admin("check", plant.folder)
    admin("rename", plant.folder, "In", "File")
    with Journal(plant.folder) as journal:
        assert journal.value("PRAGMA user_version") == 1


def test_only_a_source_that_has_read_debezium_without_a_schema_goes_on_so(plant):
    plant.run()
    exempt = [
        upgrade.takes_values_as_written(plant.loaded, plant.entry(name))
        for name in ("In", "Untyped")
    ]
    assert exempt == [False, True]


def test_a_target_counts_as_having_run_before_until_its_address_changes(plant, admin):
    assert upgrade.ran_before_upgrade(plant.loaded, plant.entry("Tables"))
    plant.run()
    admin("set", plant.folder, "Tables", "batchSize=5", "password=new")
    assert upgrade.ran_before_upgrade(plant.loaded, plant.entry("Tables"))
    admin("set", plant.folder, "Tables", "url=sqlite:///other.db")
    assert not upgrade.ran_before_upgrade(plant.loaded, plant.entry("Tables"))


def test_its_history_is_restored(plant, admin):
    versions = json.loads(admin("history", plant.folder, "--json").stdout)
    admin("restore", plant.folder, max(each["version"] for each in versions) - 1, "--yes")
    assert plant.entry("Tables").attribute("description") == ""
    plant.run()
    assert stored(plant) == [(0, "007")]


def test_its_archive_is_imported(made_by_the_release, admin, tmp_path):
    admin("import", tmp_path / "Copy", made_by_the_release / "Test.zip", "--name", "Copy", "--yes")
    copy = Plant(tmp_path / "Copy")
    types = [copy.loaded.view.type_of(entry).name for entry in copy.loaded.environment.entries()]
    assert types == ["Event File", "Event File", "Database", "Files"]


def test_a_second_origin_stops_a_target_that_had_the_first_before_the_upgrade(plant):
    plant.feed(insert(0, CODE="other") | {"dbid": 2, "fnr": 11})
    assert "two origins, 1/11 and 2/11" in plant.run(status=1)
    assert stored(plant) == [(0, "007")]


def test_a_target_that_is_renamed_by_hand_before_the_first_start_keeps_its_position(plant):
    plant.type_in('name="Lines"', 'name="Renamed"')
    plant.run()
    text = "".join(path.read_text() for path in plant.folder.glob("lines/**/*.jsonl"))
    assert text.count('"insert"') == 1
