"""A million records from a file into PostgreSQL, with a full journal and with one that has room.

BENCHMARK_RECORDS sets another number.
"""

import json
import os
import random
import subprocess
import time

from tests.benchmarks.database import FIELDS, ROUNDS, random_record
from tests.benchmarks.timing import PROGRAM, best_of, peak_memory, scratch_user, seconds
from tests.builtin.database import servers

RECORDS = int(os.environ.get("BENCHMARK_RECORDS", 1_000_000))
#: A record's event takes about 330 bytes, so this journal is full for nine tenths of a run.
FULL_MEGABYTES = RECORDS * 33 / 2**20
ROOMY_MEGABYTES = 4096


def _write_events(path, count):
    chance = random.Random(5)
    create = {"op": "create", "file": "EMPLOYEES", "key": ["ISN"], "fields": FIELDS}
    with open(path, "w") as file:
        print(json.dumps(create), file=file)
        for number in range(count):
            event = {"op": "populate", "file": "EMPLOYEES", "data": random_record(chance, number)}
            print(json.dumps(event), file=file)
    return path


def _environment(folder, events, url, journal_megabytes):
    environment = folder / f"run{time.time_ns()}"
    seconds(*PROGRAM, "init", environment)
    seconds(*PROGRAM, "configure", environment, f"journalLimit={journal_megabytes:.2f}")
    seconds(*PROGRAM, "add", environment, "source", "In", "Event File", f"source={events}")
    seconds(*PROGRAM, "add", environment, "target", "Out", "Database", f"url={url}")
    return environment


def _check_kept(environment, count):
    listed = subprocess.check_output([*PROGRAM, "records", environment, "--json"])
    [file] = json.loads(listed)["files"]
    assert (file["records"], file["completeness"]) == (count, "whole")


def _delivery(folder, events, server, journal_megabytes):
    url = server.new_database()
    environment = _environment(folder, events, url, journal_megabytes)
    took = seconds(*PROGRAM, "run", environment, "--until-idle")
    assert servers.execute(url, "SELECT count(*) FROM employees") == [(RECORDS,)]
    _check_kept(environment, RECORDS)
    return took


def _folding(folder, events, count):
    """Returns the time and the peak memory of folding a journal that holds all the records."""
    environment = folder / f"fold{count}"
    seconds(*PROGRAM, "init", environment)
    seconds(*PROGRAM, "configure", environment, f"journalLimit={ROOMY_MEGABYTES}")
    seconds(*PROGRAM, "add", environment, "source", "In", "Event File", f"source={events}")
    seconds(*PROGRAM, "run", environment, "--until-idle")
    began = time.perf_counter()
    memory = peak_memory(*PROGRAM, "records", environment)
    took = time.perf_counter() - began
    _check_kept(environment, count)
    return took, memory


def _memory_of_run(folder, events, server):
    """Returns that of the largest process, with a journal that is full for both numbers."""
    environment = _environment(folder, events, server.new_database(), FULL_MEGABYTES / 4)
    return peak_memory(*PROGRAM, "run", environment, "--until-idle")


def measure():
    tenth = RECORDS // 10
    with scratch_user() as folder, servers.Postgresql(is_durable=True) as server:
        many = _write_events(folder / "many.jsonl", RECORDS)
        few = _write_events(folder / "few.jsonl", tenth)
        full, roomy = best_of(
            ROUNDS,
            lambda: _delivery(folder, many, server, FULL_MEGABYTES),
            lambda: _delivery(folder, many, server, ROOMY_MEGABYTES),
        )
        growth = _memory_of_run(folder, many, server) / _memory_of_run(folder, few, server)
        work = (
            f"{RECORDS:,} records into PostgreSQL through a full journal "
            f"({growth:.1f}x the memory of {tenth:,})"
        )
        yield work, full, roomy, "a journal with room", "within 1.25x"
        many_seconds, many_memory = _folding(folder, many, RECORDS)
        few_seconds, few_memory = _folding(folder, few, tenth)
        work = f"Keeping {RECORDS:,} records ({many_memory / few_memory:.1f}x the memory)"
        yield work, many_seconds, few_seconds, f"{tenth:,} records", "within 10x"
