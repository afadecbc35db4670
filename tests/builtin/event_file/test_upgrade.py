"""Offsets that version 1 of the Event File source made, each with the files that it had read to
their ends.
"""

import gzip
import json
import os

import pytest

from admin_gui.sdk import AdminError, PositionNeeded, Resume
from tests.builtin.event_file.following import Context, Follower, compress, line, put, rotate, save
from tests.inputs import INPUTS

STORED = json.loads((INPUTS / "event-file-version-1.json").read_text())
INODE = 2


@pytest.fixture(params=["in place", "copied"])
def upgraded(request, tmp_path):
    def make(name):
        stored = json.loads(json.dumps(STORED[name]))
        for path, file in stored["files"].items():
            data = file["text"].encode()
            put(tmp_path / path, gzip.compress(data) if path.endswith(".gz") else data)
            os.utime(tmp_path / path, (file["modified"], file["modified"]))
            if request.param == "in place" and path in stored["offset"]:
                stored["offset"][path][INODE] = (tmp_path / path).stat().st_ino
        follower = Follower(tmp_path, stored["source"], restarts=True)
        follower.context = Context(stored["offset"])
        return follower

    return make


@pytest.mark.parametrize("name", STORED)
def test_nothing_comes_again_and_what_is_new_comes(upgraded, tmp_path, name):
    follower = upgraded(name)
    assert follower.more() == []
    assert follower.context.offset["version"] == 2
    put(tmp_path / list(STORED[name]["files"])[-1], b"\n", 9)
    assert follower.more() == [9]


def test_lines_keep_their_numbers(upgraded, tmp_path):
    follower = upgraded("one file")
    put(tmp_path / "events.jsonl", b"\n", 5)
    follower.more()
    assert follower.places == ["events.jsonl, line 4"]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("one file", "events.jsonl"),
        ("an empty file", "events.jsonl"),
        ("a folder with archives", "in/events.jsonl"),
    ],
)
def test_what_was_rotated_and_compressed_before_the_upgrade_is_read_once(
    upgraded, tmp_path, name, path
):
    follower = upgraded(name)
    for number in (7, 8):
        put(tmp_path / path, b"\n", number)
        compress(rotate(tmp_path / path))
    put(tmp_path / path, 9)
    assert follower.more() == [7, 8, 9]
    assert follower.more() == []


def test_a_folder_that_was_moved_before_the_upgrade_goes_on(upgraded, tmp_path):
    follower = upgraded("a folder with archives")
    moved = follower.parameters["source"] = (tmp_path / "in").rename(tmp_path / "moved")
    put(moved / "events.jsonl", 6)
    assert follower.more() == [6]


@pytest.mark.parametrize("is_after_the_upgrade", [True, False])
def test_an_edit_stops_it(upgraded, tmp_path, is_after_the_upgrade):
    follower = upgraded("a pattern")
    if is_after_the_upgrade:
        follower.more()
    save(tmp_path / "in" / "a" / "1.jsonl", line(1, NAME="x"), 2, 5)
    with pytest.raises(PositionNeeded, match="no longer begins with the 2 lines"):
        follower.more()
    assert follower.more(Resume.NOW) == [5]


def test_the_offset_of_a_later_version_is_refused(tmp_path, events):
    follower = Follower(tmp_path)
    follower.context = Context({"version": 3})
    with pytest.raises(AdminError, match="later version"):
        follower.more()
