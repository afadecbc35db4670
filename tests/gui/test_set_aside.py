"""The tab Set Aside."""

import json

from admin_gui.gui.pages.set_aside_page import SetAsidePage
from tests.adapter import conftest as adapter_fixtures
from tests.adapter.lines import commit, insert
from tests.adapter.set_aside import steps
from tests.gui.far_sites import list_on
from tests.gui.test_health import row_of
from tests.gui.test_outages import come_back, go_down

bare_plant = adapter_fixtures.bare_plant
plant = adapter_fixtures.plant
recorder_scans = adapter_fixtures.recorder_scans


def open_list(operator, plant):
    operator.start(plant.folder)
    operator.choose("What Is Set Aside")
    page = operator.window.tabs.page_of(SetAsidePage, operator.path(plant.folder))
    operator.until(lambda: page.listing.rows and page.listing.rows[0].state == "Waiting")
    return page


def test_an_unreadable_line_is_mended_as_it_is_typed_and_resent(operator, plant):
    plant.target()
    plant.feed(insert(1, "a"), insert(2, "a", op="insrt"), commit("a"))
    plant.run(status=1)
    steps.set_aside(plant, "In")
    plant.start()
    page = open_list(operator, plant)
    details = page.details
    operator.until(lambda: '"insrt" is unknown' in details.verdict.text)
    operator.until(lambda: row_of(operator, "Out") == ("Set aside", "warning"))
    details.line.setPlainText("{")
    operator.until(lambda: "not valid JSON" in details.verdict.text)
    details.line.setPlainText(json.dumps(insert(2, "a")))
    operator.press("Resend", details, "Resend")
    operator.until(lambda: plant.numbers() == [1, 2])
    operator.until(lambda: page.listing.rows[0].state == "Resent")


def test_a_transaction_is_shown_with_its_record_discarded_and_accepted(operator, plant):
    plant.target()
    plant.trouble(at="insert 2", do="reject")
    plant.feed(insert(1, "a"), insert(2, "a", NAME="Ann"), commit("a"))
    plant.run(status=1)
    steps.set_aside(plant)
    page = open_list(operator, plant)
    operator.until(lambda: "NAME" in str(operator.rows(page.details.record)))
    operator.press("Discard", page.details, "Discard")
    assert "2 events" in operator.messages[-1]
    operator.until(page.accept.isVisible)
    operator.press("Accept the Difference", page.details, "Accept the Difference")
    operator.until(lambda: page.header.subtitle.text == "All is settled")


def test_a_line_that_is_mended_during_an_outage_is_not_lost(operator, remote, plant):
    plant.target()
    plant.feed(insert(1, "a"), insert(2, "a", op="insrt"), commit("a"))
    plant.run(status=1)
    steps.set_aside(plant, "In")
    plant.start()
    operator.start(list_on(remote, plant.folder, "Test"))
    operator.choose("What Is Set Aside")
    page = operator.window.tabs.currentWidget()
    operator.until(lambda: '"insrt" is unknown' in page.details.verdict.text)
    go_down(operator, remote)
    assert not page.resend.isEnabled()
    page.details.line.setPlainText("mended")
    for command in ("Close", "Quit"):
        operator.choose(command, "Cancel")
        assert "has not reached the server" in operator.messages[-1]
    come_back(operator, remote)
    operator.until(lambda: not page.has_unsent_text)
    operator.choose("Close")
    operator.choose("What Is Set Aside")
    line = operator.window.tabs.currentWidget().details.line
    operator.until(lambda: line.toPlainText() == "mended")
