"""A changing call whose connection breaks is made at most once, and its caller learns whether."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from admin_gui.model.connection import (
    CallCutOff,
    CallNotMade,
    ConnectionFailure,
    OutcomeUnknown,
    Unreachable,
)
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.log import LogFilter
from admin_gui.service import Host
from admin_gui.service.remote import call_notes, channel, connections, messages
from admin_gui.service.remote.call_notes import CallNotes
from tests.builtin.messaging.adapters import until

#: Has `duplicate` say that it has begun, and wait for the file `go`.
HELD_DUPLICATE = """
import pathlib, time
from admin_gui.actions.settings import entries
duplicate = entries.duplicate
def held(*arguments, **keywords):
    with open("begun", "a") as begun:
        begun.write("once")
    while not pathlib.Path("go").exists():
        time.sleep(0.01)
    duplicate(*arguments, **keywords)
entries.duplicate = held
"""
CALL_ID = "0" * 32
RETURNED = messages.Returned(b"done")


@pytest.fixture
def service(site, remote):
    return Host().environment(remote.path(site.folder))


@pytest.fixture
def held_call(service, remote):
    """A `duplicate` that the server is in the middle of."""
    remote.login_script = HELD_DUPLICATE
    with ThreadPoolExecutor() as pool:
        call = pool.submit(service.settings.duplicate, "Audit", "Copy")
        until((remote.home / "begun").exists)
        yield call
        (remote.home / "go").touch()


def has_copy(site):
    return '"Copy"' in site.context.read_text()


def cut_off(call):
    with pytest.raises(CallCutOff) as raised:
        call()
    return raised.value


def test_a_save_whose_answer_is_lost_returns_it_and_is_made_once(service, site, remote):
    draft = EntryDraft(service.settings.open(site.entry()))
    draft.set("text", "new")
    versions = len(service.versions.history())
    remote.cut_at("settings.save", remote.AFTER)
    assert service.settings.save(draft.state()).is_saved
    assert remote.starts == 2
    assert remote.calls.count("settings.save") == 1
    assert len(service.versions.history()) == versions + 1


def test_a_question_that_is_lost_is_raised_all_the_same(service, remote):
    remote.cut_at("settings.remove", remote.AFTER)
    with pytest.raises(ConsentNeeded):
        service.settings.remove("Audit")


def test_a_call_that_never_arrived_says_that_nothing_has_changed(service, site, remote):
    remote.cut_at("settings.duplicate", remote.BEFORE)
    with pytest.raises(CallNotMade):
        service.settings.duplicate("Audit", "Copy")
    assert not has_copy(site)


def test_a_call_runs_on_without_its_caller_who_waits_for_it(held_call, site, remote):
    remote.cut()
    until(lambda: remote.starts == 2)
    (remote.home / "go").touch()
    assert held_call.result() is None
    assert has_copy(site)
    assert (remote.home / "begun").read_text() == "once"


def test_a_call_that_died_with_its_process_is_not_repeated(held_call, remote):
    remote.kill_server()
    assert isinstance(held_call.exception(), OutcomeUnknown)


def test_the_outcome_is_found_out_once_the_server_is_back(service, remote):
    remote.cut_at("alerts.mute", remote.AFTER, stays_down=True)
    error = cut_off(lambda: service.alerts.mute("Audit", 60))
    assert error.reason == ConnectionFailure.NO_ROUTE
    error = cut_off(error.find_out)
    remote.allow()
    assert error.find_out() == error.find_out() is not None


def test_closing_on_purpose_starts_no_new_ssh(held_call, remote):
    connections.disconnect(remote.server)
    assert isinstance(held_call.exception(), CallCutOff)
    assert remote.starts == 1


def test_a_reading_call_just_fails_and_the_next_connects_again(service, remote):
    remote.cut_at("settings.view", remote.AFTER)
    with pytest.raises(Unreachable) as raised:
        service.settings.view()
    assert type(raised.value) is Unreachable
    assert service.settings.view().name == "Test"


def test_a_silent_connection_fails_its_calls_and_the_server_cancels_them(
    service, remote, monkeypatch
):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(service.observing.log_after, None, LogFilter(), 1, wait=True)
        until(lambda: remote.calls)
        monkeypatch.setattr(channel, "HEARTBEAT_SECONDS", 0.01)
        remote.hang(silence_seconds=0.05)
        assert waiting.exception().reason == ConnectionFailure.CUT
    assert remote.processes[0].wait(60) == 0


class TestNotes:
    @pytest.fixture
    def notes(self, tmp_path):
        return CallNotes(tmp_path / "calls")

    def told(self, notes, series=None, age_seconds=1):
        """What a new process tells of the call."""
        inquiry = messages.Inquiry(1, CALL_ID, series or notes.series, age_seconds)
        outcome = CallNotes(notes._folder).outcome_of(inquiry, threading.Event())
        return getattr(outcome, "class_name", outcome)

    def test_a_call_that_arrives_after_the_inquiry_is_barred(self, notes):
        assert self.told(notes) == "CallNotMade"
        assert notes.make_once(CALL_ID, pytest.fail).class_name == "CallNotMade"

    def test_a_repeated_call_only_returns_its_outcome(self, notes):
        notes.make_once(CALL_ID, lambda: RETURNED)
        assert notes.make_once(CALL_ID, pytest.fail) == RETURNED

    def test_another_machine_of_that_name_cannot_tell(self, notes):
        assert self.told(notes, series="another") == "OutcomeUnknown"

    def test_a_call_whose_note_may_be_gone_is_unknown(self, notes):
        assert self.told(notes, age_seconds=call_notes.KEPT_SECONDS) == "OutcomeUnknown"

    def test_with_a_full_disk_a_call_is_made_and_never_denied(self, notes, monkeypatch):
        def fail(*arguments):
            raise OSError("No space left on device")

        with monkeypatch.context() as full_disk:
            full_disk.setattr(call_notes, "_write", fail)
            assert notes.make_once(CALL_ID, lambda: RETURNED) == RETURNED
        assert self.told(notes) == "OutcomeUnknown"

    def test_only_old_notes_are_removed(self, notes, monkeypatch):
        notes.make_once(CALL_ID, lambda: RETURNED)
        notes.remove_old()
        assert self.told(notes) == RETURNED
        monkeypatch.setattr(call_notes, "KEPT_SECONDS", -60)
        notes.remove_old()
        assert [path.name for path in notes._folder.iterdir()] == ["series"]
