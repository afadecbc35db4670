"""An operator on Windows administers a server that runs Linux, which `.ci/windows` starts."""

# ruff: noqa: F811 (fixtures of other folders are imported, and then named as arguments)

import json
import os
import sys
import uuid
from pathlib import Path

import pytest

from admin_gui.model.hosts import Server, ServerPath
from admin_gui.sdk.shell import command_line
from admin_gui.service.remote import connection, connections, ssh
from tests.adapter.lines import as_lines, create, insert
from tests.fixtures import PROBE
from tests.gui.conftest import operator, window_service  # noqa: F401
from tests.gui.test_contents import wait_for_headline
from tests.gui.test_running import monitor
from tests.needs import need
from tests.service import ssh_stand_in
from tests.windows import asking_ssh


def through_wine(server_path):
    """Returns a server's path as a local one: the drive Z: is the whole disk of Linux."""
    return Path(f"Z:{server_path.text}")


def parameters_of_audit(folder):
    """Returns what the last check has given to the target Audit of an environment in a folder."""
    return json.loads((folder / "Audit.got").read_bytes())["parameters"]


def log_in_through(stand_in, monkeypatch):
    port = os.environ["LINUX_SERVER_PORT"]
    command = command_line(sys.executable, "-I", "-S", stand_in.__file__, port)
    monkeypatch.setenv(ssh.COMMAND_VARIABLE, command)


@pytest.fixture
def server_folder(tmp_path, monkeypatch):
    """An empty folder on a server of the test's own."""
    folder = need(os.environ.get("LINUX_SERVER_FOLDER"), "The server of .ci/windows")
    name = uuid.uuid4().hex
    server_folder = ServerPath(Server(f"{name}.invalid"), folder) / name
    through_wine(server_folder).mkdir()
    # From the drive Z:, the program would find the server's paths on this computer too.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 500)
    log_in_through(ssh_stand_in, monkeypatch)
    yield server_folder
    connections.disconnect_all()


def test_the_window_logs_in_and_runs_an_adapter_there(
    server_folder, admin, operator, site, write, monkeypatch
):
    production = server_folder / "Production"
    events = server_folder / "events.jsonl"
    records = [insert(number, op="populate") for number in range(3)]
    through_wine(events).write_bytes(as_lines(create(), *records))
    admin("init", production)
    admin("add", "Production", "source", "In", "Event File", f"source={events.text}")
    admin("add", "Production", "target", "Warehouse", "Database", "url=sqlite:///out.db")
    admin("forget", "Production")
    connections.disconnect_all()

    log_in_through(asking_ssh, monkeypatch)
    window = operator.start(site.folder)
    operator.choose(
        "On a Server",
        operator.filling("Connect", Host=production.server),
        operator.filling("Log In", Password=asking_ssh.PASSWORD),
        operator.picking_on_server(production.text),
    )
    operator.until(lambda: window.workspace.selected.folder == production)

    operator.choose("Register Package", operator.picking(write("mine/probe.py", PROBE)))
    operator.until(lambda: window.workspace.view(production).packages)
    operator.choose("Start")
    operator.choose("Monitor")
    operator.until(lambda: monitor(operator).get("Warehouse", {}).get("Populate") == "3")

    editor = operator.open("Warehouse")
    operator.press("Test", editor)
    operator.until(lambda: "Test: Active" in editor.result.message.text())
    operator.choose("Verify Data")
    wait_for_headline(operator, window.tabs.currentWidget(), "Last proved equal")
    operator.select("Production")
    operator.choose("Stop")
    operator.until(operator.action("Start").isEnabled)


def test_a_target_is_promoted_there_and_back(server_folder, admin, site, tmp_path):
    site.save({"text": "Köln 東京"})
    admin("init", server_folder / "Staging")
    admin("promote", "Test", "Staging", "Audit", "--yes")
    admin("check", "Staging", "Audit")
    assert parameters_of_audit(through_wine(server_folder))["text"] == "Köln 東京"

    admin("init", tmp_path / "Copy")
    admin("promote", "Staging", "Copy", "Audit", "--yes")
    admin("accept", "Copy", "--yes")
    admin("check", "Copy", "Audit")
    assert parameters_of_audit(tmp_path)["text"] == "Köln 東京"


def test_an_export_is_imported_there_with_its_paths(server_folder, admin, site, tmp_path):
    site.save({"folder": r"out\audit"})
    admin("export", "Test", tmp_path / "test.zip")
    imported = server_folder / "Imported"
    admin("import", imported, tmp_path / "test.zip", "--name", "Imported", "--yes")
    admin("check", "Imported", "Audit")
    parameters = parameters_of_audit(through_wine(server_folder))
    assert parameters["folder"] == f"{imported.text}/out/audit"
