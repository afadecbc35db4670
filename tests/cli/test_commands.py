"""The commands: what they print, and how they end."""

import json
import subprocess
import sys

import pytest

from admin_gui.environment import registry
from tests.fixtures import PROBE


def printed(result):
    return json.loads(result.stdout)


@pytest.mark.local_service("a server's is listed by its URL")
def test_init_makes_an_empty_environment_that_is_found_by_name_folder_or_file(admin, tmp_path):
    folder = tmp_path / "Live"
    admin("init", folder)
    for way in ("live", folder, folder / "context.xml"):
        assert (
            printed(admin("show", way, "--json")).items() >= {"sources": [], "targets": []}.items()
        )
    assert printed(admin("list", "--json")) == [{"name": "Live", "folder": str(folder)}]
    assert "already" in admin("init", folder, status=1).stderr


def test_the_demo_checks_as_active_under_any_name(admin, tmp_path):
    admin("init", tmp_path / "Trial", "--demo")
    assert {each["state"] for each in printed(admin("check", "Trial", "--json"))} == {"Active"}
    assert any(
        target["properties"] for target in printed(admin("show", "Trial", "--json"))["targets"]
    )


def test_a_package_with_an_awkward_path_registers_runs_and_deregisters(admin, tmp_path, write):
    package = write("Ziele für Köln/my target (2).py", PROBE)
    admin("init", tmp_path / "Live")
    assert "Probe" in admin("register", "Live", package).stdout
    admin("add", "Live", "target", "Audit", "Probe", "count=3")
    assert admin("check", "Live").stdout.split() == ["Active", "Audit", "(Probe", "1.2)"]
    assert "cannot start: Audit" in admin("deregister", "Live", package).stdout
    assert "Register" in printed(admin("check", "Live", "--json", status=1))[0]["reason"]
    assert printed(admin("show", "Live", "--json"))["targets"][0]["parameters"] == {"count": "3"}


def test_a_package_with_no_types_says_why_and_is_not_registered(site, admin, write):
    before = site.files()
    broken = write("broken/a.py", 'raise RuntimeError("one\\ntwo\\nthree")')
    assert "RuntimeError: one" in admin("register", site.folder, broken, status=1).stderr
    assert site.files() == before


def test_types_lists_parameters_and_what_is_wrong_with_a_package(site, admin):
    site.type_in("<Package", '<Package path="gone.py"/><Package')
    rows = {row["name"]: row for row in printed(admin("types", site.folder, "--json"))}
    assert all(
        row.keys() >= {"kind", "name", "package", "version", "parameters", "error"}
        for row in rows.values()
    )
    assert (
        rows["Probe"].items()
        >= {"kind": "target", "package": "packages/probe.py", "version": "1.2"}.items()
    )
    assert "password" in [parameter["key"] for parameter in rows["Probe"]["parameters"]]
    assert (rows["Feed"]["kind"], rows["Console Dump"]["error"]) == ("source", None)
    assert "is missing" in rows["gone.py"]["error"]
    assert "is missing" in admin("types", site.folder).stdout


def test_add_and_set_store_what_show_prints(site, admin):
    admin("add", "Test", "source", "Employees", "feed", "queue=q=1")
    admin(
        "add",
        "Test",
        "target",
        "New",
        "Probe",
        "COUNT= 5",
        "--source",
        "employees",
        "--description",
        "<b>R&D</b>",
    )
    rows = '[{"field": 0.10, "mask": true}]'
    admin(
        "set",
        "Test",
        "new",
        "flag=No",
        "text=",
        'logins=[{"user": "ann"}]',
        "--properties",
        rows,
        "--disable",
    )
    shown = printed(admin("show", "Test", "--json"))
    assert [(each["name"], each["parameters"]) for each in shown["sources"]] == [
        ("Employees", {"queue": "q=1"})
    ]
    assert shown["targets"][1] == {
        "name": "New",
        "type": "Probe",
        "class": "probe.Probe",
        "description": "<b>R&D</b>",
        "source": "Employees",
        "enabled": False,
        "parameters": {"count": "5", "flag": "false", "text": "", "logins": '[{"user": "ann"}]'},
        "properties": [{"field": "0.10", "mask": "true", "salt": ""}],
    }
    assert "Target New: Probe (disabled)" in admin("show", "Test").stdout
    admin("set", "Test", "New", "--enable", "--reset", "count")
    assert (site.loaded.view.is_enabled(site.entry("New")), site.values("New")["count"]) == (
        True,
        10,
    )


@pytest.mark.parametrize("key", ["password", "text"])
@pytest.mark.parametrize(
    ("piped", "value"), [(" a b \n", " a b "), ("\ufeffKöln\r\n", "Köln"), ("a\nb", "a\nb")]
)
def test_a_dash_reads_the_value_from_standard_input(site, admin, key, piped, value):
    admin("set", "Test", "Audit", f"{key}=-", input=piped.encode())
    assert site.values()[key] == value


def test_an_incomplete_entry_is_saved_with_a_warning(site, admin):
    assert "Queue (queue): Required" in admin("add", "Test", "source", "Employees", "Feed").stderr
    assert site.entry("Employees").type == "Feed"


