"""Java targets get their events from the real adapter."""

import json
import random
import shutil

import pytest

from admin_gui.actions.environments import lifecycle
from tests.fixtures import Site, ending, start_admin
from tests.packages.java import jars

WHERE = {
    "file": "F",
    "subscription": "S",
    "dbid": 1,
    "fnr": 11,
    "time": "2026-06-17T14:03:18+02:00",
}
HEAD = "F, S, 1, 11, 2026-06-17T12:03:18Z]"
INSERT = {"op": "insert", **WHERE, "data": {"ISN": 1}}


class Run(Site):
    def __call__(self, events, status=0, **targets):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in events)
        (self.folder / "events.jsonl").write_text("".join(f"{line}\n" for line in lines))
        self.add("In", {"source": "events.jsonl"}, "Event File", "source")
        for name, settings in (targets or {"Audit": {}}).items():
            self.add(name, settings, "Recorder")
        code, errors = ending(start_admin("run", self.folder, "--until-idle"))
        assert code == status, errors
        return (self.folder / "logs" / "sqlrep.log").read_text("utf-8")

    def calls(self, name="Audit"):
        return (self.folder / f"{name}.txt").read_bytes().decode().split("\n")[1:-1]


@pytest.fixture
def run(tmp_path):
    run = Run(lifecycle.create(tmp_path / "Test"))
    jars.sdk_jar(run.folder / "lib")
    for path in jars.log4j_jars():
        shutil.copy(path, run.folder / "lib")
    run.register(
        jars.recorder_jar(
            tmp_path / "jars" / "recorder.jar", Bundle_Version="3.8", Build_Date="2022-06-17"
        )
    )
    return run


