"""Compare, promote, history, archives, protection, and what outlasts a window."""

import subprocess
import sys

import pytest
from PySide6.QtCore import Qt

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.settings import draft_recovery
from admin_gui.environment import user_folders
from admin_gui.gui.app import background
from tests.fixtures import Site

CRASHING = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from admin_gui.environment import user_folders
from admin_gui.gui.app.start import open_window

application = QApplication([])
window = open_window(folder := Path(sys.argv[1]))
while not window.session.is_open or window.workspace.current.unscanned:
    QTest.qWait(10)
form = window.tabs.edit(folder, "Audit").form
QTest.keyClicks(form.input("@description"), "typed before the crash")
QTest.keyClicks(form.input("password"), "unsaved-secret")
while not list(user_folders.data_folder().glob("unsaved/*.edits")):
    QTest.qWait(10)
os._exit(9)
"""


def cells(operator, tree):
    return [[item.text(column) for column in range(3)] for item in operator.items(tree)]


def test_a_target_is_promoted_with_one_difference_left_out(operator, site, tmp_path):
    production = Site(lifecycle.create(tmp_path / "Production"))
    site.save({"count": "7", "text": "for tests"})
    site.add("Other")
    operator.start(site.folder)
    item = operator.select("Audit")

    def leave_text_out(dialog):
        operator.until(dialog.main.isEnabled)
        assert ["Count", "10 (default)", "7"] in cells(operator, dialog.tree)
        next(each for each in operator.items(dialog.tree) if each.text(0) == "Text").setCheckState(
            0, Qt.CheckState.Unchecked
        )
        dialog.entries.item(1).setCheckState(Qt.CheckState.Checked)
        operator.until(
            lambda: dialog.main.isEnabled() and "Target Other" in operator.rows(dialog.tree)
        )
        operator.press("Promote", dialog)

    operator.expect(leave_text_out)
    operator.window.tree.entry_dropped.emit(item.node, operator.path(production.folder))
    operator.until(
        lambda: operator.window.workspace.selected.folder == operator.path(production.folder)
    )
    assert (production.values()["count"], production.values()["text"]) == (7, "plain")
    operator.choose("Compare")
    tree = operator.window.tabs.currentWidget().tree
    operator.until(lambda: ["Text", "plain (default)", "for tests"] in cells(operator, tree))


def test_a_version_is_looked_at_and_restored(operator, site):
    site.save({"count": "1"})
    site.save({"count": "2"})
    operator.start(site.folder)
    operator.choose("History")
    page = operator.window.tabs.currentWidget()
    operator.until(lambda: ["Count", "1", "2"] in cells(operator, page.tree))
    page.listing.table.selectRow(1)
    page.aspect.setCurrentIndex(2)
    operator.until(lambda: 'name="count" value="1"' in page.files.toPlainText())
    operator.press("Restore", page, "Restore")
    assert site.values()["count"] == 1
    operator.until(lambda: page.listing.texts()[0][3].startswith("Restore version"))


def test_an_exported_environment_is_imported_and_its_packages_wait_for_acceptance(
    operator, site, tmp_path
):
    site.save({"password": "left-behind"})
    operator.start(site.folder)
    operator.choose("Export Environment", operator.picking(tmp_path / "test.zip"), "Export")
    answers = (
        operator.picking(tmp_path / "test.zip"),
        operator.filling("Import", Name="There", Folder=tmp_path / "there"),
        "Hold Them Back",
        "OK",
    )
    operator.choose("Import Environment", *answers)
    assert "Audit: password" in operator.messages[1]
    assert operator.window.workspace.current.view.type_of(site.entry()) is None
    operator.choose("Accept Changed Code", "Accept")
    operator.until(lambda: operator.window.workspace.current.view.type_of(site.entry()))


def test_saving_to_a_protected_environment_shows_the_change_and_can_be_called_off(operator, site):
    site.save({"@protected": "true"}, "")
    operator.start(site.folder)
    editor = operator.open("Audit")
    operator.type("Count", "3")

    def call_off(dialog):
        assert ["Count", "10 (default)", "3"] in cells(
            operator, operator.field("Differences", dialog)
        )
        operator.press("Cancel", dialog)

    operator.choose("Save", call_off)
    assert (editor.is_dirty, site.values()["count"]) == (True, 10)
    operator.choose("Save", "Save")
    assert (editor.is_dirty, site.values()["count"]) == (False, 3)


@pytest.mark.local_service(reason="its crashing window is a process of its own")
def test_unsaved_edits_survive_a_crash_and_no_secret_lies_about(operator, site):
    assert (
        subprocess.run([sys.executable, "-c", CRASHING, site.folder], timeout=120).returncode == 9
    )
    (kept,) = user_folders.data_folder().glob("unsaved/*.edits")
    assert b"unsaved-secret" not in kept.read_bytes()
    site.save({"count": "5"})
    operator.start()
    assert operator.tabs()[-1] == "Audit [Test] *"
    operator.choose("Save")
    assert site.entry().attribute("description") == "typed before the crash"
    assert (site.values()["password"], site.values()["count"]) == ("unsaved-secret", 5)
    operator.choose("Quit")
    assert list(user_folders.data_folder().glob("unsaved/*")) == []


def test_an_environment_that_cannot_be_opened_holds_back_only_its_own_edits(
    operator, site, tmp_path
):
    away = lifecycle.create(tmp_path / "Away")
    operator.start(site.folder)
    drafts = []
    for folder in (away, site.folder):
        editor = operator.window.tabs.edit(operator.path(folder), "")
        operator.type("Description", "typed before the crash")
        drafts.append(editor.draft.state())
        operator.window.tabs.discard(editor)
    operator.quit()
    draft_recovery.leave("crashed", drafts)
    away.rename(tmp_path / "unmounted")

    operator.start()
    assert operator.tabs() == ["Settings [Test] *"]
    operator.quit()
    background.wait_for_all_jobs()
    (tmp_path / "unmounted").rename(away)

    operator.start()
    assert "Settings [Away] *" in operator.tabs()
    assert "Settings [Test] *" not in operator.tabs()


def test_the_layout_and_the_open_tabs_come_back(operator, site):
    window = operator.start(site.folder)
    operator.open("Audit")
    operator.choose("Compare")
    operator.choose("Problems")
    window.across.setSizes([222, window.across.width() - 223])
    operator.choose("Quit")
    operator.quit()
    window = operator.start()
    assert operator.tabs() == ["Audit [Test]", "Compare [Test]"]
    assert (
        window.tabs.currentIndex(),
        window.views.tab_bar.currentIndex(),
        window.across.sizes()[0],
    ) == (1, 3, 222)
