"""Makes random events, and applies each to plain dictionaries."""

import itertools
from collections import Counter
from typing import NamedTuple

from tests.adapter.lines import commit, create, insert


class File(NamedTuple):
    source: str
    #: No two files have a key in common, so that they can share a table.
    keys: range
    commands: tuple[str, ...] = ()
    #: Without an initial state, its first records come as inserts.
    is_whole: bool = True
    #: A file that tells its origin is the same one, whichever source sends it.
    origin: str = ""


FILES = {
    "EMP": File("A", range(100, 130), ("refresh", "drop")),
    "CARS": File("B", range(200, 230), ("refresh",)),
    "STOCK": File("A", range(300, 330)),
    "PARTS": File("B", range(400, 430)),
    "DEPOTS": File("B", range(600, 630), origin="1/6"),
    "NOTES": File("A", range(500, 530), is_whole=False),
}
#: The one file that has a child table, and whose types change.
RICH_FILE = "EMP"
#: The other source sends it too. A Database target takes that only if it shares its tables.
FILE_OF_BOTH = "DEPOTS"
_PAY_TYPES = ("integer", "decimal", "string")
_FEWEST_RECORDS = 6
_INITIAL_RECORDS = 12


def _with_origin(event):
    origin = FILES[event["file"]].origin
    if origin:
        return event | {"origin": origin}
    return event


class Replay:
    """Its methods return the events that they have applied."""

    def __init__(self, chance):
        self._chance = chance
        self._serials = itertools.count(1)
        self._pay_type = _PAY_TYPES[0]
        #: By file, each record by its key.
        self.records = {file: {} for file in FILES}
        #: By file, how often each key has been written with each NAME.
        self.writes = {file: Counter() for file in FILES}

    def initial_state(self, file):
        keys = self._chance.sample(FILES[file].keys, _INITIAL_RECORDS)
        operation = "populate" if FILES[file].is_whole else "insert"
        records = [self._write(operation, file, key, self._values(file)) for key in keys]
        return [self.create(file), *records]

    def command(self, file):
        """Refreshes or drops a file, and sends it again."""
        self.records[file].clear()
        name = self._chance.choice(FILES[file].commands)
        return [{"op": "command", "command": name, "file": file}, *self.initial_state(file)]

    def widen_type(self):
        self._pay_type = self._chance.choice(_PAY_TYPES[_PAY_TYPES.index(self._pay_type) :][-2:])
        return [self.create(RICH_FILE)]

    def changes(self, files, count):
        return [self._change(self._chance.choice(files)) for _ in range(count)]

    def new_name(self, file, name):
        key = self._chance.choice(list(self.records[file]))
        return self._write("update", file, key, self._values(file) | {"NAME": name})

    def transaction(self, events):
        tx = f"t{next(self._serials)}"
        return [*(event | {"tx": tx} for event in events), commit(tx)]

    def create(self, file):
        if file != RICH_FILE:
            return _with_origin(create(file, NAME="string", PAY="integer"))
        event = create(file, NAME="string", PAY=self._pay_type)
        event["fields"].append({"name": "LANG", "type": "string", "multiple": True})
        return event

    def _values(self, file):
        serial = next(self._serials)
        values = {"NAME": f"name {serial}", "PAY": serial}
        if file == RICH_FILE:
            pays = {"integer": serial, "decimal": serial + 0.5, "string": f"pay {serial}"}
            values["PAY"] = pays[self._pay_type]
            values["LANG"] = self._chance.sample(["ENG", "GER", "FRE"], self._chance.randrange(3))
        return values

    def _change(self, file):
        chance = self._chance
        records = self.records[file]
        key = chance.choice(FILES[file].keys)
        values = self._values(file)
        if key not in records and chance.random() < 0.6:
            return self._write("insert", file, key, values)
        old_key = key
        if key not in records:
            old_key = chance.choice(list(records))
        elif len(records) > _FEWEST_RECORDS and chance.random() < 0.4:
            del records[key]
            return _with_origin(insert(key, op="delete", file=file))
        old_values = records.pop(old_key)
        unchanged = [name for name in values if name != "NAME" and chance.random() < 0.3]
        sent = {name: value for name, value in values.items() if name not in unchanged}
        event = self._write("update", file, key, sent)
        records[key] = old_values | sent
        if unchanged:
            event["unchanged"] = unchanged
        if old_key != key:
            event["before"] = {"ISN": old_key}
        return event

    def _write(self, operation, file, key, values):
        self.records[file][key] = values
        self.writes[file][key, values["NAME"]] += 1
        return _with_origin(insert(key, op=operation, file=file, **values))
