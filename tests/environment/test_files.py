"""A write is whole or not made, whatever happens to the disk, the process or the other writers."""

import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from admin_gui.actions.settings import entries
from admin_gui.environment import files
from admin_gui.environment.folder import state_folder
from admin_gui.model import naming
from admin_gui.sdk.errors import AdminError
from tests.fixtures import ending, start_admin
from tests.needs import posix_only


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix_only("modes")
def test_a_save_keeps_a_symlink_and_the_mode(site, tmp_path):
    real = site.context.rename(tmp_path / "real.xml")
    real.chmod(0o640)
    site.context.symlink_to(real)
    site.save({"text": "new"})
    assert site.context.is_symlink()
    assert mode(real) == 0o640
    assert 'value="new"' in real.read_text()


@posix_only("modes")
def test_the_secrets_and_the_state_are_the_owners_alone(site):
    site.save({"password": "hunter2"})
    assert (mode(site.folder / "secrets"), mode(state_folder(site.folder))) == (0o600, 0o700)


@posix_only("a limit on a file's size")
def test_a_write_past_the_room_on_the_disk_leaves_every_file_as_it_was(site):
    site.save({"password": "old", "@properties": [{"field": "OLD"}]})
    before = site.files()
    edits = ["password=new", f"text={'x' * 9000}", "--properties", '[{"field": "NEW"}]']
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    status, errors = ending(start_admin("set", site.folder, "Audit", *edits, before=limit))
    assert (status, errors) == (1, f"Error: Cannot write {site.context}: File too large.\n")
    assert site.files() == before


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_nothing_behind_and_can_be_repeated(site, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    site.save({"password": "old"})
    draft, before = site.draft(edits={"text": "mine", "password": "hunter2"}), site.files()
    with monkeypatch.context() as patch, pytest.raises((AdminError, KeyboardInterrupt)):
        patch.setattr(os, "fsync", fail)
        draft.save()
    assert site.files() == before
    draft.save()
    assert site.values().items() >= {"text": "mine", "password": "hunter2"}.items()


KILL = """
import os
real = os.replace
def replace(aside, path):
    if os.path.basename(path) == {name!r}:
        os.kill(os.getpid(), 9)
    real(aside, path)
os.replace = replace
"""


@pytest.mark.parametrize("killed_at", ["secrets", "New.Test.properties", "context.xml"])
def test_a_process_killed_in_mid_save_leaves_the_old_settings_whole_and_no_lock(site, killed_at):
    site.save({"password": "hunter2", "@properties": [{"field": "NAME", "salt": "pepper"}]})
    old = site.context.read_bytes(), site.values(), site.rows()
    status, _ = ending(
        start_admin("rename", site.folder, "Audit", "New", before=KILL.format(name=killed_at))
    )
    assert status == (9 if sys.platform == "win32" else -9)
    assert (site.context.read_bytes(), site.values(), site.rows()) == old
    entries.rename(site.loaded, "Audit", "New")
    assert (site.values("New"), site.rows("New")) == old[1:]


def test_commands_that_run_at_once_keep_each_others_changes(site):
    site.add("Other")
    edits = [
        ("Audit", "text", "a"),
        ("Audit", "password", "b"),
        ("Audit", "token", "c"),
        ("Other", "password", "d"),
    ]
    processes = [
        start_admin("set", site.folder, name, f"{key}={text}") for name, key, text in edits
    ]
    assert [ending(process) for process in processes] == [(0, "")] * len(edits)
    assert [(name, key, site.values(name)[key]) for name, key, _ in edits] == edits


def test_a_lock_can_be_released_by_another_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0)
    lock = files.locked(tmp_path / ".lock")
    lock.__enter__()
    with ThreadPoolExecutor() as pool:
        pool.submit(lock.__exit__, None, None, None).result()
    with files.locked(tmp_path / ".lock"):
        assert (tmp_path / ".lock").exists()


def test_a_lock_that_is_never_released_gives_a_message(site, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0)
    with (
        files.locked(site.folder / ".lock"),
        pytest.raises(AdminError, match="Another program has held"),
    ):
        site.save({"text": "mine"})


@posix_only("modes")
def test_a_package_in_a_read_only_folder_registers_and_its_table_says_why_it_cannot_be_saved(
    site, probe, tmp_path
):
    package = probe(tmp_path / "vendor" / "probe.py")
    package.parent.chmod(0o555)
    assert ending(start_admin("register", site.folder, package, bound_by_modes=True)) == (0, "")
    site.add("Vendor", type_name=f"{package}:Probe")
    before = site.files()
    edits = ["text=new", "--properties", '[{"field": "NAME"}]']
    status, errors = ending(start_admin("set", site.folder, "Vendor", *edits, bound_by_modes=True))
    assert (status, errors) == (
        1,
        f"Error: Cannot write {site.table('Vendor')}: Permission denied.\n",
    )
    assert site.files() == before


@posix_only("modes")
def test_a_read_only_context_is_not_replaced(site):
    site.context.chmod(0o444)
    status, errors = ending(
        start_admin("set", site.folder, "Audit", "text=new", bound_by_modes=True)
    )
    assert (status, errors) == (1, f"Error: Cannot write {site.context}: The file is read-only.\n")
    assert site.values()["text"] == "plain"


@pytest.mark.parametrize(
    ("name", "part"), [("../a", "%2E.%2Fa"), ("NUL", "%4EUL"), ("a%2F", "a%252F"), ("Köln",) * 2]
)
def test_a_name_makes_one_file_name_on_any_system(name, part):
    assert naming.file_name(name) == part
