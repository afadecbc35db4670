"""The window while the connection to a server breaks, hangs and comes back."""

from functools import partial

import pytest
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QAbstractButton, QApplication, QPushButton

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.environment import server_list, user_folders
from admin_gui.environment.history import History
from admin_gui.gui.app import unsettled_calls
from admin_gui.gui.dialogs.progress_dialog import ProgressDialog
from admin_gui.gui.theme import style
from admin_gui.model.connection import ConnectionFailure
from tests.actions.settings import asked_types
from tests.fixtures import Site, agreeing
from tests.gui.far_sites import SAVE, list_on
from tests.gui.test_versions import cells
from tests.gui.test_window import saved


@pytest.fixture
def running(operator, remote, tmp_path, write):
    """The environment Live on the server, which is running and shown as well."""
    site = Site(lifecycle.create(tmp_path / "Live"))
    write("Live/events.jsonl", '{"op": "insert", "file": "F", "data": {"ISN": 1}}\n')
    site.add("In", {"source": "events.jsonl"}, "Event File", "source")
    site.add("Out", {}, "Console Dump")
    operator.start(list_on(remote, site.folder, "Live"), keep_overview=True)
    operator.choose("Start")
    operator.until(lambda: operator.badge("Out").word == "Active")
    operator.until(lambda: not operator.window.activity.busy)
    yield site
    agreeing(lambda consent: steering.stop(site.folder, consent=consent))


def go_down(operator, remote, name="Test"):
    remote.refuse()
    remote.cut()
    operator.until(lambda: operator.badge(name).word == "Unreachable")


def come_back(operator, remote, name="Test"):
    # A call may notice the break before the window as a whole does.
    operator.until(lambda: operator.badge(name).word == "Unreachable")
    remote.allow()
    operator.until(lambda: operator.badge(name).word != "Unreachable")


def text_of(notice):
    return notice.message.text() if notice.isVisible() else ""


def has_green(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return style.colour("good").rgb() in memoryview(image.constBits()).cast("I")


@pytest.fixture
def cancelling(operator, monkeypatch):
    """`with cancelling("Saving"):` presses Cancel as soon as the window shows that it waits."""
    monkeypatch.setattr(unsettled_calls, "CANCELLING_SECONDS", 0)

    def cancel(doing):
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, ProgressDialog) and dialog.windowTitle().startswith(doing):
            dialog.findChild(QPushButton).click()

    return lambda doing: operator.meanwhile(partial(cancel, doing))


def test_the_tree_has_a_server_that_cannot_be_reached(operator, remote, far, tmp_path):
    remote.refuse()
    lifecycle.create(tmp_path / "Here")
    window = operator.start(far)
    assert {"Here", "Test"} <= set(operator.rows())
    assert operator.badge("Test").word == "Unreachable"
    assert "Cannot reach prod.invalid" in text_of(window.outage_notice)
    come_back(operator, remote)
    assert operator.open("Audit").title == "Audit"
    assert not window.outage_notice.isVisible()


def test_the_window_works_while_a_login_does_not_end(operator, remote, far, tmp_path):
    remote.login_script = "import sys; sys.stdin.buffer.read(); sys.exit()"
    here = lifecycle.create(tmp_path / "Here", demo=True)
    window = operator.start(here, waits_for_servers=False)
    operator.open("Audit")
    operator.type("Description", "saved here")
    operator.choose("Save")
    assert saved(here, "Audit")["@description"] == "saved here"
    assert operator.badge("Test").word == "Connecting"
    assert not window.outage_notice.isVisible()


def test_nothing_of_an_unreachable_environment_is_green(operator, remote, running):
    window = operator.window
    operator.choose("Overview")
    operator.choose("Monitor")
    operator.until(lambda: has_green(window.tabs) and has_green(window.views))
    go_down(operator, remote, "Live")
    assert not has_green(window)
    operator.choose("Startup")
    assert not has_green(window)
    come_back(operator, remote, "Live")
    operator.until(lambda: has_green(window.tabs) and has_green(window.tree))


