"""The main window, used as an operator does."""

import os
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from admin_gui.actions.environments import lifecycle
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.gui.theme import style
from admin_gui.gui.window.menus import EMPTY_TREE_MENU, MENU_BAR, MONITOR_MENU, TREE_MENUS

SMALL = """
    from admin_gui.sdk import AbstractTarget, String

    class Small(AbstractTarget):
        def getMetadata(self):
            return [String("host", "Host", required=True), String("token", "Token", secret=True)]
"""


def command(*words):
    """Runs the command line, as someone else at work beside the window."""
    return subprocess.run(
        [sys.executable, "-m", "admin_gui", *map(str, words)],
        capture_output=True,
        text=True,
        check=True,
    )


def saved(folder, name):
    """Returns the settings that an entry has on the disk."""
    loaded = LoadedEnvironment.load(folder)
    return loaded.settings(loaded.environment.entry(name))


def drop(operator, path):
    """Drops a file on the tree."""
    tree = operator.window.tree
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    operator.select("Targets")
    at = QPointF(tree.visualRect(tree.currentIndex()).center())
    tree.dropEvent(
        QDropEvent(
            at,
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )


def add_small(operator, write, name="One"):
    """Registers the type Small and adds a target of it. Returns the file that is registered."""
    package = write("mine/small.py", SMALL)
    drop(operator, package)
    operator.select("Small")
    operator.choose("Add Target", operator.filling("Add", Name=name))
    packages = operator.window.workspace.current.view.packages
    return next(Path(each.location) for each in packages if each.title == package.name)


def test_opening_and_closing_a_target_leaves_the_file_alone(operator, opened):
    before = (opened / "context.xml").read_bytes(), (opened / "context.xml").stat().st_mtime_ns
    operator.open("Audit")
    assert operator.tabs() == ["Audit [Demo]"]
    assert not operator.action("Save").isEnabled()
    operator.choose("Close")
    assert before == (
        (opened / "context.xml").read_bytes(),
        (opened / "context.xml").stat().st_mtime_ns,
    )


def test_closing_with_unsaved_edits_asks(operator, opened):
    operator.open("Audit")
    operator.type("Description", "changed")
    operator.choose("Close", "Cancel")
    assert operator.tabs() == ["Audit [Demo] *"]
    operator.choose("Close", "Save")
    assert operator.tabs() == []
    assert saved(opened, "Audit")["@description"] == "changed"


def test_quitting_can_discard_unsaved_edits(operator, opened):
    operator.open("Audit")
    operator.type("Description", "changed")
    operator.choose("Quit", "Discard")
    assert not operator.window.isVisible()
    assert saved(opened, "Audit")["@description"] != "changed"


def test_undo_works_after_a_save(operator, opened):
    before = saved(opened, "Audit")["@description"]
    operator.open("Audit")
    operator.field("Description").setFocus()
    operator.qtbot.keyClicks(operator.field("Description"), "x")
    operator.choose("Save")
    operator.choose("Undo")
    operator.choose("Save All")
    assert saved(opened, "Audit")["@description"] == before


def test_a_change_on_disk_is_merged_with_unsaved_edits(operator, opened):
    operator.open("Audit")
    operator.type("Description", "mine")
    command("set", opened, "Audit", "rollAt=77")
    operator.until(lambda: operator.field("Roll over at (MB)").text() == "77")
    operator.choose("Save")
    assert (saved(opened, "Audit")["@description"], saved(opened, "Audit")["rollAt"]) == (
        "mine",
        "77",
    )


def test_the_user_chooses_between_two_changes_to_one_setting(operator, opened):
    editor = operator.open("Audit")
    operator.type("Description", "mine")
    command("set", opened, "Audit", "--description", "theirs")
    operator.choose("Save", "Cancel")
    assert 'Description (to "theirs")' in operator.messages[0]
    assert saved(opened, "Audit")["@description"] == "theirs"
    operator.press("Keep Mine", editor)
    operator.choose("Save")
    assert saved(opened, "Audit")["@description"] == "mine"


def test_a_target_that_someone_removed_can_be_saved_again(operator, opened):
    editor = operator.open("Audit")
    before = saved(opened, "Audit")
    operator.type("Description", "mine")
    command("remove", opened, "Audit")
    operator.until(editor.notice.isVisible)
    operator.choose("Save")
    assert saved(opened, "Audit") == {**before, "@description": "mine"}


def test_a_word_in_a_number_field_stays_in_the_editor_and_the_rest_is_saved(operator, opened):
    editor = operator.open("Audit")
    operator.type("Description", "kept")
    operator.type("Roll over at (MB)", "1,5")
    operator.choose("Save")
    assert "Roll over at (MB)" in editor.result.message.text()
    assert saved(opened, "Audit")["@description"] == "kept"
    assert saved(opened, "Audit").get("rollAt") != "1,5"
    assert editor.is_dirty


def test_a_broken_file_is_never_overwritten_and_the_others_still_open(operator, tmp_path):
    broken = lifecycle.create(tmp_path / "Broken")
    lifecycle.create(tmp_path / "Demo", demo=True)
    (broken / "context.xml").write_text(
        '<Context formatVersion="1" name="Broken">\n<Target name="a">\n</Context>\n'
    )
    window = operator.start()
    operator.until(lambda: window.views.view("Problems").rows)
    assert "line 3" in window.views.view("Problems").texts()[0][3]
    assert "Audit" in operator.rows()
    page = operator.open("Cannot be opened")
    assert page.view.extraSelections()[0].cursor.blockNumber() == 2
    (broken / "context.xml").write_text('<Context formatVersion="1" name="Broken"/>')
    operator.until(
        lambda: all(
            each.folder != broken or each.package for each in window.views.view("Problems").rows
        )
    )


def test_edits_stay_when_the_save_fails(operator, opened):
    editor = operator.open("Audit")
    operator.type("Description", "mine")
    (opened / "context.xml").write_text("<Context")
    operator.choose("Save", "OK")
    assert "line 1" in operator.messages[0]
    assert editor.is_dirty
    assert (opened / "context.xml").read_text() == "<Context"


def test_an_incomplete_target_is_in_problems_and_a_click_goes_to_the_field(operator, opened, write):
    add_small(operator, write)
    operator.choose("Close")
    problems = operator.window.views.view("Problems")
    operator.choose("Problems")
    demo = operator.window.workspace.current.title
    operator.until(lambda: ["Error", demo, "One", "Host: Required."] in problems.texts())
    assert any("Small.png" in row[3] and row[2] == "small.py" for row in problems.texts())
    assert operator.badge("One").word == "Invalid"
    at = problems.table.visualRect(problems.table.model().index(0, 3)).center()
    operator.qtbot.mouseClick(problems.table.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert QApplication.focusWidget().accessibleName() == "Host"


def test_a_changed_package_renews_the_open_editor_and_keeps_its_values(operator, opened, write):
    package = add_small(operator, write)
    operator.type("Host", "unsaved")
    package.write_text(package.read_text().replace('"Host"', '"Server"'))
    operator.until(lambda: operator.window.tabs.editor.draft.label("host") == "Server")
    assert operator.window.tabs.editor.form.input("host").text() == "unsaved"


def test_a_typed_secret_is_encrypted_though_its_package_has_broken_meanwhile(
    operator, opened, write
):
    package = add_small(operator, write)
    operator.type("Token", "very-secret")
    package.write_text("syntax error(")
    operator.until(operator.window.tabs.editor.notice.isVisible)
    operator.choose("Save")
    assert "very-secret" not in (opened / "context.xml").read_text()
    assert LoadedEnvironment.load(opened).environment.secrets.reveal("One.token") == "very-secret"


def test_test_uses_the_unsaved_values(operator, opened, write):
    add_small(operator, write)
    editor = operator.window.tabs.editor
    editor.test_button.click()
    operator.until(lambda: "Host (host): Required." in editor.result.message.text())
    operator.type("Host", "h")
    operator.press("Test", editor)
    operator.until(lambda: "Test: Active" in editor.result.message.text())
    assert "host" not in saved(opened, "One")


def test_markup_in_a_name_is_shown_as_typed(operator, opened, write):
    add_small(operator, write, "<b>R&D</b>")
    assert operator.tabs() == ["<b>R&&D</b> [Demo]"]
    assert "&lt;b&gt;R&amp;D" in operator.window.tabs.tabToolTip(0)

    def is_plain(box):
        assert box.textFormat() == Qt.TextFormat.PlainText
        operator.press("Delete", box)

    operator.choose("Delete", is_plain)
    assert '"<b>R&D</b>"' in operator.messages[0]
    assert "<b>R&D</b>" not in operator.rows()


def test_rename_duplicate_and_disable_show_in_the_tree(operator, opened):
    operator.open("Export")
    rows = saved(opened, "Export")["@properties"]
    operator.choose("Rename", operator.filling("Rename", Name="Outbound"))
    assert operator.tabs() == ["Outbound [Demo]"]
    operator.choose("Duplicate", operator.filling("Duplicate", Name="Spare"))
    assert operator.badge("Spare").word == "Disabled"
    assert saved(opened, "Spare")["@properties"] == saved(opened, "Outbound")["@properties"] == rows
    operator.choose("Enable")
    assert operator.badge("Spare").word == ""


def test_a_name_that_is_taken_keeps_the_dialog_open(operator, opened):
    def answer(dialog):
        operator.type("Name", "dump", dialog)
        operator.press("Rename", dialog)
        assert '"Dump" already' in dialog.error.text()
        operator.press("Cancel", dialog)

    operator.select("Audit")
    operator.choose("Rename", answer)
    assert "Audit" in operator.rows()


def test_the_filter_finds_parameter_values(operator, opened):
    operator.qtbot.keyClicks(operator.window.sidebar.filter, "OUT/AUDIT")
    assert operator.rows() == ["Demo", "Targets", "Audit Trail", "Audit"]
    operator.window.sidebar.filter.clear()
    assert "Dump" in operator.rows()


def test_the_context_tab_marks_the_selected_target(operator, opened):
    operator.select("Audit")
    operator.choose("Show context.xml")
    view = operator.window.tabs.currentWidget().view
    marked = [each.cursor.block().text() for each in view.extraSelections()]
    assert view.isReadOnly()
    assert '<Target name="Audit"' in marked[0]
    assert "</Target>" in marked[-1]


def test_a_clone_is_disabled_and_leaves_the_list_with_its_files_in_place(
    operator, opened, tmp_path
):
    operator.choose("Clone", operator.filling("Clone", Name="Trial", Folder=tmp_path / "trial"))
    assert {row[2] for row in operator.check().values()} == {"Disabled"}
    operator.choose("Remove from List", "Remove")
    assert "Trial" not in operator.rows()
    assert (tmp_path / "trial" / "context.xml").exists()


def test_deregistering_leaves_a_placeholder(operator, opened):
    operator.expand("Packages")
    operator.select("audit_trail.py")
    operator.choose("Deregister", "Deregister")
    assert operator.badge("Audit Trail").word == "Missing"
    assert "Register packages/audit_trail.py" in operator.open("Audit").notice.message.text()


def test_the_theme_can_be_chosen(operator, opened):
    def choose(number):
        def answer(dialog):
            choice = operator.field("Theme", dialog)
            choice.setCurrentIndex(number)
            choice.activated.emit(number)
            operator.press("Close", dialog)

        return answer

    operator.choose("Preferences", choose(2))
    assert style.colours() is style.DARK
    operator.choose("Preferences", choose(1))
    assert style.colours() is style.LIGHT


def test_with_no_display_the_program_points_to_the_commands():
    variables = {
        key: text
        for key, text in os.environ.items()
        if key not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    ended = subprocess.run(
        [sys.executable, "-m", "admin_gui"], env=variables, capture_output=True, text=True
    )
    assert ended.returncode == 1
    assert "no display" in ended.stderr
    assert "target-admin --help" in ended.stderr


def test_no_thread_reads_the_environments_while_pyside_loads():
    script = """
import sys
from admin_gui.gui.app import start
start.FirstReading = lambda folder: sys.exit(0 if "PySide6.QtCore" in sys.modules else 1)
start.run(None)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_warm_start_imports_no_package_and_no_heavy_library(tmp_path):
    LoadedEnvironment.load(lifecycle.create(tmp_path / "Demo", demo=True))
    script = """
import sys
from PySide6.QtWidgets import QApplication
from admin_gui.gui.app.start import open_window
application = QApplication([])
window = open_window()
while not window.activity.run_states:
    application.processEvents()
assert window.tree.model().rowCount(window.tree.model().index(0, 0)) == 3
assert not window.workspace.current.unscanned
print(*sys.modules)
"""
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    heavy = {
        "sqlalchemy",
        "sqlite3",
        "psycopg",
        "PIL",
        "pluggy",
        "cryptography",
        "jpype",
        "pyarrow",
        "psutil",
    }
    assert not heavy & set(modules)
    assert not [
        name
        for name in modules
        if "audit_trail" in name or name.startswith("admin_gui.builtin.hooks")
    ]


def test_commands_act_on_the_editor_in_which_the_user_works(operator, opened):
    operator.open("Audit")
    operator.window.tree.setFocus()
    operator.select("Counts")
    operator.field("Description").setFocus()
    operator.choose("Disable")
    assert (operator.badge("Audit").word, operator.badge("Counts").word) == ("Disabled", "")


def test_a_secret_that_a_clone_lacks_is_not_shown_as_saved(operator, opened, write, tmp_path):
    add_small(operator, write)
    operator.type("Token", "very-secret")
    operator.choose("Save")
    assert "Saved" in operator.field("Token").placeholderText()
    operator.choose("Clone", operator.filling("Clone", Name="Trial", Folder=tmp_path / "trial"))
    operator.open("One", 1)
    assert operator.field("Token").placeholderText() == "Missing. Enter it again."


def test_tab_passes_the_reset_button_whose_key_is_alt_r(operator, opened):
    operator.open("Audit")
    operator.type("File name", "other")
    operator.qtbot.keyClick(operator.field("File name"), Qt.Key.Key_Tab)
    assert QApplication.focusWidget().accessibleName() == "Format"
    operator.field("File name").setFocus()
    operator.qtbot.keyClick(
        operator.field("File name"), Qt.Key.Key_R, Qt.KeyboardModifier.AltModifier
    )
    assert operator.field("File name").text() == "audit"


def test_the_arrow_keys_walk_the_tree(operator, opened):
    operator.select("Audit")
    operator.window.tree.setFocus()
    operator.qtbot.keyClick(operator.window.tree, Qt.Key.Key_Down)
    assert operator.window.tree.currentIndex().data() == "Change Counter"


def test_with_a_filter_no_command_acts_on_a_hidden_row(operator, opened):
    operator.select("Counts")
    operator.choose("Filter")
    operator.qtbot.keyClicks(operator.window.sidebar.filter, "dump")
    assert operator.window.tree.selectedIndexes() == []
    operator.choose("Tree")
    tree = operator.window.tree
    assert operator.window.workspace.selected == tree.row_at(tree.currentIndex()).node
    assert not operator.action("Delete").isEnabled()


def test_a_new_environment_stays_selected_though_an_editor_had_the_focus(
    operator, opened, tmp_path
):
    operator.open("Audit")
    operator.choose(
        "New Environment", operator.filling("Create", Name="Other", Folder=tmp_path / "other")
    )
    assert operator.window.workspace.current.name == "Other"


def test_no_menu_has_one_letter_twice():
    for items in [*MENU_BAR.values(), *TREE_MENUS.values(), EMPTY_TREE_MENU, MONITOR_MENU]:
        texts = [item.text for item in items if item is not None]
        letters = [text.partition("&")[2][0].lower() for text in texts if "&" in text]
        assert len(letters) == len(set(letters)), texts
