"""An operator's first day on a server, in the window and through real ssh."""

import socket

from admin_gui.gui.dialogs.server_browser import ServerBrowser
from tests.adapter.lines import as_lines, create, insert
from tests.gui.test_contents import wait_for_headline
from tests.gui.test_running import monitor
from tests.gui.test_servers import press_enter_on
from tests.packages.java import jars
from tests.ssh.sshd import ACCOUNT, ADDRESS


def test_from_adding_a_server_to_promoting_into_it(sshd, operator, site, tmp_path):
    records = [insert(number, op="populate") for number in range(3)]
    events = sshd.write("events.jsonl", as_lines(create(), *records).decode())
    sshd.admin("init", "Production")
    sshd.admin("add", "Production", "source", "In", "Event File", f"source={events}")
    sshd.admin("add", "Production", "target", "Warehouse", "Database", "url=sqlite:///out.db")
    sshd.known_hosts.write_text("")
    production = sshd.path("Production")
    window = operator.start(site.folder)

    def browse(browser):
        assert isinstance(browser, ServerBrowser)
        press_enter_on(operator, browser, "Production")

    connecting = operator.filling(
        "Connect", Host=ADDRESS, Account=ACCOUNT, Port=sshd.port, Program=sshd.program
    )
    operator.choose("On a Server", connecting, "Trust This Key", browse)
    operator.until(operator.action("Register Package").isEnabled)
    assert window.workspace.selected.folder == production

    jar = jars.recorder_jar(tmp_path / "jars" / "recorder.jar", Class_Path="sdk.jar")
    jars.sdk_jar(jar.parent)
    operator.choose("Register Package", operator.picking(jar))
    operator.select("Recorder")
    operator.choose("Add Target", operator.filling("Add", Name="Java"))
    editor = window.tabs.editor
    operator.type("Count", "7")
    operator.press("Test", editor)
    operator.until(lambda: "Test: Active" in editor.result.message.text())
    operator.choose("Save")

    operator.choose("Start")
    operator.choose("Monitor")
    operator.until(lambda: monitor(operator).get("Warehouse", {}).get("Populate") == "3")
    log = window.views.view("Log")
    operator.choose("Log")
    person = f"@{socket.gethostname()} as {ACCOUNT}"
    operator.until(lambda: any(f"{person} (process" in line.text for line in log.lines))
    operator.select("Warehouse")
    operator.choose("Verify Data")
    wait_for_headline(operator, window.tabs.currentWidget(), "Last proved equal")

    def promote(dialog):
        operator.until(dialog.main.isEnabled)
        operator.press("Promote", dialog)

    operator.expect(promote)
    window.tree.entry_dropped.emit(operator.select("Audit").node, production)
    operator.until(lambda: window.workspace.view(production).find("Audit"))
    assert sshd.logins == 1

    # The window comes back by itself, and finds the adapter running.
    sshd.cut()
    with open(events, "ab") as file:
        file.write(as_lines(insert(3)))
    operator.select("Production")
    operator.choose("Monitor")
    operator.until(lambda: monitor(operator).get("Warehouse", {}).get("Insert") == "1")
    assert sshd.logins == 2
