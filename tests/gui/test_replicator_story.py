"""An operator sets a source up for the replicator's messages, and inspects a capture."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QListWidget

from admin_gui.gui.pages.inspect.page import LOT
from tests.builtin.inspection import staff


def add_source(operator, type_name, name):
    def answer(dialog):
        types = dialog.findChild(QListWidget)
        types.setCurrentItem(types.findItems(type_name, Qt.MatchFlag.MatchExactly)[0])
        operator.filling("Add", Name=name)(dialog)

    operator.choose("Add Source", answer)
    return operator.window.tabs.currentWidget()


def pick_in_cell(operator, table, column, path):
    table.go_to(0, column)
    table.edit(table.currentIndex())
    (line,) = [each for each in table.findChildren(QLineEdit) if each.isVisible()]
    (browse,) = [action for action in line.actions() if action.text() == "Browse…"]
    picking = operator.picking_on_server if operator.remote else operator.picking
    operator.expect(picking(path))
    browse.trigger()
    operator.qtbot.keyClick(line, Qt.Key.Key_Return)


def paste_in_cell(operator, table, column, text):
    table.go_to(0, column)
    table.setFocus()
    QApplication.clipboard().setText(text)
    operator.qtbot.keyClick(table, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)


def verdict_of(operator, page, words):
    operator.until(lambda: words in page.headline.title.text() and page.elements.rows)
    return page.headline.title.text()


def test_the_first_records_are_seen_decoded_before_the_source_starts(operator, opened):
    editor = add_source(operator, "Event File", "Mainframe")
    file_label = editor.draft.parameters["source"].label
    operator.type(file_label, "capture/staff.urb")
    formats = operator.field("Format")
    operator.qtbot.keyClicks(formats, "Event")
    table = operator.field("Layouts")
    operator.press("Add", editor)
    columns = [column.key for column in table.model().columns]
    paste_in_cell(operator, table, columns.index("fnr"), "21")
    pick_in_cell(operator, table, columns.index("fdt"), opened / "capture/STAFF.fdt")
    pick_in_cell(operator, table, columns.index("ddm"), opened / "capture/STAFF.NSD")
    paste_in_cell(operator, table, columns.index("buffer"), f"{staff.BUFFER}\n")
    shown = []

    def look(dialog):
        operator.until(lambda: not dialog.is_busy)
        dialog.listing.table.selectRow(dialog.listing.texts().index(["populate", "STAFF ISN 1"]))
        shown.append(dialog.details.toPlainText())
        operator.press("Close", dialog)

    operator.choose("Try", look)
    assert "Lindqvist" in shown[0]
    assert "1971-03-09" in shown[0]

    operator.choose("Inspect a Capture")
    page = operator.window.tabs.currentWidget()
    assert verdict_of(operator, page, "records") == "27 elements, 7 records"
    first_name = page.details.fields.texts()[1]
    assert first_name[:4] == ["8", "FIRST-NAME (AC)", "A20", "Greta"]
    assert first_name[4].startswith("C7 99 85 A3 81 40")


def test_the_page_leads_to_a_problem_far_into_a_capture(operator, opened, tmp_path):
    good = staff.BUILDER.transaction(1, staff.record("I", 1, A=staff.image(1)))
    short = staff.BUILDER.transaction(2, staff.record("I", 2, A=staff.image(2)[:40]))
    messages = [staff.BUILDER.message(*elements) for elements in [good] * LOT + [short]]
    (tmp_path / "long.urb").write_bytes(b"".join(messages))
    operator.choose("Inspect a Capture")
    page = operator.window.tabs.currentWidget()
    operator.type("Capture", str(tmp_path / "long.urb"))
    verdict_of(operator, page, "201 images with no layout")
    assert len(page.elements.rows) == LOT

    operator.type("FDT", str(staff.FDT))
    operator.type("Format buffer", staff.BUFFER)
    verdict_of(operator, page, "1 problem")
    operator.press("Go to the Problem", page)
    operator.until(lambda: page.elements.current.problem)
    assert page.elements.current.number == 5 * LOT + 4
    assert page.details.fields.current.offset == 28
    assert not page.next_button.isEnabled()


@pytest.mark.local_service(reason="with a server, a menu asks first whose file it is")
def test_the_page_writes_a_format_buffer_from_the_fdt(operator, opened):
    operator.choose("Inspect a Capture")
    page = operator.window.tabs.currentWidget()

    def use_it(dialog):
        dialog.occurrences.setValue(3)
        operator.until(lambda: "AZ1-3," in dialog.buffer)
        operator.press("Use Here", dialog)

    operator.press("Write a Format Buffer", page, operator.picking(staff.FDT), use_it)
    assert page.form.buffer.text().startswith("AA,8,A,AC,20,A,")
