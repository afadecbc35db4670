"""Tells the receivers that the adapter cannot start, where nobody may be there to see it."""

from __future__ import annotations

import contextlib
from pathlib import Path

from admin_gui.adapter.alerts.alerter import Alerter
from admin_gui.adapter.alerts.troubles import AdapterFailure
from admin_gui.adapter.status.status_file import sole_charge
from admin_gui.environment import registry
from admin_gui.environment.folder import Environment
from admin_gui.environment.history import History
from admin_gui.model.alert_settings import ALERTS
from admin_gui.sdk.errors import AdminError


def tell(folder: Path) -> None:
    """Sends the alert once, however often the start is tried.

    Nothing is sent for a copy of an environment, or while another adapter runs in this one.
    """
    with contextlib.suppress(AdminError, OSError):
        environment = _last_readable(folder)
        if not environment.context.own.settings.get(ALERTS.key):
            return
        registry.refuse_copy(environment)
        with sole_charge(folder, environment.name):
            alerter = Alerter(environment, on_sent=lambda _: None, on_faults=lambda _: None)
            alerter.follow(environment)
            alerter.tell_of_failure(AdapterFailure.CANNOT_START)


def _last_readable(folder: Path) -> Environment:
    """Returns the settings, or those of the last save if context.xml cannot be read."""
    try:
        return Environment.load(folder)
    except AdminError:
        return Environment(folder, History(folder).latest_context())
