"""A file that a command names is the caller's, and crosses to or from the server whole."""

import json
import os
import random
import shutil
import stat
import subprocess
import sys
import threading
import zipfile

import pytest

from admin_gui.actions import staging
from admin_gui.model.carrying import CHUNK_BYTES, CarryProgress, Direction
from admin_gui.model.errors import Cancelled
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host, Request
from admin_gui.service.caller_files import CallerFiles
from tests.fixtures import PROBE

GREETER = """
    from pathlib import Path

    from admin_gui.sdk import AbstractTarget

    from .words import WORD

    __version__ = WORD + (Path(__file__).parent / "data" / "version.txt").read_text()

    class Greeter(AbstractTarget):
        pass
"""
#: A server that sends more of a file than it has announced.
OVERRUNNING = "from admin_gui.actions import staging\nstaging.size_of = lambda key: 10"


@pytest.fixture
def live(site, remote):
    return remote.url(site.folder)


@pytest.fixture
def large_package(write):
    """A folder that takes several pieces, and does not compress."""
    source = PROBE.replace("Probe", "Large") + "package_files = ['noise.bin']"
    folder = write("laptop/large/large.py", source).parent
    (folder / "noise.bin").write_bytes(random.Random(1).randbytes(3 * CHUNK_BYTES))
    return folder


def copies(site):
    """The locations of the registered packages, but for the site's own."""
    locations = map(site.loaded.stored_location, site.loaded.packages)
    return [location for location in locations if location != "packages/probe.py"]


def package_folders(site):
    return sorted(path.name for path in site.package.parent.iterdir() if path.is_dir())


def staged_files(remote):
    return [path for path in (remote.home / "cache" / "staging").rglob("*") if path.is_file()]


def caller_files(remote, site, **request):
    return CallerFiles(Host(Request(**request)).environment(remote.path(site.folder)))


def ledger(write, version="1.2"):
    return write("laptop/ledger.py", PROBE.replace("Probe", "Ledger").replace("1.2", version))


def test_an_uploaded_package_lasts_without_the_laptops_file(admin, site, remote, live, write):
    package = ledger(write)
    assert "Ledger" in admin("register", live, package).stdout
    admin("add", live, "target", "Books", "Ledger")
    package.unlink()
    remote.cut()
    assert "Active" in admin("check", live, "Books").stdout
    assert staged_files(remote) == []


def test_a_folder_goes_whole_but_for_what_is_hidden_or_a_key(admin, site, live, write):
    folder = write("laptop/greeter/__init__.py", GREETER).parent
    write("laptop/greeter/words.py", 'WORD = "v"')
    write("laptop/greeter/data/version.txt", "7")
    for name in (".env", ".git/config", "venv/pyvenv.cfg", "client.p12"):
        write(f"laptop/greeter/{name}", "hunter2")
    assert "client.p12" in admin("register", live, folder, status=1).stderr
    assert "v7" in admin("register", live, folder, "--yes").stdout
    assert site.files_with("hunter2") == []


def test_a_file_takes_along_what_it_imports_and_no_other_neighbour(admin, site, live, write):
    package = write("laptop/ledger.py", f"import rules\n{PROBE.replace('Probe', 'Ledger')}")
    write("laptop/rules.py", "")
    write("laptop/diary.txt", "private")
    admin("register", live, package)
    (location,) = copies(site)
    names = {path.name for path in (site.folder / location).parent.glob("*.*")}
    assert names == {"ledger.py", "rules.py"}


def test_uploading_again_replaces_it_and_keeps_settings_and_the_way_back(admin, site, live, write):
    admin("register", live, ledger(write))
    admin("add", live, "target", "Books", "Ledger", "count=3", "--properties", '[{"field": "A"}]')
    version = json.loads(admin("history", live, "--json").stdout)[-1]["version"]
    admin("register", live, ledger(write, "2.0"))
    assert len(copies(site)) == 1
    assert "(Ledger 2.0)" in admin("check", live, "Books").stdout
    assert (site.values("Books")["count"], site.rows("Books")[0]["field"]) == (3, "A")
    admin("restore", live, version, "--yes")
    assert "(Ledger 1.2)" in admin("check", live, "Books").stdout


def test_a_former_version_comes_back_with_the_present_table(admin, site, live, write):
    admin("register", live, ledger(write))
    admin("add", live, "target", "Books", "Ledger", "--properties", '[{"field": "OLD"}]')
    admin("register", live, ledger(write, "2.0"))
    admin("set", live, "Books", "--properties", '[{"field": "NEW"}]')
    admin("register", live, ledger(write))
    assert site.rows("Books")[0]["field"] == "NEW"