def test_rename_duplicate_remove_and_configure_reach_the_file(site, admin):
    admin("duplicate", "Test", "Audit", "Copy")
    admin("rename", "Test", "Copy", "Ledger")
    admin("remove", "Test", "audit")
    admin("configure", "Test", "timeLimit=5")
    assert (
        [entry.name for entry in site.loaded.environment.entries()],
        site.loaded.view.time_limit,
    ) == (["Ledger"], 5)


@pytest.mark.local_service("it reads this machine's list")
def test_an_environment_whose_folder_is_gone_is_forgotten_by_name(site, admin, tmp_path):
    admin("clone", "Test", tmp_path / "Stage")
    admin("rename-environment", "Stage", "Live")
    site.folder.rename(tmp_path / "Elsewhere")
    admin("forget", "test")
    assert list(registry.listed().values()) == ["Live"]


@pytest.mark.parametrize(
    ("status", "arguments", "message"),
    [
        (2, ["--bogus"], "--bogus"),
        (2, ["bogus"], "No such command"),
        (2, ["add", "Test"], "Missing argument"),
        (2, ["add", "Test", "sink", "A", "Probe"], "sink"),
        (2, ["set", "Test", "Audit", "hunter2"], "KEY=VALUE"),
        (2, ["set", "Test", "Audit", "password=-", "token=-"], "Only one value"),
        (1, ["show", "No\nsuch\nplace"], "neither a folder"),
        (1, ["check", "Test", "Nobody"], 'no source or target named "Nobody"'),
        (1, ["remove", "Test", "Nobody"], 'no source or target named "Nobody"'),
        (1, ["remove", "Test", ""], "name"),
        (1, ["set", "Test", "", "colour=red"], "name"),
        (1, ["register", "Test", "nowhere.py"], "no file or folder"),
        (1, ["deregister", "Test", "nowhere.py"], "Registered: packages/probe.py"),
        (1, ["add", "Test", "target", "A", "Nothing"], "Probe"),
        (1, ["add", "Test", "source", "AUDIT", "Feed", "queue=q"], "already"),
        (
            1,
            ["add", "Test", "target", "A", "Probe", "count=ten"],
            "Count (count): Must be a number",
        ),
        (1, ["set", "Test", "Audit", "text=fine", "count=1,5"], "Count (count)"),
        (1, ["set", "Test", "Audit", "mode=a\nb\nc"], "fast, safe"),
        (1, ["set", "Test", "Audit", "colour=red"], 'no parameter "colour"'),
        (1, ["set", "Test", "Audit", "text=\x01"], "Text (text)"),
        (1, ["set", "Test", "Audit", "--source", "Nobody"], "Source (source)"),
        (1, ["set", "Test", "Audit", "--properties", "[{"], "JSON list"),
        (1, ["set", "Test", "Audit", "--properties", '[{"feld": "x"}]'], 'no column "feld"'),
        (1, ["set", "Test", "Audit", "--properties", '[{"mask": "maybe"}]'], "Row 1, Mask"),
    ],
)
def test_an_error_is_brief_has_its_status_and_changes_nothing(
    site, admin, status, arguments, message
):
    before = site.files()
    result = admin(*arguments, status=status)
    assert message in result.stderr
    assert "hunter2" not in result.stderr
    assert (result.stdout, site.files()) == ("", before)


def test_check_reports_each_target_and_no_secret(site, admin):
    site.save({"password": "hunter1"})
    site.add("Down", {"text": "refuse", "url": "db://ann:hunter2@db"})
    site.add("Unset", {"password": "${env:NOT_THERE}"})
    site.add("Off", {"@enabled": "false"})
    result = admin("check", "Test", "--json", status=1)
    rows = printed(result)
    assert [(row["name"], row["type"], row["version"], row["state"]) for row in rows] == [
        (name, "Probe", "1.2", state)
        for name, state in [
            ("Audit", "Active"),
            ("Down", "Not active"),
            ("Unset", "Failed"),
            ("Off", "Disabled"),
        ]
    ]
    assert "db://ann:********@db" in rows[1]["reason"]
    assert "NOT_THERE" in rows[2]["reason"]
    assert result.stderr == "Error: Not active: Down, Unset.\n"
    assert "hunter" not in result.output
    assert (
        site.files_with("hunter"),
        "logs/sqlrep.log" in site.files_with("'password': '****"),
    ) == ([], True)
    assert [row["state"] for row in printed(admin("check", "Test", "off", "--json"))] == ["Active"]


@pytest.mark.parametrize(
    ("typed", "word"), [('enabled="ture"', "Enabled"), ('source="Nobody"', "Source")]
)
def test_check_fails_a_target_that_a_slip_of_the_hand_would_leave_without_events(
    site, admin, typed, word
):
    site.write_body(f'<Target name="Audit" type="Probe" {typed}/>')
    assert word in printed(admin("check", "Test", "--json", status=1))[0]["reason"]


@pytest.mark.parametrize("named", [False, True])
def test_open_and_no_command_start_the_window(site, admin, monkeypatch, named):
    opened = []
    monkeypatch.setattr(
        "admin_gui.gui.app.start.run", lambda folder, debug: opened.append(folder) or 0
    )
    admin(*(["open", "Test"] if named else []))
    assert opened == [site.folder if named else None]


def test_the_module_is_the_same_program_and_a_command_loads_no_qt(site):
    command = [sys.executable, "-X", "importtime", "-m", "admin_gui", "show", "Test", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert printed(done)["targets"][0]["name"] == "Audit"
    assert "PySide6" not in done.stderr
