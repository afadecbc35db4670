"""The window offers to install what a package requires."""

import threading

import pytest
from PySide6.QtWidgets import QApplication, QProgressDialog

from admin_gui.actions.packages import requirements
from admin_gui.environment import user_folders
from admin_gui.packages import trust
from tests.packages.requirements import wheels
from tests.packages.sources import target


@pytest.fixture
def package(tmp_path, monkeypatch, write):
    wheels.shelf(tmp_path / "shelf", monkeypatch)
    return write("mine/needy.py", wheels.block("tinylib<2") + wheels.user_of(name="Needy"))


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
