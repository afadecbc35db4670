"""Keeps a short time limit from ending a child that is merely slow, in any process that has this
folder on its path.

A child says that it hangs by making a file in `$HANGING_FOLDER`, named by its process id. Beside
it, `<id>.renewals` grows by a byte whenever the child is given its time limit afresh.
"""

import os
from pathlib import Path

from admin_gui.packages.process.child import Child

_time_out = Child._time_out
_restart_clock = Child.restart_clock


def time_out_once_hanging(child):
    if Path(os.environ["HANGING_FOLDER"], str(child.pid)).exists():
        _time_out(child)


def restart_clock_and_count(child, time_limit):
    with open(Path(os.environ["HANGING_FOLDER"], f"{child.pid}.renewals"), "ab") as file:
        file.write(b".")
    _restart_clock(child, time_limit)


if __name__ == "sitecustomize":
    Child._time_out = time_out_once_hanging
    Child.restart_clock = restart_clock_and_count
