"""Where the adapter stops by its own rules, the window is red and shows the whole way on."""

# ruff: noqa: F811 (fixtures of other folders are imported, and then named as arguments)

import pytest
from PySide6.QtWidgets import QAbstractButton

from tests.adapter.conftest import bare_plant, plant, recorder_scans  # noqa: F401
from tests.adapter.lines import commit, insert
from tests.gui.test_health import row_of, view


def monitor_with_failure(operator, plant):
    operator.start(plant.folder)
    operator.choose("Start")
    monitor = view(operator, "Monitor")
    operator.until(lambda: row_of(operator, "Test") == ("Failed", "error"))
    operator.until(monitor.trouble.isVisible)
    return monitor


@pytest.fixture
def misspelt(plant):
    plant.feed(insert(0, BIRTH="1970"))
    plant.target(**{"@omit": "BRITH"})
    return plant


def test_a_long_cause_is_shown_to_its_last_way_on(operator, plant):
    plant.feed(insert(0) | {"dbid": 12, "fnr": 11}, insert(0) | {"dbid": 14, "fnr": 11})
    plant.target()
    monitor = monitor_with_failure(operator, plant)
    assert "sameOrigins" in monitor.trouble.message.text()


def test_a_target_that_has_failed_on_a_setting_is_red(operator, misspelt):
    monitor_with_failure(operator, misspelt)
    operator.until(
        lambda: "Out" in operator.window.workspace.invalid.get(operator.path(misspelt.folder), ())
    )
    assert row_of(operator, "Out") == ("Failed", "error")


def test_a_failure_on_a_setting_offers_no_setting_aside(operator, misspelt):
    monitor = monitor_with_failure(operator, misspelt)
    titles = [button.text() for button in monitor.trouble.findChildren(QAbstractButton)]
    assert "Edit" in titles
    assert "Set Aside…" not in titles


def test_a_failure_on_a_setting_is_one_problem(operator, misspelt):
    monitor_with_failure(operator, misspelt)
    workspace = operator.window.workspace
    operator.until(lambda: "Out" in workspace.invalid.get(operator.path(misspelt.folder), ()))
    found = workspace.problems[operator.path(misspelt.folder)]
    assert [problem.key for problem in found if problem.name == "Out"] == ["@omit"]


def test_a_failure_leads_to_the_editor(operator, misspelt):
    monitor = monitor_with_failure(operator, misspelt)
    operator.press("Edit", monitor)
    assert operator.window.tabs.editor.title == "Out"


def test_a_source_that_was_cut_short_can_be_retried_once_it_is_complete(operator, bare_plant):
    bare_plant.feed(insert(0, tx="7"))
    bare_plant.source("In", source="events.jsonl", follow="false")
    bare_plant.target()
    monitor = monitor_with_failure(operator, bare_plant)
    assert "the commit of 1 event (tx 7)" in monitor.trouble.message.text()
    bare_plant.feed(commit("7"))
    operator.press("Retry Now", monitor)
    operator.until(lambda: bare_plant.numbers() == [0])


def test_a_paused_source_does_not_claim_to_have_read_all(plant):
    plant.limit_journal(0.01)
    plant.feed(insert(0))
    plant.target()
    plant.start()
    plant.until(lambda: plant.reading("In").progress == 1)
    plant.stop("Out")
    plant.feed(*[insert(number, PAD="x" * 1000) for number in range(1, 20_000)])
    plant.until(lambda: plant.worker("In").state == "Paused")
    plant.until(lambda: plant.reading("In").progress < 1)
