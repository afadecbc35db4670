"""Wherever a secret is entered, it ends up in the encrypted file alone."""

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.environments.problems import problems
from admin_gui.actions.settings import entries
from admin_gui.actions.watching.known_scans import KnownScans
from admin_gui.actions.watching.watched_environment import WatchedEnvironment
from tests.fixtures import Site


def warnings(site):
    return [each.message for each in problems(site.loaded) if each.severity == "warning"]


def test_saving_another_field_leaves_the_password_alone(site):
    site.save({"password": "hunter2"})
    before = site.files()["secrets"]
    site.save({"text": "new"})
    assert (site.values()["password"], site.files()["secrets"]) == ("hunter2", before)
    assert site.files_with("****") == []


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg://ann:hunter2@db:5432/hr",
        "postgresql://ann:p@ss/hunter2@db/hr",
        "postgresql://ann@corp:hunter2@db/hr",
        "HOSTNAME=db;PWD=hunter2;PORT=1",
        "Server=db;Password={a;hunter2};",
        "https://db/hr?user=ann&password=hunter2&ssl=1",
        "https://ann:hunter2@db/hr?password=hunter2b",
        "https://ann:${secret:Audit.token}@db/hr?password=hunter2",
    ],
)
def test_a_password_inside_an_address_is_encrypted(site, url):
    site.save({"token": "t"})
    site.save({"url": url})
    assert site.files_with("hunter2") == []
    assert "db" in site.entry().settings["url"]
    assert site.values()["url"] == url.replace("${secret:Audit.token}", "t")
    site.save({"url": None})
    assert site.secrets() == {"Audit.token"}


@pytest.mark.parametrize("url", ["https://db?password=hunter2", "UID=ann;PWD=hunter2"])
def test_a_reference_whose_name_holds_a_separator_is_not_taken_for_a_password(site, url):
    site.add("R&D; EU", {"url": url})
    site.save({"count": "1"}, "R&D; EU")
    assert (site.values("R&D; EU")["url"], warnings(site)) == (url, [])


@pytest.mark.parametrize(
    "url", ["https://db:8080/a@b", "ssh://ann@db:22", "http://[::1]:8080/a@b", "password=policy"]
)
def test_an_address_with_no_password_is_stored_as_typed(site, url):
    site.save({"url": url})
    assert site.entry().settings["url"] == url


def test_secret_cells_are_encrypted_each_on_its_own_and_go_with_their_rows(site):
    site.save(
        {"logins": [{"pin": "hunter1"}, {"pin": "hunter2"}], "@properties": [{"salt": "hunter3"}]}
    )
    assert site.files_with("hunter") == []
    site.save({"logins": site.draft().get("logins")[1:]})
    assert ([row["pin"] for row in site.values()["logins"]], site.rows()[0]["salt"]) == (
        ["hunter2"],
        "hunter3",
    )
    assert len(site.secrets()) == 2


@pytest.mark.parametrize(
    "typed",
    [
        '<Parameter name="password" value="hunter2"/>',
        '<Parameter name="Password">hunter2</Parameter>',
        '<Parameter name="password"><!-- ask Ann -->hunter2</Parameter>',
        '<Parameter name="url" value="db://ann:hunter2@db"/>',
        '<Parameter name="logins"><Row><Cell name="pin">hunter2</Cell></Row></Parameter>',
        '<Parameter name="logins">[{"pin": "hunter2"}]</Parameter>',
        '<Parameter name="logins">[{"user": "db://ann:hunter2@db"}]</Parameter>',
    ],
)
def test_a_secret_typed_by_hand_is_not_shown_or_cloned_and_the_next_save_encrypts_it(
    site, admin, tmp_path, typed
):
    site.write_body(f'<Target name="Audit" type="Probe">{typed}</Target>')
    before = site.values()
    assert "hunter2" in repr(before)
    assert "plain text" in warnings(site)[0]
    assert (
        "hunter2"
        not in admin("show", site.folder).output + admin("show", site.folder, "--json").output
    )
    assert (
        "hunter2"
        not in WatchedEnvironment(site.folder, "Test", KnownScans()).search_texts()["Audit"]
    )
    assert (
        Site(lifecycle.clone(site.folder, tmp_path / "Clone", "Clone")).files_with("hunter2") == []
    )
    site.save({"@description": "edited"})
    assert (site.files_with("hunter2"), site.values(), warnings(site)) == ([], before, [])


def test_a_password_in_an_address_is_not_shown_while_the_package_is_missing(site, admin):
    site.write_body(
        '<Target name="A" type="Gone"><Parameter name="url" value="db://ann:hunter2@db"/></Target>'
    )
    assert "db://ann:********@db" in admin("show", site.folder).output


def test_an_emptied_table_is_not_taken_for_a_secret(site):
    site.save({"logins": [{"user": "ann"}]})
    site.save({"logins": []})
    assert (site.values()["logins"], warnings(site)) == ([], [])


def test_a_table_mistyped_by_hand_is_a_problem_of_that_field_alone(site, admin):
    site.write_body(
        '<Target name="Audit" type="Probe"><Parameter name="logins" value="ann"/></Target>'
    )
    admin("show", site.folder)
    site.save({"text": "new"})
    assert site.entry().settings == {"logins": "ann", "text": "new"}
    assert [each.key for each in problems(site.loaded) if each.severity == "error"] == ["logins"]


def test_those_who_share_a_secret_follow_its_owner_but_not_the_other_way(site):
    site.save({"password": "first"})
    site.add("Other", {"password": "${secret:Audit.password}"})
    site.save({"password": "second"})
    assert site.values("Other")["password"] == "second"
    site.save({"password": "own"}, "Other")
    assert (site.values()["password"], site.values("Other")["password"]) == ("second", "own")


@pytest.mark.parametrize(("owner", "key"), [("Audit.eu", "password"), ("Audit", "token")])
def test_a_new_password_does_not_overwrite_a_borrowed_secret_of_a_similar_name(site, owner, key):
    site.add("Audit.eu")
    site.save({key: "theirs"}, owner)
    site.save({"password": f"${{secret:{owner}.{key}}}"})
    site.save({"password": "mine"})
    assert (site.values()["password"], site.values(owner)[key]) == ("mine", "theirs")


def test_a_secret_entered_again_does_not_stand_in_for_another_that_is_missing(site):
    site.save({"@properties": [{"salt": "first"}, {"salt": "second"}]})
    (site.folder / "secrets").unlink()
    site.save({"@properties": [site.draft().get("@properties")[0], {"salt": "second"}]})
    assert [each.message for each in problems(site.loaded) if each.severity == "error"] == [
        'Properties: The secret "Audit.salt" is missing. Enter it again.'
    ]


def test_a_faulty_table_of_another_target_does_not_stop_a_save(site):
    site.save({"password": "hunter2"})
    site.add("Other")
    site.table("Other").write_text("salt.0=${secret:Audit.password}\nfield.0=C:\\users\n")
    site.save({"password": None})
    assert (site.values()["password"], site.secrets()) == (None, {"Audit.password"})


def test_a_reference_typed_into_a_table_in_utf8_follows_a_rename_and_keeps_its_secret(site):
    site.add("Köln", {"password": "hunter2"})
    site.table().write_text("salt.0=${secret:Köln.password}\n", encoding="utf-8")
    entries.rename(site.loaded, "Köln", "Zürich")
    assert site.rows() == [{"salt": "hunter2"}]
    site.table().write_text("salt.0=${secret:Zürich.password}\n", encoding="utf-8")
    site.remove("Zürich")
    assert site.rows() == [{"salt": "hunter2"}]
