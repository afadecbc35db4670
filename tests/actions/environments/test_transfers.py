"""Compare, promote, export and import, and protected environments."""

import json
import shutil
import stat
import zipfile
from datetime import date, timedelta
from pathlib import Path

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.environments.problems import problems
from admin_gui.environment.history import History
from tests.fixtures import Site

MARKING = """
    import os, pathlib
    from admin_gui.sdk import AbstractTarget, String
    import neighbour

    pathlib.Path(os.environ["MARKER"]).write_text(neighbour.WORD)

    class Marking(AbstractTarget):
        def getMetadata(self):
            return [String("token", "Token", secret=True, per_environment=False)]
"""


@pytest.fixture
def production(tmp_path):
    return Site(lifecycle.create(tmp_path / "Production"))


@pytest.fixture
def marker(site, write, tmp_path, monkeypatch):
    """The file that the package of the target Mark writes whenever its code runs."""
    monkeypatch.setenv("MARKER", str(tmp_path / "marker"))
    write("author/neighbour.py", "WORD = 'one'")
    site.register(write("author/marking.py", MARKING))
    site.add("Mark", {"token": "same-everywhere"}, "Marking")
    (tmp_path / "marker").unlink()
    return tmp_path / "marker"


def differences(admin, left, right):
    return {
        (each["name"], each["label"]): each
        for each in json.loads(admin("diff", left, right, "--json").output)
    }


def test_diff_uses_labels_and_shows_tables_and_packages_but_no_secret(site, admin, tmp_path):
    site.save(
        {"count": "1", "password": "left-secret", "@properties": [{"field": "A"}, {"field": "B"}]}
    )
    other = Site(lifecycle.clone(site.folder, tmp_path / "Other", "Other"))
    other.save(
        {"count": "2", "flag": "true", "password": "right-secret", "@properties": [{"field": "B"}]}
    )
    other.package.write_text(other.package.read_text().replace('"1.2"', '"1.3"'))
    found = differences(admin, "Test", "Other")
    assert {label for name, label in found if name == "Audit"} == {
        "Count",
        "Password",
        "Properties",
        "Enabled",
    }
    assert found["Audit", "Properties"]["parts"] == [["Row 1", "Field: A, Mask: No", ""]]
    assert (found["probe.py", "probe.py"]["left"], found["probe.py", "probe.py"]["right"]) == (
        "1.2",
        "1.3",
    )
    assert "-secret" not in admin("diff", "Test", "Other").output
    assert admin("diff", "Test", "Test").output == "No differences.\n"


def test_a_first_promotion_is_disabled_and_leaves_out_what_belongs_to_an_environment(
    site, production, admin
):
    logins = [{"user": "ann", "pin": "1234-secret"}]
    site.save(
        {
            "count": "7",
            "folder": "out",
            "password": "test-secret",
            "logins": logins,
            "@properties": [{"field": "A"}],
        }
    )
    assert "--yes" in admin("promote", "Test", "Production", "Audit", status=1).stderr
    assert production.loaded.packages == []
    admin("promote", "Test", "Production", "Audit", "--yes")
    values = production.values()
    assert (values["count"], values["folder"], values["password"]) == (7, None, None)
    assert values["logins"] == [{"user": "ann", "pin": None, "home": None}]
    assert production.rows()[0]["field"] == "A"
    assert not production.loaded.view.is_enabled(production.entry())
    assert production.secrets() == set()


def test_a_later_promotion_keeps_the_destinations_own_values_and_what_is_left_out(
    site, production, admin
):
    site.save({"logins": [{"user": "ann"}]})
    admin("promote", "Test", "Production", "Audit", "--yes")
    production.save(
        {
            "folder": "live",
            "password": "live-secret",
            "@enabled": "true",
            "logins": [{"user": "ann", "pin": "99"}],
        }
    )
    site.save(
        {
            "count": "8",
            "text": "new",
            "folder": "test",
            "password": "x-secret",
            "logins": [{"user": "bob"}, {"user": "ann"}],
        }
    )
    admin("promote", "Test", "Production", "Audit", "--leave-out", "text", "--yes")
    values = production.values()
    assert (values["count"], values["text"], values["folder"].name, values["password"]) == (
        8,
        "plain",
        "live",
        "live-secret",
    )
    assert [(row["user"], row["pin"]) for row in values["logins"]] == [("bob", None), ("ann", "99")]
    assert production.loaded.view.is_enabled(production.entry())
    assert (
        "nothing to promote"
        in admin("promote", "Test", "Production", "Audit", "--leave-out", "text").output
    )


def test_an_authors_next_save_does_not_reach_production_until_it_is_promoted(
    marker, production, admin, write
):
    admin("promote", "Test", "Production", "Mark", "--yes")
    assert Path(production.loaded.packages[0].location).is_relative_to(production.folder)
    assert production.values("Mark")["token"] == "same-everywhere"
    before = History(production.folder).versions()[-1].number
    write("author/neighbour.py", "WORD = 'two'")

    def word():
        admin("check", "Production", "Mark")
        return marker.read_text()

    assert word() == "one"
    admin("promote", "Test", "Production", "Mark", "--yes")
    assert (word(), len(production.loaded.packages)) == ("two", 1)
    admin("restore", "Production", before, "--yes")
    assert word() == "one"


