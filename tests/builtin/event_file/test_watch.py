"""How the Event File source learns of changes, and what that costs in a large folder."""

import builtins
import json
import os
import sys

import pytest

from admin_gui.builtin.event_file.disk import watch
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.position import mark_index
from admin_gui.sdk import PositionNeeded, Resume
from tests.builtin.event_file.following import Follower, line, put, save, touch

with_notices = pytest.mark.skipif(
    sys.platform != "linux", reason="Only Linux tells of changes in a folder."
)


def test_a_file_that_one_listing_misses_is_still_seen_with_its_successor(
    tmp_path, monkeypatch, without_notices
):
    monkeypatch.setattr(watch, "_ROUNDS", 1)
    list_folder = watch.list_folder

    def list_while_files_come(folder):
        monkeypatch.setattr(watch, "list_folder", list_folder)
        for number in (1, 2, 3, 4):
            put(tmp_path / f"{number}.jsonl", number)
        os.utime(tmp_path, (1, 1))
        return {"1.jsonl": 1, "3.jsonl": 3}

    monkeypatch.setattr(watch, "list_folder", list_while_files_come)
    watching = watch.FileWatch(FileSelection(str(tmp_path)), lambda name: False)
    assert watching.changes() == {"1.jsonl", "2.jsonl", "3.jsonl"}
    assert watching.changes() == {"4.jsonl"}


def test_without_notices_a_name_that_another_file_takes_is_seen_with_the_next_listing(
    tmp_path, without_notices
):
    follower = old_folder(tmp_path / "in", 30)
    save(tmp_path / "in" / "old0.jsonl", 100)
    touch(tmp_path / "in")
    assert follower.more() == [100]


def old_folder(folder, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"old{number}.jsonl").write_bytes(line(number))
    follower = Follower(folder.parent, folder.name)
    assert len(follower.more()) == count
    return follower


def cost_of_20_events(folder, count, monkeypatch):
    """Returns the functions called, the names listed and the bytes stored, while files come, grow
    and go.
    """
    follower = old_folder(folder, count)
    calls = []
    listed = []
    stored = []
    list_folder = watch.list_folder
    set_note = follower.context.set_note
    follower.context.set_note = lambda key, value: (stored.append(value), set_note(key, value))
    with monkeypatch.context() as patch:
        patch.setattr(
            watch,
            "list_folder",
            lambda path: listed.extend(list_folder(path)) or list_folder(path),
        )
        for number in range(20):
            put(folder / f"new{number // 2}.jsonl", -number)
            (folder / f"old{number}.jsonl").unlink()
            sys.setprofile(lambda *arguments: calls.append(1))
            try:
                delivered = follower.more()
            finally:
                sys.setprofile(None)
            assert delivered == [-number]
            stored.append(follower.context.offset)
    return len(calls), len(listed), len(json.dumps(stored))


@with_notices
def test_20_events_cost_the_same_beside_2000_old_files_as_beside_100(tmp_path, monkeypatch):
    few = cost_of_20_events(tmp_path / "few", 100, monkeypatch)
    many = cost_of_20_events(tmp_path / "many", 2000, monkeypatch)
    for cost_with_few, cost_with_many in zip(few, many, strict=True):
        assert cost_with_many <= 1.2 * cost_with_few


def test_a_start_opens_no_file_that_has_not_changed(tmp_path, monkeypatch):
    follower = old_folder(tmp_path / "in", 20)
    follower.stop()
    opened = []
    monkeypatch.setattr(builtins, "open", lambda *arguments: opened.append(arguments))
    assert follower.more() == []
    assert opened == []


@with_notices
def test_growth_of_the_oldest_of_many_files_is_seen_at_once(tmp_path):
    follower = old_folder(tmp_path / "in", 30)
    put(tmp_path / "in" / "old0.jsonl", 100)
    put(tmp_path / "in" / "z.jsonl", 101)
    assert follower.more() == [100, 101]


def test_without_notices_a_source_that_does_not_follow_looks_at_every_file_before_it_ends(
    tmp_path, without_notices
):
    for number in range(30):
        put(tmp_path / f"{number}.jsonl", number)
    follower = Follower(tmp_path, ".", follow=False)
    follower.start()
    follower.read_once()
    follower.read_once()
    (tmp_path / "0.jsonl").write_bytes(line(0) + line(100))
    follower.more()
    assert sorted(follower.delivered) == [*range(30), 100]


@pytest.fixture
def long_history(follower, inbox, monkeypatch):
    """60 files have come and gone, one at a time."""
    monkeypatch.setattr(mark_index, "KEPT_BEYOND", 5)
    for number in range(60):
        put(inbox / f"{number}.jsonl", number)
        assert follower.more() == [number]
        (inbox / f"{number}.jsonl").unlink()
    follower.more()


def test_notes_do_not_grow_while_files_come_and_go(follower, long_history):
    assert len(follower.context.notes) <= 7


def test_an_old_file_that_is_restored_after_it_was_forgotten_is_not_read_unasked(
    follower, inbox, long_history
):
    put(inbox / "3.jsonl", 3)
    os.utime(inbox / "3.jsonl", (1, 1))
    with pytest.raises(PositionNeeded, match="as old as files that were read and deleted"):
        follower.more()
    assert follower.more(Resume.NOW) == []


def test_all_files_of_a_mount_point_are_remembered_while_it_is_empty(follower, inbox, monkeypatch):
    monkeypatch.setattr(mark_index, "KEPT_BEYOND", 0)
    for number in range(30):
        put(inbox / f"{number}.jsonl", number)
    follower.more()
    away = inbox.rename(inbox.with_name("away"))
    inbox.mkdir()
    assert follower.more() == []
    inbox.rmdir()
    put(away.rename(inbox) / "29.jsonl", 30)
    assert follower.more() == [30]