def test_an_outage_is_told_everywhere_with_the_time_of_what_is_shown(operator, remote, running):
    window = operator.window
    editor = operator.open("Out")
    go_down(operator, remote, "Live")
    assert "Shown as it was " in text_of(window.outage_notice)
    assert window.chip.accessibleDescription() == "Unreachable"
    assert editor.state.text == "Unreachable"
    for command in ("Start", "Stop", "Check", "Test", "Add Target", "Rename"):
        assert not operator.action(command).isEnabled(), command
    operator.choose("Overview")
    assert window.tabs.currentWidget().state.text == "Unreachable"
    assert window.tabs.currentWidget().header.subtitle.text.startswith("Shown as it was ")
    operator.choose("All Environments")
    [row] = window.tabs.currentWidget().listing.texts()
    assert row[:5] == ["Live on prod.invalid", "Unreachable", "", "", ""]
    assert "prod.invalid" in row[5].partition("Shown as it was ")[0]
    assert "Shown as it was " in row[5]
    operator.choose("Problems")
    assert window.views.view("Problems").texts()[0][:3] == ["Error", row[0], "Server"]


def test_what_has_changed_during_an_outage_is_shown_after_it(operator, remote, running):
    log = operator.window.views.view("Log")
    operator.choose("Log")
    operator.until(lambda: log.lines)
    go_down(operator, remote, "Live")
    lines = len(log.lines)
    assert lines
    agreeing(lambda consent: steering.stop(running.folder, consent=consent))
    running.add("Later", {}, "Console Dump")
    come_back(operator, remote, "Live")
    assert operator.badge("Live").word == "Stopped"
    assert "Later" in operator.rows()
    operator.until(lambda: len(log.lines) > lines)


def test_a_refused_login_is_repeated_only_when_the_operator_asks(operator, remote, far):
    other = remote.other("down.invalid")
    other.refuse()
    server_list.remember(other.path("/srv/Other"), "Other")
    remote.refuse(ConnectionFailure.LOGIN_REFUSED)
    window = operator.start(far)
    operator.until(lambda: other.starts >= 3)
    assert remote.starts == 1
    remote.allow()
    operator.press("Reconnect", window.outage_notice)
    operator.until(lambda: "Audit" in operator.rows())


def test_edits_outlast_an_outage(operator, remote, site, far_editor):
    operator.type("Text", "before")
    go_down(operator, remote)
    operator.type("Address", "during")
    operator.choose("Save", "OK")
    assert "Your edits stay here" in operator.messages[-1]
    come_back(operator, remote)
    operator.choose("Save")
    assert (site.values()["text"], site.values()["url"]) == ("before", "during")


def test_a_new_password_is_no_conflict_after_an_outage(operator, remote, site, far):
    site.save({"password": "old-word"})
    operator.start(far)
    editor = operator.open("Audit")
    operator.type("Password", "new-word")
    go_down(operator, remote)
    come_back(operator, remote)
    assert not editor.draft.conflicts
    operator.choose("Save")
    assert site.values()["password"] == "new-word"


def test_a_password_that_was_changed_during_an_outage_is_a_conflict(operator, remote, site, far):
    site.save({"password": "old-word"})
    operator.start(far)
    editor = operator.open("Audit")
    operator.type("Password", "new-word")
    go_down(operator, remote)
    site.save({"password": "their-word"})
    come_back(operator, remote)
    assert editor.draft.conflicts == {"password"}


def test_edits_that_are_kept_on_quitting_come_back_with_the_server(
    operator, remote, far, far_editor
):
    operator.type("Text", "kept")
    go_down(operator, remote)
    operator.choose("Quit", "Keep Them")
    operator.quit()
    window = operator.start(far)
    assert not window.tabs.editors()
    come_back(operator, remote)
    operator.until(lambda: operator.tabs() == ["Audit [Test] *"])
    assert window.tabs.editor.draft.get("text") == "kept"


