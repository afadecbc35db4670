"""A first load into PostgreSQL against the same records from a file, and its peak memory."""

import json
import os
import random
import sys

from tests.benchmarks.database import FIELDS, random_record
from tests.benchmarks.timing import PROGRAM, peak_memory, scratch_user, seconds
from tests.builtin.database import servers

RECORDS = int(os.environ.get("BENCHMARK_RECORDS", 1_000_000))


def write_initial_state(path, count):
    chance = random.Random(5)
    with open(path, "w") as file:
        create = {"op": "create", "file": "EMPLOYEES", "key": ["ISN"], "fields": FIELDS}
        print(json.dumps(create), file=file)
        for number in range(1, count + 1):
            populate = {
                "op": "populate",
                "file": "EMPLOYEES",
                "data": random_record(chance, number),
            }
            print(json.dumps(populate), file=file)


def measure():
    with scratch_user() as folder, servers.Postgresql(is_durable=True) as server:
        for count in (RECORDS // 10, RECORDS):
            events = folder / f"{count}.jsonl"
            write_initial_state(events, count)
            environment = folder / f"run{count}"
            run = [*PROGRAM, "run", environment, "--until-idle"]

            def add_target(name, environment=environment):
                url = f"url={server.new_database()}"
                seconds(*PROGRAM, "add", environment, "target", name, "Database", url)

            seconds(*PROGRAM, "init", environment)
            seconds(*PROGRAM, "add", environment, "source", "In", "Event File", f"source={events}")
            add_target("FromFile")
            from_file = seconds(*run)
            # One more event has the source trim the journal, so that a new target is loaded.
            seconds(*PROGRAM, "configure", environment, "journalLimit=0.01")
            with open(events, "a") as file:
                print('{"op":"delete","file":"EMPLOYEES","data":{"ISN":1}}', file=file)
            seconds(*run)
            seconds(*PROGRAM, "remove", environment, "FromFile", "--yes")
            add_target("Loaded")
            yield (
                f"Load {count:,} records into PostgreSQL",
                seconds(*run),
                from_file,
                "a file",
                "1x",
            )
            assert "first load is done" in (environment / "logs" / "sqlrep.log").read_text()
            add_target("Measured")
            print(f"Peak memory at {count:,}: {peak_memory(*run)}", file=sys.stderr)
