"""CSV and Parquet hold every value exactly, and names and cells stay harmless."""

import base64
import json
import shutil
import tracemalloc
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from unittest import mock

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from admin_gui.builtin.files import table_writer
from admin_gui.builtin.files.parquet_format import ParquetFormat
from admin_gui.builtin.files.value_text import as_text
from admin_gui.sdk import Event, Permanent, read_events
from admin_gui.sdk.testing import sample_events
from tests.builtin.files.output import FORMATS
from tests.builtin.messaging.adapters import insert

TABLES = pytest.mark.parametrize("format", ["csv", "parquet"])
EXACT = {
    "DEC": ("decimal", Decimal("1234567890123456789.0123456789")),
    "BIG": ("integer", 2**70 + 1),
    "HUGE": ("integer", -(10**70) - 1),
    "DAY": ("date", date(1, 2, 3)),
    "CLOCK": ("time", time(23, 59, 58, 123456)),
    "AT": ("timestamp", datetime.fromisoformat("2026-06-17T12:03:18.000001+05:30")),
    "LOCAL": ("timestamp", datetime(9999, 12, 31, 23, 59, 59)),
    "BLOB": ("bytes", b"\0\xff\n"),
    "RATIO": ("float", 0.1),
    "FLAG": ("boolean", False),
}


def create(file="F", **fields):
    described = [
        {"name": name, **(it if isinstance(it, dict) else {"type": it})}
        for name, it in fields.items()
    ]
    return {"op": "create", "file": file, "fields": described}


def write(harness, *batches):
    """Each batch by a new instance."""
    for batch in batches:
        with harness:
            harness.feed(batch)


def exact_events():
    values = {name: value for name, (_, value) in EXACT.items()}
    return [create(**{name: kind for name, (kind, _) in EXACT.items()}), insert(1, **values)]


def test_parquet_keeps_each_type(output, files):
    write(files("parquet"), exact_events())
    [row] = output.rows()
    assert {name: row[name] for name in EXACT} == {
        name: value for name, (_, value) in EXACT.items()
    }


def test_csv_keeps_each_type_as_text_that_reads_back(output, files):
    write(files("csv"), events := exact_events())
    [row] = output.rows()
    *_, event = read_events([events[0], insert(1, **{name: row[name] for name in EXACT})])
    assert event.data == events[1]["data"]
    assert (row["DEC"], row["BLOB"]) == (
        "1234567890123456789.0123456789",
        base64.b64encode(b"\0\xff\n").decode(),
    )


@pytest.mark.parametrize("output", ["folder", "s3"], indirect=True)
def test_a_dataset_has_lists_and_structs_and_sees_no_unfinished_file(output, files):
    with files("parquet", rollSize="0.001") as harness:
        harness.feed(
            [*sample_events(), {"op": "command", "command": "refresh", "file": "EMPLOYEES"}]
        )
        harness.feed(sample_events(), flush=False)
        table = ds.dataset(output.root, filesystem=output.system).to_table()
    income = pa.struct([("CURRCODE", pa.string()), ("SALARY", pa.decimal128(9, 0))])
    assert (table["LANG"].type, table["INCOME"].type) == (pa.list_(pa.string()), pa.list_(income))
    assert table["_op"].to_pylist() == ["populate"] * 3 + ["insert", "update", "delete"]
    update = table.to_pylist()[4]
    assert (update["_tx"], update["_time"]) == ("2", datetime(2026, 6, 17, 12, 3, 18, tzinfo=UTC))
    assert json.loads(update["_before"]) == sample_events()[6]["before"]


