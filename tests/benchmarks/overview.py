"""The Overview of a running adapter with 200 targets and 30 days of trends."""

import os
import random
import time

from admin_gui import process_tuning
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.trends.store import WHOLE, Sample, StoredMark, TrendStore
from admin_gui.model.trends import KEPT_SECONDS, MarkKind
from tests.benchmarks import estate
from tests.benchmarks.timing import PROGRAM, report, scratch_user, seconds
from tests.benchmarks.window_scale import wait

TARGETS = 200
#: So many of them are started. Each is a process.
STARTED = int(os.environ.get("OVERVIEW_STARTED", TARGETS))
WATCHED_SECONDS = 10


def measure():
    with scratch_user() as root:
        [folder] = estate.make(root, 1, targets_each=TARGETS)
        seconds(*PROGRAM, "add", folder, "source", "In", "Event File", "source=events.jsonl")
        (folder / "events.jsonl").touch()
        try:
            _start(folder)
            _record_a_month(folder)
            return _in_the_window(folder)
        finally:
            seconds(*PROGRAM, "stop", folder)


def _start(folder):
    if STARTED == TARGETS:
        seconds(*PROGRAM, "start", folder)
        return
    for name in ("In", *(f"Target {number}" for number in range(STARTED))):
        seconds(*PROGRAM, "start", folder, name)


def _record_a_month(folder):
    generator = random.Random(15)
    with Journal(folder) as journal:
        members = [WHOLE, *(member.id for member in journal.members())]
    store = TrendStore(folder)
    now = int(time.time())
    for moment in range(now - KEPT_SECONDS, now, 3600):
        samples = [
            Sample(member, 3600, generator.randrange(10**6), 300, generator.random() * 60, 9, 1)
            for member in members
        ]
        mark = StoredMark(moment, generator.choice(members), MarkKind.FAILURE, "It failed.")
        store.add(moment, samples, [mark])
    store.prune(now)
    store.close()


def _in_the_window(folder):
    from PySide6.QtWidgets import QApplication, QToolButton

    from admin_gui.gui.app.start import open_window

    process_tuning.tune_window_process()
    application = QApplication([])
    window = open_window(folder)
    while folder not in window.workspace.problems or not window.tabs.count():
        wait(50)
    page = window.tabs.currentWidget()
    next(each for each in page.findChildren(QToolButton) if each.text() == "30 d").click()
    wait(3000)
    assert page.trends.chart.trend.points[0].time < time.time() - KEPT_SECONDS * 0.9
    began = time.thread_time()
    page.refresh()
    page.grab()
    painted = time.thread_time() - began
    shown = _processor_time_a_second()
    window.tabs.edit(folder, "Target 0")
    wait(6000)
    behind = _processor_time_a_second()
    window.tabs.discard(page)
    closed = _processor_time_a_second()
    window.close()
    application.quit()
    work = "An Overview of 200 targets and 30 days"
    cost = "the whole window's processor time in a second"
    return [
        (f"{work}: paint", painted, 0.1, "limit", "within it"),
        (f"{work}, shown: {cost}", shown, 0.03, "limit", "within it"),
        (f"{work}, hidden: {cost}", behind, closed, "with it closed", "the same"),
    ]


def _processor_time_a_second():
    began = time.process_time()
    wait(WATCHED_SECONDS * 1000)
    return (time.process_time() - began) / WATCHED_SECONDS


if __name__ == "__main__":
    report(measure())