def test_the_same_package_is_kept_once(admin, site, live, write):
    package = ledger(write)
    admin("register", live, package)
    before = site.files()
    admin("register", live, package)
    assert site.files().keys() == before.keys()


@pytest.mark.parametrize("source", ["raise RuntimeError", PROBE.replace("Probe", "Another")])
def test_an_upload_that_lacks_a_type_in_use_replaces_nothing_unasked(
    admin, site, live, write, source
):
    admin("register", live, ledger(write))
    admin("add", live, "target", "Books", "Ledger")
    before = (site.context.read_bytes(), package_folders(site))
    assert "--yes" in admin("register", live, write("laptop/ledger.py", source), status=1).stderr
    assert (site.context.read_bytes(), package_folders(site)) == before


def test_an_upload_whose_libraries_are_not_installed_replaces_nothing_unasked(
    admin, site, live, write
):
    package = ledger(write)
    admin("register", live, package)
    admin("add", live, "target", "Books", "Ledger")
    before = copies(site)
    write("laptop/requirements.txt", "click<1")
    assert "lacks the libraries" in admin("register", live, package, status=1).stderr
    assert copies(site) == before


def test_an_uploaded_package_is_deregistered_by_the_laptops_path(admin, site, live, write):
    package = ledger(write)
    admin("register", live, package)
    admin("deregister", live, package)
    assert copies(site) == []


def test_a_package_on_the_server_is_named_by_its_url(admin, site, remote, live, write):
    package = ledger(write)
    admin("register", live, remote.url(package))
    assert copies(site) == [str(package)]
    elsewhere = remote.other("other.invalid").url(package)
    assert "Copy it here" in admin("register", live, elsewhere, status=1).stderr


def test_a_path_that_only_the_server_has_is_not_taken_for_the_callers(admin, site, remote, live):
    (remote.home / "there.py").write_text(PROBE)
    error = admin("register", live, "there.py", status=1).stderr
    assert remote.url(remote.home / "there.py") in error


def test_an_upload_tells_its_progress_up_to_the_last_byte(site, remote, large_package):
    progress = []
    caller_files(remote, site, on_progress=progress.append).register(large_package)
    done = [each.done for each in progress]
    assert done == [0, CHUNK_BYTES, 2 * CHUNK_BYTES, 3 * CHUNK_BYTES, progress[0].total]
    assert {(each.direction, each.name) for each in progress} == {(Direction.UPLOAD, "large")}


def test_a_terminal_shows_how_far_an_upload_is(live, write):
    screen, terminal = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "admin_gui", "register", live, ledger(write)]
    subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb") as shown:
        assert b"Uploading ledger.py: 0.0 of " in shown.readline()


def test_a_cancelled_upload_leaves_nothing(site, remote, large_package):
    cancel = threading.Event()

    def cancel_half_way(progress):
        if progress.done:
            cancel.set()

    before = site.files()
    with pytest.raises(Cancelled):
        caller_files(remote, site, cancel=cancel, on_progress=cancel_half_way).register(
            large_package
        )
    assert (site.files(), staged_files(remote)) == (before, [])


def test_a_cut_upload_leaves_nothing_and_works_the_next_time(
    admin, site, remote, live, large_package
):
    before = site.files()
    remote.cut_after(to_server=2 * CHUNK_BYTES)
    admin("register", live, large_package, status=1)
    remote.processes[0].wait(60)
    assert (site.files(), staged_files(remote)) == (before, [])
    assert "Large" in admin("register", live, large_package).stdout


def test_a_cut_between_upload_and_registration_changes_nothing(admin, site, remote, live, write):
    before = site.files()
    remote.cut_at("packages.register_uploaded", remote.BEFORE)
    assert "nothing was changed" in admin("register", live, ledger(write), status=1).stderr
    assert site.files() == before


def test_an_error_names_the_callers_file_and_not_its_upload(admin, live, write):
    job = write("laptop/job.json", "{")
    assert f"Error: {job}" in admin("import-job", live, job, status=1).stderr
    events = write("laptop/events.jsonl", "no event\n")
    assert f"{events}, line 1" in admin("try", live, "Audit", events, "--yes", status=1).stderr


