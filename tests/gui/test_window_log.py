"""The window's own log."""

import logging
import subprocess
import sys
import threading

import pytest

from admin_gui.gui.app import window_log
from admin_gui.service import Host

log = logging.getLogger("admin_gui.gui.example")

#: Runs the program, has a timer fail once the window is painted, and closes it.
FAULTY_WINDOW = """
from PySide6.QtCore import QTimer
from admin_gui.cli import main
from admin_gui.gui.commands import navigation
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.window.main_window import MainWindow

def paintEvent(window, event):
    prompts.tell = lambda *words, **more: navigation.close_window.run(window.context)
    QTimer.singleShot(0, lambda: int("very-secret"))

MainWindow.paintEvent = paintEvent
main()
"""


@pytest.fixture
def log_file(tmp_path):
    """Where a log goes, in a folder that does not exist yet."""
    return tmp_path / "logs" / "window.log"


@pytest.mark.parametrize("arguments", [[], ["--debug"], ["open", "--debug"], ["--debug", "open"]])
def test_a_fault_is_logged_without_its_words_and_debug_adds_the_commands(arguments):
    script = [sys.executable, "-c", FAULTY_WINDOW, *arguments]
    ended = subprocess.run(script, capture_output=True, text=True, check=True, timeout=120)
    written = Host().environments.window_log_file().read_text()
    assert "ValueError" in written
    assert "very-secret" not in written
    assert ("Command: Quit" in written) == bool(arguments)
    assert ("Command: Quit" in ended.stderr) == bool(arguments)


def test_the_words_of_a_cause_are_left_out_too(log_file):
    error = RuntimeError("postgresql://me:first-secret@db")
    error.__cause__ = KeyError("second-secret")
    with window_log.writing_to(log_file):
        log.error("Failed.", exc_info=error)
    assert "Caused by KeyError" in log_file.read_text()
    assert "secret" not in log_file.read_text()


def test_the_file_is_written_on_another_thread(log_file, monkeypatch):
    writers = []
    monkeypatch.setattr(
        logging.FileHandler, "emit", lambda *_: writers.append(threading.current_thread())
    )
    monkeypatch.setattr(logging.getLogger("admin_gui"), "propagate", False)
    with window_log.writing_to(log_file):
        log.info("A line.")
    assert len(writers) == 1
    assert writers[0] is not threading.current_thread()


def test_the_log_keeps_three_older_files(log_file):
    with window_log.writing_to(log_file):
        for _ in range(10):
            log.info("x" * 600_000)
    assert len(list(log_file.parent.iterdir())) == 4


def test_a_log_that_cannot_be_written_stops_nothing(log_file):
    log_file.parent.write_text("a file in the place of the folder")
    with window_log.writing_to(log_file):
        log.info("A line.")
