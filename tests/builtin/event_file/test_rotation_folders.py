"""Files that rotation moves into another folder, as logrotate's `olddir` does."""

import os
import shutil

import pytest

from admin_gui.sdk import PositionNeeded, Resume
from tests.builtin.event_file.following import Follower, compress, make_room_for_rotation, put, save


def rotate_into(folder, path, move=os.rename):
    folder.mkdir(parents=True, exist_ok=True)
    rotated = make_room_for_rotation(folder / path.name)
    move(path, rotated)
    put(path, mode="wb")
    return rotated


@pytest.fixture(params=["in/events.jsonl", "in", "*/events.jsonl"])
def live(request, follower, tmp_path):
    """Is the file that is written to, under each kind of setting."""
    follower.parameters["source"] = tmp_path / request.param
    put(tmp_path / "in" / "events.jsonl")
    return tmp_path / "in" / "events.jsonl"


@pytest.mark.parametrize("move", [os.rename, shutil.copy2])
@pytest.mark.parametrize("is_compressed", [True, False])
def test_rotations_into_a_subfolder_are_read_once_and_in_order(follower, live, move, is_compressed):
    put(live.parent / "old" / "events.jsonl.1", -1)
    put(live, 1)
    follower.more()
    for first in (10, 20):
        for number in (first, first + 1):
            put(live, number)
            rotated = rotate_into(live.parent / "old", live, move)
            if is_compressed:
                compress(rotated)
        put(live, first + 2)
        assert follower.more() == [first, first + 1, first + 2]


def test_what_the_writer_adds_after_the_move_is_read(follower, live):
    put(live, 1)
    follower.more()
    rotated = rotate_into(live.parent / "old", live)
    follower.more()
    put(rotated, 2)
    put(live, 3)
    assert follower.more() == [2, 3]


def test_a_file_that_was_empty_when_it_was_last_seen_is_found(follower, live):
    follower.more()
    put(live, 1)
    rotate_into(live.parent / "old", live)
    put(live, 2)
    assert follower.more() == [1, 2]


def test_other_files_in_the_rotation_folder_are_not_read(follower, live):
    put(live, 1)
    follower.more()
    rotate_into(live.parent / "old", live)
    follower.more()
    put(live.parent / "old" / "other.jsonl.1", 2)
    assert follower.more() == []


def test_a_folder_beside_the_files_own_is_found(follower, inbox, tmp_path):
    put(inbox / "events", *range(200))
    follower.more()
    put(inbox / "events", 200)
    compress(rotate_into(tmp_path / "archive", inbox / "events"))
    put(inbox / "events", 201)
    assert follower.more() == [200, 201]


def test_a_neighbours_small_file_that_begins_alike_is_not_read(follower, inbox, tmp_path):
    put(inbox / "events", 1)
    follower.more()
    put(tmp_path / "other" / "events.1", 1, 2)
    save(inbox / "events", 3)
    assert follower.more() == [3]


def test_a_folder_that_the_operator_names_may_be_anywhere(follower, live, tmp_path):
    far = tmp_path / "far" / "far" / "away"
    follower.parameters["rotatedTo"] = far
    put(far / "events.jsonl.1", -1)
    put(live, 1)
    assert follower.more() == [1]
    put(live, 2)
    compress(rotate_into(far, live))
    put(live, 3)
    assert follower.more() == [2, 3]


@pytest.mark.parametrize(("resume", "expected"), [(Resume.OLDEST, [2]), (Resume.NOW, [])])
def test_lines_that_turn_up_after_newer_ones_are_not_read_unasked(
    follower, inbox, tmp_path, resume, expected
):
    far = tmp_path / "far" / "away"
    put(inbox / "events", 1)
    follower.more()
    put(inbox / "events", 2)
    rotate_into(far, inbox / "events", shutil.copy2)
    put(inbox / "events", 3)
    follower.more()
    follower.stop()
    follower.parameters["rotatedTo"] = far
    with pytest.raises(PositionNeeded, match="has lines after line 1 that were not read"):
        follower.more()
    assert follower.more(resume) == expected
    assert follower.more() == []


def test_the_log_tells_of_a_file_that_is_not_found_though_its_successor_began_empty(
    follower, inbox, tmp_path, caplog
):
    put(inbox / "events", 1)
    follower.more()
    rotate_into(tmp_path / "far" / "away", inbox / "events", shutil.copy2)
    follower.more()
    put(inbox / "events", 2)
    follower.more()
    assert "name that in rotatedTo" in caplog.text


def test_the_very_file_is_found_in_a_far_folder(tmp_path):
    live = tmp_path / "in" / "events"
    follower = Follower(tmp_path, live, restarts=True)
    put(live, 1)
    follower.more()
    put(live, 2)
    rotate_into(tmp_path / "far" / "far" / "away", live)
    put(live, 3)
    assert follower.more() == [2, 3]


@pytest.fixture
def after_unseen_rotation(tmp_path):
    """Is a source whose log was rotated out of its sight, with a line unread, during a stop."""
    live = tmp_path / "in" / "events"
    follower = Follower(tmp_path, live, restarts=True)
    for number in (1, 2):
        put(live, number)
        follower.more()
    put(live, 3)
    compress(rotate_into(tmp_path / "far" / "away", live))
    put(live, 4)
    with pytest.raises(PositionNeeded, match="may have grown after line 2"):
        follower.more()
    return follower


def test_a_log_that_is_not_found_stops_the_source_until_its_folder_is_named(
    after_unseen_rotation, tmp_path
):
    after_unseen_rotation.parameters["rotatedTo"] = tmp_path / "far" / "away"
    assert after_unseen_rotation.more() == [3, 4]


@pytest.mark.parametrize("resume", Resume)
def test_either_choice_goes_on_without_that_log(after_unseen_rotation, resume):
    assert after_unseen_rotation.more(resume) == [4]
