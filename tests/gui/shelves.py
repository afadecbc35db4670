"""A package for the window's tests: mirrors that keep their records in `<name>.shelf`.

While `<name>.gate` exists, a load waits at the record that it names, and so does reading back.
"""

import json
import time

from admin_gui.sdk import AbstractTarget, String


class BlindShelf(AbstractTarget):
    """A mirror that cannot read its records back."""

    mirrors = True

    def getMetadata(self):
        return [String("room", "Room", default="hall", destination=True)]

    def isServiceOkay(self):
        self._changes = []
        return True

    def _path(self, suffix):
        return self.environment_folder / f"{self.name}.{suffix}"

    def _stored(self):
        path = self._path("shelf")
        return json.loads(path.read_text()) if path.exists() else {}

    def _wait_at_gate(self, place):
        while True:
            try:
                if self._path("gate").read_text() != place:
                    return
            except FileNotFoundError:
                return
            self.still_working()
            time.sleep(0.02)

    def populate(self, event):
        self._wait_at_gate(f"{event.file_name} {event.data['ISN']}")
        self.insert(event)

    def insert(self, event):
        self._changes.append((event.file_name, str(event.data["ISN"]), dict(event.data)))

    def update(self, event):
        self.insert(event)

    def delete(self, event):
        self._changes.append((event.file_name, str(event.data["ISN"]), None))

    def flush(self, position):
        stored = self._stored()
        for file, key, record in self._changes:
            records = stored.setdefault(file, {})
            records.pop(key, None)
            if record:
                records[key] = record
        if self._changes:
            self._path("new").write_text(json.dumps(stored))
            self._path("new").replace(self._path("shelf"))
        self._changes = []


class Shelf(BlindShelf):
    """A mirror that can be verified."""

    def read_back(self, description):
        self._wait_at_gate("reading")
        return self._stored().get(description.file_name, {}).values()
