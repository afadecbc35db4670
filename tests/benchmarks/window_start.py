"""A warm start of the window, from the command to the first paint of the filled tree."""

import subprocess
import sys
import time

from tests.benchmarks.timing import best_of, report, scratch_user

PAINTED = """
import os, sys
def after_paint(widget):
    from PySide6.QtCore import QTimer
    def painted():
        status = open("/proc/self/status").read() if sys.platform == "linux" else "VmHWM: 0"
        print(status.split("VmHWM:")[1].split()[0], flush=True)
        os._exit(0)
    QTimer.singleShot(0, painted)
"""
EMPTY = f"""{PAINTED}
from PySide6.QtWidgets import QApplication, QMainWindow
class Empty(QMainWindow):
    def paintEvent(self, event):
        after_paint(self)
application = QApplication([])
window = Empty()
window.resize(1280, 840)
window.show()
application.exec()
"""
#: Nothing of the window is imported ahead, so that all comes in the order of a real start.
OURS = f"""{PAINTED}
from admin_gui.cli import main
from admin_gui.gui.app import start
open_window = start.open_window
def open_and_watch(*arguments):
    window = open_window(*arguments)
    paint = type(window.tree).paintEvent
    def paintEvent(self, event):
        paint(self, event)
        assert self.model().rowCount() and not window.workspace.current.unscanned
        after_paint(self)
    type(window.tree).paintEvent = paintEvent
    return window
start.open_window = open_and_watch
sys.argv[1:] = []
main()
"""


def start(script):
    """Seconds to the first paint, and the peak memory in MB."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        kilobytes = int(process.stdout.readline())
        return time.perf_counter() - began, kilobytes / 1024


def compare(work, target):
    ours, empty = best_of(9, lambda: start(OURS)[0], lambda: start(EMPTY)[0])
    return f"{work} ({start(OURS)[1]:.0f} MB)", ours, empty, "an empty PySide6 window", target


def measure():
    from admin_gui.actions.environments import lifecycle
    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment

    with scratch_user() as folder:
        LoadedEnvironment.load(lifecycle.create(folder / "Demo", demo=True))
        return [compare("Warm start on the Demo", "within 2.5x")]


if __name__ == "__main__":
    report(measure())
