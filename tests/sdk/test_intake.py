"""Our event format: what is taken, how it is typed, and what is refused in which words."""

import json
import math
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from admin_gui.sdk import AdabasObject, Event, encode_event, encode_json, read_events
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.event_format import FileSchemas, decode_line, decode_lines
from admin_gui.sdk.intake import Intake, Unreadable

VALUES = {
    "string": st.text(),
    "integer": st.integers(-(2**80), 2**80),
    "decimal": st.decimals(allow_nan=False, allow_infinity=False),
    "float": st.floats(allow_nan=False, allow_infinity=False),
    "boolean": st.booleans(),
    "date": st.dates(),
    "time": st.times(),
    "timestamp": st.datetimes(timezones=st.sampled_from([None, UTC])),
    "bytes": st.binary(),
}
GROUP = {"name": "G", "multiple": True, "fields": [{"name": "D", "type": "decimal"}]}


def declared(kind, **more):
    return json.dumps(
        {"op": "create", "file": "F", "fields": [{"name": "X", "type": kind, **more}, GROUP]}
    )


def record(data):
    return f'{{"op":"insert","file":"F","data":{data}}}'


@pytest.mark.parametrize("kind", VALUES)
@given(st.data())
def test_any_value_of_a_declared_type_comes_back_the_same(kind, data):
    values = data.draw(st.lists(VALUES[kind] | st.none(), max_size=3))
    create, event = read_events(
        [declared(kind, multiple=True), Event("insert", "F", {"X": values})]
    )
    _, again = read_events([encode_event(create), encode_event(event)])
    for got in (again.plain_data(), event.data, again.data):
        assert [(type(each), each) for each in got["X"]] == [(type(each), each) for each in values]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("string", "12.50", "12.50"),
        ("integer", '"12"', 12),
        ("integer", "12.0", 12),
        ("decimal", '"0.10"', Decimal("0.10")),
        ("decimal", "12345678901234567890.123456789", Decimal("12345678901234567890.123456789")),
        ("float", "3", 3.0),
        ("float", '"-Infinity"', -math.inf),
        ("boolean", '"TRUE"', True),
        ("date", '"20260617"', date(2026, 6, 17)),
        ("time", '"12:03"', time(12, 3)),
        ("timestamp", '"2026-06-17 12:03:18z"', datetime(2026, 6, 17, 12, 3, 18, tzinfo=UTC)),
    ],
)
def test_another_spelling_of_a_value_gets_the_declared_type(kind, text, value):
    _, event = read_events([declared(kind), record(f'{{"X":{text}}}')])
    assert repr(event.data["X"]) == repr(value)


def test_nan_and_the_infinities_are_passed_on_and_never_turn_into_null():
    data = {"X": [math.nan, -math.inf, None], "G": [{"D": Decimal("NaN")}]}
    _, event = read_events([declared("float", multiple=True), Event("insert", "F", data)])
    assert repr(event.data) == repr(data)
    assert encode_json({"X": event.data["X"]}) == b'{"X":["NaN","-Infinity",null]}'


def test_an_empty_tx_is_no_transaction():
    assert (
        next(read_events([{"op": "insert", "tx": "", "file": "F", "data": {}}])).transaction_id
        is None
    )


def test_groups_are_records_at_any_depth_declared_or_not():
    data = '{"G":[{"D":1,"MORE":{"A":[{"B":0.5}]}},null],"OTHER":{}}'
    for *_, event in (read_events([declared("date"), record(data)]), read_events(record(data))):
        inner = [
            event.data,
            event.data["OTHER"],
            event.data["G"][0],
            event.data["G"][0]["MORE"]["A"][0],
        ]
        assert (set(map(type, inner)), inner[-1]) == ({AdabasObject}, {"B": Decimal("0.5")})


def test_metadata_may_be_spelled_loosely():
    [event] = read_events(
        b'\xef\xbb\xbf {"OP":"Insert","tx":7,"File":"F","fnr":"11.0","time":"2026-06-17 '
        b'12:00","data":{}}'
    )
    assert (event.operation, event.transaction_id, event.file_number, event.time.tzinfo) == (
        "insert",
        "7",
        11,
        UTC,
    )


