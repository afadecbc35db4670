"""Tests that what scans and startups store is read back, also as version 1 wrote it."""

import json

import pytest

from admin_gui.adapter.status import reports
from admin_gui.model.entries import Kind
from admin_gui.model.packages import Package, PackageForm, PassedOver, Scan
from admin_gui.model.run_state import Occasion
from admin_gui.model.startup import StartupState, VerifyStep
from admin_gui.packages.scan import scan_cache

STARTUP_OF_VERSION_1 = {
    "kind": "target",
    "name": "Audit",
    "type": "Audit Trail",
    "description": "",
    "version": "1.2",
    "build_date": "",
    "state": "Not active",
    "reason": "No route.",
    "traceback": "",
    "output": "",
    "license": {"expiration_date": "2030-01-02"},
    "steps": [["Connect", False, "No route."]],
}


@pytest.mark.parametrize("occasion", [Occasion.START, Occasion.CHECK])
def test_a_report_of_version_1_is_read(tmp_path, occasion):
    stored = {
        "occasion": str(occasion),
        "time": "2026-01-02T03:04:05.678+00:00",
        "account": "operator",
        "startups": {"Audit": STARTUP_OF_VERSION_1},
        "fingerprints": {},
    }
    path = reports.report_path(tmp_path, occasion)
    path.parent.mkdir()
    path.write_text(json.dumps(stored))

    report = reports.last_report(tmp_path, occasion)

    startup = report.startups["Audit"]
    assert startup.kind is Kind.TARGET
    assert startup.state is StartupState.NOT_ACTIVE
    assert startup.steps == [VerifyStep("Connect", False, "No route.")]
    report.write(tmp_path)
    added_since = {"libraries_to_install": [], "install_command": ""}
    stored["startups"] = {"Audit": STARTUP_OF_VERSION_1 | added_since}
    assert json.loads(path.read_text()) == stored


def test_the_cache_keeps_a_file_name_that_is_not_utf_8():
    location = "/packages/k\udcf6ln.py"
    package = Package(PackageForm.PATH, location)
    passed_over = [PassedOver(location, "It is abstract.")]
    scan_cache.keep(Scan(package, passed_over=passed_over, stamps={location: None}))

    recalled = scan_cache.recall(package)

    assert recalled.package == package
    assert recalled.passed_over == passed_over
    assert recalled.stamps == {location: None}
