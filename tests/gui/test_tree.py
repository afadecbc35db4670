"""The tree keeps the user's place, and its filter stays within bounds."""

from admin_gui.actions.environments import lifecycle
from admin_gui.gui.tree import tree_filter
from tests.fixtures import Site


def describe(operator, folder, name, description):
    """Saves a description behind the window's back, and waits until the window has it."""
    Site(folder).save({"@description": description}, name)
    workspace = operator.window.workspace
    operator.until(
        lambda: (
            workspace.view(operator.path(folder)).entry(name).attribute("description")
            == description
        )
    )


def test_open_rows_and_the_selection_outlast_a_change(operator, opened):
    operator.expand("Packages")
    operator.window.tree.collapse(operator.index_of("Sources"))
    operator.select("Audit")
    rows = operator.rows()
    describe(operator, opened, "Dump", "changed")
    assert operator.rows() == rows
    assert [index.data() for index in operator.window.tree.selectedIndexes()] == ["Audit"]


def test_the_scroll_position_outlasts_a_change(operator, opened):
    tree = operator.window.tree
    tree.setFixedHeight(100)
    operator.select("Demo")
    operator.until(lambda: tree.verticalScrollBar().maximum() > 5)
    tree.verticalScrollBar().setValue(5)
    describe(operator, opened, "Dump", "changed")
    assert tree.verticalScrollBar().value() == 5


def test_a_type_that_was_selected_under_its_package_stays_selected_there(operator, opened):
    operator.expand("Packages")
    operator.expand("audit_trail.py")
    operator.select("Audit Trail", 1)
    describe(operator, opened, "Dump", "changed")
    assert operator.window.tree.currentIndex().parent().data() == "audit_trail.py"


def test_the_filter_follows_a_change(operator, opened):
    operator.window.sidebar.filter.setText("zebra")
    assert operator.rows() == []
    describe(operator, opened, "Dump", "zebra")
    operator.until(lambda: operator.rows() == ["Demo", "Targets", "Console Dump", "Dump"])


def test_the_filter_looks_into_closed_environments_and_leaves_them_closed(operator, tmp_path):
    first = lifecycle.create(tmp_path / "First")
    lifecycle.create(tmp_path / "Second")
    lifecycle.create(tmp_path / "Third", demo=True)
    window = operator.start(first)
    rows = operator.rows()
    window.sidebar.filter.setText("third dump")
    operator.until(lambda: operator.rows() == ["Third", "Targets", "Console Dump", "Dump"])
    window.sidebar.filter.clear()
    assert operator.rows() == rows


def test_the_filter_says_how_many_matches_it_leaves_out(operator, opened, monkeypatch):
    monkeypatch.setattr(tree_filter, "MAX_MATCHES", 2)
    sidebar = operator.window.sidebar
    left_out = len(operator.window.workspace.view(operator.path(opened)).entries()) - 2
    sidebar.filter.setText("demo")
    operator.until(lambda: sidebar.left_out.text().startswith(f"{left_out} more."))
    sidebar.filter.clear()
    assert not sidebar.left_out.isVisible()
