"""An address as one text and as fields."""

import pytest
from PySide6.QtWidgets import QWidget

from admin_gui.sdk import Address

KINDS = {"sqlite": "SQLite", "postgresql": "PostgreSQL", "db2": "DB2"}


@pytest.fixture
def address(open_form):
    def address(text):
        parameter = Address("url", "URL", KINDS, file_kinds=["sqlite"], settings_kind="db2")
        return open_form([parameter], {"url": text})

    return address


def part(form, name):
    (found,) = (each for each in form.findChildren(QWidget) if each.accessibleName() == name)
    return found


def test_an_edit_in_a_field_changes_only_that_part_and_is_undone(address, type_in, press):
    form = address("postgres://u:${secret:a/b}@[::1]:5432/h%20r?b=2&a=1")
    assert [part(form, name).text() for name in ("Host", "Port")] == ["[::1]", "5432"]
    assert not form.draft.is_dirty
    part(form, "Port").setFocus()
    press("Ctrl+A")
    type_in("6543")
    edited = "postgres://u:${secret:a/b}@[::1]:6543/h%20r?b=2&a=1"
    assert form.draft.get("url") == form.input("url").text() == edited
    press("Ctrl+Z")
    assert not form.draft.is_dirty
    assert part(form, "Port").text() == "5432"


def test_the_fields_follow_the_text(address, type_in, press):
    form = address("sqlite:///out/a.db")
    assert part(form, "File").text() == "out/a.db"
    assert not part(form, "Host").isVisible()
    press("Ctrl+A")
    type_in("hostname=h;DATABASE=d;Security=SSL")
    assert part(form, "Kind").currentText() == "DB2"
    assert part(form, "Options").text() == "Security=SSL"
    part(form, "Port").setFocus()
    type_in("1")
    assert form.draft.get("url") == "hostname=h;DATABASE=d;Security=SSL;PORT=1"


def test_another_kind_and_back_loses_nothing(address, press):
    form = address("postgresql://h:1/d")
    part(form, "Kind").setFocus()
    press("Up")
    assert form.draft.get("url") == "sqlite:///d"
    press("Down")
    assert not form.draft.is_dirty


def test_a_text_that_has_no_parts_leaves_the_fields_off(address):
    form = address("${env:DATABASE_URL}")
    assert form.input("url").text() == "${env:DATABASE_URL}"
    assert not part(form, "Host").isEnabled()
