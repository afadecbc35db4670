"""The page Kept Records."""

# ruff: noqa: F811 (fixtures of other folders are imported, and then named as arguments)

from tests.adapter.conftest import bare_plant, plant, recorder_scans  # noqa: F401
from tests.adapter.lines import create, insert, inserts


def open_page(operator, folder):
    window = operator.start(folder)
    operator.choose("Kept Records")
    return window.tabs.currentWidget()


def states(page):
    return {row[0]: (row[4], row[6]) for row in page.listing.texts()}


def test_each_file_has_its_state_and_an_initial_state_can_be_confirmed(operator, plant):
    plant.target()
    plant.feed(create("CARS"), *inserts(3, op="populate", file="CARS"))
    plant.feed(create("PARTS"), *inserts(2, file="PARTS"))
    plant.feed(create("EMP", NAME="string"), insert(1, NAME="A"))
    plant.feed(create("EMP", NAME="string") | {"key": ["NAME"]})
    plant.feed(insert(1, op="populate", NAME="A"))
    plant.run()
    page = open_page(operator, plant.folder)
    operator.until(lambda: page.listing.rows)
    assert states(page) == {
        "CARS": ("3", "Whole"),
        "EMP": ("1", "Broken"),
        "PARTS": ("2", "Unbroken"),
    }
    assert page.headline.title.text() == "6 records in 3 files, 1 of them broken"
    assert "the fields of its key have changed" in page.listing.texts()[1][-1]

    operator.press("Confirm Initial State", page, "Confirm as Complete")
    operator.until(lambda: states(page)["EMP"] == ("1", "Whole"))
    assert page.notice.isHidden()


def test_it_says_that_none_are_kept_and_leads_to_the_limit(operator, site):
    site.save({"@recordsLimit": "0"}, "")
    page = open_page(operator, site.folder)
    operator.until(lambda: page.headline.title.text() == "No records are kept")
    operator.press("Change the Limit", page)
    assert operator.field("Kept records (MB)").text() == "0"
