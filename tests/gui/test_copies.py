"""The window lists what a copy takes, enables all in one step, and guards production."""

import shutil
import zipfile

import pytest
from PySide6.QtWidgets import QLabel

from admin_gui.actions.environments import lifecycle
from tests.actions.running import misbehaving
from tests.fixtures import Site, agreeing


def test_export_lists_the_files_first_and_can_be_called_off(operator, site, write, tmp_path):
    write("Test/client.key", "")
    operator.start(site.folder)

    def call_off(dialog):
        going, staying = operator.field("Files", dialog).toPlainText().split("Stays behind:")
        assert "packages/probe.py" in going
        assert "client.key (a key)" in staying
        operator.press("Cancel", dialog)

    operator.choose("Export Environment", operator.picking(tmp_path / "test.zip"), call_off)
    assert not (tmp_path / "test.zip").exists()


@pytest.mark.local_service(reason="a server keeps its secrets")
def test_back_up_writes_the_archive_and_tells_of_the_key(operator, site, tmp_path):
    site.save({"password": "hunter2"})
    operator.start(site.folder)

    def read_advice(dialog):
        assert "Its secrets need the key" in dialog.text()
        operator.press("OK", dialog)

    operator.choose("Back Up", operator.picking(tmp_path / "backup.zip"), read_advice)
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert {"context.xml", "secrets", "packages/probe.py"} <= set(archive.namelist())


def test_clone_lists_the_files_first(operator, site):
    operator.start(site.folder)

    def call_off(dialog):
        assert "packages/probe.py" in operator.field("Files", dialog).toPlainText()
        operator.press("Cancel", dialog)

    operator.choose("Clone", call_off)


@pytest.mark.local_service(reason="it adds a copy of a folder of this computer")
def test_a_copied_folder_is_disabled_until_enable_all(operator, site, tmp_path):
    copy = Site(shutil.copytree(site.folder, tmp_path / "Copy"))
    operator.start(site.folder)
    operator.choose(
        "On This Computer",
        operator.picking(copy.folder),
        operator.filling("Rename", Name="Copy"),
    )
    assert not copy.loaded.view.is_enabled(copy.entry())
    operator.until(operator.action("Enable All").isEnabled)
    operator.choose("Enable All", "Enable All")
    assert copy.loaded.view.is_enabled(copy.entry())


def test_a_save_asks_again_if_someone_else_has_saved_while_it_asked(operator, site):
    site.save({"@protected": "true"}, "")
    operator.start(site.folder)
    operator.open("Audit")
    operator.type("Count", "3")

    def agree_too_late(dialog):
        agreeing(lambda consent: site.save({"text": "theirs"}, consent=consent))
        operator.press("Save", dialog)

    def agree_again(dialog):
        assert site.values()["count"] == 10
        operator.press("Save", dialog)

    operator.choose("Save", agree_too_late, agree_again)
    assert site.values().items() >= {"count": 3, "text": "theirs"}.items()


def test_try_in_a_protected_environment_writes_only_after_a_yes(operator, tmp_path):
    books = misbehaving.set_up(Site(lifecycle.create(tmp_path / "Test")))
    books.save({"@protected": "true"}, "")
    operator.start(books.folder)
    operator.select("Book")

    def try_twice(dialog):
        operator.press("Send Events", dialog, "Cancel")
        operator.until(lambda: operator.messages and not dialog.is_busy)
        assert "protected environment Test" in operator.messages[0]
        assert not (books.folder / "ledger.txt").exists()
        operator.press("Send Events", dialog, "Send")
        operator.until(lambda: "Book took" in dialog.outcome.message.text())
        operator.press("Close", dialog)

    operator.choose("Try", try_twice)
    assert (books.folder / "ledger.txt").exists()


def test_a_check_box_whose_value_was_not_promoted_can_be_set(operator, site):
    site.type_in(
        "</Context>",
        '<Target name="New" type="Probe">'
        '<Parameter name="flag" value="${enter}"/></Target></Context>',
    )
    operator.start(site.folder)
    editor = operator.open("New")
    assert "was not promoted" in editor.draft.fault("flag").message
    operator.field("Flag").click()
    operator.choose("Save")
    assert site.values("New")["flag"] is True


def test_a_wrong_archive_is_refused_before_a_name_is_asked_for(operator, site, write):
    operator.start(site.folder)
    operator.choose("Import Environment", operator.picking(write("notes.zip", "text")), "OK")
    assert "cannot be read as a zip file" in operator.messages[-1]


@pytest.mark.parametrize(("command", "is_backup"), [("backup", True), ("export", False)])
def test_import_says_what_it_leaves_out_of_a_backup(
    operator, site, admin, tmp_path, command, is_backup
):
    archive = tmp_path / "saved.zip"
    admin(command, site.folder, archive)
    operator.start(site.folder)

    def read_and_cancel(dialog):
        words = " ".join(label.text() for label in dialog.findChildren(QLabel))
        assert ("This is a backup." in words) == is_backup
        operator.press("Cancel", dialog)

    operator.choose("Import Environment", operator.picking(archive), read_and_cancel)
