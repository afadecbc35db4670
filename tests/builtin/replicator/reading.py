"""Drives Event File over a capture as the adapter does, in this process."""

import json

from admin_gui.builtin.event_file.source import EventFile
from admin_gui.sdk.event_format import FileSchemas, decode_line
from admin_gui.sdk.intake import Intake, SettingMissing, Unreadable
from tests.builtin.event_file.following import Context


class Reading:
    """A source that is started anew for each `more`, from what a killed one has stored."""

    def __init__(self, folder, **parameters):
        self.path = folder / "capture.bin"
        self.path.touch()
        self.parameters = {"source": self.path, "follow": True, "rotatedTo": None}
        self.parameters |= {"format": "replicator", **parameters}
        self.events = []
        self.warnings = []
        #: Why it has stopped, if it has.
        self.stop = None
        self._refused = None
        self._set_aside = set()
        self._context = Context()
        self._intake = Intake(FileSchemas())

    @property
    def records(self):
        return [dict(event.data) for event in self.events if hasattr(event, "data")]

    @property
    def story(self):
        """Such as `insert 1`, or a command's name."""
        return [
            f"{event.operation} {event.data['ISN']}" if hasattr(event, "data") else event.name
            for event in self.events
        ]

    def more(self, *data):
        """Appends to the capture, and reads all that there is."""
        with self.path.open("ab") as file:
            file.writelines(data)
        self.stop = None
        self._context = context = self._context.as_stored()
        reader = EventFile()
        reader.environment_folder = self.path.parent
        reader.warn = self.warnings.append
        reader.setParameter("In", self.parameters)
        try:
            reader.open(context)
            while not (context.is_idle or reader.eof() or self.stop):
                read = reader.read(context)
                if read:
                    self._take(read)
        finally:
            reader.close()
        return self

    def set_aside(self):
        """Passes over what it has stopped at, and reads on."""
        assert self._refused
        self._set_aside.add(self._refused)
        return self.more()

    def _take(self, read):
        count = 0
        for body in read.bodies:
            try:
                if body not in self._set_aside:
                    self._intake.take([body])
            except Unreadable as error:
                self.stop = f"{read.place_of(count)}: {error}"
                self._refused = None if isinstance(error, SettingMissing) else body
                break
            count += 1
        if count:
            self._context.offset = read.offset_after(count)
        for text in self._intake.lines:
            self._sort(json.loads(text), text.decode())
        self._intake.lines = []

    def _sort(self, event, text):
        transactions = self._context.transactions
        if event["op"] == "commit":
            self._deliver(transactions.pop(event["tx"], []))
        elif "tx" in event:
            transactions.setdefault(event["tx"], []).append(text)
        elif event["op"] != "create":
            self._deliver([text])

    def _deliver(self, texts):
        self.events += [self._intake.schemas.item(decode_line(text)) for text in texts]
