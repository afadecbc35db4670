"""Check and Test: start sources and targets with no events, and say how each came up."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from admin_gui.actions.running import unknown_names
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import fingerprint
from admin_gui.adapter.status.reports import Report
from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.supervisor import control_client
from admin_gui.adapter.supervisor.control_requests import CheckRequest
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.environment import registry
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.log import LogLevel
from admin_gui.model.run_state import Occasion
from admin_gui.model.startup import Startup, StartupState
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import check as in_children
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


def check(
    folder: Path,
    name: str | None = None,
    on_result: Callable[[Startup], object] = lambda startup: None,
    cancel: threading.Event | None = None,
) -> list[Startup]:
    """Checks the saved settings of one entry, or of all that are enabled, and records that."""
    return check_several(folder, [name] if name else [], on_result, cancel)


def check_several(
    folder: Path,
    names: Sequence[str],
    on_result: Callable[[Startup], object],
    cancel: threading.Event | None,
) -> list[Startup]:
    """Does what `check` does to some entries. No names stand for all that are enabled."""
    loaded = LoadedEnvironment.load(folder, cancel)
    environment = loaded.environment
    registry.refuse_copy(environment)
    if names:
        by_name = {entry.name: entry for entry in map(environment.entry, names)}
        entries = list(by_name.values())
        wanted = entries
    else:
        entries = environment.entries(Kind.TARGET) + environment.entries(Kind.SOURCE)
        wanted = [entry for entry in entries if not loaded.view.is_switched_off(entry)]

    heading = f"{log_file.CHECKED} {log_file.account()}. No events are sent."
    log_file.add_message(folder, LogLevel.INFO, log_file.ADAPTER, heading)
    unknown_names.learn_names(loaded, wanted, cancel)
    report = _Check(loaded, on_result).run(entries, {entry.name for entry in wanted}, cancel)

    startups = list(report.startups.values())
    blocks = [log_file.startup_text(startup, report.occasion) for startup in startups]
    log_file.append(folder, "".join(blocks))
    report.write(folder)
    return startups


def test(
    loaded: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored],
    cancel: threading.Event | None = None,
) -> Startup:
    """Checks one entry with an editor's unsaved values. Nothing is recorded."""
    try:
        launch = launch_of(loaded, entry, settings)
    except AdminError as error:
        return loaded.labelled(entry, _failed(entry, error))
    [startup] = in_children.check([launch], cancel=cancel)
    if startup.state == StartupState.ACTIVE:
        edited = entry.with_settings(dict(settings))
        unknown_names.learn_names(loaded, [edited], cancel)
        _flag_unknown_names(loaded, edited, startup)
    return loaded.labelled(entry, startup)


class _Check:
    """Gathers the results of one Check, which come on several threads."""

    def __init__(self, loaded: LoadedEnvironment, on_result: Callable[[Startup], object]) -> None:
        self._loaded = loaded
        self._on_result = on_result
        self._report = Report(Occasion.CHECK)

    def run(
        self, entries: list[Entry], wanted_names: set[str], cancel: threading.Event | None
    ) -> Report:
        """Checks the entries that are wanted or running. The others count as disabled."""
        status = read_status(self._loaded.folder)
        threads = []
        to_start = []
        for entry in entries:
            if status.is_live(entry.name):
                # A second instance could get in the way of the running one, so that one is asked.
                self._report.fingerprints[entry.name] = status.workers[entry.name].started_with
                thread = threading.Thread(target=self._ask_adapter, args=[entry], daemon=True)
                thread.start()
                threads.append(thread)
            elif entry.name in wanted_names:
                to_start.append(entry)
            else:
                disabled = Startup(entry.kind, entry.name, entry.type, state=StartupState.DISABLED)
                self._add(entry, disabled)
        self._start_in_children(to_start, cancel)
        for thread in threads:
            thread.join()
        as_they_came = self._report.startups
        self._report.startups = {entry.name: as_they_came[entry.name] for entry in entries}
        return self._report

    def _ask_adapter(self, entry: Entry) -> None:
        try:
            startup = control_client.ask(self._loaded.folder, CheckRequest(entry.name))
        except AdminError as error:
            startup = _failed(entry, error)
        self._add(entry, startup)

    def _start_in_children(self, entries: list[Entry], cancel: threading.Event | None) -> None:
        launched: list[Entry] = []
        launches: list[Launch] = []
        for entry in entries:
            try:
                self._report.fingerprints[entry.name] = fingerprint(self._loaded, entry)
                launches.append(launch_of(self._loaded, entry))
            except AdminError as error:
                self._add(entry, _failed(entry, error))
            else:
                launched.append(entry)

        def add(index: int, startup: Startup) -> None:
            self._add(launched[index], startup)

        in_children.check(launches, on_result=add, cancel=cancel)

    def _add(self, entry: Entry, startup: Startup) -> None:
        if startup.state == StartupState.ACTIVE:
            saved = entry.with_settings(self._loaded.settings(entry))
            _flag_unknown_names(self._loaded, saved, startup)
        startup = self._loaded.labelled(entry, startup)
        self._report.startups[entry.name] = startup
        self._on_result(startup)


def _failed(entry: Entry, error: AdminError) -> Startup:
    return Startup(entry.kind, entry.name, entry.type, reason=str(error))


def _flag_unknown_names(loaded: LoadedEnvironment, entry: Entry, startup: Startup) -> None:
    faults = unknown_names.describe(loaded, entry)
    if faults:
        startup.state = StartupState.NOT_ACTIVE
        startup.reason = " ".join(faults)