@TABLES
def test_rows_and_commands_are_numbered_in_one_order_across_restarts(output, files, format):
    write(
        files(format),
        [insert(1), {"op": "command", "command": "refresh", "file": "F"}],
        [insert(2)],
    )
    found = [
        (int(row["_sequence"]), row.get("command") or int(row["ISN"])) for row in output.rows()
    ]
    assert sorted(found) == [(1, 1), (2, "refresh"), (3, 2)]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"type": "decimal", "precision": 5, "scale": 2}, Decimal("1.005")),
        ({"type": "decimal", "precision": 5, "scale": 2}, Decimal("123456")),
        ({"type": "decimal", "precision": 5, "scale": 2}, Decimal("1." + "0" * 90)),
        ({"type": "decimal", "precision": 5, "scale": 2}, Decimal("0E+99")),
        ({"type": "decimal", "precision": 999, "scale": -3}, Decimal("1E+3")),
        ({"type": "decimal"}, Decimal("1E-40")),
        ({"type": "integer"}, -(2**63) - 1),
    ],
)
def test_a_number_beyond_its_declaration_widens_the_column(output, files, field, value):
    write(
        files("parquet"), [create(X=field), insert(1, X=7)], [create(X=field), insert(2, X=value)]
    )
    assert [row["X"] for row in output.rows()] == [7, value]


@TABLES
def test_numbers_that_are_none_are_kept(output, files, format):
    fields = create(X="decimal", Y={"type": "float", "multiple": True})
    write(files(format), [fields, insert(1, X="-Infinity", Y=["NaN", None])])
    [row] = output.rows()
    wanted = ("'-Infinity", '["NaN",null]') if format == "csv" else ("-Infinity", "[nan, None]")
    assert (row["X"], str(row["Y"])) == wanted


DECIMAL = {"type": "decimal", "precision": 38, "scale": 9}
GROUP = {
    "multiple": True,
    "fields": [{"name": "D", **DECIMAL}, {"name": "DAY", "type": "date", "multiple": True}],
}
QUICK = create(ISN="integer", S="string", F="float", B="boolean", AT="timestamp", G=GROUP)
AMOUNTS = st.decimals(-(10**9), 10**9, places=2) | st.builds(
    lambda digits, power: Decimal(f"{digits}E{power}"),
    st.integers(-(10**38), 10**38),
    st.integers(-200, 40),
)
ZONES = st.sampled_from([UTC, UTC, timezone(timedelta(hours=-9, minutes=-30)), None])


def some_of(**members):
    return st.fixed_dictionaries(
        {}, optional={name: st.none() | each for name, each in members.items()}
    )


@given(
    some_of(
        ISN=st.integers(),
        S=st.text(),
        F=st.floats(allow_nan=False),
        B=st.booleans(),
        AT=st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=ZONES),
        G=st.lists(
            st.none() | some_of(D=AMOUNTS, DAY=st.lists(st.none() | st.dates(), max_size=2)),
            max_size=2,
        ),
    )
)
@example({"G": [{"D": Decimal(10**29)}]})
@example({"G": [{"D": Decimal(10**37 + 1)}]})
@example({"G": [{"D": Decimal("1E-200")}]})
@example({"G": [{"D": Decimal("0.1234567891")}]})
@example({"G": [{"D": f"0.{'0' * 150}1"}]})
@example({"G": [{"D": Decimal("1E+300")}]})
@example({"G": [{"D": 1, "NEW": "007"}]})
@example({"AT": "2026-06-17T12:03:18.123456789+05:30"})
@example({"AT": "2026-06-17T12:03:18"})
@example({"NEW": 1, "ISN": 2**63})
def test_records_that_arrow_parses_come_out_as_those_that_python_does(output, files, record):
    found = []
    first = insert(0, AT="2026-06-17T12:03:18Z")
    for parser in (ParquetFormat.parser, lambda *_: None):
        shutil.rmtree(output.root, ignore_errors=True)
        with mock.patch.object(ParquetFormat, "parser", parser), files("parquet") as harness:
            _, *events = read_events([QUICK, first, {**first, "data": record, "before": record}])
            for number, event in enumerate(events):
                harness.target.insert(event)
                harness.target.flush(f"a:1:{number}")
        found.append((output.rows(), pq.read_schema(f"{output.root}/{output.paths()[-1]}")))
    assert found[0] == found[1]


