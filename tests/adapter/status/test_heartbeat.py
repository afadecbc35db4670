"""A supervisor that has frozen does not look well."""

import os

import psutil

from admin_gui.adapter.status.heartbeat import heartbeat_path
from admin_gui.adapter.status.status_file import status_path


def test_a_frozen_supervisor_is_a_failure_until_it_moves_again(plant, admin):
    plant.target()
    plant.start()
    plant.until(heartbeat_path(plant.folder).exists)
    supervisor = psutil.Process(plant.status.pid)
    supervisor.suspend()
    plant.until(lambda: supervisor.status() == psutil.STATUS_STOPPED)
    for path in (heartbeat_path(plant.folder), status_path(plant.folder)):
        os.utime(path, (0, 0))
    assert "no sign of life" in admin("status", plant.folder, status=1).stderr
    supervisor.resume()
    plant.until(lambda: heartbeat_path(plant.folder).stat().st_mtime > 0)
    admin("status", plant.folder)
