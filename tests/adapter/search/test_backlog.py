"""A record that is found without folding is the one that folding gives."""

import contextlib
import os
import random

import pytest

from admin_gui.adapter.search import backlog
from admin_gui.adapter.search.present_records import RecordSearch
from admin_gui.model.search import FieldValue, Query
from admin_gui.service import Host, Request
from tests.adapter.lines import commit, create, insert, inserts

KEYS = range(30)
NAMES = [f"N{number}" for number in range(12)]


def records(plant, field, value):
    found = []
    request = Request(on_progress=lambda hits: found.extend(hits.records))
    query = Query("EMP", (FieldValue(field, str(value)),))
    Host(request).environment(plant.folder).search.records(query)
    return [bytes(record.line.data) for record in found]


def random_events(chance):
    """Yields changes, deletes and moves, also to keys that are taken, in transactions or not."""
    for number in range(25):
        tx = chance.choice([None, f"t{number}"])
        near = chance.randrange(len(KEYS) - 2)
        for _ in range(chance.randint(1, 4)):
            operation = chance.choice(["insert", "update", "update", "delete"])
            event = insert(near + chance.randrange(3), tx, operation, NAME=chance.choice(NAMES))
            if operation == "update" and chance.random() < 0.5:
                event["before"] = {"ISN": near + chance.randrange(3)}
            if near % 2:
                event["time"] = "2026-06-17T12:00:00Z"
            yield event
        if tx:
            yield commit(tx)


@pytest.mark.parametrize("is_partly_folded", [False, True])
@pytest.mark.parametrize("seed", range(int(os.environ.get("MODEL_SEEDS", "1"))))
def test_random_changes_give_the_same_records_with_and_without_folding(
    plant, monkeypatch, seed, is_partly_folded
):
    def refuse_folding(search, unfolded):
        try:
            return without_folding(search, unfolded)
        except backlog.MustFold:
            raise LookupError from None

    chance = random.Random(seed)
    plant.feed(create(NAME="string"), *inserts(0, len(KEYS), op="populate", NAME="OLD"))
    if is_partly_folded:
        plant.run()
        records(plant, "ISN", 0)
    plant.feed(*random_events(chance))
    state = plant.folder / "state"
    folded_early = {path: path.read_bytes() for path in state.glob("records.db*")}
    plant.run()
    for path in state.glob("records.db*"):
        path.unlink()
    for path, data in folded_early.items():
        path.write_bytes(data)

    queries = [*(("ISN", key) for key in KEYS), *(("NAME", name) for name in [*NAMES, "OLD"])]
    without_folding = RecordSearch._without_folding
    quickly = {}
    with monkeypatch.context() as patched:
        patched.setattr(backlog, "LARGE_BYTES", 1)
        patched.setattr(RecordSearch, "_without_folding", refuse_folding)
        for query in queries:
            with contextlib.suppress(LookupError):
                quickly[query] = records(plant, *query)
    assert {field for field, _ in quickly} == {"ISN", "NAME"}
    for query, found in quickly.items():
        assert found == records(plant, *query), query
