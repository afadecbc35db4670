import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QLocale, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QPushButton

from admin_gui.sdk import Boolean, Choice, Directory, File, Number, String

AWKWARD = "\ufeffa\nb\tc\r\nd\re\u00a0f\u2028g\u2029h↵←\ufffc\x85😀 "
SAVED = "${secret:Audit.password}"
SECRET = [String("password", "Password", secret=True), String("other")]


@pytest.mark.parametrize("multiline", [False, True])
def test_editing_a_text_alters_nothing_else_in_it(open_form, press, type_in, multiline):
    form = open_form([String("a", multiline=multiline)], {"a": AWKWARD})
    press("Ctrl+End" if multiline else "End")
    type_in("x")
    assert form.draft.get("a") == AWKWARD + "x"
    press("Backspace")
    assert not form.draft.is_dirty


@pytest.mark.parametrize("multiline", [False, True])
def test_any_text_survives_an_edit(open_form, press, type_in, multiline):
    form = open_form([String("a", multiline=multiline)])

    @given(st.text(st.characters() | st.sampled_from(AWKWARD + "\0\ud800")))
    def survives(text):
        form.draft.saved = {"a": text}
        form.draft.edits = {}
        form.refresh()
        press("Ctrl+End" if multiline else "End")
        type_in("x")
        assert form.draft.get("a") == text + "x"

    survives()


def test_a_line_has_no_length_limit(open_form, press, type_in):
    form = open_form([String("a")], {"a": "x" * 40_000})
    press("End")
    type_in("y")
    assert form.draft.get("a") == "x" * 40_000 + "y"


def test_a_pasted_line_break_is_shown_but_a_final_one_is_dropped(open_form, press):
    form = open_form([String("a")])
    QApplication.clipboard().setText("a\nb\r\n")
    press("Ctrl+V")
    assert (form.draft.get("a"), form.input("a").text()) == ("a\nb", "a↵b")


def test_shift_enter_is_an_ordinary_line_break(open_form, press):
    form = open_form([String("a", multiline=True)])
    press("Shift+Return")
    assert form.draft.get("a") == "\n"


def test_a_nul_is_refused_at_its_field(open_form):
    form = open_form([String("a")])
    form.input("a").insert("a\0b")
    assert form.draft.fault("a").refused
    assert "U+0000" in form.input("a").accessibleDescription()


@pytest.mark.parametrize("text", ["9007199254740993", "-23", "0.000001", "0"])
def test_a_number_is_stored_as_typed(open_form, press, type_in, text):
    form = open_form([Number("n", default=10)])
    press("Ctrl+A")
    type_in(text)
    assert (form.draft.get("n"), form.draft.faults()) == (text, {})


@pytest.mark.parametrize("text", ["1,5", "1.000"])
def test_an_ambiguous_number_gets_a_message_in_a_german_locale(open_form, type_in, text):
    before = QLocale()
    QLocale.setDefault(QLocale("de_DE"))
    try:
        form = open_form([Number("n")])
    finally:
        QLocale.setDefault(before)
    type_in(text)
    assert form.input("n").text() == text
    assert form.input("n").property("invalid")
    assert form.draft.fault("n").refused


def test_a_cleared_field_stays_distinct_from_its_default(open_form, press, save):
    form = open_form([String("a", default="x")])
    press("Ctrl+A", "Del")
    save(form)
    assert form.draft.saved == {"a": ""}
    assert open_form(form.draft.layout, form.draft.saved).input("a").text() == ""


def test_false_does_not_turn_into_a_default_of_true(open_form, press):
    form = open_form([Boolean("b", default=True)])
    press("Space")
    assert form.draft.get("b") == "false"
    press("Space")
    assert not form.draft.is_dirty


def test_the_wheel_never_changes_a_choice(open_form):
    form = open_form([Choice("c", "C", ["a", "b", "c"], default="b")])
    box = form.input("c")
    at = QPointF(5, 5)
    plain = (
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(box, QWheelEvent(at, at, QPoint(), QPoint(0, -120), *plain))
    assert (box.currentText(), form.draft.is_dirty) == ("b", False)


def test_a_stored_choice_that_is_gone_is_shown_and_flagged(open_form):
    box = open_form([Choice("c", "C", ["a", "b"])], {"c": "zip"}).input("c")
    assert box.currentText() == "zip"
    assert "not one of the options" in box.accessibleDescription()


def test_an_optional_choice_can_be_unset(open_form, press):
    form = open_form([Choice("c", "C", ["a", "b"])], {"c": "a"})
    press("Up")
    assert form.draft.settings() == {}


def test_a_reference_is_shown_in_any_field(open_form, press):
    form = open_form(
        [Boolean("b"), Number("n"), Choice("c", "C", ["a"])], dict.fromkeys("bnc", "${env:X}")
    )
    assert {form.input("b").text(), form.input("n").text(), form.input("c").currentText()} == {
        "${env:X}"
    }
    assert not form.draft.is_dirty
    press("Space", "Space")
    assert form.draft.get("b") == "false"


def test_browse_stores_a_path_inside_the_environment_relative(open_form, monkeypatch, tmp_path):
    form = open_form([File("f"), Directory("d")])
    accept = QFileDialog.DialogLabel.Accept
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: dialog.labelText(accept) == "Choose")
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(tmp_path / "in" / "a.txt")])
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path.parent))
    for button in form.findChildren(QPushButton):
        button.click()
    assert form.draft.edits == {"f": "in/a.txt", "d": str(tmp_path.parent)}


def choose(form, title):
    menu = form.findChild(QPushButton).menu()
    menu.aboutToShow.emit()
    actions = [action for each in (menu, *menu.findChildren(QMenu)) for action in each.actions()]
    next(action for action in actions if action.text() == title).trigger()


@pytest.mark.parametrize("stored", [SAVED, "written by hand"])
def test_a_saved_secret_is_never_in_its_widget(open_form, type_in, stored):
    form = open_form(SECRET, {"password": stored})
    form.focus_field("other")
    type_in("x")
    assert form.draft.edits == {"other": "x"}
    assert form.input("password").text() == ""
    form.secret_names = lambda: ["Audit.password"]
    form.refresh()
    assert "Saved" in form.input("password").placeholderText()


def test_typing_replaces_a_secret_and_deleting_that_keeps_it(open_form, press, type_in):
    form = open_form(SECRET, {"password": SAVED})
    type_in("ab")
    assert form.draft.get("password") == "ab"
    press("Backspace", "Backspace")
    assert not form.draft.is_dirty


def test_the_eye_reveals_a_secret_only_until_it_is_saved(open_form, type_in, save):
    form = open_form(SECRET)
    line = form.input("password")
    type_in("ab")
    assert line.echoMode() == QLineEdit.EchoMode.Password
    choose(form, "Show what was typed")
    assert line.displayText() == "ab"
    save(form, password=SAVED)
    assert (line.text(), line.echoMode()) == ("", QLineEdit.EchoMode.Password)


def test_a_secret_can_be_cleared_or_shared(open_form):
    form = open_form(SECRET, {"password": SAVED})
    form.secret_names = lambda: ["R&D"]
    choose(form, "Clear")
    assert form.draft.settings() == {}
    choose(form, "R&&D")
    assert form.draft.get("password") == "${secret:R&D}"
    assert "R&D" in form.input("password").placeholderText()


def test_a_secret_from_a_variable_is_shown_as_such(open_form):
    assert (
        open_form(SECRET, {"password": "${env:PW}"}).input("password").placeholderText()
        == "${env:PW}"
    )
