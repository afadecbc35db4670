"""A large installation in the window: the start, and the longest stall of the event loop during
each kind of work.
"""

import os
import time

from admin_gui import process_tuning
from tests.benchmarks import estate, window_start
from tests.benchmarks.timing import report, scratch_user


class Stalls:
    """A timer that is due every millisecond notes the longest that it was kept waiting."""

    def __init__(self):
        from PySide6.QtCore import Qt, QTimer

        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._last = self._longest = 0

    def _tick(self):
        now = time.perf_counter()
        self._last, self._longest = now, max(self._longest, now - self._last)

    def during(self, *steps, pause=120, until=lambda: True):
        """Each step is followed by the time in which the window paints and its threads work."""
        self._last, self._longest = time.perf_counter(), 0
        for step in steps:
            step()
            wait(pause)
        while not until():
            wait(20)
        return self._longest


def wait(milliseconds):
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def measure():
    with scratch_user() as root:
        folders = estate.make(root, 50)
        rows = [
            window_start.compare(
                "Warm start: 50 environments, 200 packages, 5,000 targets",
                "within 4x, under 150 MB",
            )
        ]
        table = folders[7] / "packages" / "Target 700.Site 7.properties"
        table.write_text(
            "".join(f"field.{n}=FIELD {n}\nmask.{n}=true\nkeep.{n}={n}\n" for n in range(10_000))
        )
        (folders[3] / "logs").mkdir()
        with open(folders[3] / "logs" / "sqlrep.log", "wb") as log:
            for _ in range(1024):
                log.write(
                    b"2026-06-17 12:03:18.000 INFO    [Target 300] "
                    b"Delivered one more transaction ....\n" * 13_000
                )
            # Otherwise the disk would write it out during the measurement.
            log.flush()
            os.fsync(log.fileno())
        return rows + _in_the_window(folders, table)


def _in_the_window(folders, table):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.app.node import Node, NodeKind
    from admin_gui.gui.app.start import open_window
    from admin_gui.gui.commands import editing

    process_tuning.tune_window_process()
    application = QApplication([])
    window, stalls, found = open_window(), Stalls(), {}
    process_tuning.keep_existing_objects()
    wait(100)
    found["Finding the problems of 5,000 targets"] = stalls.during(
        until=lambda: len(window.workspace.problems) == 50
    )
    box, select = window.sidebar.filter, window.workspace.select

    def keys(widget, text):
        return [lambda key=key: QTest.keyClicks(widget(), key) for key in text]

    found["Filter"] = stalls.during(*keys(lambda: box, "db4321"), box.clear)
    found["Filter, with a match in each environment"] = stalls.during(
        *keys(lambda: box, "77.example"), box.clear
    )
    found["Select"] = stalls.during(
        *(
            lambda n=n: select(Node(NodeKind.ENTRY, folders[n], f"Target {n}01"))
            for n in (9, 22, 41)
        )
    )
    found["Open an editor"] = stalls.during(
        *(lambda n=n: window.tabs.edit(folders[n], f"Target {n}01") for n in (9, 22, 41))
    )
    found["Type"] = stalls.during(*keys(lambda: window.tabs.editor.form.input("host"), "changed"))
    found["Save"] = stalls.during(window.commands[editing.save].trigger, pause=800)
    assert "changed" in (folders[41] / "context.xml").read_text()
    rows = [
        (f"5,000 targets, longest stall: {work}", took, 0.05, "limit", "within it")
        for work, took in found.items()
    ]

    def grid():
        return window.tabs.editor.form.input("@properties")

    def paste():
        QTest.keyClick(grid(), Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)

    found = {"open": stalls.during(lambda: window.tabs.edit(folders[7], "Target 700"))}
    window.tabs.editor.form.focus_field("@properties", (0, "field"))
    found["scroll"] = stalls.during(
        *(lambda n=n: grid().verticalScrollBar().setValue(n) for n in (50, 5000, 9990, 0))
    )
    application.clipboard().setText("".join(f"PASTED {n}\tFALSE\t{n + 1}\n" for n in range(10_000)))
    found["paste"] = stalls.during(paste, pause=800)
    found["save"] = stalls.during(window.commands[editing.save].trigger, pause=1500)
    assert "field.9999=PASTED 9999" in table.read_text()
    rows += [
        (f"A table of 10,000 rows, longest stall: {work}", took, 0.1, "limit", "within it")
        for work, took in found.items()
    ]

    select(Node(NodeKind.ENVIRONMENT, folders[3]))
    began = time.perf_counter()
    window.show_view("Log", focus=True)
    while not window.views.view("Log").lines:
        wait(1)
    rows.append(("Open a log of 1 GB", time.perf_counter() - began, 1, "limit", "within it"))
    window.close()
    return rows


if __name__ == "__main__":
    report(measure())
