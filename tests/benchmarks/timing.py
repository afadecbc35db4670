"""What the benchmarks share.

Each has `measure()`, giving rows of (work, our seconds, peer's seconds, peer, target).
"""

import compileall
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import admin_gui

PROGRAM = [sys.executable, "-m", "admin_gui"]


@contextlib.contextmanager
def scratch_user():
    """A folder that also stands in for the user's own."""
    compileall.compile_dir(Path(admin_gui.__file__).parent, quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as name:
        variables = {"TARGET_ADMIN_HOME": f"{name}/user"}
        if not os.environ.get("DISPLAY"):
            variables["QT_QPA_PLATFORM"] = "offscreen"
        with mock.patch.dict(os.environ, variables):
            yield Path(name).resolve()


def seconds(*command):
    """The time of a whole process."""
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def peak_memory(*command):
    """Of a whole process, in the system's unit."""
    script = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, "
        "stdout=s.DEVNULL); "
    )
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", script, *map(str, command)]))


def best_of(rounds, *contenders):
    """The least time of each. They take turns, so that a busy moment hits all alike."""
    return [
        min(times)
        for times in zip(*([each() for each in contenders] for _ in range(rounds)), strict=True)
    ]


def report(rows):
    for work, ours, theirs, peer, target in rows:
        ratio = (
            f"{theirs / ours:.1f}x faster" if ours < theirs else f"{ours / theirs:.1f}x the time"
        )
        ratio = f"{ours / theirs:.0%} of it" if peer == "limit" else ratio
        print(
            f"| {work} | {_shown(ours)} | {peer}: {_shown(theirs)} | {ratio} | {target} |",
            flush=True,
        )


def _shown(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.2f} s"


def start_afresh(environment):
    """Makes an environment forget that it has run."""
    for name in ("state", "logs"):
        shutil.rmtree(environment / name, ignore_errors=True)
