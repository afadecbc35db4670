"""Seeded random streams of events, as a source with several origins would send them."""

import itertools
import random
from decimal import Decimal

from tests.builtin.database.store import field

#: The file `b` comes from two origins, whose keys differ.
PLACES = [("a", "1/1", range(8)), ("b", "1/2", range(8)), ("b", "2/2", range(100, 108))]
_NUMBER_TYPES = ["integer", "decimal", "string"]
_TEXTS = [None, "", "a", "A", "a ", "it's", "\\N\t", "😀", "x" * 40]


class _Table:
    """One file of one origin, as the source holds it."""

    def __init__(self, chance, file, origin, keys, *, is_declared, may_change_key_type):
        self.chance = chance
        self.head = {"file": file, "origin": origin}
        self.keys = keys
        self.is_declared = is_declared
        self.may_change_key_type = may_change_key_type
        self.records = {}
        self.number_type = "integer"
        self.key_type = "integer"

    def create(self):
        group = {
            "name": "pe",
            "multiple": True,
            "fields": [field("t"), field("m", "integer", multiple=True)],
        }
        fields = [field("id", self.key_type), field("v", length=2), field("n", self.number_type)]
        fields += [field("tags", multiple=True), group]
        return {"op": "create", **self.head, "key": ["id"], "fields": fields}

    def change_a_type(self):
        if self.may_change_key_type and self.chance.random() < 0.3:
            self.key_type = "string"
        else:
            self.number_type = _NUMBER_TYPES[min(_NUMBER_TYPES.index(self.number_type) + 1, 2)]

    def _values(self):
        chance = self.chance
        numbers = {
            "integer": [0, 7, 10**12],
            "decimal": [Decimal("2.5"), Decimal("-0.001")],
            "string": ["007", "n/a"],
        }
        occurrences = [
            {"t": chance.choice(_TEXTS), "m": chance.sample(range(9), chance.randint(0, 2))}
            for _ in "ab"
        ]
        values = {
            "v": chance.choice(_TEXTS),
            "n": chance.choice([None, *numbers[self.number_type]]),
            "late": chance.choice(_TEXTS),
            "tags": chance.sample(_TEXTS[1:], chance.choice([0, 0, 1, 3])),
            "pe": occurrences[: chance.randint(0, 2)],
        }
        return {name: value for name, value in values.items() if chance.random() < 0.8}

    def _key(self, key):
        return {"id": str(key) if self.key_type == "string" else key}

    def _event(self, op, data, **more):
        return {"op": op, **self.head, "key": ["id"], "data": data, **more}

    def _update(self, old_key, key, former):
        """Returns the event, and the record after it."""
        values = self._values()
        unchanged = []
        if self.chance.random() < 0.5:
            unchanged = self.chance.sample(["v", "late", "tags", "pe"], self.chance.randint(1, 3))
        sent = {name: value for name, value in values.items() if name not in unchanged}
        event = self._event("update", self._key(key) | sent, unchanged=unchanged)
        if key != old_key or self.chance.random() < 0.2:
            event["before"] = self._key(old_key) | self.chance.choice([{}, {"v": former.get("v")}])
        return event, sent | {name: former[name] for name in unchanged if name in former}

    def _move_at_once(self, pairs):
        """As one UPDATE does, which visits its rows in any order."""
        self.chance.shuffle(pairs)
        formers = {old_key: self.records.pop(old_key) for old_key, _ in pairs}
        events = []
        for old_key, key in pairs:
            event, self.records[key] = self._update(old_key, key, formers[old_key])
            events.append(event)
        return events

    def statement(self):
        """Returns the events of one random statement."""
        chance = self.chance
        taken = chance.sample(sorted(self.records), len(self.records))
        free = [key for key in self.keys if key not in self.records]
        kind = chance.choice(
            ["insert"] * 4
            + ["update"] * 3
            + ["delete", "move", "move", "shift", "cycle", "refresh"]
        )
        if free and (kind == "insert" or not taken):
            key = chance.choice(free)
            self.records[key] = self._values()
            return [self._event("insert", self._key(key) | self.records[key])]
        if kind == "delete":
            del self.records[taken[0]]
            return [self._event("delete", self._key(taken[0]))]
        if kind == "refresh" and self.head["file"] == "a" and chance.random() < 0.3:
            self.records.clear()
            return [{"op": "command", "command": "refresh", **self.head}]
        path = [taken[0], taken[0]]
        if kind in ("move", "shift") and free:
            path = [*taken[: 1 if kind == "move" else 4], chance.choice(free)]
        elif kind == "cycle":
            path = [*taken[: chance.randint(2, 4)], taken[0]]
        return self._move_at_once(list(itertools.pairwise(path)))


