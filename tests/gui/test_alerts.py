"""Mutes, the test alert and the support bundle, as the window offers them."""

import zipfile

from admin_gui.model.saved_settings import Assignments
from admin_gui.service import Host
from tests.adapter.webhook import serving


def mutes(folder):
    return [mute.name for mute in Host().environment(folder).observing.overview().mutes]


def test_the_selected_target_is_muted_and_unmuted(operator, opened):
    operator.select("Audit")
    assert not operator.action("Unmute Alerts").isEnabled()
    operator.choose("Mute Alerts", "Mute")
    assert mutes(opened) == ["Audit"]
    operator.until(lambda: operator.action("Unmute Alerts").isEnabled())
    operator.choose("Unmute Alerts")
    assert mutes(opened) == []


def test_a_test_alert_reaches_the_saved_receiver(operator, opened):
    with serving() as webhook:
        values = {"alerts": f'[{{"url": "{webhook.url}"}}]'}
        Host().environment(opened).settings.assign("", Assignments(values=values))
        operator.choose("Send a Test Alert", "OK")
        assert webhook.titles == ["Demo: This is a test alert"]


def test_a_support_bundle_is_saved_where_the_user_says(operator, opened, tmp_path):
    path = tmp_path / "bundle.zip"
    operator.choose("Support Bundle", "Save", operator.picking(path))
    with zipfile.ZipFile(path) as archive:
        assert "status.json" in archive.namelist()
        assert "problems.json" not in archive.namelist()
