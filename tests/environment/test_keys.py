"""An environment keeps to one key, whichever a login would use by itself."""

import pytest

from admin_gui.actions.environments import problems
from admin_gui.environment import user_folders
from admin_gui.environment.folder import key_note_path
from admin_gui.environment.keys import Key
from admin_gui.environment.user_folders import KEY_VARIABLE
from admin_gui.sdk.errors import AdminError
from tests.fixtures import run_until_idle


@pytest.fixture
def unit_key(tmp_path):
    return tmp_path / "keys" / "unit.key"


@pytest.fixture
def as_unit(unit_key, monkeypatch):
    """`as_unit(work)` does it with the variable that only the adapter's unit has."""

    def as_unit(work):
        with monkeypatch.context() as unit:
            unit.setenv(KEY_VARIABLE, str(unit_key))
            return work()

    return as_unit


def under(key_file, site):
    """Each secret, as far as this key opens it."""
    tokens = site.loaded.environment.secrets.tokens
    return {name: Key(key_file).decrypted(token) for name, token in tokens.items()}


def messages(site):
    found = problems.of_settings(site.loaded)
    return [problem.message for problem in found if problem.severity == "error"]


def test_a_login_with_another_key_reads_and_saves_under_the_environments(site, as_unit, unit_key):
    as_unit(lambda: site.save({"token": "first"}))
    Key.made_if_missing(user_folders.key_file())
    site.save({"password": "second"})
    assert under(unit_key, site) == {"Audit.token": "first", "Audit.password": "second"}
    assert site.values()["token"] == "first"
    assert site.files_with(unit_key.read_text().strip()) == []


def test_the_first_secret_goes_under_the_key_that_the_adapter_has_named(site, as_unit, unit_key):
    assert as_unit(lambda: run_until_idle(site.folder))[0] == 0
    site.save({"password": "first"})
    assert under(unit_key, site) == {"Audit.password": "first"}
    assert not user_folders.key_file().exists()


def test_a_released_environment_takes_no_secret_until_its_key_is_known(site, as_unit, unit_key):
    as_unit(lambda: site.save({"token": "first"}))
    key_note_path(site.folder).unlink()
    Key.made_if_missing(user_folders.key_file())
    with pytest.raises(AdminError, match=f"No secret can be saved.*{KEY_VARIABLE}"):
        site.save({"password": "second"})
    site.save({"text": "no secret"})
    assert not key_note_path(site.folder).exists()

    assert as_unit(lambda: run_until_idle(site.folder))[0] == 0
    site.save({"password": "second"})
    assert under(unit_key, site) == {"Audit.token": "first", "Audit.password": "second"}


def test_a_released_environment_notes_the_key_that_fits_at_its_next_save(site):
    site.save({"token": "first"})
    key_note_path(site.folder).unlink()
    site.save({"text": "no secret"})
    assert site.loaded.environment.secrets.key_note() == Key(user_folders.key_file()).note


def test_another_key_in_the_noted_file_is_refused_and_a_moved_key_is_followed(
    site, as_unit, unit_key, tmp_path, monkeypatch
):
    as_unit(lambda: site.save({"token": "first"}))
    fingerprint = Key(unit_key).note.fingerprint
    moved = unit_key.rename(tmp_path / "moved.key")
    Key.made_if_missing(unit_key)
    before = site.files()
    with pytest.raises(AdminError, match=f"fingerprint {fingerprint}, is not in .*unit.key"):
        site.save({"token": "again"})
    assert site.files() == before

    monkeypatch.setenv(KEY_VARIABLE, str(moved))
    site.save({"password": "second"})
    monkeypatch.delenv(KEY_VARIABLE)
    assert site.values()["password"] == "second"


@pytest.mark.both_services
def test_a_lost_key_is_replaced_only_on_request_and_problems_lists_what_to_enter(site, admin):
    site.save({"token": "first", "password": "second"})
    assert "has not lost its key" in admin("replace-key", site.folder, "--yes", status=1).stderr
    user_folders.key_file().unlink()
    [message] = messages(site)
    assert message.startswith("The secrets of this environment cannot be read.")
    refused = admin("set", site.folder, "Audit", "token=new", "--yes", status=1)
    assert "replace-key" in refused.stderr

    assert "2 secrets" in admin("replace-key", site.folder, status=1).stderr
    admin("replace-key", site.folder, "--yes")
    site.save({"token": "new"})
    [message] = messages(site)
    assert '"Audit.password" was encrypted with another key' in message
    site.save({"password": "new"})
    assert messages(site) == []


def test_the_unit_and_the_backup_name_the_environments_key(
    site, as_unit, unit_key, admin, tmp_path
):
    as_unit(lambda: site.save({"token": "first"}))
    assert unit_key.name in admin("service-unit", site.folder).output
    assert str(unit_key) in admin("backup", site.folder, tmp_path / "backup.zip").output
