"""Troubles of data, licences and the journal, as an adapter that really runs finds them."""

import random
import shutil
import string

import pytest

from tests.adapter.lines import create, insert
from tests.adapter.set_aside import steps
from tests.adapter.webhook import serving
from tests.fixtures import run_until_idle

LICENSED = """
    from datetime import date, timedelta

    from admin_gui.sdk import AbstractTarget, LicenseDetails

    class Licensed(AbstractTarget):
        def license_details(self):
            return LicenseDetails(expiration_date=str(date.today() + timedelta(days=9)))

        def insert(self, event):
            pass
"""


@pytest.fixture
def webhook(plant):
    with serving() as webhook:
        plant.save({"alerts": [{"url": webhook.url}]}, "")
        yield webhook


def test_a_licence_that_ends_soon_is_told_once(plant, webhook, write):
    plant.register(shutil.copy(write("licensed.py", LICENSED), plant.folder / "licensed.py"))
    plant.target("Out", "Licensed")
    for _ in range(2):
        plant.run()
    assert webhook.titles == ["Test: Out has a licence that ends soon"]


def test_a_failed_target_that_pauses_its_source_is_told_as_that_alone(plant, webhook):
    plant.target()
    plant.limit_journal(1)
    plant.trouble(at="insert 1", do="reject")
    text = "".join(random.Random(1).choices(string.ascii_letters, k=4000))
    plant.feed(*({**insert(n), "data": {"ISN": n, "TEXT": text}} for n in range(1, 1200)))
    plant.run(status=1)
    assert "Paused." in plant.log
    assert webhook.titles == ["Test: Out has failed"]


def test_a_source_that_a_stopped_target_has_paused_is_told(plant, webhook):
    plant.target()
    plant.limit_journal(1)
    plant.start()
    plant.stop("Out")
    text = "".join(random.Random(1).choices(string.ascii_letters, k=4000))
    plant.feed(*({**insert(n), "data": {"ISN": n, "TEXT": text}} for n in range(1, 1200)))
    plant.until(lambda: "Test: In is paused" in webhook.titles)


def test_a_mirror_that_needs_a_load_is_told_until_the_operator_has_chosen(plant, webhook, admin):
    steps.add_database(plant)
    plant.feed(create(NAME="string"), insert(1, op="populate", NAME="one"))
    plant.run()
    admin("set", plant.folder, "Db", "url=sqlite:///other.db")
    run_until_idle(plant.folder)
    assert webhook.titles == ["Test: Db needs a load"]
    admin("reload", plant.folder, "Db", "--yes")
    plant.run()
    assert webhook.titles[1:] == ["Test: Db no longer needs a load"]


def test_a_table_that_is_gone_is_one_trouble(plant, webhook):
    steps.add_database(plant)
    plant.feed(create(NAME="string"), insert(1, op="populate", NAME="one"))
    plant.run()
    steps.run_sql(plant, "DROP TABLE EMP")
    plant.feed(insert(2, NAME="two"))
    run_until_idle(plant.folder)
    assert webhook.titles == ["Test: Db needs a load"]
