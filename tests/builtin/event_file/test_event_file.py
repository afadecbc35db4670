"""The Event File source, driven in this process as the adapter drives it."""

import gzip
import itertools
import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.builtin.event_file import file_offsets, file_set
from admin_gui.builtin.event_file import source as event_file
from admin_gui.sdk import AdminError, ReadContext

_clock = itertools.count(1_700_000_000)


class Context(ReadContext):
    is_idle = False

    def wait(self, seconds):
        self.is_idle = True


class Follower:
    """With `restarts`, each `more` is a new reader that has only the offset, through JSON."""

    def __init__(self, folder, source="events.jsonl", *, restarts=False, follow=True):
        self.folder, self.restarts = folder, restarts
        self.parameters = {"source": folder / source, "follow": follow}
        self.reader, self.context, self.places = None, Context(), []

    def more(self):
        if self.reader is None or self.restarts:
            self.context = Context(json.loads(json.dumps(self.context.offset)))
            self.reader = event_file.EventFile()
            self.reader.environment_folder = self.folder
            self.reader.setParameter("In", self.parameters)
            self.reader.open(self.context)
        numbers, self.context.is_idle = [], False
        self.reader._next_survey = 0
        while not (self.context.is_idle or self.reader.eof()):
            if messages := self.reader.read(self.context):
                found = {
                    index: json.loads(body)["n"]
                    for index, body in enumerate(messages.bodies)
                    if body.strip()
                }
                numbers += found.values()
                self.places += map(messages.place_of, found)
                self.context.offset = messages.offset_after(len(messages.bodies))
        return numbers


def put(path, *numbers, mode="ab"):
    """Each write is later than the last, however coarse the file system's clock is."""
    path.parent.mkdir(exist_ok=True)
    with open(path, mode) as file:
        file.write(
            b"".join(each if isinstance(each, bytes) else b'{"n":%d}\n' % each for each in numbers)
        )
    os.utime(path, (moment := next(_clock), moment))


def rotate(path, how):
    for number in range(20, 0, -1):
        if (older := path.with_name(f"{path.name}.{number}")).exists():
            older.rename(path.with_name(f"{path.name}.{number + 1}"))
    (os.rename if how == "rename" else shutil.copy2)(path, path.with_name(f"{path.name}.1"))
    put(path, mode="wb")


@pytest.fixture
def events(tmp_path):
    put(tmp_path / "events.jsonl")
    return tmp_path / "events.jsonl"


@pytest.fixture(params=["running", "stopped"])
def follower(request, tmp_path, monkeypatch):
    monkeypatch.setattr(file_set, "SETTLING_SECONDS", 0)
    return Follower(tmp_path, restarts=request.param == "stopped")


def test_growth_is_followed_and_a_last_line_is_taken_once_it_parses(follower, events):
    steps = [
        (b'{"n":1}\r\n\r\n{"n"', [1]),
        (b":2", []),
        (b"}\r", [2]),
        (b'\n{"n":3}', [3]),
        (b'\n{"n":4}\n', [4]),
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
    monkeypatch.setattr(event_file, "CHUNK", 5)
    put(events, b"\xef\xbb\xbf" + line_break.join([b'{"n":1}', b"", b" ", b'{"n":2}']))
    assert Follower(tmp_path).more() == [1, 2]


@pytest.mark.parametrize("how", ["rename", "copy"])
@pytest.mark.parametrize("source", ["events.jsonl", ".", "*.jsonl", "events*"])
@given(steps=st.lists(st.sampled_from(["write", "write", "rotate", "read"]), max_size=14))
def test_no_rotation_loses_repeats_or_reorders_a_line(tmp_path_factory, source, how, steps):
    folder = tmp_path_factory.mktemp("rotation")
    put(events := folder / "events.jsonl")
    followers = [Follower(folder, source), Follower(folder, source, restarts=True)]
    got, written = [each.more() for each in followers], 0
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


def test_a_file_that_was_compressed_meanwhile_is_reported_and_the_later_ones_are_read(
    follower, events, caplog
):
    follower.parameters["source"] = events.parent
    put(events, 1)
    follower.more()
    events.with_name("events.jsonl.2.gz").write_bytes(gzip.compress(events.read_bytes()))
    put(events.with_name("events.jsonl.1"), 2)
    put(events, 3, mode="wb")
    assert follower.more() == [2, 3]
    assert "events.jsonl.2.gz is rotated and compressed, and is not read." in caplog.messages


@pytest.mark.parametrize("is_in_place", [True, False])
@pytest.mark.parametrize("count", [3, 3000])
def test_a_replaced_file_is_read_from_its_start_however_alike(
    follower, events, caplog, monkeypatch, count, is_in_place
):
    monkeypatch.setattr(file_offsets, "_SMALL", 100)
    numbers = list(range(1000, 1000 + count))
    put(events, *numbers)
    follower.more()
    numbers[count // 2] = 9999
    put(new := events if is_in_place else events.with_name("new"), *numbers, mode="wb")
    new.replace(events)
    assert follower.more() == numbers
    assert f"events.jsonl no longer begins with the {count:,} lines that were read" in caplog.text


def test_a_save_in_an_editor_repeats_nothing_even_if_it_is_seen_half_done(
    tmp_path, events, monkeypatch
):
    monkeypatch.setattr(file_set, "SETTLING_SECONDS", 600)
    put(events, 1, 2)
    (follower := Follower(tmp_path)).more()
    for step in (lambda: events.rename(f"{events}~"), lambda: put(events, 1)):
        step()
        follower.reader._next_survey = 0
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


def test_growth_of_a_file_that_is_not_the_latest_is_seen_at_the_next_poll(tmp_path):
    put(tmp_path / "a", 1)
    put(tmp_path / "b", 2)
    (follower := Follower(tmp_path, ".")).more()
    follower.more()
    follower.reader._next_survey = float("inf")
    put(tmp_path / "a", 3)
    assert follower.reader.read(follower.context).bodies == [b'{"n":3}']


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
