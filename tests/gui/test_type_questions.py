"""Rules across fields, choices from the server, and a source's Try, through the window."""

import os

import pytest
from PySide6.QtCore import Qt

from admin_gui.actions.environments import lifecycle
from tests.actions.settings import asked_types
from tests.fixtures import Site
from tests.gui.test_several import click


@pytest.fixture
def shop(operator, tmp_path):
    site = asked_types.set_up(Site(lifecycle.create(tmp_path / "Shop")))
    operator.start(site.folder)
    return site


def error_at(operator, label):
    return operator.field(label).accessibleDescription()


def test_a_broken_rule_shows_at_its_field_and_goes_with_the_next_edit(operator, shop):
    operator.open("Range")
    operator.type("Low", "10")
    operator.until(lambda: "Must be at least 10." in error_at(operator, "High"))
    assert all(process != os.getpid() for _, process in asked_types.questions(shop))
    operator.type("Low", "2")
    assert error_at(operator, "High") == ""


def test_an_answer_about_earlier_values_never_shows(operator, shop):
    editor = operator.open("Range")
    shown = []
    editor.rules.changed.connect(lambda: shown.append(editor.draft.broken_rules))
    operator.type("Low", "77")
    operator.until(lambda: 77 in dict(asked_types.questions(shop)))
    operator.type("Low", "20")
    (shop.folder / "go").touch()
    operator.until(lambda: not editor.rules.is_waiting)
    assert [faults["high"].strip() for faults in shown] == ["Must be at least 20."]


def test_a_value_is_chosen_from_what_the_unsaved_server_offers(operator, shop):
    editor = operator.open("Range")

    def read_the_failure(dialog):
        operator.until(lambda: not dialog.is_busy)
        assert "Enter the server first" in dialog.notice.message.text()
        operator.press("Cancel", dialog)

    def choose_the_bottom(dialog):
        operator.until(lambda: not dialog.is_busy)
        operator.type("Search", "BOT", dialog)
        operator.press("Choose", dialog)

    operator.press("Choose", editor, read_the_failure)
    assert editor.draft.get("shelf") == "top"
    operator.type("Server", "a")
    operator.press("Choose", editor, choose_the_bottom)
    assert editor.draft.get("shelf") == "a-bottom"


def test_try_shows_a_sources_first_events_with_unsaved_values(operator, shop):
    operator.open("Clock")
    operator.type("Last", "2")

    def answer(dialog):
        operator.until(lambda: not dialog.is_busy)
        assert dialog.listing.texts() == [["insert", "TICKS ISN 1"], ["insert", "TICKS ISN 2"]]
        assert "ISN" in dialog.details.toPlainText()
        operator.press("Close", dialog)

    operator.choose("Try", answer)


def edit_two_ranges(operator, shop, answer):
    shop.add("Wide", {"shelf": "top", "high": "50"}, "Ranged")
    operator.until(lambda: "Wide" in str(operator.rows()))
    operator.select("Range")
    click(operator, "Wide", Qt.KeyboardModifier.ControlModifier)
    operator.choose("Edit Selected", answer)


def test_the_editor_of_several_names_the_target_whose_rule_an_edit_breaks(operator, shop):
    shown = []

    def answer(dialog):
        for low in ("10", "2"):
            operator.type("Low", low, dialog)
            operator.until(lambda: not dialog.rules.is_waiting)
            shown.append(dialog.form.input("high").accessibleDescription())
        operator.press("Save", dialog)

    edit_two_ranges(operator, shop, answer)
    assert ["Range: Must be at least 10." in text for text in shown] == [True, False]


def test_the_editor_of_several_gives_all_a_value_from_the_server(operator, shop):
    def choose_the_first(dialog):
        operator.until(lambda: not dialog.is_busy)
        operator.press("Choose", dialog)

    def answer(dialog):
        operator.type("Server", "a", dialog)
        operator.press("Choose", dialog, choose_the_first)
        operator.press("Save", dialog)

    edit_two_ranges(operator, shop, answer)
    assert [shop.entry(name).settings["shelf"] for name in ("Range", "Wide")] == ["a-top"] * 2
