"""What differs on a server while all is well: round trips, names, clocks and zones."""

import time

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.environment import registry, server_list
from admin_gui.gui.app.workspace import Workspace
from tests.gui.far_sites import SAVE, list_on

#: Tells the server what is shown. Nothing waits for it.
ATTEND = "watching.attend"


def awaited_calls(remote):
    return [name for name in remote.calls if name != ATTEND]


@pytest.fixture
def waits(monkeypatch):
    """Each question to a server whose answer the window waits for, besides its calls."""

    folders = []
    catch_up = Workspace.catch_up

    def noting(workspace, parent, folder=None, listed_before=None):
        folders.append(folder)
        catch_up(workspace, parent, folder, listed_before)

    monkeypatch.setattr(Workspace, "catch_up", noting)
    return folders


def test_all_environments_of_a_host_share_a_subscription(operator, remote, far, tmp_path):
    list_on(remote, lifecycle.create(tmp_path / "Other"), "Other")
    operator.start(far)
    assert remote.starts == 1
    assert remote.calls.count("watching.follow_folders") == 1


def test_opening_an_editor_takes_one_round_trip(operator, remote, far, waits):
    operator.start(far)
    remote.calls.clear()
    operator.open("Audit")
    assert awaited_calls(remote) == ["settings.open"]
    assert waits == []


def test_typing_takes_none(operator, remote, far_editor):
    operator.window.workspace.catch_up(operator.window)
    remote.calls.clear()
    operator.type("Text", "typed")
    operator.type("Count", "no number")
    assert far_editor.draft.faults()
    assert not far_editor.rules.is_waiting
    assert awaited_calls(remote) == []


def test_saving_takes_one_and_the_tree_shows_it(operator, remote, far, far_editor, waits):
    operator.type("Description", "typed")
    remote.calls.clear()
    operator.choose("Save")
    assert awaited_calls(remote) == [SAVE]
    assert waits == []
    assert operator.window.workspace.view(far).entry("Audit").attribute("description") == "typed"


def test_a_change_on_the_server_comes_unasked(operator, remote, site, far_editor):
    remote.calls.clear()
    site.save({"text": "theirs"})
    operator.until(lambda: far_editor.draft.get("text") == "theirs")
    assert awaited_calls(remote) == []


def test_one_name_and_one_folder_on_two_hosts_are_told_apart(operator, remote, site, far):
    registry.remember(site.folder, "Test")
    window = operator.start(far)
    operator.select("Test", 1)
    assert window.tree.row_at(window.tree.currentIndex()).aside == "prod.invalid"
    assert window.chip.accessibleName() == "Environment Test on prod.invalid"
    window.tabs.edit(site.folder, "Audit")
    window.tabs.edit(far, "Audit")
    operator.type("Text", "far")
    assert {"Audit [Test]", "Audit [Test on prod.invalid] *"} <= set(operator.tabs())


def test_the_list_s_own_name_is_shown_and_followed(operator, far):
    server_list.remember(far, "Mine")
    operator.start(far)
    assert operator.rows()[0] == "Mine"
    server_list.remember(far, "Ours")
    operator.until(lambda: operator.rows()[0] == "Ours")
    server_list.forget(far)
    operator.until(lambda: not operator.rows())


def test_a_folder_that_is_gone_is_no_outage(operator, remote, far, tmp_path):
    server_list.remember(remote.path(tmp_path / "Gone"), "Gone")
    window = operator.start(far)
    assert "Gone" in window.workspace.environments[remote.path(tmp_path / "Gone")].error
    assert operator.open("Audit").title == "Audit"


def test_a_server_s_clock_is_pointed_out_and_counted_by(operator, remote, far):
    remote.login_script = "import time; now = time.time; time.time = lambda: now() + 3 * 3600 + 900"
    workspace = operator.start(far).workspace
    assert round((workspace.now(far) - time.time()) / 3600) == 3
    assert "is 3 h ahead of this machine's" in workspace.problems_of(far)[0].message


def test_the_log_names_a_server_s_zone(operator, remote, far):
    remote.variables["TZ"] = "XYZ-11:17"
    log = operator.start(far).views.view("Log")
    operator.choose("Log")
    operator.until(lambda: log.state.text == "Times are those of prod.invalid: UTC+11:17.")


def test_an_editor_lets_a_wide_window_become_narrow(operator, remote, site, far):
    site.add("Warehouse", {"url": "sqlite:///out.db"}, "Database")
    window = operator.start(far)
    window.resize(1400, 700)
    editor = operator.open("Warehouse")
    operator.until(lambda: editor.test_button.text() == "Test Settings")
    # As by dragging its edge, which stops at the window's least width.
    for width in range(1400, 880, -20):
        operator.until(lambda width=width: window.minimumSizeHint().width() <= width)
        window.resize(width, 700)
    assert editor.test_button.text() == "Test"


def test_the_first_steps_fit_a_narrow_window(operator, far):
    window = operator.start(far)
    window.resize(900, 600)
    operator.until(lambda: window.width() == 900 and window.welcome.isVisible())
    operator.until(lambda: not window.welcome.horizontalScrollBar().maximum())


def test_an_added_environment_is_read_though_the_list_told_of_it_first(operator, remote, site):
    workspace = operator.start().workspace
    remote.delay(0.3)
    with workspace.showing_outcome(operator.window, None, "Adding"):
        far = list_on(remote, site.folder, "Far")
        operator.until(lambda: far in workspace.environments)
    assert workspace.view(far).find("Audit")
