"""A package whose target keeps its records, its position and all that it was given in one file.

`<name>.trouble` holds such as `{"at": "populate 3", "do": "die"}`, which happens once.
"""

import json
import os
import time
from types import MappingProxyType

from admin_gui.sdk import AbstractTarget, Choice, Number, Permanent, String


class Store(AbstractTarget):
    mirrors = MappingProxyType({"mode": "mirror"})
    batch_size = 1000

    def getMetadata(self):
        return [
            String("place", "Place", default="here", destination=True),
            Choice("mode", "Mode", ["mirror", "history"], default="mirror", destination=True),
            String("preSql", "First"),
            Number("limit", "Limit"),
        ]

    def setParameter(self, name, parameters):
        super().setParameter(name, parameters)
        self.path = self.environment_folder / f"{name}.{parameters['place'][:4]}"
        self.held = {"position": None, "files": {}, "calls": []}
        if self.path.exists():
            self.held = json.loads(self.path.read_text())

    def stored_position(self):
        return self.held["position"]

    def _obey(self, moment):
        path = self.environment_folder / f"{self.name}.trouble"
        if not path.exists():
            return
        trouble = json.loads(path.read_text())
        if trouble.get("at") != moment:
            return
        if trouble["do"] == "wait":
            while json.loads(path.read_text()) == trouble:
                self.still_working()
                time.sleep(0.02)
            return
        path.unlink()
        if trouble["do"] == "reject":
            raise Permanent("It does not fit.").about("EMP", {"ISN": moment.split()[-1]})
        if trouble["do"] == "lose":
            self.needs_load("EMP", "Its table was gone.")
            return
        os._exit(3)

    def _note(self, call):
        self._obey(call)
        self.held["calls"].append([call, self.load and self.load.kind])

    def create(self, event):
        self._note(f"create {event.file_name}")

    def insert(self, event):
        record = event.plain_data()
        self._note(f"{event.operation} {record['ISN']}")
        records = self.held["files"].setdefault(event.file_name, {})
        if event.operation == "delete":
            records.pop(str(record["ISN"]), None)
        else:
            records[str(record["ISN"])] = record

    populate = update = delete = insert

    def command(self, command):
        self._note(command.name)
        if command.name == "refresh":
            self.held["files"].pop(command.file_name, None)

    def commit(self, transaction_id):
        if self.load:
            self._note("commit")
        return True

    def flush(self, position):
        self.held["position"] = position
        aside = self.path.with_suffix(".new")
        aside.write_text(json.dumps(self.held))
        aside.replace(self.path)
        self._obey(f"stored {sum(map(len, self.held['files'].values()))}")

    def load_finished(self):
        self._obey("finished")
        if self.parameters["limit"] is not None:
            self.report_left_over("EMP", self.parameters["limit"])
