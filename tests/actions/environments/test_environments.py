"""Creating, adding, renaming, cloning, copying and moving environments."""

import shutil
import sys

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import checking
from admin_gui.actions.watching.known_scans import KnownScans
from admin_gui.actions.watching.watched_environment import WatchedEnvironment
from admin_gui.environment import registry
from admin_gui.model.environment_list import CopiedFolder
from admin_gui.sdk.errors import AdminError
from tests.fixtures import Site


@pytest.fixture
def spread(site, probe, tmp_path):
    """Audit's package lies inside the folder, and Far's outside it."""
    site.register(far := probe(tmp_path / "far" / "probe.py"))
    site.add("Far", {"@properties": [{"field": "FAR"}]}, f"{far}:Probe")
    site.save(
        {
            "password": "hunter2",
            "folder": str(site.folder / "written"),
            "@properties": [{"field": "NEAR"}],
        }
    )
    return site


def fields(site):
    return [site.loaded.property_rows(site.entry(name))[0]["field"] for name in ("Audit", "Far")]


def test_names_are_unique_in_any_letter_case(tmp_path):
    lifecycle.create(tmp_path / "a" / "Live")
    lifecycle.create(tmp_path / "b" / "LIVE")
    assert list(registry.listed().values()) == ["Live", "LIVE 2"]
    with pytest.raises(AdminError, match="already"):
        lifecycle.create(tmp_path / "c", "live")
    with pytest.raises(AdminError, match="already"):
        lifecycle.rename(tmp_path / "b" / "LIVE", "live")
    assert not (tmp_path / "c").exists()


def test_only_the_very_first_start_makes_the_demo():
    lifecycle.first_start()
    assert registry.listed() == {lifecycle.default_folder("Demo"): "Demo"}
    registry.forget(lifecycle.default_folder("Demo"))
    lifecycle.first_start()
    assert registry.listed() == {}


def test_a_forgotten_environment_keeps_its_files_and_can_be_added_again(site):
    before = site.files()
    registry.forget(site.folder)
    assert registry.listed() == {}
    lifecycle.add_existing(site.folder)
    assert (registry.listed(), site.files()) == ({site.folder: "Test"}, before)


def test_a_damaged_list_is_not_overwritten(tmp_path, site):
    registry.path().write_text("[")
    with pytest.raises(AdminError, match="list of environments"):
        lifecycle.create(tmp_path / "Other")
    assert registry.path().read_text() == "["


def test_tables_follow_a_rename(spread, tmp_path):
    lifecycle.rename(spread.folder, "Live")
    assert (fields(spread), spread.values()["password"]) == (["NEAR", "FAR"], "hunter2")
    assert {path.name for path in tmp_path.rglob("*.properties")} == {
        "Audit.Live.properties",
        "Far.Live.properties",
    }
    assert registry.locate("live") == spread.folder


def test_an_environment_renamed_by_hand_is_found_by_that_name_and_holds_it(site, tmp_path):
    site.type_in('name="Test"', 'name="Live"')
    assert registry.locate("Live") == site.folder
    with pytest.raises(AdminError, match="already"):
        lifecycle.create(tmp_path / "Other", "Live")


def test_a_clone_is_disabled_and_has_no_state_secrets_or_output(spread, tmp_path, write):
    spread.add("Feed", type_name="packages/probe.py:Feed", kind="source")
    for name in ("state/journal", "logs/sqlrep.log", "history/1", "written/rows", "events/a.jsonl"):
        write(f"Test/{name}", "x")
    before = spread.files()
    clone = Site(lifecycle.clone(spread.folder, tmp_path / "deep" / "Clone", "Stage"))
    assert set(clone.files()) == {
        "context.xml",
        "events/a.jsonl",
        "packages/probe.py",
        "packages/Audit.Stage.properties",
    }
    assert [
        clone.loaded.view.is_enabled(entry) for entry in clone.loaded.environment.entries()
    ] == [False] * 3
    assert fields(clone) == ["NEAR", "FAR"]
    clone.save({"@properties": [{"field": "CHANGED"}]}, "Far")
    assert (fields(spread), spread.files()) == (["NEAR", "FAR"], before)


def test_a_clone_leaves_out_a_secret_typed_into_a_table(site, tmp_path):
    site.table().write_text("# mine\nfield.0=NAME\nsalt.0=hunter2\n")
    clone = Site(lifecycle.clone(site.folder, tmp_path / "Clone", "Clone"))
    assert clone.files_with("hunter2") == []
    assert clone.files()["packages/Audit.Clone.properties"].startswith(b"# mine\nfield.0=NAME\n")


def test_a_clone_does_not_go_into_a_folder_with_files(site, write):
    mine = write("Taken/mine.txt", "mine")
    with pytest.raises(AdminError, match="not empty"):
        lifecycle.clone(site.folder, mine.parent, "Clone")
    assert list(mine.parent.iterdir()) == [mine]


def test_a_copied_folder_is_refused_until_it_has_its_own_name(spread, tmp_path):
    copy = Site(shutil.copytree(spread.folder, tmp_path / "Copy"))
    for use in (lifecycle.add_existing, checking.check, lambda _: copy.save({"text": "x"})):
        with pytest.raises(CopiedFolder):
            use(copy.folder)
    lifecycle.rename(copy.folder, "Copy")
    assert fields(copy) == fields(spread) == ["NEAR", "FAR"]
    assert copy.table("Far") != spread.table("Far")


@pytest.mark.skipif(sys.platform == "win32", reason="there a link needs a right")
def test_a_moved_folder_that_left_a_link_is_no_copy_of_itself(site, tmp_path):
    moved = site.folder.rename(tmp_path / "Moved")
    site.folder.symlink_to(moved)
    assert registry.locate("Test") == moved
    lifecycle.add_existing(moved)
    assert registry.listed() == {moved: "Test"}


def test_a_moved_folder_works_where_it_lies_and_takes_its_place_in_the_list(spread, tmp_path):
    moved = Site(spread.folder.rename(tmp_path / "Moved"))
    assert "no context.xml" in WatchedEnvironment(spread.folder, "Test", KnownScans()).error
    lifecycle.add_existing(moved.folder)
    assert (
        moved.values().items()
        >= {"password": "hunter2", "folder": moved.folder / "written"}.items()
    )
    assert fields(moved) == ["NEAR", "FAR"]
    assert registry.listed() == {moved.folder: "Test"}


def test_an_environment_is_outdated_once_the_file_changes_and_then_gives_the_cause(site):
    watched = WatchedEnvironment(site.folder, "Test", KnownScans())
    assert not watched.is_outdated()
    site.type_in("</Context>", "")
    assert watched.is_outdated()
    assert "context.xml, line" in WatchedEnvironment(site.folder, "Test", KnownScans()).error