def test_a_tab_is_remembered_though_its_server_was_never_reached(operator, remote, far, far_editor):
    operator.quit()
    remote.refuse()
    operator.start(far)
    operator.quit()
    remote.allow()
    operator.start(far)
    assert operator.tabs() == ["Audit [Test]"]


def test_a_cut_save_that_has_arrived_is_found_out(operator, remote, site, far_editor):
    versions = len(History(site.folder).versions())
    operator.type("Password", "new-word")
    operator.type("Text", "sent")
    remote.cut_at(SAVE, remote.AFTER, stays_down=True)
    operator.choose("Save")
    assert "not yet known" in text_of(far_editor.notice)
    operator.type("Text", "typed since")
    come_back(operator, remote)
    operator.until(lambda: "was carried out" in text_of(far_editor.result))
    assert (site.values()["password"], site.values()["text"]) == ("new-word", "sent")
    assert far_editor.draft.edits == {"text": "typed since"}
    assert not far_editor.draft.conflicts
    assert len(History(site.folder).versions()) == versions + 1


def test_a_cut_save_that_has_not_arrived_leaves_the_edits(operator, remote, site, far_editor):
    operator.type("Text", "sent")
    remote.cut_at(SAVE, remote.BEFORE, stays_down=True)
    operator.choose("Save")
    come_back(operator, remote)
    operator.until(lambda: "nothing was changed" in text_of(far_editor.result))
    assert site.values()["text"] == "plain"
    operator.choose("Save")
    assert site.values()["text"] == "sent"


def test_a_save_over_a_short_break_ends_as_any_other(operator, remote, site, far_editor):
    operator.type("Text", "sent")
    remote.cut_at(SAVE, remote.AFTER)
    operator.choose("Save")
    assert not far_editor.is_dirty
    assert site.values()["text"] == "sent"


def test_another_cut_call_is_found_out_too(operator, remote, far_editor):
    remote.cut_at("settings.set_enabled", remote.AFTER, stays_down=True)
    operator.choose("Disable", "OK")
    assert "Do not repeat this" in operator.messages[-1]
    come_back(operator, remote)
    operator.until(lambda: "was carried out" in text_of(operator.window.settled_notice))
    operator.until(lambda: operator.badge("Audit").word == "Disabled")


def test_nobody_has_to_wait_for_a_link_that_hangs(operator, remote, far_editor, cancelling):
    operator.type("Text", "sent")
    remote.hang()
    with cancelling("Saving"):
        operator.choose("Save")
    assert "not yet known" in text_of(far_editor.notice)
    operator.type("Address", "typed since")
    remote.cut()
    operator.until(lambda: "Your edits are still here" in text_of(far_editor.result))
    assert far_editor.draft.edits == {"text": "sent", "url": "typed since"}


def test_a_silent_link_counts_as_an_outage(operator, remote, far_editor):
    remote.refuse()
    remote.hang(silence_seconds=0.2)
    operator.until(lambda: far_editor.state.text == "Unreachable")


def test_one_server_s_outage_leaves_the_others_alone(operator, remote, far, tmp_path):
    folder = lifecycle.create(tmp_path / "Other")
    list_on(remote.other("second.invalid"), folder, "Other")
    operator.start(far)
    go_down(operator, remote)
    operator.select("Other")
    assert operator.action("Add Target").isEnabled()
    assert not operator.window.outage_notice.isVisible()


def test_a_passed_test_is_not_green_during_an_outage(operator, remote, far_editor):
    operator.choose("Test")
    operator.until(lambda: "Test: Active" in text_of(far_editor.result))
    assert has_green(far_editor)
    go_down(operator, remote)
    assert not has_green(far_editor)


def test_a_journal_that_was_never_read_does_not_pass_for_empty(operator, remote, running):
    operator.choose("Close All")
    go_down(operator, remote, "Live")
    operator.choose("Overview")
    journal = operator.window.tabs.currentWidget().flow.journal
    assert journal.lines == ["Not known"]
    come_back(operator, remote, "Live")
    operator.until(lambda: journal.lines[-1] != "Not known")


