"""Loads a target and compares it, with the calls that the adapter makes."""

from admin_gui.sdk import Event, Load, LoadKind
from admin_gui.sdk.intake import read_events
from tests.builtin.database.store import change, command, transaction

SOURCE = "Employees"
RELOAD = Load(LoadKind.RELOAD)
RELOAD_OF_ALL = Load(LoadKind.RELOAD, is_of_all_files=True)
REPAIR = Load(LoadKind.REPAIR)


def populate(number, /, **data):
    return change("populate", number, **data)


def load(harness, kind, events):
    harness.target.load = kind
    harness.feed(events)
    harness.target.load_finished()
    harness.target.load = None


def reload(store, *records, kind=RELOAD, **parameters):
    """Reloads the file `f` as a whole one, and returns the reported counts of rows left over."""
    left_over = []
    with store.target(**parameters) as harness:
        harness.target.report_left_over = lambda file, count: left_over.append(count)
        load(harness, kind, transaction(command("refresh"), *records))
    return left_over


def repair(store, *events, **parameters):
    with store.target(**parameters) as harness:
        load(harness, REPAIR, events)


def events_of(lines):
    events = [event for event in read_events(lines) if isinstance(event, Event)]
    for event in events:
        event.source = SOURCE
    return events


def differences(store, *lines, **parameters):
    """Compares the tables with some records, which may follow their `create`."""
    events = events_of(lines)
    records = [event for event in events if event.operation != "create"]
    with store.target(checking=True, **parameters) as harness:
        harness.target.shares = lambda file: file == "b"
        return list(harness.target.compare(events[0], records))


def damage(store, *lines, key="ISN", **parameters):
    """Returns for each key that differs "missing", "extra", or its fields that differ."""
    found = {}
    for expected, stored in differences(store, *lines, **parameters):
        if stored is None:
            found[expected[key]] = "missing"
        elif expected is None:
            found[stored[key]] = "extra"
        else:
            names = [name for name in expected | stored if expected.get(name) != stored.get(name)]
            found[expected[key]] = {name: (expected.get(name), stored.get(name)) for name in names}
    return found
