"""Troubles of data, licences and the journal, as an adapter that really runs finds them."""

import random
import shutil
import string

import pytest

from tests.adapter.lines import insert
from tests.adapter.webhook import serving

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


def test_a_source_that_a_failed_target_has_paused_is_told(plant, webhook):
    plant.target()
    plant.limit_journal(1)
    plant.trouble(at="insert 1", do="reject")
    text = "".join(random.Random(1).choices(string.ascii_letters, k=4000))
    plant.feed(*({**insert(n), "data": {"ISN": n, "TEXT": text}} for n in range(1, 1200)))
    plant.start()
    plant.until(lambda: {"Test: Out has failed", "Test: In is paused"} <= set(webhook.titles))
