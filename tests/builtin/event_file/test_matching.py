"""How the Event File source knows a file again, and where it stops because it cannot."""

import gzip
import os
import shutil

import pytest

from admin_gui.builtin.event_file import cursor, followed_files
from admin_gui.builtin.event_file.disk import content, stamps
from admin_gui.builtin.event_file.matching import large_files
from admin_gui.sdk import AdminError, PositionNeeded, Resume
from tests.builtin.event_file.following import (
    CREATE,
    Follower,
    commit,
    compress,
    line,
    put,
    rotate,
    save,
    touch,
)

# Edits


@pytest.mark.parametrize("is_in_place", [True, False])
@pytest.mark.parametrize("edited", [0, 5, 9])
@pytest.mark.parametrize(
    ("resume", "expected"), [(Resume.OLDEST, [*range(11), 21]), (Resume.NOW, [10, 21])]
)
def test_an_edit_stops_the_source_until_the_operator_chooses(
    follower, inbox, is_in_place, edited, resume, expected
):
    put(inbox / "a", *range(10))
    put(inbox / "b", 20)
    follower.more()
    lines = [line(number, NAME="x") if number == edited else number for number in range(11)]
    save(inbox / "a", *lines, is_in_place=is_in_place)
    put(inbox / "c", 21)
    for _ in ("first", "after a start"):
        with pytest.raises(
            PositionNeeded, match="a no longer begins with the 10 lines that were read"
        ):
            follower.more()
    assert follower.more(resume) == expected
    assert follower.more() == []


@pytest.mark.parametrize(
    "lines",
    [[2, 3, 4, 5, 6], [1, 2, 99, 3, 4, 5, 6], [1, 2, 3, 4, 6], [1, 2, 6], [4, 5, b"\n", 6]],
    ids=["first deleted", "one added", "last deleted", "three deleted", "start cut off"],
)
def test_now_goes_on_after_the_lines_that_were_read_wherever_they_are(follower, events, lines):
    put(events, 1, 2, 3, 4, 5)
    follower.more()
    save(events, *lines)
    with pytest.raises(PositionNeeded):
        follower.more()
    assert follower.more(Resume.NOW) == [6]


@pytest.mark.parametrize("count", [1, 10])
def test_an_edit_of_every_line_of_an_old_file_stops_it(follower, inbox, count):
    put(inbox / "a", *(line(number, NAME="Smith") for number in range(count)))
    put(inbox / "b", 20)
    follower.more()
    save(inbox / "a", *(line(number, NAME="Smyth") for number in range(count)))
    with pytest.raises(PositionNeeded):
        follower.more()


def test_an_edit_of_every_line_of_the_latest_file_stops_it(follower, events):
    put(events, *(line(number, NAME="Smith") for number in range(10)))
    follower.more()
    save(events, *(line(number, NAME="Smyth") for number in range(11)))
    with pytest.raises(PositionNeeded):
        follower.more()
    assert follower.more(Resume.NOW) == [10]


def test_a_file_that_holds_the_next_change_of_one_record_each_time_is_read_each_time(
    follower, events
):
    for balance in (10, 20, 10):
        save(events, line(1, BALANCE=balance), is_in_place=True)
        assert follower.more() == [1]


def test_an_edit_that_is_undone_needs_no_choice(follower, events):
    put(events, 1, 2)
    follower.more()
    save(events, 1, 3)
    with pytest.raises(PositionNeeded):
        follower.more()
    save(events, 1, 2, 3)
    assert follower.more() == [3]


def test_a_choice_does_not_hold_for_a_later_edit(follower, events):
    put(events, 1, 2)
    follower.more()
    save(events, 1, 3)
    follower.more(Resume.NOW)
    save(events, 1, 4, 5)
    with pytest.raises(PositionNeeded):
        follower.more()


def test_an_edit_in_the_middle_of_a_large_file_that_grows_is_found(follower, events, monkeypatch):
    monkeypatch.setattr(followed_files, "LARGE_BYTES", 100)
    monkeypatch.setattr(large_files, "CHUNK", 10_000)
    numbers = list(range(1000, 2000))
    put(events, *numbers)
    follower.more()
    numbers[500] = 9999
    save(events, *numbers, 2000, is_in_place=True)
    with pytest.raises(PositionNeeded):
        for _ in range(10):
            follower.more()


def test_the_temporary_file_of_sed_is_not_read(follower, inbox):
    put(inbox / "a", 1, 2)
    follower.more()
    put(inbox / "sedX3k9Qa", 1, line(2, NAME="x"))
    assert follower.more() == []


