"""How an environment runs: its adapter now, its last start, and its last Check."""

from __future__ import annotations

from enum import StrEnum

import msgspec
from msgspec.structs import replace

from admin_gui.model.hosts import HostPath
from admin_gui.model.readings import Overview, Reading, RestartCause
from admin_gui.model.startup import Startup, StartupState
from admin_gui.model.status import FAILING, AdapterState, WorkerState


class Occasion(StrEnum):
    """Why sources and targets were brought up."""

    START = "Start"
    CHECK = "Check"


class StartupReport(msgspec.Struct):
    """Tells how each source and target came up on one occasion."""

    occasion: Occasion
    #: In ISO form, with the zone.
    time: str
    account: str
    startups: dict[str, Startup]


class RunState(msgspec.Struct):
    """Holds all that a front end knows of how an environment runs."""

    folder: HostPath
    #: The environment's name.
    name: str
    overview: Overview
    reports: dict[Occasion, StartupReport] = {}
    #: By the name of each entry, the labels of what has changed since the Check.
    changed_since_check: dict[str, list[str]] = {}

    @property
    def latest(self) -> Occasion:
        """The occasion of the newest report."""
        if not self.reports:
            return Occasion.CHECK
        return max(self.reports.values(), key=lambda report: report.time).occasion

    @property
    def did_check_lack_library(self) -> bool:
        """Whether the newest report is of a Check, in which a library was missing."""
        report = self.reports.get(Occasion.CHECK)
        if report is None or self.latest != Occasion.CHECK:
            return False
        return any(startup.libraries_to_install for startup in report.startups.values())

    @property
    def to_restart(self) -> list[str]:
        """The names of those that run with other settings than the saved ones."""
        return [name for name, reading in self.overview.readings.items() if reading.restart_for]

    @property
    def needs_only_start(self) -> bool:
        """Whether all of `to_restart` are new, so that nothing has to stop."""
        readings = self.overview.readings
        return all(readings[name].restart_cause == RestartCause.NEW for name in self.to_restart)

    @property
    def may_be_running(self) -> bool:
        """Whether the adapter runs, or nobody can tell."""
        status = self.overview.status
        return status.is_running or status.state == AdapterState.UNKNOWN

    def is_failing(self, name: str) -> bool:
        """Tells whether a source or target has failed, or is being tried again."""
        reading = self.overview.readings.get(name)
        return reading is not None and reading.worker.state in FAILING

    def state(self, name: str) -> str:
        """Returns the one word for a source or target, or nothing where none would be true."""
        reading = self.overview.readings.get(name)
        state = reading.worker.state if reading else ""
        if self.overview.status.is_running or state == WorkerState.DISABLED:
            return state
        if self.latest == Occasion.CHECK:
            return self._state_in_check(name)
        return state if state == WorkerState.FAILED else ""

    def _state_in_check(self, name: str) -> str:
        report = self.reports.get(Occasion.CHECK)
        if report is None or self.changed_since_check.get(name):
            return ""
        startup = report.startups.get(name)
        if startup is None or startup.state == StartupState.DISABLED:
            return ""
        return startup.state

    def outline(self) -> object:
        """Returns all but the figures, which change all the time, for comparing two run states."""
        overview = self.overview
        readings = [_outline(reading) for reading in overview.readings.values()]
        findings = (self.reports, self.changed_since_check)
        return self.name, overview.status, overview.records, overview.mutes, findings, readings


def _outline(reading: Reading) -> object:
    holdings = replace(reading.holdings, load=None)
    verification = replace(reading.verification, progress=None)
    data = (holdings, reading.holdings.load is None, verification, reading.set_aside)
    return reading.worker, reading.restart_for, reading.blockage, reading.blocked_sources, data
