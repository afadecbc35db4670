"""Nested records reach a Java target, and the window starts with ten jars registered. Takes an SDK
jar as argument.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks import window_start
from tests.benchmarks.timing import best_of, report, scratch_user
from tests.packages.java import jars

RECORDS = 20_000
DIGEST = """public class Digest extends AbstractTarget {
    long sum; boolean isThorough;
    public void insert(AdabasObjectData data) {
        sum += digest(isThorough ? data.getAdabasObject()
            : data.getAdabasObject().evaluateValue("ISN"));
    }
    public boolean commit(String id) { return isThorough = true; }
    public String getTargetTypeName() { return "Digest " + sum; }
    public void close() { sum = 0; }
    static long digest(Object value) {
        long digest = value.getClass().getName().hashCode();
        if (value instanceof AdabasObject) {
            for (String key : ((AdabasObject) value).getKeyList())
                digest = digest * 31 + key.hashCode()
                    + digest(((AdabasObject) value).evaluateValue(key));
        } else if (value instanceof List) {
            for (Object each : (List<?>) value) digest = digest * 31 + digest(each);
        } else digest += value.hashCode();
        return digest;
    }
}"""
NO_JVM = """
import sys
def refuse(event, arguments):
    if event == "subprocess.Popen" or (event == "import" and arguments[0] == "jpype"):
        import os
        print("A warm start must not start", arguments[:2], file=sys.stderr, flush=True)
        os._exit(1)
sys.addaudithook(refuse)
"""


def employee(number):
    """Shaped as the record in the vendor's manual."""
    texts = [
        "PERSONNEL_ID",
        "FIRST_NAME",
        "MIDDLE_NAME",
        "NAME",
        "MARSTAT",
        "SEX",
        "CITY",
        "POSTCODE",
        "COUNTRY",
    ]
    return {
        "ISN": number,
        **{
            name: f"{name[:4]}{number}"
            for name in [*texts, "AREACODE", "PHONE", "DEPT", "JOBTITLE"]
        },
        "ADDRESS_LINE": [f"{number} MARINE AVENUE", "TULSA", "OK"],
        "INCOME": [{"CURRCODE": "USD", "SALARY": 40000 + number - year} for year in range(5)],
        "LEAVE_DUE": 26,
        "LEAVE_TAKEN": 4,
        "LEAVE_BOOKED": [
            {"LEAVE_START": 19980112 + each, "LEAVE_END": 19980114 + each} for each in range(3)
        ],
        "LANG": ["ENG", "CHI"],
    }


DIGITS = {
    "ISN": 10,
    "SALARY": 10,
    "LEAVE_DUE": 2,
    "LEAVE_TAKEN": 2,
    "LEAVE_START": 8,
    "LEAVE_END": 8,
}


def fields_of(record):
    for name, value in record.items():
        one = value[0] if isinstance(value, list) else value
        kind = {"type": "integer", "length": DIGITS[name]} if name in DIGITS else {"type": "string"}
        yield {"name": name, "multiple": one is not value} | (
            {"fields": [*fields_of(one)]} if isinstance(one, dict) else kind
        )


def race(folder):
    """In a process of its own, for the JVM's sake. Both start from the journal's lines, and end in
    the same target.
    """
    import jpype

    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
    from admin_gui.packages.loading import lifecycle
    from admin_gui.sdk.event_format import FileSchemas, decode_line

    setup = LoadedEnvironment.load(folder)
    target = lifecycle.make(setup.launch(setup.environment.entry("Digest"))).instance
    files, where = (
        FileSchemas(),
        {"file": "EMPLOYEES", "tx": "1", "dbid": 1, "fnr": 11, "time": "2026-06-17T12:03:18Z"},
    )
    files.declare(
        decode_line(json.dumps({"op": "create", **where, "fields": [*fields_of(employee(0))]}))
    )
    lines = [
        decode_line(json.dumps({"op": "insert", **where, "data": employee(each)}))
        for each in range(RECORDS)
    ]

    new, data = (
        jpype.JClass(f"{jars.SDK}.AdabasObject").newObject,
        jpype.JClass(f"{jars.SDK}.AdabasObjectData"),
    )
    array, date = jpype.JClass("java.util.ArrayList"), jpype.JClass("java.util.Date")
    numbers = {
        name: {2: jpype.JShort, 8: jpype.JInt, 10: jpype.JLong}[digits]
        for name, digits in DIGITS.items()
    }

    def built(value, name=""):
        if type(value) is dict:
            made = new()
            for key, each in value.items():
                made.putValue(key, each if type(each) is str else built(each, key))
        elif type(value) is list:
            made = array()
            for each in value:
                made.add(each if type(each) is str else built(each, name))
        else:
            made = numbers[name](value)
        return made

    def call_by_call(event):
        head = event.transaction_id, event.file_name, "", event.database_number, event.file_number
        target._java.insert(
            data(*head, date(int(event.time.timestamp() * 1000)), built(event.plain_data()), None)
        )

    digests = set()

    def timed(insert):
        began = time.perf_counter()
        for line in lines:
            insert(files.event(line))
        seconds = time.perf_counter() - began
        digests.add(target.getTargetTypeName())
        target.close()
        return seconds

    print(*best_of(3, lambda: timed(target.insert), lambda: timed(call_by_call)))
    target.commit(None)  # from here on it looks at every name, value and class
    timed(target.insert), timed(call_by_call)
    assert len(digests) == 2 and "Digest 0" not in digests, digests


def measure(sdk=None):
    from admin_gui.actions.environments import lifecycle as environments
    from tests.fixtures import Site

    with scratch_user() as folder:
        site = Site(environments.create(folder / "Java"))
        stand_in, classes = jars.sdk_jar(site.folder / "lib"), jars.compiled("acme", [DIGEST])
        if sdk:
            shutil.copy(sdk, stand_in)
        for number in range(10):
            site.register(
                jars.write_jar(folder / f"target{number}" / f"digest{number}.jar", classes)
            )
            if not number:
                site.add("Digest", type_name="Digest 0")
        script = "import sys; from tests.benchmarks.java import *; race(Path(sys.argv[1]))"
        printed = subprocess.check_output(
            [sys.executable, "-c", script, site.folder], cwd=Path(__file__).parents[2]
        )
        ours, theirs = map(float, printed.split())
        start, empty = best_of(
            5,
            lambda: window_start.start(NO_JVM + window_start.OURS)[0],
            lambda: window_start.start(window_start.EMPTY)[0],
        )
    work = f"{RECORDS:,} nested records to a Java target ({RECORDS / ours:,.0f} a second)"
    return [
        (work, ours, theirs, "call by call through JPype", "5x faster"),
        ("Warm start with ten jars", start, empty, "an empty PySide6 window", "starts no JVM"),
    ]


if __name__ == "__main__":
    report(measure(*sys.argv[1:]))
