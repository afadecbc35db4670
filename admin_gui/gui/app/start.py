"""Starts the application and its window.

Qt is imported only once `display` has found its libraries, so the imports are in the functions.
"""

from __future__ import annotations

import logging
import os
import signal
import sys
from typing import TYPE_CHECKING

from admin_gui import __version__, process_tuning
from admin_gui.gui.app import display, window_log
from admin_gui.gui.app.first_reading import FirstReading
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host

if TYPE_CHECKING:
    from PySide6.QtCore import QtMsgType
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.window.main_window import MainWindow

log = logging.getLogger(__name__)
qt_log = logging.getLogger("admin_gui.qt")
_QT_LEVELS = {
    "QtDebugMsg": logging.DEBUG,
    "QtInfoMsg": logging.INFO,
    "QtWarningMsg": logging.WARNING,
}


def run(folder: HostPath | None, *, debug: bool = False) -> int:
    """Shows the window until it is closed, and returns the exit code."""
    obstacle = display.obstacle()
    if obstacle:
        raise AdminError(obstacle)
    process_tuning.tune_window_process()
    with window_log.writing_to(Host().environments.window_log_file(), debug=debug):
        log.info("Version %s starts, on Python %s.", __version__, sys.version.split()[0])
        exit_code = _show_until_closed(folder)

        from admin_gui.gui.app import background

        are_jobs_done = background.wait_for_all_jobs()
        log.info("The window is closed.")
    if not are_jobs_done:
        # Qt's pool would wait for the job without end, as on a disk that no longer answers.
        os._exit(exit_code)
    return exit_code


def show_error(message: str) -> None:
    """Shows why the window cannot open, in a box if there is a display."""
    if display.obstacle():
        print(f"Error: {message}", file=sys.stderr)
        return

    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    _application()
    box = QMessageBox(QMessageBox.Icon.Critical, "Target Adapter Administration", message)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


def open_window(
    folder: HostPath | None = None, first_reading: FirstReading | None = None
) -> MainWindow:
    """Shows the window in the running application."""
    # Before our own imports, since two threads that import one package can get it half made.
    subscribed = (first_reading or FirstReading(folder)).result()

    from admin_gui.gui.app import remembered
    from admin_gui.gui.theme import appearance
    from admin_gui.gui.widgets import layouts
    from admin_gui.gui.window.main_window import MainWindow

    remembered.load(subscribed.config_folder)
    window = MainWindow(subscribed, folder)
    # Last, or each widget would be styled again whenever it gets a new parent.
    appearance.follow()
    if not window.isMaximized():
        layouts.fit_to_screen(window)
    window.show()
    return window


def _show_until_closed(folder: HostPath | None) -> int:
    from PySide6.QtCore import qInstallMessageHandler

    # Only now: PySide walks `sys.modules` as it loads, and aborts if a thread imports meanwhile.
    first_reading = FirstReading(folder)
    application = _application()
    qInstallMessageHandler(_log_qt_message)
    try:
        window = open_window(folder, first_reading)

        from admin_gui.gui.dialogs.uncaught_errors import report_uncaught

        sys.excepthook = lambda kind, error, trace: report_uncaught(window, error)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        process_tuning.keep_existing_objects()
        return application.exec()
    finally:
        sys.excepthook = sys.__excepthook__
        qInstallMessageHandler(None)


def _application() -> QApplication:
    from PySide6.QtCore import qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    running = QApplication.instance()
    if isinstance(running, QApplication):
        return running
    qInstallMessageHandler(_exit_if_display_is_unreachable)
    # The style is named here, since setStyle would have PySide build the wrappers of every style.
    application = QApplication(["target-admin", "-style", "Fusion"])
    application.setDesktopFileName("target-admin")
    return application


def _exit_if_display_is_unreachable(kind: QtMsgType, place: object, message: str) -> None:
    """Ends with our own words, where Qt would abort as it connects to the display."""
    if kind.name == "QtFatalMsg":
        print(f"Error: {display.unreachable()}", file=sys.stderr, flush=True)
        os._exit(1)
    qt_log.debug("%s", message)


def _log_qt_message(kind: QtMsgType, place: object, message: str) -> None:
    qt_log.log(_QT_LEVELS.get(kind.name, logging.ERROR), "%s", message)
    if kind.name == "QtFatalMsg":
        # Qt aborts before the log's thread can write.
        print(message, file=sys.stderr, flush=True)
