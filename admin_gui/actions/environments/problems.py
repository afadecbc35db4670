"""Finds what is amiss in an environment: in its settings and packages, and in how it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from admin_gui.actions.running import run_state
from admin_gui.actions.settings import reading
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model import hidden_secrets
from admin_gui.model.alert_settings import ALERTS
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.packages import Scan
from admin_gui.model.problems import Problem, Severity, licence_days_left, licence_ends_soon
from admin_gui.model.readings import Overview
from admin_gui.model.references import secret_names
from admin_gui.model.registration import why_empty
from admin_gui.model.standard_settings import PROPERTIES, RECORDS_LIMIT
from admin_gui.model.startup import Startup
from admin_gui.model.status import FAILING, UPGRADE_ADVICE, WorkerState
from admin_gui.packages.process import failures
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted
from admin_gui.sdk.shell import command_line


def problems(loaded: LoadedEnvironment) -> list[Problem]:
    """Returns all of an environment's problems, those of its adapter first."""
    overview = run_state.readable_overview(loaded, with_figures=False)
    return merged(of_adapter(loaded.folder, overview), of_settings(loaded))


def merged(adapter_problems: list[Problem], settings_problems: list[Problem]) -> list[Problem]:
    """Returns both lists as one. A failure on a faulty setting is listed once, as that fault."""
    faulty = {
        (problem.name, problem.key)
        for problem in settings_problems
        if problem.key and problem.severity == Severity.ERROR
    }
    others = [problem for problem in adapter_problems if (problem.name, problem.key) not in faulty]
    # The running adapter says the same of a receiver, and what waits for it besides.
    of_receivers = [problem.message for problem in others if problem.key == ALERTS.key]
    return others + [
        problem
        for problem in settings_problems
        if not any(message.startswith(problem.message) for message in of_receivers)
    ]


def of_folder(folder: Path) -> list[Problem]:
    """Returns what `problems` does, or the one that keeps the environment from opening."""
    try:
        loaded = LoadedEnvironment.load(folder)
    except AdminError as error:
        return [Problem(Severity.ERROR, folder, str(error))]
    return problems(loaded)


def of_adapter(folder: Path, overview: Overview) -> list[Problem]:
    """Returns the failures and warnings of the run that is under way, or of the last one."""
    found = []

    def add(severity: Severity, message: str, name: str | None = None, key: str = "") -> None:
        found.append(Problem(severity, folder, message, name, key or None, is_of_adapter=True))

    if overview.status.message:
        add(Severity.ERROR, overview.status.message)
    if overview.status.awaits_upgrade:
        add(Severity.WARNING, UPGRADE_ADVICE)
    for warning in overview.records.warnings:
        add(Severity.WARNING, warning, "", RECORDS_LIMIT.key)
    for key, faults in overview.status.alert_faults.items():
        for fault in faults:
            add(Severity.WARNING, fault, "", key)
    for mute in overview.mutes:
        add(Severity.WARNING, mute.remark, mute.name or None)
    for name, each in overview.readings.items():
        worker = each.worker
        if worker.state == WorkerState.DISABLED:
            continue
        if each.failure:
            message = each.failure
            if worker.state in FAILING or each.blockage:
                message = f"{worker.state}: {message}"
            add(Severity.ERROR, message, name, worker.faulty_setting)
            found[-1] = _mended_by(found[-1], worker.libraries_to_install)
        elif worker.state == WorkerState.STOPPED and overview.status.is_running:
            add(Severity.WARNING, "It is stopped, while the adapter runs.", name)
        if each.holdings.failure not in ("", each.failure):
            add(Severity.ERROR, each.holdings.failure, name)
        if each.holdings.is_partly_loaded and not each.holdings.needs_load:
            add(Severity.WARNING, each.holdings.why, name)
        if each.verification.failure not in ("", each.failure):
            add(Severity.ERROR, each.verification.failure, name)
        if each.verification.warning:
            add(Severity.WARNING, each.verification.warning, name)
        if each.set_aside:
            add(Severity.ERROR, each.set_aside.text(each.entry.kind), name)
        if each.is_lagging:
            add(Severity.WARNING, each.lag_remark, name)
        for warning in worker.warnings:
            add(Severity.WARNING, warning, name)
    return found


def _mended_by(problem: Problem, libraries: Sequence[str]) -> Problem:
    """Adds the way to install the libraries that a problem is for want of, if there are any."""
    if not libraries:
        return problem
    command = failures.install_command(libraries)
    return replace(problem, command=command, libraries_to_install=tuple(libraries))


def of_settings(
    loaded: LoadedEnvironment, give_way: Callable[[], object] = lambda: None
) -> list[Problem]:
    """Returns what stands between the environment and a clean start. It runs nothing."""
    found: list[Problem] = []
    for scan in filter(None, loaded.scans.values()):
        for problem in _of_package(loaded.folder, scan):
            is_note = problem.severity == Severity.INFO
            found.append(problem if is_note else _mended_by(problem, scan.libraries_to_install))
    for entry in loaded.environment.own_and_entries():
        give_way()
        try:
            found += of_entry(loaded, entry)
        except AdminError as error:
            found.append(Problem(Severity.ERROR, loaded.folder, str(error), entry.name))
    found += _of_key(loaded)
    found += _of_licences(loaded)
    if not any(problem.key == ALERTS.key and not problem.name for problem in found):
        found += _of_receivers(loaded)
    return found


