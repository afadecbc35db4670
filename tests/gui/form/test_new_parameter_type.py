"""A new parameter type takes one class and one widget, and then works everywhere."""

import json
import runpy
from datetime import date
from pathlib import Path

import pytest
from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QDateEdit

from admin_gui.actions.environments import lifecycle
from admin_gui.gui.form.field import FormField
from admin_gui.gui.form.field_types import FIELD_TYPES
from admin_gui.model.packages import Package, PackageForm
from admin_gui.packages.scan import catalog
from admin_gui.sdk.parameters.base import PARAMETER_TYPES

DATE_PARAMETER = Path(__file__).with_name("date_parameter.py")
TARGET = """
import json

from admin_gui.sdk import AbstractTarget, Table


class Diary(AbstractTarget):
    def getMetadata(self):
        return [
            Date("since", "Since", earliest="2000-01-01", default=date(2020, 2, 29)),
            Table("holidays", "Holidays", [Date("day", "Day")]),
        ]

    def isServiceOkay(self):
        days = [self.parameters["since"], self.parameters["holidays"][0]["day"]]
        received = self.environment_folder.parent / "received.json"
        received.write_text(json.dumps([day.toordinal() for day in days]))
        return True
"""


class DateField(FormField):
    """Edits a day."""

    def _build(self):
        self.widget = QDateEdit(self.host.parent, displayFormat="yyyy-MM-dd")
        self.widget.dateChanged.connect(self._date_changed)

    def _fill(self, text):
        self.widget.setDate(QDate.fromString(text, Qt.DateFormat.ISODate))

    def _date_changed(self, day):
        self._report(day.toString(Qt.DateFormat.ISODate))


@pytest.fixture
def package(write, monkeypatch):
    """Adds the type to this process. The package brings it into the processes that load it."""
    runpy.run_path(str(DATE_PARAMETER))
    monkeypatch.setitem(FIELD_TYPES, "date", DateField)
    yield write("diary.py", DATE_PARAMETER.read_text() + TARGET)
    del PARAMETER_TYPES["date"]


@pytest.fixture
def scanned_layout(package):
    (scan,) = catalog.scan([Package(PackageForm.PATH, str(package))], 60)
    return scan.types[0].parameters


@pytest.fixture
def folder(package, admin, tmp_path):
    folder = lifecycle.create(tmp_path / "Test")
    admin("register", folder, package)
    admin("add", folder, "target", "Notes", "Diary")
    return folder


def test_a_scan_carries_the_type_with_its_own_arguments(scanned_layout):
    since = scanned_layout[0]
    assert since.earliest == "2000-01-01"
    assert since.value(None) == date(2020, 2, 29)


def test_the_editor_shows_its_widget_and_its_errors(scanned_layout, open_form):
    form = open_form(scanned_layout)
    assert form.input("since").date() == QDate(2020, 2, 29)
    form.input("since").setDate(QDate(1999, 1, 2))
    assert form.draft.edits == {"since": "1999-01-02"}
    assert form.input("since").accessibleDescription() == "Must not be before 2000-01-01."


def test_a_cell_is_edited_in_its_widget(scanned_layout, open_form, press):
    form = open_form(scanned_layout, {"holidays": [{"day": "2027-05-01"}]})
    form.focus_field("holidays", (0, "day"))
    press("F2", "Up", "Return")
    assert form.draft.get("holidays") == [{"day": "2028-05-01"}]


def test_without_a_widget_it_is_typed_as_text(scanned_layout, open_form, monkeypatch):
    monkeypatch.delitem(FIELD_TYPES, "date")
    assert open_form(scanned_layout).input("since").text() == "2020-02-29"


def test_set_stores_its_normal_form_and_the_target_gets_its_value(folder, admin):
    admin("set", folder, "Notes", "since=20270131", 'holidays=[{"day": "2027-05-01"}]')
    assert "2027-01-31" in (folder / "context.xml").read_text()
    admin("check", folder)
    received = json.loads((folder.parent / "received.json").read_text())
    assert list(map(date.fromordinal, received)) == [date(2027, 1, 31), date(2027, 5, 1)]


def test_set_refuses_in_its_words(folder, admin):
    assert "Must be a date" in admin("set", folder, "Notes", "since=soon", status=1).stderr
