"""Opens a form as a window of its own, with the keyboard in it."""

import pytest
from PySide6.QtWidgets import QApplication

from admin_gui.gui.form.form import Form
from admin_gui.gui.theme import style
from admin_gui.model.draft import Draft


@pytest.fixture
def open_form(qapp, qtbot, tmp_path):
    if not qapp.styleSheet():
        style.apply(qapp, "light")
    # qtbot holds them weakly, and one that is collected while it paints takes the process along.
    forms = []

    def open_form(layout, saved=None, size=(900, 700), **options):
        form = Form(Draft(layout, saved or {}, tmp_path), **options)
        forms.append(form)
        qtbot.addWidget(form)
        form.resize(*size)
        with qtbot.waitActive(form):
            form.show()
            form.activateWindow()
        form.focus_first()
        return form

    yield open_form
    qapp.clipboard().clear()


@pytest.fixture
def press(qtbot):
    """`press("Ctrl+A", "Del")` sends keys to whatever has the focus."""

    def press(*keys):
        for key in keys:
            qtbot.keySequence(QApplication.focusWidget(), key)

    return press


@pytest.fixture
def type_in(qtbot):
    def type_in(text):
        for letter in text:
            qtbot.keyClick(QApplication.focusWidget(), letter)

    return type_in


@pytest.fixture
def save():
    """Does to a form what a save does. `stored` is what the file holds for an edit."""

    def save(form, **stored):
        form.commit()
        form.draft.saved = form.draft.settings() | stored
        form.draft.edits = {}
        form.refresh()

    return save
