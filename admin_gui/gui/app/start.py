"""Starts the application and its window."""

from __future__ import annotations

import gc
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from admin_gui.gui.app import display
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.window.main_window import MainWindow


def run(folder: Path | None) -> int:
    if reason := display.obstacle():
        raise AdminError(reason)
    gc.disable()
    application = _application()
    window = open_window(folder)
    sys.excepthook = window.report_fault
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # What exists by now lives as long as the window, and the collector would stall on it again and again.
    gc.freeze()
    return application.exec()


def _application() -> QApplication:
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    if isinstance(running := QApplication.instance(), QApplication):
        return running

    def while_connecting(kind: QtMsgType, _: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(f"Error: {display.unreachable()}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(while_connecting)
    # Named here, since setStyle would have PySide build the wrappers of every style.
    application = QApplication(["target-admin", "-style", "Fusion"])
    qInstallMessageHandler(None)
    application.setDesktopFileName("target-admin")
    return application


def open_window(folder: Path | None = None) -> MainWindow:
    """Show the window in the running application."""
    from admin_gui.environment import registry
    from admin_gui.gui.theme import appearance
    from admin_gui.gui.widgets import layouts
    from admin_gui.gui.window.main_window import MainWindow

    # Each call from Qt into Python waits this long for a busy worker thread.
    sys.setswitchinterval(0.00005)
    if folder not in registry.listed() if folder else not registry.path().exists():
        from admin_gui.actions.environments import lifecycle

        lifecycle.add_existing(folder) if folder else lifecycle.first_start()
    window = MainWindow(folder)
    appearance.follow()  # last, or each widget would be styled again whenever it gets a new parent
    if not window.isMaximized():
        layouts.fit_to_screen(window)
    window.show()
    return window
