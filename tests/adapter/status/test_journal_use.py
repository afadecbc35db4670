"""The journal's gauge, and the counts for each file."""

import json
import subprocess

from admin_gui.actions.environments import lifecycle
from admin_gui.service import Host
from tests.benchmarks.timing import PROGRAM
from tests.fixtures import Site

SINK = """
    from admin_gui.sdk import AbstractTarget

    class Sink(AbstractTarget):
        def getMetadata(self):
            return []
"""


def read_more(site, *events):
    with open(site.folder / "events.jsonl", "a") as file:
        for event in events:
            print(json.dumps(event), file=file)
    subprocess.run([*PROGRAM, "run", site.folder, "--until-idle"], check=True)
    return Host().environment(site.folder).observing.journal_use()


def test_an_environment_that_has_never_run_has_only_a_limit(tmp_path):
    use = Host().environment(lifecycle.create(tmp_path / "New")).observing.journal_use()
    assert use.limit > 0
    assert (use.kept, use.oldest_time, use.files) == (0, None, [])


def test_counts_outlast_a_restart_and_events_wait_until_they_are_delivered(tmp_path, write):
    site = Site(lifecycle.create(tmp_path / "Site"))
    site.add("In", {"source": "events.jsonl"}, "Event File", "source")
    site.register(write("sink.py", SINK))
    site.add("Out", {}, "Sink")
    insert = {"op": "insert", "file": "A,B", "data": {"ISN": 1}}
    read_more(site, insert)
    use = read_more(site, insert | {"op": "update", "tx": "1"}, {"op": "commit", "tx": "1"}, insert)
    assert [(each.file, each.counts) for each in use.files] == [("A,B", {"insert": 2, "update": 1})]
    assert use.kept > 0
    assert use.waiting == 0
    site.save({"@enabled": "false"}, "Out")
    site.add("Other", {}, "Sink")
    assert read_more(site, insert).waiting > 0
