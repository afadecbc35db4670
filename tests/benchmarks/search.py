"""Finds a record and its events in a journal of 1 GB. SEARCH_MB sets another size."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from admin_gui.model.search import FieldValue, Query
from admin_gui.service import Host, Request
from tests.benchmarks.adapter import CREATE, RECORD, TARGETS
from tests.benchmarks.timing import PROGRAM, best_of, peak_memory, scratch_user, seconds

MEGABYTES = int(os.environ.get("SEARCH_MB", 1024))
RECORDS = min(1_000_000, MEGABYTES * 1000)
#: The record that is looked for changes so often, all through the journal.
CHANGES = 20
ISN = 4711
#: Only that record has it.
NAME = "OKONKWOLI"


def line_of(template, tx, isn):
    line = template % (tx, isn)
    if isn == ISN:
        return line.replace("FENWRIGHT", NAME)
    return line


def write_events(path):
    """An initial state, and then updates in transactions of ten."""
    count = MEGABYTES * 2**20 // len(RECORD % ("", RECORDS))
    update = RECORD.replace("populate", "update")
    with open(path, "w") as file:
        print(CREATE, file=file)
        for number in range(RECORDS):
            file.write(line_of(RECORD, "", number))
        for number in range(count - RECORDS):
            is_wanted = number % ((count - RECORDS) // CHANGES + 1) == 0
            isn = ISN if is_wanted else ISN + 1 + number % (RECORDS - ISN - 1)
            file.write(line_of(update, '"tx":"7",', isn))
            if number % 10 == 9:
                file.write('{"op":"commit","tx":"7"}\n')
        file.write('{"op":"commit","tx":"7"}\n')


def filled_environment(scratch):
    folder = scratch / "Search"
    events = scratch / "events.jsonl"
    write_events(events)
    (scratch / "targets.py").write_text(TARGETS)
    for words in (
        ("init", folder),
        ("configure", folder, f"journalLimit={2 * MEGABYTES}"),
        ("register", folder, scratch / "targets.py"),
        ("add", folder, "source", "In", "Event File", f"source={events}"),
        ("add", folder, "target", "Out", "Nothing"),
        ("run", folder, "--until-idle"),
    ):
        seconds(*PROGRAM, *words)
    events.unlink()
    return folder


def first_hit_seconds(folder: Path):
    hit_times = []

    def note(hits):
        if hits.events:
            hit_times.append(time.perf_counter())

    query = Query("EMPLOYEES", (FieldValue("ISN", str(ISN)),))
    search = Host(Request(on_progress=note)).environment(folder).search
    began = time.perf_counter()
    search.events(query, limit=1, newest_first=True)
    return hit_times[0] - began


def measure():
    with scratch_user() as scratch:
        folder = filled_environment(scratch)
        command = [*PROGRAM, "find", str(folder), "EMPLOYEES", f"ISN={ISN}", "--json"]
        began = time.perf_counter()
        found = json.loads(subprocess.check_output(command))
        first = time.perf_counter() - began
        assert len(found["records"]) == 1
        assert len(found["events"]) == CHANGES + 1
        [again] = best_of(3, lambda: seconds(*command))
        print(f"find: {peak_memory(*command) // 1024} MB of memory at most", file=sys.stderr)
        untouched = [*command[:-2], "ISN=1", "--json"]
        [oldest] = best_of(3, lambda: seconds(*untouched))
        by_name = [*command[:-2], f"NAME={NAME}", "--json"]
        assert json.loads(subprocess.check_output(by_name)) == found
        [by_other_field] = best_of(3, lambda: seconds(*by_name))
        work = f"find a record and its events in {MEGABYTES:,} MB"
        return [
            (f"{work}, right after the run", first, 3, "limit", "3 s"),
            (f"{work}, again", again, 3, "limit", "3 s"),
            (f"{work}, if it never changed", oldest, 3, "limit", "3 s"),
            (f"{work}, by a field that is no key", by_other_field, 3, "limit", "3 s"),
            ("the newest of those events is shown", first_hit_seconds(folder), 3, "limit", "3 s"),
        ]
