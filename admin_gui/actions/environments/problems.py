"""What is amiss in an environment: in its settings and packages, and in how its adapter runs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from admin_gui.actions.packages.registering import why_empty
from admin_gui.actions.settings import secret_fields
from admin_gui.actions.settings.editing import EntryDraft
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.reports import last_report
from admin_gui.model.entries import Entry
from admin_gui.model.packages import Scan
from admin_gui.model.problems import LICENCE_NOTICE_DAYS, Problem, Severity, licence_days_left
from admin_gui.model.readings import Overview
from admin_gui.model.references import secret_names
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.model.status import UPGRADE_ADVICE, UnreadableStatus, WorkerState
from admin_gui.sdk.errors import AdminError


def problems(setup: LoadedEnvironment) -> list[Problem]:
    try:
        running = of_adapter(setup.folder, monitor.overview(setup, with_figures=False))
    except UnreadableStatus as error:
        running = [Problem(Severity.ERROR, setup.folder, str(error), is_of_adapter=True)]
    return running + of_settings(setup)


def of_adapter(folder: Path, overview: Overview) -> list[Problem]:
    """The failures and warnings of the run that is under way, or of the last one."""
    found = []

    def add(severity: Severity, message: str, name: str | None = None) -> None:
        found.append(Problem(severity, folder, message, name, is_of_adapter=True))

    if overview.status.message:
        add(Severity.ERROR, overview.status.message)
    if overview.status.awaits_upgrade:
        add(Severity.WARNING, UPGRADE_ADVICE)
    for name, reading in overview.readings.items():
        worker = reading.worker
        if worker.state == WorkerState.DISABLED:
            continue
        if reading.failure:
            add(Severity.ERROR, f"{worker.state}: {reading.failure}", name)
        elif worker.state == WorkerState.STOPPED and overview.status.is_running:
            add(Severity.WARNING, "It is stopped, while the adapter runs.", name)
        for warning in worker.warnings:
            add(Severity.WARNING, warning, name)
    return found


def of_settings(setup: LoadedEnvironment) -> list[Problem]:
    """What stands between the environment and a clean start, found without running anything."""
    found = [
        problem for scan in setup.scans.values() if scan for problem in _of_package(setup, scan)
    ]
    is_scanned = all(setup.scans.values())
    for entry in (setup.environment.context.own, *setup.environment.entries()):
        if entry.name and not setup.view.type_of(entry):
            if is_scanned:
                found.append(
                    Problem(Severity.ERROR, setup.folder, setup.view.why_missing(entry), entry.name)
                )
            continue
        try:
            found += of_entry(setup, entry)
        except AdminError as error:
            found.append(Problem(Severity.ERROR, setup.folder, str(error), entry.name))
    return found + list(_of_licences(setup))


def _of_licences(setup: LoadedEnvironment) -> Iterator[Problem]:
    """As each target gave its licence at the latest start or Check."""
    reports = sorted(
        filter(None, (last_report(setup.folder, "Start"), last_report(setup.folder, "Check"))),
        key=lambda each: each.time,
    )
    for name, startup in {
        name: each for report in reports for name, each in report.startups.items() if each.license
    }.items():
        days = licence_days_left(startup)
        if days is not None and days <= LICENCE_NOTICE_DAYS and setup.environment.find(name):
            ends = (
                f"ends in {days} day{'s' * (days != 1)}, on"
                if days > 0
                else "ends today,"
                if days == 0
                else "ended on"
            )
            message = f"Its licence {ends} {startup.license['expiration_date']}."
            yield Problem(
                Severity.WARNING if days >= 0 else Severity.ERROR, setup.folder, message, name
            )


def _of_package(setup: LoadedEnvironment, scan: Scan) -> Iterator[Problem]:
    if not scan.types:
        yield Problem(Severity.ERROR, setup.folder, why_empty(scan), package=scan.package)
        return
    for passed in scan.passed_over:
        if passed.is_fault:
            yield Problem(
                Severity.WARNING,
                setup.folder,
                f"{passed.name}: {passed.reason}",
                package=scan.package,
            )
    for found in scan.types:
        if found.icon_problem:
            yield Problem(
                Severity.INFO,
                setup.folder,
                f"No icon for {found.name}. {found.icon_problem}",
                package=scan.package,
            )


def of_entry(setup: LoadedEnvironment, entry: Entry) -> Iterator[Problem]:
    draft = EntryDraft(setup, entry)

    def problem(
        severity: Severity,
        key: str,
        text: str,
        cell: tuple[int, str] | None = None,
    ) -> Problem:
        return Problem(severity, setup.folder, f"{draft.label(key)}: {text}", entry.name, key, cell)

    if (found := setup.view.type_of(entry)) and found.missing_library:
        yield Problem(Severity.ERROR, setup.folder, found.missing_library, entry.name)
    faults = draft.faults()
    for key, fault in faults.items():
        yield problem(Severity.ERROR, key, fault.message, fault.cell)
    for key, stored in draft.saved.items():
        if key in draft.strays and key not in faults:
            yield problem(
                Severity.WARNING,
                key,
                f"{entry.type or 'An environment'} has no such parameter. It is kept, unused.",
            )
        elif key in draft.parameters and key not in faults and draft.applies(key):
            for name in sorted(secret_names([stored])):
                if name not in setup.environment.secrets.tokens:
                    yield problem(
                        Severity.ERROR, key, f'The secret "{name}" is missing. Enter it again.'
                    )
            if (
                secret_fields.replace_secrets(draft.parameters[key], stored, lambda *_: "")
                != stored
            ):
                where = "the properties file" if key == PROPERTIES else "context.xml"
                yield problem(
                    Severity.WARNING,
                    key,
                    f"A secret stands in {where} in plain text. Enter it again to encrypt it.",
                )
