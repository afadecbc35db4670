"""The window offers to install what a package requires."""

import importlib
import sys
import threading

import pytest
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QProgressDialog

from admin_gui.actions.packages import requirements
from admin_gui.actions.running import steering
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.environment import user_folders
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.editor_layout import EditorTab
from admin_gui.packages import trust
from admin_gui.packages.process import failures
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from tests.fixtures import agreeing
from tests.gui.test_authoring import send
from tests.packages.requirements import wheels
from tests.packages.sources import target

PARQUET_MODULE = "admin_gui.builtin.files.parquet_format"
ASKING = """
from admin_gui.sdk import AbstractTarget, String

class Asking(AbstractTarget):
    def getMetadata(self):
        return [String("shelf", "Shelf", has_choices=True)]

    def list_choices(self, key):
        import tinylib
        return ["top"]
"""
#: Its failure is permanent, so that no retry of the adapter's own comes in between.
WAITING = """
from admin_gui.sdk import AbstractTarget
from admin_gui.sdk.errors import MissingLibrary, Permanent

class Missing(MissingLibrary, Permanent):
    pass

class Waiting(AbstractTarget):
    def create(self, event):
        try:
            import tinylib
        except ImportError:
            raise Missing("The driver is missing.", "tinylib")
"""


@pytest.fixture(autouse=True)
def shelf(tmp_path, monkeypatch):
    """It comes before the window, so that a server's pip has it too."""
    wheels.shelf(tmp_path / "shelf", monkeypatch)


@pytest.fixture
def package(write):
    return write("mine/needy.py", wheels.block("tinylib<2") + wheels.user_of(name="Needy"))


@pytest.mark.local_service(reason="it patches this process")
def test_registering_offers_to_install_and_shows_progress(operator, opened, package, monkeypatch):
    shown = []
    has_shown_it = threading.Event()
    set_label = QProgressDialog.setLabelText
    install = requirements.install

    def note_label(dialog, text):
        shown.append(text)
        set_label(dialog, text)
        if "tinylib" in text:
            has_shown_it.set()

    def install_until_shown(*arguments):
        # pip may be done before the dialog is due. Its last line names what it has installed.
        scan = install(*arguments)
        has_shown_it.wait(60)
        return scan

    monkeypatch.setattr(QProgressDialog, "setLabelText", note_label)
    monkeypatch.setattr(requirements, "install", install_until_shown)
    operator.choose("Register Package", operator.picking(package), "Install and Register")
    assert "needy.py requires tinylib<2." in operator.messages[-1]
    assert any("tinylib" in each for each in shown)
    assert operator.select("Needy 1.0")
    assert QApplication.activeModalWidget() is None


def test_requirements_that_were_declined_can_be_installed_later(operator, opened, package):
    operator.choose("Register Package", operator.picking(package), "Register Only")
    assert "Choose Install Requirements" in operator.select("needy.py").tip
    operator.choose("Install Requirements", "Cancel")
    assert not (user_folders.data_folder() / "libraries").exists()
    operator.choose("Install Requirements", "Install")
    operator.select("Needy 1.0")
    operator.select("needy.py")
    operator.choose("Install Requirements", "OK")
    assert operator.messages[-1] == "needy.py has all that it requires."


@pytest.mark.local_service(reason="a server registers a copy")
def test_scan_again_does_not_run_a_withheld_package(operator, opened, write, tmp_path):
    path = write("mine/late.py", target("Late"))
    operator.choose("Register Package", operator.picking(path))
    trust.distrust(opened, [str(path)])
    path.write_text(target("Late", before=f"open({str(tmp_path / 'ran')!r}, 'w').close()"))
    operator.expand("Packages")
    operator.select("late.py")
    operator.choose("Scan Again", "OK")
    assert "has not been accepted" in operator.messages[-1]
    assert not (tmp_path / "ran").exists()


def test_registering_offers_a_library_that_is_imported_but_not_declared(operator, opened, write):
    path = write("mine/silent.py", wheels.user_of(name="Silent"))
    operator.choose("Register Package", operator.picking(path), "Register Anyway", "Install")
    assert "pip fetches tinylib," in operator.messages[-1]
    assert "pip install" not in " ".join(operator.messages)
    assert operator.select("Silent 2.0")


def test_the_editor_of_a_type_that_lacks_its_library_offers_it(operator, opened, write, admin):
    admin("register", opened, write("mine/lazy.py", target("Lazy", "libraries = ('tinylib',)")))
    admin("add", opened, "target", "Mine", "Lazy")
    editor = operator.open("Mine")
    operator.until(editor.notice.isVisible)
    operator.press("Install", editor.notice, "Install")
    operator.until(editor.notice.isHidden)


def test_a_test_that_fails_for_want_of_a_library_offers_it_and_is_repeated(
    operator, opened, write, admin
):
    add_target_that_imports_late(admin, opened, write)
    assert "-m pip install tinylib" in admin("check", opened, "Mine", status=1).stderr
    editor = operator.open("Mine")
    operator.until(operator.action("Install Missing Libraries").isEnabled)
    editor.test()
    operator.until(lambda: "Install tinylib." in editor.result.message.text())
    operator.press("Install", editor.result, "Install")
    operator.until(lambda: editor.result.message.text().startswith("Test: Active."))


def add_target_that_imports_late(admin, folder, write):
    """Adds the target Mine, which needs tinylib only once it is started."""
    body = "def isServiceOkay(self): import tinylib; return True"
    admin("register", folder, write("mine/late.py", target("Late", body)))
    admin("add", folder, "target", "Mine", "Late")


