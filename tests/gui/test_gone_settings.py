"""The editor of a target whose package has renamed a parameter or a column without `formerly`."""

import pytest
from PySide6.QtWidgets import QComboBox

from tests.actions.settings.test_renamed_parameters import SAVED, cells, release


@pytest.fixture
def editor_after(operator, site):
    def editor_after(*renamed_keys):
        site.save(SAVED)
        release(site, *renamed_keys)
        assert site.loaded.view.type_of(site.entry())
        operator.start(site.folder)
        return operator.open("Audit")

    return editor_after


def test_one_button_moves_the_value_and_one_undo_takes_that_back(operator, site, editor_after):
    editor = editor_after("url")
    assert '"url" is gone' in editor.notice.message.text()
    operator.press("Move", editor)
    assert operator.field("Address").text() == "db1"
    assert not editor.notice.isVisible()
    operator.choose("Undo")
    assert editor.notice.isVisible()
    operator.press("Move", editor)
    operator.choose("Save")
    assert site.values()["host"] == "db1"
    assert "url" not in site.entry().settings


def test_the_operator_chooses_among_several_new_columns_and_drops_the_rest(
    operator, site, editor_after
):
    def choose_column(dialog):
        dialog.findChild(QComboBox).setCurrentText("Field (column)")
        dialog.accept()

    editor = editor_after("field", "salt")
    operator.press("Move To", editor, choose_column)
    operator.press("Drop", editor)
    operator.choose("Save")
    assert cells(site, "column") == ["NAME", "CITY"]
    assert cells(site, "seed") == ["", ""]


def test_typing_the_new_value_ends_the_fault_at_the_old_field(operator, editor_after):
    editor_after("url")
    assert "is gone" in operator.field("url").accessibleDescription()
    operator.type("Address", "db2")
    assert "is gone" not in operator.field("url").accessibleDescription()
