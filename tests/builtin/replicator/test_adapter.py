"""The replicator's messages through a running adapter."""

import json
import re
from datetime import date
from decimal import Decimal

import pytest

from admin_gui.adapter.journal.store import Journal
from admin_gui.model.entries import Kind
from tests.adapter.conftest import bare_plant, recorder_scans
from tests.builtin.database import servers
from tests.builtin.database.conftest import postgresql
from tests.builtin.replicator import employees
from tests.builtin.replicator.building import MAINFRAME
from tests.fixtures import run_until_idle

__all__ = ["bare_plant", "postgresql", "recorder_scans"]


@pytest.fixture
def plant(bare_plant):
    """Its source In follows capture.bin."""
    layouts = json.dumps([employees.layout_row(bare_plant.folder)], default=str)
    append(bare_plant)
    bare_plant.source("In", source="capture.bin", format="replicator", layouts=layouts)
    return bare_plant


def append(plant, *messages):
    with (plant.folder / "capture.bin").open("ab") as file:
        file.writelines(messages)


def changes(change, records):
    images = [MAINFRAME.record(change, each["ISN"], A=employees.image(each)) for each in records]
    return MAINFRAME.transaction(records[0]["ISN"], *images)


def has_open_transaction(plant):
    with Journal(plant.folder) as journal:
        return any(map(journal.open_transactions, journal.members(Kind.SOURCE)))


def test_ebcdic_messages_become_tables_though_the_adapter_is_killed(plant, postgresql, records):
    url = postgresql.new_database()
    plant.target("Out", "Database", url=url)
    messages = MAINFRAME.split(1, changes("R", records))
    append(plant, *messages[:12])  # the last holds a record without its image
    plant.start()
    plant.until(lambda: has_open_transaction(plant))
    plant.kill()
    append(plant, *messages[12:])
    plant.run()
    rows = servers.execute(url, 'SELECT isn, "first-name", birth FROM employees ORDER BY isn')
    assert len(rows) == 20
    assert tuple(rows[0]) == (1, "EDGAR", date(1962, 12, 4))
    salaries = servers.execute(url, "SELECT salary FROM employees_income")
    expected = [Decimal(each["SALARY"]) / 100 for record in records for each in record["INCOME"]]
    assert sorted(salary for (salary,) in salaries) == sorted(expected)


def test_lost_data_breaks_the_kept_file_until_an_initial_state(plant, admin, records):
    plant.target()
    status = MAINFRAME.status
    append(plant, MAINFRAME.message(*changes("R", records[:3]), status("LOST")))
    append(plant, MAINFRAME.message(status("INIT"), *changes("R", records[:2]), status("CMPL")))
    assert "data may have been lost" in plant.run(status=1)
    assert "its source reported a loss" in admin("records", plant.folder).output
    admin("set-aside", plant.folder, "In", "--yes")
    admin("discard", plant.folder, "In", "--yes")
    run_until_idle(plant.folder)
    assert plant.numbers() == [1, 2, 3, 1, 2]
    admin("records", plant.folder, "--confirm", "In", "EMPLOYEES", "--yes")
    assert re.search(r"EMPLOYEES .* 2 .* whole", admin("records", plant.folder).output)


def test_a_bad_record_is_set_aside_with_its_transaction(plant, admin, records):
    plant.target()
    good = MAINFRAME.record("I", 2, A=employees.image(records[1]))
    bad = MAINFRAME.transaction(2, good, MAINFRAME.record("I", 9, A=b"short"))
    append(plant, MAINFRAME.message(*changes("I", records[:1]), *bad, *changes("I", records[2:3])))
    assert "ISN 9 of EMPLOYEES" in plant.run(status=1)
    admin("set-aside", plant.folder, "In", "--yes")
    run_until_idle(plant.folder)
    assert plant.numbers() == [1, 3]


def test_set_tells_of_a_field_that_the_fdt_lacks(plant, admin):
    row = employees.layout_row(plant.folder) | {"buffer": "AA,ZZ."}
    layouts = json.dumps([row], default=str)
    said = admin("set", plant.folder, "In", f"layouts={layouts}").output
    assert "In is incomplete. Layouts (layouts): Row 1: Format buffer" in said
    assert "no field ZZ" in said
