import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QToolButton

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.form import spreadsheet
from admin_gui.sdk import Boolean, Choice, File, Number, String, Table

COLUMNS = [
    String("name", "Name"),
    Number("size", "Size"),
    Boolean("mask", "Mask"),
    Choice("case", "Case", {"u": "Upper", "l": "Lower"}),
    String("note", "Note", multiline=True),
    String("key", "Key", secret=True),
]


@pytest.fixture
def table(open_form):
    def table(rows, cell=(0, "name")):
        form = open_form([Table("t", "Rows", COLUMNS), String("after")], {"t": rows})
        form.focus_field("t", cell)
        return form

    return table


def rows(*names):
    return [{"name": name} for name in names]


def column(form, key="name"):
    return [row.get(key) for row in form.draft.get("t")]


def click(form, text):
    next(button for button in form.findChildren(QToolButton) if button.text() == text).click()


def test_text_typed_in_a_cell_is_in_the_draft_at_once_and_is_one_step(table, press, type_in):
    form = table(rows("a"))
    type_in("xyz")
    assert column(form) == ["xyz"]
    assert form.draft.saved["t"] == rows("a")
    form.commit()
    assert form.input("t").hasFocus()
    press("Ctrl+Z")
    assert not form.draft.is_dirty


def test_undo_works_inside_a_cell_editor(table, press, type_in):
    form = table(rows("a"))
    type_in("xy")
    press("Ctrl+Z")
    assert not form.draft.is_dirty


def test_escape_takes_back_what_was_typed_in_a_cell(table, press, type_in):
    form = table(rows("a"), (0, "size"))
    type_in("12")
    press("Esc")
    assert (form.draft.is_dirty, form.undo_stack.count()) == (False, 0)


def test_opening_each_cell_changes_nothing(table, press):
    form = table(
        [{"name": "a\r\n\u00a0", "case": "gone", "note": "a\r\u2028", "key": "${secret:x}"}]
    )
    for key in ("name", "size", "case", "note", "key"):
        form.focus_field("t", (0, key))
        press("F2", "Return")
    assert not form.draft.is_dirty


def test_cells_are_edited_by_their_type(table, press, type_in):
    form = table(rows("a"), (0, "mask"))
    press("Space", "Right", "F2", "Down", "Return", "Right")
    type_in("a")
    press("Shift+Return")
    type_in("b")
    press("Return")
    assert form.draft.get("t") == [{"name": "a", "mask": "true", "case": "u", "note": "a\nb"}]


def test_a_faulty_cell_says_why(table):
    model = table([{"size": "1,5"}]).input("t").model()
    assert "point" in model.index(0, 1).data(Qt.ItemDataRole.ToolTipRole)


def test_buttons_add_move_and_remove_rows(table, type_in):
    form = table(rows("a", "b"))
    click(form, "Add")
    type_in("new")
    click(form, "Move down")
    assert column(form) == ["a", "b", "new"]
    click(form, "Move down")
    click(form, "Move up")
    click(form, "Move up")
    assert column(form) == ["new", "a", "b"]
    click(form, "Remove")
    assert form.draft.get("t") == rows("a", "b")


def test_keys_move_remove_and_add_rows(table, press):
    form = table(rows("a", "b", "c"))
    press("Shift+Down", "Alt+Down")
    assert column(form) == ["c", "a", "b"]
    press("Ctrl+Del", "Ins")
    assert column(form) == ["c", ""]
    press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert not form.draft.is_dirty


def test_delete_clears_the_selected_cells(table, press):
    form = table([{"name": "a", "size": "1", "unknown": "kept"}])
    press("Del")
    assert form.draft.get("t") == [{"name": "", "size": "1", "unknown": "kept"}]