def test_the_newest_schema_reads_all_older_files(output, files):
    batches = [
        [insert(1, X=1, G={"A": 1}, N=None)],
        [insert(2, X=Decimal("1.5"), N=2)],
        [insert(3, X="x", G={"B": 2})],
    ]
    write(files("parquet"), *batches)
    schema = pq.read_schema(f"{output.root}/{output.paths()[-1]}")
    table = ds.dataset(output.root, schema=schema).to_table().to_pydict()
    assert [Decimal(each) for each in table["X"][:2]] == [1, Decimal("1.5")]
    assert (table["G"], table["N"]) == (
        [{"A": 1, "B": None}, None, {"A": None, "B": 2}],
        [None, 2, None],
    )


def test_files_agree_although_their_undeclared_decimals_differ(output, files):
    numbers = [Decimal("1.0"), Decimal("123456.789"), 5]
    write(files("parquet"), *([insert(1, X=number)] for number in numbers))
    assert ds.dataset(output.root).to_table()["X"].to_pylist() == numbers


SINGLE = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(10**80), 10**80),
    st.integers(-9, 9),
    st.decimals(allow_nan=False, allow_infinity=False),
    st.builds(
        lambda digits, power: Decimal(f"{digits}E{power}"), st.integers(), st.integers(-80, 80)
    ),
    st.text(),
)
NAMES = st.sampled_from(["A", "a", "B c", '"'])
VALUES = st.recursive(
    SINGLE, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=6
)
BATCHES = st.lists(
    st.lists(st.dictionaries(NAMES, VALUES), min_size=1, max_size=4), min_size=1, max_size=3
)


def holds(found, value):
    if isinstance(found, str) and not isinstance(value, str):
        return json.loads(found, parse_float=Decimal) == value
    if isinstance(value, dict):
        return value.keys() <= found.keys() and all(
            holds(found[name], value.get(name)) for name in found
        )
    if isinstance(value, list):
        return len(found) == len(value) and all(map(holds, found, value))
    return found == value and isinstance(found, bool) == isinstance(value, bool)


@TABLES
@given(batches=BATCHES)
@example(batches=[[{"A": [1, "\0", 2], "a": "x\0y"}, {"A": ["\0"], "a": "z"}]])
def test_records_of_any_changing_shape_lose_nothing(output, files, format, batches):
    shutil.rmtree(output.root, ignore_errors=True)
    write(
        files(format, rollSize="0.001"),
        *([insert(1, **record) for record in batch] for batch in batches),
    )
    for row, record in zip(
        output.rows(), [record for batch in batches for record in batch], strict=True
    ):
        for name, value in record.items():
            if format == "csv":
                assert (
                    row[name] == "" if value is None else holds(row[name].removeprefix("'"), value)
                )
            else:
                assert holds(row[name], value)


@pytest.mark.parametrize(
    "wrap", [lambda inner: [inner], lambda inner: {"A": inner}], ids=["lists", "groups"]
)
def test_the_deepest_record_can_be_read_back(output, files, wrap):
    value = 1
    for _ in range(31):
        value = wrap(value)
    write(files("parquet"), [insert(1, X=value)])
    assert holds(output.rows()[0]["X"], value)


def test_an_object_with_very_many_members_is_written_as_json(output, files):
    write(
        files("parquet"), [insert(1, X=(value := {f"k{number}": number for number in range(1001)}))]
    )
    assert output.rows()[0]["X"] == as_text(value)


def test_too_many_columns_are_refused_by_the_file_s_name(files):
    with pytest.raises(Permanent, match="F has more fields than the limit of 10,000"):
        write(
            files("csv"),
            [insert(1, **{f"{prefix}{number}": 1 for number in range(5_000)}) for prefix in "ab"],
        )


def test_the_members_of_groups_count_towards_the_limit_over_all_records(files):
    members = {f"k{number}": 1 for number in range(1_000)}
    with pytest.raises(Permanent, match="F has more fields than the limit of 10,000"):
        write(files("parquet"), [insert(number, **{f"G{number}": members}) for number in range(11)])


def test_on_request_a_csv_holds_text_unchanged(output, files):
    texts = ["+49 6151 92-0", "=1+1", "'quoted", '\t"x"', "-\0"]
    write(files("csv", exactText=True), [insert(1, **{"=HEAD": text}) for text in texts])
    assert [row["=HEAD"] for row in output.rows()] == texts