def test_edits_go_along_to_a_server_s_new_address(operator, remote, site, far_editor):
    moved = remote.other("moved.invalid")
    operator.type("Text", "typed")
    go_down(operator, remote)
    operator.choose("Edit Connection", operator.filling("Save", Host=moved.server))
    assert operator.window.tabs.editor.folder == moved.path(site.folder)
    operator.choose("Save")
    assert site.values()["text"] == "typed"


def test_edits_that_were_kept_on_quitting_go_along_too(operator, remote, far, far_editor):
    operator.type("Text", "kept")
    go_down(operator, remote)
    operator.choose("Quit", "Keep Them")
    operator.quit()
    window = operator.start(far)
    moved = remote.other("moved.invalid")
    operator.choose("Edit Connection", operator.filling("Save", Host=moved.server))
    assert window.tabs.editor.draft.get("text") == "kept"


def test_edits_that_cannot_be_kept_leave_the_window_open(operator, remote, far_editor):
    in_the_way = user_folders.data_folder() / "unsaved"
    in_the_way.parent.mkdir(parents=True, exist_ok=True)
    in_the_way.touch()
    operator.type("Text", "typed")
    go_down(operator, remote)
    operator.choose("Quit", "Keep Them", "OK")
    assert operator.window.isVisible()
    assert far_editor.is_dirty


def test_edits_can_be_kept_on_quitting_while_their_save_hangs(
    operator, remote, far, far_editor, cancelling
):
    operator.type("Text", "sent")
    remote.hang()
    with cancelling("Saving"):
        operator.choose("Save")
    operator.choose("Quit", "Keep Them")
    operator.quit()
    window = operator.start(far)
    operator.until(lambda: operator.tabs() == ["Audit [Test] *"])
    assert window.tabs.editor.draft.get("text") == "sent"


def test_quitting_tells_of_a_call_whose_outcome_is_not_known(operator, remote, far_editor):
    remote.cut_at("settings.set_enabled", remote.AFTER, stays_down=True)
    operator.choose("Disable", "OK")
    operator.choose("Quit", "Cancel")
    assert "not yet known whether this was carried out" in operator.messages[-1]
    assert operator.window.isVisible()
    come_back(operator, remote)
    operator.until(lambda: "was carried out" in text_of(operator.window.settled_notice))
    operator.choose("Quit")
    assert not operator.window.isVisible()


def test_a_cut_call_is_given_up_once_its_server_leaves_the_list(operator, remote, far, far_editor):
    remote.cut_at("settings.set_enabled", remote.AFTER, stays_down=True)
    operator.choose("Disable", "OK")
    operator.until(lambda: operator.badge("Test").word == "Unreachable")
    server_list.forget(far)
    notice = operator.window.settled_notice
    operator.until(lambda: "may or may not have been done" in text_of(notice))


def test_a_cut_backup_is_not_said_to_be_done(operator, remote, far_editor, tmp_path):
    remote.cut_at("transfers.back_up", remote.AFTER, stays_down=True)
    operator.choose("Back Up", operator.picking(tmp_path / "backup.zip"), "OK")
    assert operator.messages[-1].startswith("The connection to prod.invalid has broken.")
    assert not operator.window.workspace.unsettled.unreported
    assert not (tmp_path / "backup.zip").exists()


def test_a_cut_clone_is_listed_once_it_is_found_out(operator, remote, far_editor):
    def clone(dialog):
        operator.type("Name", "Twin", dialog)
        operator.press("Clone", dialog)
        assert "Do not repeat this" in dialog.error.text()
        operator.press("Cancel", dialog)

    remote.cut_at("environments.clone", remote.AFTER, stays_down=True)
    operator.choose("Clone", clone)
    come_back(operator, remote)
    operator.until(lambda: "Twin" in operator.rows())


def test_a_call_for_the_list_need_not_be_waited_for_either(
    operator, remote, far_editor, cancelling
):
    remote.hang()
    with cancelling("Listing the files"):
        operator.choose("Clone")
    assert operator.badge("Test").word != "Unreachable"