def test_the_key_is_the_events_or_the_creates_or_the_sources():
    lines = [{"op": "insert", "file": file, "data": {}} for file in ("A", "items", "C")]
    lines[2:2] = [{"op": "create", "file": "C", "key": ["K"]}, {**lines[0], "key": "OWN"}]
    keys = [event.key for event in read_events(lines, key="id; Items: order, line")]
    assert keys == [["id"], ["order", "line"], ["K"], ["OWN"], ["K"]]
    assert next(read_events(lines)).key == ["ISN"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{", "Each event must be on one line"),
        ("[1]", "must be a JSON object"),
        ('{"op":"upsert"}', 'The operation "upsert" is unknown'),
        ('{"op":"insert","data":{}}', 'This insert has no "file"'),
        ('{"op":"command"}', 'This command has no "command"'),
        ('{"op":"commit","time":"noon"}', '"time" must be a time'),
        (record("[]"), '"data" must be an object'),
        (record('{"X":"1,5"}'), "The field X is declared integer, but holds '1,5'"),
        (record('{"X":1.5}'), "The field X is declared integer"),
        (record('{"G":[{"D":true}]}'), r"The field G\[0\].D is declared decimal"),
        (record('{"X": NaN}'), "need quotation marks"),
        (record('{"G":{}}'), "is not a list"),
        (record('{"Y":"\\ud800"}'), "half of a pair"),
        (
            record('{"Y":1e-99999999999999999999}').replace("F", "Undeclared"),
            "exponent is out of range",
        ),
        (record('{"G":[{"D":1e99999999999999999999}]}'), "exponent is out of range"),
        (
            record('{"Y":' + "[" * 33 + "]" * 33 + "}").replace("F", "Undeclared"),
            "limit of 32 levels",
        ),
        (record('{"Y":' + "[" * 99_999), "limit of 32 levels"),
        (record('{"Y":"ö"}').encode("latin-1"), "Byte 40 is not UTF-8"),
        (record("{}").encode("utf-16"), "It is UTF-16"),
        (declared("date", name=None), 'Field 1 of "fields" has no name'),
        (declared("date", name="G"), 'The field name "G" appears twice'),
        (declared("money"), 'The field X has the type "money"'),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_what_is_no_event_is_refused_with_its_line_and_cause(line, words):
    with pytest.raises(InvalidValue, match=f"Line 2: .*{words}"):
        read_events([declared("integer"), line])


def members(count, prefix="m"):
    return {f"{prefix}{number}": 1 for number in range(count)}


@pytest.mark.parametrize(
    "data",
    [
        members(50_000),
        {"G": [{"D": 1, **members(10_001)}]},
        {f"group{number}": members(100) for number in range(100)},
        {"list": [members(1, prefix=number) for number in range(10_000)]},
    ],
    ids=["flat", "in a declared group", "in many groups", "along a list"],
)
@pytest.mark.parametrize("first", [[], [declared("integer")]], ids=["no create", "create"])
def test_a_record_with_too_many_undeclared_members_is_refused(first, data):
    with pytest.raises(InvalidValue, match="limit of 10,000 members that no create declares"):
        read_events([*first, record(json.dumps(data))])


@pytest.mark.parametrize(
    "data", [members(10_000), {"list": [members(5)] * 5_000}], ids=["at the limit", "recurring"]
)
def test_a_large_record_with_few_enough_names_is_taken(data):
    [event] = read_events([record(json.dumps(data))])
    assert event.data == data


def test_a_create_cannot_pass_the_limit_on_fields_by_way_of_groups():
    inner = [{"name": name, "type": "integer"} for name in members(100)]
    groups = [{"name": name, "fields": inner} for name in members(100)]
    with pytest.raises(InvalidValue, match="10,100 fields, more than the limit of 10,000"):
        read_events([{"op": "create", "file": "F", "fields": groups}])


def test_a_message_that_is_refused_leaves_none_of_its_events_and_none_of_its_types():
    intake = Intake(FileSchemas())
    with pytest.raises(Unreadable):
        intake.take([f"{declared('integer')}\n{record('{}')}\n{{}}".encode()])
    intake.take([line := record('{"X":"text"}').encode()])
    assert intake.lines == [line]


def test_a_record_that_a_later_create_does_not_fit_says_so():
    files = FileSchemas()
    files.declare(decode_line(declared("date")))
    with pytest.raises(InvalidValue, match="The field X holds 'soon'"):
        files.event(decode_line(record('{"X":"soon"}'))).plain_data()


def assert_deliverable(*messages):
    """Whatever Intake does not refuse, a target must be able to read and to pass on."""
    intake = Intake(FileSchemas())
    for message in messages:
        try:
            intake.take([message])
        except Unreadable as error:
            assert str(error)
    journal, files = b"\n".join(intake.lines), FileSchemas()
    assert journal.splitlines() == intake.lines
    items = [files.item(line) for line in decode_lines(journal)]
    for item in items:
        if isinstance(item, Event):
            assert repr((item.plain_data(), item.plain_before())) == repr((item.data, item.before))
    assert len(list(read_events(list(map(encode_event, items))))) == len(items)


JSON = st.recursive(
    st.one_of(st.none(), *VALUES.values()),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["X", "G", "D", "name", "type"]), inner)
    ),
    max_leaves=6,
)
SPELLINGS = [
    "NaN",
    "sNaN",
    "inf",
    " 1",
    "1_0",
    "１",
    "1e999999",
    "",
    "24:00:00",
    "23:59:60",
    "0000-01-01",
    "QQ=",
    "QR==",
]


