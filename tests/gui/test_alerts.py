"""Mutes, the test alert and the support bundle, as the window offers them."""

import zipfile

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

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


def test_a_receiver_that_is_entered_in_the_window_is_kept_secret_and_gets_the_test(
    operator, opened
):
    editor = operator.window.tabs.edit(operator.path(opened), "")
    with serving() as webhook:
        table = operator.field("Send alerts to")
        table.setFocus()
        QApplication.clipboard().setText(f"On call\t{webhook.url}")
        operator.qtbot.keyClick(table, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
        operator.type("Alert at a lag of (seconds)", "77")
        operator.choose("Save")
        assert not editor.is_dirty
        operator.choose("Send a Test Alert", "OK")
    assert operator.messages[-1] == "Receiver 1 (On call) has taken the test."
    saved = (opened / "context.xml").read_text()
    assert 'alertLag="77"' in saved
    assert webhook.address not in saved
