"""A journal with its kept records, written and trimmed in this process."""

import json

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.records import kept_files
from admin_gui.adapter.journal import shared_counters, trimming, writing
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.adapter.records.snapshot import Snapshot
from admin_gui.model.entries import Kind
from admin_gui.sdk.event_format import FileSchemas
from admin_gui.sdk.intake import Intake
from admin_gui.sdk.schema import decode_exactly

SOURCES = ("In", "Other")


class Rig:
    """Has the sources In and Other, and the target Out, which reads both."""

    def __init__(self, folder):
        self.folder = lifecycle.create(folder)
        self.configure()
        self.journal = Journal(self.folder, create=True)
        self.journal.execute("PRAGMA synchronous = OFF")
        self.journal.mark_start()
        for kind, name in [*(("source", name) for name in SOURCES), ("target", "Out")]:
            self.journal.execute("INSERT INTO members (kind, name) VALUES (?, ?)", kind, name)
        self._intakes = {name: Intake(FileSchemas(name)) for name in SOURCES}
        self._buffers = {name: TransactionBuffer([]) for name in SOURCES}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.journal.sql.close()

    def configure(self, not_kept="", **own):
        attributes = "".join(f' {name}="{value}"' for name, value in own.items())
        (self.folder / "context.xml").write_text(
            f'<Context formatVersion="1" name="{self.folder.name}"{attributes}>'
            f'<Source name="In" type="Event File" notKept="{not_kept}"/>'
            '<Source name="Other" type="Event File"/></Context>'
        )

    def source(self, name="In"):
        return self.journal.member(Kind.SOURCE, name)

    def feed(self, *events, source="In"):
        """Writes events as one read of a source, and returns the journal's end."""
        intake = self._intakes[source]
        intake.take([json.dumps(event).encode() for event in events])
        self._buffers[source].add(list(intake.lines), list(intake.decoded), None)
        intake.lines.clear()
        intake.decoded.clear()
        return writing.append(self.journal, self.source(source), self._buffers[source].take())

    def deliver(self, position=None):
        path = self.journal.counters_path(self.journal.member(Kind.TARGET, "Out"))
        position = self.journal.head if position is None else position
        shared_counters.write(path, Slot.POSITION, position)

    def trim(self, position=None):
        """Delivers up to a position and trims all that it can. Returns who holds the rest."""
        self.deliver(position)
        return trimming.make_room(self.journal, self.source(), 1)

    def records(self, name="f", position=None):
        """Returns the records of all files of a name, by their canonical keys."""
        with Snapshot(self.folder, position) as snapshot:
            files = [file for file in snapshot.files if file.name == name]
            found = {each.key: decode_exactly(each.line.data) for each in snapshot.records(files)}
            assert snapshot.count(files) == len(found)
            return found

    def values(self, field="v", **where):
        return {key: record.get(field) for key, record in self.records(**where).items()}

    def summary(self, name="f"):
        [file] = [file for file in kept_files.summary(self.folder).files if file.name == name]
        return file

    def state(self, name="f"):
        """Returns a file's completeness, or if it is broken the reason."""
        file = self.summary(name)
        return file.reason or file.completeness


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path / "Test") as rig:
        yield rig
