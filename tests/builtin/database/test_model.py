"""Whatever the stream and the batches, the tables end as a plain replay does.

MODEL_SEEDS=500 runs more streams.
"""

import os
import random
from collections import defaultdict
from decimal import Decimal

import pytest

from admin_gui.builtin.database.changes import change_builder, collapsed_changes
from admin_gui.builtin.database.dialects import postgresql
from admin_gui.builtin.database.reading_back import file_comparison
from admin_gui.sdk import encode_json
from tests.builtin.database.loading import RELOAD, REPAIR, damage, load
from tests.builtin.database.store import only, transaction
from tests.builtin.database.streams import PLACES, debezium_stream, random_stream

SEEDS = int(os.environ.get("MODEL_SEEDS", 0))
QUICK = {"sqlite": 12, "postgresql": 4, "mariadb": 4, "mysql": 1}
COLUMNS = {
    "": ["id", "v", "n", "late"],
    "_tags": ["id", "tags_index", "tags"],
    "_pe": ["id", "pe_index", "t"],
}
COLUMNS["_pe_m"] = ["id", "pe_index", "m_index", "m"]


def replay(events):
    """Returns each file's records by key. Of two under one key, the earlier leaves first."""
    files = defaultdict(lambda: defaultdict(list))
    open_transactions = defaultdict(list)
    committed = set()
    for event in events:
        if event["op"] not in ("create", "commit"):
            open_transactions[event["tx"]].append(event)
        elif event["op"] == "commit" and event["tx"] not in committed:
            committed.add(event["tx"])
            for change in open_transactions[event["tx"]]:
                records = files[change["file"]]
                if change["op"] == "command":
                    records.clear()
                    continue
                old_key = int(change.get("before", change["data"])["id"])
                former = {} if change["op"] == "insert" else records[old_key].pop(0)
                kept = {name: former.get(name) for name in change.get("unchanged", ())}
                if change["op"] != "delete":
                    records[int(change["data"]["id"])].append(change["data"] | kept)
    return {
        file: {key: held[0] for key, held in records.items() if held}
        for file, records in files.items()
    }


def _number(value):
    """A number is the same in a column of numbers and in one that has become text."""
    return value if value in (None, "007", "n/a") else Decimal(str(value))


def expected_rows(events):
    tables = defaultdict(set)
    for file, records in replay(events).items():
        for key, record in records.items():
            tables[file].add((key, record.get("v"), _number(record.get("n")), record.get("late")))
            for index, tag in enumerate(record.get("tags") or (), 1):
                tables[f"{file}_tags"].add((key, index, tag))
            for index, occurrence in enumerate(record.get("pe") or (), 1):
                tables[f"{file}_pe"].add((key, index, occurrence["t"]))
                for inner, value in enumerate(occurrence["m"], 1):
                    tables[f"{file}_pe_m"].add((key, index, inner, value))
    return dict(tables)


def stored_rows(store):
    tables = {}
    for table in store.tables():
        present = [name.lower() for name in store.columns(table)]
        selected = [name if name in present else "NULL" for name in COLUMNS[table[1:]]]
        rows = [
            (int(key), *rest)
            for key, *rest in store.sql(f"SELECT {', '.join(selected)} FROM {table}")
        ]
        if len(table) == 1:
            rows = [(key, v, _number(n), late) for key, v, n, late in rows]
        assert len(set(rows)) == len(rows)
        if rows:
            tables[table] = set(rows)
    return tables


def _cases():
    return [(kind, seed) for kind, count in QUICK.items() for seed in range(SEEDS or count)]


@pytest.mark.parametrize(("store", "seed"), _cases(), indirect=["store"])
def test_a_random_stream_ends_as_its_replay(store, seed, monkeypatch):
    chance = random.Random(seed)
    has_tables = seed % 3 == 2
    if has_tables:
        texts = "v VARCHAR(50), n VARCHAR(50), late VARCHAR(50)"
        options = "CHARSET utf8mb4" if store.is_mysql_family else ""
        store.sql(f"CREATE TABLE a (id INT PRIMARY KEY, {texts}) {options}")
        store.sql(f"CREATE TABLE b (id INT, {texts}) {options}")
    monkeypatch.setattr(collapsed_changes, "SLICE_BYTES", chance.choice([500, 2**19]))
    monkeypatch.setattr(postgresql, "FEWEST_STAGED_ROWS", chance.choice([2, 50]))
    events = random_stream(seed, may_change_key_type=not has_tables)
    with store.target(
        batchSize=chance.choice([1, 3, 10, 40, None]), clearExisting=has_tables
    ) as harness:
        harness.target.shares = lambda file: file == "b"
        harness.feed(events)
    assert stored_rows(store) == expected_rows(events)
    for file in ("a", "b"):
        assert _damage(store, events, file) == {}


