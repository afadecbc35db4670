"""The window offers to install what a package requires."""

import threading

import pytest
from PySide6.QtWidgets import QApplication, QProgressDialog

from admin_gui.actions.packages import requirements
from admin_gui.environment import user_folders
from admin_gui.model.consent import ConsentNeeded
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from tests.packages.requirements import wheels
from tests.packages.sources import target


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
    body = "def isServiceOkay(self): import tinylib; return True"
    admin("register", opened, write("mine/late.py", target("Late", body)))
    admin("add", opened, "target", "Mine", "Late")
    assert "-m pip install tinylib" in admin("check", opened, "Mine", status=1).stderr
    editor = operator.open("Mine")
    operator.until(operator.action("Install Missing Libraries").isEnabled)
    editor.test()
    operator.until(lambda: "Install tinylib." in editor.result.message.text())
    operator.press("Install", editor.result, "Install")
    operator.until(lambda: editor.result.message.text().startswith("Test: Active."))


@pytest.mark.parametrize("name", ["--index-url=x", "./folder", "a @ file:///a", "a\nb", ""])
def test_only_the_name_of_a_library_reaches_pip(site, name):
    with pytest.raises(AdminError, match="Only a library's name"):
        Host().environment(site.folder).packages.install_libraries([name])


def test_a_driver_is_offered_in_the_versions_that_the_program_works_with(site):
    with pytest.raises(ConsentNeeded, match=r"psycopg\[binary\].*>=3\.2"):
        Host().environment(site.folder).packages.install_libraries(["psycopg[binary]"])
