"""100,000 nested records and then 100,000 changes, from a file into each database, as whole
processes.

The peers are looked for in the Python that BENCHMARK_PEERS names, or else in this one.
"""

import json
import os
import random
import subprocess
import sys
import time
from contextlib import closing
from decimal import Decimal

from tests.benchmarks import database_peers
from tests.benchmarks.timing import PROGRAM, best_of, scratch_user, seconds
from tests.builtin.database import servers

RECORDS = CHANGES = 100_000
ROUNDS = int(os.environ.get("BENCHMARK_ROUNDS", 2))
_TEXTS = {"PERSONNEL_ID": 8, "FIRST_NAME": 20, "NAME": 20, "CITY": 20, "DEPT": 6, "JOBTITLE": 25}
FIELDS = [
    {"name": "ISN", "type": "integer"},
    *({"name": name, "type": "string", "length": length} for name, length in _TEXTS.items()),
    {"name": "LEAVE_DUE", "type": "integer"},
    {"name": "LANG", "type": "string", "length": 3, "multiple": True},
    {
        "name": "INCOME",
        "multiple": True,
        "fields": [
            {"name": "CURRCODE", "type": "string", "length": 3},
            {"name": "SALARY", "type": "decimal", "precision": 9, "scale": 0},
        ],
    },
]
COLUMNS = {
    "EMPLOYEES": ["isn", *map(str.lower, _TEXTS), "leave_due"],
    "EMPLOYEES_LANG": ["isn", "lang_index", "lang"],
    "EMPLOYEES_INCOME": ["isn", "income_index", "currcode", "salary"],
}


def random_record(chance, number):
    return {
        "ISN": number,
        "PERSONNEL_ID": f"{chance.randrange(10**8):08}",
        "FIRST_NAME": chance.choice(["HUGO", "ODA", "JÜRGEN", "MARIE-CLAIRE"]),
        "NAME": f"NAME{chance.randrange(10**6)}",
        "CITY": chance.choice(["DERBY", "DARMSTADT", "MADRID"]),
        "DEPT": f"COMP{chance.randrange(100):02}",
        "JOBTITLE": chance.choice(["PROGRAMMER", "SYSTEMS ANALYST", None]),
        "LEAVE_DUE": chance.randrange(40),
        "LANG": chance.sample(["ENG", "GER", "FRE", "SPA"], chance.randint(1, 3)),
        "INCOME": [
            {"CURRCODE": "EUR", "SALARY": chance.randrange(10**5)}
            for _ in range(chance.randint(1, 4))
        ],
    }


def _write_events(folder):
    """Returns the rows that must remain. The peers get the same changes as two flat files, each in
    its best form.
    """
    chance, live = random.Random(5), list(range(1, RECORDS + 1))
    load = [("populate", random_record(chance, number)) for number in live]
    changes = []
    for number in range(RECORDS + 1, RECORDS + CHANGES + 1):
        draw, place = chance.random(), chance.randrange(len(live))
        if draw < 0.6:
            changes.append(("update", random_record(chance, live[place])))
        elif draw < 0.9:
            live.append(number)
            changes.append(("insert", random_record(chance, number)))
        else:
            live[place], live[-1] = live[-1], live[place]
            changes.append(("delete", {"ISN": live.pop()}))
    with open(folder / "events.jsonl", "w") as file:
        print(
            json.dumps({"op": "create", "file": "EMPLOYEES", "key": ["ISN"], "fields": FIELDS}),
            file=file,
        )
        for number, (operation, data) in enumerate(load + changes):
            print(
                json.dumps(
                    {"op": operation, "tx": f"{number // 10}", "file": "EMPLOYEES", "data": data}
                ),
                file=file,
            )
            if number % 10 == 9:
                print(json.dumps({"op": "commit", "tx": f"{number // 10}"}), file=file)
    for name, events in (("load", load), ("changes", changes)):
        with open(folder / f"{name}.jsonl", "w") as file:
            for number, (operation, data) in enumerate(events):
                print(
                    json.dumps(data | {"seq": number, "deleted": operation == "delete"}), file=file
                )
    last = {data["ISN"]: (operation, data) for operation, data in load + changes}
    records = [data for operation, data in last.values() if operation != "delete"]
    return {
        "EMPLOYEES": [tuple(each.values())[:-2] for each in records],
        "EMPLOYEES_LANG": [
            (each["ISN"], *item) for each in records for item in enumerate(each["LANG"], 1)
        ],
        "EMPLOYEES_INCOME": [
            (each["ISN"], index, *item.values())
            for each in records
            for index, item in enumerate(each["INCOME"], 1)
        ],
    }


