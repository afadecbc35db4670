"""Secrets in headers, options and property tables, also those that version 1 kept in plain text."""

import json
import zipfile

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.environments.problems import problems
from admin_gui.environment.history import History, digest
from tests.fixtures import Site

HEADERS = [
    {"name": "Accept", "value": "text/plain"},
    {"name": "Authorization", "value": "Bearer hunter1"},
]
AS_VERSION_1_STORED_IT = """
  <Target name="Hook" type="Web Service">
    <Parameter name="url" value="https://example.com/in?access_token=hunter2"/>
    <Parameter name="headers">
      <Row><Cell name="name" value="Authorization"/>
        <Cell name="value" value="Bearer hunter1"/></Row>
    </Parameter>
  </Target>
  <Target name="Audit" type="Probe"/>"""


def header(site, name):
    return next(row["value"] for row in site.values("Hook")["headers"] if row["name"] == name)


def all_that_is_shown(site, admin, tmp_path):
    shown = admin("show", site.folder).output + admin("show", site.folder, "--json").output
    for version in History(site.folder).versions():
        shown += admin("history", site.folder, version.number).output
        shown += admin("diff", f"{site.folder}@{version.number}", site.folder).output
    admin("export", site.folder, tmp_path / "all.zip", "--yes")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        return shown + repr([archive.read(name) for name in archive.namelist()])


@pytest.fixture
def old(site):
    """An environment with secrets in plain text, and a history in format 1 that has them too."""
    site.write_body(AS_VERSION_1_STORED_IT)
    site.table().write_text("field.0=db://ann:hunter3@db\n")
    context = site.context.read_bytes()
    table = site.table().read_bytes()
    manifest = {
        "context": digest(context),
        "tables": {"Audit": digest(table)},
        "packages": {},
        "secrets": {},
    }
    manifest_bytes = json.dumps({**manifest, "unread": {}}).encode()
    for data in (context, table, manifest_bytes):
        (site.folder / "history" / "contents" / digest(data)).write_bytes(data)
    version = {
        "number": 1,
        "time": "2026-06-17T10:00:00+00:00",
        "account": "ann",
        "summary": "Add Hook",
    }
    index = {
        "formatVersion": 1,
        "versions": [{**version, "manifest": digest(manifest_bytes), "renamed": {}}],
    }
    History(site.folder).index.write_text(json.dumps(index))
    return site


def test_headers_options_client_settings_and_property_cells_move_to_the_secrets(
    site, admin, tmp_path
):
    site.add(
        "Hook",
        {"url": "https://example.com/in?access_token=hunter2", "headers": HEADERS},
        "Web Service",
    )
    site.add(
        "Topic",
        {"settings": [{"name": "sasl.oauthbearer.client.secret", "value": "hunter4"}]},
        "Kafka",
    )
    site.save(
        {
            "url": "postgresql://db/hr?sslpassword=hunter5",
            "@properties": [{"field": "ann:hunter3@db"}],
        }
    )
    site.save({"javaOptions": "-Xmx1g -Djavax.net.ssl.keyStorePassword=hunter6"}, "")
    assert site.files_with("hunter") == []
    assert "hunter" not in all_that_is_shown(site, admin, tmp_path)
    assert header(site, "Authorization") == "Bearer hunter1"
    assert site.values("Hook")["url"] == "https://example.com/in?access_token=hunter2"
    assert site.loaded.launch(site.entry("Topic")).parameters["settings"][0]["value"] == "hunter4"
    assert site.rows()[0]["field"] == "ann:hunter3@db"
    assert site.entry("Hook").settings["headers"][0] == HEADERS[0]


def test_what_version_1_stored_works_and_is_never_shown(old, admin, tmp_path):
    assert header(old, "Authorization") == "Bearer hunter1"
    assert "hunter" not in all_that_is_shown(old, admin, tmp_path)
    assert {each.key for each in problems(old.loaded) if "plain text" in each.message} == {
        "url",
        "headers",
        "@properties",
    }


def test_a_secret_that_is_still_in_plain_text_is_masked_in_what_a_target_prints(old):
    assert {"Bearer hunter1", "hunter2"} <= set(old.loaded.launch(old.entry("Hook")).secrets)
    assert "hunter3" in old.loaded.launch(old.entry()).secrets


def test_the_first_save_clears_the_old_history_and_each_entrys_own_save_moves_its_secrets(old):
    old.save({"count": "1"})
    assert old.files_with("hunter") == ["context.xml"]
    assert old.rows()[0]["field"] == "db://ann:hunter3@db"
    old.save({"@description": "edited"}, "Hook")
    assert old.files_with("hunter") == []
    assert History(old.folder).versions()[0].summary == "Add Hook"


@pytest.mark.parametrize("saved", ["Audit", "Hook"])
def test_a_version_that_version_1_kept_is_restored_with_its_secrets(old, admin, saved):
    old.save({"@description": "edited"}, saved)
    printed = admin("restore", old.folder, 1, "--yes").output
    assert "not entered" not in printed
    assert "Secrets to enter" not in printed
    assert header(old, "Authorization") == "Bearer hunter1"
    assert old.rows()[0]["field"] == "db://ann:hunter3@db"
    assert old.files_with("hunter") == []


def test_a_table_is_not_shown_in_plain_text_while_its_package_is_missing(old, admin):
    old.package.unlink()
    assert "db://ann:********@db" in admin("show", old.folder).output


def test_a_copy_has_no_secret_from_a_comment_or_a_further_line_of_a_table(site, tmp_path):
    site.type_in("</Context>", "<!-- was db://ann:hunter1@db --></Context>")
    site.table().write_text("# db://ann:hunter2@db\ndb.password=hunter3\nfield.0=NAME\n")
    clone = Site(lifecycle.clone(site.folder, tmp_path / "Clone", "Clone"))
    assert clone.files_with("hunter") == []
    assert (
        clone.table().read_text() == "# db://ann:********@db\ndb.password=********\nfield.0=NAME\n"
    )


def test_a_promotion_neither_carries_a_headers_secret_nor_loses_the_destinations(
    old, admin, tmp_path
):
    test = Site(lifecycle.create(tmp_path / "Trial"))
    headers = [
        {"name": "X-Api-Key", "value": "trial-key"},
        {"name": "Authorization", "value": "Bearer trial"},
    ]
    test.add("Hook", {"headers": headers}, "Web Service")
    admin("promote", test.folder, old.folder, "Hook", "--yes")
    secrets = old.loaded.environment.secrets
    assert {secrets.reveal(name) for name in secrets.tokens} == {"Bearer hunter1", "hunter2"}
    assert [each.message for each in problems(old.loaded) if each.name == "Hook"] == [
        'Headers: The secret "Hook.headers.X-Api-Key" is missing. Enter it again.'
    ]
