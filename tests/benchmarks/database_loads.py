"""A million nested records into PostgreSQL: from a file, as a load, as a reload, and verified.

BENCHMARK_RECORDS names another number. The peak memory of each step goes to standard error, also
for a tenth of the records.
"""

import json
import os
import random
import sys
import time
from typing import NamedTuple

from tests.benchmarks.database import FIELDS, random_record
from tests.benchmarks.timing import PROGRAM, peak_memory, scratch_user, seconds
from tests.builtin.database import servers

RECORDS = int(os.environ.get("BENCHMARK_RECORDS", 1_000_000))
_TRANSACTION_SIZE = 1_000


class _Cost(NamedTuple):
    seconds: float
    #: Of the largest process.
    megabytes: int


def write_initial_state(path, count):
    chance = random.Random(5)
    head = {"file": "EMPLOYEES"}
    with open(path, "w") as file:

        def write(**event):
            print(json.dumps(event), file=file)

        write(op="create", **head, key=["ISN"], fields=FIELDS)
        write(op="command", command="refresh", **head)
        for start in range(0, count, _TRANSACTION_SIZE):
            for number in range(start, min(start + _TRANSACTION_SIZE, count)):
                write(op="populate", tx=str(start), **head, data=random_record(chance, number + 1))
            write(op="commit", tx=str(start))


def _cost(*arguments):
    began = time.perf_counter()
    kilobytes = peak_memory(*PROGRAM, *arguments)
    return _Cost(time.perf_counter() - began, kilobytes // 1024)


def _costs(folder, server, count):
    events = folder / f"{count}.jsonl"
    write_initial_state(events, count)
    environment = folder / f"with{count}"

    def command(name, *arguments):
        seconds(*PROGRAM, name, environment, *arguments)

    def run():
        return _cost("run", environment, "--until-idle")

    command("init")
    command("add", "source", "In", "Event File", f"source={events}")
    command("add", "target", "First", "Database", f"url={server.new_database()}")
    costs = {"file": run()}
    # Once the journal is trimmed, a new target gets a load.
    command("configure", "journalLimit=5")
    run()
    url = server.new_database()
    command("add", "target", "Later", "Database", f"url={url}")
    costs["load"] = run()
    assert servers.execute(url, "SELECT COUNT(*) FROM employees") == [(count,)]
    costs["verify"] = _cost("verify", environment, "Later")
    command("reload", "Later", "--yes")
    costs["reload"] = run()
    peaks = ", ".join(f"{name} {cost.megabytes} MB" for name, cost in costs.items())
    print(f"Peak memory with {count:,} records: {peaks}", file=sys.stderr)
    return {name: cost.seconds for name, cost in costs.items()}


def measure():
    with scratch_user() as folder, servers.Postgresql(is_durable=True) as server:
        _costs(folder, server, RECORDS // 10)
        took = _costs(folder, server, RECORDS)
    records = f"{RECORDS:,} records"
    from_file = "the same from a file"
    yield f"A load of {records} into PostgreSQL", took["load"], took["file"], from_file, "no slower"
    yield f"A reload of {records} in PostgreSQL", took["reload"], took["file"], from_file, "none"
    yield (
        f"Verify of {records} in PostgreSQL",
        took["verify"],
        took["load"],
        "the load",
        "no slower",
    )
