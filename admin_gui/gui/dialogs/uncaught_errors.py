"""Tells the user of an error that nothing else has dealt with."""

from __future__ import annotations

import logging
import traceback

from PySide6.QtWidgets import QMessageBox, QWidget

from admin_gui.gui.app import window_log
from admin_gui.gui.app.window_controls import TITLE
from admin_gui.gui.dialogs import prompts
from admin_gui.model.errors import Cancelled
from admin_gui.sdk.errors import AdminError

log = logging.getLogger(__name__)


def report_uncaught(window: QWidget, error: BaseException) -> None:
    """Shows an error. One that the user cannot mend is a fault of the program, and is logged."""
    if isinstance(error, Cancelled):
        return
    if isinstance(error, AdminError):
        prompts.tell(window, TITLE, str(error))
        return
    log.error("An error was not caught.", exc_info=error)
    if window.findChild(QMessageBox) is not None:
        # A fault in a timer or in painting would otherwise pile up boxes without end.
        return
    message = f"The program has met a fault of its own: {error!r}"
    log_file = window_log.current_file()
    if log_file is not None:
        message += f"\n\nIt is noted in {log_file}."
    prompts.tell(window, TITLE, message, details="".join(traceback.format_exception(error)))