def test_paste_from_a_spreadsheet_grows_the_table_and_skips_the_header(table, press):
    form = table([])
    QApplication.clipboard().setText(
        'Name\tSize\tMask\tCase\tNote\r\na\t1\tTRUE\tLower\t"x\n""y"""\r\nb\t\tFALSE\r\n'
    )
    press("Ctrl+V")
    assert form.draft.get("t") == [
        {"name": "a", "size": "1", "mask": "true", "case": "l", "note": 'x\n"y"', "key": ""},
        {"name": "b", "size": "", "mask": "false", "case": "", "note": "", "key": ""},
    ]


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        ("a\tb\tc\nd\te\t\tf", ['Left out 2 cells beyond the last column, "Key".']),
        ("a\tb\t\t", []),
    ],
)
def test_filled_cells_that_are_pasted_beyond_the_last_column_are_reported(
    table, press, monkeypatch, pasted, expected
):
    told = []
    monkeypatch.setattr(prompts, "tell", lambda parent, title, message, icon: told.append(message))
    form = table(rows("x"), (0, "note"))
    QApplication.clipboard().setText(pasted)
    press("Ctrl+V")
    assert column(form, "note")[0] == "a"
    assert told == expected


def test_lines_that_are_pasted_onto_one_multiline_cell_stay_in_it(table, press):
    form = table(rows("a", "b"), (0, "note"))
    QApplication.clipboard().setText("AA,8,\r\nAB,20.\r\n")
    press("Ctrl+V")
    assert form.draft.get("t")[0]["note"] == "AA,8,\nAB,20."


def test_one_pasted_value_fills_the_selection(table, press):
    form = table(rows("a", "b", "c"))
    QApplication.clipboard().setText("x\n")
    press("Shift+Down", "Ctrl+V")
    assert column(form) == ["x", "x", "c"]


def test_a_secret_is_neither_shown_nor_copied_nor_lost_by_pasting_back(table, press):
    form = table([{"name": "a", "key": "hunter2"}])
    index = form.input("t").model().index(0, 5)
    assert not any("hunter2" in str(index.data(role)) for role in range(14))
    press("Ctrl+A", "Ctrl+C", "Ctrl+V")
    assert "hunter2" not in QApplication.clipboard().text()
    assert column(form, "key") == ["hunter2"]


def test_tab_leaves_the_table_even_from_the_last_cell(table, press):
    form = table(rows("a"), (0, "key"))
    press("F2", "Tab", "Tab")
    assert form.focusWidget().text() == "Add"


def test_the_height_follows_the_rows_up_to_a_bound(table):
    few, more, many, most = (
        table(rows(*"x" * count)).input("t").height() for count in (1, 6, 50, 10_000)
    )
    assert few < more < many == most


def test_a_fault_leads_to_its_cell(table):
    form = table([{"size": str(number)} for number in range(500)] + [{"size": "x"}])
    form.focus_field("t", form.draft.fault("t").cell)
    view = form.input("t")
    assert (view.currentIndex().row(), view.currentIndex().column()) == (500, 1)
    assert view.viewport().rect().contains(view.visualRect(view.currentIndex()))


@given(st.lists(st.lists(st.text('ab"\t\r\n '), min_size=1), min_size=1))
def test_what_is_copied_pastes_as_the_same_cells(lines):
    assert spreadsheet.parse(spreadsheet.write(lines)) == lines


def test_quotes_that_do_not_enclose_a_cell_are_text():
    assert spreadsheet.parse('"a" or "b"\t5"\n"open') == [['"a" or "b"', '5"'], ['"open']]


def test_a_path_cell_browses_from_the_keyboard(open_form, press, monkeypatch, tmp_path):
    monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(tmp_path / "a.txt")])
    form = open_form([Table("t", "Rows", [File("name")])], {"t": rows("x", "y")})
    press("F2", "Alt+Down", "Return")
    assert column(form) == ["a.txt", "y"]


def test_a_cell_with_a_character_that_cannot_be_saved_is_refused_by_name(table):
    fault = table(rows("a", "b\0")).draft.fault("t")
    assert (fault.refused, fault.cell) == (True, (1, "name"))
