"""An adapter on Windows stops cleanly, and takes its workers with it."""

import psutil

from admin_gui.actions.running import steering
from admin_gui.adapter.supervisor import control_client
from admin_gui.sdk.errors import AdminError
from tests.packages.sources import eventually, is_gone


def test_a_stop_that_has_no_room_for_its_request_still_closes_the_target(plant, monkeypatch):
    def refuse(path, data):
        raise AdminError(f"Cannot write {path}: There is not enough space on the disk.")

    plant.target()
    plant.start()
    monkeypatch.setattr(control_client, "write_file", refuse)
    steering.stop(plant.folder)
    assert (plant.status.state, plant.story()) == ("Stopped", ["close"])


def test_workers_end_with_their_supervisor_even_if_they_cannot_run(plant):
    plant.target()
    status = plant.start()
    workers = [worker.pid for worker in status.workers.values()]
    for pid in workers:
        psutil.Process(pid).suspend()
    psutil.Process(status.pid).kill()
    assert eventually(lambda: all(map(is_gone, workers)))


def test_an_adapter_still_reads_as_running_after_the_clock_is_set(plant, monkeypatch):
    plant.target()
    plant.start()
    an_hour_later = psutil.boot_time() + 3600
    monkeypatch.setattr(psutil, "boot_time", lambda: an_hour_later)
    assert plant.status.state == "Running"
