"""The Demo keeps changing once it is started, and stands still for `run --until-idle`."""

import contextlib
import json
import sqlite3
import time

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.service import Host

PATIENCE_SECONDS = 120


@pytest.fixture
def demo(tmp_path):
    return lifecycle.create(tmp_path / "Demo", demo=True)


def tables(demo):
    with contextlib.closing(sqlite3.connect(demo / "out" / "warehouse.db")) as database:
        return [name.upper() for (name,) in database.execute("select name from sqlite_master")]


def vehicle_updates(demo):
    readings = Host().environment(demo).observing.overview().readings
    return min(readings["Fleet"].counts["update"], readings["Warehouse"].counts["update"] - 20)


def test_until_idle_delivers_only_the_employees(demo, admin):
    admin("run", demo, "--until-idle")
    assert "EMPLOYEES" in tables(demo)
    assert "VEHICLES" not in tables(demo)


def test_after_a_start_it_keeps_changing_and_is_well(demo, admin):
    admin("start", demo)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while vehicle_updates(demo) < 10:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert json.loads(admin("problems", demo, "--json").stdout) == []
    finally:
        admin("stop", demo)
    admin("run", demo, "--until-idle")
    admin("verify", demo, "Warehouse")
    assert "VEHICLES" in tables(demo)
    assert "VEHICLES" not in "".join(each.read_text() for each in demo.glob("out/audit/*"))
