"""However events are folded and trimmed, the kept records equal a replay.

RECORD_SEEDS sets the number of seeds.
"""

import itertools
import os
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from admin_gui.adapter.records import folding, pages
from admin_gui.adapter.records.snapshot import Snapshot
from admin_gui.adapter.records.unchanged_values import UnchangedValues
from admin_gui.sdk.event_format import decode_lines
from admin_gui.sdk.schema import decode_exactly
from tests.builtin.database.store import Store, change, command, create, field

SEEDS = range(int(os.environ.get("RECORD_SEEDS", 6)))
KEYS = range(1, 9)


class Origin:
    """A file at its source. Each step changes `records`, and returns the events that tell of it."""

    def __init__(self, chance, name):
        self.chance = chance
        self.name = name
        self.records = {}
        self._numbers = itertools.count(1)

    def declaration(self):
        return create(field("v"), field("big"), file=self.name)

    def step(self):
        steps = [self._store, self._delete, self._moves, self._paired_shift, self._clear]
        [step] = self.chance.choices(steps, [12, 3, 5, 2, 0.5])
        return step()

    def _fresh(self):
        return f"n{next(self._numbers)}"

    def _event(self, operation, key, *, may_leave_out=False):
        event = change(operation, key, file=self.name, **self.records[key])
        if may_leave_out and self.chance.random() < 0.6:
            del event["data"]["big"]
            event["unchanged"] = ["big"]
        return event

    def _store(self):
        key = self.chance.choice(KEYS)
        if key in self.records:
            self.records[key] = self.records[key] | {"v": self._fresh()}
            return [self._event("update", key, may_leave_out=True)]
        self.records[key] = {"v": self._fresh(), "big": self._fresh()}
        return [self._event(self.chance.choice(["populate", "insert"]), key)]

    def _delete(self):
        key = self.chance.choice(KEYS)
        self.records.pop(key, None)
        return [change("delete", key, file=self.name)]

    def _clear(self):
        self.records = {}
        return [command("refresh", self.name)]

    def _moves(self):
        """One statement gives some records other keys, in any order."""
        old_keys = self.chance.sample(sorted(self.records), min(len(self.records), 4))
        moving = [self.records.pop(key) for key in old_keys]
        free = [key for key in KEYS if key not in self.records]
        new_keys = self.chance.sample(free, len(moving))
        self.records |= dict(zip(new_keys, moving, strict=True))
        tx = self._fresh()
        events = [
            self._event("update", new, may_leave_out=True) | {"before": {"ISN": old}, "tx": tx}
            for old, new in zip(old_keys, new_keys, strict=True)
            if old != new
        ]
        return [*events, {"op": "commit", "tx": tx}] if events else self._store()

    def _paired_shift(self):
        """Debezium tells of `SET ISN = ISN + 1`."""
        if not self.records or max(self.records) >= KEYS[-1]:
            return self._store()
        moment = datetime(2026, 1, 1, 0, 0, 0, 250, UTC) + timedelta(days=next(self._numbers))
        old = self.records
        self.records = {key + 1: record for key, record in old.items()}
        events = []
        for key in sorted(old):
            events.append(change("delete", key, file=self.name, v=old[key]["v"]))
            events.append(self._event("insert", key + 1, may_leave_out=True))
        return [event | {"time": moment.isoformat()} for event in events]

    def expected(self):
        return {key: {"ISN": key, **record} for key, record in self.records.items()}


def feed_in_pieces(rig, chance, events, source="In"):
    """Folds and trims between any two events, also within a transaction."""
    while events:
        size = chance.randint(1, 4)
        rig.feed(*events[:size], source=source)
        events = events[size:]
        if chance.random() < 0.3:
            folding.fold(rig.folder, chance.randint(0, rig.journal.head))


