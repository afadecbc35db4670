"""Decides what a source does with a time that is finer than a microsecond."""

from __future__ import annotations

from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import Entry
from admin_gui.model.standard_settings import CUT_TIMES, setting
from admin_gui.sdk.finer_times import FinerTimes


def finer_times_of(loaded: LoadedEnvironment, source: Entry) -> FinerTimes:
    """Returns the operator's choice, or else goes on as the source did under version 1."""
    if setting(source, CUT_TIMES):
        return FinerTimes.CUT
    if upgrade.ran_before_upgrade(loaded, source):
        return FinerTimes.WARN
    return FinerTimes.STOP
