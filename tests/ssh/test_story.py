"""An operator works on a server's Production through real ssh, and cannot read its folders."""

import json
import socket
import zipfile

import psutil

from admin_gui.service import Host
from admin_gui.service.remote import connections
from tests.adapter.lines import as_lines, create, inserts
from tests.builtin.messaging.adapters import until
from tests.packages.java import jars
from tests.ssh.sshd import ACCOUNT, ACCOUNT_ID


def test_from_connecting_to_promoting_with_commands(sshd, laptop, site, tmp_path):
    folder = sshd.home / "Production"
    laptop("init", sshd.url(folder), "--program", sshd.program)
    assert folder.stat().st_uid == ACCOUNT_ID
    events = sshd.write("events.jsonl", as_lines(create(), *inserts(3)).decode())
    laptop("add", "Production", "source", "In", "Event File", f"source={events}")
    laptop("add", "Production", "target", "Warehouse", "Database", "url=sqlite:///out.db")

    # A jar from the laptop, with the library that lies beside it.
    jar = jars.recorder_jar(tmp_path / "jars" / "recorder.jar", Class_Path="sdk.jar")
    jars.sdk_jar(jar.parent)
    assert "Recorder" in laptop("register", "Production", jar).stdout
    laptop("add", "Production", "target", "Java", "Recorder", "password=-", input="hunter2")
    assert laptop("check", "Production").stdout.count("Active") == 3

    # The adapter outlives the connection that has started it.
    laptop("start", "Production")
    sshd.cut()
    with open(events, "ab") as file:
        file.write(as_lines(*inserts(3, 5)))
    notes = folder / "Java.txt"
    until(lambda: notes.exists() and notes.read_text().count("insert ") == 5)

    def status_once_delivered():
        status = json.loads(laptop("status", "Production", "--json").stdout)
        return all(target["counts"]["insert"] == 5 for target in status["targets"]) and status

    status = until(status_once_delivered)
    assert status["running"]
    assert psutil.Process(status["pid"]).uids().real == ACCOUNT_ID

    person = f"anna@{socket.gethostname()} as {ACCOUNT}"
    log = laptop("log", "Production", "--lines", 1000).stdout
    assert f"Started by {person}" in log
    assert "hunter2" not in log
    [comparison] = json.loads(laptop("verify", "Production", "Warehouse", "--json").stdout)
    assert (comparison["missing"], comparison["extra"], comparison["different"]) == (0, 0, 0)

    # From the laptop's Test to the server's Production, which gets no secret.
    site.save({"count": "7", "token": "of the laptop"})
    promoted = laptop("promote", "Test", "Production", "Audit", "--yes")
    assert "token" in (promoted.stdout + promoted.stderr).lower()
    shown = json.loads(laptop("show", "Production", "--json").stdout)
    [audit] = [target for target in shown["targets"] if target["name"] == "Audit"]
    assert audit["parameters"]["count"] == "7"
    assert set(json.loads((folder / "secrets").read_text())) == {"Java.password"}

    laptop("export", "Production", tmp_path / "production.zip")
    with zipfile.ZipFile(tmp_path / "production.zip") as archive:
        assert any(name.endswith("/recorder.jar") for name in archive.namelist())
    laptop("stop", "Production")
    for options in ([], ["--operations"]):
        history = json.loads(laptop("history", "Production", "--json", *options).stdout)
        assert {item["account"] for item in history} - {""} == {person}


def test_a_login_works_with_the_key_and_the_variables_of_the_adapter(sshd, laptop):
    """The adapter is started as a unit would, with variables that no login has."""
    unit = {"TARGET_ADMIN_KEY_FILE": str(sshd.home / "unit.key"), "DATABASE": "out.db"}
    sshd.admin("init", "Production")
    sshd.admin("add", "Production", "target", "Out", "Database", "url=sqlite:///${env:DATABASE}")
    sshd.admin("add", "Production", "target", "Dump", "Console Dump")
    sshd.admin("start", "Production", "Dump", **unit)

    laptop("connect", sshd.url("Production"), "--program", sshd.program)
    assert "Active      Out" in laptop("check", "Production", "Out").stdout
    laptop("make-mask-key", "Production")
    assert list(sshd.home.rglob("*.key")) == [sshd.home / "unit.key"]


def test_calls_share_one_login_and_a_cut_leaves_no_process_but_the_adapter(sshd):
    sshd.admin("init", "Production")
    sshd.admin("add", "Production", "target", "Dump", "Console Dump")
    service = Host().environment(sshd.path("Production"))
    service.running.start()
    status = service.running.wait_until_settled().status
    assert sshd.logins == 1

    adapter = psutil.Process(status.pid)
    serving = set(sshd.serving_processes()) - {adapter, *adapter.children(recursive=True)}
    assert serving
    connection = connections.connect(sshd.server)
    sshd.cut()
    assert connection.closed.wait(60)
    until(lambda: not any(map(is_alive, serving)))
    assert is_alive(adapter)
    assert service.running.stop()
    assert sshd.logins == 2


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
