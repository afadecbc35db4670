"""The live figures of an environment, as the Monitor and `status` show them."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import changes
from admin_gui.adapter.status.status_file import read_status
from admin_gui.model.entries import Entry, folded
from admin_gui.model.readings import OPERATIONS, Overview, Reading
from admin_gui.model.standard_settings import JOURNAL_LIMIT, setting
from admin_gui.model.status import FAILING, LIVE, Status, WorkerState, WorkerStatus
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.adapter.journal.store import Journal, Member

#: A target in one of these states makes room in the journal without the operator's help.
_MAKING_ROOM = (WorkerState.STARTING, WorkerState.ACTIVE, WorkerState.STOPPING)


def overview(setup: LoadedEnvironment, *, with_figures: bool = True) -> Overview:
    """Raises `UnreadableStatus`, and with figures `AdminError` if the journal cannot be used."""
    status = read_status(setup.folder)
    entries = setup.environment.entries("source") + setup.environment.entries("target")
    workers = {(worker.kind, folded(name)): worker for name, worker in status.workers.items()}
    readings = {}
    for entry in entries:
        never_started = WorkerStatus(entry.kind, entry.name, WorkerState.STOPPED)
        worker = workers.get((entry.kind, folded(entry.name)), never_started)
        readings[entry.name] = _reading(setup, entry, worker, status)
    _add_blockages(list(readings.values()), status)
    if with_figures:
        from admin_gui.adapter.journal import membership

        with membership.existing(setup.folder) as journal:
            for member in journal.members() if journal else ():
                found = setup.environment.context.entries.get(folded(member.name))
                if journal and found and found.kind == member.kind:
                    _add_figures(readings[found.name], journal, member)
                    if status.is_running:
                        _add_outlook(readings[found.name], journal, member, setup)
    return Overview(status, readings)


def _reading(
    setup: LoadedEnvironment, entry: Entry, worker: WorkerStatus, status: Status
) -> Reading:
    reading = Reading(entry, worker)
    is_enabled = not setup.view.is_switched_off(entry)
    try:
        if not is_enabled and worker.state not in LIVE:
            worker.state = WorkerState.DISABLED
        elif status.is_running and not is_enabled:
            reading.restart_for = ["being disabled"]
        elif status.is_running and worker.state != WorkerState.STOPPED and not worker.stopped_by:
            reading.restart_for = changes(setup, entry, worker.started_with)
        elif status.is_running and not worker.started_with and not worker.stopped_by:
            reading.restart_for = ["being new"]
        elif worker.state in FAILING:
            reading.changed_since_failure = changes(setup, entry, worker.started_with)
        if worker.last_well_with:
            reading.changed_since_well = changes(setup, entry, worker.last_well_with)
    except AdminError:
        pass  # a properties file that cannot be read, which Problems names
    return reading


def _add_blockages(readings: list[Reading], status: Status) -> None:
    targets = [each for each in readings if each.entry.kind == "target"]
    for source in readings:
        if source.worker.state != WorkerState.PAUSED:
            continue
        names = ("", folded(source.entry.name))
        readers = [
            target for target in targets if folded(target.entry.attribute("source")) in names
        ]
        if source.worker.holder is not None:
            suspects = [
                each for each in targets if folded(each.entry.name) == folded(source.worker.holder)
            ]
        elif status.awaits_upgrade:  # it names the target only in its note
            suspects = readers
        else:
            continue
        holder = next((each for each in suspects if each.worker.state not in _MAKING_ROOM), None)
        if suspects and holder is None:
            continue
        source.blockage = f"{source.worker.note} {_way_to_room(holder)}"
        if holder:
            holder.fills_journal = True
        for target in readers:
            target.blocked_sources.append(source.entry.name)


def _way_to_room(holder: Reading | None) -> str:
    if holder is None:
        return "Start a target that reads them, or raise Journal size."
    step = "Start"
    if holder.worker.state in FAILING:
        step = "Mend"
    elif holder.worker.state == WorkerState.DISABLED:
        step = "Enable and start"
    return f"{step} {holder.entry.name}, remove it, or raise Journal size."


def _add_figures(reading: Reading, journal: Journal, member: Member) -> None:
    figures = shared_counters.read(journal.gauge_path(member))
    reading.counts = dict(zip(OPERATIONS, figures[shared_counters.COUNTS], strict=True))
    if reading.worker.state in (*LIVE, WorkerState.ENDED):
        reading.rates = figures[shared_counters.RATES]
    if member.kind == "source":
        reading.open_transactions = journal.open_transactions(member)
        reading.progress = (
            min(1, figures[shared_counters.DONE] / figures[shared_counters.TOTAL])
            if figures[shared_counters.TOTAL]
            else None
        )
    else:
        reading.lag_events, since = journal.lag(member, figures[shared_counters.POSITION])
        reading.lag_seconds = max(0, time.time() - since) if since else 0


def _add_outlook(
    reading: Reading, journal: Journal, member: Member, setup: LoadedEnvironment
) -> None:
    from admin_gui.adapter.status import journal_room

    if member.kind == "target" and reading.worker.state not in LIVE:
        limit = int(setting(setup.environment.context.own, JOURNAL_LIMIT) * 2**20)
        reading.is_awaited = True
        reading.journal_seconds = journal_room.seconds_left(
            journal, member, journal.position(member), limit, time.time()
        )