def test_a_cut_promotion_is_found_out_and_previewed_anew(operator, remote, site, tmp_path):
    production = Site(lifecycle.create(tmp_path / "Production"))
    list_on(remote, production.folder, "Production")
    window = operator.start(site.folder)

    def promote(dialog):
        dialog.to.setCurrentText("Production")
        operator.press("Promote", dialog)
        assert "Do not repeat this" in dialog.error.text()
        come_back(operator, remote, "Production")
        operator.until(lambda: "was carried out" in text_of(window.settled_notice))
        operator.until(lambda: dialog.tree.note == "Nothing differs.")
        assert not dialog.error.isVisible()
        operator.press("Cancel", dialog)

    operator.select("Audit")
    remote.cut_at("transfers.promote", remote.AFTER, stays_down=True)
    operator.choose("Promote", promote)
    assert remote.calls.count("transfers.promote") == 1
    assert production.entry("Audit").name == "Audit"


def test_promote_says_why_a_destination_cannot_be_reached(operator, remote, site, tmp_path):
    list_on(remote, lifecycle.create(tmp_path / "Production"), "Production")
    remote.refuse()
    operator.start(site.folder)

    def promote(dialog):
        dialog.to.setCurrentText("Production")
        assert "Cannot reach prod.invalid" in dialog.tree.note
        remote.allow()
        operator.until(dialog.main.isEnabled)
        operator.press("Cancel", dialog)

    operator.select("Audit")
    operator.choose("Promote", promote)


def test_compare_shows_nothing_old_of_an_unreachable_side(operator, remote, site, tmp_path):
    list_on(remote, lifecycle.create(tmp_path / "Production"), "Production")
    operator.start(site.folder)
    operator.choose("Compare")
    tree = operator.window.tabs.currentWidget().tree
    operator.until(lambda: cells(operator, tree))
    go_down(operator, remote, "Production")
    operator.until(lambda: tree.note.startswith("Production: Unreachable."))
    assert not cells(operator, tree)
    come_back(operator, remote, "Production")
    operator.until(lambda: cells(operator, tree))


@pytest.mark.parametrize(
    ("command", "text"),
    [("Contents", "Start It"), ("History", "Restore…"), ("Kept Records", "Change the Limit")],
)
def test_a_page_offers_nothing_that_needs_the_server(operator, remote, site, far, command, text):
    site.add("Warehouse", {"url": "sqlite:///out.db"}, "Database")
    operator.start(far)
    operator.select("Warehouse")
    operator.choose(command)
    buttons = operator.window.tabs.currentWidget().findChildren(QAbstractButton)

    def is_offered():
        return any(each.text() == text and each.isEnabled() for each in buttons)

    operator.until(is_offered)
    go_down(operator, remote)
    assert not is_offered()
    come_back(operator, remote)
    operator.until(is_offered)


def test_saving_events_need_not_be_waited_for(operator, remote, running, cancelling, tmp_path):
    operator.choose("Events and Records")
    page = operator.window.tabs.currentWidget()
    operator.until(lambda: page.listing.rows)
    [as_csv] = [each for each in page.findChildren(QAction) if each.text() == "As CSV…"]
    remote.hang()
    operator.expect(operator.picking(tmp_path / "saved.csv"))
    with cancelling("Saving"):
        as_csv.trigger()
    assert not list(tmp_path.glob("saved.*"))


def test_what_was_typed_during_an_outage_is_checked_after_it(operator, remote, tmp_path):
    shop = asked_types.set_up(Site(lifecycle.create(tmp_path / "Shop")))
    operator.start(list_on(remote, shop.folder, "Shop"))
    editor = operator.open("Range")
    go_down(operator, remote, "Shop")
    operator.type("Low", "10")
    operator.until(lambda: not editor.rules.is_waiting)
    come_back(operator, remote, "Shop")
    operator.until(lambda: "high" in editor.draft.broken_rules)
