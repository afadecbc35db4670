"""The package that new-target or new-source writes."""

import os
import subprocess
import sys
import zipfile

import pytest

from admin_gui.actions.packages.scaffolding import write_package
from admin_gui.model.entries import Kind
from admin_gui.packages.scan import catalog


def test_a_new_package_registers_has_an_icon_and_takes_events(admin, empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "pip install" in admin("new-target", "SearchIndex").stdout
    admin("register", empty.folder, "SearchIndex/search_index.py")
    admin("add", empty.folder, "target", "Mine", "Search Index")
    assert empty.loaded.view.type_of(empty.entry("Mine")).icon
    admin("check", empty.folder)
    admin("try", empty.folder, "Mine", "sample", "--yes")
    assert len((empty.folder / "out/search_index.jsonl").read_bytes().splitlines()) == 6


def test_a_new_source_registers_and_can_be_tried(admin, empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "add Demo source Mine" in admin("new-source", "OrderFeed").stdout
    admin("register", empty.folder, "OrderFeed/order_feed.py")
    admin("add", empty.folder, "source", "Mine", "Order Feed")
    assert "Mine gave 5 events" in admin("try", empty.folder, "Mine").stdout


def test_the_slips_of_a_sources_author_are_named(admin, empty, tmp_path):
    code = write_package(tmp_path, "Feed", Kind.SOURCE).code
    code.write_text(code.read_text().replace("def read(", "def reed("))
    admin("register", empty.folder, code)
    refusal = admin("add", empty.folder, "target", "Mine", "Feed", status=1).stderr
    assert "Feed is a type of source." in refusal
    admin("add", empty.folder, "source", "Mine", "Feed")
    assert "no method read" in admin("try", empty.folder, "Mine", status=1).stderr


@pytest.mark.parametrize("kind", [Kind.TARGET, Kind.SOURCE])
def test_its_tests_pass_on_the_sdk_wheel_alone(tmp_path, kind):
    scaffold = write_package(tmp_path, "Ziel für Köln", kind)
    (wheel,) = scaffold.folder.glob(".sdk/*.whl")
    assert wheel.name in scaffold.test_commands[2]
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "sdk")
    assert (tmp_path / "sdk/admin_gui/py.typed").exists()
    run = (
        "import admin_gui, pytest; print(admin_gui.__file__); "
        "raise SystemExit(pytest.main(['-q', '-Werror']))"
    )
    variables = {
        **os.environ,
        "PYTHONPATH": str(tmp_path / "sdk"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    done = subprocess.run(
        [sys.executable, "-c", run], cwd=scaffold.folder, env=variables, capture_output=True
    )
    assert done.returncode == 0, done.stdout
    assert done.stdout.startswith(bytes(tmp_path / "sdk"))


def test_any_name_gives_a_package_that_loads_as_a_file_or_a_folder(tmp_path):
    names = ["json", "class", "Event", "None", "test", "my-test", "R&D's $HOME", "目标"]
    scaffolds = [write_package(tmp_path, name) for name in names]
    scans = catalog.scan([catalog.package_at(each.folder) for each in scaffolds], 60)
    found = [[each.name for each in scan.types if each.icon] for scan in scans]
    assert found == [
        ["Json"],
        ["Class"],
        ["Event"],
        ["None"],
        ["Test"],
        ["My Test"],
        ["R&D's $HOME"],
        ["目标"],
    ]
    assert scaffolds[0].code.name == "json_target.py"


@pytest.mark.parametrize(
    ("name", "words"), [("3rd", "Begin with a letter"), ("a?", "Leave out the ?"), ("..", "letter")]
)
@pytest.mark.local_service("it names no environment")
def test_a_name_that_cannot_be_used_is_refused(admin, tmp_path, name, words):
    assert words in admin("new-target", tmp_path / name, status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.local_service("it names no environment")
def test_nothing_is_overwritten(admin, write, tmp_path):
    mine = write("audit/audit.py", "mine")
    assert "is there already" in admin("new-target", tmp_path / "audit", status=1).stderr
    assert (mine.read_text(), len(list(mine.parent.iterdir()))) == ("mine", 1)
