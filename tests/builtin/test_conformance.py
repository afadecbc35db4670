"""Console Dump and the Demo's examples pass the conformance tests."""

import json
import re
import runpy
from importlib.resources import files

import pytest

from admin_gui.builtin.console_dump.target import ConsoleDump
from admin_gui.sdk.testing import TargetConformance


def example(module, class_name):
    return runpy.run_path(
        str(files("admin_gui.environments") / "demo" / "packages" / f"{module}.py")
    )[class_name]


def records_in(path):
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [json.loads(line)["data"] for line in lines]


class TestConsoleDump(TargetConformance):
    target_class = ConsoleDump
    compared = ("ISN",)

    @pytest.fixture(autouse=True)
    def _output(self, capsys):
        self.capsys = capsys

    def read_back(self, harness):
        printed = re.findall(
            r"^(?:populate|insert|update): .*\n1 ISN .*: (\d+)", self.capsys.readouterr().out, re.M
        )
        return [{"ISN": isn} for isn in printed]


class TestChangeCounter(TargetConformance):
    target_class = example("change_counter", "ChangeCounter")


class TestAuditTrail(TargetConformance):
    target_class = example("audit_trail", "AuditTrail")

    @pytest.fixture
    def parameters(self):
        return {"folder": "out", "rollAt": 5, "sign": True, "signingKey": "k"}

    def read_back(self, harness):
        return records_in(harness.folder / "out" / "audit.jsonl")


class TestMaskedExport(TargetConformance):
    target_class = example("masked_export", "MaskedExport")

    @pytest.fixture
    def parameters(self):
        return {"file": "masked.jsonl"}

    @pytest.fixture
    def properties(self):
        return [{"field": "SALARY", "keep": 1}]

    def read_back(self, harness):
        return records_in(harness.parameters["file"])
