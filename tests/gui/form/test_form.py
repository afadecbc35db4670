import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAccessible, QAction, QFont
from PySide6.QtWidgets import QApplication, QLabel, QToolButton, QWidget

from admin_gui.gui.form.heading import GroupHeading
from admin_gui.gui.form.labels import HelpLabel
from admin_gui.gui.theme import style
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


def label_of(form, key):
    widget = form.input(key)
    return next(label for label in form.findChildren(QLabel) if label.buddy() is widget)


def shown_label(form, text):
    labels = form.findChildren(QLabel)
    return next((label for label in labels if label.text() == text and label.isVisible()), None)


def spoken(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def place(form, key):
    """Returns where an input lies in the form, once the layout has followed any change."""
    for _ in ("the row's layout", "the form's layout", "the scroll area"):
        QApplication.sendPostedEvents()
    widget = form.input(key)
    return QRect(widget.mapTo(form, QPoint()), widget.size())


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
        form.findChild(GroupHeading).accessibleName()
        == model.headerData(0, Qt.Orientation.Horizontal)
        == MARKUP
    )
    for tip in (
        model.headerData(0, Qt.Orientation.Horizontal, 3),
        button(form, "Reset to default").toolTip(),
    ):
        assert "&lt;b&gt;R&amp;D&lt;/b&gt;" in tip


def test_a_group_whose_fields_are_all_hidden_hides_too(open_form, qtbot):
    form = open_form(LAYOUT)
    qtbot.waitUntil(lambda: form.is_complete)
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
    qtbot.mouseClick(label_of(form, "notify"), Qt.MouseButton.LeftButton, pos=QPoint(6, 10))
    assert form.draft.edits == {"notify": "true"}


@pytest.mark.parametrize("width", [320, 600, 1600])
def test_fields_are_aligned_and_fit_at_any_width(open_form, width):
    form = open_form([String("a", "A long label " * 12), String("b", "x" * 200)], size=(width, 400))
    first = place(form, "a")
    second = place(form, "b")
    assert first.left() == second.left()
    assert first.width() >= 200
    assert first.right() < min(width, 1000)


def test_reset_is_offered_only_off_the_default_and_moves_nothing(open_form):
    form = open_form(LAYOUT)
    before = [place(form, key) for key in ("size", "notify")]
    assert button(form, "Reset to default") is None
    form.input("size").setText("0")
    assert [place(form, key) for key in ("size", "notify")] == before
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
    names = []
    for _ in LONG:
        names.append(QApplication.focusWidget().accessibleName())
        form.focusNextPrevChild(True)
    assert names == [parameter.label for parameter in LONG]


@pytest.mark.parametrize("text", ["Name", MARKUP])
@pytest.mark.parametrize("required", [False, True])
def test_a_label_is_its_inputs_buddy_and_is_read_aloud_as_typed(open_form, text, required):
    form = open_form([String("a", text, required=required)])
    assert spoken(label_of(form, "a")).rstrip("* \u00a0") == text


def test_an_error_and_the_help_are_read_aloud(open_form):
    form = open_form([Number("n", help="How many.")], {"n": "x"})
    assert form.input("n").accessibleDescription() == "Must be a number. How many."
    assert spoken(shown_label(form, "Must be a number.")) == "Must be a number."


def test_an_error_can_be_selected_and_copied_past_the_windows_own_copy(open_form, qtbot, press):
    form = open_form([Number("n")], {"n": "x"})
    form.addAction(QAction("Copy", form, shortcut="Ctrl+C"))
    error = shown_label(form, "Must be a number.")
    qtbot.mouseDClick(error, Qt.MouseButton.LeftButton, pos=QPoint(28, 6))
    press("Ctrl+C")
    assert QApplication.clipboard().text() == "Must"


def test_an_error_goes_when_it_is_mended_and_never_stops_the_tab_key(open_form, press):
    form = open_form([Number("n"), String("next")], {"n": "x"})
    press("Tab")
    assert form.input("next").hasFocus()
    form.input("n").setText("1")
    assert shown_label(form, "Must be a number.") is None


@pytest.mark.parametrize("width", [320, 600, 1600])
def test_no_help_or_error_is_cut_off(open_form, width):
    words = "Some words that go on. " * 9
    layout = [
        Boolean("b", help=words),
        Choice("c", "C", ["a"], help=words),
        Table("t", "T", [Number("n")], help=words),
    ]
    form = open_form(layout, {"b": "x", "c": words, "t": [{"n": "x"}]}, size=(width, 400))
    place(form, "t")
    for label in form.findChildren(QLabel):
        if label.wordWrap():
            assert label.height() >= label.heightForWidth(label.width()), label.text()


def test_a_long_word_in_the_help_wraps(open_form):
    form = open_form([String("a", help="HOSTNAME=host;PORT=50000;" * 4)], size=(320, 400))
    note = form.findChild(HelpLabel)
    assert note.height() > 2 * note.fontMetrics().height()


def test_the_star_of_a_required_field_follows_the_theme(open_form, qapp):
    form = open_form([String("a", required=True)])
    try:
        style.apply(qapp, "dark")
        qapp.processEvents()
        assert style.DARK.error in label_of(form, "a").text()
    finally:
        style.apply(qapp, "light")


def test_a_field_stays_in_view_while_taller_rows_are_made_above_it(open_form, qtbot):
    form = open_form([String(f"k{number}", multiline=True) for number in range(150)])
    form.focus_field("k140")
    qtbot.waitUntil(lambda: form.is_complete)
    assert is_in_view(form, form.input("k140"))


def test_a_larger_font_gives_taller_fields_and_keeps_the_focus(open_form):
    form = open_form(LAYOUT)
    height = place(form, "name").height()
    font = QApplication.font()
    try:
        QApplication.setFont(QFont(font.family(), 24))
        assert place(form, "name").height() > height
        assert form.input("name").hasFocus()
    finally:
        QApplication.setFont(font)
