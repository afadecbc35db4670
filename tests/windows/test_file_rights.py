"""Access lists, and files that another program holds open."""

import ctypes
import re
import stat
import zipfile

import pytest

from admin_gui.environment import user_folders
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import state_folder
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.windows import access_lists
from admin_gui.sdk.windows.api import advapi32

#: Wine adds the system's account to every list.
SYSTEM = "SY"
OWNER = "OW"


def accounts_allowed(path):
    text = ctypes.c_wchar_p()
    to_text = advapi32.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert to_text(access_lists.read(path), 1, 4, ctypes.byref(text), None)
    return set(re.findall(r"\(A;[^)]*;([^;)]+)\)", text.value)) - {SYSTEM, OWNER}


def test_the_key_the_secrets_and_the_state_are_the_owners_alone(site):
    site.save({"password": "hunter2"})
    site.save({"password": "changed"})
    own = {access_lists._own_account()}
    assert accounts_allowed(user_folders.key_file()) == own
    assert accounts_allowed(site.folder / "secrets") == own
    assert accounts_allowed(state_folder(site.folder)) == own
    assert accounts_allowed(site.context) != own


def test_a_backup_is_its_owners_alone(admin, site, tmp_path):
    admin("backup", site.folder, tmp_path / "backup.zip")
    assert accounts_allowed(tmp_path / "backup.zip") == {access_lists._own_account()}


def test_a_save_keeps_the_access_list(site):
    access_lists.write(site.context, access_lists.for_private_file())
    site.save({"text": "new"})
    assert accounts_allowed(site.context) == {access_lists._own_account()}


def test_a_read_only_context_is_not_replaced(site):
    site.context.chmod(stat.S_IREAD)
    with pytest.raises(AdminError, match="The file is read-only"):
        site.save({"text": "new"})


def test_a_file_that_another_program_keeps_open_is_named_and_stays_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(shared_files, "CHANGE_SECONDS", 0)
    path = tmp_path / "context.xml"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(AdminError, match=r"context\.xml.*has the file open"):
        write_file(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_an_archive_cannot_write_to_a_device(admin, site, tmp_path):
    archive = tmp_path / "test.zip"
    with zipfile.ZipFile(archive, "w") as file:
        file.write(site.context, "context.xml")
        file.writestr("packages/NUL", "lost")
    assert "could leave the folder" in admin("import", tmp_path / "New", archive, status=1).stderr
