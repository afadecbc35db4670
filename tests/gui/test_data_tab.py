"""The Data tab chooses what a target gets, and shows it before anything is saved."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItemIterator

from admin_gui.actions.running import previewing
from admin_gui.adapter.journal.store import journal_path
from admin_gui.gui.data.file_tree import TreeColumn
from admin_gui.model.editor_layout import EditorTab
from tests.fixtures import run_until_idle

FIELDS = [
    {"name": "ISN", "type": "integer"},
    {"name": "NAME", "type": "string", "length": 20},
    {"name": "BIRTH", "type": "integer"},
    {"name": "COUNTRY", "type": "string", "length": 3},
]


def events():
    yield {"op": "create", "file": "EMPLOYEES", "key": ["ISN"], "fields": FIELDS}
    for isn in range(1, 31):
        country = "USA" if isn % 2 else "F"
        data = {"ISN": isn, "NAME": f"N{isn}", "BIRTH": 716942, "COUNTRY": country}
        yield {"op": "insert", "file": "EMPLOYEES", "data": data}
    yield {"op": "insert", "file": "VEHICLES", "data": {"ISN": 1, "MAKE": "FORD"}}


@pytest.fixture
def staff(site):
    """The site with a source that has not run, and the target Store on an SQLite file."""
    lines = "".join(f"{json.dumps(event)}\n" for event in events())
    (site.folder / "events.jsonl").write_text(lines)
    site.remove("Audit")
    site.add("In", {"source": "events.jsonl"}, "Event File", "source")
    site.add("Store", {"url": "sqlite:///store.db"}, "Database")
    return site


class DataUser:
    """Works in the Data tab of Store."""

    def __init__(self, operator, site):
        self.operator = operator
        operator.start(site.folder).resize(1400, 900)
        self.editor = operator.open("Store")
        self.editor.form.show_tab(EditorTab.DATA)
        self.tab = self.editor.form.data_tab
        self.wait()

    def wait(self):
        self.operator.until(lambda: self.tab.is_up_to_date)

    def row(self, name):
        self.wait()
        rows = (each.value() for each in QTreeWidgetItemIterator(self.tab.tree))
        return next(row for row in rows if row.text(0) == name)

    def is_ticked(self, name):
        return self.row(name).checkState(0) == Qt.CheckState.Checked

    def toggle(self, name):
        self.tab.tree.setCurrentItem(self.row(name))
        self.operator.qtbot.keyClick(self.tab.tree, Qt.Key.Key_Space)

    def enter(self, name, column, text):
        tree = self.tab.tree
        index = tree.indexFromItem(self.row(name), column)
        position = tree.visualRect(index).center()
        self.operator.qtbot.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, pos=position)
        cell = tree.indexWidget(index)
        self.operator.qtbot.keyClicks(cell, text)
        self.operator.qtbot.keyClick(cell, Qt.Key.Key_Return)
        self.operator.until(lambda: tree.state() == tree.State.NoState)

    def records(self):
        self.wait()
        return self.tab.outcome.records.given.records


def test_ticks_a_name_and_a_condition_show_records_and_tables_and_save_as_one(operator, staff):
    assert run_until_idle(staff.folder) == (0, "")
    saved = staff.context.read_text()
    user = DataUser(operator, staff)
    assert user.row("NAME").text(TreeColumn.SAMPLE) == "N1"
    operator.press("Only This File")
    user.toggle("BIRTH")
    user.enter("NAME", TreeColumn.NEW_NAME, "SURNAME")
    operator.type("Condition", "COUNTRY = 'USA'")
    assert user.records()[1] == {"ISN": "3", "SURNAME": "N3", "COUNTRY": "USA"}
    assert user.tab.verdict.text() == "Matching: 15 of 30 kept records."

    user.tab.outcome.bar.setCurrentIndex(1)
    user.wait()
    assert "SURNAME" in user.tab.outcome.tables.toPlainText()
    assert staff.context.read_text() == saved

    operator.choose("Save", "Decide Later")
    settings = staff.entry("Store").settings
    assert settings["@files"] == "EMPLOYEES"
    assert settings["@omit"] == "EMPLOYEES.BIRTH"
    assert settings["@mapping"] == [{"file": "EMPLOYEES", "field": "NAME", "name": "SURNAME"}]
    assert settings["@filter"] == [{"file": "EMPLOYEES", "where": "COUNTRY = 'USA'"}]


def test_a_source_that_has_never_run_is_shown_without_moving_it(operator, staff):
    user = DataUser(operator, staff)
    user.enter("BIRTH", TreeColumn.CONVERSION, "natural-date")
    assert user.records()[0]["BIRTH"] == "1962-12-04"
    assert not journal_path(staff.folder).exists()


def test_the_last_file_cannot_be_unticked(operator, staff):
    user = DataUser(operator, staff)
    user.toggle("VEHICLES")
    user.toggle("EMPLOYEES")
    assert "A target needs a file" in user.tab.notice.message.text()
    assert user.is_ticked("EMPLOYEES")
    assert user.editor.draft.get("@files") == "EMPLOYEES"


def test_one_undo_goes_back_through_all_tabs(operator, staff):
    user = DataUser(operator, staff)
    operator.type("Condition", "ISN > 20")
    operator.type("Description", "changed")
    operator.choose("Undo")
    assert user.editor.form.tab == EditorTab.SETTINGS
    operator.choose("Undo")
    assert user.editor.form.tab == EditorTab.DATA
    assert user.tab.condition.text() == ""
    assert not user.editor.is_dirty


def test_a_faulty_condition_is_told_beside_it_and_marked_on_its_tab(operator, staff):
    user = DataUser(operator, staff)
    operator.type("Condition", "COUNTRY = 'USA")
    assert user.tab.verdict.text() == "A quote (') is not closed."
    bar = user.editor.form.bar
    assert [not bar.tabIcon(index).isNull() for index in range(3)] == [False, True, False]


def test_the_condition_completes_a_name(operator, staff):
    condition = DataUser(operator, staff).tab.condition
    operator.type("Condition", "ISN > 1 AND cou")
    operator.qtbot.keyClick(condition.names.popup(), Qt.Key.Key_Return)
    assert condition.text() == "ISN > 1 AND COUNTRY "


def test_a_problem_leads_to_the_tab_of_its_field(operator, staff):
    staff.type_in('name="Store"', 'name="Store" callLimit="soon"')
    window = operator.start(staff.folder)
    problems = window.workspace.problems
    operator.until(lambda: any(each.key for each in problems.get(operator.path(staff.folder), ())))
    window.views.problem_chosen.emit(
        next(each for each in problems[operator.path(staff.folder)] if each.key)
    )
    assert window.tabs.editor.form.tab == EditorTab.DELIVERY


def test_a_typo_is_told_although_the_source_has_never_run(operator, staff):
    user = DataUser(operator, staff)
    operator.type("Condition", "CUONTRY = 'USA'")
    assert "Do you mean COUNTRY?" in user.tab.verdict.text()


def test_colliding_names_are_an_error_although_the_source_has_never_run(operator, staff):
    user = DataUser(operator, staff)
    user.enter("NAME", TreeColumn.NEW_NAME, "COUNTRY")
    assert "would both be called COUNTRY" in user.tab.notice.message.text()


def test_a_left_out_key_is_marked_although_the_source_has_never_run(operator, staff):
    staff.save({"@omit": "EMPLOYEES.ISN"}, name="Store")
    user = DataUser(operator, staff)
    assert "A mirror needs ISN" in user.editor.form.bar.tabToolTip(1)


def test_a_file_with_a_faulty_condition_does_not_show_the_records_of_another(operator, staff):
    user = DataUser(operator, staff)
    operator.type("Condition", "ISN >")
    user.tab.tree.setCurrentItem(user.row("VEHICLES"))
    user.tab.tree.setCurrentItem(user.row("EMPLOYEES"))
    user.wait()
    assert "once the condition is correct" in user.tab.outcome.message.advice.text()


def test_a_name_that_is_being_typed_outlasts_a_new_list_of_files(operator, staff):
    user = DataUser(operator, staff)
    tree = user.tab.tree
    tree.setCurrentItem(user.row("NAME"))
    operator.qtbot.keyClick(tree, Qt.Key.Key_F2)
    tree.indexWidget(tree.currentIndex()).setText("SURNAME")
    user.editor.form.apply({"@source": "In"}, "Edit Source")
    assert user.row("NAME").text(TreeColumn.NEW_NAME) == "SURNAME"


@pytest.fixture
def previews(monkeypatch):
    """The settings of each preview that is asked for."""
    asked = []
    preview = previewing.preview

    def noting(loaded, entry, settings, cancel):
        asked.append(settings)
        return preview(loaded, entry, settings, cancel)

    monkeypatch.setattr(previewing, "preview", noting)
    return asked


def looking_at_tables(operator, site):
    user = DataUser(operator, site)
    user.tab.outcome.bar.setCurrentIndex(1)
    user.wait()
    return user


def test_the_tables_follow_edits_and_outlast_a_slip_while_the_target_can_connect(operator, staff):
    user = looking_at_tables(operator, staff)
    user.enter("NAME", TreeColumn.NEW_NAME, "COUNTRY")
    user.enter("NAME", TreeColumn.NEW_NAME, "SURNAME")
    user.wait()
    assert "SURNAME" in user.tab.outcome.tables.toPlainText()


@pytest.mark.local_service(reason="it patches this process")
def test_a_failed_connection_is_tried_again_only_on_request(operator, staff, previews):
    (staff.folder / "store.db").mkdir()
    user = looking_at_tables(operator, staff)
    assert "Not connected" in user.tab.outcome.tables.toPlainText()
    user.enter("NAME", TreeColumn.NEW_NAME, "SURNAME")
    user.wait()
    assert len(previews) == 1
    operator.press("Show Tables")
    user.wait()
    assert "SURNAME" in user.tab.outcome.tables.toPlainText()


@pytest.mark.local_service(reason="it patches this process")
def test_a_half_typed_password_is_not_tried_unbidden(operator, staff, previews):
    user = looking_at_tables(operator, staff)
    operator.type("Password", "hal")
    user.editor.form.show_tab(EditorTab.DATA)
    user.wait()
    assert len(previews) == 1


def test_a_fault_marks_the_row_of_its_field_and_of_its_file_until_it_is_mended(operator, staff):
    def marked():
        names = ["EMPLOYEES", "ISN", "NAME", "BIRTH", "VEHICLES"]
        return [name for name in names if not user.row(name).icon(TreeColumn.NEW_NAME).isNull()]

    user = DataUser(operator, staff)
    user.enter("NAME", TreeColumn.NEW_NAME, "COUNTRY")
    assert marked() == ["EMPLOYEES", "NAME"]
    assert "would both be called COUNTRY" in user.row("NAME").toolTip(TreeColumn.NEW_NAME)
    user.enter("NAME", TreeColumn.NEW_NAME, "SURNAME")
    assert marked() == []
    user.toggle("ISN")
    assert marked() == ["EMPLOYEES", "ISN"]


def test_occurrences_are_numbered_from_1_as_in_the_tables(operator, staff):
    event = {"op": "insert", "file": "EMPLOYEES", "data": {"ISN": 1, "LANG": ["ENG", "FRE"]}}
    (staff.folder / "events.jsonl").write_text(f"{json.dumps(event)}\n")
    assert DataUser(operator, staff).records() == [{"ISN": "1", "LANG[1]": "ENG", "LANG[2]": "FRE"}]


def test_a_narrow_tree_gives_up_its_samples_and_cuts_no_name(operator, staff):
    user = DataUser(operator, staff)
    tree = user.tab.tree
    user.enter("NAME", TreeColumn.NEW_NAME, "A_MUCH_LONGER_SURNAME")
    user.wait()
    assert not tree.isColumnHidden(TreeColumn.SAMPLE)
    operator.window.resize(900, 600)
    operator.until(lambda: tree.isColumnHidden(TreeColumn.SAMPLE))
    for column in (TreeColumn.SOURCE_NAME, TreeColumn.NEW_NAME):
        assert tree.columnWidth(column) >= tree.sizeHintForColumn(column)