@pytest.mark.parametrize("is_in_place", [True, False])
def test_a_wholly_new_file_under_an_old_name_is_read_from_its_start(
    follower, inbox, is_in_place, caplog
):
    put(inbox / "a", CREATE, line(1, "7"), commit("7"))
    put(inbox / "b", 2)
    follower.more()
    save(inbox / "a", CREATE, line(3, "7"), commit("7"), is_in_place=is_in_place)
    assert follower.more() == [3]
    assert "a is a new file. The one before it was read up to line 3." in caplog.text


def test_names_that_are_used_in_turn_are_read_in_the_order_of_writing(follower, inbox):
    for number, name in enumerate("abc"):
        put(inbox / name, number)
    follower.more()
    for number, name in enumerate("cab", start=3):
        save(inbox / name, number)
    assert follower.more() == [3, 4, 5]


def test_a_file_that_is_written_again_from_its_start_repeats_nothing(follower, events):
    put(events, CREATE, 1, 2)
    follower.more()
    put(events, mode="wb")
    assert follower.more() == []
    put(events, CREATE)
    assert follower.more() == []
    put(events, 1, 2, 3)
    assert follower.more() == [3]


# Moves and copies


@pytest.mark.parametrize(
    "copy", [os.rename, shutil.copy2, shutil.copy], ids=["renamed", "with times", "without"]
)
def test_a_folder_that_is_moved_goes_on_under_the_new_setting(follower, inbox, copy):
    put(inbox / "a", 1)
    put(inbox / "b", 2)
    follower.more()
    follower.stop()
    moved = follower.parameters["source"] = inbox.with_name("moved")
    moved.mkdir()
    for name in "ab":
        copy(inbox / name, moved / name)
    put(moved / "b", 3)
    assert follower.more() == [3]


def test_a_setting_that_is_changed_and_changed_back_repeats_nothing(follower, events):
    put(events, 1)
    follower.more()
    put(events.with_name("other.jsonl"), 2)
    for name, expected in [("other.jsonl", [2]), ("events.jsonl", []), ("*.jsonl", [])]:
        follower.stop()
        follower.parameters["source"] = events.with_name(name)
        assert follower.more() == expected


def test_a_copy_of_a_file_that_was_read_is_not_read_unasked(follower, inbox):
    put(inbox / "events.jsonl", *range(200))
    follower.more()
    shutil.copy(inbox / "events.jsonl", inbox / "events - Copy.jsonl")
    put(inbox / "events.jsonl", 200)
    with pytest.raises(
        PositionNeeded, match=r"Copy.jsonl begins with lines that were read from events.jsonl"
    ):
        follower.more()
    assert follower.more(Resume.NOW) == [200]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_with_two_names_is_read_once(follower, inbox, link):
    put(inbox / "a", 1)
    link(inbox / "a", inbox / "current")
    assert follower.more() == [1]
    put(inbox / "a", 2)
    assert follower.more() == [2]
    (inbox / "current").unlink()
    put(inbox / "b", 3)
    link(inbox / "b", inbox / "current")
    assert follower.more() == [3]


def test_a_link_that_is_pointed_at_the_next_file_loses_nothing(follower, tmp_path):
    put(tmp_path / "first", 1)
    (tmp_path / "events.jsonl").symlink_to("first")
    follower.more()
    put(tmp_path / "first", 2)
    put(tmp_path / "second", 3)
    (tmp_path / "events.jsonl").unlink()
    (tmp_path / "events.jsonl").symlink_to("second")
    assert follower.more() == [2, 3]


# Inodes that are used again


@pytest.fixture
def one_inode(monkeypatch):
    """Every file has the same number, as when each is made just after the last was deleted."""
    stamp_of = stamps.Stamp.of
    monkeypatch.setattr(stamps.Stamp, "of", lambda *found: stamp_of(*found)._replace(inode=1))


@pytest.mark.parametrize("is_deletion_seen", [True, False])
@pytest.mark.parametrize("has_births", [True, False])
def test_small_files_that_are_alike_and_share_an_inode_are_all_read(
    follower, inbox, request, one_inode, has_births, is_deletion_seen
):
    if not has_births:
        request.getfixturevalue("without_births")
    for number in range(20):
        put(inbox / f"{number}.jsonl", CREATE * 100, 1)
        follower.more()
        (inbox / f"{number}.jsonl").unlink()
        if is_deletion_seen:
            follower.more()
    assert follower.delivered == [1] * 20


