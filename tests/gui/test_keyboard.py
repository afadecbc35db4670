"""The keyboard alone reaches everything, gets stuck nowhere, and shows where it is."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets.focus import FocusRing
from admin_gui.gui.widgets.row_table import ColumnSpec, RowTable

pytestmark = pytest.mark.local_service(reason="the keys are the same with a server")


def press_tab(operator):
    operator.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)


def tab_round(operator):
    """Presses Tab until a widget has the keyboard again, and returns the names of all."""
    visited = []
    while QApplication.focusWidget() not in visited:
        visited.append(QApplication.focusWidget())
        press_tab(operator)
    return [widget.accessibleName() or widget.property("text") for widget in visited]


def is_ringed(widget):
    return any(ring.isVisible() for ring in widget.findChildren(FocusRing))


@pytest.mark.parametrize(
    ("command", "control"),
    [
        ("Overview", "Start the Adapter"),
        ("Compare", "Left version"),
        ("History", "Source or target"),
        ("Inspect a Capture", "Write a Format Buffer"),
        ("Events and Records", "File"),
        ("Log", "Level"),
    ],
)
def test_tab_reaches_what_lies_above_the_first_focus(operator, opened, command, control):
    operator.choose(command)
    assert control in tab_round(operator)


@pytest.mark.parametrize("command", ["Startup", "Kept Records", "What Is Set Aside"])
def test_tab_leads_past_an_empty_list(operator, opened, command):
    operator.choose(command)
    assert "Environments" in tab_round(operator)


def test_tab_goes_from_an_editors_tabs_to_its_first_field(operator, opened):
    operator.open("Counts")
    assert tab_round(operator)[-1] == "Parts of the editor"


def test_a_list_keeps_the_keyboard_as_its_rows_come_and_go(operator, opened):
    listing = RowTable("Names", [ColumnSpec("Name")], lambda name: [name])
    listing.setParent(operator.window)
    listing.show()
    listing.setFocus()
    listing.show_rows(["one"])
    assert listing.table.hasFocus()
    listing.show_rows([])
    assert listing.empty.hasFocus()


def test_a_list_is_ringed_while_tab_has_left_the_keyboard_there(operator, opened):
    tree = operator.window.tree
    operator.window.all_environments.setFocus()
    press_tab(operator)
    assert is_ringed(tree)
    press_tab(operator)
    assert not is_ringed(tree)


def test_enter_closes_a_long_text(operator, opened):
    def press_enter(dialog):
        dialog.activateWindow()
        operator.until(dialog.findChild(QPlainTextEdit).hasFocus)
        operator.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
        assert not dialog.isVisible()

    operator.expect(press_enter)
    prompts.show_text(operator.window, "Failure", "Traceback")


def begins_at(operator, label):
    """Returns an answer that checks which field of a dialog has the keyboard."""

    def answer(dialog):
        assert dialog.focusWidget().accessibleName() == label
        operator.press("Cancel", dialog)

    return answer


def test_muting_begins_at_the_first_field(operator, opened):
    operator.choose("Mute Alerts", begins_at(operator, "Alerts of"))


def test_editing_several_begins_at_the_first_field(operator, opened):
    nodes = [operator.select(name).node for name in ("Dump", "Counts")]
    operator.window.workspace.select(nodes[0], nodes)
    operator.choose("Edit Selected", begins_at(operator, "Description (differs)"))


def test_tab_reaches_a_button_before_a_dialogs_main_one(operator, opened):
    def look(dialog):
        dialog.activateWindow()
        operator.until(dialog.host.hasFocus)
        assert "Create One There…" in tab_round(operator)
        operator.press("Cancel", dialog)

    operator.choose("On a Server", look)
