"""The subscription that tells a window of changes."""

import queue
import threading

import msgspec
import pytest

from admin_gui.actions.environments import lifecycle, problems
from admin_gui.actions.running import run_state
from admin_gui.environment import registry
from admin_gui.model.watching import Interest
from admin_gui.packages.scan import catalog
from admin_gui.service import Host, Request


class Follower:
    """Follows a subscription as a window does."""

    def __init__(self):
        self.subscribed = Host().watching.subscribe()
        self.received = []
        self._updates = queue.SimpleQueue()
        self._number = 0
        self._cancel = threading.Event()
        watching = Host(Request(cancel=self._cancel, on_progress=self._updates.put)).watching
        self._thread = threading.Thread(target=watching.follow, args=[self.subscribed.subscription])
        self._thread.start()

    def until(self, condition):
        """Returns the updates up to the first for which the condition holds."""
        updates = [self._updates.get(timeout=120)]
        while not condition(updates[-1]):
            updates.append(self._updates.get(timeout=120))
        self.received += updates
        return updates

    def catch_up(self, **interest):
        self._number += 1
        Host().watching.attend(self.subscribed.subscription, Interest(self._number, **interest))
        return self.until(lambda update: update.answers >= self._number)

    def close(self):
        self._cancel.set()
        self._thread.join()


@pytest.fixture
def follow():
    followers = []

    def follow():
        followers.append(Follower())
        followers[-1].catch_up()
        return followers[-1]

    yield follow
    for follower in followers:
        follower.close()


def changed(updates):
    return [each for update in updates for each in update.environments]


def failures(updates):
    return [each for update in updates for each in update.failures]


def test_a_change_comes_without_being_asked_for(site, follow):
    follower = follow()
    site.add("Other")
    follower.until(lambda update: any(each.view.find("Other") for each in update.environments))


def test_only_the_environment_that_has_changed_is_sent(site, follow, tmp_path):
    lifecycle.create(tmp_path / "Quiet")
    follower = follow()
    site.save({"count": "3"})
    assert {each.name for each in changed(follower.catch_up())} == {"Test"}
    assert changed(follower.catch_up(touched=site.folder)) == []


def test_the_list_is_followed(site, follow, tmp_path):
    follower = follow()
    folder = lifecycle.create(tmp_path / "New")
    assert changed(follower.catch_up())[-1].folder == folder
    registry.forget(folder)
    assert [each for update in follower.catch_up() for each in update.forgotten] == [folder]


def test_a_saved_table_is_noticed_in_an_environment_that_is_not_shown(site, follow):
    follower = follow()
    site.save({"@properties": [{"field": "NAME"}]})
    assert changed(follower.catch_up())


def test_an_editor_gets_what_someone_else_has_saved(site, follow):
    follower = follow()
    edited = [(site.folder, site.entry())]
    follower.catch_up(edited=edited)
    site.save({"count": "3"})
    sent = [each for update in follower.catch_up(edited=edited) for each in update.settings]
    assert sent[-1].values == {"count": "3"}


def test_a_changed_package_is_scanned_and_keeps_its_types_meanwhile(site, follow):
    follower = follow()
    site.package.write_text(site.package.read_text().replace('"1.2"', '"1.3"'))
    updates = follower.until(lambda update: any(not each.unscanned for each in update.environments))
    versions = [each.view.type_of(site.entry()).version for each in changed(updates)]
    assert versions[0] == "1.2"
    assert versions[-1] == "1.3"


def test_a_scan_that_a_call_has_made_anew_is_taken_in(site, follow, monkeypatch):
    site.package.write_text(site.package.read_text().replace('"1.2"', "os.environ['RELEASE']"))
    site.package.write_text(f"import os\n{site.package.read_text()}")
    monkeypatch.setenv("RELEASE", "1")
    packages = site.loaded.packages
    follower = follow()
    monkeypatch.setenv("RELEASE", "2")
    catalog.scan(packages, 60, force=True)
    [environment] = changed(follower.catch_up(touched=site.folder))
    assert environment.view.type_of(site.entry()).version == "2"


def test_no_update_has_a_secret(site, follow):
    site.save({"password": "hunter2"})
    site.type_in("</Target>", '<Parameter name="token" value="hunter3"/></Target>')
    [token] = site.loaded.environment.secrets.tokens.values()
    follower = follow()
    site.type_in("hunter3", "hunter4")
    follower.catch_up(shown=site.folder, edited=[(site.folder, site.entry())])
    sent = msgspec.msgpack.encode([follower.subscribed, follower.received], enc_hook=str)
    assert b"hunter" not in sent
    assert token.encode() not in sent


def fail(*arguments, **keywords):
    raise ZeroDivisionError("a fault of our own")


def test_a_fault_in_each_round_is_told_once_and_stops_nothing_else(site, follow, monkeypatch):
    follower = follow()
    monkeypatch.setattr(run_state, "status_stamp", fail)
    updates = follower.catch_up() + follower.catch_up()
    site.add("Other")
    updates += follower.catch_up()
    [failure] = failures(updates)
    assert "ZeroDivisionError" in failure.traceback
    assert changed(updates)


def test_a_fault_in_the_search_for_problems_is_told(site, follow, monkeypatch):
    follower = follow()
    monkeypatch.setattr(problems, "of_settings", fail)
    site.add("Other")
    assert failures(follower.until(lambda update: update.failures))
