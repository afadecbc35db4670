"""Makes the window's calls on the service, off its thread, and asks the user their questions."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.unsettled_calls import until_cancelled
from admin_gui.gui.dialogs.progress_dialog import ProgressDialog
from admin_gui.gui.dialogs.questions import with_answer
from admin_gui.model.carrying import CarryProgress
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.model.hosts import Server
from admin_gui.model.registration import PipLine
from admin_gui.service import Host, Request

T = TypeVar("T")

_PROGRESS_MS = 100


def call_host(
    parent: QWidget,
    doing: str,
    work: Callable[[Host], T],
    cancel: threading.Event | None = None,
    on_progress: Callable[[Any], object] | None = None,
) -> T:
    """Returns what `work` makes of the host, while the window goes on painting.

    The work is repeated after each answer. Raises `Cancelled` if the user gives none.
    """
    consent = NO_CONSENT
    while True:
        try:
            with _ShownProgress(on_progress) as progress:
                host = Host(Request(consent, cancel, progress.take))
                return wait_for(parent, doing, partial(work, host), cancel)
        except ConsentNeeded as needed:
            consent = with_answer(parent, needed, consent)


def call_on(
    parent: QWidget,
    server: Server | None,
    doing: str,
    work: Callable[[Host], T],
    cancel: threading.Event | None = None,
    on_progress: Callable[[Any], object] | None = None,
) -> T:
    """Does the same for work that may need a server, which nobody has to wait for if it hangs."""
    if server is not None:
        cancel = cancel or threading.Event()
        work = partial(until_cancelled, server, cancel, work)
    return call_host(parent, doing, work, cancel, on_progress)


class _ShownProgress:
    """Has the progress dialog show an upload, a download, or pip's latest line."""

    def __init__(self, on_progress: Callable[[Any], object] | None) -> None:
        self._on_progress = on_progress
        self._latest: CarryProgress | PipLine | None = None
        self._timer = QTimer(interval=_PROGRESS_MS)

    def __enter__(self) -> _ShownProgress:
        self._timer.timeout.connect(self._show)
        self._timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._timer.stop()
        self._timer.deleteLater()

    def take(self, progress: object) -> None:
        """Runs on another thread."""
        if isinstance(progress, CarryProgress | PipLine):
            self._latest = progress
        if self._on_progress:
            self._on_progress(progress)

    def _show(self) -> None:
        dialog = QApplication.activeModalWidget()
        latest = self._latest
        if latest is None or not isinstance(dialog, ProgressDialog):
            return
        if isinstance(latest, PipLine):
            dialog.show_step(latest.text)
        elif latest.done < latest.total:
            dialog.show_step(latest.caption, latest.done / latest.total)
        else:
            dialog.show_step("")
