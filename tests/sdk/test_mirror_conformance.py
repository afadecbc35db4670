"""The conformance tests fail a mirror that ignores one of its duties."""

import re
from pathlib import Path

import pytest

from admin_gui.sdk import AbstractTarget, Permanent
from admin_gui.sdk.testing import Harness, TargetConformance, sample_events

MANUAL = Path(__file__).parents[2] / "docs" / "writing-a-target.md"


class Mirror(AbstractTarget):
    """Keeps each record in `rows`, which outlives it, and ignores the duty that `ignored` names."""

    rows: dict
    ignored: str | None

    def __init__(self):
        self.deleted = {}

    def delete(self, event):
        self.deleted = self.rows.pop(event.data["ISN"])

    def insert(self, event):
        old_record = event.before if event.before and self.ignored != "key" else event.data
        deleted = {} if self.ignored == "unchanged in an insert" else self.deleted
        old = self.rows.pop(old_record["ISN"], deleted)
        has_moved = old_record["ISN"] != event.data["ISN"]
        is_ignored = self.ignored == "unchanged" or (
            has_moved and self.ignored == "unchanged in a move"
        )
        kept = {} if is_ignored else {name: old.get(name) for name in event.unchanged}
        self.rows[event.data["ISN"]] = event.data | kept

    populate = update = insert

    def command(self, command):
        is_ours = command.file_name == "EMPLOYEES" or self.ignored == "file"
        if is_ours and command.name in ("refresh", "drop") and command.name != self.ignored:
            self.rows.clear()


def run_test(folder, test, arguments, ignored):
    rows = {}
    suite = TargetConformance()
    suite.mirrors = True
    suite.read_back = lambda harness: rows.values()
    target_class = type("Subject", (Mirror,), {"rows": rows, "ignored": ignored})
    getattr(suite, test)(Harness(target_class, {}, folder), *arguments)


@pytest.mark.parametrize(
    ("ignored", "test", "arguments"),
    [
        ("unchanged", "test_a_field_that_is_named_as_unchanged_keeps_its_value", []),
        ("key", "test_a_change_of_key_leaves_no_record_under_the_old_key", []),
        ("unchanged in a move", "test_a_change_of_key_takes_unchanged_fields_along", []),
        ("unchanged in an insert", "test_an_insert_with_unchanged_fields_keeps_them_or_stops", []),
        ("refresh", "test_a_command_removes_the_earlier_records_of_its_file", ["refresh"]),
        ("drop", "test_a_command_removes_the_earlier_records_of_its_file", ["drop"]),
        ("file", "test_a_refresh_of_another_file_removes_nothing", []),
    ],
)
def test_a_mirror_that_ignores_a_duty_fails_where_a_sound_one_passes(
    tmp_path, ignored, test, arguments
):
    run_test(tmp_path, test, arguments, ignored=None)
    with pytest.raises(AssertionError, match="The destination should hold"):
        run_test(tmp_path, test, arguments, ignored)


def test_the_manuals_mirror_stops_at_the_refresh_of_a_shared_file(tmp_path):
    code = re.search(r"# mirror\.py\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    names = {"__name__": "mirror"}
    exec(code, names)
    refresh = {"op": "command", "command": "refresh", "file": "EMPLOYEES", "origin": "south"}
    with Harness(names["Mirror"], {}, tmp_path) as harness:
        harness.feed(sample_events())
        harness.target.shares = lambda file_name: True
        with pytest.raises(Permanent, match="other origins"):
            harness.feed([refresh])


@pytest.mark.parametrize(
    ("read_back", "complaint"),
    [
        (lambda rows: rows[1:], "is missing"),
        (lambda rows: [*rows, rows[0]], "is extra"),
        (lambda rows: [row | {"CITY": "HULL"} for row in rows], "has 'HULL' for 'DERBY' in CITY"),
    ],
)
def test_a_mirror_that_reads_back_wrongly_fails(tmp_path, read_back, complaint):
    def run(change):
        def own_read_back(self, description):
            return change([row for row in self.rows.values() if "NAME" in row])

        members = {"rows": {}, "ignored": None, "read_back": own_read_back}
        suite = TargetConformance()
        suite.target_class = type("Subject", (Mirror,), members)
        suite.test_verify_data_finds_it_equal(Harness(suite.target_class, {}, tmp_path))

    run(lambda rows: rows)
    with pytest.raises(AssertionError, match=complaint):
        run(read_back)


def test_a_harness_that_is_checking_can_still_feed(tmp_path):
    rows = {}
    target_class = type("Subject", (Mirror,), {"rows": rows, "ignored": None})
    with Harness(target_class, {}, tmp_path, checking=True) as harness:
        harness.feed(sample_events())
    assert len(rows) == 3
