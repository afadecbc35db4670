import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QToolButton, QWidget

from admin_gui.gui.form.heading import Heading
from admin_gui.sdk import Boolean, Choice, Directory, Group, Number, String, Table

MARKUP = "<b>R&D</b>"
LAYOUT = [
    String("name", MARKUP),
    Number("size", "Size", default=10, minimum=1),
    Boolean("notify", "Notify"),
    Group("Mail", [Group("Server", [String("host", "Host", visible_when={"notify": True})])]),
    Group(
        "More",
        [
            Directory("folder", "Folder"),
            Choice("mode", "Mode", ["a", "b"]),
            String("sql", multiline=True),
        ],
    ),
    Table("rows", "Rows", [String("a")]),
]
LONG = [String(f"k{number}", f"Field {number}") for number in range(300)]


def named(form, name):
    return next(widget for widget in form.findChildren(QWidget) if widget.accessibleName() == name)


def button(form, text):
    return next(
        (
            each
            for each in form.findChildren(QToolButton)
            if each.text() == text and each.isVisible()
        ),
        None,
    )


def is_in_view(form, widget):
    return form.viewport().rect().contains(widget.mapTo(form.viewport(), widget.rect().center()))


def test_opening_visiting_and_closing_changes_nothing(open_form, press):
    saved = {
        "name": "a\r\n",
        "size": " 10 ",
        "notify": "True",
        "mode": "B",
        "sql": "\u00a0\r",
        "rows": [{"z": "1"}],
    }
    form = open_form(LAYOUT, saved)
    press(*["Tab"] * 20)
    form.commit()
    form.close()
    assert (form.draft.edits, form.undo_stack.count()) == ({}, 0)


def test_a_value_of_another_kind_than_its_parameter_is_kept_and_flagged(open_form):
    form = open_form(LAYOUT, {"name": [{"a": "1"}], "rows": "not a table"})
    assert (form.draft.faults().keys(), form.draft.edits) == ({"name", "rows"}, {})


def test_typed_text_is_in_the_draft_without_leaving_the_field(open_form, qtbot, type_in):
    form = open_form(LAYOUT)
    with qtbot.waitSignal(form.changed):
        type_in("a")
    assert form.draft.edits == {"name": "a"}


def test_tab_follows_the_form_and_each_input_is_named_by_its_label(open_form, press):
    open_form(LAYOUT)
    visited = []
    for _ in range(10):
        visited.append(
            QApplication.focusWidget().accessibleName() or QApplication.focusWidget().text()
        )
        press("Tab")
    assert visited == [
        MARKUP,
        "Size",
        "Notify",
        "More",
        "Folder",
        "Browse…",
        "Mode",
        "sql",
        "Rows",
        "Add",
    ]


def test_markup_is_shown_as_typed(open_form):
    form = open_form(
        [Group(MARKUP, [String("a", default=MARKUP), Table("t", "T", [String("c", MARKUP)])])],
        {"a": ""},
    )
    model = form.input("t").model()
    assert (
        form.findChild(Heading).accessibleName()
        == model.headerData(0, Qt.Orientation.Horizontal)
        == MARKUP
    )
    for tip in (
        model.headerData(0, Qt.Orientation.Horizontal, 3),
        button(form, "Reset to default").toolTip(),
    ):
        assert "&lt;b&gt;R&amp;D&lt;/b&gt;" in tip


def test_a_group_whose_fields_are_all_hidden_hides_too(open_form):
    form = open_form(LAYOUT)
    widgets = [named(form, name) for name in ("Mail", "Server", "Host")]
    assert not any(widget.isVisible() for widget in widgets)
    form.input("notify").click()
    assert all(widget.isVisible() for widget in widgets)


def test_a_field_stays_while_its_edit_cannot_be_saved(open_form):
    form = open_form([Boolean("on", default=True), Number("n", visible_when={"on": True})])
    form.input("n").setText("x")
    form.input("on").click()
    assert form.input("n").isVisible()


def test_a_group_closes_from_the_keyboard_and_opens_for_its_field(open_form, press):
    form = open_form(LAYOUT)
    named(form, "More").setFocus()
    press("Left")
    assert not form.input("mode").isVisible()
    form.focus_field("mode")
    assert form.input("mode").hasFocus()
    assert named(form, "More").isChecked()


