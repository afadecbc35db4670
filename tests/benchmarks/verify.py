"""Verify Data against a load of the same records into PostgreSQL, as whole processes.

BENCHMARK_RECORDS sets their number. The peak memory at that and at a tenth of it goes to stderr.
"""

import os
import sys

from tests.benchmarks.loads import write_initial_state
from tests.benchmarks.timing import PROGRAM, peak_memory, scratch_user, seconds
from tests.builtin.database import servers

RECORDS = int(os.environ.get("BENCHMARK_RECORDS", 1_000_000))
#: Runs a command that is meant to end with status 1.
_DIFFERING = "import subprocess, sys; sys.exit(subprocess.run(sys.argv[1:]).returncode != 1)"


def _filled_environment(folder, url, count):
    events = folder / f"{count}.jsonl"
    write_initial_state(events, count)
    environment = folder / f"run{count}"
    seconds(*PROGRAM, "init", environment)
    seconds(*PROGRAM, "add", environment, "source", "In", "Event File", f"source={events}")
    seconds(*PROGRAM, "add", environment, "target", "Out", "Database", f"url={url}")
    seconds(*PROGRAM, "run", environment, "--until-idle")
    return environment


def measure():
    with scratch_user() as folder, servers.Postgresql(is_durable=True) as server:
        for count in (RECORDS // 10, RECORDS):
            url = server.new_database()
            environment = _filled_environment(folder, url, count)
            seconds(*PROGRAM, "reload", environment, "Out", "--yes")
            load = seconds(*PROGRAM, "run", environment, "--until-idle")
            verify = [*PROGRAM, "verify", environment, "Out"]
            yield f"Verify {count:,} records in PostgreSQL", seconds(*verify), load, "a load", "1x"
            equal = peak_memory(*verify)
            servers.execute(url, "UPDATE EMPLOYEES SET name = 'X'")
            differing = peak_memory(sys.executable, "-c", _DIFFERING, *verify)
            print(
                f"Peak memory at {count:,}: {equal}, and {differing} if all differ", file=sys.stderr
            )
