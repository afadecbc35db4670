"""Files that several use at once. Each of these fails on Windows with Python's own functions."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from admin_gui.environment.files import stamp, write_file
from admin_gui.sdk import shared_files
from tests.needs import not_under_wine
from tests.packages.sources import eventually


def test_a_file_is_replaced_and_read_at_the_same_time(tmp_path):
    path = tmp_path / "status.json"
    contents = [b"%04d" % number * 100 for number in range(200)]
    write_file(path, contents[0])
    is_written = threading.Event()

    def read_until_written():
        seen = {shared_files.read_bytes(path)}
        while not is_written.wait(0.001):
            seen.add(shared_files.read_bytes(path))
        return seen

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(read_until_written)
        try:
            for content in contents:
                write_file(path, content)
        finally:
            is_written.set()
    assert reader.result() <= set(contents)
    assert path.read_bytes() == contents[-1]


def test_a_file_that_is_being_read_can_be_rotated_and_removed(tmp_path):
    path = tmp_path / "Köln 東京.jsonl"
    path.write_bytes(b"one\r\n\x1atwo\n")
    with shared_files.open_to_read(path) as file:
        path.rename(tmp_path / "rotated").unlink()
        assert file.read() == b"one\r\n\x1atwo\n"
    assert not list(tmp_path.iterdir())


@not_under_wine("it appends by reading the size and then writing, where Windows takes one step")
def test_writers_that_append_at_the_same_time_keep_each_others_lines(tmp_path):
    path = tmp_path / "sqlrep.log"
    lines = [b"line %d\n" % number for number in range(2000)]

    def append(share):
        with shared_files.open_to_append(path, 0o600) as file:
            for line in share:
                file.write(line)

    with ThreadPoolExecutor() as pool:
        list(pool.map(append, [lines[first::4] for first in range(4)]))
    assert sorted(path.read_bytes().splitlines(keepends=True)) == sorted(lines)


def test_a_stamp_shows_a_change_that_keeps_the_size_and_the_time_of_modification(tmp_path):
    path = tmp_path / "package.py"
    path.write_bytes(b"old")
    times = path.stat()

    def overwrite():
        path.write_bytes(b"new")
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        return stamp(path)

    before = overwrite()
    # The system's clock for files moves in steps.
    assert eventually(lambda: overwrite() != before)
