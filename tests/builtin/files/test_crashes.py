"""No row is lost or repeated, wherever the work ends, and whatever a consumer does with finished
files.
"""

import itertools
import shutil
import subprocess
import sys

import pytest

from admin_gui.sdk import AdminError
from tests.builtin.files.minio import MinIO
from tests.builtin.files.output import FORMATS, in_bucket
from tests.builtin.messaging.adapters import Adapter, insert, until

TWO_BATCHES = [[insert(1, "A"), insert(2, "B")], [insert(3, "A"), insert(4, "B"), insert(5, "C")]]
#: Writes what is not delivered yet, and dies before the given change to the disk.
DYING = f"""
import os, sys
from admin_gui.sdk.harness import Harness
from admin_gui.builtin.files.target import Files

folder, format, left = sys.argv[1], sys.argv[2], int(sys.argv[3])

def count(event, arguments):
    global left
    is_change = event in ("open", "os.rename", "os.remove", "os.mkdir")
    if is_change and str(arguments[0]).startswith(folder):
        left -= 1
        if left < 0:
            os._exit(9)

sys.addaudithook(count)
with Harness(Files, {{"folder": folder, "format": format, "rollSize": "0.001"}}, ".") as harness:
    harness._count = done = int((harness.stored_position or ":0").rpartition(":")[2])
    for batch in {TWO_BATCHES}:
        if batch[0]["data"]["ISN"] > done:
            harness.feed(batch)
"""


class Died(BaseException):
    pass


def finish(harness):
    with harness:
        harness._count = done = int((harness.stored_position or ":0").rpartition(":")[2])
        for batch in TWO_BATCHES:
            harness.feed([event for event in batch if event["data"]["ISN"] > done])


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_process_may_die_at_every_step_while_a_consumer_deletes_the_files(output, files, format):
    for step in itertools.count():
        status = subprocess.run(
            [sys.executable, "-c", DYING, output.root, format, str(step)]
        ).returncode
        assert status in (0, 9)
        taken = output.take()
        finish(files(format))
        assert sorted(taken + output.take()) == [1, 2, 3, 4, 5], step
        assert [path for path in output.paths(hidden=True) if not path.endswith(".position")] == []
        shutil.rmtree(output.root)
        if status == 0:
            break
    assert step > 10


@pytest.mark.parametrize("output", ["s3"], indirect=True)
def test_every_request_to_a_bucket_may_fail_before_or_after_it_takes_effect(
    output, files, monkeypatch
):
    from admin_gui.builtin.files.bucket import BucketStore

    left = [-1]

    def failing(method):
        def call(*arguments):
            for step in (lambda: None, lambda: method(*arguments)):
                step()
                left[0] -= 1
                if left[0] == 0:
                    raise Died

        return call

    move = failing(BucketStore.move)
    monkeypatch.setattr(
        BucketStore, "move", lambda self, moves: [move(self, [each]) for each in moves]
    )
    for name in ("end", "replace"):
        monkeypatch.setattr(BucketStore, name, failing(getattr(BucketStore, name)))
    for step in range(1, 25):
        left[0] = step
        with pytest.raises(Died):
            finish(files("parquet"))
        taken = output.take()
        finish(files("parquet"))
        assert sorted(taken + output.take()) == [1, 2, 3, 4, 5], step
        [record] = output.paths(hidden=True)
        output.system.delete_file(f"{output.root}/{record}")


@pytest.mark.parametrize("output", ["s3"], indirect=True)
def test_a_move_in_a_bucket_that_got_as_far_as_the_copy_leaves_one_file(output, files, monkeypatch):
    from admin_gui.builtin.files.bucket import BucketStore

    def copy_only(self, moves):
        for old, new in moves:
            output.system.copy_file(f"{output.root}/{old}", f"{output.root}/{new}")
            raise Died

    with monkeypatch.context() as patch, pytest.raises(Died):
        patch.setattr(BucketStore, "move", copy_only)
        finish(files("csv"))
    finish(files("csv"))
    assert (sorted(output.numbers()), len(output.paths(hidden=True))) == ([1, 2, 3, 4, 5], 1)


