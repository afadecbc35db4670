"""The example targets of the Demo environment."""

import csv
import hmac
import json
import logging
import runpy
import shutil
from importlib.resources import files
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from admin_gui.model.entries import Kind
from admin_gui.model.packages import BUILTIN
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading.check import check
from admin_gui.packages.scan import catalog
from admin_gui.sdk import AdabasObject, AdminError
from admin_gui.sdk.metadata import typed_values
from admin_gui.sdk.properties import read_rows

DEMO = files("admin_gui.environments") / "demo"
RECORD = AdabasObject(
    ISN=1, NAME="OKAFOR", ADDRESS_LINE=["1 MILL LANE"], INCOME=[AdabasObject(SALARY=41000)]
)


@pytest.fixture
def example(tmp_path):
    def example(module, class_name, **stored):
        target = runpy.run_path(str(DEMO / "packages" / f"{module}.py"))[class_name]()
        target.properties_path = DEMO / "packages" / "Export.Demo.properties"
        target.parameters = typed_values(target.getMetadata(), stored, tmp_path)
        target.setParameter("One", target.parameters)
        return target

    return example


def deliver(target, operation="insert", file_name="EMPLOYEES", data=RECORD):
    getattr(target, operation)(SimpleNamespace(operation=operation, file_name=file_name, data=data))
    target.commit(None)


def test_each_demo_target_has_an_icon_is_active_and_changes_nothing_when_checked(tmp_path):
    folder = shutil.copytree(DEMO, tmp_path / "Demo")
    before = sorted(folder.rglob("*"))
    context = ElementTree.parse(folder / "context.xml")
    packages = [
        BUILTIN,
        *(catalog.package_at(folder / each.get("path")) for each in context.iter("Package")),
    ]
    types = {each.class_name: each for scan in catalog.scan(packages, 30) for each in scan.types}
    launches = []
    for target in context.iter("Target"):
        found, name = types[target.get("class")], target.get("name")
        assert (found.name, found.icon_problem) == (target.get("type"), "")
        stored = {
            each.get("name"): each.get("value")
            or [{cell.get("name"): cell.get("value") for cell in row} for row in each]
            for each in target.iter("Parameter")
        }
        table = folder / "packages" / f"{name}.Demo.properties"
        rows = read_rows(table, None)
        launches.append(
            Launch(
                found.package, Kind.TARGET, found.class_name, name, folder, stored, table, rows, 30
            )
        )
    assert {(each.state, each.reason) for each in check(launches)} == {("Active", "")}
    assert sorted(folder.rglob("*")) == before


def test_change_counter_logs_its_totals(example, caplog):
    caplog.set_level(logging.INFO)
    target = example("change_counter", "ChangeCounter")
    deliver(target)
    deliver(target)
    target.close()
    assert caplog.messages == ["EMPLOYEES insert: 2"]


def test_audit_trail_writes_the_chosen_fields_and_signs_them(example, tmp_path):
    fields = [{"field": "NAME", "title": "Surname"}]
    deliver(
        example(
            "audit_trail", "AuditTrail", folder="out", fields=fields, sign="true", signingKey="k"
        )
    )
    entry = json.loads((tmp_path / "out/audit.jsonl").read_text())
    signature = entry.pop("signature")
    assert entry["data"] == {"Surname": "OKAFOR"}
    assert signature == hmac.digest(b"k", json.dumps(entry).encode(), "sha256").hex()


def test_audit_trail_leaves_out_ignored_files_and_the_initial_state(example, write, tmp_path):
    write("ignored.txt", "VEHICLES\n")
    stored = {
        "folder": "out",
        "prefix": "log",
        "format": "csv",
        "ignoreList": "ignored.txt",
        "initialState": "false",
    }
    target = example("audit_trail", "AuditTrail", **stored)
    deliver(target, "populate")
    deliver(target, file_name="VEHICLES")
    deliver(target, "delete")
    (row,) = csv.reader((tmp_path / "out/log.csv").read_text().splitlines())
    assert (row[1:4], json.loads(row[4])) == (["delete", "EMPLOYEES", "1"], RECORD)


def test_audit_trail_rolls_over(example, tmp_path):
    target = example("audit_trail", "AuditTrail", folder="out", rollAt="1")
    deliver(target, data=AdabasObject(NOTE="x" * 2**20))
    deliver(target)
    assert [len(each.read_text().splitlines()) for each in (tmp_path / "out").iterdir()] == [1, 1]


def test_audit_trail_is_not_okay_where_it_cannot_write(example, write):
    write("taken", "")
    with pytest.raises(AdminError, match="Cannot write in"):
        example("audit_trail", "AuditTrail", folder="taken/out").isServiceOkay()


def test_masked_export_follows_its_property_table(example, tmp_path):
    deliver(example("masked_export", "MaskedExport", file="out/a.jsonl"))
    written = json.loads((tmp_path / "out/a.jsonl").read_text())
    assert written["data"] == {"ISN": 1, "NAME": "O***", "INCOME": [{"SALARY": "***"}]}
