"""What happens to event files, with a real adapter and the command line."""

import gzip
import shutil

import pytest

from tests.adapter.lines import as_lines, commit, insert, inserts


@pytest.fixture
def inbox(bare_plant):
    """The folder of the source In, which feeds the target Out."""
    folder = bare_plant.folder / "in"
    folder.mkdir()
    bare_plant.source("In", source="in")
    bare_plant.target()
    return folder


def test_an_edit_of_an_old_file_stops_the_source_until_a_position_is_chosen(
    bare_plant, inbox, admin
):
    plant = bare_plant
    plant.feed(*inserts(2), path=inbox / "1.jsonl")
    plant.feed(insert(2), path=inbox / "2.jsonl")
    plant.run()
    for choice, number, expected in [("now", 3, [3]), ("oldest", 4, [0, 1, 4])]:
        before = plant.numbers()
        (inbox / "1.jsonl").write_bytes(as_lines(insert(0, NAME=choice), insert(1)))
        plant.feed(insert(number), path=inbox / f"{number}.jsonl")
        errors = plant.run(status=1)
        assert "1.jsonl no longer begins with the 2 lines that were read" in errors
        assert "oldest|now" in errors
        assert plant.numbers() == before
        admin("position", plant.folder, "In", choice, "--yes")
        plant.run()
        assert plant.numbers() == before + expected


def test_a_transaction_spans_a_rotation_and_a_move_but_not_a_replacement(bare_plant, inbox, admin):
    plant = bare_plant
    live = inbox / "events"
    plant.feed(insert(0, "1"), path=live)
    plant.run()
    plant.feed(insert(1, "1"), path=live)
    (inbox / "events.1.gz").write_bytes(gzip.compress(live.read_bytes()))
    live.write_bytes(as_lines(commit("1"), insert(2, "1")))
    moved = shutil.copytree(inbox, plant.folder / "moved")
    shutil.rmtree(inbox)
    admin("set", plant.folder, "In", "source=moved")
    plant.run()
    (moved / "events").write_bytes(as_lines(insert(3, "1"), commit("1")))
    plant.run()
    assert plant.numbers() == [0, 1, 3]


def test_a_running_source_reads_small_files_that_are_alike_and_deleted_once_read(bare_plant, inbox):
    plant = bare_plant
    plant.start()
    for number in range(20):
        plant.feed(insert(1), path=inbox / f"{number}.jsonl")
        plant.until(lambda count=number + 1: len(plant.numbers()) == count)
        (inbox / f"{number}.jsonl").unlink()
    assert plant.worker("In").state == "Active"
