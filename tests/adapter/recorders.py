"""A package for the adapter's tests. Its types append their calls to `<name>.calls`.

`<name>.trouble` holds such as `{"at": "insert 3", "do": "raise", "once": true}`.
"""

import json
import os
import time
from pathlib import Path

from admin_gui.sdk import (
    AbstractReader,
    AbstractTarget,
    Commit,
    Event,
    Messages,
    Number,
    Permanent,
    PositionNeeded,
    String,
)

#: Begins each call. A kill can cut a write short, and the next call then follows in the same line.
CALL_START = "\t"


def read_calls(path):
    """Returns the calls that were written whole."""
    if not path.exists():
        return []
    lines = path.read_text().split("\n")[:-1]
    return [json.loads(line.rpartition(CALL_START)[2]) for line in lines]


def _file(component, suffix):
    return component.environment_folder / f"{component.name}.{suffix}"


def _note(component, *call):
    with open(_file(component, "calls"), "ab", buffering=0) as file:
        file.write(f"{CALL_START}{json.dumps(call, default=repr)}\n".encode())


def _obey(component, *moments):
    """False if the call is to return that."""
    path = _file(component, "trouble")
    trouble = json.loads(path.read_text()) if path.exists() else {}
    if trouble.get("at") not in moments:
        return True
    if trouble.get("once"):
        path.unlink()
    if trouble["do"] == "raise":
        raise ValueError(f"no way to db://me:{component.parameters.get('password')}@host")
    if trouble["do"] == "reject":
        raise Permanent("The service rejects it.")
    if trouble["do"] == "die":
        os._exit(3)
    if trouble["do"] in ("hang", "wait"):
        _note(component, "held")
        if trouble["do"] == "hang" and "HANGING_FOLDER" in os.environ:
            Path(os.environ["HANGING_FOLDER"], str(os.getpid())).touch()
        while json.loads(path.read_text()) == trouble:
            time.sleep(0.02)
            if trouble["do"] == "wait":
                component.still_working()
    return trouble["do"] != "refuse"


class Recorder(AbstractTarget):
    def getMetadata(self):
        return [
            String("text", "Text"),
            String("password", "Password", secret=True),
            Number("size", "Batch size", default=1000),
            Number("timeout", "Batch time-out", default=3600),
            Number("bytes", "Batch bytes", default=2**26),
        ]

    def getProperties(self):
        return [String("field", "Field")]

    def isServiceOkay(self):
        print(dict(self.parameters))
        self.log.warning("Using %s", self.parameters["password"])
        return _obey(self, "start")

    def insert(self, event):
        number, data = event.data.get("ISN"), repr(event.data)
        event.data["ISN"] = "changed"
        _obey(self, f"insert {number}")
        details = {
            name: getattr(event, name) for name in Event.__slots__ if not name.startswith("_")
        }
        _note(self, event.operation, number, {**details, "data": data, "before": event.before})

    populate = update = delete = insert

    def create(self, event):
        _note(self, "create", event.file_name, event.fields, event.transaction_id)

    def command(self, command):
        _note(self, "command", command.name, command._asdict())

    def commit(self, transaction_id):
        if is_okay := _obey(self, f"commit {transaction_id}"):
            _note(self, "commit", transaction_id)
        return is_okay

    def all_delivered(self):
        _note(self, "all_delivered")

    def close(self):
        _note(self, "close")


class Ledger(Recorder):
    """Writes a batch and its position in one line."""

    def setParameter(self, name, parameters):
        self.batch_size, self.batch_timeout = parameters["size"], parameters["timeout"]
        self.batch_bytes, self.waiting = parameters["bytes"], []

    def insert(self, event):
        self.waiting.append(event.data["ISN"])

    def commit(self, transaction_id):
        return True

    def flush(self, position):
        _obey(self, *(f"flush {number}" for number in self.waiting))
        _note(self, "stored", self.waiting, position)
        self.waiting = []
        _obey(self, "stored")

    def stored_position(self):
        calls = read_calls(_file(self, "calls"))
        return [None, *(call[2] for call in calls if call[0] == "stored")][-1]


class Counter(AbstractReader):
    """Gives each number as a transaction, with a None before it. It changes its offset in place."""

    def getMetadata(self):
        return [Number("last", "Last", default=3), String("Source", "Source", default="numbers")]

    def open(self, context):
        _note(self, "open", self.get_source(), self.get_string("LAST"))
        self.offset = context.offset = context.offset or {"step": 0}
        if not _obey(self, "open"):
            context.set_error("The counter is locked.")

    def eof(self):
        return self.offset["step"] == 3 * self.parameters["last"]

    def read(self, context):
        number, step = divmod(self.offset["step"], 3)
        context.offset["step"] += 1
        self.offset = context.offset
        if step == 1 and not _obey(self, f"read {number}"):
            context.set_error(f"Cannot read {number}.")
            return None
        return [None, Event("insert", "EMP", {"ISN": number}, transaction_id="t"), Commit("t")][
            step
        ]

    def acknowledge(self, offset):
        _note(self, "acknowledge", offset["step"])

    def close(self):
        _note(self, "close")


class Poller(AbstractReader):
    """Never has anything."""

    def eof(self):
        return False

    def read(self, context):
        context.wait(0.01)
        return Messages([], lambda count: {"at": 0}, str)

    def acknowledge(self, offset):
        _note(self, "acknowledge")


class Doubter(AbstractReader):
    """Reads `<name>.script`, a list of steps, and keeps the number of the next in a note."""

    def open(self, context):
        self.steps = json.loads(_file(self, "script").read_text())
        self.context = context

    def eof(self):
        return self.context.notes.get("next", 0) == len(self.steps)

    def read(self, context):
        number = context.notes.get("next", 0)
        step = self.steps[number]
        if step == "doubt" and context.resume is None:
            raise PositionNeeded("It may have read this before.")
        context.set_note("next", number + 1)
        if step == "doubt":
            _note(self, "resume", context.resume)
        elif step == "discard":
            context.discard_open_transactions()
        else:
            return step
        return None
