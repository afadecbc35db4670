"""Drives the Event File source in this process as the adapter drives it, and does to files what
programs do.
"""

import bz2
import gzip
import itertools
import json
import lzma
import os
import shutil
import zipfile

from admin_gui.builtin.event_file.source import EventFile
from admin_gui.sdk import ReadContext

CREATE = b'{"op":"create","file":"T","fields":[{"name":"ISN","type":"integer"}]}\n'
_clock = itertools.count(1_700_000_000)


class Context(ReadContext):
    """Holds the open transactions, as the journal does."""

    def __init__(self, offset=None, notes=None, transactions=None):
        super().__init__(offset, notes)
        self.transactions = transactions or {}
        self.is_idle = False

    def wait(self, seconds):
        self.is_idle = True

    def open_transactions(self):
        return list(self.transactions)

    def discard_open_transactions(self, ids=None):
        for tx in self.open_transactions() if ids is None else ids:
            del self.transactions[tx]

    def as_stored(self):
        """Returns what a new process would get."""
        return Context(*json.loads(json.dumps([self.offset, self.notes, self.transactions])))


class Follower:
    """A source. With `restarts`, it is stopped between one `more` and the next."""

    def __init__(self, folder, source="events.jsonl", *, restarts=False, follow=True):
        self.folder = folder
        self.restarts = restarts
        self.parameters = {"source": folder / source, "follow": follow, "rotatedTo": None}
        self.reader = None
        self.context = Context()
        self.places = []
        self.delivered = []

    def start(self, resume=None):
        self.stop()
        self.context = self.context.as_stored()
        self.context.resume = resume
        self.reader = EventFile()
        self.reader.environment_folder = self.folder
        self.reader.setParameter("In", self.parameters)
        self.reader.open(self.context)

    def stop(self):
        if self.reader:
            self.reader.close()
        self.reader = None

    def more(self, resume=None):
        """Reads all that there is, and returns the ISNs that were committed."""
        before = len(self.delivered)
        try:
            if self.reader is None or self.restarts or resume:
                self.start(resume)
            self.context.is_idle = False
            while not (self.context.is_idle or self.reader.eof()):
                self.read_once()
        except Exception:
            self.stop()
            raise
        return self.delivered[before:]

    def read_once(self, at_most=None):
        """`at_most`: the line after so many cannot be read, which stops the source."""
        messages = self.reader.read(self.context)
        if messages is None:
            return
        bodies = messages.bodies[:at_most]
        for index, body in enumerate(bodies):
            if body.strip():
                self._take(json.loads(body), messages.place_of(index))
        if bodies:
            self.context.offset = messages.offset_after(len(bodies))
        if len(bodies) < len(messages.bodies):
            self.stop()

    def _take(self, event, place):
        transactions = self.context.transactions
        if event["op"] == "commit":
            self.delivered += transactions.pop(event["tx"], [])
        elif event["op"] == "command":
            self.delivered.append(event["command"])
        elif "tx" in event:
            transactions.setdefault(event["tx"], []).append(event["data"]["ISN"])
        elif "data" in event:
            self.delivered.append(event["data"]["ISN"])
            self.places.append(place)


def line(number, tx=None, **data):
    event = {"op": "insert", "file": "T", "data": {"ISN": number, **data}}
    if tx:
        event["tx"] = tx
    return json.dumps(event).encode() + b"\n"


def commit(tx):
    return json.dumps({"op": "commit", "tx": tx}).encode() + b"\n"


def put(path, *lines, mode="ab"):
    """A number stands for its line. Each write is later than the last, however coarse the file
    system's clock is.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, mode) as file:
        file.write(b"".join(each if isinstance(each, bytes) else line(each) for each in lines))
    touch(path)


def touch(path):
    moment = next(_clock)
    os.utime(path, (moment, moment))


def save(path, *lines, is_in_place=False):
    """Gives a file new content, as an editor does."""
    aside = path if is_in_place else path.with_name(".saving")
    put(aside, *lines, mode="wb")
    aside.replace(path)


def compress(path, kind="gz", *, keeps_time=True, keeps_file=False):
    packed = path.with_name(f"{path.name}.{kind}")
    if kind == "zip":
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(path, path.name)
    else:
        packed.write_bytes({"gz": gzip, "bz2": bz2, "xz": lzma}[kind].compress(path.read_bytes()))
    if keeps_time:
        shutil.copystat(path, packed)
    else:
        touch(packed)
    if not keeps_file:
        path.unlink()
    return packed


def make_room_for_rotation(path):
    """Renames `NAME.1` to `NAME.2` and so on, and returns the path `NAME.1`."""
    for number in range(40, 0, -1):
        for ending in ("", ".gz", ".bz2", ".xz", ".zip"):
            older = path.with_name(f"{path.name}.{number}{ending}")
            if older.exists():
                older.rename(path.with_name(f"{path.name}.{number + 1}{ending}"))
    return path.with_name(f"{path.name}.1")


def rotate(path, how="rename", to=None):
    rotated = path.with_name(to) if to else make_room_for_rotation(path)
    (os.rename if how == "rename" else shutil.copy2)(path, rotated)
    put(path, mode="wb")
    return rotated