def random_stream(seed, *, may_change_key_type=True, repeats=True, steps=30):
    """Returns events in the order in which a source reads them."""
    chance = random.Random(seed)
    tables = [
        _Table(
            chance,
            *place,
            is_declared=chance.random() < 0.5,
            may_change_key_type=may_change_key_type,
        )
        for place in PLACES
    ]
    events = [table.create() for table in tables if table.is_declared]
    names = (f"t{number}" for number in itertools.count())
    for _ in range(steps):
        if chance.random() < 0.15:
            table = chance.choice(tables)
            table.change_a_type()
            events += [table.create()] if table.is_declared else []
        count = chance.choice([1, 1, 2, 3])
        is_repeated = repeats and chance.random() < 0.3
        batch = _interleaved(
            chance, [_transaction(chance, tables, next(names)) for _ in range(count)]
        )
        events += batch
        if is_repeated:
            events += batch
    return events


def _transaction(chance, tables, name):
    events = []
    for _ in range(chance.choice([1, 1, 2, 5])):
        events += chance.choice([tables[0], *tables]).statement()
    return [*(event | {"tx": name} for event in events), {"op": "commit", "tx": name}]


def _interleaved(chance, transactions):
    """Mixes the events of transactions, and keeps the order of their commits."""
    events = []
    while transactions:
        ready = [each for each in transactions if len(each) > 1 or each is transactions[0]]
        events.append(chance.choice(ready).pop(0))
        transactions = [each for each in transactions if each]
    return events


def debezium_stream(seed, *, spells_keys=False, steps=25):
    """Returns events with no transactions, and the `v` of each key at their end.

    A change of key is a delete and an insert. Runs of whole statements come again at random.
    With `spells_keys`, each key has a random number of zeros after its point.
    """
    chance = random.Random(seed)
    values = {}
    statements = []
    events = []

    def event(op, key, value, step):
        if spells_keys:
            key = Decimal(f"{key}.5{'0' * chance.randint(0, 2)}")
        time = f"2026-06-17T12:00:{step:02}.5Z"
        return {"op": op, "file": "a", "key": ["id"], "time": time, "data": {"id": key, "v": value}}

    for step in range(steps):
        taken = chance.sample(sorted(values), len(values))
        free = [key for key in range(12) if key not in values]
        kind = chance.choice(["insert"] * 3 + ["update", "delete", "shift", "shift", "cycle"])
        statement = []
        if free and (kind == "insert" or len(taken) < 2):
            key = chance.choice(free)
            values[key] = chance.choice("abc")
            statement.append(event("insert", key, values[key], step))
        elif kind == "update":
            values[taken[0]] = chance.choice("abc")
            statement.append(event("update", taken[0], values[taken[0]], step))
        elif kind == "delete" or not free:
            statement.append(event("delete", taken[0], values.pop(taken[0]), step))
        else:
            path = taken[: chance.randint(2, 4)]
            path.append(path[0] if kind == "cycle" else chance.choice(free))
            moves = [(old, new, values.pop(old)) for old, new in itertools.pairwise(path)]
            chance.shuffle(moves)
            for old, new, value in moves:
                values[new] = value
                statement += [event("delete", old, value, step), event("insert", new, value, step)]
        statements.append(statement)
        events += statement
        if chance.random() < 0.25:
            events += itertools.chain(*statements[-chance.randint(1, 3) :])
    return events, values
