"""An operator adds an environment on a server, and carries files to and from it."""

import json
import threading
import zipfile

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMenu

from admin_gui.actions.environments import lifecycle
from admin_gui.gui.app import calling
from admin_gui.gui.dialogs.progress_dialog import ProgressDialog
from admin_gui.gui.dialogs.server_browser import ServerBrowser, Wanted
from admin_gui.model.carrying import CarryProgress, Direction
from admin_gui.model.connection import ConnectionFailure
from admin_gui.model.errors import Cancelled, raise_if_cancelled
from admin_gui.service import Host
from admin_gui.service.user_list import UserList
from tests.builtin.inspection import staff
from tests.fixtures import PROBE, Site
from tests.gui.test_replicator_story import verdict_of
from tests.gui.test_versions import cells
from tests.packages.java import jars


@pytest.fixture
def far(remote, tmp_path):
    """The environment Production on the server, which is not in the user's list."""
    folder = tmp_path / "srv" / "Production"
    Host().at(remote.server).environments.create(remote.path(folder))
    return Site(folder)


@pytest.fixture
def connected(operator, remote, far):
    """The same, listed and selected in the window."""
    UserList(Host()).connect(remote.path(far.folder))
    operator.start(remote.path(far.folder))
    operator.until(operator.action("Register Package").isEnabled)
    return far


def listed():
    return {each.name: each.folder for each in UserList(Host()).listed()}


def names_in(operator, browser):
    operator.until(lambda: not browser.is_listing)
    return [row[0] for row in browser.items.texts()]


def press_enter_on(operator, browser, name):
    row = names_in(operator, browser).index(name)
    browser.items.table.selectRow(row)
    operator.qtbot.keyClick(browser.items.table, Qt.Key.Key_Return)


def test_a_host_is_enough_to_find_and_add_an_environment(operator, opened, remote, far):
    def pick(browser):
        assert names_in(operator, browser) == ["Production"]
        assert browser.items.current.name == "Production"
        press_enter_on(operator, browser, "Production")

    operator.choose("On a Server", operator.filling("Connect", Host=remote.server), pick)
    assert listed()["Production"] == remote.path(far.folder)
    assert operator.window.workspace.selected.folder == remote.path(far.folder)


def test_an_address_is_spread_over_the_fields(operator, opened):
    def answer(dialog):
        operator.type("Host", "ssh://etl@Db1.invalid:2222/srv/a%20b", dialog)
        dialog.host.editingFinished.emit()
        fields = (dialog.host, dialog.account, dialog.port, dialog.folder)
        assert [each.text() for each in fields] == ["Db1.invalid", "etl", "2222", "/srv/a b"]
        operator.press("Cancel", dialog)

    operator.choose("On a Server", answer)


@pytest.mark.parametrize("host", ["", "-oProxyCommand=x", "a b;$(c)"])
def test_a_bad_host_is_refused_before_ssh_starts(operator, opened, remote, host):
    def answer(dialog):
        operator.type("Host", host, dialog)
        operator.press("Connect", dialog)
        assert "host name" in dialog.error.text()
        operator.press("Cancel", dialog)

    operator.choose("On a Server", answer)
    assert remote.starts == 0


def test_a_failure_says_what_to_do_and_the_dialog_can_try_again(operator, opened, remote, far):
    remote.cut()
    remote.refuse(ConnectionFailure.LOGIN_REFUSED)

    def answer(dialog):
        operator.type("Host", remote.url(far.folder), dialog)
        dialog.accept()
        assert "Check the account" in dialog.error.text()
        assert "Permission denied" in dialog.error.text()
        remote.allow()
        operator.filling("Add", Name="Live")(dialog)

    operator.choose("On a Server", answer)
    assert listed()["Live"] == remote.path(far.folder)


def test_an_environment_is_created_where_there_is_none(operator, opened, remote, tmp_path):
    folder = tmp_path / "srv" / "New One"
    operator.choose(
        "On a Server",
        operator.filling("Add", Host=remote.server, Folder=folder),
        "Create One There",
        operator.filling("Create"),
    )
    assert listed()["New One"] == remote.path(folder)
    assert (folder / "context.xml").exists()


def test_create_one_there_takes_the_folder_that_was_typed(operator, opened, remote, tmp_path):
    folder = tmp_path / "srv" / "Typed"
    operator.choose(
        "On a Server",
        operator.filling("Create One There", Host=remote.server, Folder=folder),
        operator.filling("Create"),
    )
    assert listed()["Typed"] == remote.path(folder)


def test_a_new_environment_can_be_on_a_listed_server(operator, connected, remote):
    def answer(dialog):
        operator.field("On", dialog).activated.emit(1)
        operator.filling("Create", Name="Staging")(dialog)

    operator.choose("New Environment", answer)
    assert listed()["Staging"].server == remote.server
    assert listed()["Staging"].pure.is_relative_to(remote.home)


