"""Reads how an environment runs: the adapter now, its last start, and its last Check."""

from __future__ import annotations

import contextlib
from pathlib import Path

from admin_gui.adapter.alerts.mutes import mutes_path
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.fingerprint import changes
from admin_gui.adapter.status.reports import Report, last_report, report_path
from admin_gui.adapter.status.status_file import status_path
from admin_gui.adapter.verification.places import verification_folder
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import STATE, set_aside_folder
from admin_gui.model.readings import Overview
from admin_gui.model.run_state import Occasion, RunState, StartupReport
from admin_gui.model.status import AdapterState, Status, UnreadableStatus
from admin_gui.sdk.errors import AdminError


def status_stamp(folder: Path) -> object:
    """Returns what changes when the adapter writes its status, or a Verify, or with a mute."""
    paths = (status_path(folder), verification_folder(folder), mutes_path(folder))
    return [stamp(path) for path in paths]


def findings_stamp(folder: Path) -> object:
    """Returns what changes with a start's or a Check's report, or the names that sources meet."""
    reports = [report_path(folder, occasion) for occasion in Occasion]
    return [stamp(path) for path in (*reports, folder / STATE / "names", set_aside_folder(folder))]


def last_reports(folder: Path) -> list[Report]:
    """Returns the reports of the last start and the last Check, as far as there are any."""
    reports = [last_report(folder, occasion) for occasion in Occasion]
    return [report for report in reports if report]


def readable_overview(loaded: LoadedEnvironment, *, with_figures: bool) -> Overview:
    """Returns the overview without what cannot be read. The status's message then says why."""
    try:
        return monitor.overview(loaded, with_figures=with_figures)
    except UnreadableStatus as error:
        return Overview(Status(AdapterState.UNKNOWN, message=str(error)), {})
    except AdminError as error:
        if not with_figures:
            raise
        overview = readable_overview(loaded, with_figures=False)
        overview.status.message = overview.status.message or str(error)
        return overview


def read(loaded: LoadedEnvironment, *, with_figures: bool) -> RunState:
    """Returns the run state for a front end."""
    run_state = RunState(loaded.folder, loaded.name, _for_front_end(loaded, with_figures), {}, {})
    for report in last_reports(loaded.folder):
        occasion = report.occasion
        run_state.reports[occasion] = StartupReport(
            occasion, report.time, report.account, report.startups
        )
        if occasion == Occasion.CHECK:
            run_state.changed_since_check = _changes_since(loaded, report)
    return run_state


def with_new_overview(
    loaded: LoadedEnvironment, earlier: RunState, *, with_figures: bool
) -> RunState:
    """Returns what `read` would, given that neither the settings nor the reports have changed."""
    overview = _for_front_end(loaded, with_figures)
    return RunState(
        loaded.folder, loaded.name, overview, earlier.reports, earlier.changed_since_check
    )


def _for_front_end(loaded: LoadedEnvironment, with_figures: bool) -> Overview:
    """Returns the overview without the settings' fingerprints, which could tell a secret."""
    overview = readable_overview(loaded, with_figures=with_figures)
    for worker in overview.status.workers.values():
        worker.started_with = {}
        worker.last_well_with = {}
    return overview


def _changes_since(loaded: LoadedEnvironment, check: Report) -> dict[str, list[str]]:
    changed = {}
    for name, fingerprint in check.fingerprints.items():
        entry = loaded.environment.find(name)
        if entry:
            # Problems names a properties file that cannot be read.
            with contextlib.suppress(AdminError):
                changed[name] = changes(loaded, entry, fingerprint)
    return changed
