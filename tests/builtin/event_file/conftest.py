import pytest

from admin_gui.builtin.event_file import file_content, file_set, file_system, file_watch
from admin_gui.builtin.event_file import source as event_file
from tests.builtin.event_file.following import Follower, put


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    """Nothing here depends on the clock: doubts count at once, and no sweep comes unasked."""
    monkeypatch.setattr(file_set, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(file_set, "COMPARING_SECONDS", 0)
    monkeypatch.setattr(event_file, "POLL_SECONDS", 0)
    if file_system.sys.platform == "linux":
        monkeypatch.setattr(file_watch, "SWEEP_SECONDS", float("inf"))
        monkeypatch.setattr(file_watch, "SWEEP_FACTOR", 1e12)
    else:
        monkeypatch.setattr(file_watch, "SWEEP_SECONDS", 0)


@pytest.fixture
def without_notices(monkeypatch):
    """As on Windows, or on a network drive."""
    monkeypatch.setattr(file_system.Notices, "watch", lambda *arguments: None)


@pytest.fixture
def without_births(monkeypatch):
    """As on a file system that cannot tell a file from an earlier one with its inode."""
    monkeypatch.setattr(file_content, "birth_of", lambda descriptor: 0)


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
