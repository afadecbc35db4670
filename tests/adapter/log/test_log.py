"""sqlrep.log and the record of a Check."""

import re
import subprocess
import sys
from datetime import date, timedelta

import pytest

from admin_gui.actions.running import checking
from admin_gui.adapter.log import log_file
from admin_gui.adapter.status import reports
from admin_gui.environment.folder import log_path, state_folder
from admin_gui.model.entries import Kind
from admin_gui.model.startup import Startup


def untimed(text):
    return [line for line in text.splitlines() if not re.match(r"\d{4}-\d\d-\d\d \d\d:", line)]


def test_check_writes_the_block_with_the_licence_and_records_the_result(site):
    site.save({"@description": "For the auditors\nState : Failed"})
    [startup] = checking.check(site.folder)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", startup.build_date)
    assert untimed(log_path(site.folder).read_text()) == [
        "ART0411I: User/Generic Target information at startup:",
        "Type : Probe",
        "Name : Audit",
        "Description : For the auditors\\nState : Failed",
        f"Version : 1.2 [{startup.build_date}]",
        "License Details",
        "Serial Number : 0042",
        f"Expiration Date : {date.today() + timedelta(days=93):%Y/%m/%d} (93 days remaining)",
        "State : Active",
    ]
    assert reports.last_report(site.folder, "Check").startups == {"Audit": startup}


def test_testing_unsaved_values_records_nothing(site):
    before = site.files()
    startup = checking.test(site.loaded, site.entry(), {"text": "refuse", "url": "db1"})
    assert (startup.state, "no route to db1" in startup.reason) == ("Not active", True)
    assert site.files() == before


@pytest.mark.parametrize(
    "line_break", ["\n", "\r", "\r\n", "\x0b", "\x0c", "\x1c", "\x85", "\u2028"]
)
def test_no_text_can_pass_for_a_line_of_the_block(line_break):
    forged = f"x{line_break}State : Active"
    texts = dict.fromkeys(
        ["name", "type", "description", "version", "reason", "traceback", "output"], forged
    )
    text = log_file.startup_text(
        Startup(Kind.TARGET, **texts, license={"customer_name": forged}), "Check"
    )
    assert [line for line in untimed(text) if line.startswith("State")] == ["State : Failed"]


def test_an_expired_licence_says_how_long_ago_and_no_licence_has_no_heading():
    ended = {"expiration_date": str(date.today() - timedelta(days=3))}
    assert "(expired 3 days ago)" in log_file.startup_text(
        Startup(Kind.TARGET, "A", "T", license=ended), "Check"
    )
    assert "License" not in log_file.startup_text(Startup(Kind.TARGET, "A", "T"), "Check")


def test_a_huge_line_is_cut_and_half_a_character_is_escaped(tmp_path):
    log_file.append(tmp_path, log_file.lines("INFO", "A", "x" * 10_000_000 + "\n\udcff"))
    first, second = log_path(tmp_path).read_text(encoding="utf-8").splitlines()
    assert len(first) < log_file.MAX_LINE + 100
    assert first.endswith("more characters)")
    assert second.endswith("\\udcff")


def test_rolling_keeps_the_newest_files_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "ROLL_BYTES", 1)
    for number in range(9):
        log_file.append(tmp_path, str(number))
    assert [path.read_text() for path in sorted(log_path(tmp_path).parent.glob("sqlrep*"))] == list(
        "876543"
    )


def test_a_write_that_is_cut_short_is_an_error(tmp_path):
    code = (
        "import pathlib, resource; from admin_gui.adapter.log import log_file;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "log_file.append(pathlib.Path(), 'x' * 200)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert "AdminError: Cannot write" in done.stderr


@pytest.mark.parametrize(
    "text", ["", "[]", '{"startups": []}', '{"occasion": "Check", "startups": {"A": 1}}']
)
def test_a_damaged_record_is_no_record(tmp_path, text):
    (state_folder(tmp_path) / "check.json").write_text(text)
    assert reports.last_report(tmp_path, "Check") is None
