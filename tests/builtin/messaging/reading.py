"""A source in the test's own process, where the test plays the journal."""

import contextlib
import json
from pathlib import Path

from admin_gui.sdk import ReadContext
from admin_gui.sdk.metadata import typed_values
from tests.builtin.messaging.adapters import until


class Reading(ReadContext):
    def __init__(self, source, offset, resume=None):
        super().__init__(offset)
        self.resume = resume
        self.source = source
        self.is_idle = False
        #: The offset after each message, as the journal would give it back.
        self.offsets = []

    def wait(self, seconds):
        self.is_idle = True

    def read(self):
        messages = self.source.read(self)
        if messages and messages.bodies == [b""] and messages.offset_after(1) is self.offset:
            return []  # only a sign of life
        bodies = list(messages.bodies) if messages else []
        self.offsets += [
            json.loads(json.dumps(messages.offset_after(index + 1))) for index in range(len(bodies))
        ]
        self.offset = messages.offset_after(len(bodies)) if messages else self.offset
        return bodies

    def take(self, count):
        bodies = []
        until(lambda: bodies.extend(self.read()) or len(bodies) >= count)
        return bodies

    def take_all(self):
        bodies = []
        until(lambda: bodies.extend(self.read()) or self.is_idle or self.error)
        return bodies


@contextlib.contextmanager
def opened(source_class, settings, offset=None, resume=None):
    source = source_class()
    stored = {key: str(value) for key, value in settings.items()}
    source.setParameter("In", typed_values(source.getMetadata(), stored, Path()))
    with contextlib.closing(source):
        source.open(reading := Reading(source, offset, resume))
        yield reading
