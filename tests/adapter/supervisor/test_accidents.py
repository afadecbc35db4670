"""Killed processes and full disks."""

import contextlib
import os
import random
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from admin_gui.actions.running import steering
from admin_gui.adapter.journal import writing
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.sdk.event_format import decode_line
from tests.adapter.lines import as_lines, commit, insert, inserts


def interleaved(rng, count):
    """The events, and the numbers of each transaction in the order of their commits."""
    events, committed, opened = [], [], {}
    for number in range(count):
        tx = rng.choice("abc")
        events.append(insert(number, tx, PAD="x" * rng.randrange(200)))
        opened.setdefault(tx, []).append(number)
        if rng.random() < 0.3:
            events.append(commit(tx))
            committed.append(opened.pop(tx))
    return events, committed


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILL_SEEDS", 1))))
def test_every_committed_transaction_arrives_in_order_whoever_is_killed(plant, seed):
    rng = random.Random(seed)
    events, committed = interleaved(rng, 12_000)
    plant.limit_journal(0.2)
    plant.target()
    plant.target("Once", "Ledger", size="50", timeout="0.05")
    plant.start()
    for start in range(0, len(events), 650):
        plant.feed(*events[start : start + 650])
        time.sleep(rng.random() * 0.06)
        victim = rng.choice(["In", "In", "Out", "Once", "Once", None])
        if victim is None:
            plant.kill()
            steering.start(plant.folder)
        elif pid := plant.worker(victim).pid:
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
            steering.retry(plant.folder, victim)
        if rng.random() < 0.7:
            plant.until(
                lambda: all(
                    each.state in ("Active", "Paused") for each in plant.status.workers.values()
                )
            )
    plant.kill()
    plant.run()
    assert plant.stored("Once") == [number for numbers in committed for number in numbers]
    arrived, begun = [], []
    ends = {numbers[0]: numbers for numbers in committed}
    for call in plant.calls():
        if call[0] == "insert":
            begun = [call[1]] if call[1] in ends else [*begun, call[1]]
        elif call[0] == "commit" and begun not in arrived[-1:]:
            arrived.append(begun)
    assert arrived == committed


def test_events_arrive_that_a_source_wrote_and_died_before_telling_of(plant):
    plant.target()
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: plant.story() == ["insert 0", "commit"] and plant.reading().lag_events == 0)
    with Journal(plant.folder) as journal:
        source, buffer, line = (
            journal.member("source", "In"),
            TransactionBuffer([]),
            as_lines(insert(1)).strip(),
        )
        buffer.add([line], [decode_line(line)], journal.offset(source))
        writing.append(journal, source, buffer.take())
    psutil.Process(plant.worker("In").pid).kill()
    plant.until(lambda: plant.numbers() == [0, 1])


@contextlib.contextmanager
def small_disk(folder, megabytes):
    folder.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if (
        sys.platform != "linux"
        or not shutil.which("mount")
        or subprocess.run(mount, capture_output=True).returncode
    ):
        pytest.skip("this account cannot mount a tmpfs")
    try:
        yield lambda: subprocess.run(["mount", "-o", "remount,size=200m", folder], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill_up(folder):
    with contextlib.suppress(OSError), open(folder / "ballast", "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_disk_stops_the_adapter_which_goes_on_whole_once_there_is_room(plant):
    plant.target(type_name="Ledger")
    with small_disk(plant.folder / "state", 8) as make_room:
        run = plant.in_background("run")
        # Only the journal is written from then on, so that it is the first to meet the full disk.
        plant.until(
            lambda: [each.state for each in plant.status.workers.values()] == ["Active", "Active"]
        )
        plant.feed(*inserts(12_000, PAD="x" * 1000))
        status, errors = run()
        assert status == 1
        assert "journal.db is full" in errors
        assert "journal.db is full" in plant.status.message
        fill_up(plant.folder / "state")
        assert "full" in (errors := plant.run(status=1)) or "No space left" in errors
        make_room()
        plant.run()
    assert plant.stored() == list(range(12_000))


def test_a_journal_that_may_not_grow_stops_the_adapter_in_the_same_way(plant):
    pytest.importorskip("resource")
    plant.target(type_name="Ledger")
    plant.feed(*inserts(12_000, PAD="x" * 1000))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))"
    assert "Make room and start the adapter again" in plant.run(status=1, before=limit)
    plant.run()
    assert plant.stored() == list(range(12_000))


def test_a_full_disk_under_the_log_stops_the_adapter_too(plant):
    plant.target()
    plant.feed(*inserts(3))
    with small_disk(plant.folder / "logs", 1) as make_room:
        fill_up(plant.folder / "logs")
        assert "sqlrep.log: No space left on device" in plant.run(status=1)
        make_room()
        plant.run()
    assert plant.numbers() == [0, 1, 2]


def test_an_adapter_can_be_stopped_when_the_disk_has_no_room_for_the_request(plant):
    plant.target()
    with small_disk(plant.folder / "state", 2):
        plant.start()
        fill_up(plant.folder / "state")
        plant.stop()
        assert (plant.status.state, plant.story()) == ("Stopped", ["close"])