def test_each_event_arrives_with_the_java_types_of_its_fields(run, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    whole = {"type": "decimal", "scale": 0}
    cases = {
        "ISN": ({"type": "integer", "length": 4}, 593, "Long:593"),
        "DUE": ({**whole, "precision": 2}, 26, "Short:26"),
        "OVER": ({**whole, "precision": 2}, 70000, "Long:70000"),
        "PART": ({**whole, "precision": 2}, "1.50", "BigDecimal:1.50"),
        "START": ({"type": "integer", "length": 8}, -19980112, "Integer:-19980112"),
        "HUGE": ({"type": "integer"}, 2**63, f"BigInteger:{2**63}"),
        "EXACT": (
            {"type": "decimal"},
            "1234567890123456789.0123456789",
            "BigDecimal:1234567890123456789.0123456789",
        ),
        "RATE": (
            {"type": "float", "multiple": True},
            [0.1, "-inf", "nan"],
            "[Double:0.1 Double:-Infinity Double:NaN]",
        ),
        "OK": ({"type": "boolean"}, True, "Boolean:true"),
        "RAW": ({"type": "bytes"}, "AP8=", "byte[]:[0, -1]"),
        "DAY": ({"type": "date"}, "1965-02-27", "Date:1965-02-26T23:00:00Z"),
        "HOUR": ({"type": "time"}, "12:30:00", "Date:1970-01-01T11:30:00Z"),
        "AT": (
            {"type": "timestamp", "multiple": True},
            [
                "1960-01-01T00:00:00.5-05:00",
                "2026-06-17T12:00:00.000001Z",
                "2026-06-17T12:00:00.123456",
            ],
            "[Date:1960-01-01T05:00:00.500Z Timestamp:2026-06-17T12:00:00.000001Z "
            "Timestamp:2026-06-17T10:00:00.123456Z]",
        ),
        "LANG": (
            {"type": "string", "multiple": True},
            ["", None, "😀\0"],
            "[String: null String:😀\0]",
        ),
        "INCOME": (
            {"multiple": True, "fields": [{"name": "PAY", **whole, "precision": 9}]},
            [{"PAY": 40000}, {"PAY": None}],
            "[{PAY=Long:40000} {}]",
        ),
    }
    fields = [{"name": name, **field} for name, (field, _, _) in cases.items()]
    log = run(
        [
            {"op": "create", **WHERE, "key": ["ISN"], "fields": fields},
            {
                "op": "populate",
                "tx": "7",
                **WHERE,
                "data": {name: value for name, (_, value, _) in cases.items()},
            },
            {"op": "update", "tx": "7", **WHERE, "data": {"DUE": 2}, "before": {"DUE": 1}},
            {"op": "delete", "tx": "7", **WHERE, "data": {"ISN": 1}},
            {"op": "commit", "tx": "7"},
            {"op": "command", "command": "REFRESH", **WHERE},
        ]
    )
    create, *rest = run.calls()
    assert create.startswith(
        f"create [, {HEAD} {{ISN=String:integer,4,0,uk DUE=String:decimal,2,0, "
    )
    assert create.endswith(" LANG=[String:string,0,0,] INCOME=[{PAY=String:decimal,9,0,}]} null")
    assert rest == [
        "commit ",
        f"populate [7, {HEAD} "
        f"{{{' '.join(f'{name}={shown}' for name, (_, _, shown) in cases.items())}}} null",
        f"update [7, {HEAD} {{DUE=Short:2}} {{DUE=Short:1}}",
        f"delete [7, {HEAD} {{ISN=Long:1}} null",
        "commit 7",
        "command [REFR, 1, 11, null, S, F, null]",
        "commit ",
        "close",
    ]
    assert (
        "Type : Recorder\nName : Audit\nDescription : \nVersion : 3.8 "
        "[2022-06-17]\nState : Active\n" in log
    )
    assert "INFO    [Audit] Grüße 😀 null\n" in log


def test_records_of_any_shape_and_text_arrive_as_they_are(run):
    chance = random.Random(6)

    def text():
        return "".join(chance.choices("ab\x1f\0,ü😀\\", k=chance.choice([0, 1, 3])))

    def edge():
        return chance.choice([1.5, -0.25, 2**31, -(2**31), -(2**63), -(2**70), 2**63])

    def value(depth):
        makers = [
            text,
            edge,
            lambda: chance.randint(-(2**63), 2**63 - 1),
            lambda: "x" * 70_000 * (chance.random() < 0.02),
        ]
        nested = [
            lambda: record(depth + 1),
            lambda: [value(depth + 1) for _ in range(chance.randrange(4))],
        ]
        return chance.choice(makers + nested * (depth < 5))()

    def record(depth=0):
        return {text(): value(depth) for _ in range(chance.randrange(5))}

    def shown(item):
        if isinstance(item, dict):
            return "{" + " ".join(f"{name}={shown(each)}" for name, each in item.items()) + "}"
        if isinstance(item, list):
            return "[" + " ".join(map(shown, item)) + "]"
        kind = {str: "String", float: "BigDecimal"}.get(type(item))
        return f"{kind or ('Long' if -(2**63) <= item < 2**63 else 'BigInteger')}:{item}"

    records = [{"ISN": number, **record()} for number in range(300)]
    run({**INSERT, "data": each} for each in records)
    assert run.calls()[:-1:2] == [f"insert [, {HEAD} {shown(each)} null" for each in records]


def test_a_value_that_no_java_date_stands_for_stops_only_the_target_that_gets_it(run):
    fields = [{"name": "G", "multiple": True, "fields": [{"name": "UNTIL", "type": "timestamp"}]}]
    events = [
        {"op": "create", **WHERE, "fields": fields},
        {**INSERT, "data": {"ISN": 1, "G": [{"UNTIL": "infinity"}]}},
    ]
    log = run(events, status=1, Bad={}, Good={"@omit": "UNTIL"})
    assert "The field UNTIL of F holds infinity, which a java.util.Date cannot stand for." in log
    assert not [call for call in run.calls("Bad") if call.startswith("insert")]
    assert f"insert [, {HEAD} {{ISN=Long:1 G=[{{}}]}} null" in run.calls("Good")


def test_a_record_with_unchanged_fields_waits_until_the_operator_allows_it(run):
    log = run([{**INSERT, "op": "update", "unchanged": ["BODY"]}], status=1)
    assert "The source left BODY out of a record of F as unchanged" in log
    assert run.calls() == ["close"]
    run.type_in(
        "<Package",
        '<Parameter name="javaOptions" value="-Dtarget.adapter.partialRecords=true"/><Package',
    )
    code, errors = ending(start_admin("run", run.folder, "--until-idle"))
    assert code == 0, errors
    assert f"update [, {HEAD} {{ISN=Long:1}} null" in run.calls()


def test_log4j_reaches_the_log_with_its_levels_and_obeys_no_lookup(run):
    log = run([INSERT], Audit={"mode": "log in insert"})
    assert "INFO    [Audit] fine ${java:version}\n" in log
    assert "WARNING [Audit] careful\n" in log
    assert "too fine" not in log


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mode": "refuse"}, ["commit returned False."]),
        ({"mode": "exit in insert"}, ["The target ended the process with exit status 3."]),
        (
            {"mode": "read in insert"},
            ["at Recorder.java:9: java.io.FileNotFound", "at acme.Recorder.insert(Recorder.java:"],
        ),
        (
            {"mode": "hang in insert", "@callLimit": "3"},
            ["timed out after 3 seconds at Recorder.java:14."],
        ),
    ],
)
@pytest.mark.usefixtures("patient_adapter")
def test_a_target_that_fails_says_why_and_holds_up_no_other(run, settings, words):
    log = run([INSERT], status=1, Bad=settings, Good={})
    assert all(each in log for each in words), log
    assert run.calls("Good") == [f"insert [, {HEAD} {{ISN=Long:1}} null", "commit ", "close"]