def test_a_connection_is_edited_in_place(operator, connected, remote):
    moved = remote.other("moved.invalid")
    operator.choose("Edit Connection", operator.filling("Save", Host=moved.server, Name="Live"))
    assert listed() == {"Live": moved.path(connected.folder)}
    assert list(operator.window.workspace.environments) == [moved.path(connected.folder)]


def test_a_wrong_program_does_not_outlast_its_dialog(operator, connected, remote, tmp_path):
    def answer(dialog):
        operator.type("Program", str(tmp_path / "missing"), dialog)
        operator.press("Save", dialog)
        assert "has no program" in dialog.error.text()
        operator.until(lambda: "has no program" in operator.window.outage_notice.message.text())
        operator.press("Cancel", dialog)

    operator.choose("Edit Connection", answer)
    operator.until(lambda: not operator.window.workspace.outage(remote.path(connected.folder)))
    assert Host().at(remote.server).environments.listed()


def test_reconnect_logs_in_after_a_refusal(operator, connected, remote):
    remote.refuse(ConnectionFailure.LOGIN_REFUSED)
    remote.cut()
    operator.choose("Reconnect", "OK")
    assert "has refused the login" in operator.messages[-1]
    operator.until(lambda: not operator.action("Register Package").isEnabled())
    remote.allow()
    operator.choose("Reconnect")
    operator.until(operator.action("Register Package").isEnabled)


def test_the_browser_opens_narrows_and_goes_up(operator, opened, remote, write):
    top = write("top/logs/apple.log", "").parents[1]
    write("top/logs/berry.log", "")

    def answer(browser):
        press_enter_on(operator, browser, "logs")
        assert names_in(operator, browser) == ["apple.log", "berry.log"]
        operator.type("Name", "B", browser)
        assert names_in(operator, browser) == ["berry.log"]
        operator.press("Choose", browser)
        assert "There is no" in browser.error.text()
        operator.press("Up", browser)
        assert names_in(operator, browser) == ["logs"]
        operator.type("Name", "logs", browser)
        operator.press("Choose", browser)
        press_enter_on(operator, browser, "berry.log")

    operator.expect(answer)
    chosen = ServerBrowser(operator.window, "Choose", remote.path(top), Wanted.FILE).choose()
    assert chosen == remote.path(top / "logs" / "berry.log")


def test_the_browser_says_why_a_folder_does_not_open(operator, opened, remote, tmp_path):
    def answer(browser):
        names_in(operator, browser)
        operator.type("Folder", str(tmp_path / "gone"), browser)
        operator.qtbot.keyClick(browser.folder, Qt.Key.Key_Return)
        operator.until(browser.error.isVisible)
        assert f"Cannot open {tmp_path / 'gone'}" in browser.error.text()
        operator.press("Cancel", browser)

    operator.expect(answer)
    start = remote.path(tmp_path)
    assert ServerBrowser(operator.window, "Choose", start, Wanted.FOLDER).choose() is None


def test_the_browser_makes_a_folder(operator, opened, remote, tmp_path):
    def answer(browser):
        names_in(operator, browser)
        operator.press("New Folder", browser, operator.filling("Create", Name="out"))
        assert names_in(operator, browser) == []
        operator.press("Choose", browser)

    operator.expect(answer)
    start = remote.path(tmp_path)
    chosen = ServerBrowser(operator.window, "Choose", start, Wanted.FOLDER).choose()
    assert chosen == remote.path(tmp_path / "out")


def test_a_file_field_browses_the_server(operator, connected, write):
    connected.add("In", type_name="Event File", kind="source")
    write("srv/Production/in/events.jsonl", "")
    editor = operator.open("In")
    operator.press("Browse", editor, operator.picking_on_server("in/events.jsonl"))
    assert editor.draft.get("source") == "in/events.jsonl"


def test_open_folder_shows_the_servers(operator, connected):
    def answer(browser):
        assert "context.xml" in names_in(operator, browser)
        operator.press("Copy Path", browser)
        operator.press("Close", browser)

    operator.choose("Open Folder", answer)
    assert QApplication.clipboard().text() == str(connected.folder)


def test_a_jar_of_this_computer_is_uploaded_and_registered(operator, connected, tmp_path):
    jars.sdk_jar(connected.folder / "lib")
    jar = jars.recorder_jar(tmp_path / "laptop" / "recorder.jar")
    operator.choose("Register Package", operator.picking(jar))
    (package,) = connected.loaded.view.packages
    assert package.location.startswith(str(connected.folder))
    assert "Recorder" in operator.rows()


def test_a_package_on_the_server_is_registered_where_it_lies(operator, connected, write):
    package = write("srv/shared/probe.py", PROBE)
    operator.choose("Register from the Server", operator.picking_on_server(package))
    assert [each.location for each in connected.loaded.view.packages] == [str(package)]


def test_an_export_is_downloaded_and_can_be_imported_there(operator, connected, remote, tmp_path):
    archive = tmp_path / "export.zip"
    operator.choose("Export Environment", operator.picking(archive), "Export")
    assert "staging.send" in remote.calls

    def place(dialog):
        operator.field("On", dialog).activated.emit(1)
        operator.filling("Import", Name="Second")(dialog)

    operator.choose("Import Environment", operator.picking(archive), place)
    assert listed()["Second"].server == remote.server


