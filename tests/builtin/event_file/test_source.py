"""The Event File source, driven in this process as the adapter drives it."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.builtin.event_file import cursor, followed_files
from admin_gui.builtin.event_file import source as event_file
from admin_gui.sdk import AdminError, PositionNeeded, Resume
from tests.builtin.event_file.following import Follower, line, put, rotate


def test_growth_is_followed_and_a_last_line_is_taken_once_it_parses(follower, events):
    one, two, three, four = (line(number).strip() for number in (1, 2, 3, 4))
    steps = [
        (one + b"\r\n\r\n" + two[:5], [1]),
        (two[5:-1], []),
        (b"}\r", [2]),
        (b"\n" + three, [3]),
        (b"\n" + four + b"\n", [4]),
    ]
    for data, numbers in steps:
        put(events, data)
        assert follower.more() == numbers
    assert follower.places == [f"events.jsonl, line {line}" for line in (1, 3, 4, 5)]
    assert follower.reader.progress() == (events.stat().st_size,) * 2


@pytest.mark.parametrize("line_break", [b"\n", b"\r\n", b"\r"])
def test_a_bom_any_line_break_and_blank_lines_give_the_same_events(
    tmp_path, events, monkeypatch, line_break
):
    monkeypatch.setattr(cursor, "CHUNK", 5)
    put(events, b"\xef\xbb\xbf" + line_break.join([line(1).strip(), b"", b" ", line(2).strip()]))
    assert Follower(tmp_path).more() == [1, 2]


@pytest.mark.parametrize("how", ["rename", "copy"])
@pytest.mark.parametrize("source", ["events.jsonl", ".", "*.jsonl", "events*"])
@given(steps=st.lists(st.sampled_from(["write", "write", "rotate", "read"]), max_size=14))
def test_no_rotation_loses_repeats_or_reorders_a_line(tmp_path_factory, source, how, steps):
    folder = tmp_path_factory.mktemp("rotation")
    put(events := folder / "events.jsonl")
    followers = [Follower(folder, source), Follower(folder, source, restarts=True)]
    got = [each.more() for each in followers]
    written = 0
    for step in [*steps, "read"]:
        if step == "write":
            put(events, written)
            written += 1
        elif step == "rotate":
            rotate(events, how)
        else:
            for each, numbers in zip(followers, got, strict=True):
                numbers += each.more()
    assert got == [list(range(written))] * 2


def test_a_file_that_was_renamed_away_is_followed_while_its_writer_finishes(follower, events):
    put(events, 1)
    follower.more()
    old = events.rename(events.with_name("done-1.json"))
    put(old, 2)
    assert follower.more() == [2]
    put(old, 3)
    put(events, 4)
    assert follower.more() == [3, 4]


def test_a_successor_that_begins_with_the_same_line_is_not_taken_for_the_old_file(follower, events):
    put(events, 0)
    follower.more()
    put(events, 1)
    rotate(events, "rename")
    put(events, 0, 2)
    assert follower.more() == [1, 0, 2]


def test_a_copy_that_is_seen_before_the_truncation_is_not_read_twice(follower, events):
    follower.parameters["source"] = events.parent
    put(events, 1, 2)
    follower.more()
    for part in ([], [1], [2]):
        put(events.with_name("events.jsonl.1"), *part)
        assert follower.more() == []
    put(events, 3, mode="wb")
    assert follower.more() == [3]


def test_a_save_in_an_editor_repeats_nothing_even_if_it_is_seen_half_done(
    tmp_path, events, monkeypatch
):
    monkeypatch.setattr(followed_files, "SETTLING_SECONDS", 600)
    put(events, 1, 2)
    (follower := Follower(tmp_path)).more()
    for step in (lambda: events.rename(f"{events}~"), lambda: put(events, 1)):
        step()
        assert follower.reader.read(follower.context) is None
    put(events, 2, 3)
    assert follower.more() == [3]


def test_a_folder_that_is_away_for_a_while_is_not_read_again(tmp_path):
    put(tmp_path / "in" / "a", 1)
    (follower := Follower(tmp_path, "in")).more()
    (tmp_path / "in").rename(tmp_path / "away")
    assert follower.more() == []
    (tmp_path / "away").rename(tmp_path / "in")
    put(tmp_path / "in" / "a", 2)
    assert follower.more() == [2]


def test_a_folder_is_read_in_natural_order_without_unfinished_files(follower, tmp_path):
    follower.parameters["source"] = folder = tmp_path / "in [1]"
    for number, name in [
        (3, "e10.json"),
        (2, "e9.json"),
        (1, "e9.json.1"),
        (7, ".hidden"),
        (4, "f.json.part"),
    ]:
        put(folder / name, number)
    assert follower.more() == [1, 2, 3]
    (folder / "f.json.part").rename(folder / "f.json")
    (folder / "e9.json").unlink()
    assert follower.more() == [4]


def test_a_pattern_reaches_into_folders_and_ends_when_it_does_not_follow(tmp_path):
    for number, name in enumerate(["in [1]/a.jsonl", "in [1]/b/c.jsonl", "in [1]/d.txt"]):
        put(tmp_path / name, number)
    follower = Follower(tmp_path, "in [1]/**/*.jsonl", follow=False)
    assert (follower.more(), follower.reader.eof()) == ([0, 1], True)


def test_growth_of_a_file_that_is_not_the_latest_is_seen_at_the_next_poll(
    tmp_path, without_notices
):
    put(tmp_path / "a", 1)
    put(tmp_path / "b", 2)
    (follower := Follower(tmp_path, ".")).more()
    follower.more()
    put(tmp_path / "a", 3)
    assert follower.reader.read(follower.context).bodies == [line(3).strip()]


def test_the_offset_holds_in_a_moved_environment_and_not_for_another_setting(tmp_path):
    put(tmp_path / "old" / "events.jsonl", 1)
    (first := Follower(tmp_path / "old")).more()
    second = Follower(shutil.copytree(tmp_path / "old", tmp_path / "new"), restarts=True)
    second.context = first.context
    put(second.folder / "events.jsonl", 2)
    assert second.more() == [2]
    put(second.folder / "events.jsonl", 3)
    put(second.folder / "other.jsonl", 4)
    second.parameters["source"] = second.folder / "other.jsonl"
    assert second.more() == [4]


@pytest.mark.parametrize(
    ("source", "words"), [("none", "There is no file or folder"), ("*.x", "No file matches")]
)
def test_what_is_not_there_is_named(tmp_path, source, words):
    with pytest.raises(AdminError, match=words):
        Follower(tmp_path, source, follow=False).more()


def test_a_folder_that_stays_away_is_an_error_until_it_is_back(tmp_path, monkeypatch):
    monkeypatch.setattr(event_file, "PATIENCE_SECONDS", -1)
    put(tmp_path / "in" / "a", 1)
    follower = Follower(tmp_path, "in")
    follower.more()
    away = (tmp_path / "in").rename(tmp_path / "away")
    for _ in ("running", "starting"):
        with pytest.raises(AdminError, match="Put it back, or if it has been moved"):
            follower.more()
    put(away.rename(tmp_path / "in") / "a", 2)
    assert follower.more() == [2]


@pytest.mark.parametrize("has_notices", [True, False])
def test_a_folder_that_appears_below_a_pattern_is_read(tmp_path, request, has_notices):
    if not has_notices:
        request.getfixturevalue("without_notices")
    put(tmp_path / "in" / "a" / "1.jsonl", 1)
    follower = Follower(tmp_path, "in/**/*.jsonl")
    follower.more()
    put(tmp_path / "in" / "b" / "1.jsonl", 2)
    assert follower.more() + follower.more() == [2]


def test_files_of_a_series_keep_their_natural_order_though_they_look_rotated(follower, inbox):
    for number, name in [
        (4, "part.002"),
        (3, "part.001"),
        (2, "day-20260618.jsonl"),
        (1, "day-20260617.jsonl"),
    ]:
        put(inbox / name, number)
    assert follower.more() == [1, 2, 3, 4]


def test_rotations_from_before_the_first_start_are_not_read_unasked(tmp_path, events):
    put(events, 1)
    rotate(events)
    put(events, 2)
    follower = Follower(tmp_path, restarts=True)
    assert follower.more() == [2]
    rotate(events)
    assert follower.more() == []
    follower.parameters["source"] = tmp_path
    with pytest.raises(PositionNeeded, match="is older than lines that were read"):
        follower.more()
    assert follower.more(Resume.OLDEST) == [1]
