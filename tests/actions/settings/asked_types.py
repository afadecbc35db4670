"""A package whose types have rules and choices, and note each process that asks them."""

CODE = """
import os
import time

from admin_gui.sdk import AbstractReader, AbstractTarget, AdminError, Number, String


class Ranged(AbstractTarget):
    rule_keys = ("low", "high", "password")

    def getMetadata(self):
        return [
            Number("low", "Low", default=1),
            Number("high", "High", default=9),
            String("password", "Password", secret=True),
            String("server", "Server"),
            String("shelf", "Shelf", has_choices=True, required=True),
        ]

    def broken_rules(self, parameters):
        with open("asked", "a") as notes:
            notes.write(f"{parameters['low']} {os.getpid()}\\n")
        while parameters["low"] == 77 and not os.path.exists("go"):
            time.sleep(0.02)
        if parameters["low"] == 13:
            raise ValueError(f"unlucky {parameters['password']}")
        if parameters["low"] > parameters["high"]:
            yield "high", f"Must be at least {parameters['low']}. {parameters['password'] or ''}"

    def list_choices(self, key):
        server = self.parameters["server"]
        if not server:
            raise AdminError(f"Enter the server first, not {self.parameters['password']}.")
        if server == "hangs":
            time.sleep(600)
        if server == "endless":
            return (str(number) for number in range(10**12))
        return [f"{server}-top", f"{server}-bottom", f"x-{self.parameters['password']}"]


class Ticks(AbstractReader):
    can_peek = True

    def getMetadata(self):
        return [Number("last", "Last", default=10**9), String("password", "Password", secret=True)]

    def open(self, context):
        self.number = context.offset or 0

    def eof(self):
        return self.number >= self.parameters["last"]

    def read(self, context):
        self.number += 1
        if self.number == 2 and self.parameters["last"] == 13:
            raise ValueError(f"unlucky {self.parameters['password']}")
        context.offset = self.number
        data = {"ISN": self.number, "NOTE": self.parameters["password"]}
        return {"op": "insert", "file": "TICKS", "key": ["ISN"], "data": data}

    def acknowledge(self, offset):
        open("acknowledged", "w").close()


class Draining(Ticks):
    can_peek = False

    def read(self, context):
        open("drained", "w").close()
"""


def set_up(site):
    """Registers the package, and adds the target `Range` and the source `Clock`."""
    path = site.folder / "asked_types.py"
    path.write_text(CODE)
    site.register(path)
    site.add("Range", {"shelf": "top"}, "Ranged")
    site.add("Clock", {}, "Ticks", "source")
    return site


def questions(site):
    """Returns the value of `low` and the process's id for each time that the rules ran."""
    path = site.folder / "asked"
    if not path.exists():
        return []
    return [tuple(map(int, line.split())) for line in path.read_text().splitlines()]
