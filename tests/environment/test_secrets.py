"""Secrets, their key, and the references that stand for them."""

import pytest

from admin_gui.environment import user_folders as places
from admin_gui.model.references import Verbatim
from admin_gui.sdk.errors import AdminError
from tests.needs import posix_only


@posix_only("modes")
def test_the_key_is_private_and_outside_the_environment(site, user_folders):
    site.save({"password": "hunter2"})
    assert places.key_file().is_relative_to(user_folders / "data")
    assert places.key_file().stat().st_mode & 0o777 == 0o600
    assert (
        site.files_with("hunter2") == site.files_with(places.key_file().read_text().strip()) == []
    )
    assert site.entry().settings["password"] == "${secret:Audit.password}"


def test_a_damaged_secrets_file_is_never_overwritten_and_other_settings_still_save(site):
    (site.folder / "secrets").write_text("<<<<<<< HEAD")
    with pytest.raises(AdminError, match="is damaged"):
        site.save({"password": "hunter2"})
    site.save({"text": "new"})
    assert (site.values()["text"], site.files()["secrets"]) == ("new", b"<<<<<<< HEAD")


def test_a_garbled_token_names_its_secret_and_can_be_entered_again(site):
    site.save({"password": "hunter2"})
    (site.folder / "secrets").write_text('{"Audit.password": "\\u00e9"}')
    with pytest.raises(AdminError, match=r"Audit\.password"):
        site.values()
    site.save({"password": "new"})
    assert site.values()["password"] == "new"


def test_references_are_expanded_once_and_any_other_dollar_is_text(site, monkeypatch):
    monkeypatch.setenv("OUTER", "${env:INNER}")
    monkeypatch.setenv("INNER", "17")
    site.save(
        {"password": Verbatim("${env:INNER}"), "token": "a${env:INNER}", "count": "${env:INNER}"}
    )
    site.save({"text": "$5 $$ ${HOME} ${env:OUTER} ${secret:Audit.password} ${env:"})
    values = site.values()
    assert values["text"] == "$5 $$ ${HOME} ${env:INNER} ${env:INNER} ${env:"
    assert (values["password"], values["token"], values["count"]) == (
        "${env:INNER}",
        "a${env:INNER}",
        17,
    )


@pytest.mark.parametrize("kind", ["env", "secret"])
def test_a_missing_reference_fails_only_its_own_target_and_is_named(site, kind):
    site.add("Other", {"text": f"${{{kind}:NOT_THERE}}"})
    with pytest.raises(AdminError, match=r'Text \(text\).*"NOT_THERE"'):
        site.values("Other")
    assert site.values()["text"] == "plain"
