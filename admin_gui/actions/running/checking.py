"""Check and Test: start sources and targets with no events, and say how each came up."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from admin_gui.actions.running import previewing
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings import name_faults
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import fingerprint
from admin_gui.adapter.status.reports import Report
from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.supervisor import control_client
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.environment import registry
from admin_gui.model.entries import Entry
from admin_gui.model.errors import Cancelled
from admin_gui.model.startup import Startup
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import check as in_children
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


def check(
    folder: Path,
    name: str | None = None,
    on_result: Callable[[Startup], None] = lambda startup: None,
    cancel: threading.Event | None = None,
) -> list[Startup]:
    """Check the saved settings of one entry, or of all that are enabled, and record it in the log."""
    setup = LoadedEnvironment.load(folder, cancel)
    environment = setup.environment
    registry.refuse_copy(environment)
    entries = (
        [environment.entry(name)]
        if name
        else environment.entries("target") + environment.entries("source")
    )
    log_file.append(
        folder,
        log_file.lines(
            "INFO",
            log_file.ADAPTER,
            f"{log_file.CHECKED} {log_file.account()}. No events are sent.",
        ),
    )
    report = Report("Check")

    def found(entry: Entry, startup: Startup) -> None:
        if startup.state == "Active":
            _flag_unknown_names(setup, entry, setup.settings(entry), startup)
        report.startups[entry.name] = setup.labelled(entry, startup)
        on_result(report.startups[entry.name])

    def ask(entry: Entry) -> None:
        try:
            found(entry, Startup(**control_client.ask(folder, "check", name=entry.name)))
        except AdminError as error:
            found(entry, Startup(entry.kind, entry.name, entry.type, reason=str(error)))

    checked = [entry for entry in entries if name or not setup.view.is_switched_off(entry)]
    _learn_names(setup, [(entry, entry.settings) for entry in checked], cancel)
    # A second instance could get in the way of one that is running, so that one is asked instead.
    status, asking = read_status(folder), []
    launches: list[tuple[Entry, Launch]] = []
    for entry in entries:
        try:
            if status.is_live(entry.name):
                report.fingerprints[entry.name] = status.workers[entry.name].started_with
                asking.append(threading.Thread(target=ask, args=[entry], daemon=True))
                asking[-1].start()
            elif name or not setup.view.is_switched_off(entry):
                report.fingerprints[entry.name] = fingerprint(setup, entry)
                launches.append((entry, launch_of(setup, entry)))
            else:
                found(entry, Startup(entry.kind, entry.name, entry.type, state="Disabled"))
        except AdminError as error:
            found(entry, Startup(entry.kind, entry.name, entry.type, reason=str(error)))
    in_children.check(
        [launch for _, launch in launches],
        on_result=lambda index, startup: found(launches[index][0], startup),
        cancel=cancel,
    )
    for thread in asking:
        thread.join()
    report.startups = {entry.name: report.startups[entry.name] for entry in entries}
    log_file.append(
        folder,
        "".join(log_file.startup_text(startup, "Check") for startup in report.startups.values()),
    )
    report.write(folder)
    return list(report.startups.values())


def test(
    setup: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored],
    cancel: threading.Event | None = None,
) -> Startup:
    """Check one entry with an editor's unsaved values. Nothing is recorded."""
    try:
        launch = launch_of(setup, entry, settings)
    except AdminError as error:
        return setup.labelled(entry, Startup(entry.kind, entry.name, entry.type, reason=str(error)))
    startup = in_children.check([launch], cancel=cancel)[0]
    if startup.state == "Active":
        _learn_names(setup, [(entry, settings)], cancel)
        _flag_unknown_names(setup, entry, settings, startup)
    return setup.labelled(entry, startup)


def _learn_names(
    setup: LoadedEnvironment,
    entries: list[tuple[Entry, Mapping[str, Stored]]],
    cancel: threading.Event | None,
) -> None:
    """Looks into the sources that have not run yet, where a target's settings name something in them."""
    sources = set()
    for entry, settings in entries:
        if entry.kind == "target" and name_faults.name_lists(setup, entry, settings):
            sources.update(name_faults.source_names(setup, settings))
    for name in sorted(sources):
        source = setup.environment.entry(name)
        if setup.view.is_switched_off(source):
            continue
        try:
            previewing.learn_names(setup, source, cancel)
        except Cancelled:
            raise
        except AdminError:
            continue  # the source's own Check says what is wrong with it


def _flag_unknown_names(
    setup: LoadedEnvironment, entry: Entry, settings: Mapping[str, Stored], startup: Startup
) -> None:
    faults = name_faults.name_faults(setup, entry, settings)
    if faults:
        parameters = setup.view.parameters(entry)
        startup.state = "Not active"
        startup.reason = " ".join(
            f"{parameters[key].label} ({key.lstrip('@')}): {text}" for key, text in faults.items()
        )