class _Contest:
    def __init__(self, folder):
        self.folder, self.rows, self._runs = folder, _write_events(folder), 0

    def check(self, url, queries=None):
        for table, columns in COLUMNS.items():
            query = queries[table] if queries else f"SELECT {', '.join(columns)} FROM {table}"
            found = [
                tuple(int(v) if isinstance(v, Decimal) else v for v in row)
                for row in servers.execute(url, query)
            ]
            assert sorted(found) == sorted(self.rows[table]), table

    def ours(self, url):
        self._runs += 1
        environment = self.folder / f"run{self._runs}"
        seconds(*PROGRAM, "init", environment)
        source = f"source={self.folder}/events.jsonl"
        seconds(*PROGRAM, "add", environment, "source", "In", "Event File", source)
        seconds(*PROGRAM, "add", environment, "target", "Out", "Database", f"url={url}")
        took = seconds(*PROGRAM, "run", environment, "--until-idle")
        self.check(url)
        self.url = url
        return took

    def bare(self):
        """The rows that remain, ready in memory, into the tables that our last run made."""
        url, emptying = self.url, "DELETE FROM" if self.url.startswith("sqlite") else "TRUNCATE"
        servers.execute(url, *(f"{emptying} {table}" for table in COLUMNS))
        began = time.perf_counter()
        with (
            servers.engine(url).connect() as connection,
            closing(connection.connection.cursor()) as cursor,
        ):
            cursor.execute("BEGIN")
            for table, rows in self.rows.items():
                if url.startswith("postgresql"):
                    with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                        for row in rows:
                            copy.write_row(row)
                else:
                    marks = ", ".join(["?" if url.startswith("sqlite") else "%s"] * len(rows[0]))
                    cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            cursor.execute("COMMIT")
        took = time.perf_counter() - began
        self.check(url)
        return took

    def peer(self, name, url):
        python = os.environ.get("BENCHMARK_PEERS", sys.executable)
        took = seconds(python, database_peers.__file__, name, url, self.folder)
        self.check(url, database_peers.DLT_QUERIES if name == "dlt" else None)
        return took


def _peers():
    python = os.environ.get("BENCHMARK_PEERS", sys.executable)
    modules = {"dlt": "dlt", "Sling": "sling_linux_amd64"}
    found = {
        name: not subprocess.run([python, "-c", f"import {each}"], capture_output=True).returncode
        for name, each in modules.items()
    }
    for name in (name for name, is_there in found.items() if not is_there):
        print(f"{name} is not installed, and is left out.", file=sys.stderr)
    return [name for name, is_there in found.items() if is_there]


def measure():
    work = f"{RECORDS:,} records and {CHANGES:,} changes into"
    with scratch_user() as folder:
        contest, peers = _Contest(folder), _peers()
        with servers.Postgresql(is_durable=True) as server:
            ours, bare, *theirs = best_of(
                ROUNDS,
                lambda: contest.ours(server.new_database()),
                contest.bare,
                *(lambda name=name: contest.peer(name, server.new_database()) for name in peers),
            )
        for name, took in zip(peers, theirs, strict=True):
            yield (
                f"{work} PostgreSQL",
                ours,
                took,
                name,
                "4x faster",
            )
        yield f"{work} PostgreSQL", ours, bare, "COPY of the rows that remain", "within 3x"
        ours, bare = best_of(
            ROUNDS, lambda: contest.ours(f"sqlite:///{folder}/{time.time_ns()}.db"), contest.bare
        )
        yield f"{work} SQLite", ours, bare, "executemany of the rows that remain", "none"
        with servers.Mariadb(is_durable=True) as server:
            ours, bare = best_of(ROUNDS, lambda: contest.ours(server.new_database()), contest.bare)
        yield f"{work} MariaDB", ours, bare, "executemany of the rows that remain", "none"