def test_an_archive_opens_on_another_machine_and_lists_the_secrets_to_enter(
    site, marker, admin, tmp_path, monkeypatch
):
    site.save({"count": "7", "password": "left-behind", "@properties": [{"field": "Köln"}]})
    admin("export", "Test", tmp_path / "test.zip")
    with zipfile.ZipFile(tmp_path / "test.zip") as archive:
        assert not [
            name for name in archive.namelist() if name.startswith(("secrets", "state", "history"))
        ]
        assert not [name for name in archive.namelist() if b"left-behind" in archive.read(name)]
    shutil.rmtree(tmp_path / "author")
    shutil.rmtree(site.folder)
    monkeypatch.setenv("TARGET_ADMIN_HOME", str(tmp_path / "elsewhere"))
    there = Site(tmp_path / "there")
    assert "--yes" in admin("import", there.folder, tmp_path / "test.zip", status=1).stderr
    assert not marker.exists()
    assert (
        "Audit: Password"
        in admin("import", there.folder, tmp_path / "test.zip", "--name", "There", "--yes").output
    )
    there.save({"password": "again"})
    assert (there.values()["count"], there.rows()[0]["field"], marker.read_text()) == (
        7,
        "Köln",
        "one",
    )


def test_held_packages_do_not_run_until_they_are_accepted(marker, admin, tmp_path):
    admin("export", "Test", tmp_path / "test.zip")
    admin("import", tmp_path / "held", tmp_path / "test.zip", "--hold-packages")
    admin("clone", tmp_path / "held", tmp_path / "held-too")
    for folder in ("held", "held-too"):
        admin("types", tmp_path / folder)
        assert "not been accepted" in admin("check", tmp_path / folder, "Mark", status=1).stdout
    assert not marker.exists()
    admin("accept", tmp_path / "held", "--yes")
    admin("types", tmp_path / "held")
    assert marker.exists()


@pytest.mark.parametrize(
    "name", ["../escaped", "a/../../escaped", "..\\escaped", "C:/escaped", "", "ABSOLUTE", "LINK"]
)
def test_an_archives_entry_cannot_leave_the_folder(name, admin, tmp_path):
    member = zipfile.ZipInfo(str(tmp_path / "escaped") if name == "ABSOLUTE" else name)
    member.external_attr = (stat.S_IFLNK if name == "LINK" else stat.S_IFREG) << 16
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr("context.xml", '<Context formatVersion="1" name="Bad"/>')
        archive.writestr(member, "..")
    assert (
        "could leave the folder"
        in admin("import", tmp_path / "in", tmp_path / "bad.zip", "--yes", status=1).stderr
    )
    assert [path.name for path in tmp_path.iterdir()] == ["bad.zip"]


def test_an_archive_cannot_bring_its_own_state_and_may_hold_one_folder(admin, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("Mine/context.xml", '<Context formatVersion="1" name="Mine"/>')
        archive.writestr("Mine/State/accepted.json", "{}")
    admin("import", tmp_path / "in", tmp_path / "a.zip")
    assert [path.name for path in (tmp_path / "in").iterdir()] == ["context.xml"]


def test_what_is_no_archive_of_ours_is_refused_by_name(admin, write, tmp_path):
    assert (
        "cannot be read as a zip"
        in admin("import", tmp_path / "in", write("a.zip", "text"), status=1).stderr
    )
    zipfile.ZipFile(tmp_path / "b.zip", "w").close()
    assert "no context.xml" in admin("import", tmp_path / "in", tmp_path / "b.zip", status=1).stderr


def test_saving_to_a_protected_environment_first_shows_what_will_change(site, admin):
    admin("configure", "Test", "protected=true")
    before = site.files()
    refused = admin("set", "Test", "Audit", "count=3", "password=new-secret", status=1)
    assert ["Count", "10", "(default)", "3"] in [
        line.split() for line in refused.stdout.splitlines()
    ]
    assert "new-secret" not in refused.output
    admin("remove", "Test", "Audit", status=1)
    admin("configure", "Test", "protected=false", status=1)
    assert site.files() == before
    admin("set", "Test", "Audit", "count=3", "--yes")
    assert site.values()["count"] == 3


def test_a_changed_package_runs_in_a_protected_environment_only_once_accepted(marker, admin, write):
    admin("configure", "Test", "protected=true")
    admin("check", "Test", "Mark")
    write("author/neighbour.py", "WORD = 'two'")
    assert "have changed (neighbour.py)" in admin("check", "Test", "Mark", status=1).stdout
    admin("accept", "Test", status=1)
    assert marker.read_text() == "one"
    admin("accept", "Test", "--yes")
    admin("check", "Test", "Mark")
    assert marker.read_text() == "two"


@pytest.mark.parametrize(("days", "words"), [(91, None), (90, "ends in 90 days"), (-1, "ended on")])
def test_problems_warns_of_a_licence_that_ends_within_90_days(site, admin, days, words):
    site.package.write_text(site.package.read_text().replace("days=93", f"days={days}"))
    admin("check", "Test")
    found = [each.message for each in problems(site.loaded) if "licence" in each.message]
    end = date.today() + timedelta(days=days)
    assert [words in message and str(end) in message for message in found] == (
        [True] if words else []
    )


def test_stopping_a_protected_environment_first_shows_what_will_stop(site, admin):
    admin("configure", "Test", "protected=true")
    admin("start", "Test")
    try:
        for command in ("stop", "restart"):
            assert "Audit" in admin(command, "Test", status=1).stdout
        assert "running" in admin("status", "Test").output
    finally:
        admin("stop", "Test", "--yes")
    assert "stopped" in admin("status", "Test").output
