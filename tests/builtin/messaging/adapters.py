"""An environment whose adapter runs in processes of its own, between files and brokers."""

import json
import time

import psutil

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.adapter.status.status_file import read_status
from tests.fixtures import Site, run_until_idle, start_admin

NOTES = '''
import json

from admin_gui.sdk import AbstractTarget


class Notes(AbstractTarget):
    """Notes each call, and the values that JSON lacks by their repr."""

    def isServiceOkay(self):
        self.lines = []
        return True

    def note(self, event):
        data = event.plain_data()
        key = list(event.key)
        self.lines.append([event.operation, event.file_name, data, key, event.unchanged])

    create = populate = insert = update = delete = note

    def command(self, command):
        self.lines.append([command.name, command.file_name])

    def commit(self, transaction_id):
        if transaction_id:
            self.lines.append(["commit", transaction_id])

    batch_size = None

    def flush(self, position):
        with open("notes.jsonl", "a") as file:
            file.writelines(json.dumps(line, default=repr) + "\\n" for line in self.lines)
        self.lines = []
'''


def insert(number, file="F", **data):
    return {"op": "insert", "file": file, "data": {"ISN": number, **data}}


def encoded(events):
    return [json.dumps(each, ensure_ascii=False).encode() for each in events]


def inserts(numbers):
    return encoded(map(insert, numbers))


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to that"
        time.sleep(0.02)
    return result


class Adapter(Site):
    def __init__(self, folder):
        super().__init__(lifecycle.create(folder))

    def source(self, type_name, settings, name="In"):
        self.add(name, _stored(settings), type_name, "source")
        return self

    def target(self, type_name, settings):
        self.add("Out", _stored(settings), type_name)
        return self

    def from_file(self, events, name="In"):
        self.append(events, name)
        return self.source("Event File", {"source": f"{name}.jsonl"}, name)

    def append(self, events, name="In"):
        with open(self.folder / f"{name}.jsonl", "ab") as file:
            file.writelines(line + b"\n" for line in encoded(events))

    def to_notes(self):
        self.package.parent.mkdir()
        self.package.write_text(NOTES)
        self.register(self.package)
        return self.target("Notes", {})

    def notes(self):
        path = self.folder / "notes.jsonl"
        return (
            [json.loads(line) for line in path.read_text().split("\n")[:-1]]
            if path.exists()
            else []
        )

    def numbers(self):
        return [note[2]["ISN"] for note in self.notes() if note[0] == "insert"]

    def log(self):
        return (self.folder / "logs" / "sqlrep.log").read_text()

    def run(self, status=0):
        """Until it is idle. Returns what it said on standard error."""
        found, errors = run_until_idle(self.folder)
        assert found == status, errors + self.log()
        return errors

    def check(self, name):
        output, _ = start_admin("check", self.folder, name, "--json").communicate(timeout=120)
        return json.loads(output)[0]

    def worker(self, name):
        return read_status(self.folder).workers[name]

    def kill(self, name):
        """Returns once the next worker is up."""
        pid = until(lambda: self.worker(name).state == "Active" and self.worker(name).pid)
        psutil.Process(pid).kill()
        until(
            lambda: self.worker(name).pid not in (pid, None) and self.worker(name).state == "Active"
        )

    def __enter__(self):
        steering.start(self.folder)
        steering.settled(self.folder)
        return self

    def __exit__(self, *_):
        steering.stop(self.folder)


def _stored(settings):
    return {
        key: value if isinstance(value, list) else str(value) for key, value in settings.items()
    }
