"""Whole commands: on the Demo, at ten times a usual size, and Check among targets that hang."""

import itertools
import subprocess
import sys
import time

from tests.benchmarks import estate
from tests.benchmarks.timing import PROGRAM, best_of, peak_memory, report, scratch_user, seconds

HANGING = """
import time
from admin_gui.sdk import AbstractTarget

class Slow(AbstractTarget):
    def isServiceOkay(self):
        time.sleep(3600 if int(self.name) % 4 == 0 else 0)
        return True
"""
LIMIT = 5


def _on_the_demo(root):
    demo, values = root / "Demo", itertools.count(11)
    seconds(*PROGRAM, "init", demo, "--demo")
    seconds(*PROGRAM, "run", demo, "--until-idle")
    times = best_of(
        9,
        lambda: seconds(sys.executable, "-c", "import lxml.etree, click"),
        lambda: seconds(*PROGRAM, "show", demo),
        lambda: seconds(*PROGRAM, "set", demo, "Audit", f"rollAt={next(values)}"),
        lambda: seconds(*PROGRAM, "status", demo),
    )
    for name, took in zip(("show", "set", "status"), times[1:], strict=True):
        yield f"`{name}` on the Demo", took, times[0], "importing lxml and click", "within 3x"


def _check(root):
    folder = root / "Hanging"
    folder.mkdir()
    (folder / "slow.py").write_text(HANGING)
    targets = "".join(f'<Target name="{number}" type="Slow"/>' for number in range(20))
    (folder / "context.xml").write_text(
        f'<Context formatVersion="1" name="Hanging" timeLimit="{LIMIT}"><Package '
        f'path="slow.py"/>{targets}</Context>'
    )
    seconds(*PROGRAM, "types", folder)
    began = time.perf_counter()
    with subprocess.Popen(
        [*PROGRAM, "check", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        lines = [(time.perf_counter() - began, line) for line in process.stdout]
    assert [line.split()[0] for _, line in lines] == ["Active"] * 15 + ["Failed"] * 5
    yield (
        f"Check of 20 targets, 5 hanging (the other 15 in by {lines[14][0]:.1f} s)",
        lines[-1][0],
        LIMIT,
        "one time limit",
        "one, not five",
    )


def _ten_times(root):
    small, large = (estate.make(root / str(size), 1, targets_each=size)[0] for size in (500, 5000))
    for folder in (small, large):
        context = folder / "context.xml"
        context.write_text(context.read_text().replace("Site 0", folder.parent.name))
    values = itertools.count()
    for name, words in {
        "show": lambda folder: ("show", folder),
        "set": lambda folder: ("set", folder, "Target 1", f"host=h{next(values)}"),
        "diff": lambda folder: ("diff", folder, f"{folder}@1"),
        "export": lambda folder: ("export", folder, root / "out.zip", "--yes"),
    }.items():
        usual, tenfold = best_of(
            3,
            *(
                lambda each=each, words=words: seconds(*PROGRAM, *words(each))
                for each in (small, large)
            ),
        )
        memory = peak_memory(*PROGRAM, *words(large)) / peak_memory(*PROGRAM, *words(small))
        yield (
            f"`{name}` with 5,000 targets in one environment ({memory:.1f}x the memory)",
            tenfold,
            usual,
            "500 targets",
            "within 10x",
        )


def measure():
    with scratch_user() as root:
        return [*_on_the_demo(root), *_check(root), *_ten_times(root)]


if __name__ == "__main__":
    report(measure())
