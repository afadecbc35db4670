"""The kept records stay within their room, and holds keep events without pausing the sources."""

import shutil
import subprocess
import sys

import pytest

from admin_gui.adapter.journal import trimming
from admin_gui.adapter.records import health, room
from admin_gui.adapter.records.holds import Hold
from admin_gui.adapter.records.snapshot import Snapshot, earliest_position
from admin_gui.adapter.records.store import RecordsGone
from admin_gui.adapter.records.upkeep import Workload
from admin_gui.model.records import BreakReason, Completeness
from tests.builtin.database.store import change, command, insert


def megabytes(size, file="f", first=0):
    keys = range(first, first + int(size * 1024))
    return [change("populate", key, file=file, v="x" * 900) for key in keys]


def test_at_80_percent_it_warns_and_at_the_limit_gives_up_the_largest_file(rig):
    rig.configure(recordsLimit=2)
    rig.feed(*megabytes(1.3), *megabytes(0.3, "g"))
    rig.trim()
    assert 80 <= health.read(rig.folder).percent < 100
    assert rig.state() == Completeness.WHOLE
    rig.feed(*megabytes(0.5, "g", first=1000))
    rig.trim()
    assert [rig.state("f"), rig.state("g")] == [BreakReason.GIVEN_UP, Completeness.WHOLE]
    assert health.read(rig.folder).given_up == ("f",)
    assert room.file_bytes(rig.folder) <= 2 * 2**20


def test_a_file_that_was_given_up_is_kept_again_with_more_room_and_whole_after_a_refresh(rig):
    rig.configure(recordsLimit=1)
    rig.feed(*megabytes(1.2))
    rig.trim()
    rig.configure(recordsLimit=5)
    assert rig.state() == BreakReason.GIVEN_UP
    assert not health.read(rig.folder).warnings
    rig.feed(command("refresh"), *megabytes(1.2))
    assert rig.state() == Completeness.WHOLE


def test_replaced_versions_go_before_any_file_does(rig):
    rig.configure(recordsLimit=1)
    for _ in range(10):
        rig.feed(*megabytes(0.3))
    assert rig.state() == Completeness.WHOLE
    assert len(rig.records()) == 307
    earliest = earliest_position(rig.folder)
    assert earliest > rig.journal.oldest
    assert len(rig.records(position=earliest)) == 307


def test_they_take_at_most_half_the_free_disk(rig, monkeypatch):
    usage = shutil.disk_usage(rig.folder)._replace(free=2**19)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    rig.feed(*megabytes(1.5))
    assert rig.state() == BreakReason.GIVEN_UP
    assert "Make room on the disk" in health.read(rig.folder).warnings[0]


def test_a_reading_ends_when_its_file_is_given_up(rig):
    rig.configure(recordsLimit=1)
    rig.feed(insert(1))
    with Snapshot(rig.folder) as snapshot:
        rig.feed(*megabytes(1.2))
        assert rig.state() == BreakReason.GIVEN_UP
        with pytest.raises(RecordsGone):
            list(snapshot.records(snapshot.files))


@pytest.mark.parametrize("setting", [{"recordsLimit": 0}, {"not_kept": "g, 12/11:F"}])
def test_what_is_not_to_be_kept_goes_and_stays_broken(rig, setting):
    rig.feed(insert(1) | {"origin": "12/11"})
    rig.trim()
    rig.configure(**setting)
    rig.feed(insert(2))
    assert (rig.state(), rig.summary().records) == (BreakReason.NOT_KEPT, 0)
    assert not health.read(rig.folder).warnings
    rig.configure()
    assert rig.state() == BreakReason.WAS_NOT_KEPT


def test_held_events_stay_and_do_not_pause_the_source(rig):
    position = rig.feed(insert(1))
    rig.deliver(position)
    with Hold(rig.folder, position):
        rig.feed(*megabytes(0.1))
        assert trimming.make_room(rig.journal, rig.source(), 1000) is None
        rig.trim()
        assert rig.journal.oldest == position
    rig.deliver(position)
    assert trimming.make_room(rig.journal, rig.source(), 1000) == "Out"


def test_a_hold_lapses_when_it_outgrows_the_room(rig):
    rig.configure(recordsLimit=1)
    with Hold(rig.folder, 0):
        rig.feed(*megabytes(1.2))
        rig.trim()
        assert rig.journal.oldest == rig.journal.head


def test_a_hold_lapses_with_its_process(rig):
    rig.feed(insert(1))
    script = (
        "import os, pathlib, sys; from admin_gui.adapter.records.holds import Hold; "
        "hold = Hold(pathlib.Path(sys.argv[1]), 0); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, rig.folder], check=True)
    rig.trim()
    assert rig.journal.oldest == rig.journal.head


@pytest.mark.parametrize(
    ("written", "has_backlog", "spare_seconds", "is_allowed"),
    [(10, False, 0, True), (50_000, False, 2, False), (0, True, 0.7, False), (0, True, 1.6, True)],
    ids=["quiet", "busy source", "busy target", "busy target and free processors"],
)
def test_folding_ahead_gives_way_to_delivery(written, has_backlog, spare_seconds, is_allowed):
    a_second_later = Workload(1, written, has_backlog, spare_seconds)
    assert a_second_later.allows_folding(Workload(0, 0, False, 0)) == is_allowed
