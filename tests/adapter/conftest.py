"""An environment whose adapter really runs, with targets that record their calls."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import log_path
from admin_gui.model.packages import Package, PackageForm
from admin_gui.packages.scan import catalog, scan_cache
from tests.adapter.lines import as_lines
from tests.adapter.recorders import read_calls
from tests.adapter.systemd import Systemd
from tests.fixtures import Site, ending, run_until_idle, start_admin


class Plant(Site):
    """Each target writes to `<name>.calls`, and obeys `<name>.trouble`; see recorders.py."""

    @property
    def events(self):
        return self.folder / "events.jsonl"

    def feed(self, *events, path=None):
        with open(path or self.events, "ab") as file:
            file.write(as_lines(*events))

    def source(self, name, type_name="Event File", **settings):
        self.add(name, settings, type_name, "source")

    def target(self, name="Out", type_name="Recorder", **settings):
        self.add(name, {key.replace("_", "@"): value for key, value in settings.items()}, type_name)

    def limit_journal(self, megabytes):
        self.type_in('name="Test"', f'name="Test" journalLimit="{megabytes}"')

    def trouble(self, name="Out", **trouble):
        aside = self.folder / "trouble"
        aside.write_text(json.dumps(trouble))
        aside.replace(self.folder / f"{name}.trouble")

    def calls(self, name="Out"):
        return read_calls(self.folder / f"{name}.calls")

    def story(self, name="Out"):
        """Such as `insert 1`, `commit 7`."""
        return [" ".join(map(str, call[:2])).removesuffix(" None") for call in self.calls(name)]

    def numbers(self, name="Out"):
        return [
            call[1]
            for call in self.calls(name)
            if call[0] in ("populate", "insert", "update", "delete")
        ]

    def stored(self, name="Out"):
        """What a `Ledger` has made durable."""
        return [number for call in self.calls(name) if call[0] == "stored" for number in call[1]]

    def run(self, status=0, **options):
        found, errors = run_until_idle(self.folder, **options)
        assert found == status, errors + self.log
        assert len(errors.splitlines()) <= 2 * status, errors
        return errors

    def in_background(self, command, *arguments):
        """Returns what waits for the command's exit status and errors."""
        process = start_admin(command, self.folder, *arguments)
        return lambda: ending(process)

    def start(self, name=None):
        steering.start(self.folder, name)
        return steering.settled(self.folder)

    def stop(self, name=None):
        steering.stop(self.folder, name)

    @property
    def status(self):
        return read_status(self.folder)

    def worker(self, name="Out"):
        return self.status.workers[name]

    def reading(self, name="Out"):
        return monitor.overview(self.loaded).readings[name]

    @property
    def log(self):
        return (
            log_path(self.folder).read_text(encoding="utf-8")
            if log_path(self.folder).is_file()
            else ""
        )

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not (found := condition()):
            assert time.monotonic() < deadline, self.log[-5000:]
            time.sleep(0.02)
        return found

    def kill(self):
        """As a power cut would, and wait for the workers to follow."""
        if (status := self.status).is_running:
            supervisor = psutil.Process(status.pid)
            processes = [supervisor, *supervisor.children()]
            supervisor.kill()
            self.until(lambda: not any(map(_is_alive, processes)))


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture(scope="session")
def recorder_scans():
    return []


@pytest.fixture
def bare_plant(tmp_path, recorder_scans):
    """The environment Test, with recorders.py registered and nothing else."""
    plant = Plant(lifecycle.create(tmp_path / "Test"))
    path = Path(shutil.copy(Path(__file__).with_name("recorders.py"), plant.folder))
    package = Package(PackageForm.PATH, str(path))
    if not recorder_scans:
        recorder_scans.extend(catalog.scan([package], 60))
    types = [replace(each, package=package) for each in recorder_scans[0].types]
    scan_cache.keep(
        replace(recorder_scans[0], package=package, types=types, stamps={str(path): stamp(path)})
    )
    plant.register(path)
    yield plant
    plant.kill()


@pytest.fixture
def plant(bare_plant):
    """The same with the source In, which follows events.jsonl."""
    bare_plant.feed()
    bare_plant.source("In", source="events.jsonl")
    return bare_plant


@pytest.fixture
def systemd(tmp_path_factory, monkeypatch):
    """A stand-in for systemd, whose `systemctl` comes first on the path."""
    if sys.platform != "linux":
        pytest.skip("systemd is for Linux")
    systemd = Systemd(tmp_path_factory.mktemp("systemd"))
    systemd.install_command()
    monkeypatch.setenv("PATH", str(systemd.folder), prepend=os.pathsep)
    return systemd
