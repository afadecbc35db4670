import json

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.settings import entries
from admin_gui.actions.versions import restoring
from admin_gui.environment import history
from admin_gui.environment.history import History
from admin_gui.sdk.errors import AdminError
from tests.fixtures import agreeing


def latest(site):
    return History(site.folder).versions()[-1]


def restore(site, number, name=None):
    restored = agreeing(lambda consent: restoring.restore(site.loaded, number, name, consent))
    return restored.secrets_to_enter


def test_a_save_records_who_when_and_what_but_no_secret(site, admin):
    site.save(
        {
            "count": "3",
            "password": "hunter2-secret",
            "@properties": [{"field": "NAME", "salt": "pepper-secret"}],
        }
    )
    last = json.loads(admin("history", site.folder, "--json").output)[-1]
    assert last["summary"].startswith(
        "Edit Audit: Count, Password, Properties (secret changed: Audit.password, "
    )
    assert last["account"]
    assert site.files_with("hunter2-secret") == site.files_with("pepper-secret") == []


def test_a_changed_secret_is_a_version_though_no_other_file_changes(site, admin):
    site.save({"password": "one-secret"})
    site.save({"password": "two-secret"})
    number = latest(site).number
    (difference,) = json.loads(
        admin("diff", f"Test@{number - 1}", f"Test@{number}", "--json").output
    )
    assert (difference["label"], difference["left"], difference["right"]) == (
        "Password",
        "********",
        "******** (another)",
    )


def test_a_restore_does_not_offer_a_secret_that_it_cannot_bring_back(site, admin):
    site.save({"password": "one-secret"})
    number = latest(site).number
    site.save({"password": "two-secret", "count": "3"})
    assert "Password" not in admin("restore", site.folder, number, status=1).stdout


def test_diff_refuses_a_name_that_neither_side_has(site, admin):
    assert "Audti" in admin("diff", "Test", "Test", "--name", "Audti", status=1).stderr


def test_a_save_that_changes_nothing_is_no_version(site):
    before = latest(site)
    site.save({})
    assert latest(site) == before


def test_a_change_by_hand_is_kept_without_its_secret(site):
    site.write_body(
        '<Target name="Audit" type="Probe">'
        '<Parameter name="password" value="typed-secret"/></Target>'
    )
    site.save({"count": "3"})
    assert History(site.folder).versions()[-2].summary == "Changed outside this program"
    assert site.files_with("typed-secret") == []


def test_a_restore_brings_back_settings_and_tables_and_can_be_undone(site):
    site.save({"count": "1", "@properties": [{"field": "A"}]})
    first, then = latest(site).number, site.context.read_bytes()
    site.save({"count": "2", "@properties": [{"field": "B"}]})
    site.add("Later", {"password": "later-secret", "@properties": [{"field": "C"}]})
    second = latest(site).number
    restore(site, first)
    assert (site.context.read_bytes(), site.rows()[0]["field"]) == (then, "A")
    assert restore(site, second) == []
    assert (site.values()["count"], site.rows()[0]["field"]) == (2, "B")
    assert (site.values("Later")["password"], site.rows("Later")[0]["field"]) == (
        "later-secret",
        "C",
    )


def test_one_target_is_restored_alone_also_after_it_was_deleted(site):
    site.save({"count": "1", "password": "gone-secret", "@properties": [{"field": "A"}]})
    site.add("Other")
    number = latest(site).number
    site.save({"count": "9"}, "Other")
    site.remove("Audit")
    assert restore(site, number, "audit") == ["Audit.password"]
    assert site.loaded.settings(site.entry())["count"] == "1"
    assert site.loaded.property_rows(site.entry())[0]["field"] == "A"
    assert site.values("Other")["count"] == 9


@pytest.mark.parametrize("name", [None, "Books"])
def test_a_restore_across_a_rename_finds_the_secret_again(site, name):
    site.save({"password": "kept-secret", "@properties": [{"field": "A"}]})
    number = latest(site).number
    entries.rename(site.loaded, "Audit", "Books")
    table = site.table("Books")
    assert restore(site, number, name) == []
    assert [each.name for each in site.loaded.environment.entries()] == ["Audit"]
    assert (site.values()["password"], site.rows()[0]["field"], table.exists()) == (
        "kept-secret",
        "A",
        False,
    )


def test_a_restore_keeps_the_environments_present_name(site):
    site.save({"@properties": [{"field": "A"}]})
    number = latest(site).number
    lifecycle.rename(site.folder, "Renamed")
    restore(site, number)
    assert (site.loaded.name, site.rows()[0]["field"]) == ("Renamed", "A")


def test_replacing_a_package_can_be_undone(site, probe, tmp_path):
    site.save({"count": "4", "@properties": [{"field": "A"}]})
    number, old = latest(site).number, site.loaded.packages[0]
    site.register(probe(tmp_path / "v2" / "probe.py"), in_place_of=old)
    assert site.rows()[0]["field"] == "A"
    restore(site, number)
    assert (site.loaded.packages, site.values()["count"], site.rows()[0]["field"]) == (
        [old],
        4,
        "A",
    )


def test_restore_asks_first_and_shows_what_will_change(site, admin):
    number = latest(site).number
    site.save({"count": "5"})
    refused = admin("restore", site.folder, number, status=1)
    assert "--yes" in refused.stderr
    assert ["Count", "5", "10", "(default)"] in [
        line.split() for line in refused.stdout.splitlines()
    ]
    assert site.values()["count"] == 5
    admin("restore", site.folder, number, "--yes")
    assert site.values()["count"] == 10
    assert "no version 99" in admin("restore", site.folder, 99, "--yes", status=1).stderr


def test_the_history_is_bounded_in_number_and_in_size(site, monkeypatch):
    monkeypatch.setattr(history, "MAX_VERSIONS", 10)
    for count in range(25):
        site.save({"count": str(count)})
    assert len(History(site.folder).versions()) <= 10
    monkeypatch.setattr(history, "MAX_BYTES", 50_000)
    for letter in "abcdefgh":
        site.save({"text": letter * 10_000})
    assert (
        sum(path.stat().st_size for path in (site.folder / "history" / "contents").iterdir())
        <= 50_000
    )
    restore(site, latest(site).number - 1)
    assert site.values()["text"] == "g" * 10_000


def test_a_damaged_history_stops_no_save(site):
    History(site.folder).index.write_text("{")
    with pytest.raises(AdminError, match=r"index\.json"):
        restore(site, 1)
    site.save({"count": "3"})
    assert latest(site).summary == "Edit Audit: Count"


def test_the_history_is_no_more_readable_than_context_xml(site):
    site.context.chmod(0o640)
    site.save({"count": "3"})
    assert (
        site.folder / "history" / "contents" / latest(site).manifest
    ).stat().st_mode & 0o777 == 0o640


def test_restoring_one_target_to_before_it_was_added_removes_it(site):
    number = latest(site).number
    site.add("Later")
    restore(site, number, "Later")
    assert [each.name for each in site.loaded.environment.entries()] == ["Audit"]


def test_a_change_to_a_packages_code_is_not_blamed_on_the_next_save(site):
    site.package.write_text(site.package.read_text() + "# a remark\n")
    site.save({"count": "3"})
    assert History(site.folder).versions()[-2].summary == "The code of probe.py has changed"
