"""All that is known of how an environment runs: the adapter now, its last start, and its last Check."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from admin_gui.actions.environments.problems import of_adapter
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.fingerprint import changes
from admin_gui.adapter.status.reports import Occasion, Report, last_report, report_path
from admin_gui.adapter.status.status_file import status_path
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import STATE
from admin_gui.model import run_state as model
from admin_gui.model.problems import Problem
from admin_gui.model.readings import Overview
from admin_gui.model.status import FAILING, AdapterState, Status, UnreadableStatus, WorkerState
from admin_gui.sdk.errors import AdminError

_OCCASIONS: tuple[Occasion, ...] = ("Start", "Check")


@dataclass(eq=False)
class RunState:
    setup: LoadedEnvironment
    stamps: list[list[int] | None]
    overview: Overview
    reports: dict[Occasion, Report] = field(default_factory=dict)
    #: For each entry, the labels of what has changed since the Check.
    changed_since_check: dict[str, list[str]] = field(default_factory=dict)

    def plain(self) -> model.RunState:
        reports = {
            model.Occasion(occasion): model.StartupReport(
                model.Occasion(occasion), report.time, report.account, report.startups
            )
            for occasion, report in self.reports.items()
        }
        return model.RunState(
            self.setup.folder, self.setup.name, self.overview, reports, self.changed_since_check
        )

    @property
    def latest(self) -> Occasion:
        return max(self.reports, key=lambda occasion: self.reports[occasion].time, default="Check")

    @property
    def to_restart(self) -> list[str]:
        return [name for name, reading in self.overview.readings.items() if reading.restart_for]

    @property
    def may_be_running(self) -> bool:
        status = self.overview.status
        return status.is_running or status.state == AdapterState.UNKNOWN

    @cached_property
    def problems(self) -> list[Problem]:
        return of_adapter(self.setup.folder, self.overview)

    def is_failing(self, name: str) -> bool:
        return (
            name in self.overview.readings and self.overview.readings[name].worker.state in FAILING
        )

    def outline(self) -> object:
        """All but the figures, which change all the time."""
        status, readings = self.overview.status, self.overview.readings.values()
        return (
            self.setup,
            self.stamps,
            status.state,
            status.message,
            self.problems,
            [(each.worker.state, each.restart_for) for each in readings],
        )

    def state(self, name: str) -> str:
        """The one word for a source or target, or nothing where none would be true."""
        reading = self.overview.readings.get(name)
        state = reading.worker.state if reading else ""
        if self.overview.status.is_running or state == WorkerState.DISABLED:
            return state
        if self.latest == "Start":
            return state if state == WorkerState.FAILED else ""
        checked = self.reports["Check"].startups.get(name) if self.reports else None
        return (
            checked.state
            if checked and checked.state != "Disabled" and not self.changed_since_check.get(name)
            else ""
        )


def stamps_of(folder: Path) -> list[list[int] | None]:
    """Of the status, and then of what Problems is drawn from: the reports, and the names that sources have met."""
    reports = [report_path(folder, occasion) for occasion in _OCCASIONS]
    return [stamp(path) for path in (status_path(folder), *reports, folder / STATE / "names")]


def _overview(setup: LoadedEnvironment, *, with_figures: bool) -> Overview:
    """What cannot be read is left out, and the status's message says why."""
    try:
        return monitor.overview(setup, with_figures=with_figures)
    except UnreadableStatus as error:
        return Overview(Status(AdapterState.UNKNOWN, message=str(error)), {})
    except AdminError as error:
        if not with_figures:
            raise
        overview = _overview(setup, with_figures=False)
        overview.status.message = overview.status.message or str(error)
        return overview


def take(setup: LoadedEnvironment, earlier: RunState | None, *, with_figures: bool) -> RunState:
    stamps = stamps_of(setup.folder)
    overview = _overview(setup, with_figures=with_figures)
    if earlier and earlier.setup is setup and earlier.stamps[1:] == stamps[1:]:
        return RunState(setup, stamps, overview, earlier.reports, earlier.changed_since_check)
    pulse = RunState(setup, stamps, overview)
    pulse.reports = {
        occasion: report
        for occasion in _OCCASIONS
        if (report := last_report(setup.folder, occasion))
    }
    for name, fingerprint in (
        pulse.reports["Check"].fingerprints.items() if "Check" in pulse.reports else ()
    ):
        if entry := setup.environment.find(name):
            with contextlib.suppress(AdminError):
                pulse.changed_since_check[name] = changes(setup, entry, fingerprint)
    return pulse