def test_an_export_is_downloaded_and_imported_on_another_server(admin, remote, live, tmp_path):
    archive = tmp_path / "live.zip"
    admin("export", live, archive)
    other = remote.other("other.invalid")
    admin("import", other.url(tmp_path / "Copy"), archive, "--name", "Copy", "--yes")
    assert "Probe" in admin("types", "Copy").stdout
    assert other.calls.count("staging.append") == 1  # though the question repeats the call
    assert staged_files(remote) == staged_files(other) == []


def test_a_download_asks_before_it_replaces_a_file(admin, live, write):
    archive = write("live.zip", "old")
    assert "will be replaced" in admin("export", live, archive, status=1).stderr
    assert archive.read_text() == "old"
    admin("export", live, archive, "--yes")
    assert zipfile.is_zipfile(archive)


def test_a_download_tells_its_progress(site, remote, tmp_path):
    progress = []
    caller_files(remote, site, on_progress=progress.append).back_up(tmp_path / "b.zip")
    size = (tmp_path / "b.zip").stat().st_size
    assert progress[-1] == CarryProgress(Direction.DOWNLOAD, "b.zip", size, size)


def test_a_cut_download_leaves_the_former_file(admin, site, remote, live, write, large_package):
    site.register(large_package)
    archive = write("chosen/live.zip", "old")
    remote.cut_after(to_laptop=2 * CHUNK_BYTES)
    admin("export", live, archive, "--yes", status=1)
    assert [path.read_text() for path in archive.parent.iterdir()] == ["old"]


def test_a_server_that_sends_more_than_it_announced_writes_nothing(admin, remote, live, write):
    remote.login_script = OVERRUNNING
    archive = write("chosen/live.zip", "old")
    assert "as announced" in admin("export", live, archive, "--yes", status=1).stderr
    assert [path.read_text() for path in archive.parent.iterdir()] == ["old"]


def members_of(archive):
    with zipfile.ZipFile(archive) as members:
        return {name: members.read(name) for name in members.namelist()}


def test_a_downloaded_backup_is_private_and_says_that_it_lacks_the_secrets(
    admin, site, live, tmp_path
):
    site.save({"password": "hunter2"})
    said = admin("backup", live, tmp_path / "b.zip").stdout
    assert "Its secrets stay on the server" in said
    assert stat.S_IMODE((tmp_path / "b.zip").stat().st_mode) == 0o600
    assert "secrets" not in members_of(tmp_path / "b.zip")


def test_a_downloaded_backup_is_restored_with_its_history_and_asks_for_the_secrets(
    admin, site, live, tmp_path
):
    site.save({"count": "3", "password": "hunter2"})
    site.table().write_text("field.0=A\nsalt.0=hunter3\n")
    history = admin("history", site.folder).stdout
    admin("backup", live, tmp_path / "b.zip")
    shutil.rmtree(site.folder)
    shutil.unpack_archive(tmp_path / "b.zip", site.folder)
    assert admin("history", site.folder).stdout == history
    assert "Count" in admin("diff", f"{site.folder}@2", site.folder).stdout
    problems = admin("problems", site.folder, status=1).stdout
    assert "Audit.password" in problems
    assert "salt" in problems
    assert site.loaded.property_rows(site.entry())[0]["field"] == "A"


def test_a_backup_that_stays_on_the_server_has_the_secrets(admin, site, remote, live, tmp_path):
    site.save({"password": "hunter2"})
    said = admin("backup", live, remote.url(tmp_path / "b.zip")).stdout
    assert "Its secrets need the key" in said
    assert members_of(tmp_path / "b.zip")["secrets"] == (site.folder / "secrets").read_bytes()


@pytest.mark.parametrize("name", ["", "..", "../a", "/a", "a\0"])
def test_a_staged_file_cannot_leave_its_folder(name):
    with pytest.raises(AdminError, match="cannot be the name"):
        staging.reserve(name)


def test_an_upload_that_has_not_arrived_as_announced_gets_no_name():
    staged = staging.begin_upload("job.json", 2, "0" * 64)
    staging.append(staged.key, b"{}")
    with pytest.raises(AdminError, match="has changed"):
        staging.finish_upload(staged.key, "0" * 64)
    assert not staged.path.exists()


def test_an_upload_that_does_not_fit_is_refused_before_its_first_byte():
    with pytest.raises(AdminError, match="no room"):
        staging.begin_upload("huge.zip", 2**60, "0" * 64)