@pytest.mark.parametrize("format", FORMATS)
def test_an_infinity_and_a_long_time_are_written_as_their_text(output, files, format):
    fields = [
        {"name": "DAY", "type": "date"},
        {"name": "SPENT", "type": "time"},
        {"name": "ISN", "type": "integer"},
    ]
    usual = insert(1, DAY="2026-06-17", SPENT="01:00:00")
    beyond = {"DAY": "infinity", "SPENT": "30:00:00"}
    update = {**insert(1, **beyond), "op": "update", "before": beyond}
    write(
        files(format, exactText=True),
        [{"op": "create", "file": "F", "fields": fields}, *[usual] * 600, update],
    )
    last = output.rows()[-1]
    assert {name: last[name] for name in beyond} == beyond


def test_no_cell_or_heading_of_a_csv_is_a_formula(output, files):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "'quoted"]
    write(files("csv"), [insert(-5, **{"=HEAD": text, "D": Decimal("-1.50")}) for text in texts])
    found = [(row["ISN"], row["D"], row["'=HEAD"]) for row in output.rows()]
    assert found == [("-5", "-1.50", f"'{text}") for text in texts]


def test_a_csv_tells_null_from_empty_text(output, files):
    write(files("csv", separator="semicolon"), [insert(1, A=None, B="", C='a;"b"')])
    assert output.content(output.paths()[0]).endswith(b';1;;"";"a;""b"""\r\n')


@TABLES
def test_a_field_named_like_one_of_our_columns_gets_its_own(output, files, format):
    write(files(format), [insert(1, _op="a", __op="b", _OP="c")])
    [row] = output.rows()
    assert [row[name] for name in ("_op", "__op", "___op", "__OP")] == ["insert", "a", "b", "c"]


@pytest.mark.parametrize("output", ["folder", "s3"], indirect=True)
def test_a_file_s_name_stays_a_name_and_gets_a_visible_folder_of_its_own(output, files):
    names = [
        "../up",
        "..",
        "a/b",
        "a%2Fb",
        "a\\b",
        "C:x",
        ".target-adapter",
        "_commands",
        "NUL",
        "x.",
        "a=1",
        "a\0\n",
    ]
    names += ["Köln 😀", "EMP", "emp", "é" * 300, "é" * 301]
    events = [insert(number, name) for number, name in enumerate(names)]
    write(files("csv"), events, events[::-1])
    folders = {path.split("/")[0].casefold() for path in output.paths()}
    assert (len(folders), {path.count("/") for path in output.paths()}) == (len(names), {1})
    assert {"%4eul", "x%2e", "emp"} <= folders
    found = (
        ds.dataset(output.root, format="csv", filesystem=output.system)
        .to_table()["ISN"]
        .to_pylist()
    )
    assert sorted(found) == sorted(2 * list(range(len(names))))


@TABLES
def test_more_tables_than_files_may_be_open(output, files, format, monkeypatch):
    monkeypatch.setattr(table_writer, "MAX_OPEN_FILES", 3)
    events = [{**insert(number, f"F{number % 7}"), "tx": "1"} for number in range(200)]
    write(files(format, rollSize="0.004"), [*events, {"op": "commit", "tx": "1"}])
    assert sorted(output.numbers()) == list(range(200))


@pytest.mark.parametrize("format", FORMATS)
def test_a_huge_transaction_is_held_neither_in_memory_nor_in_one_file_and_appears_at_once(
    output, files, format
):
    with files(format, rollSize=1) as harness:
        tracemalloc.start()
        try:
            for number in range(3000):
                harness.target.insert(
                    Event("insert", "F", {"ISN": number, "X": f"{number:8}" * 1000}, None, "1")
                )
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        harness.target.commit("1")
        assert output.paths() == []
        harness.target.flush("a:1:3000")
    assert peak < 6 * 2**20
    assert max(len(output.content(path)) for path in output.paths()) < 3 * 2**20
    assert output.numbers() == list(range(3000))
