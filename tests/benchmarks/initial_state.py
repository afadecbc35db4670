"""What the benchmarks of kept records, loads and Verify share: an initial state, and PostgreSQL.

BENCHMARK_RECORDS sets the number of records, and BENCHMARK_ROUNDS how often each step is timed.
"""

import contextlib
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.database import FIELDS, ROUNDS, random_record
from tests.benchmarks.timing import PROGRAM, peak_memory, scratch_user, seconds
from tests.builtin.database import servers

RECORDS = int(os.environ.get("BENCHMARK_RECORDS", 1_000_000))
TENTH = RECORDS // 10
ROOMY_MEGABYTES = 4096
#: A file is delivered faster in transactions than record by record.
_TRANSACTION_SIZE = 1_000


class Cost(NamedTuple):
    """What a command took."""

    seconds: float
    #: The peak memory of its largest process.
    megabytes: int


def cost_of(*command):
    began = time.perf_counter()
    kilobytes = peak_memory(*command)
    return Cost(time.perf_counter() - began, kilobytes // 1024)


def write_initial_state(path, count):
    chance = random.Random(5)
    with open(path, "w") as file:

        def write(**event):
            print(json.dumps(event), file=file)

        write(op="create", file="EMPLOYEES", key=["ISN"], fields=FIELDS)
        for start in range(0, count, _TRANSACTION_SIZE):
            for number in range(start, min(start + _TRANSACTION_SIZE, count)):
                record = random_record(chance, number + 1)
                write(op="populate", tx=str(start), file="EMPLOYEES", data=record)
            write(op="commit", tx=str(start))


class Environment:
    """One source that reads the initial state, and one Database target at a time."""

    def __init__(self, folder, server, events, count):
        self.folder = folder
        self.count = count
        self.target = None
        self.url = None
        self._server = server
        self._events = events
        self._target_count = 0
        self.command("init")
        self.limit_journal(ROOMY_MEGABYTES)
        self.command("add", "source", "In", "Event File", f"source={events}")

    def command(self, name, *arguments):
        """Runs a command whose time does not count."""
        seconds(*PROGRAM, name, self.folder, *arguments)

    def cost(self, name, *arguments):
        return cost_of(*PROGRAM, name, self.folder, *arguments)

    def limit_journal(self, megabytes):
        self.command("configure", f"journalLimit={megabytes:.2f}")

    def new_target(self):
        """Replaces the target by one with an empty database."""
        if self.target:
            self.command("remove", self.target, "--yes")
        self._target_count += 1
        self.target = f"Out{self._target_count}"
        self.url = self._server.new_database()
        self.command("add", "target", self.target, "Database", f"url={self.url}")

    def move_target(self):
        """Points the target at an empty database, so that it needs a load."""
        self.url = self._server.new_database()
        self.command("set", self.target, f"url={self.url}")

    def run(self):
        """Runs the adapter until it is idle, and checks that the target has every record."""
        # Otherwise the server would write out an earlier step's rows during this one.
        servers.execute(self.url, "CHECKPOINT")
        cost = self.cost("run", "--until-idle")
        assert servers.execute(self.url, "SELECT count(*) FROM employees") == [(self.count,)]
        return cost

    def deliver_file(self):
        """Has a first target take the records as the source reads them."""
        self.new_target()
        return self.run()

    def load_new_target(self):
        """Has a new target take the kept records, once the journal has dropped their events."""
        self.limit_journal(0.01)
        # The source trims before its next write. No record has this key.
        with open(self._events, "a") as file:
            print('{"op": "delete", "file": "EMPLOYEES", "data": {"ISN": 0}}', file=file)
        self.command("run", "--until-idle")
        self.new_target()
        cost = self.run()
        log = (self.folder / "logs" / "sqlrep.log").read_text()
        assert f"A first load begins: {self.count:,} records" in log
        return cost

    def reload(self):
        """Reloads the target. The command that orders it counts too, as it may fold the journal."""
        order = self.cost("reload", self.target, "--yes")
        load = self.run()
        return Cost(order.seconds + load.seconds, max(order.megabytes, load.megabytes))

    def verify(self):
        return self.cost("verify", self.target)

    def check_kept_records(self):
        listed = subprocess.check_output([*PROGRAM, "records", self.folder, "--json"])
        [file] = json.loads(listed)["files"]
        assert file["records"] == self.count
        assert file["completeness"] == "whole"


def best_costs(take_steps):
    """Returns each step's least cost with all the records, and its cost with a tenth of them.

    `take_steps` gets a function that makes a new `Environment`, and returns a dict of costs.
    """
    with scratch_user() as folder:
        [few] = _rounds(folder, take_steps, TENTH, 1)
        rounds = _rounds(folder, take_steps, RECORDS, ROUNDS)
    many = {step: min(costs[step] for costs in rounds) for step in few}
    return many, few


def _rounds(folder, take_steps, count, round_count):
    events = folder / f"{count}.jsonl"
    write_initial_state(events, count)
    rounds = []
    for _ in range(round_count):
        with _environments(folder, events, count) as new_environment:
            rounds.append(take_steps(new_environment))
    return rounds


@contextlib.contextmanager
def _environments(folder, events, count):
    """Gives a function that makes environments. They and their server last for one round."""
    with (
        tempfile.TemporaryDirectory(dir=folder) as parent,
        servers.Postgresql(is_durable=True) as server,
    ):
        yield lambda: Environment(Path(parent, f"run{time.time_ns()}"), server, events, count)


def memory_of(step, many, few):
    """Returns the words on how a step's memory grows with the number of records."""
    return f"{many[step].megabytes} MB, and {few[step].megabytes} MB for {TENTH:,}"
