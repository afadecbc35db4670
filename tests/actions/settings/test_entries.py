"""Adding, renaming, duplicating and removing sources and targets."""

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.settings import entries
from admin_gui.sdk.errors import AdminError


@pytest.fixture
def filled(site):
    """Audit has a secret in every place that can hold one."""
    rows = [{"field": "NAME", "salt": "hunter4"}]
    site.save(
        {
            "password": "hunter1",
            "url": "db://a:hunter2@db",
            "logins": [{"pin": "hunter3"}],
            "@properties": rows,
        }
    )
    return site


@pytest.mark.parametrize("new_name", ["Ledger", "AUDIT", "../{Köln}: <b>R&D</b>"])
def test_secrets_and_the_property_table_follow_a_rename(filled, new_name):
    before = filled.values(), filled.rows()
    entries.rename(filled.loaded, "audit", new_name)
    assert (filled.values(new_name), filled.rows(new_name)) == before
    assert list(filled.folder.rglob("*.properties")) == [filled.table(new_name)]
    assert len(filled.secrets()) == 4
    assert filled.files_with("Audit.", history=False) == []


def test_a_shared_secret_outlives_a_rename_and_the_removal_of_its_owner(filled):
    shared = "${secret:Audit.password}"
    filled.add("Other", {"token": shared, "@properties": [{"salt": shared}]})
    entries.rename(filled.loaded, "Audit", "Ledger")
    filled.remove("Ledger")
    assert (filled.values("Other")["token"], filled.rows("Other")[0]["salt"]) == (
        "hunter1",
        "hunter1",
    )
    filled.remove("Other")
    assert filled.secrets() == set()


def test_a_copy_is_disabled_and_has_its_own_secrets_and_table(filled):
    before = filled.values(), filled.rows()
    entries.duplicate(filled.loaded, "Audit", "Copy")
    assert not filled.loaded.view.is_enabled(filled.entry("Copy"))
    filled.save(
        {"password": "changed", "url": "db://a:changed@db", "@properties": [{"field": "changed"}]}
    )
    filled.remove("Audit")
    assert (filled.values("Copy"), filled.rows("Copy")) == before


def test_removing_takes_the_secrets_and_the_table_along(filled):
    filled.remove("Audit")
    assert (
        filled.secrets(),
        filled.files_with("Audit", history=False),
        list(filled.folder.rglob("*.properties")),
    ) == (
        set(),
        [],
        [],
    )


@pytest.mark.parametrize("action", [entries.rename, entries.duplicate])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("FEED", "already"),
        (" ", "Enter a name"),
        ("a\nb", "line break"),
        ("x" * 101, "100"),
        ("Left", "in the way"),
    ],
)
def test_a_name_that_cannot_be_given_changes_nothing(filled, action, name, message):
    filled.add("Feed", type_name="Feed", kind="source")
    filled.package.with_name("Left.Test.properties").write_text("field.0=someone else's\n")
    before = filled.files()
    with pytest.raises(AdminError, match=message):
        action(filled.loaded, "Audit", name)
    assert filled.files() == before


def test_a_name_typed_by_hand_that_we_would_not_give_can_be_mended(site, admin):
    site.type_in('name="Audit"', 'name="Audit\u00a0EU"')
    admin("set", site.folder, "Audit\u00a0EU", "count=1")
    entries.rename(site.loaded, "Audit\u00a0EU", "Audit EU")
    assert site.values("Audit EU")["count"] == 1


def test_a_target_whose_name_is_too_long_for_a_file_can_be_renamed_and_removed(site):
    site.add("監" * 100, {"password": "hunter2"})
    entries.rename(site.loaded, "監" * 100, "査" * 100)
    site.remove("査" * 100)
    assert ([entry.name for entry in site.loaded.environment.entries()], site.secrets()) == (
        ["Audit"],
        set(),
    )


def test_targets_follow_their_source_and_keep_it_from_being_removed(site):
    site.add("Feed", type_name="Feed", kind="source")
    site.save({"@source": "feed"})
    entries.rename(site.loaded, "Feed", "Employees")
    assert site.entry().attribute("source") == "Employees"
    with pytest.raises(AdminError, match="is the source of Audit"):
        site.remove("Employees")


@pytest.mark.parametrize("names_its_package", [True, False])
def test_the_table_follows_renames_while_the_package_is_gone(filled, probe, names_its_package):
    if not names_its_package:
        filled.type_in(' package="packages/probe.py"', "")
    before = filled.values(), filled.rows()
    filled.package.unlink()
    entries.rename(filled.loaded, "Audit", "Ledger")
    entries.duplicate(filled.loaded, "Ledger", "Copy")
    lifecycle.rename(filled.folder, "Live")
    probe(filled.package)
    assert [(filled.values(name), filled.rows(name)) for name in ("Ledger", "Copy")] == [
        before,
        before,
    ]