def test_a_click_on_its_label_ticks_a_check_box(open_form, qtbot):
    form = open_form(LAYOUT)
    qtbot.mouseClick(
        form.widget(), Qt.MouseButton.LeftButton, pos=QPoint(30, form.input("notify").y() + 10)
    )
    assert form.draft.edits == {"notify": "true"}


@pytest.mark.parametrize("width", [320, 600, 1600])
def test_fields_are_aligned_and_fit_at_any_width(open_form, width):
    form = open_form([String("a", "A long label " * 12), String("b", "x" * 200)], size=(width, 400))
    first, second = form.input("a").geometry(), form.input("b").geometry()
    assert first.left() == second.left()
    assert first.width() >= 200
    assert first.right() < min(width, 1000)


def test_reset_is_offered_only_off_the_default_and_moves_nothing(open_form):
    form = open_form(LAYOUT)
    before = [form.input(key).geometry() for key in ("size", "notify")]
    assert button(form, "Reset to default") is None
    form.input("size").setText("0")
    assert [form.input(key).geometry() for key in ("size", "notify")] == before
    button(form, "Reset to default").click()
    assert (form.input("size").text(), form.draft.edits, button(form, "Reset to default")) == (
        "10",
        {},
        None,
    )


def test_a_setting_that_the_type_no_longer_has_can_be_removed(open_form):
    form = open_form([String("old")], {"old": "x"})
    form.removable = {"old"}
    button(form, "Remove").click()
    assert form.draft.settings() == {}


@pytest.mark.parametrize("redo", ["Ctrl+Y", "Ctrl+Shift+Z"])
@pytest.mark.parametrize("elsewhere", ["size", "notify", "mode", "sql", "rows"])
def test_undo_takes_back_a_run_of_typing_and_goes_to_its_field(
    open_form, press, type_in, elsewhere, redo
):
    form = open_form(LAYOUT)
    type_in("abc")
    form.focus_field(elsewhere)
    press("Ctrl+Z")
    assert (form.draft.edits, form.input("name").text(), form.input("name").hasFocus()) == (
        {},
        "",
        True,
    )
    press(redo)
    assert form.draft.edits == {"name": "abc"}


def test_undo_goes_back_past_a_save(open_form, press, type_in, save):
    form = open_form(LAYOUT)
    type_in("a")
    save(form)
    type_in("b")
    press("Ctrl+Z")
    assert not form.draft.is_dirty
    press("Ctrl+Z")
    assert form.draft.edits == {"name": None}


def test_refresh_shows_new_values_and_leaves_the_cursor_alone(open_form):
    form = open_form(LAYOUT, {"name": "abcd"})
    form.input("name").setCursorPosition(2)
    form.draft.saved["size"] = "7"
    form.refresh()
    assert (form.input("size").text(), form.input("name").cursorPosition(), form.draft.edits) == (
        "7",
        2,
        {},
    )


@pytest.mark.parametrize("label", ["Field 200", "Renamed"])
def test_rebuild_keeps_the_focus_and_the_scroll_position(open_form, type_in, label):
    form = open_form(LONG)
    form.focus_field("k200")
    scrolled = form.verticalScrollBar().value()
    form.draft.set_layout([*LONG[:200], String("k200", label), *LONG[201:], Number("new")])
    form.rebuild()
    type_in("x")
    assert (form.verticalScrollBar().value(), form.draft.edits) == (scrolled, {"k200": "x"})
    assert form.input("k200").isVisible()


def test_a_long_form_can_be_used_before_it_is_complete(open_form):
    form = open_form([String(f"k{number}") for number in range(2000)])
    form.focus_field("k1900")
    for number in range(1901, 1950):
        form.focusNextPrevChild(True)
        assert QApplication.focusWidget().accessibleName() == f"k{number}"
    assert is_in_view(form, QApplication.focusWidget())


def test_a_long_form_completes_itself_in_tab_order(open_form, qtbot):
    form = open_form(LONG)
    form.verticalScrollBar().setValue(form.verticalScrollBar().maximum())
    assert is_in_view(form, named(form, "Field 299"))
    qtbot.waitUntil(lambda: form.is_complete)
    widget, names = form.input("k0"), []
    while isinstance(widget, QLineEdit):
        names.append(widget.accessibleName())
        widget = widget.nextInFocusChain()
    assert names == [parameter.label for parameter in LONG]