def test_a_check_that_fails_for_want_of_a_library_offers_it_and_is_repeated(
    operator, site, write, admin
):
    add_target_that_imports_late(admin, site.folder, write)
    operator.start(site.folder)
    assert "Install tinylib." in operator.check()["Mine"][-1]
    startup = operator.window.views.view("Startup")
    operator.press("Install", startup.corner, "Install")
    operator.until(lambda: operator.badge("Mine").word == "Active")
    operator.until(startup.install.isHidden)


def test_choosing_a_value_offers_the_library_that_asks_the_server(operator, site, write, admin):
    admin("register", site.folder, write("mine/asking.py", ASKING))
    admin("add", site.folder, "target", "Mine", "Asking")
    operator.start(site.folder)
    editor = operator.open("Mine")

    def install_and_choose(dialog):
        operator.press("Install", dialog, "Install")
        operator.until(lambda: dialog.listing.rows)
        operator.press("Choose", dialog)

    operator.press("Choose", editor, install_and_choose)
    assert editor.draft.get("shelf") == "top"


def test_the_command_choices_fails_without_the_library(site, write, admin):
    admin("register", site.folder, write("mine/asking.py", ASKING))
    admin("add", site.folder, "target", "Mine", "Asking")
    assert "Install tinylib." in admin("choices", site.folder, "Mine", "shelf", status=1).stderr


@pytest.fixture
def waiting(opened, write, admin, operator):
    """A running Demo, in which the target Mine fails for want of tinylib."""
    admin("register", opened, write("mine/waiting.py", WAITING))
    admin("add", opened, "target", "Mine", "Waiting")
    operator.select("Mine")
    try:
        operator.choose("Start")
        operator.until(lambda: operator.badge("Mine").word == "Failed")
        yield opened
    finally:
        agreeing(lambda consent: steering.stop(opened, consent=consent))


def test_what_waits_for_a_library_is_retried_once_that_is_installed(operator, waiting):
    operator.choose("Install Missing Libraries", "Install")
    operator.until(lambda: operator.badge("Mine").word == "Active")


def test_a_new_library_makes_no_running_target_need_a_restart(operator, waiting):
    operator.choose("Install Missing Libraries", "Install")
    readings = monitor.overview(LoadedEnvironment.load(waiting)).readings
    assert [name for name, reading in readings.items() if reading.restart_cause] == []


def test_a_built_in_type_names_its_missing_library_and_no_line_of_code(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, PARQUET_MODULE, raising=False)
    with pytest.raises(ModuleNotFoundError) as raised:
        importlib.import_module(PARQUET_MODULE)
    reason = failures.reason(raised.value, "setParameter")
    assert reason == 'The library "pyarrow" is missing. Install pyarrow.'


@pytest.mark.parametrize("name", ["--index-url=x", "./folder", "a @ file:///a", "a\nb", ""])
def test_only_the_name_of_a_library_reaches_pip(site, name):
    with pytest.raises(AdminError, match="Only a library's name"):
        Host().environment(site.folder).packages.install_libraries([name])


def test_a_driver_is_offered_in_the_versions_that_the_program_works_with(site):
    with pytest.raises(ConsentNeeded, match=r"psycopg\[binary\].*>=3\.2"):
        Host().environment(site.folder).packages.install_libraries(["psycopg[binary]"])


NEEDING = """
from admin_gui.sdk import AbstractTarget

class Needing(AbstractTarget):
    def create(self, event):
        import tinylib

    def preview(self, events):
        import tinylib
        return "the tables"
"""
READING = """
from admin_gui.sdk import AbstractReader

class Reading(AbstractReader):
    can_peek = True

    def open(self, context):
        import tinylib

    def eof(self):
        return True

    def read(self, context):
        return None
"""


@pytest.fixture
def needing(opened, write, admin, operator):
    """The Demo, in which the selected target Mine lacks tinylib for Try and for Preview."""
    admin("register", opened, write("mine/needing.py", NEEDING))
    admin("add", opened, "target", "Mine", "Needing")
    operator.select("Mine")
    return opened


def test_a_try_offers_the_library_that_it_lacks(operator, needing):
    def install_and_send_again(dialog):
        assert "tinylib" in send(operator, dialog)
        operator.press("Install", dialog, "Install")
        assert "Mine took" in send(operator, dialog)
        operator.press("Close", dialog)

    operator.choose("Try", install_and_send_again)


def test_a_preview_offers_the_library_that_it_lacks_and_is_then_shown(operator, needing):
    def read(dialog):
        assert dialog.findChild(QPlainTextEdit).toPlainText() == "the tables"
        operator.press("Close", dialog)

    operator.choose("Preview", "Install", read)


def test_the_data_tab_offers_the_library_that_its_tables_need(operator, needing):
    form = operator.open("Mine").form
    form.show_tab(EditorTab.DATA)
    outcome = form.data_tab.outcome
    operator.until(lambda: form.data_tab.is_up_to_date)
    outcome.bar.setCurrentIndex(1)
    operator.until(outcome.notice.isVisible)
    operator.press("Install", outcome, "Install")
    operator.until(lambda: outcome.tables.toPlainText() == "the tables")


def test_the_command_preview_fails_without_the_library(needing, admin):
    assert "Install tinylib." in admin("preview", needing, "Mine", status=1).stderr


def test_a_sources_try_offers_the_library_and_reads_again(operator, opened, write, admin):
    admin("register", opened, write("mine/reading.py", READING))
    admin("add", opened, "source", "Mine", "Reading")
    operator.select("Mine")

    def install(dialog):
        operator.until(lambda: not dialog.is_busy)
        operator.press("Install", dialog, "Install")
        operator.until(lambda: "has opened" in dialog.outcome.message.text())
        operator.press("Close", dialog)

    operator.choose("Try", install)