def _kept_records(events, file):
    """Returns the latest `create` and the present records of a file's first origin."""
    origin, keys = next((origin, keys) for name, origin, keys in PLACES if name == file)
    head = {"file": file, "origin": origin, "key": ["id"]}
    creates = [each for each in events if each["op"] == "create" and each["origin"] == origin]
    records = replay(events).get(file, {})
    populates = [{"op": "populate", **head, "data": records[key]} for key in keys if key in records]
    return creates[-1:], populates


def _damage(store, events, file):
    """Returns for each damaged key "missing", "extra", or the names of its changed fields."""
    creates, records = _kept_records(events, file)
    if not records:
        return {}
    found = damage(store, *creates, *records, key="id")
    return {int(key): how if isinstance(how, str) else set(how) for key, how in found.items()}


def _do_damage(store, chance, records):
    """Damages the tables of the file `a`, and returns what must be found."""
    done = {77: "extra"}
    store.sql("INSERT INTO a (id) VALUES ('77')")
    for record in (each["data"] for each in records):
        key = int(record["id"])
        row = f"WHERE id = '{key}'"
        harms = [None, ("missing", f"DELETE FROM a {row}")]
        if record.get("v") is not None:
            harms.append(({"v"}, f"UPDATE a SET v = 'Z' {row}"))
            harms.append(({"v"}, f"UPDATE a SET v = NULL {row}"))
        if record.get("tags"):
            harms.append(({"tags[1]"}, f"DELETE FROM a_tags {row} AND tags_index = 1"))
            harms.append(({"tags[9]"}, f"INSERT INTO a_tags VALUES ('{key}', 9, 'Z')"))
        if record.get("pe") and record["pe"][0]["m"]:
            first = "pe_index = 1 AND m_index = 1"
            harms.append(({"pe[1].m[1]"}, f"UPDATE a_pe_m SET m = m + 1 {row} AND {first}"))
        harm = chance.choice(harms)
        if harm:
            done[key], statement = harm
            store.sql(statement)
    return done


@pytest.mark.parametrize(("store", "seed"), _cases(), indirect=["store"])
def test_random_damage_is_found_exactly_and_a_load_mends_it(store, seed, monkeypatch):
    chance = random.Random(seed)
    events = [each for each in random_stream(seed + 1_000) if each.get("file", "a") == "a"]
    if not replay(events)["a"]:
        head = {"file": "a", "origin": "1/1", "key": ["id"]}
        events += transaction({"op": "insert", **head, "data": {"id": 7}})
    store.feed(*events)
    monkeypatch.setattr(file_comparison, "SLICE_BYTES", chance.choice([1, 2**19]))
    creates, records = _kept_records(events, "a")
    done = _do_damage(store, chance, records)
    assert _damage(store, events, "a") == done
    with store.target() as harness:
        if seed % 2:
            refresh = {"op": "command", "command": "refresh", "file": "a", "origin": "1/1"}
            load(harness, RELOAD, [*creates, *transaction(refresh, *records)])
        else:
            damaged = [each for each in records if int(each["data"]["id"]) in done]
            extra = records[0] | {"op": "delete", "data": {"id": 77}}
            load(harness, REPAIR, [*creates, *damaged, extra])
    assert _damage(store, events, "a") == {}
    assert stored_rows(store) == expected_rows(events)


@pytest.mark.parametrize(("store", "seed"), _cases(), indirect=["store"])
def test_a_stream_of_deletes_and_inserts_ends_as_its_source(store, seed):
    chance = random.Random(seed)
    has_text_key = seed % 3 == 2
    if has_text_key:
        store.sql("CREATE TABLE a (id VARCHAR(9) PRIMARY KEY, v VARCHAR(9))")
    events, values = debezium_stream(seed, spells_keys=has_text_key)
    restart = chance.randrange(len(events))
    for part in (events[:restart], events[restart:]):
        store.feed(*part, batchSize=chance.choice([1, 3, 10, None]), keysShift="no")
    rows = [(int(Decimal(key)), value) for key, value in store.rows("a")]
    assert sorted(rows) == sorted(values.items())


@only("sqlite", "mariadb")
@pytest.mark.parametrize("seed", range(SEEDS or 2))
def test_transactions_that_pass_the_memory_limit_end_as_their_replay(store, seed, monkeypatch):
    monkeypatch.setattr(change_builder, "PORTION_BYTES", 1500)
    events = random_stream(seed)
    with store.target() as harness:
        harness.target.shares = lambda file: file == "b"
        harness.feed(events)
    assert stored_rows(store) == expected_rows(events)


@pytest.mark.parametrize(
    ("store", "seed"), [("sqlite", 100), ("postgresql", 101), ("mariadb", 102)], indirect=["store"]
)
def test_a_random_stream_goes_through_the_adapter_in_two_runs(store, seed, plant):
    events = random_stream(seed)
    lines = [encode_json(event) + b"\n" for event in events]
    plant.target(type_name="Database", url=store.url, batchSize="7", _share="b")
    for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
        plant.feed(*half)
        plant.run()
    assert stored_rows(store) == expected_rows(events)
