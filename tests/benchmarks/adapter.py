"""The adapter from a file to a target: its rate, its idleness, its delay and its memory."""

import json
import statistics
import subprocess
import sys
import time
from importlib.resources import files

import psutil

from tests.benchmarks.timing import PROGRAM, best_of, scratch_user, seconds, start_afresh

EVENTS = 1_000_000
TARGETS = """
import time
from admin_gui.sdk import AbstractTarget

class Nothing(AbstractTarget):
    pass

class Reading(AbstractTarget):
    total = 0

    def populate(self, event):
        self.total += event.data["ISN"]

    def close(self):
        (self.environment_folder / "total").write_text(str(self.total))

class Clock(AbstractTarget):
    def populate(self, event):
        with open(self.environment_folder / "arrivals", "a") as file:
            print(time.time(), file=file)
"""
BARE = """
import sys, msgspec
decode = msgspec.json.Decoder().decode
with open(sys.argv[1], "rb") as file:
    for line in file:
        decode(line)
"""
RECORD = (
    '{"op":"populate",%s"file":"EMPLOYEES","subscription":"EMPL","dbid":1,"fnr":11,"data":{"ISN":%d,'
    '"PERSONNEL_ID":"20010100","FIRST_NAME":"HUGO","NAME":"FENWRIGHT","BIRTH":"1965-02-27",'
    '"ADDRESS_LINE":["138 EXAMPLE '
    'ROAD","DERBY"],"CITY":"DERBY","COUNTRY":"UK","PHONE":"555-0101","DEPT":"COMP25",'
    '"JOBTITLE":"PROGRAMMER","INCOME":[{"CURRCODE":"GBP","SALARY":58200},{"CURRCODE":"GBP","SALARY":56400}],'
    '"LEAVE_DUE":29,"LANG":["ENG"]}}\n'
)
DEMO = files("admin_gui.environments") / "demo" / "events" / "employees.jsonl"
CREATE = DEMO.read_text(encoding="utf-8").splitlines()[0]


def write_events(path, count, *, create=True, per_transaction=0):
    with open(path, "w") as file:
        if create:
            print(CREATE, file=file)
        for number in range(count):
            tx = number // per_transaction if per_transaction else None
            file.write(RECORD % ("" if tx is None else f'"tx":"{tx}",', number))
            if per_transaction and (number + 1) % per_transaction == 0:
                file.write(f'{{"op":"commit","tx":"{tx}"}}\n')


def admin(*arguments):
    return subprocess.run(
        [*PROGRAM, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def environment(scratch, target):
    folder = scratch / target
    admin("init", folder)
    (folder / "bench.py").write_text(TARGETS)
    admin("register", folder, folder / "bench.py")
    admin("add", folder, "source", "In", "Event File", f"source={scratch / 'events.jsonl'}")
    admin("add", folder, "target", "Out", target)
    return folder


def run(folder, count, how=seconds):
    start_afresh(folder)
    figure = how(*PROGRAM, "run", folder, "--until-idle")
    [target] = json.loads(admin("status", folder, "--json"))["targets"]
    assert (target["counts"]["populate"], target["lag_events"]) == (count, 0), target
    if folder.name == "Reading":
        assert int((folder / "total").read_text()) == sum(range(count))
    return figure


def peak_megabytes(*command):
    """The sum of each process's own peak."""
    peaks = {}
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                for each in [process, *process.children()]:
                    peaks[each.pid] = max(peaks.get(each.pid, 0), each.memory_info().rss)
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.02)
    return sum(peaks.values()) / 2**20


def rates(scratch, nothing):
    events, reading = scratch / "events.jsonl", environment(scratch, "Reading")
    for create, size, words in [
        (True, 0, "a create, no transactions"),
        (False, 0, "no create, no transactions"),
        (True, 100, "a create, transactions of 100"),
        (False, 100, "no create, transactions of 100"),
        (True, 1, "a create, transactions of 1"),
    ]:
        write_events(events, EVENTS, create=create, per_transaction=size)
        bare, *ours = best_of(
            2,
            lambda: seconds(sys.executable, "-c", BARE, events),
            lambda: run(nothing, EVENTS),
            lambda: run(reading, EVENTS),
        )
        peer = "a bare msgspec loop"
        yield (
            f"{EVENTS:,} events to a target that does nothing ({words})",
            ours[0],
            bare,
            peer,
            "at most 3x the time",
        )
        yield (
            f"{EVENTS:,} events to a target that reads `event.data` ({words})",
            ours[1],
            bare,
            peer,
            "at most 2.5x the time",
        )


def memory(scratch, nothing):
    for is_one, words in [(False, "no transactions"), (True, "one transaction")]:
        peaks = []
        for count in (EVENTS // 10, EVENTS):
            write_events(scratch / "events.jsonl", count, per_transaction=count * is_one)
            peaks.append(run(nothing, count, peak_megabytes))
        work = (
            f"Memory of all processes, {words}: {peaks[0]:.0f} MB for 100,000 events, "
            f"{peaks[1]:.0f} MB for a million"
        )
        took = run(nothing, EVENTS)
        yield (
            work,
            took,
            seconds(sys.executable, "-c", BARE, scratch / "events.jsonl"),
            "a bare msgspec loop",
            "flat",
        )


def at_rest(scratch):
    events, folder = scratch / "events.jsonl", environment(scratch, "Clock")
    write_events(events, 0)
    admin("start", folder)
    try:
        supervisor = psutil.Process(json.loads(admin("status", folder, "--json"))["pid"])
        processes = [supervisor, *supervisor.children()]
        time.sleep(5)
        before = sum(sum(each.cpu_times()[:2]) for each in processes)
        time.sleep(20)
        used = sum(sum(each.cpu_times()[:2]) for each in processes) - before
        sent = []
        for number in range(50):
            time.sleep(0.1 + number / 1000)
            with open(events, "a") as file:
                sent.append(time.time())
                file.write(RECORD % ("", number))
        time.sleep(1)
    finally:
        admin("stop", folder)
    delays = [
        float(got) - at
        for got, at in zip((folder / "arrivals").read_text().split(), sent, strict=True)
    ]
    yield (
        f"Processor time of an idle adapter in 20 s ({used / 20:.2%})",
        max(used, 0.01),
        0.2,
        "1% of a core",
        "less",
    )
    work = f"The longest delay of 50 new events (median {statistics.median(delays) * 1000:.0f} ms)"
    yield work, max(delays), 0.05, "the limit", "less"


def measure():
    with scratch_user() as scratch:
        nothing = environment(scratch, "Nothing")
        yield from at_rest(scratch)
        yield from rates(scratch, nothing)
        yield from memory(scratch, nothing)