@given(
    st.sampled_from(list(VALUES)),
    JSON | st.sampled_from(SPELLINGS),
    st.sampled_from(list(json.loads(declared("")))),
)
@example("decimal", "sNaN", "op")
@example("decimal", "NaN", "op")
@example("float", "inf", "op")
def test_any_value_anywhere_is_refused_or_deliverable(kind, value, key):
    changed = [{"op": "insert", "file": "F", "data": {name: value}} for name in "XGY"]
    changed += [
        {"op": "update", "file": "F", "data": {}, name: value}
        for name in ("before", "tx", "time", "key")
    ]
    assert_deliverable(
        declared(kind).encode(),
        *map(encode_json, [*changed, {**json.loads(declared(kind)), key: value}]),
    )


@given(st.randoms(use_true_random=True))
def test_a_damaged_line_is_refused_or_deliverable(rng):
    whole = [
        declared("timestamp").encode(),
        record('{"X":"2026-06-17T12:03:18+02:00","G":[{"D":1.5e3}]}').encode(),
    ]
    for _ in range(20):
        lines = [bytearray(line) for line in whole]
        for line in rng.choices(lines, k=2):
            at = rng.randrange(len(line))
            line[at : at + rng.randrange(2)] = rng.choice(
                [b"", *(bytes([each]) for each in b'09-e." \r\n\\{[,:\xff\0')]
            )
        assert_deliverable(*map(bytes, lines))


@pytest.mark.parametrize(
    ("written", "name"), [("REFRESH", "refresh"), ("Drop", "drop"), ("Other", "Other")]
)
def test_a_command_that_empties_a_file_has_one_spelling_for_targets(written, name):
    [command] = read_events(json.dumps({"op": "command", "command": written, "file": "EMP"}))
    assert command.name == name


@pytest.mark.parametrize("kind", ["float", "decimal", "integer", "string"])
@pytest.mark.parametrize("number", ["1E-99999999999999999999", "1e+99999999999999999999"])
def test_a_number_with_an_exponent_out_of_range_is_refused(kind, number):
    with pytest.raises(InvalidValue):
        read_events([declared(kind), record(f'{{"X":{number}}}')])
