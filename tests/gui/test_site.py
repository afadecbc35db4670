"""All Environments, the filter by state, the tab in front, reasons, CSV files and the manual."""

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication

from admin_gui.actions.environments import lifecycle
from admin_gui.environment.operations import OperationLog
from admin_gui.gui.app.counterpart import counterpart
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.manual import pages, topics
from admin_gui.gui.manual.window import ManualWindow
from admin_gui.gui.pages.page import PageKind


@pytest.fixture
def folders(tmp_path):
    """Three environments with the Demo's contents, by name."""
    names = ("Demo", "Test", "Production")
    return {name: lifecycle.create(tmp_path / name, demo=True) for name in names}


def test_the_environment_that_needs_the_operator_comes_first_and_says_why(operator, folders):
    window = operator.start(keep_overview=True)
    page = window.tabs.currentWidget()
    operator.until(lambda: page.headline.title.text() == "No environment is running")
    (folders["Test"] / "packages" / "audit_trail.py").unlink()
    operator.until(lambda: page.headline.title.text() == "1 of 3 environments needs you")
    first = page.listing.texts()[0]
    environments = window.workspace.environments
    titles = {name: environments[operator.path(folder)].title for name, folder in folders.items()}
    assert first[0] == titles["Test"]
    assert "audit_trail.py" in first[-1]
    operator.until(lambda: window.all_environments.count == 1)

    page.listing.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
    assert [row[0] for row in page.listing.texts()] == sorted(titles.values())
    page.listing.table.selectRow(1)
    operator.qtbot.keyClick(page.listing.table, Qt.Key.Key_Return)
    assert operator.tabs() == ["All Environments", "Overview [Production]"]


def test_the_filter_finds_a_state_and_follows_it(operator, folders, admin):
    window = operator.start(folders["Demo"])
    window.sidebar.filter.setText("disabled")
    assert operator.rows() == []
    admin("set", folders["Test"], "Audit", "@enabled=false")
    operator.until(lambda: operator.rows() == ["Test", "Targets", "Audit Trail", "Audit"])


HELD = """
    import time

    from admin_gui.sdk import AbstractTarget

    class Held(AbstractTarget):
        def populate(self, event):
            while (self.environment_folder / "hold").exists():
                self.still_working()
                time.sleep(0.05)
"""


def test_lag_in_another_environment_shows_in_the_tree_its_filter_and_its_count(
    operator, folders, admin, write
):
    folder = folders["Production"]
    admin("register", folder, write("held.py", HELD))
    admin("add", folder, "target", "Slow", "Held")
    admin("configure", folder, "alertLag=0.1")
    (folder / "hold").touch()
    window = operator.start(folders["Demo"])
    admin("start", folder, "Slow")
    try:
        operator.until(lambda: operator.badge("Production").word == "Lagging")
        assert operator.badge("Production").colour == "warning"
        operator.until(lambda: window.all_environments.count == 1)
        window.sidebar.filter.setText("lag")
        operator.until(lambda: "Slow" in operator.rows())
        assert operator.badge("Slow").word == "Lagging"
    finally:
        (folder / "hold").unlink()
        admin("stop", folder)
    operator.until(lambda: window.all_environments.count == 0)


def test_the_tab_in_front_is_always_of_the_selected_environment(operator, folders):
    window = operator.start(folders["Demo"])
    editor = window.tabs.edit(operator.path(folders["Production"]), "Audit")
    for name in ("Test", "Demo"):
        window.workspace.select(Node(NodeKind.ENVIRONMENT, operator.path(folders[name])))
        operator.until(
            lambda name=name: window.tabs.currentWidget().folder == operator.path(folders[name])
        )
    assert operator.tabs() == ["Audit [Production]", "Overview [Demo]"]

    counts = Node(NodeKind.ENTRY, operator.path(folders["Production"]), "Counts")
    window.workspace.select(counts)
    operator.until(lambda: window.tabs.currentWidget() is editor)
    assert window.workspace.selected == counts
    operator.choose("Close All")
    assert window.workspace.selected == counts


def test_the_demo_is_never_proposed_as_the_other_side(operator, folders):
    environments = operator.start(folders["Test"]).workspace.environments
    test = operator.path(folders["Test"])
    production = operator.path(folders["Production"])
    assert counterpart(environments, test) == production
    assert counterpart(environments, production) == test


def test_unused_built_in_types_are_folded_away(operator, opened):
    assert "Other types" in operator.rows()
    assert "Web Service" not in operator.rows()
    operator.expand("Other types")
    assert "Web Service" in operator.rows()


def test_the_tabs_of_a_target_follow_its_new_name(operator, opened):
    operator.select("Warehouse")
    operator.choose("Contents")
    operator.open("Audit")
    operator.select("Warehouse")
    before = operator.tabs()
    operator.choose("Rename", operator.filling("Rename", Name="Store"))
    assert operator.tabs() == [title.replace("Warehouse", "Store") for title in before]


def test_a_reason_goes_from_the_question_into_the_history_and_its_file(
    operator, folders, admin, tmp_path
):
    folder = folders["Production"]
    admin("configure", folder, "@protected=true")
    window = operator.start(folder)

    def give_reason(box):
        operator.type("Reason", "=Ticket 7", box)
        operator.press("Start", box)

    try:
        operator.choose("Start", give_reason)
        operator.until(lambda: OperationLog(folder).read() and not window.activity.busy)
    finally:
        admin("stop", folder, "--yes")
    operator.choose("History")
    page = window.tabs.currentWidget()
    operator.until(lambda: page.listing.rows)
    listed = [row[-1] for row in page.listing.texts()]
    assert listed[:2] == ["Stopped the adapter", "Started the adapter. Reason: =Ticket 7"]
    operator.press("Save as CSV", page, operator.picking(tmp_path / "history.csv"))
    assert '"\'=Ticket 7"' in (tmp_path / "history.csv").read_text("utf-8-sig")


def test_details_begin_with_the_cause_and_can_be_copied(operator, opened, admin):
    (opened / "in-the-way").touch()
    admin("set", opened, "Audit", "folder=in-the-way/audit")
    reason = operator.check()["Audit"][-1]
    operator.press("Details")
    operator.press("Copy")
    assert QApplication.clipboard().text().startswith(reason)


def test_f1_opens_the_manual_at_what_is_shown_with_links_and_pictures(operator, opened):
    operator.open("Warehouse")
    operator.choose("Help for What Is Shown")
    browser = operator.window.findChild(ManualWindow).browser
    assert browser.page == "database.md"
    browser.anchorClicked.emit(QUrl("promotion.md#history"))
    assert browser.textCursor().block().text() == "History"
    picture = QTextDocument.ResourceType.ImageResource
    assert not browser.document().resource(picture, QUrl("images/promote.png")).isNull()
    browser.go_back()
    assert browser.page == "database.md"


def test_each_topic_is_in_the_manual():
    manual = pages.read()
    assert set(topics.OF_PAGES) == set(PageKind)
    tables = (topics.OF_PAGES, topics.OF_VIEWS, topics.OF_BUILT_IN_TYPES)
    for topic in [topics.PACKAGES, *(each for table in tables for each in table.values())]:
        page, _, anchor = topic.partition("#")
        lines = manual.pages[page].splitlines()
        headings = [line.lstrip("# ") for line in lines if line.startswith("#")]
        assert anchor in ["", *map(pages.anchor_of, headings)], topic