def test_a_longer_file_that_has_the_inode_and_the_start_of_a_deleted_one_is_read_whole(
    follower, inbox, one_inode
):
    put(inbox / "a", CREATE, 1)
    follower.more()
    put(inbox / "b", CREATE, 1, 2)
    (inbox / "a").unlink()
    assert follower.more() == [1, 2]


def test_where_a_rename_cannot_be_told_from_such_a_file_it_stops(follower, inbox, without_births):
    put(inbox / "a", 1)
    follower.more()
    put((inbox / "a").rename(inbox / "b"), 2)
    with pytest.raises(PositionNeeded, match="b begins with lines that were read from a"):
        follower.more()
    assert follower.more(Resume.NOW) == [2]


def test_a_small_file_that_is_deleted_and_written_again_alike_stops_it(follower, events):
    put(events, 1)
    follower.more()
    events.unlink()
    follower.more()
    put(events, 1)
    with pytest.raises(PositionNeeded, match="is there again with the same lines"):
        follower.more()
    assert follower.more(Resume.OLDEST) == [1]


# Rotation


@pytest.mark.parametrize("kind", content.READABLE)
@pytest.mark.parametrize("source", ["events.jsonl", ".", "*.jsonl"])
def test_files_that_were_compressed_before_their_end_was_read_are_read(
    follower, events, monkeypatch, kind, source
):
    monkeypatch.setattr(cursor, "CHUNK", 100)
    follower.parameters["source"] = events.parent / source
    put(events, 0)
    follower.more()
    for start in (1, 11):
        put(events, *range(start, start + 10))
        compress(rotate(events), kind, keeps_time=False)
    put(events, 21)
    assert follower.more() == list(range(1, 22))
    assert follower.more() == []


@pytest.mark.parametrize("is_folder", [True, False])
@pytest.mark.parametrize(
    "names",
    [
        ("events", "events.2", "events.1"),
        ("events", "events-20260617", "events-20260618"),
        ("events.jsonl", "events-20260617.jsonl", "events-20260618.jsonl"),
        ("events.jsonl", "events.2026-06-17.9.jsonl", "events.2026-06-17.10.jsonl"),
        ("events.jsonl", "events.2.jsonl", "events.1.jsonl"),
        ("events.jsonl", "events.1.jsonl", "events.2.jsonl"),
    ],
    ids=" ".join,
)
def test_two_rotations_under_any_usual_names_are_read_in_order(
    follower, tmp_path, names, is_folder
):
    live = tmp_path / names[0]
    follower.parameters["source"] = tmp_path if is_folder else live
    put(live)
    follower.more()
    for number, name in enumerate(names[1:]):
        put(live, number)
        rotate(live, to=name)
    put(live, 2)
    assert follower.more() == [0, 1, 2]


def test_a_successor_that_begins_alike_after_copying_and_truncating_is_read_whole(follower, events):
    put(events, 0)
    follower.more()
    put(events, 1)
    rotate(events, "copy")
    put(events, 0, 2, 3)
    assert follower.more() == [1, 0, 2, 3]


def test_lines_that_were_read_between_a_copy_and_the_truncation_come_once(follower, events):
    put(events, line(1, "7"))
    shutil.copy(events, events.with_name("events.jsonl.1"))
    follower.more()
    put(events, line(2, "7"))
    follower.more()
    put(events, commit("7"), mode="wb")
    assert follower.more() == [1, 2]


def test_an_archive_that_is_being_written_is_not_read_beside_its_original(follower, events):
    put(events, *range(500))
    follower.more()
    rotated = rotate(events)
    packed = gzip.compress(rotated.read_bytes())
    for start in range(0, len(packed), 300):
        put(events.with_name("events.jsonl.1.gz"), packed[start : start + 300])
        assert follower.more() == []
    rotated.unlink()
    put(events, 500)
    assert follower.more() == [500]


def test_an_archive_that_is_cut_off_holds_up_later_files_until_it_is_whole(follower, inbox):
    packed = gzip.compress(line(1) + line(2))
    put(inbox / "a.gz", packed[:-12])
    put(inbox / "b", 3)
    with pytest.raises(AdminError, match=r"a.gz cannot be unpacked"):
        follower.more()
    put(inbox / "a.gz", packed[-12:])
    assert follower.more() == [1, 2, 3]


