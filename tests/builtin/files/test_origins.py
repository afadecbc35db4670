"""Files of one name from two origins stay apart in what the Files target writes."""

import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from admin_gui.builtin.files.target import Files
from admin_gui.sdk import Event, read_events
from admin_gui.sdk.testing import Harness
from tests.builtin.files.output import in_folder
from tests.builtin.messaging.adapters import Adapter, insert

TABLES = pytest.mark.parametrize("format", ["csv", "parquet"])


def create(field_type, **where):
    fields = [{"name": "ISN", "type": "integer"}, {"name": "X", "type": field_type}]
    return {"op": "create", "file": "F", "fields": fields, **where}


def written(output):
    """What a second adapter reads."""
    return list(read_events(b"".join(map(output.content, output.paths()))))


def records(items):
    return [
        (each.origin, each.data)
        for each in items
        if isinstance(each, Event) and each.operation != "create"
    ]


def test_each_file_of_json_lines_describes_and_names_both_origins(output, files):
    north = {**insert(1, X="2026-06-17"), "origin": "north"}
    south = {**insert(1, X="007"), "origin": "south"}
    creates = [create("date", origin="north"), create("string", origin="south")]
    refresh = {"op": "command", "command": "refresh", "file": "F", "origin": "south"}
    with files("jsonl", describeEach=True) as harness:
        harness.feed(creates)
        harness.feed([*creates[:1], north, creates[1], south, north, south, refresh])
    last_file = list(read_events(output.content(output.paths()[-1])))
    assert (
        records(last_file)
        == [("north", {"ISN": 1, "X": date(2026, 6, 17)}), ("south", {"ISN": 1, "X": "007"})] * 2
    )
    assert last_file[-1].origin == "south"
    assert len(last_file) == 7


ORIGINS = st.sampled_from(
    [{}, {"origin": "north"}, {"origin": "south"}, {"dbid": 1}, {"dbid": 1, "fnr": 2}]
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from([None, "date", "string"]), ORIGINS, st.booleans()), max_size=8
    )
)
def test_a_second_adapter_reads_each_record_with_its_origin_and_types(tmp_path_factory, steps):
    """The target is handed only some of the creates, as in a new folder."""
    folder = tmp_path_factory.mktemp("origins")
    output = in_folder(folder / "out")
    lines = []
    for field_type, where, _ in steps:
        lines.append(
            create(field_type, **where) if field_type else {**insert(1, X="2026-06-17"), **where}
        )
    events = list(read_events(lines))
    with Harness(Files, output.settings, folder) as harness:
        for event, (_, _, is_handed) in zip(events, steps, strict=True):
            if is_handed or event.operation != "create":
                getattr(harness.target, event.operation)(event)
        harness.target.flush("1")
    assert records(written(output)) == records(events)


def test_a_folder_of_version_1_goes_on_and_describes_a_second_origin(output, files):
    first = create("date", dbid=1, fnr=11)
    with files("jsonl") as harness:
        harness.feed([first])
    [path] = Path(output.root).glob(".target-adapter/*.position")
    record = json.loads(path.read_text())
    del record["version"]
    record["notes"] = {"described": {"F": record["notes"]["creates"]["F"]["1/11"]}}
    path.write_text(json.dumps(record))

    _, event = read_events([create("date"), {**insert(1, X="2026-06-17"), "dbid": 2, "fnr": 11}])
    with harness:
        assert harness.stored_position == harness.position
        harness.target.insert(event)
        harness.target.flush("2")
    assert records(written(output)) == [("2/11", {"ISN": 1, "X": date(2026, 6, 17)})]


@TABLES
def test_the_rows_and_commands_of_a_shared_file_name_their_origin(output, tmp_path, format):
    events = [
        create("string"),
        {**insert(1, X="a", _origin="a field"), "origin": "shop.north"},
        {**insert(1, X="b"), "origin": "shop.south"},
        {"op": "command", "command": "refresh", "file": "F", "origin": "shop.south"},
        {**insert(1, "OTHER"), "origin": "shop.north"},
    ]
    adapter = Adapter(tmp_path / "Site").from_file(events)
    adapter.target("Files", {**output.settings, "format": format, "@share": "F"}).run()
    north, south, other, refresh = output.rows()
    assert (north["_origin"], north["X"]) == ("shop.north", "a")
    assert (south["_origin"], south["X"]) == ("shop.south", "b")
    assert north["__origin"] == "a field"
    assert refresh["origin"] == "shop.south"
    assert "_origin" not in other


def test_a_second_adapter_does_not_mix_the_files_of_two_sources(output, tmp_path):
    first = (
        Adapter(tmp_path / "First").from_file([insert(1)], "North").from_file([insert(1)], "South")
    )
    first.target("Files", {**output.settings, "@share": "F"}).run()
    assert sorted(origin for origin, _ in records(written(output))) == ["North", "South"]

    second = Adapter(tmp_path / "Second").source("Event File", {"source": output.root}).to_notes()
    errors = second.run(status=1)
    assert "North" in errors
    assert "South" in errors
    assert second.numbers() in ([], [1])
