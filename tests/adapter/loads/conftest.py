"""An environment with a tiny journal, and targets of the type in stores.py."""

import json
import shutil
from pathlib import Path

import pytest

from tests.adapter.lines import create, inserts

REFRESH = {"op": "command", "command": "refresh", "file": "EMP"}


class Stores:
    """Reads what the targets of a plant hold, and gives commands about them."""

    def __init__(self, plant, admin):
        self.plant = plant
        self._admin = admin

    def add(self, name="Out", **settings):
        self.plant.target(name, "Store", **settings)

    def fill(self, count):
        """Has an initial state delivered to the target First, and trimmed from the journal."""
        self.plant.limit_journal(0.01)
        self.add("First")
        self.plant.feed(create(PAD="string"), REFRESH)
        self.plant.feed(*inserts(count, op="populate", PAD="x" * (20_000 // count)))
        self.plant.run()
        self.plant.feed(*inserts(count, count + 1))
        self.plant.run()

    def command(self, command, *arguments, status=0):
        return self._admin(command, self.plant.folder, *arguments, status=status)

    def held(self, name="Out", place="here"):
        path = self.plant.folder / f"{name}.{place[:4]}"
        if not path.exists():
            return {"files": {}, "calls": []}
        return json.loads(path.read_text())

    def numbers(self, name="Out", place="here", file="EMP"):
        return sorted(map(int, self.held(name, place)["files"].get(file, ())))

    def calls(self, name="Out", place="here"):
        return [call for call, _ in self.held(name, place)["calls"]]

    def failure(self, name="Out"):
        return self.plant.reading(name).failure


@pytest.fixture
def stores(plant, admin):
    plant.register(Path(shutil.copy(Path(__file__).with_name("stores.py"), plant.folder)))
    return Stores(plant, admin)