def _of_receivers(loaded: LoadedEnvironment) -> Iterator[Problem]:
    """Finds the URLs that Apprise does not understand. It sends nothing."""
    if not loaded.environment.context.own.settings.get(ALERTS.key):
        return
    from admin_gui.adapter.alerts.receivers import receivers_of

    for receiver in receivers_of(loaded.environment):
        # A variable that is not set here may well be set for the adapter.
        fault = "" if receiver.url_fault else receiver.fault()
        if fault:
            message = f"{receiver.title} {fault}"
            yield Problem(Severity.WARNING, loaded.folder, message, "", ALERTS.key)


def _of_key(loaded: LoadedEnvironment) -> Iterator[Problem]:
    secrets = loaded.environment.secrets
    if secrets.lacks_key():
        error = secrets.missing_key("The secrets of this environment cannot be read.")
        yield Problem(Severity.ERROR, loaded.folder, str(error), command=error.command)


def _of_licences(loaded: LoadedEnvironment) -> Iterator[Problem]:
    """Goes by the licence that each target gave at the latest start or Check."""
    latest: dict[str, Startup] = {}
    for report in sorted(run_state.last_reports(loaded.folder), key=lambda report: report.time):
        latest |= {name: each for name, each in report.startups.items() if each.license}
    for name, startup in latest.items():
        days = licence_days_left(startup)
        if days is None or loaded.environment.find(name) is None:
            continue
        last_day = startup.license["expiration_date"]
        if days < 0:
            yield Problem(Severity.ERROR, loaded.folder, f"Its licence ended on {last_day}.", name)
        elif licence_ends_soon(startup):
            when = f"in {counted(days, 'day')}, on" if days else "today,"
            message = f"Its licence ends {when} {last_day}."
            yield Problem(Severity.WARNING, loaded.folder, message, name)


def _command_for(scan: Scan | None) -> str:
    """Returns the command line that lets a package run, if one does."""
    if scan and scan.is_withheld:
        return "target-admin accept DIR"
    if scan and scan.unmet_requirements:
        return f"target-admin install DIR {command_line(scan.package.location)}"
    return ""


def _of_package(folder: Path, scan: Scan) -> Iterator[Problem]:
    if not scan.types:
        yield Problem(
            Severity.ERROR,
            folder,
            why_empty(scan),
            package=scan.package,
            command=_command_for(scan),
        )
        return
    for passed in scan.passed_over:
        if passed.is_fault:
            message = f"{passed.name}: {passed.reason}"
            yield Problem(Severity.WARNING, folder, message, package=scan.package)
    for found in scan.types:
        if found.icon_problem:
            message = f"No icon for {found.name}. {found.icon_problem}"
            yield Problem(Severity.INFO, folder, message, package=scan.package)


def of_entry(loaded: LoadedEnvironment, entry: Entry) -> Iterator[Problem]:
    """Yields the problems of one entry's type and settings."""
    found = loaded.view.type_of(entry)
    if found is None and entry.kind != Kind.ENVIRONMENT:
        if loaded.view.is_scanned:
            yield Problem(Severity.ERROR, loaded.folder, loaded.view.why_missing(entry), entry.name)
        return
    draft = EntryDraft(reading.saved_settings(loaded, entry))
    if found and found.missing_library:
        command = _command_for(loaded.scans.get(found.package))
        message = found.missing_library
        problem = Problem(Severity.ERROR, loaded.folder, message, entry.name, command=command)
        yield _mended_by(problem, found.libraries_to_install)
    faults = draft.faults()
    commands = {gone.value.field: gone.command for gone in draft.gone_settings()}
    for key, fault in faults.items():
        problem = _about(draft, key, Severity.ERROR, fault.message, fault.cell)
        yield replace(problem, command=commands.get(key, ""))
    for key in draft.saved:
        if key in faults:
            continue
        if key in draft.strays:
            message = f"{entry.type or 'An environment'} has no such parameter. It is kept, unused."
            yield _about(draft, key, Severity.WARNING, message)
        elif key in draft.parameters and draft.applies(key):
            yield from _of_secrets(loaded, draft, key)


def _of_secrets(loaded: LoadedEnvironment, draft: EntryDraft, key: str) -> Iterator[Problem]:
    stored = draft.saved[key]
    secrets = loaded.environment.secrets
    for name in sorted(secret_names([stored])):
        if name in secrets.tokens and secrets.lacks_key():
            continue  # that is said once, for all
        try:
            secrets.reveal(name)
        except AdminError as error:
            yield _about(draft, key, Severity.ERROR, str(error))
    if hidden_secrets.replace_secrets(draft.parameters[key], stored, lambda *_: "") != stored:
        where = "the properties file" if key == PROPERTIES else "context.xml"
        message = f"A secret stands in {where} in plain text. Enter it again to encrypt it."
        yield _about(draft, key, Severity.WARNING, message)


def _about(
    draft: EntryDraft,
    key: str,
    severity: Severity,
    text: str,
    cell: tuple[int, str] | None = None,
) -> Problem:
    message = f"{draft.label(key)}: {text}"
    return Problem(severity, draft.view.folder, message, draft.entry.name, key, cell)