@pytest.mark.parametrize("was_read", [True, False])
def test_an_archive_that_cannot_be_read_stops_it_unless_its_original_was(
    follower, events, was_read
):
    put(events, 1)
    follower.more()
    if not was_read:
        put(events, 2)
    packed = events.with_name("events.jsonl.1.zst")
    put(packed, b"\x28\xb5\x2f\xfd")
    shutil.copystat(events, packed)
    put(events, 3, mode="wb")
    if not was_read:
        with pytest.raises(PositionNeeded, match="Unpack it"):
            follower.more()
        put(packed.with_suffix(""), 1, 2)
        packed.unlink()
    assert follower.more() == ([3] if was_read else [2, 3])
    if was_read:
        rotate(events, to="events.jsonl.1")
        packed.rename(events.with_name("events.jsonl.2.zst"))
        assert follower.more() == []


# Lines that are lost


@pytest.mark.parametrize(
    "lose", [os.unlink, lambda path: save(path, 8, 9)], ids=["deleted", "replaced"]
)
@pytest.mark.parametrize("name", ["a", "b"])
def test_a_file_that_vanishes_with_unread_lines_stops_it(follower, inbox, lose, name):
    put(inbox / "a", 1, 2, 3)
    put(inbox / "b", 4, 5)
    follower.start()
    follower.read_once(at_most=1)
    lose(inbox / name)
    with pytest.raises(PositionNeeded, match=f"{name} is gone or has been replaced"):
        follower.more()
    follower.more(Resume.NOW)
    assert follower.more() == []


def test_a_file_that_is_put_back_needs_no_choice(follower, inbox, tmp_path):
    put(inbox / "a", 1, 2)
    follower.start()
    follower.read_once(at_most=1)
    (inbox / "a").rename(tmp_path / "a")
    with pytest.raises(PositionNeeded):
        follower.more()
    touch(shutil.copy(tmp_path / "a", inbox / "a"))
    assert follower.more() == [2]


def test_more_rotations_than_are_kept_stop_it(follower, events):
    put(events, 1)
    follower.more()
    for number in (2, 3):
        put(events, number)
        rotate(events, to="events.jsonl.1")
    with pytest.raises(PositionNeeded, match="rotated more often"):
        follower.more()
    assert follower.more(Resume.NOW) == [3]


# Open transactions


@pytest.mark.parametrize("is_absence_seen", [True, False])
def test_the_open_transaction_of_a_replaced_file_is_not_committed_by_its_successor(
    follower, events, is_absence_seen
):
    put(events, CREATE, line(1, "1"))
    follower.more()
    events.unlink()
    if is_absence_seen:
        follower.more()
    put(events, CREATE, line(2, "1"), commit("1"))
    assert follower.more() == [2]


def test_the_open_transaction_of_another_file_outlasts_a_replacement(follower, inbox):
    put(inbox / "a", line(1, "1"))
    put(inbox / "b", line(2, "2"))
    follower.more()
    save(inbox / "a", line(3, "1"), commit("1"))
    follower.more()
    put(inbox / "b", line(4, "2"), commit("2"))
    follower.more()
    assert follower.delivered == [3, 2, 4]


def test_an_id_that_is_used_again_belongs_to_the_file_in_which_it_began_last(follower, events):
    put(events, line(1, "1"))
    follower.parameters["source"] = events.with_name("*.jsonl")
    put(events.with_name("z.jsonl"), commit("1"), line(2, "1"))
    assert follower.more() == [1]
    save(events.with_name("z.jsonl"), line(3, "1"), commit("1"))
    assert follower.more() == [3]


def test_a_file_that_is_read_again_does_not_add_to_its_own_open_transaction(follower, events):
    put(events, 1, line(2, "1"))
    follower.more()
    save(events, line(1, NAME="x"), line(2, "1"), commit("1"))
    assert follower.more(Resume.OLDEST) == [1, 2]


@pytest.mark.parametrize("how", ["rename", "copy"])
@pytest.mark.parametrize("is_compressed", [True, False])
def test_a_transaction_that_spans_a_rotation_commits(follower, events, how, is_compressed):
    put(events, line(1, "1"))
    follower.more()
    rotated = rotate(events, how)
    if is_compressed:
        compress(rotated)
    put(events, line(2, "1"), commit("1"))
    assert follower.more() == [1, 2]


def test_a_transaction_that_began_in_a_file_that_is_deleted_commits_in_the_next(follower, inbox):
    put(inbox / "a", line(1, "1"))
    follower.more()
    (inbox / "a").unlink()
    put(inbox / "b", line(2, "1"), commit("1"))
    assert follower.more() == [1, 2]


def test_a_bad_first_line_is_mended_without_a_choice(tmp_path, events):
    put(events, b'{"op":"insert",}\n')
    follower = Follower(tmp_path)
    follower.start()
    follower.read_once(at_most=0)
    save(events, 1)
    assert follower.more() == [1]
