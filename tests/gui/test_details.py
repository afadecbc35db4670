"""Menus follow each edit, a refusal loses nothing, and nothing is cut off."""

import json

import pytest
from PySide6.QtCore import QSize

from admin_gui.gui.theme import icons, style
from admin_gui.gui.views import monitor_view
from admin_gui.gui.widgets.record_tree import RecordTree
from admin_gui.gui.widgets.row_table import RowTable
from admin_gui.sdk.event_format import decode_line


def test_undo_and_redo_are_offered_as_soon_as_they_are_possible(operator, site):
    operator.start(site.folder)
    operator.open("Audit")
    operator.type("Description", "typed")
    operator.choose("Undo")
    assert not operator.action("Undo").isEnabled()
    operator.choose("Redo")
    assert operator.field("Description").text() == "typed"
    assert operator.action("Undo").isEnabled()


def test_edits_stay_if_removing_their_environment_is_cancelled(operator, site):
    operator.start(site.folder)
    operator.open("Audit")
    operator.type("Description", "typed")
    operator.choose("Remove from List", "Discard", "Cancel")
    assert operator.tabs() == ["Audit [Test] *"]


def test_the_monitor_has_room_for_a_count_that_is_wider_than_its_title(operator, opened):
    listing = RowTable("Counts", monitor_view._COUNT_COLUMNS, lambda row: row)
    listing.setParent(operator.window)
    listing.show_rows([["13,782"] * len(monitor_view._COUNT_COLUMNS)])
    listing.show()
    # Qt cuts a text that fits only after its width has been rounded down.
    assert listing.table.columnWidth(0) > listing.table.sizeHintForColumn(0)


def test_a_record_in_a_narrow_pane_shows_its_names_whole(qtbot):
    event = {
        "op": "update",
        "file": "EMPLOYEES",
        "before": {"INCOME": [{"CURRCODE": "GBP"}]},
        "data": {"INCOME": [{"CURRCODE": "EUR"}]},
    }
    tree = RecordTree()
    qtbot.addWidget(tree)
    tree.resize(460, 300)
    tree.show()
    tree.show_line(decode_line(json.dumps(event).encode()))
    assert tree.columnWidth(0) >= tree.sizeHintForColumn(0)


def test_the_label_of_a_promotions_destination_is_level_with_it(operator, opened, site):
    def measure(dialog):
        label = dialog.fields.labelForField(dialog.to)
        assert abs(label.geometry().center().y() - dialog.to.geometry().center().y()) <= 1
        operator.press("Cancel", dialog)

    operator.until(lambda: site.folder in operator.window.workspace.environments)
    operator.until(lambda: operator.window.workspace.environments[site.folder].view)
    operator.choose("Promote", measure)


def test_an_icon_without_room_makes_qt_warn_of_nothing(qapp, qtlog):
    assert icons.icon("settings").pixmap(QSize(0, 16)).isNull()
    assert qtlog.records == []


@pytest.mark.local_service(reason="the menus are the same with a server")
def test_the_menus_are_lower_on_a_low_screen(operator, opened, qapp, monkeypatch):
    menu = operator.window.menuBar().actions()[0].menu()
    screen_height = qapp.primaryScreen().availableSize().height()
    heights = []
    for limit in (screen_height + 1, screen_height):
        monkeypatch.setattr(style, "_LOW_SCREEN_HEIGHT", limit)
        style.apply(qapp)
        heights.append(menu.sizeHint().height())
    on_low_screen, on_high_screen = heights
    assert on_low_screen < on_high_screen
