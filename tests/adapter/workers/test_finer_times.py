"""A source that meets a time with nanoseconds."""

from admin_gui.actions.environments import problems
from tests.adapter import older

older_admin = older.older_admin
older_plant = older.older_plant

FIELDS = [{"name": "ISN", "type": "integer"}, {"name": "AT", "type": "timestamp"}]
EVENTS = [
    {"op": "create", "file": "EMP", "fields": FIELDS},
    {"op": "insert", "file": "EMP", "data": {"ISN": 1, "AT": "2026-06-17T12:03:18.123456789"}},
]


def test_it_stops_until_times_may_be_cut(plant, admin):
    plant.target()
    plant.feed(*EVENTS)
    assert "cutTimes=true" in plant.run(status=1)
    assert not plant.worker("In").can_set_aside
    assert plant.numbers() == []
    admin("set", plant.folder, "In", "cutTimes=true")
    plant.run()
    assert plant.numbers() == [1]


def test_one_that_ran_under_version_1_goes_on_with_a_warning(older_plant, admin):
    plant = older_plant
    admin("restart", plant.folder)
    plant.feed(*EVENTS)
    plant.until(lambda: plant.numbers() == [1])
    plant.until(lambda: any("cutTimes" in each.message for each in problems.problems(plant.loaded)))
