"""Sets the adapter's status beside the saved settings, as the Monitor and `status` show them."""

from __future__ import annotations

import contextlib
import time

from admin_gui.adapter.alerts import mutes
from admin_gui.adapter.records import health
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import heartbeat
from admin_gui.adapter.status.blockages import add_blockages
from admin_gui.adapter.status.fingerprint import changes
from admin_gui.adapter.status.status_file import has_lost_state, read_status
from admin_gui.adapter.verification.places import verification_folder
from admin_gui.environment.folder import STATE, set_aside_folder
from admin_gui.model.alerts import ALL
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.readings import Overview, Reading, RestartCause
from admin_gui.model.status import FAILING, LIVE, AdapterState, Status, WorkerState, WorkerStatus
from admin_gui.sdk.errors import AdminError


def overview(loaded: LoadedEnvironment, *, with_figures: bool = True) -> Overview:
    """Returns the status, with a reading for each source and then for each target.

    Raises `UnreadableStatus`, and with figures `AdminError` if the journal cannot be used.
    """
    status = read_status(loaded.folder)
    if heartbeat.is_frozen(loaded.folder, status):
        status.message = (
            f"The adapter (process {status.pid}) shows no sign of life, "
            "so events may not be delivered. Stop it, by force if need be, and start it again."
        )
    elif not status.is_running and not status.message and has_lost_state(loaded.folder):
        status.state = AdapterState.UNKNOWN
        status.message = (
            f"{loaded.folder / STATE} was deleted or replaced, and the adapter has yet to stop."
        )
    workers = {(worker.kind, folded(name)): worker for name, worker in status.workers.items()}
    readings = {}
    for kind in (Kind.SOURCE, Kind.TARGET):
        for entry in loaded.environment.entries(kind):
            never_started = WorkerStatus(kind, entry.name, WorkerState.STOPPED)
            worker = workers.get((kind, folded(entry.name)), never_started)
            readings[entry.name] = _reading(loaded, entry, worker, status)
    add_blockages(list(readings.values()), status)
    found = Overview(status, readings, loaded.name, health.read(loaded.folder))
    _add_mutes(loaded, found)
    if status.workers:
        # An environment that has never run need not load the journal's modules.
        from admin_gui.adapter.loads.holdings import add_holdings

        with contextlib.suppress(AdminError):  # the figures tell of a journal that cannot be used
            add_holdings(loaded, readings)
    if verification_folder(loaded.folder).exists():
        from admin_gui.adapter.verification.statuses import add_verify_statuses

        add_verify_statuses(loaded, found)
    if set_aside_folder(loaded.folder).is_dir():
        _add_set_aside_marks(loaded, found)
    if with_figures:
        # The window's start needs no figures, and so need not load the journal's modules.
        from admin_gui.adapter.status.figures import add_figures

        add_figures(loaded, found)
    return found


def _add_mutes(loaded: LoadedEnvironment, found: Overview) -> None:
    for mute in mutes.read(loaded.folder, time.time()):
        entry = loaded.environment.find(mute.name)
        if entry is None:
            continue
        found.mutes.append(mute)
        if mute.name != ALL:
            found.readings[entry.name].mute = mute


def _add_set_aside_marks(loaded: LoadedEnvironment, found: Overview) -> None:
    # Most environments have never had anything set aside, and need not load these modules.
    from admin_gui.adapter.set_aside.listing import add_marks

    try:
        add_marks(loaded.environment, found)
    except (AdminError, OSError) as error:
        message = f"The list of what is set aside cannot be read. {error}"
        found.status.message = found.status.message or message


def _reading(
    loaded: LoadedEnvironment, entry: Entry, worker: WorkerStatus, status: Status
) -> Reading:
    reading = Reading(entry.with_standard_settings_only(), worker)
    # A properties file that cannot be read is named in Problems.
    with contextlib.suppress(AdminError):
        _compare_with_saved(reading, loaded, entry, status)
        if worker.last_well_with:
            reading.changed_since_well = changes(loaded, entry, worker.last_well_with)
    return reading


def _compare_with_saved(
    reading: Reading, loaded: LoadedEnvironment, entry: Entry, status: Status
) -> None:
    worker = reading.worker
    if loaded.view.is_switched_off(entry):
        if worker.state in LIVE:
            reading.restart_cause = RestartCause.DISABLED
        else:
            worker.state = WorkerState.DISABLED
        return
    is_meant_to_run = status.is_running and not worker.stopped_by
    if worker.state == WorkerState.STOPPED:
        if is_meant_to_run and not worker.started_with:
            reading.restart_cause = RestartCause.NEW
    elif is_meant_to_run or worker.state in FAILING:
        reading.changed_since_start = changes(loaded, entry, worker.started_with)
        if is_meant_to_run and reading.changed_since_start:
            reading.restart_cause = RestartCause.CHANGED
