import itertools
import math
import os
import subprocess
import sys
import textwrap
import threading

import pytest

from admin_gui.packages.process.child import Cancelled, Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.packages.process.process_tree import ProcessTree
from admin_gui.packages.process.protocol import ChildProtocol
from admin_gui.sdk.errors import AdminError
from tests.needs import posix_only
from tests.packages.sources import eventually, is_gone

HOLDS_THE_GIL = "re.match('(a+)+b', 'a' * 99)"

WORKER_HEADER = """\
import os, re, subprocess, sys, threading, time
def work(job, channel):
"""
WORKER_FOOTER = """
from admin_gui.packages.process.protocol import ChildProtocol
PROTOCOL = ChildProtocol(__name__, 1, dict, dict, dict)
"""


def with_dicts(module):
    """Returns the protocol of a test's worker, whose messages may be any dicts."""
    return ChildProtocol(module, 1, dict, dict, dict)


@pytest.fixture
def worker(libraries):
    def worker(body):
        source = WORKER_HEADER + textwrap.indent(textwrap.dedent(body), "    ") + WORKER_FOOTER
        (libraries / "worker.py").write_text(source, encoding="utf-8")
        return "worker"

    return worker


def run(module, job=None, time_limit=30, **options):
    with Child(with_dicts(module), job or {}, time_limit, **options) as child:
        return list(child), child


def test_messages_go_both_ways(worker):
    with Child(
        with_dicts(worker("channel.send({'sum': job['a'] + channel.receive()['b']})")), {"a": "Kö"}
    ) as child:
        child.send({"b": "ln\n"})
        assert list(child) == [{"sum": "Köln\n"}]
    assert child.ending.how == ExitKind.FINISHED


def test_printing_cannot_pass_for_a_message(worker):
    messages, child = run(
        worker("""print('{"a": 1}'); os.write(1, b'low \\xff\\n'); print('é', file=sys.stderr)""")
    )
    assert messages == []
    assert child.output.text() == '{"a": 1}\nlow \ufffd\né\n'


def test_output_can_be_followed_line_by_line(worker):
    lines = []
    run(
        worker("print('one'); print('x' * 3_000_000); print('last', end='')"),
        on_output=lines.append,
    )
    assert (lines[0], lines[2]) == ("one", "last")
    assert len(lines[1]) < 1_100_000


def test_a_flood_keeps_its_start_and_end_and_no_half_of_a_secret(worker):
    _, child = run(worker("print('first', 'QUIXOTIC' * 1_000_000, 'last!')"))
    text = child.output.text(masker(["QUIXOTIC"]))
    assert text.startswith("first") and text.endswith("last!\n")
    assert len(text) < 70_000
    assert not set("QUIXOC") & set(text)


def test_standard_input_is_empty(worker):
    assert run(worker("channel.send({'read': sys.stdin.read()})"))[0] == [{"read": ""}]


def test_the_working_folder_is_not_on_the_path(worker, write, tmp_path, monkeypatch):
    write("here/json.py", "raise SystemExit(9)")
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("PYTHONPATH", os.environ["PYTHONPATH"] + os.pathsep)
    (message,), _ = run(worker("channel.send({'path': sys.path})"))
    assert not {"", os.getcwd()} & set(message["path"])


@pytest.mark.parametrize(
    "hang", ["time.sleep(600)", pytest.param(HOLDS_THE_GIL, marks=posix_only("signals"))]
)
def test_a_time_out_says_where_it_was_stuck(worker, stuck, hang):
    _, child = run(worker(f"{stuck}; {hang}"), time_limit=0.5)
    assert child.ending.words == "timed out after 0.5 seconds at worker.py:3"
    assert hang in child.ending.traceback
    assert is_gone(child.pid)


def test_a_time_out_ends_a_child_that_holds_the_gil(worker, stuck):
    _, child = run(worker(f"{stuck}; {HOLDS_THE_GIL}"), time_limit=0.5)
    assert child.ending.how == ExitKind.TIMED_OUT
    assert is_gone(child.pid)


def test_the_child_has_the_process_id_and_the_libraries_that_its_parent_knows(worker):
    (message,), child = run(worker("channel.send({'pid': os.getpid(), 'prefix': sys.prefix})"))
    assert message == {"pid": child.pid, "prefix": sys.prefix}


def test_an_exit_gives_its_status(worker):
    messages, child = run(worker("channel.send({'a': 1}); os._exit(7)"))
    assert messages == [{"a": 1}]
    assert child.ending.words == "ended the process with exit status 7"


@posix_only("fork")
def test_an_exit_is_noticed_though_a_fork_holds_the_pipes(worker):
    (message,), child = run(
        worker("pid = os.fork() or time.sleep(600)\nchannel.send({'pid': pid}); os._exit(7)")
    )
    assert child.ending.how == ExitKind.EXITED
    assert eventually(lambda: is_gone(message["pid"]))


def test_threads_and_processes_left_behind_end_with_the_child(worker):
    module = worker("""
        threading.Thread(target=time.sleep, args=[600]).start()
        command = [sys.executable, '-c', 'import time; time.sleep(600)']
        left = subprocess.Popen(command, start_new_session=True)
        channel.send({'pid': left.pid})
    """)
    (message,), child = run(module)
    assert child.ending.how == ExitKind.FINISHED
    assert eventually(lambda: is_gone(message["pid"]))


def test_cancel_ends_the_child(worker):
    cancel = threading.Event()
    with Child(with_dicts(worker("channel.send({}); time.sleep(600)")), {}, cancel=cancel) as child:
        child.receive()
        cancel.set()
        with pytest.raises(Cancelled):
            child.receive()
        assert is_gone(child.pid)


@pytest.mark.parametrize("hang", ["time.sleep(600)"] + [HOLDS_THE_GIL] * (sys.platform != "darwin"))
def test_the_child_ends_when_its_parent_is_killed(worker, hang):
    module = worker(f"channel.send({{}}); {hang}")
    code = textwrap.dedent(f"""
        from admin_gui.packages.process.child import Child
        from admin_gui.packages.process.protocol import ChildProtocol
        child = Child(ChildProtocol({module!r}, 1, dict, dict, dict), {{}})
        child.receive()
        print(child.pid)
        input()
    """)
    with subprocess.Popen(
        [sys.executable, "-u", "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert eventually(lambda: is_gone(pid))


def test_a_patient_limit_waits_for_a_child_that_gets_only_part_of_a_processor(
    worker, tmp_path, monkeypatch
):
    overdue = tmp_path / "overdue"
    # It has always had none of its time, and a little more at the second look.
    seconds = itertools.chain([0.0], itertools.cycle([0.0, 0.1]))

    def processor_seconds(tree):
        used = next(seconds)
        if used:
            overdue.touch()
        return used

    monkeypatch.setattr(ProcessTree, "processor_seconds", processor_seconds)
    monkeypatch.setattr("admin_gui.packages.process.child._MAX_STRETCH", math.inf)
    module = worker(f"while not os.path.exists({str(overdue)!r}): time.sleep(0.02)")
    assert run(module, time_limit=0.2, patient=True)[1].ending.how == ExitKind.FINISHED


def test_a_child_of_another_version_does_no_work(worker, tmp_path):
    module = worker(f"open({str(tmp_path / 'worked')!r}, 'w')")
    child = Child(ChildProtocol(module, version=99, job_type=dict, report_type=dict), {})
    with child, pytest.raises(AdminError, match="Another version"):
        child.receive()
    assert not (tmp_path / "worked").exists()
