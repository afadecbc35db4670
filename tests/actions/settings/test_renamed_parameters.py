"""A new version of a package renames a parameter or a column, with `formerly` or without."""

import json
import shutil

import pytest

from admin_gui.actions.environments import problems
from admin_gui.actions.running import checking
from admin_gui.actions.settings import assignments
from admin_gui.model.saved_settings import Assignments
from admin_gui.packages.loading import check as in_children
from admin_gui.sdk import AdminError, String, Table
from admin_gui.sdk.errors import FaultyMetadata
from admin_gui.sdk.metadata import verified
from tests.fixtures import PROBE, ending, start_admin

SAVED = {
    "url": "db1",
    "password": "hunter2",
    "logins": [{"user": "ann", "pin": "1234"}],
    "@properties": [{"field": "NAME", "salt": "pepper"}, {"field": "CITY", "salt": "cumin"}],
}
NEW_KEYS = {
    "url": "host",
    "password": "phrase",
    "user": "login",
    "pin": "code",
    "field": "column",
    "salt": "seed",
}


def release(site, *keys, formerly=False):
    """Writes a version of the package in which each of these has its new key."""
    text = PROBE
    for key in keys:
        options = f'formerly="{key}"' if formerly else ""
        start = text.index(f'String("{key}"')
        end = text.index(")", start)
        declaration = text[start:end].replace(f'"{key}"', f'"{NEW_KEYS[key]}"')
        text = f"{text[:start]}{declaration}, {options}{text[end:]}"
    site.package.write_text(text)


def settle(site, moves=(), drops=()):
    assignments.assign(site.loaded, "Audit", Assignments(moves=list(moves), drops=list(drops)))


def cells(site, column):
    return [row.get(column) for row in site.rows()]


@pytest.fixture
def saved(site):
    site.save(SAVED)
    return site


def test_formerly_carries_parameters_columns_and_secrets_over(saved):
    release(saved, *NEW_KEYS, formerly=True)
    values = saved.values()
    assert values["host"] == "db1"
    assert values["phrase"] == "hunter2"
    assert values["logins"] == [{"login": "ann", "code": "1234", "home": None}]
    assert cells(saved, "column") == ["NAME", "CITY"]
    assert cells(saved, "seed") == ["pepper", "cumin"]
    assert list(problems.of_entry(saved.loaded, saved.entry())) == []


def test_an_edit_leaves_nothing_under_a_former_key(saved):
    release(saved, *NEW_KEYS, formerly=True)
    second_row = saved.draft().get("@properties")[1]
    saved.save({"host": None, "phrase": "new one", "@properties": [second_row]})
    assert saved.values()["host"] is None
    assert saved.values()["phrase"] == "new one"
    assert cells(saved, "seed") == ["cumin"]
    assert set(saved.entry().settings) == {"phrase", "logins"}
    assert "field." not in saved.table().read_text()
    assert "Audit.password" not in saved.secrets()


@pytest.mark.parametrize(
    "layout",
    [
        [String("a", formerly="b"), String("b")],
        [String("a", formerly="c"), String("b", formerly=["c"])],
        [String("a", formerly=5)],
        [Table("t", "T", [String("a", formerly="@enabled")])],
    ],
)
def test_a_former_key_must_be_a_key_that_nothing_else_has(layout):
    with pytest.raises(FaultyMetadata, match="formerly"):
        verified(layout, "Audit.getMetadata")


def test_without_formerly_check_and_problems_name_the_value_and_the_way_on(saved):
    release(saved, "url")
    [startup] = checking.check(saved.folder, "Audit")
    assert startup.state != "Active"
    assert '"url" is gone, and its value may belong in Address (host).' in startup.reason
    assert "--move" not in startup.reason
    assert any("--move url=host" in each.command for each in problems.problems(saved.loaded))
    assert [each.key for each in problems.problems(saved.loaded) if each.severity == "error"] == [
        "url"
    ]


def refusing_command(saved):
    """Returns the command line that comes with the refusal to start."""
    with pytest.raises(AdminError, match="is gone") as refusal:
        saved.values()
    return refusal.value.command


def test_it_stays_stopped_until_each_value_is_moved(saved):
    release(saved, *NEW_KEYS)
    moves = [
        "url=host",
        "password=phrase",
        "logins.user=login",
        "logins.pin=code",
        "properties.field=column",
    ]
    for move in [*moves, "properties.salt=seed"]:
        assert f"--drop {move.partition('=')[0]};" in f"{refusing_command(saved)};"
        settle(saved, [move])
    assert saved.values()["host"] == "db1"
    assert saved.values()["phrase"] == "hunter2"
    assert saved.values()["logins"] == [{"login": "ann", "code": "1234", "home": None}]
    assert cells(saved, "seed") == ["pepper", "cumin"]
    assert "salt." not in [line[:5] for line in saved.table().read_text().splitlines()]
    assert saved.files_with("hunter2") == []


