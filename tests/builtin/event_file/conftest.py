import sys

import pytest

from admin_gui.builtin.event_file import followed_files
from admin_gui.builtin.event_file import source as event_file
from admin_gui.builtin.event_file.disk import content, inotify, watch
from admin_gui.builtin.event_file.matching import large_files
from tests.builtin.event_file.following import Follower, put


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    """Nothing here depends on the clock: doubts count at once, and no sweep comes unasked."""
    monkeypatch.setattr(followed_files, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(large_files, "COMPARING_SECONDS", 0)
    monkeypatch.setattr(event_file, "POLL_SECONDS", 0)
    if sys.platform == "linux":
        monkeypatch.setattr(watch, "SWEEP_SECONDS", float("inf"))
        monkeypatch.setattr(watch, "SWEEP_FACTOR", 1e12)
    else:
        monkeypatch.setattr(watch, "SWEEP_SECONDS", 0)


@pytest.fixture
def without_notices(monkeypatch):
    """As on Windows, or on a network drive."""
    monkeypatch.setattr(inotify.Inotify, "watch", lambda *arguments: None)


@pytest.fixture
def without_births(monkeypatch):
    """As on a file system that cannot tell a file from an earlier one with its inode."""
    monkeypatch.setattr(content, "birth_of", lambda descriptor: 0)


@pytest.fixture
def events(tmp_path):
    put(tmp_path / "events.jsonl")
    return tmp_path / "events.jsonl"


@pytest.fixture(params=["running", "stopped"])
def follower(request, tmp_path):
    """Follows events.jsonl."""
    return Follower(tmp_path, restarts=request.param == "stopped")


@pytest.fixture
def inbox(follower, tmp_path):
    """The folder `in`, which `follower` then follows."""
    folder = follower.parameters["source"] = tmp_path / "in"
    folder.mkdir()
    return folder
