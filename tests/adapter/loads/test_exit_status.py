"""A script that runs the adapter until it is idle learns of a target that is not complete."""

from tests.adapter.lines import create, inserts
from tests.adapter.set_aside import steps


def test_until_idle_ends_with_1_while_a_mirror_needs_a_load(plant, admin):
    steps.add_database(plant)
    plant.feed(create(NAME="string"), *inserts(1, 3, NAME="old"))
    assert plant.in_background("run", "--until-idle")() == (0, "")
    admin("set", plant.folder, "Db", "table=PEOPLE")
    plant.feed(*inserts(3, 4, NAME="new"))
    status, errors = plant.in_background("run", "--until-idle")()
    assert status == 1
    assert "The events are delivered, but not all is well. Db: " in errors
    assert plant.in_background("run", "--until-idle", "--except", "Db")() == (0, "")
    admin("reload", plant.folder, "Db", "--yes")
    assert plant.in_background("run", "--until-idle")() == (0, "")