def test_a_batch_whose_unfinished_file_was_deleted_moves_no_position(output, files):
    with (harness := files("jsonl")):
        harness.feed([insert(1)], flush=False)
        output.system.delete_file(f"{output.root}/{output.paths(hidden=True)[0]}")
        with pytest.raises(AdminError, match="Unfinished files were deleted"):
            harness.feed([insert(2)])
    with harness:
        assert harness.stored_position is None


def test_a_damaged_position_is_named(output, files, tmp_path):
    finish(files("csv"))
    (tmp_path / "out" / output.paths(hidden=True)[0]).write_text(
        '{"moves": {"a.b.tmp": "../x.csv"}}'
    )
    with pytest.raises(AdminError, match=r"\.position is damaged"):
        finish(files("csv"))


@pytest.mark.parametrize("format", FORMATS)
def test_killing_the_worker_neither_loses_nor_repeats_a_row(output, tmp_path, format):
    adapter = Adapter(tmp_path / "Site").from_file([])
    with adapter.target(
        "Files", {**output.settings, "format": format, "rollSize": "0.01", "rollTime": "0.2"}
    ):
        for first in range(0, 30_000, 10_000):
            count = len(output.paths())
            adapter.append(
                insert(number, "AB"[number % 2]) for number in range(first, first + 10_000)
            )
            until(lambda count=count: len(output.paths()) > count)
            adapter.kill("Out")
    adapter.run()
    assert sorted(output.numbers()) == list(range(30_000))


def test_a_server_that_is_killed_and_started_again_gets_each_row_once(tmp_path):
    minio = MinIO(tmp_path)
    try:
        output, adapter = (
            in_bucket(minio),
            Adapter(tmp_path / "Site").from_file(map(insert, range(20_000))),
        )
        with adapter.target(
            "Files", {**output.settings, "format": "parquet", "rollSize": "0.1", "rollTime": "0.2"}
        ):
            until(output.paths)
            minio.kill()
            adapter.append(map(insert, range(20_000, 21_000)))
            assert "Check the Endpoint" in until(lambda: adapter.worker("Out").error)
            minio.start()
            until(lambda: 20_999 in output.numbers())
        assert output.numbers() == list(range(21_000))
    finally:
        minio.kill()


def test_a_renamed_target_goes_on_and_a_second_one_shares_the_folder(output, tmp_path, admin):
    adapter = Adapter(tmp_path / "Site").from_file([insert(1)]).target("Files", output.settings)
    adapter.run()
    admin("rename", adapter.folder, "Out", "Lake")
    adapter.append([insert(2)])
    adapter.add("Second", output.settings, "Files")
    adapter.run()
    assert sorted(output.numbers()) == [1, 1, 2, 2]


def rename_by_hand(adapter, old, new):
    path = adapter.folder / "context.xml"
    text = path.read_text()
    assert f'"{old}"' in text
    path.write_text(text.replace(f'"{old}"', f'"{new}"'))


def test_a_target_that_is_renamed_by_hand_goes_on(output, tmp_path):
    adapter = Adapter(tmp_path / "Site").from_file([insert(1)]).target("Files", output.settings)
    adapter.run()
    rename_by_hand(adapter, "Out", "Lake")
    adapter.append([insert(2)])
    adapter.run()
    assert output.numbers() == [1, 2]


def test_a_target_that_is_renamed_and_edited_by_hand_asks_before_it_writes(output, tmp_path, admin):
    adapter = (
        Adapter(tmp_path / "Site")
        .from_file([insert(1)])
        .target("Files", {**output.settings, "rollSize": 77})
    )
    adapter.run()
    rename_by_hand(adapter, "Out", "Lake")
    admin("set", adapter.folder, "Lake", "rollSize=78")
    assert "position" in adapter.run(status=1)
    assert output.numbers() == [1]
    admin("position", adapter.folder, "Lake", "now", "--yes")
    adapter.append([insert(2)])
    adapter.run()
    assert output.numbers() == [1, 2]


def test_with_the_journal_gone_it_asks_before_it_writes_the_rows_again(output, tmp_path, admin):
    adapter = Adapter(tmp_path / "Site").from_file([insert(1)]).target("Files", output.settings)
    adapter.run()
    shutil.rmtree(adapter.folder / "state")
    assert "another journal" in adapter.run(status=1)
    assert output.numbers() == [1]
    admin("position", adapter.folder, "Out", "oldest", "--yes")
    adapter.run()
    assert output.numbers() == [1, 1]