def test_the_set_command_moves_and_drops(saved):
    release(saved, "url", "salt")
    command = start_admin(
        "set", saved.folder, "Audit", "--move", "url=host", "--drop", "properties.salt"
    )
    assert ending(command) == (0, "")
    assert saved.values()["host"] == "db1"


def test_dropping_takes_the_default_and_forgets_the_secret(saved):
    release(saved, "password", "salt")
    settle(saved, drops=["password", "properties.salt"])
    assert saved.values()["phrase"] is None
    assert cells(saved, "seed") == ["", ""]
    assert saved.secrets() == {"Audit.pin"}


def test_an_edit_of_the_property_table_keeps_a_gone_column_with_its_rows(saved):
    release(saved, "field")
    saved.save({"@properties": saved.draft().get("@properties")[1:]})
    settle(saved, ["properties.field=column"])
    assert cells(saved, "column") == ["CITY"]


def test_a_parameter_that_is_only_removed_stops_nothing(saved):
    saved.package.write_text(
        PROBE.replace('String("url", "Address"),', "").replace('String("field", "Field"), ', "")
    )
    assert saved.values()["password"] == "hunter2"


def test_an_old_key_that_comes_back_with_a_restore_stops_it_again(saved):
    before = saved.context.read_bytes()
    release(saved, "url")
    settle(saved, ["url=host"])
    saved.context.write_bytes(before)
    assert "--move url=host" in refusing_command(saved)


def test_settings_that_version_1_saved_are_guarded_too(saved):
    shutil.rmtree(saved.folder / "state" / "layouts")
    release(saved, "url", "field")
    assert "--move url=KEY" in refusing_command(saved)
    assert "--move properties.field=column" in refusing_command(saved)
    settle(saved, ["url=host", "properties.field=column"])
    assert cells(saved, "column") == ["NAME", "CITY"]


def test_a_parameter_that_the_type_never_had_stops_nothing(saved):
    saved.type_in(
        '<Parameter name="url"', '<Parameter name="note" value="mine"/><Parameter name="url"'
    )
    release(saved, "pin", formerly=True)
    assert saved.values()["url"] == "db1"


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("text=host", 'no unused setting "text". It has: url'),
        ("url=hots", 'nothing can be moved to "hots"'),
        ("url=count", "Must be a number"),
    ],
)
def test_a_wrong_move_is_explained(saved, move, cause):
    release(saved, "url")
    with pytest.raises(AdminError, match=cause):
        settle(saved, [move])


def test_a_script_may_go_on_using_former_keys(saved, admin):
    release(saved, "url", "field", formerly=True)
    admin("set", "Test", "Audit", "url=db2", "--properties", '[{"field": "ZIP"}]')
    assert saved.values()["host"] == "db2"
    assert cells(saved, "column") == ["ZIP"]


def test_a_value_under_a_former_key_is_guarded_once_the_package_forgets_that_key(saved):
    release(saved, "url", formerly=True)
    saved.save({"count": "3"})
    shutil.rmtree(saved.folder / "state")  # as in a clone, which has never seen the old version
    saved.save({"count": "4"})
    release(saved, "url")
    with pytest.raises(AdminError, match='"url" is gone'):
        saved.values()


def test_problems_has_a_gone_value_before_anything_was_started(saved):
    shutil.rmtree(saved.folder / "state")
    release(saved, "url")
    [error] = [each for each in problems.problems(saved.loaded) if each.severity == "error"]
    assert '"url" is gone' in error.message


def test_newer_code_gets_the_values_of_an_older_launch(saved):
    launch = saved.loaded.launch(saved.entry())
    release(saved, *NEW_KEYS, formerly=True)
    [startup] = in_children.check([launch])
    got = json.loads((saved.folder.parent / "Audit.got").read_text())
    assert startup.state == "Active"
    assert got["parameters"]["host"] == "db1"
    assert got["parameters"]["logins"][0]["code"] == "1234"
    assert got["properties"][0]["seed"] == "pepper"


@pytest.mark.parametrize("key", ["url", "user", "field"])
def test_newer_code_does_not_start_with_a_default_in_place_of_a_launchs_value(saved, key):
    launch = saved.loaded.launch(saved.entry())
    release(saved, key)
    [startup] = in_children.check([launch])
    assert startup.state != "Active"
    assert f'"{key}" is gone' in startup.reason
