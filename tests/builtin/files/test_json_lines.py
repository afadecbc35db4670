"""A folder of JSON Lines holds the events as they came, and can feed another adapter."""

import subprocess
import sys
import time

from admin_gui.builtin.files.target import Files
from admin_gui.sdk import Event, read_events
from admin_gui.sdk.testing import Harness, sample_events
from tests.builtin.files.output import in_folder
from tests.builtin.messaging.adapters import Adapter, insert, until


def test_the_files_hold_the_very_events(output, files):
    events = [*sample_events(), {"op": "command", "file": "EMPLOYEES", "command": "refresh"}]
    with files("jsonl", rollSize="0.001") as harness:
        harness.feed(events)
    assert len(output.paths()) > 1
    assert [event for event in output.events() if "repeated" not in event] == events


def test_one_adapter_feeds_another_with_order_transactions_keys_and_types(output, tmp_path):
    many = [
        {**insert(number, "OTHER", PAD="x" * 50), "tx": "9", "key": ["PAD"]}
        for number in range(200)
    ]
    events = [*sample_events(), *many, {"op": "commit", "tx": "9"}]
    direct = Adapter(tmp_path / "Direct").from_file(events).to_notes()
    direct.run()
    first = (
        Adapter(tmp_path / "First")
        .from_file(events[:5])
        .target("Files", {**output.settings, "rollSize": "0.002"})
    )
    first.run()
    with (
        Adapter(tmp_path / "Second")
        .source("Event File", {"source": output.root})
        .to_notes() as second
    ):
        first.append(events[5:])
        first.run()
        until(lambda: ["commit", "9"] in second.notes())
    assert len(output.paths()) > 5
    assert second.notes() == direct.notes()
    assert "datetime.date(1994, 9, 28)" in str(second.notes())


def test_a_new_folder_gets_the_create_that_the_target_had_before(output, tmp_path, admin):
    events, other = sample_events(), in_folder(tmp_path / "other")
    adapter = Adapter(tmp_path / "Site").from_file(events[:5]).target("Files", output.settings)
    adapter.run()
    admin("set", adapter.folder, "Out", f"folder={other.root}")
    admin("position", adapter.folder, "Out", "now", "--yes")
    adapter.append(events[5:])
    adapter.run()
    create, *rest = other.events()
    rest = [event for event in rest if "repeated" not in event]
    assert (create["op"], create["fields"], rest[-5:]) == (
        "create",
        events[0]["fields"],
        events[5:],
    )


def test_every_file_describes_its_fields(output, files):
    with files("jsonl", rollSize="0.001") as harness:
        harness.feed(sample_events())
    assert len(output.paths()) > 1
    assert all(output.content(path).startswith(b'{"op":"create"') for path in output.paths())


def test_a_reader_that_lacks_the_earlier_files_gets_the_types(output, files):
    with files("jsonl", rollSize="0.001") as harness:
        harness.feed(sample_events())
    create, *_ = read_events(sample_events())
    later = read_events(b"".join(map(output.content, output.paths()[1:])))
    events = [each for each in later if isinstance(each, Event)]
    assert [event.operation for event in events].count("create") == 1
    assert all(event.fields == create.fields for event in events)


def test_names_keep_their_order_when_the_clock_is_set_back(output, files, monkeypatch):
    harness, now = files("jsonl"), time.time_ns()
    for number in range(3):
        monkeypatch.setattr(time, "time_ns", lambda number=number: now - number * 10**13)
        with harness:
            harness.feed([insert(number)])
    assert output.numbers() == [0, 1, 2]


def test_a_few_events_appear_by_time_while_the_adapter_runs(output, tmp_path):
    with (
        Adapter(tmp_path / "Site")
        .from_file([insert(1)])
        .target("Files", {**output.settings, "rollTime": "0.3"})
    ):
        assert until(output.numbers) == [1]


def test_try_leaves_a_running_target_s_unfinished_file_alone(output, files, tmp_path):
    with files("jsonl") as running:
        running.feed([insert(1)], flush=False)
        with Harness(Files, output.settings, tmp_path, trying=True) as trial:
            trial.feed([insert(2)])
        running.feed([insert(3)])
    assert sorted(output.numbers()) == [1, 2, 3]


def test_json_lines_and_csv_need_no_pyarrow(output):
    script = f"""
import sys
sys.modules["pyarrow"] = None
from admin_gui.sdk.harness import Harness
from admin_gui.builtin.files.target import Files
for format in ("jsonl", "csv"):
    with Harness(Files, {{"folder": {output.root!r}, "format": format}}, ".") as harness:
        harness.feed([{insert(7)}])
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert output.numbers() == [7, 7]
