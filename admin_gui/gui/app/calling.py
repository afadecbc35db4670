"""Makes the window's calls on the service, off its thread, and asks the user their questions."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.background import wait_for
from admin_gui.gui.dialogs.questions import with_answer
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.service import Host, Request

T = TypeVar("T")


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
        host = Host(Request(consent, cancel, on_progress))
        try:
            return wait_for(parent, doing, partial(work, host), cancel)
        except ConsentNeeded as needed:
            consent = with_answer(parent, needed, consent)
