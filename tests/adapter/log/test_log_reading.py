import os
import random
import threading

import pytest

from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.reading import LogReader
from admin_gui.environment.folder import log_path
from admin_gui.model.entries import Kind
from admin_gui.model.log import LogFilter
from admin_gui.model.startup import Startup

GO_ON = threading.Event()


def say(folder, text, level="INFO", name="Audit"):
    log_file.append(folder, log_file.lines(level, name, text))


def messages(stretch):
    return [line.text.partition("] ")[2] or line.text for line in stretch.lines]


class Follower:
    def __init__(self, folder):
        self.reader = LogReader(folder)
        self.end = self.reader.before(None, LogFilter(), 10, GO_ON).end

    def news(self):
        stretch = self.reader.after(self.end, LogFilter(), 10**6, GO_ON)
        self.end = stretch.end
        return messages(stretch)


def test_following_misses_and_repeats_no_line_across_rolls(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "ROLL_BYTES", 600)
    follower, seen, chance = Follower(tmp_path), [], random.Random(1)
    for number in range(400):
        say(tmp_path, f"line {number}")
        if chance.random() < 0.1 or number % 40 == 0:
            seen += follower.news()
    assert log_file.rolled(log_path(tmp_path), log_file.KEPT_FILES).exists()
    assert seen + follower.news() == [f"line {number}" for number in range(400)]


@pytest.mark.parametrize("clear", [lambda path: path.write_bytes(b""), os.unlink])
def test_following_goes_on_after_the_log_is_emptied(tmp_path, clear):
    say(tmp_path, "old")
    follower = Follower(tmp_path)
    clear(log_path(tmp_path))
    say(tmp_path, "a new line that is longer than the old one\nand another")
    assert follower.news() == ["a new line that is longer than the old one", "and another"]
    assert follower.news() == []


def test_half_a_line_waits_for_its_end(tmp_path):
    say(tmp_path, "whole")
    follower = Follower(tmp_path)
    log_file.append(tmp_path, "hal")
    assert follower.news() == []
    log_file.append(tmp_path, "f\n")
    assert follower.news() == ["half"]


def test_a_huge_line_and_stray_bytes_leave_the_rest_readable(tmp_path):
    say(tmp_path, "first")
    with log_path(tmp_path).open("ab") as file:
        file.write(b"x" * 10_000_000 + b"\n\xff\xfe broken\nlast\n")
    reader = LogReader(tmp_path)
    for stretch in (
        reader.before(None, LogFilter(), 10, GO_ON),
        reader.after(None, LogFilter(), 10, GO_ON),
    ):
        first, huge, broken, last = messages(stretch)
        assert (first, broken, last) == ("first", "\ufffd\ufffd broken", "last")
        assert huge == "x" * 2000 + "… (10,000,001 bytes)"


def test_paging_backwards_gives_every_line_once_across_files(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "ROLL_BYTES", 200_000)
    for hundred in range(100):
        say(tmp_path, "\n".join(f"line {hundred * 100 + number}" for number in range(100)))
    reader, place, seen, is_all = LogReader(tmp_path), None, [], False
    while not is_all:
        stretch = reader.before(place, LogFilter(), 777, GO_ON)
        seen, place, is_all = messages(stretch) + seen, stretch.start, stretch.is_all
    assert seen == [f"line {number}" for number in range(10_000)]


def test_filters_by_level_name_and_words_and_a_block_goes_with_its_target(tmp_path):
    say(tmp_path, f"{log_file.STARTED} someone", name=log_file.ADAPTER)
    say(tmp_path, f"{log_file.STARTED} an impostor")
    log_file.append(
        tmp_path,
        log_file.startup_text(Startup(Kind.TARGET, "Books", "Ledger", reason="no route"), "Start"),
    )
    say(tmp_path, "Größe", "WARNING")

    def found(**wanted):
        return messages(LogReader(tmp_path).before(None, LogFilter(**wanted), 100, GO_ON))

    assert found(starts=True) == ["Started by someone"]
    assert found(least_level="WARNING", name="Audit") == found(words="GRÖSSE") == ["Größe"]
    assert found(least_level="ERROR") == found(name="Books")
    assert "State : Failed" in found(name="Books")
