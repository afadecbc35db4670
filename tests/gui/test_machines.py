"""The manual's three adapters on three hosts share one source's work, in one window."""

# ruff: noqa: F811 (fixtures of other folders are imported, and then named as arguments)

import re
import shlex
from pathlib import Path

import pytest

from admin_gui.model.hosts import server_of
from admin_gui.service import Host
from admin_gui.service.user_list import UserList
from tests.adapter.conftest import Plant
from tests.adapter.lines import create, inserts
from tests.builtin.database.conftest import postgresql  # noqa: F401
from tests.builtin.database.store import Store
from tests.builtin.messaging.conftest import kafka  # noqa: F401

PAGE = Path(__file__).parents[2] / "docs" / "machines.md"
FILES = ("EMPLOYEES", "PAYROLL", "VEHICLES")
NAMES = ("Intake", "Staff", "Fleet")


@pytest.fixture
def plants(tmp_path):
    plants = {name: Plant(tmp_path / name) for name in NAMES}
    yield plants
    for plant in plants.values():
        plant.kill()


@pytest.fixture
def warehouse(postgresql, tmp_path):
    return Store("postgresql", postgresql, tmp_path)


def commands_of_the_page(replacements):
    [script] = re.findall(r"(?ms)^```sh\n(.*?)^```", PAGE.read_text("utf-8"))
    for example, real in replacements.items():
        assert example in script
        script = script.replace(example, real)
    return [shlex.split(line)[1:] for line in script.splitlines() if line]


def row_counts(warehouse):
    return {table.upper(): len(warehouse.rows(table)) for table in warehouse.tables()}


def test_each_writer_fills_its_own_tables_and_none_takes_over_anothers(
    operator, remote, admin, kafka, warehouse, plants, tmp_path
):
    for name in (*FILES, "adapter-commands"):
        kafka.create(f"adabas.{name}", partitions=2)
    replacements = {
        "/srv/adapter": f".invalid{tmp_path.as_posix()}",
        "kafka1:9092": kafka.servers,
        "postgresql://etl@warehouse/dw": warehouse.url,
    }
    intake = plants["Intake"]
    for words in commands_of_the_page(replacements):
        admin(*words)
        if words[:2] == ["add", "Intake"]:
            intake.feed()
    for file in FILES:
        intake.feed(create(file), *inserts(20, file=file))

    window = operator.start(UserList(Host()).locate("Intake"))
    operator.until(lambda: [operator.badge(name).word for name in NAMES] == ["Running"] * 3)
    assert len(set(filter(None, map(server_of, window.workspace.environments)))) == 3
    operator.until(lambda: row_counts(warehouse) == dict.fromkeys(FILES, 20))

    plants["Fleet"].kill()
    for file in reversed(FILES):
        intake.feed(*inserts(20, 30, file=file))
    operator.until(
        lambda: row_counts(warehouse) == {"EMPLOYEES": 30, "PAYROLL": 30, "VEHICLES": 20}
    )
    operator.until(lambda: operator.badge("Fleet").colour == "error")

    operator.select("Fleet")
    operator.choose("Start")
    operator.until(lambda: row_counts(warehouse) == dict.fromkeys(FILES, 30))
    for name in ("Staff", "Fleet"):
        admin("verify", name, f"{name} Tables")

    # A topic that is given to a second writer does not reach the first one's table.
    admin("set", "Fleet", "Stream", "topic=adabas.VEHICLES,adabas.PAYROLL,adabas.adapter-commands")
    admin("restart", "Fleet", "Stream")
    refusal = "through the target Staff Tables"
    operator.until(lambda: refusal in plants["Fleet"].worker("Fleet Tables").error)
