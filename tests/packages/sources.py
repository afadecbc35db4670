"""The source text of small packages, and ways to look at what became of them."""

import textwrap
import time

import psutil

IMPORT = "from admin_gui.sdk import *\n"


def target(name="Audit", body="pass", *, before="", base="AbstractTarget"):
    return (
        f"{IMPORT}{textwrap.dedent(before)}\nclass "
        f"{name}({base}):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    )


def named_by(expression, *, before=""):
    return target(body=f"def getTargetTypeName(self): return {expression}", before=before)


def classes(scan):
    assert not scan.error, scan.traceback
    return [each.class_name for each in scan.types]


def reasons(scan):
    return {each.name: each.reason for each in scan.passed_over}


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
