"""What the tests of setting aside share."""

import contextlib
import json
import sqlite3

from admin_gui.service import Host, Request
from tests.fixtures import agreeing


def call(plant, work):
    """Returns what `work` makes of the service, with a yes to each question."""
    return agreeing(lambda consent: work(Host(Request(consent)).environment(plant.folder)))


def set_aside(plant, name="Out", transactions=None):
    return call(plant, lambda service: service.running.set_aside(name, transactions))


def resend(plant, name="Out", ids=()):
    return call(plant, lambda service: service.set_aside.resend(name, ids))


def mend(plant, item, *events):
    text = "\n".join(map(json.dumps, events)).encode()
    return call(plant, lambda service: service.set_aside.mend(item.id, text))


def items(plant, name=None):
    return call(plant, lambda service: service.set_aside.listed(name)).items


def states(plant, name=None):
    return [item.state for item in sorted(items(plant, name), key=lambda item: item.id)]


def add_database(plant, name="Db", **settings):
    plant.add(name, {"url": f"sqlite:///{name}.db", **settings}, "Database")


def rows(plant, name="Db"):
    """Returns each record's NAME by its ISN."""
    with contextlib.closing(sqlite3.connect(plant.folder / f"{name}.db")) as database:
        return dict(database.execute("SELECT ISN, NAME FROM EMP"))


def run_sql(plant, statement, name="Db"):
    with contextlib.closing(sqlite3.connect(plant.folder / f"{name}.db")) as database:
        database.executescript(statement)
