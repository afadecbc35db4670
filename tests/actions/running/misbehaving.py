"""A package whose target misbehaves as it is told, and an environment that feeds it events."""

import json

from admin_gui.sdk.sample import sample_events

LEDGER = """
import os
import time

from admin_gui.sdk import AbstractReader, AbstractTarget, String


class Ledger(AbstractTarget):
    def getMetadata(self):
        return [String("mood", "Mood", default="well"), String("password", "Password", secret=True)]

    def setParameter(self, name, parameters):
        self.mood, self.lines = parameters["mood"], []
        print("trying", self.trying, "checking", self.checking)

    def keep(self, event):
        self.lines.append(f"{event.source} {event.operation} {event.data!r}\\n")

    populate = update = delete = keep

    def insert(self, event):
        print("password", self.parameters["password"], end="")
        self.log.info("logged")
        self.keep(event)
        if self.mood == "raises":
            raise ValueError(f"refused {self.parameters['password']}")
        if self.mood == "hangs":
            open(f"{os.getenv('HANGING_FOLDER', '.')}/{os.getpid()}", "w").close()
            time.sleep(600)
        if self.mood == "crashes":
            os.abort()
        if self.mood == "breaks":
            breakpoint()
        if self.mood == "chatters":
            print(*range(100_000), sep="\\n")

    def flush(self, position):
        with open("ledger.txt", "a", encoding="utf-8") as file:
            file.writelines(self.lines)
        self.lines = []
        with open("position.txt", "w") as file:
            file.write(position + "0" * (self.mood == "counts"))

    def stored_position(self):
        return open("position.txt").read() if os.path.exists("position.txt") else None

    def preview(self, events):
        if self.mood == "raises":
            raise KeyError(self.parameters["password"])
        if self.mood == "hangs":
            time.sleep(600)
        lines = [f"{self.mood} {self.checking} {self.parameters['password']}"]
        for event in events:
            if event.operation == "create":
                names = [field.name for field in event.fields]
            else:
                names = list(event.data)
            key = "+".join(event.key)
            lines.append(f"{event.operation} {event.file_name} {key} {','.join(names)}")
        return "\\n".join(lines)

    def close(self):
        print("closed")


class Tap(AbstractReader):
    def open(self, context):
        open("opened.txt", "w").close()
"""


def set_up(site, events=None):
    """Gives the environment the source Employees and the target Book."""
    package = site.folder / "packages" / "ledger.py"
    package.parent.mkdir(exist_ok=True)
    package.write_text(LEDGER)
    site.register(package)
    write_events(site, sample_events() if events is None else events)
    site.add("Employees", {"source": "events.jsonl", "follow": "false"}, "Event File", "source")
    site.add("Book", {"password": "hunter2!"}, "Ledger")
    return site


def write_events(site, events):
    (site.folder / "events.jsonl").write_text("".join(json.dumps(each) + "\n" for each in events))