def test_a_job_is_uploaded_and_imported(operator, connected, remote, write):
    connection = {"url": "tcp(db1:3306)/shop", "table": {"name": "ORDERS"}}
    writer = {"name": "mysqlwriter", "parameter": {"connection": connection, "session": ["SET x"]}}
    job = write("job.json", json.dumps({"job": {"content": [{"writer": writer}]}}))
    operator.choose("Import go-etl Job", operator.picking(job), "Close")
    assert "staging.begin_upload" in remote.calls
    assert operator.field("URL").text() == "mysql://db1:3306/shop"


def test_a_backup_is_downloaded(operator, connected, remote, tmp_path):
    operator.choose("Back Up", operator.picking(tmp_path / "backup.zip"))
    assert "staging.send" in remote.calls
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert "context.xml" in archive.namelist()


def test_a_clone_stays_on_the_server(operator, connected, remote):
    operator.choose("Clone", operator.filling("Clone", Name="Twin"))
    assert listed()["Twin"].server == remote.server


def test_try_sends_a_file_of_either_host(operator, connected, remote, write):
    connected.add("Dump", type_name="Console Dump")
    events = write("events.jsonl", '{"op": "insert", "file": "A", "data": {"ISN": 1}}\n')

    def send(dialog):
        remote.calls.clear()
        operator.press("Send Events", dialog)
        operator.until(lambda: "Dump took" in dialog.outcome.message.text())

    def answer(dialog):
        operator.press("From a File", dialog, operator.picking(events))
        send(dialog)
        assert "staging.begin_upload" in remote.calls
        operator.press("From the Server", dialog, operator.picking_on_server(events))
        send(dialog)
        assert "staging.begin_upload" not in remote.calls
        operator.press("Close", dialog)

    operator.select("Dump")
    operator.choose("Try", answer)


def test_a_servers_capture_is_inspected_with_an_fdt_of_this_computer(operator, connected, remote):
    operator.choose("Inspect a Capture")
    page = operator.window.tabs.currentWidget()
    operator.type("Capture", str(staff.CAPTURE))
    verdict_of(operator, page, "no layout")

    def take_this_computer():
        menu = page.form.fdt.findChild(QMenu)
        menu.close()
        menu.actions()[1].trigger()

    # First, since a later edit could cancel the upload, which would then be made again.
    operator.type("Format buffer", staff.BUFFER)
    operator.expect(operator.picking(staff.FDT))
    QTimer.singleShot(0, take_this_computer)
    page.form.fdt.pick()
    operator.until(lambda: "no layout" not in verdict_of(operator, page, "7 records"))
    assert remote.calls.count("staging.append") == 1


def test_a_local_target_is_promoted_to_the_server_and_compared(operator, site, connected):
    def promote(dialog):
        dialog.to.setCurrentText("Production")
        operator.until(dialog.main.isEnabled)
        operator.press("Promote", dialog)

    operator.expand("Test")
    operator.expand("Targets")
    operator.select("Audit")
    operator.choose("Promote", promote)
    assert connected.loaded.view.type_of(connected.entry("Audit")).name == "Probe"

    site.save({"text": "for tests"})
    operator.choose("Compare")
    tree = operator.window.tabs.currentWidget().tree
    operator.until(lambda: ["Text", "plain (default)", "for tests"] in cells(operator, tree))


def test_what_is_promoted_from_a_server_waits_to_be_accepted(operator, connected, probe, tmp_path):
    connected.register(probe(connected.package))
    connected.add("Audit")
    near = Site(lifecycle.create(tmp_path / "Near"))

    def promote(dialog):
        dialog.to.setCurrentText("Near")
        operator.until(dialog.main.isEnabled)
        operator.press("Promote", dialog)

    operator.until(lambda: "Near" in operator.rows())
    operator.select("Audit")
    operator.choose("Promote", promote, "Later")
    assert "until you accept it: probe.py" in operator.messages[-1]
    assert len(near.loaded.view.withheld_packages) == 1


def test_an_upload_shows_how_far_it_is_and_can_be_cancelled(operator, opened):
    cancel = threading.Event()
    seen = []
    stayed = []

    def upload(host):
        host.request.on_progress(CarryProgress(Direction.UPLOAD, "a.jar", 2**20, 2**22))
        cancel.wait(60)
        raise_if_cancelled(cancel)

    def look():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, ProgressDialog) and dialog.bar.maximum():
            seen.append((dialog.labelText(), dialog.bar.value() / dialog.bar.maximum()))
            operator.press("Cancel", dialog)
            stayed.append(dialog.isVisible())

    with operator.meanwhile(look), pytest.raises(Cancelled):
        calling.call_host(operator.window, "Registering", upload, cancel)
    assert all(stayed)
    assert seen[0] == ("Registering…\nUploading a.jar: 1.0 of 4.0 MB", 0.25)