@pytest.mark.parametrize("seed", SEEDS)
def test_each_kept_position_equals_a_replay_whenever_events_are_folded_and_trimmed(
    rig, monkeypatch, seed
):
    chance = random.Random(seed)
    monkeypatch.setattr(pages, "PAGE_ROWS", chance.choice([1, 3, 2000]))
    monkeypatch.setattr(folding, "BATCH_BYTES", chance.choice([1, 1000, 2**20]))
    origins = {"In": Origin(chance, "f"), "Other": Origin(chance, "g")}
    for source, origin in origins.items():
        rig.feed(origin.declaration(), source=source)
    replayed = {}
    for _ in range(50):
        source = chance.choice(sorted(origins))
        feed_in_pieces(rig, chance, origins[source].step(), source)
        replayed[rig.journal.head] = {each.name: each.expected() for each in origins.values()}
        if chance.random() < 0.15:
            delivered = chance.choice(sorted(replayed))
            rig.trim(delivered)
            replayed = {at: state for at, state in replayed.items() if at >= delivered}
        if chance.random() < 0.3:
            position = chance.choice(sorted(replayed))
            name = chance.choice("fg")
            assert rig.records(name, position) == replayed[position][name]
    for position, state in replayed.items():
        assert {name: rig.records(name, position) for name in "fg"} == state


@pytest.mark.parametrize("seed", SEEDS)
def test_the_records_equal_the_database_targets_rows_also_when_events_come_again(
    rig, tmp_path, seed
):
    chance = random.Random(seed)
    origin = Origin(chance, "f")
    steps = [[origin.declaration()]]
    for _ in range(30):
        steps.append(origin.step())
        if chance.random() < 0.2:
            steps += steps[-chance.randint(1, 3) :]
    events = [event for step in steps for event in step]
    database = Store("sqlite", None, tmp_path)
    database.feed(*events)
    for step in steps:
        feed_in_pieces(rig, chance, step)
        if chance.random() < 0.2:
            rig.trim()
    kept = [(key, each["v"], each.get("big")) for key, each in rig.records().items()]
    assert kept == database.rows("f", "ISN, v, big")


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_each_event_is_completed_with_the_values_that_its_record_had_then(rig, seed):
    origin = Origin(random.Random(seed), "f")
    rig.feed(origin.declaration())
    expected = []
    for _ in range(60):
        events = origin.step()
        rig.feed(*events)
        expected += [dict(origin.expected()[e["data"]["ISN"]]) for e in events if "unchanged" in e]
    values = UnchangedValues(rig.folder)
    completed = []
    for block in list(rig.journal.blocks(None)):
        lines = [line for line in decode_lines(block.data) if line.op != "commit"]
        for number, line in enumerate(lines, block.first):
            if line.unchanged:
                completed.append(values.completed(block.source, number, line))
    values.close()
    assert [decode_exactly(line.data) for line in completed] == expected
    assert expected
    assert not any(line.unchanged for line in completed)


def test_a_reading_goes_on_after_a_key_while_its_records_change(rig, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_ROWS", 2)
    position = rig.feed(*(change("populate", key, v="old") for key in (3, "b", 1, "a", 2, 10)))
    with Snapshot(rig.folder, position) as snapshot:
        reading = snapshot.records(snapshot.files, after=1)
        read = [next(reading)]
        rig.feed(change("delete", 10), change("update", "a", v="new"), change("insert", 4))
        folding.fold(rig.folder, rig.journal.head)
        rig.trim()
        read += reading
    assert [record.key for record in read] == [2, 3, 10, "a", "b"]
    assert {decode_exactly(record.line.data)["v"] for record in read} == {"old"}


def test_several_may_fold_at_once_while_the_journal_is_trimmed(rig, monkeypatch):
    monkeypatch.setattr(folding, "BATCH_BYTES", 1)
    origin = Origin(random.Random(0), "f")
    rig.feed(origin.declaration())
    with ThreadPoolExecutor(3) as threads:
        foldings = []
        for number in range(40):
            foldings.append(threads.submit(folding.fold, rig.folder, rig.feed(*origin.step())))
            if number % 10 == 9:
                rig.trim()
    assert [each.exception() for each in foldings] == [None] * 40
    assert rig.records() == origin.expected()
